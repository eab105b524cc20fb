"""Select."""

from collections.abc import Sequence

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, bits_of
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.select import SelectDescriptor
from armnn_py.reference import reference_for
from armnn_py.reference.expectation import Expectation, exactly


@reference_for(SelectDescriptor)
def select(
    descriptor: SelectDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    condition, x, y = inputs
    return [exactly(np.where(bits_of(condition) != 0, x, y))]
