"""Reduce and Mean."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from math import sqrt

import numpy as np

from armnn_py.core.data_types import FLOAT_TYPES, Array, DataType
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.cases import invalid_layers_for
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.quantizations import quantized
from armnn_py.layer_tests.data.rows import HARD_VALUES, Rows
from armnn_py.layer_tests.data.tensors import picked_shape, ragged_extent, spanning
from armnn_py.layer_tests.families import Picker, Sketch, family
from armnn_py.layer_tests.invalid import InvalidLayer, invalid
from armnn_py.layer_tests.sizes import at_size, each_row_length
from armnn_py.layer_tests.sizes.sizer import Sizer
from armnn_py.layers.reduce import MeanDescriptor, ReduceDescriptor, ReduceOperation, Reducing

_Class = type[Reducing]
Sum, Max, Mean, Min, Prod = _OF_ARMNN = ReduceOperation._of_armnn()

# A letter for each axis: reduced or kept. Kernels have a loop nest for each group.
LAYOUTS = (
    ("kr", "kkr", "kkkr"),
    ("rk", "rkk", "rrk"),
    ("krk", "krkk", "kkrk"),
    ("krrk", "krrrk"),
    ("kkrr", "krr", "kkrrr"),
    ("rkr", "krkr", "rkrk", "rkrr", "rkrkr"),
    ("r", "rr", "rrr", "rrrr"),
)
_SUBSETS = ["".join(each) for rank in range(1, 6) for each in product("kr", repeat=rank) if "r" in each]


def picked_rows(pick: Picker, layout: str) -> Rows:
    axes = [axis for axis, letter in enumerate(layout) if letter == "r"]
    shape = picked_shape(pick, len(layout), pick("long axis", (axes[-1], -1)))
    return Rows(shape, axes)


def reducing(
    pick: Picker,
    descriptor_class: _Class,
    operation: ReduceOperation,
    rows: Rows,
    tensors: tuple[TensorInfo, TensorInfo],
    terms: Callable[[Entropy], Array],
    *words: str,
) -> Sketch:
    """The second tensor gives only the output's type and quantization."""
    listed = () if len(rows.axes) == len(rows.shape) and pick.flag("unlisted") else pick.shuffled(rows.axes)
    keep_dims, (source, target) = pick.flag("keep_dims"), tensors
    descriptor: Reducing = MeanDescriptor(axis=listed, keep_dims=keep_dims)
    if descriptor_class is ReduceDescriptor:
        descriptor = ReduceDescriptor(v_axis=listed, keep_dims=keep_dims, reduce_operation=operation)
    target = replace(target, shape=descriptor.infer_output_shapes([rows.shape])[0])
    words = ("axes" + ("".join(map(str, listed)) or "all"), "keep" * keep_dims, *words)
    return Sketch(descriptor, [source], [target], lambda entropy: [rows.stored(terms(entropy), source)], words)


def _signs(entropy: Entropy, rows: Rows) -> Array:
    return np.where(entropy.integers(0, 1, rows.size), 1, -1)


def _terms(entropy: Entropy, rows: Rows, operation: ReduceOperation) -> Array:
    """From -5 to 6. Some rows are all negative and some all positive, and each has one clear extreme either way."""
    if operation is Prod:
        spread = min(0.5, 1 / sqrt(rows.length))
        return np.asarray(_signs(entropy, rows) * rows.noise(entropy, 1 - spread, 1 + spread))
    noise = np.where(rows.spots(entropy), 2.0, np.where(rows.spots(entropy), -2.0, rows.noise(entropy, -1, 1)))
    return np.asarray(rows.levels(entropy, -3, 4) + noise)


def _wide_integers(entropy: Entropy, rows: Rows, operation: ReduceOperation) -> Array:
    """Results that fit Signed32, but not the 24 bits of a float32."""
    if operation is not Prod:
        return np.asarray(_terms(entropy, rows, operation) * 2**28 / (1 if operation in (Max, Min) else rows.length))
    large = rows.spots(entropy) | rows.spots(entropy) | rows.spots(entropy)
    return np.asarray(_signs(entropy, rows) * np.where(large, entropy.integers(300, 1290, rows.size), 1))


