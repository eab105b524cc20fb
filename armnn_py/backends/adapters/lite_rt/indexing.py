"""Gather, GatherNd, ScatterNd, Resize, and the layers that take or give a shape."""

from dataclasses import replace

from armnn_py.backends.adapters.lite_rt import TRANSLATIONS
from armnn_py.backends.adapters.lite_rt.model import Operator, type_code
from armnn_py.backends.adapters.lite_rt.tensor import Tensor
from armnn_py.backends.adapters.refusals import refuse_requantizing
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.layers.indexing import GatherDescriptor, GatherNdDescriptor, ScatterNdDescriptor, ScatterNdFunction
from armnn_py.layers.resize import ResizeDescriptor, ResizeMethod
from armnn_py.layers.shapes import FillDescriptor, RankDescriptor, ShapeDescriptor


@TRANSLATIONS.of(GatherDescriptor)
def gather(descriptor: GatherDescriptor, source: Tensor, indices: Tensor, target: Tensor) -> Operator:
    _refuse_negative(indices)
    return Operator("GATHER", [source, indices], [target], "GatherOptions", {"axis": descriptor.axis})


@TRANSLATIONS.of(GatherNdDescriptor)
def gather_nd(descriptor: Descriptor, source: Tensor, indices: Tensor, target: Tensor) -> Operator:
    _refuse_negative(indices)
    return Operator("GATHER_ND", [source, indices], [target])


def _refuse_negative(indices: Tensor) -> None:
    if indices.data is not None and indices.data.min() < 0:
        raise UnsupportedLayerError("indices cannot count from the end")


@TRANSLATIONS.of(ScatterNdDescriptor)
def scatter_nd(
    descriptor: ScatterNdDescriptor, extents: Tensor, indices: Tensor, updates: Tensor, target: Tensor
) -> Operator:
    if descriptor.input_enabled or descriptor.function not in (ScatterNdFunction.Add, ScatterNdFunction.Update):
        raise UnsupportedLayerError("SCATTER_ND only adds to zeros")
    if target.data_type.is_quantized and (target.info.offset or descriptor.function is ScatterNdFunction.Add):
        raise UnsupportedLayerError("SCATTER_ND takes stored values for plain integers")
    refuse_requantizing("SCATTER_ND", updates.info, target.info)
    return Operator("SCATTER_ND", [indices, updates, extents.constant()], [target])


@TRANSLATIONS.of(ResizeDescriptor)
def resize(descriptor: ResizeDescriptor, source: Tensor, target: Tensor) -> Operator:
    name = "RESIZE_BILINEAR" if descriptor.method is ResizeMethod.Bilinear else "RESIZE_NEAREST_NEIGHBOR"
    refuse_requantizing(name, source.info, target.info)
    source, target = (each.moved(descriptor.data_layout.channel_axis) for each in (source, target))
    inputs = [source, Tensor.integers([descriptor.target_height, descriptor.target_width])]
    options = {"alignCorners": descriptor.align_corners, "halfPixelCenters": descriptor.half_pixel_centers}
    return Operator(name, inputs, [target], f"Resize{descriptor.method}Options", options)


@TRANSLATIONS.of(FillDescriptor)
def fill(descriptor: FillDescriptor, extents: Tensor, target: Tensor) -> Operator:
    return Operator("FILL", [extents, Tensor.filled(replace(target.info, shape=()), descriptor.value)], [target])


@TRANSLATIONS.of(ShapeDescriptor)
def shape(descriptor: Descriptor, source: Tensor, target: Tensor) -> Operator:
    return Operator("SHAPE", [source], [target], "ShapeOptions", {"outType": type_code(target.data_type)})


@TRANSLATIONS.of(RankDescriptor)
def rank(descriptor: Descriptor, source: Tensor, target: Tensor) -> Operator:
    return Operator("RANK", [source], [target])
