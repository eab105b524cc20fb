"""The families of pooling geometries. Each has its own seed, so adding one changes no other's cases."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from armnn_py.core.data_types import Shape
from armnn_py.layer_tests.data.entropy import Dealer

# Output widths: below, at and above each vector width.
_WIDTHS = ((1, 2, 3), (4, 8, 12), (5, 6, 7), (9, 11, 13, 15), (16, 32, 64), (17, 19, 31, 33, 35, 65))


class Axis(NamedTuple):
    extent: int
    size: int = 1
    stride: int = 1
    pad_before: int = 0
    pad_after: int = 0


class Geometry(NamedTuple):
    axes: tuple[Axis, ...]
    ceiling: bool = False
    planes: tuple[int, int] | None = None
    """Batch and channels, where they are the point."""


Family = Callable[[Dealer], Iterator[Geometry]]


def families(rank: int) -> dict[str, Family]:
    # Windows that get kernels of their own, as (size, stride) for the last axes, with how many cases each.
    found: dict[str, Family] = {}
    repeats = 6 if rank == 3 else 12
    for size, stride in ((2, 2), (3, 2), (3, 1), (2, 1)):
        found[f"k{size}s{stride}"] = partial(_common, rank, rank, [(size, stride)] * repeats)
        found[f"k{size}s{stride}-tiles"] = partial(_tiles, rank, size, stride)
    if rank == 3:
        found["planar"] = partial(_common, rank, 2, [(2, 2), (3, 2), (3, 1)] * 2)
    found["rarer"] = partial(
        _common, rank, rank, [(1, 1), (1, 2), (2, 3), (3, 3), (4, 2), (4, 4), (5, 1), (5, 2), (7, 2)]
    )
    for family in (_one_axis, _irregular, _whole_input, _large):
        found[family.__name__] = partial(family, rank)
    return found


def _sized(positions: int, size: int, stride: int, before: int, after: int, spare: int = 0) -> Axis:
    """An axis with about so many positions, and `spare` elements that only Ceiling reaches."""
    extent = (positions - 1) * stride + size - before - after + spare
    return Axis(max(extent, size - before - after, 1), size, stride, before, after)


def _common(rank: int, pooled: int, windows: list[tuple[int, int]], dealer: Dealer) -> Iterator[Geometry]:
    """The same window on the last `pooled` axes, with the paddings that frameworks produce."""
    widths = dealer.deck(_WIDTHS)
    borders = dealer.deck(["none", "spare", "ceiling", "both", "both and ceiling", "after"])
    for size, stride in windows:
        border = next(borders)
        before = size // 2 if "both" in border else 0
        after = size // 2 if "both" in border or border == "after" else 0
        has_spare = border == "spare" or "ceiling" in border
        width = dealer.choice(next(widths))
        width = width if size <= 3 else min(width, 16 + width % 4)
        rows = [dealer.between(2, 3), dealer.between(2, 5 if width < 16 else 3), width][-rank:]
        axes = []
        for index, positions in enumerate(rows):
            spare = dealer.between(1, stride - 1) if has_spare and stride > 1 else 0
            axes.append(
                _sized(positions, size, stride, before, after, spare) if index >= rank - pooled else Axis(positions)
            )
        yield Geometry(tuple(axes), ceiling="ceiling" in border)


def _tiles(rank: int, size: int, stride: int, dealer: Dealer) -> Iterator[Geometry]:
    """Channels and width both at an extreme, which a kernel that tiles the two together tells apart."""
    whole, ragged, wide = dealer.choice([48, 64]), dealer.choice([35, 37, 43]), dealer.choice([20, 28])
    corners = [(whole, wide), (ragged, 20), (1, wide), (dealer.choice([1, whole, ragged]), dealer.between(2, 3))]
    borders, batches = dealer.deck([(0, 0), (0, 1), (size // 2, 0), (size // 2, 1)]), dealer.deck([1, 2])
    for channels, width in corners:
        pad, ceiling = next(borders)
        spare = ceiling * (stride - 1)
        axes = [_sized(positions, size, stride, pad, pad, spare) for positions in (1 + pad, 2, width - spare)[-rank:]]
        yield Geometry(tuple(axes), bool(ceiling), (next(batches), channels))


def _one_axis(rank: int, dealer: Dealer) -> Iterator[Geometry]:
    """Each feature on one axis alone, so that no axis can stand in for another."""
    for index in range(rank):
        size, stride = dealer.between(2, 4), dealer.between(2, 3)
        long_size = dealer.choice([9, 10, 16, 17, 18, 26, 33])
        features = [
            (_sized(4, size, 1, size - 1, 0), False),  # leading padding
            (_sized(4, size + 1, stride, 1, size, 1), True),  # more trailing than leading, and an overhang
            (_sized(3, size, stride, 0, 0, stride - 1), True),  # an overhang without padding
            (Axis(dealer.between(2, 5), size - 1, 1, size, size + 1), False),  # windows wholly in padding
            (_sized(dealer.between(257, 300), size, stride - 1, 1, 1), False),  # past an 8-bit index
            (_sized(3, long_size, dealer.between(1, 9), 0, 0), False),  # more taps than one pass takes
        ]
        for axis, ceiling in features:
            others = [Axis(dealer.between(1, 3)) for _ in range(rank - 1)]
            yield Geometry((*others[:index], axis, *others[index:]), ceiling)


def _irregular(rank: int, dealer: Dealer) -> Iterator[Geometry]:
    """Every axis different in size, stride and both pads; some with a window larger than the input."""
    ceilings = dealer.deck([False, True])
    for _ in range(12 if rank == 3 else 18):
        sizes, strides = dealer.deck([1, 2, 3, 4, 5]), dealer.deck([1, 2, 3, 4])
        axes = []
        for index in range(rank):
            size, stride = next(sizes), next(strides)
            pads = dealer.between(0, size - 1), dealer.between(0, size - 1)
            positions = dealer.between(1, 9 if index == rank - 1 else 4)
            axes.append(_sized(positions, size, stride, *pads, dealer.between(0, stride - 1)))
        yield Geometry(tuple(axes), next(ceilings))


def _whole_input(rank: int, dealer: Dealer) -> Iterator[Geometry]:
    """Global pooling, spelt with strides of 0 and with strides of 1."""
    shapes: list[Shape] = [(1, 1, 1), (2, 4, 4), (2, 7, 7), (3, 5, 9), (4, 8, 16), (3, 17, 19)]
    strides = dealer.deck([0, 1])
    for shape in shapes:
        stride = next(strides)
        yield Geometry(tuple(Axis(extent, extent, stride) for extent in shape[-rank:]))


def _large(rank: int, dealer: Dealer) -> Iterator[Geometry]:
    """Past the limits of narrow accumulators and counters, and enough work to split between threads."""
    window = (7, 8, 9) if rank == 3 else (19, 27)  # over 257 terms overflow 16 bits
    yield Geometry(tuple(_sized(3, size, 3, 1, 2) for size in window), planes=(2, dealer.between(3, 5)))
    whole = (41, 40, 41) if rank == 3 else (259, 260)  # over 65,536 terms
    yield Geometry(tuple(Axis(extent, extent, 1) for extent in whole), planes=(1, 2))
    many = (9, 30, 35) if rank == 3 else (70, 135)  # over 65,536 outputs
    yield Geometry(tuple(Axis(extent, 3, 1, 1, 1) for extent in many), planes=(2, 4))
    small = tuple(_sized(2, dealer.between(2, 3), dealer.between(1, 2), 0, 1) for _ in range(rank))
    yield Geometry(small, planes=(dealer.between(9, 19), dealer.between(1, 5)))
    yield Geometry(small, planes=(1, dealer.choice([257, 260, 515, 1027])))