def _ordinary(
    pick: Picker, descriptor_class: _Class, data_type: DataType, operation: ReduceOperation, rows: Rows
) -> Sketch:
    word = pick("quantization", ("qsame", "qother", "qhalved")) if data_type.is_quantized else ""
    word = "qother" if word and operation is Sum else word
    low, high = (-2.1, 2.4) if operation is Prod else (-5, 6)
    source = target = spanning(rows.shape, data_type, low, high, exact=word == "qhalved")
    if word == "qhalved":
        target = quantized((), data_type, 2 * source.scale, 97)
    elif word == "qother":
        gain = rows.length if operation is Sum else 1
        target = spanning((), data_type, 0.93 * low * gain, 0.81 * high * gain)
    terms = _wide_integers if data_type is DataType.Signed32 else _terms
    return reducing(
        pick, descriptor_class, operation, rows, (source, target), lambda e: terms(e, rows, operation), word
    )


@family(ReduceDescriptor, cases=7, operation=_OF_ARMNN)
@family(MeanDescriptor, cases=14)
def axes(pick: Picker, descriptor_class: _Class, data_type: DataType, operation: ReduceOperation = Mean) -> Sketch:
    """Each of a kernel's loop nests, and each way to requantize."""
    return _ordinary(pick, descriptor_class, data_type, operation, picked_rows(pick, pick.among("layout", LAYOUTS)))


@family(ReduceDescriptor, cases=len(_SUBSETS), operation=[Sum], data_type=[DataType.Float32])
@family(MeanDescriptor, cases=len(_SUBSETS), data_type=[DataType.Float32])
def subsets(pick: Picker, descriptor_class: _Class, data_type: DataType, operation: ReduceOperation = Mean) -> Sketch:
    """Every set of axes at every rank."""
    layout = pick("layout", _SUBSETS)
    rows = Rows(pick.shuffled((2, 2, 3, 4, 5))[: len(layout)], picked_rows(pick, layout).axes)
    return _ordinary(pick, descriptor_class, data_type, operation, rows)


