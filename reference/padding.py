"""Pad."""

from collections.abc import Sequence

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.padding import PadDescriptor, PaddingMode
from armnn_py.reference import reference_for
from armnn_py.reference.expectation import Expectation, exactly
from armnn_py.reference.rounding import to_float


@reference_for(PadDescriptor)
def pad(
    descriptor: PadDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    (stored,), (target,), pads = inputs, info.output_infos, descriptor.pad_list
    if not pads:  # np.pad refuses a scalar
        return [exactly(stored.copy())]
    if descriptor.padding_mode is PaddingMode.Reflect:
        return [exactly(np.pad(stored, pads, "reflect"))]
    if descriptor.padding_mode is PaddingMode.Symmetric:
        return [exactly(np.pad(stored, pads, "symmetric"))]
    value = np.array(descriptor.pad_value)
    filler = to_float(value, target.data_type) if target.data_type.is_float else value.astype(stored.dtype)
    return [exactly(np.pad(stored, pads, constant_values=filler))]
