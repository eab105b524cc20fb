"""A graph: the value of its layers in turn, and the range that is carried through them."""

from collections.abc import Sequence

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.graph_descriptor import GraphDescriptor
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.reference import evaluate, reference_for
from armnn_py.reference.expectation import AcceptedRange, Expectation


@reference_for(GraphDescriptor)
def whole_graph(
    descriptor: GraphDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    """An output is specified only if no layer before its own can round."""
    values, results = list(inputs), list(map(_given, inputs))
    for step, node in zip(descriptor.steps, descriptor.graph(info).nodes, strict=True):
        arrays = [values[number] for number in step.inputs]
        step.descriptor.validate_values(arrays, node.info)
        sources = [results[number] for number in step.inputs]
        found = evaluate(step.descriptor, arrays, node.info, conventions)
        values += [each.value for each in found]
        results += [_after(sources, each) for each in found]
    return [results[number] for _, number in descriptor.outputs]


def _given(array: Array) -> Expectation:
    return Expectation(array, lambda: AcceptedRange(array, array))


def _after(sources: Sequence[Expectation], result: Expectation) -> Expectation:
    def find_range() -> AcceptedRange:
        ranges = (each.accepted for each in sources)
        is_exact = all((each.low == each.high).all() and not each.unspecified.any() for each in ranges)
        return result.accepted if is_exact else AcceptedRange(result.value, result.value, unspecified=np.True_)

    return Expectation(result.value, find_range)
