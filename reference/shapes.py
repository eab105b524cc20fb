"""Fill, Shape and Rank."""

from collections.abc import Sequence

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.shapes import FillDescriptor, RankDescriptor, ShapeDescriptor
from armnn_py.reference import reference_for
from armnn_py.reference.expectation import Expectation, exactly
from armnn_py.reference.rounding import to_float, to_integer


@reference_for(FillDescriptor)
def fill(
    descriptor: FillDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    real, data_type = np.array(descriptor.value), info.output_infos[0].data_type
    stored = to_float(real, data_type) if data_type.is_float else to_integer(np.trunc(real), data_type)
    return [exactly(np.full(info.output_infos[0].shape, stored))]


@reference_for(ShapeDescriptor, RankDescriptor)
def measure(
    descriptor: ShapeDescriptor | RankDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    return [exactly(np.array(inputs[0].shape if isinstance(descriptor, ShapeDescriptor) else inputs[0].ndim, np.int32))]
