"""Constant, Debug and MemCopy."""

from collections.abc import Sequence

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.copying import COPIES, CopyLike
from armnn_py.reference import reference_for
from armnn_py.reference.expectation import Expectation, exactly


@reference_for(*COPIES)
def copy(
    descriptor: CopyLike, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    return [exactly(inputs[0].copy())]
