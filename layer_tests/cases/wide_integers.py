"""Signed64 indices and reductions, on the geometries of the layers' Signed32 cases."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from armnn_py.core.data_types import Array, DataType
from armnn_py.layer_tests.cases import indexing, reduce, scatter, shapes, slicing
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.families import Picker, Sketch, family
from armnn_py.layers.indexing import GatherDescriptor, GatherNdDescriptor, ScatterNdDescriptor
from armnn_py.layers.reduce import ReduceDescriptor, ReduceOperation
from armnn_py.layers.shapes import FillDescriptor
from armnn_py.layers.slicing import ReverseV2Descriptor

_WITH_INDICES: dict[type, tuple[Callable[..., Sketch], ...]] = {
    GatherDescriptor: (indexing.axes, indexing.axes, indexing.nested),
    GatherNdDescriptor: (indexing.depths, indexing.depths, indexing.nested),
    ScatterNdDescriptor: (scatter.functions, scatter.functions, scatter.shaped),
    ReverseV2Descriptor: (slicing.axes, slicing.around),
    FillDescriptor: (shapes.values,),
}


@family(GatherDescriptor, GatherNdDescriptor, ScatterNdDescriptor, cases=6, suite=2)
@family(ReverseV2Descriptor, cases=2, suite=2)
@family(FillDescriptor, cases=3, suite=2, data_type=FillDescriptor.output_types)
@family(ReduceDescriptor, cases=7, suite=2, operation=ReduceOperation._of_armnn(), data_type=[DataType.Signed64])
def signed64(pick: Picker, cls: Any, data_type: DataType, operation: ReduceOperation | None = None) -> Sketch:
    if operation:
        return _wide_terms(reduce.axes(pick, cls, DataType.Signed32, operation), operation)
    return _wide_indices(pick("sketch", _WITH_INDICES[cls])(pick, cls, data_type))


def _wide_indices(sketch: Sketch) -> Sketch:
    places, infos = sketch.descriptor._index_inputs, enumerate(sketch.inputs)

    def data(entropy: Entropy) -> list[Array]:
        return [each.astype(np.int64) if place in places else each for place, each in enumerate(sketch.data(entropy))]

    inputs = [replace(each, data_type=DataType.Signed64) if place in places else each for place, each in infos]
    return sketch._replace(inputs=inputs, data=data)


def _wide_terms(sketch: Sketch, operation: ReduceOperation) -> Sketch:
    """Results that fitted 31 bits now fill 62, which is more than a float64 holds."""

    def data(entropy: Entropy) -> list[Array]:
        terms = sketch.data(entropy)[0].astype(np.int64)
        if operation is ReduceOperation.Prod:
            return [terms * np.abs(terms) | 1]
        return [terms << 31 | entropy.integers(0, 2**31 - 1, terms.shape)]

    inputs, outputs = ([replace(each, data_type=DataType.Signed64)] for each in (*sketch.inputs, *sketch.outputs))
    return sketch._replace(inputs=inputs, outputs=outputs, data=data)
