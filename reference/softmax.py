"""Softmax and LogSoftmax."""

from collections.abc import Sequence

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.softmax import LogSoftmaxDescriptor, SoftmaxDescriptor, SoftmaxLike
from armnn_py.reference import reference_for
from armnn_py.reference.estimate import Estimate
from armnn_py.reference.expectation import Expectation
from armnn_py.reference.transcendental import exp, log


@reference_for(SoftmaxDescriptor, LogSoftmaxDescriptor)
def softmax(
    descriptor: SoftmaxLike, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    x, axis, beta = Estimate.of(inputs[0], info.input_infos[0], conventions), descriptor.axis, descriptor.beta
    largest = x.derive(x.value.max(axis, keepdims=True), lambda: x.error.max(axis, keepdims=True))
    shifted = ((x - largest) * beta).or_as(x * beta - largest * beta)
    powers = exp(shifted)
    total = powers.sum((axis,))
    result = powers / total if isinstance(descriptor, SoftmaxDescriptor) else shifted - log(total)
    return [result.stored_in(info.output_infos[0])]
