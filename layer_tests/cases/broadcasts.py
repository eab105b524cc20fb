"""The pairs of shapes, and of quantizations, on which a kernel with two inputs takes different paths."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from armnn_py.core.data_types import DataType, Shape
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.cases import dims, invalid_layers_for
from armnn_py.layer_tests.cases.elementwise import LARGE, SHORT
from armnn_py.layer_tests.data.tensors import VECTOR_EXTENTS, spanning
from armnn_py.layer_tests.families import Picker
from armnn_py.layer_tests.invalid import InvalidLayer, invalid
from armnn_py.layer_tests.sizes.sizer import Sizer
from armnn_py.layers.binary import (
    ARITHMETIC,
    Arithmetic,
    Broadcasting,
    ComparisonDescriptor,
    LogicalBinaryDescriptor,
    PreluDescriptor,
)

Interval = tuple[float, float]

# One input keeps only the last axis in `channel`, all but the last in `column`, and only the second in `plane`.
PATTERNS = ("same", "scalar_first", "scalar_second", "channel", "column", "plane", "both", "alternating")
_SIZED_PATTERNS = (
    *("same", "channel", "plane", "same", "scalar_second", "scalar_second", "column", "pixels", "trailing"),
    *("same", "channel", "channel", "plane", "column", "leading", "outer"),
)
# Where extents are equal, an input that is aligned with the wrong axis still fits.
ALIGNMENTS = [{"pattern": each, "drops axes": True, "swapped": False} for each in ("channel", "plane")]
# A kernel runs through these as through one vector, so each has a body and every kind of tail.
_FLAT: tuple[Shape, ...] = ((255,), (5, 51), (3, 5, 17), (1, 7, 9, 9), (3, 1, 5, 17), (3, 1, 5, 1, 17))


class Shapes(NamedTuple):
    first: Shape
    second: Shape
    pattern: str

    @property
    def output(self) -> Shape:
        return np.broadcast_shapes(self.first, self.second)

    @property
    def words(self) -> list[object]:
        return [f"with{dims(self.second)}", self.pattern, len(self.first) != len(self.second) and "ranks"]


SIZES = (
    Shapes((), (), "same"),
    Shapes((SHORT,), (SHORT,), "same"),
    Shapes(LARGE, LARGE, "same"),
    Shapes((2, 263, 1), (1, 263, 131), "both"),
)
# Each resembles a simpler pattern: one repeating run, one row for all samples, equal shapes, a row in registers.
NEAR_MISSES = (
    Shapes((2, 3, 2, 3, 5), (2, 1, 2, 1, 5), "alternating"),
    Shapes((2, 3, 5, 19), (2, 1, 1, 19), "sample"),
    Shapes((19, 1), (1, 19), "both"),
    Shapes((3, 263), (1, 263), "channel"),
)
# An attention mask that the heads share, a constant for each colour, and enough to be split between threads.
FROM_MODELS = (
    Shapes((2, 3, 5, 19), (2, 1, 5, 19), "mask"),
    Shapes((1, 5, 19, 3), (1, 1, 1, 3), "channel"),
    Shapes((3, 22_051), (3, 22_051), "same"),
)
# Where the order of the inputs matters, each side has a kernel of its own.
SIDES = (
    Shapes((5, 19), (1, 19), "channel"),
    Shapes((1, 19), (5, 19), "channel_swapped"),
    Shapes((5, 19), (5, 1), "column"),
    Shapes((5, 1), (5, 19), "column_swapped"),
)
# On each axis `b`oth inputs have the extent, or only `x`, or only `y`. Some kernels list these one by one.
SPREADS = ["".join(each) for rank in (2, 3, 4) for each in product("bxy", repeat=rank)]


def spread_shapes(pick: Picker) -> Shapes:
    """The channels fill whole vectors, where they come first or where they come last."""
    spread = pick("spread", SPREADS)
    full = pick("extents", ((2, 8, 3, 19), (3, 5, 7, 16)))[-len(spread) :]
    first, second = (
        tuple(extent if mark in kept else 1 for mark, extent in zip(spread, full, strict=True)) for kept in ("bx", "by")
    )
    return Shapes(first, second, spread)


def picked_shapes(pick: Picker, pattern: str, either_side: bool = True) -> Shapes:
    """Where one input repeats, it is the second, or with `either_side` as often the first."""
    if pattern == "same" or pattern.startswith("scalar"):
        full = pick("flat shape", _FLAT)
    else:
        rank = pick(
            "rank", (4, 5) if pattern == "alternating" else (3, 4, 4) if pattern == "plane" else (2, 3, 4, 4, 5)
        )
        full = (*pick.shuffled((2, 2, 3, 5))[: rank - 1], pick.among("last extent", VECTOR_EXTENTS[1:]))
    axes = list(range(len(full)))
    kept_by_first, kept_by_second = {
        "same": (axes, axes),
        "scalar_first": ([], axes),
        "scalar_second": (axes, []),
        "channel": (axes, axes[-1:]),
        "column": (axes, axes[:-1]),
        "plane": (axes, [1]),
        "both": (axes[:-1], axes[1:]),
        "alternating": (axes[::2], axes[1::2]),
    }[pattern]
    pair = [tuple(full[axis] if axis in kept else 1 for axis in axes) for kept in (kept_by_first, kept_by_second)]
    if pattern != "same" and pick("drops axes", (False, False, True)):
        side = int(pattern != "scalar_first")
        pair[side] = pair[side][min((kept_by_first, kept_by_second)[side], default=len(full) - pick.flag("rank 1")) :]
    topic = "one side swapped" if kept_by_first == axes else "two sides swapped"
    if either_side and pattern in PATTERNS[3:] and pick.flag(topic):
        return Shapes(pair[1], pair[0], f"{pattern}_swapped")
    return Shapes(pair[0], pair[1], pattern)


def sized_shapes(pick: Sizer, either_side: bool = True) -> Shapes:
    """The second input keeps some axes of the first. Those that it drops in front, it may leave out."""
    full = pick.shape()
    axes, pattern = list(range(len(full))), pick("pattern", _SIZED_PATTERNS)
    kept = {
        "same": axes,
        "scalar_second": [],
        "channel": axes[-1:],
        "column": axes[:-1],
        "plane": axes[1:2],
        "pixels": axes[:1] + axes[2:],
        "trailing": axes[-2:],
        "leading": axes[:2],
        "outer": axes[-1:],
    }[pattern]
    second = tuple(extent if axis in kept else 1 for axis, extent in enumerate(full))
    if pattern != "same" and pick.flag("drops axes"):
        second = second[min(kept, default=len(full) - pick.flag("rank 1")) :]
    if either_side and pattern == "outer":  # a column against a row
        full = (*full[:-1], 1)
    if either_side and pattern != "same" and pick("swapped", (False, False, False, True)):
        return Shapes(second, full, f"{pattern}_swapped")
    return Shapes(full, second, pattern)


def quantized_tensors(
    shapes: Shapes, data_type: DataType, quantization: str, first: Interval, second: Interval, output: Interval
) -> list[TensorInfo]:
    """Both inputs and the output. Each covers its own values, except as `quantization` says:

    `qsame`: all three are alike. `qshifted`: they differ only in their offsets. `qinputs`: the inputs are alike.
    `qnarrow`: the output saturates. `qlopsided`: the second input is far coarser. `qexact`: ties must follow the rule.
    """
    intervals = [first, second, output]
    shared = {"qsame": 3, "qshifted": 3, "qinputs": 2}.get(quantization, 1)
    ends = [end for interval in intervals[:shared] for end in interval]
    intervals[:shared] = [(min(ends), max(ends))] * shared
    for index, factor in {"qnarrow": [(2, 0.4)], "qlopsided": [(1, 11.0)]}.get(quantization, []):
        intervals[index] = intervals[index][0] * factor, intervals[index][1] * factor

    exact, all_shapes = quantization == "qexact", (shapes.first, shapes.second, shapes.output)
    x, y, result = (spanning(shape, data_type, *ends, exact) for shape, ends in zip(all_shapes, intervals, strict=True))
    if exact and data_type.is_quantized:
        # In few steps a product is exact too, and often a tie.
        x, y, result = (replace(each, scale=each.scale * 2 ** (data_type.bits - 8)) for each in (x, y, result))
        result = replace(result, scale=max(result.scale, 2 * x.scale))
    if quantization == "qshifted" and data_type in (DataType.QAsymmU8, DataType.QAsymmS8):
        y, result = replace(y, offset=y.offset + 9), replace(result, offset=result.offset + 4)
    return [x, y, result]


@invalid_layers_for(*ARITHMETIC, ComparisonDescriptor, LogicalBinaryDescriptor, PreluDescriptor)
def invalid_pairs(descriptor_class: type[Broadcasting]) -> Iterator[InvalidLayer]:
    descriptor = descriptor_class()
    source = TensorInfo((2, 4), next(iter(descriptor.input_types)))
    target = TensorInfo((2, 4), next(iter(descriptor.output_types)))
    yield invalid("inputs", descriptor, [source], [target])
    yield invalid("inputs[1].shape", descriptor, [source, replace(source, shape=(2, 2))], [target])
    yield invalid("inputs[1].shape", descriptor, [source, replace(source, shape=(2,))], [target])
    yield invalid("outputs[0].shape", descriptor, [source, replace(source, shape=(3, 1, 4))], [target])
    yield invalid("inputs[1].data_type", descriptor, [source, replace(source, data_type=DataType.Float16)], [target])
    yield invalid("inputs[0].data_type", descriptor, [replace(source, data_type=DataType.Signed64)] * 2, [target])


@invalid_layers_for(*ARITHMETIC)
def invalid_clamps(descriptor_class: type[Arithmetic]) -> Iterator[InvalidLayer]:
    whole = TensorInfo((2,), DataType.Signed32)
    yield invalid("clamp_min", descriptor_class(clamp_min=1, clamp_max=0), [(2,), (2,)], [(2,)])
    yield invalid("clamp_max", descriptor_class(clamp_max=0.5), [whole, whole], [whole])
    yield invalid("clamp_min", descriptor_class(clamp_min=2**31), [whole, whole], [whole])
