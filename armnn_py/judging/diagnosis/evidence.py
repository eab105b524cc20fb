"""What a diagnosis starts from, and what it gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.judging.case import Case
from armnn_py.judging.comparison import Comparison

# How much a finding tells: it reproduces the whole output, it narrows the fault down, or it only describes.
EXPLAINS, LOCATES, DESCRIBES = 1.0, 0.7, 0.4
# It could be chance in this one case, so it is not shown. It lets the case join others with the same cause.
FITS = 0.1
_LARGE = 2**17
_SAMPLE = 2**13


def elements_of(case: Case) -> int:
    return sum(info.num_elements for info in (*case.info.input_infos, *case.info.output_infos))


def is_large(case: Case) -> bool:
    """Whether a further run of the reference is worth sparing."""
    return elements_of(case) > _LARGE


def sample(array: Array, most: int = _SAMPLE) -> Array:
    """All the elements of a small array, and evenly spaced ones of a large one. The odd step suits any tiling."""
    return array.flat[:: array.size // most | 1]


class Finding(NamedTuple):
    cause: str
    """The same for every case that the fault touches."""
    weight: float
    detail: str = ""
    """The cause with this case's own figures."""

    @property
    def text(self) -> str:
        return self.detail or self.cause


class Tried(Protocol):
    """The result of a further case."""

    @property
    def supported(self) -> bool: ...

    @property
    def passed(self) -> bool: ...

    @property
    def findings(self) -> list[Finding]: ...


@dataclass(frozen=True)
class Evidence:
    case: Case
    conventions: Conventions
    output: int
    comparisons: Sequence[Comparison]
    runs: Sequence[Array]
    """This output after each execution."""
    run: Callable[[Case], Tried] | None = None
    """Tries another case on the same backend."""

    @property
    def comparison(self) -> Comparison:
        return self.comparisons[self.output]

    @property
    def outputs(self) -> list[Array]:
        return [each.actual for each in self.comparisons]

    @property
    def target(self) -> TensorInfo:
        return self.case.info.output_infos[self.output]

    def is_no_accident(self, share: float) -> bool:
        """Whether errors at random would be unlikely all to fall within this share of the output."""
        return bool(share**self.comparison.wrong_count < 0.01)
