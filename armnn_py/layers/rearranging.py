"""What the layers that rearrange stored values have in common."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from armnn_py.core.data_types import Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.tensor_info import MAX_RANK

__all__: list[str] = []

Margins = tuple[tuple[int, int], ...]
"""For each axis, so many elements before and so many after."""


def box(origin: Sequence[int], shape: Sequence[int]) -> tuple[slice, ...]:
    """The NumPy index of a view."""
    return tuple(slice(first, first + extent) for first, extent in zip(origin, shape, strict=True))


def with_entry(entries: Sequence[int], axis: int, entry: int) -> Shape:
    return (*entries[:axis], entry, *entries[axis + 1 :])


def end_to_end(shapes: Iterable[Shape], axis: int) -> tuple[Shape, ...]:
    """The origins of views that follow each other along an axis."""
    origins, position = [], 0
    for shape in shapes:
        origins.append(with_entry((0,) * len(shape), axis, position))
        position += shape[axis]
    return tuple(origins)


@dataclass(frozen=True, kw_only=True)
class Rearranging(Descriptor):
    """A layer that moves stored values of any type, bit for bit."""

    keeps_type = _keeps_quantization = True

    def _only_input(self, input_shapes: Sequence[Shape]) -> Shape:
        self._check_input_count(input_shapes, 1)
        return tuple(input_shapes[0])

    def _check_length(self, name: str, entries: Sequence[object], length: int) -> None:
        if len(entries) != length:
            raise self._invalid(f"{name} must have {length} entries, not {len(entries)}")

    def _check_entries(self, name: str, entries: Sequence[int], length: int, minimum: int) -> None:
        self._check_length(name, entries, length)
        if min(entries, default=minimum) < minimum:
            raise self._invalid(f"each entry of {name} must be at least {minimum}, not {min(entries)}")

    def _check_margins(self, name: str, margins: Margins, length: int) -> None:
        self._check_length(name, margins, length)
        for index, pair in enumerate(margins):
            self._check_entries(f"{name}[{index}]", pair, 2, 0)

    def _check_unsigned_axis(self, name: str, rank: int) -> None:
        self._check_at_least(0, name)
        self._checked_axis(name, getattr(self, name), rank)

    def _check_output_shape(self, name: str, shape: Shape) -> None:
        """For a shape that the named field gives, or adds axes to."""
        self._check_entries(name, shape, len(shape), 1)
        if len(shape) > MAX_RANK:
            raise self._invalid(f"{name} makes an output of rank {len(shape)}; the limit is {MAX_RANK}")
