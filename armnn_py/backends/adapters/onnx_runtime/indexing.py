"""Gather, GatherNd, ScatterNd, Resize, Fill, Shape and the copies."""

import numpy as np
from onnx import numpy_helper

from armnn_py.backends.adapters.forms import sampling_modes
from armnn_py.backends.adapters.onnx_runtime.node import TRANSLATIONS, Input, Node, constant, int64s
from armnn_py.backends.adapters.refusals import refuse_quantized, refuse_requantizing
from armnn_py.core.data_types import DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.copying import ConstantDescriptor, DebugDescriptor, MemCopyDescriptor
from armnn_py.layers.indexing import GatherDescriptor, GatherNdDescriptor, ScatterNdDescriptor, ScatterNdFunction
from armnn_py.layers.resize import ResizeDescriptor, ResizeMethod
from armnn_py.layers.shapes import FillDescriptor, ShapeDescriptor


@TRANSLATIONS.of(GatherDescriptor)
def gather(descriptor: GatherDescriptor, source: Input, indices: Input, target: TensorInfo) -> Node:
    return Node("Gather", [source, indices], {"axis": descriptor.axis})


@TRANSLATIONS.of(GatherNdDescriptor)
def gather_nd(descriptor: GatherNdDescriptor, source: Input, indices: Input, target: TensorInfo) -> Node:
    return Node("GatherND", [source, int64s(indices.array)])


@TRANSLATIONS.of(ScatterNdDescriptor)
def scatter_nd(
    descriptor: ScatterNdDescriptor, source: Input, indices: Input, updates: Input, target: TensorInfo
) -> Node:
    function = descriptor.function
    if not descriptor.input_enabled:
        raise UnsupportedLayerError("ScatterND needs an input")
    if function is ScatterNdFunction.Sub:
        raise UnsupportedLayerError("ScatterND does not subtract")
    if function in (ScatterNdFunction.Add, ScatterNdFunction.Mul):
        refuse_quantized(f"ScatterND's {function}", target)
    if function is not ScatterNdFunction.Update and target.data_type in (DataType.Float16, DataType.BFloat16):
        raise UnsupportedLayerError("ScatterND only updates 16-bit floats")
    refuse_requantizing("ScatterND", source.info, updates.info, target)
    reduction = "none" if function is ScatterNdFunction.Update else function.lower()
    return Node("ScatterND", [source, int64s(indices.array), updates], {"reduction": reduction})


@TRANSLATIONS.of(ResizeDescriptor)
def resize(descriptor: ResizeDescriptor, source: Input, target: TensorInfo) -> Node:
    refuse_requantizing("Resize", source.info, target)
    mode = "linear" if descriptor.method is ResizeMethod.Bilinear else "nearest"
    return Node("Resize", [source, None, None, int64s(target.shape)], {"mode": mode, **sampling_modes(descriptor)})


@TRANSLATIONS.of(FillDescriptor)
def fill(descriptor: FillDescriptor, extents: Input, target: TensorInfo) -> Node:
    value = numpy_helper.from_array(constant(descriptor.value, target).reshape(1))
    return Node("ConstantOfShape", [int64s(np.array(extents.array))], {"value": value})


@TRANSLATIONS.of(ShapeDescriptor)
def shape(descriptor: ShapeDescriptor, source: Input, target: TensorInfo) -> Node:
    return Node("Shape", [source]).giving_indices(target)


@TRANSLATIONS.of(ConstantDescriptor, DebugDescriptor, MemCopyDescriptor)
def copy(descriptor: Descriptor, source: Input, target: TensorInfo) -> Node:
    return Node("Identity", [source.array if isinstance(descriptor, ConstantDescriptor) else source])