@family(ReduceDescriptor, cases=3, operation=(Sum, Mean, Prod))
@family(MeanDescriptor, cases=4)
def integers(pick: Picker, descriptor_class: _Class, data_type: DataType, operation: ReduceOperation = Mean) -> Sketch:
    """Small whole numbers or steps. No step can round, so one lost term shows, and about half the results are ties."""
    rows = picked_rows(pick, pick.among("layout", LAYOUTS[:-1]))
    shape = [extent + 2 for extent in rows.shape]
    for axis in rows.axes:
        shape[axis] = 2 ** pick.between(1, 6 // len(rows.axes)) if operation is Mean else rows.shape[axis]
    rows = rows._replace(shape=tuple(shape))
    # A mean of few terms meets ties as it is. One of many needs a finer output.
    is_same = operation is Mean and rows.length <= 4
    source = quantized(rows.shape, data_type, 0.5, 131)
    target = source if is_same else quantized((), data_type, 1 / rows.length if operation is Mean else 1.0, 120)

    def terms(entropy: Entropy) -> Array:
        if operation is Prod:
            large = rows.spots(entropy) | rows.spots(entropy)
            sizes = np.where(large, entropy.integers(3, 15, rows.size) * source.scale, 1)
            return rows.spoilt(entropy, _signs(entropy, rows) * sizes, (0, 1, -1))
        largest = 60 if is_same or data_type is DataType.Signed32 else 8 if rows.length <= 64 else 2
        return np.asarray(_signs(entropy, rows) * entropy.integers(1, largest, rows.size) * source.scale)

    word = ("qexact" if is_same else "qhalved") * data_type.is_quantized
    return reducing(pick, descriptor_class, operation, rows, (source, target), terms, word)


@family(ReduceDescriptor, cases=2, operation=(Sum, Max, Mean, Min))
@family(MeanDescriptor, cases=2)
def long(pick: Picker, descriptor_class: _Class, data_type: DataType, operation: ReduceOperation = Mean) -> Sketch:
    """Sums that outgrow 16 bits, and rows that outgrow 8- and 16-bit counters. What comes last matters most."""
    count, length = pick("size", ((3, 2500), (1, 66100)))
    rows = pick("place", (Rows((count, length), (1,)), Rows((1, length // 50, 50, count), (1, 2))))
    unit = 1 if data_type is DataType.Signed32 else 2**-7  # Float16 must hold the sum
    sign, gain = -1 if operation is Min else 1, length if operation is Sum else 1
    source = quantized(rows.shape, data_type, unit, 128)
    target = source if operation is not Sum else spanning((), data_type, 0, 50 * unit * gain, exact=True)

    def terms(entropy: Entropy) -> Array:
        steps = entropy.integers(20, 40, rows.size) + 70 * (np.arange(length) >= length - 500)
        return np.asarray(sign * unit * np.where(rows.spots(entropy, length - 500), 120, steps))

    return reducing(pick, descriptor_class, operation, rows, (source, target), terms)


@family(ReduceDescriptor, cases=3, operation=_OF_ARMNN, data_type=FLOAT_TYPES)
@family(MeanDescriptor, cases=3, data_type=FLOAT_TYPES)
def hard(pick: Picker, descriptor_class: _Class, data_type: DataType, operation: ReduceOperation = Mean) -> Sketch:
    """NaN, infinities or subnormals, which also fill the last row."""
    length, word = pick.between(9, 40), pick("values", [*HARD_VALUES, "subnormal"])
    rows = pick("place", (Rows((17, length), (1,)), Rows((length, 17), (0,))))

    def terms(entropy: Entropy) -> Array:
        real = _terms(entropy, rows, operation)
        if word == "subnormal":
            tiny = 2.0**-17 if data_type is DataType.Float16 else 2.0**-129
            return np.asarray(real * (np.where(rows.spots(entropy), tiny, 1) if operation is Prod else tiny))
        real = rows.spoilt(entropy, real, HARD_VALUES[word])
        real[-1] = HARD_VALUES[word][-(operation is Max)]
        return real

    info = TensorInfo(rows.shape, data_type)
    return reducing(pick, descriptor_class, operation, rows, (info, info), terms, word)


@family(MeanDescriptor, cases=1)
def pooled(pick: Picker, descriptor_class: _Class, data_type: DataType) -> Sketch:
    """The global average that ends an image classifier, with a body and a tail of channels."""
    return _ordinary(pick, descriptor_class, data_type, Mean, Rows((2, 7, 7, ragged_extent(pick)), (1, 2)))


@family(ReduceDescriptor, cases=1, operation=[Sum], data_type=[DataType.QAsymmU8, DataType.QAsymmS8, DataType.QSymmS16])
def single(pick: Picker, descriptor_class: _Class, data_type: DataType, operation: ReduceOperation) -> Sketch:
    """An axis of length 1 leaves nothing to add, but the output must still be requantized."""
    return _ordinary(pick, descriptor_class, data_type, operation, Rows((3, 1, ragged_extent(pick)), (1,)))


@family(ReduceDescriptor, cases=1, operation=(Max, Min))
def everywhere(pick: Picker, descriptor_class: _Class, data_type: DataType, operation: ReduceOperation) -> Sketch:
    """Each place of a row holds the winner once."""
    rows, sign = Rows((71, 71), (1,)), 1 if operation is Max else -1
    source = spanning(rows.shape, data_type, -90, 90)

    def terms(entropy: Entropy) -> Array:
        return rows.noise(entropy, -30, 30) + sign * 60 * np.eye(rows.length)

    return reducing(pick, descriptor_class, operation, rows, (source, source), terms, "qsame" * data_type.is_quantized)


@family(MeanDescriptor, cases=1)
def rising(pick: Picker, descriptor_class: _Class, data_type: DataType) -> Sketch:
    """Past a 16-bit counter, on a slope, so that no part of the row has the mean of the whole."""
    rows = Rows((1, 66100), (1,))
    source = spanning(rows.shape, data_type, -1, 5)

    def terms(entropy: Entropy) -> Array:
        return rows.noise(entropy, -1, 1) + 4 * np.arange(rows.length) / rows.length

    return reducing(
        pick, descriptor_class, Mean, rows, (source, source), terms, "long", "qsame" * data_type.is_quantized
    )


@family(ReduceDescriptor, cases=1, operation=(Sum, Max, Mean, Min))
@family(MeanDescriptor, cases=1)
def wide(pick: Picker, descriptor_class: _Class, data_type: DataType, operation: ReduceOperation = Mean) -> Sketch:
    """More channels than one block of accumulators holds."""
    return _ordinary(pick, descriptor_class, data_type, operation, Rows((1, 2, 3, 1031), (1, 2)))


@family(ReduceDescriptor, cases=2, operation=[Mean], data_type=[DataType.QAsymmU8, DataType.QAsymmS8])
@family(MeanDescriptor, cases=2, data_type=[DataType.QAsymmU8, DataType.QAsymmS8])
def rescaled(pick: Picker, descriptor_class: _Class, data_type: DataType, operation: ReduceOperation = Mean) -> Sketch:
    """A global average whose input offset is no whole number of output steps, so it must not be rounded by itself."""
    rows = Rows((1, 3, 3, 131), (1, 2))
    tensors = quantized(rows.shape, data_type, 0.043, 116), quantized((), data_type, 0.0374, 125)
    return reducing(pick, descriptor_class, operation, rows, tensors, lambda e: _terms(e, rows, operation), "qother")


_OPERATIONS = {Sum: 0, Mean: 0, Max: 0, Min: 1, Prod: 2}
_EACH_WAY = [{"rank": 3, "axes": (axis,)} for axis in (-1, 1)]
_SUMS = [
    {"operation": Sum, "shape": shape, "axes": (axis,), "data": word, "types": FLOAT_TYPES}
    for length in (16, 1031, 16384)
    for shape, axis in (((67, length), 1), ((length, 67), 0))
    for word in ("sparse", "integers")
]


@at_size(
    ReduceDescriptor,
    strength=3,
    operations=_OPERATIONS,
    thin=[way | {"operation": each} for way in _EACH_WAY for each in (Sum, Max)],
    odd=_EACH_WAY,
    named={"sums": _SUMS, "rows": each_row_length(operation=Sum)},
)
@at_size(MeanDescriptor, strength=3, thin=_EACH_WAY)
def any_size(pick: Sizer, descriptor_class: _Class, data_type: DataType, operation: ReduceOperation = Mean) -> Sketch:
    """A long float sum has small whole terms, or only a few that are not 0. A `loud` one is too large for Float16."""
    shape = pick.shape()
    every = tuple(range(len(shape)))
    axes = pick("axes", (every[-1:], every[1:3], every[2:], every[-1:], every[1:2], every[:1], every)) or every
    rows = Rows(shape, [every[axis] for axis in axes])
    if not data_type.is_float or operation not in (Sum, Mean):
        return _ordinary(pick, descriptor_class, data_type, operation, rows)
    word = pick("data", ("integers", "loud", "") if operation is Mean else ("integers", "sparse"))
    if operation is Mean and rows.length > 2**16 and word == "integers":  # the mean would lie within its own bound
        word = ""

    def terms(entropy: Entropy) -> Array:
        if word == "sparse":
            spots = rows.spots(entropy) | rows.spots(entropy) | rows.spots(entropy)
            return np.where(spots, rows.noise(entropy, 0.7, 1.4), 0) * np.sign(rows.levels(entropy, -1, 1))
        if word == "integers":  # they lean to one side just enough that no sum is 0
            return np.where(rows.noise(entropy, 0, 1) < 0.5 + min(1, 2 / sqrt(rows.length)), 1.0, -1.0)
        return _terms(entropy, rows, operation) * (4000 if word == "loud" else 1)

    info = TensorInfo(shape, data_type)
    return reducing(pick, descriptor_class, operation, rows, (info, info), terms, word)


@invalid_layers_for(ReduceDescriptor, MeanDescriptor)
def invalid_reductions(descriptor_class: _Class) -> Iterator[InvalidLayer]:
    field = "v_axis" if descriptor_class is ReduceDescriptor else "axis"
    for listed in ((2,), (-1,), (1, 1)):
        yield invalid(field, replace(descriptor_class(), **{field: listed}), [(2, 3)], [(2,)])  # type: ignore[arg-type]
    yield invalid("inputs[0].shape", descriptor_class(), [()], [(1,)])
    yield invalid("outputs[0].shape", descriptor_class(), [(2, 3)], [()])
    yield invalid("outputs[0].shape", descriptor_class(keep_dims=True), [(2, 3)], [(1,)])
    yield invalid("inputs[0].data_type", descriptor_class(), [TensorInfo((2,), DataType.Boolean)], [(1,)])
    yield invalid("outputs[0].data_type", descriptor_class(), [(2,)], [TensorInfo((1,), DataType.Float16)])
