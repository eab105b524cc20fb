"""Fused."""

from collections.abc import Sequence

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.fused import FusedDescriptor
from armnn_py.reference import reference_for
from armnn_py.reference.estimate import Estimate
from armnn_py.reference.expectation import Expectation

# In output steps. Known kernels work in floats, so an integer one gets little more than either side of a tie.
_INTEGER_UNIT = 2.0**-14


@reference_for(FusedDescriptor)
def add_mul_add(
    descriptor: FusedDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    first, second, multiplier, addend = (
        Estimate.of(stored, tensor, conventions) for stored, tensor in zip(inputs, info.input_infos, strict=True)
    )
    total = first + second
    results = (total, total * multiplier + addend)[-descriptor.num_output_slots :]
    return [
        result.stored_in(target, target.scale * _INTEGER_UNIT)
        for result, target in zip(results, info.output_infos, strict=True)
    ]
