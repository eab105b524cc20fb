"""ArgMinMax."""

from collections.abc import Callable, Iterator

import numpy as np

from armnn_py.core.data_types import FLOAT_TYPES, Array, DataType
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.cases import invalid_layers_for
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.hard_values import nearest, stepped
from armnn_py.layer_tests.data.quantizations import quantized
from armnn_py.layer_tests.data.rows import BOTH_WAYS, HARD_VALUES, Rows, picked_rows, sized_rows
from armnn_py.layer_tests.families import Picker, Sketch, family
from armnn_py.layer_tests.invalid import InvalidLayer, invalid
from armnn_py.layer_tests.sizes import at_size, each_row_length
from armnn_py.layer_tests.sizes.sizer import Sizer
from armnn_py.layers.reduce import ArgMinMaxDescriptor, ArgMinMaxFunction

_Class = type[ArgMinMaxDescriptor]
_SIGNS = {ArgMinMaxFunction.Max: 1, ArgMinMaxFunction.Min: -1}


def _winners(entropy: Entropy, rows: Rows, count: int = 1, first: int = 0) -> Array:
    """The first row is never won by index 0, so that an output of zeros is wrong."""
    marks = np.any([rows.spots(entropy, first) for _ in range(count)], axis=0)
    marks[0, 0], marks[0, -1] = False, marks[0, -1] | marks[0, 0]
    return np.asarray(marks)


def _ranks(entropy: Entropy, rows: Rows, winners: Array, function: ArgMinMaxFunction) -> Array:
    """From -126 to 126. A winner leads by 1, and some rows are all negative or all positive."""
    level = entropy.integers(-85, 85, (rows.size[0], 1))
    return np.asarray(level + _SIGNS[function] * np.where(winners, 41, entropy.integers(-40, 40, rows.size)))


def _spread(ranks: Array, data_type: DataType) -> Array:
    """Values in the order of the ranks, over an integer type's whole range."""
    if data_type.is_float:
        return nearest(ranks / 4, data_type)
    middle = 128 if data_type is DataType.QAsymmU8 else 0
    return np.asarray(ranks * (2 ** (data_type.bits - 8) | 1) + middle).astype(data_type.dtype)


def _close(ranks: Array, data_type: DataType) -> Array:
    """Neighbouring values, which any narrower type would merge."""
    middle = 1.5 if data_type.is_float else 128 if data_type is DataType.QAsymmU8 else 2 ** (data_type.bits - 2) - 64
    return stepped(nearest(np.full(ranks.shape, float(middle)), data_type), ranks, data_type)


def _sketch(
    pick: Picker,
    data_type: DataType,
    function: ArgMinMaxFunction,
    rows: Rows,
    stored: Callable[[Entropy], Array],
    word: str = "",
) -> Sketch:
    output_type = pick("output type", ArgMinMaxDescriptor.output_types)
    descriptor = ArgMinMaxDescriptor(function=function, axis=rows.axes[0], output_type=output_type)
    source = quantized(rows.shape, data_type, *pick("quantization", ((1.0, 128), (0.037, 140), (1 / 256, 0))))
    target = TensorInfo(descriptor.infer_output_shapes([rows.shape])[0], output_type)
    words = [f"axis{descriptor.axis}", f"to{output_type}", word]
    return Sketch(descriptor, [source], [target], lambda entropy: [rows.laid_out(stored(entropy))], words)


@family(ArgMinMaxDescriptor, cases=6, function=ArgMinMaxFunction)
def axes(pick: Picker, _: _Class, data_type: DataType, function: ArgMinMaxFunction) -> Sketch:
    """One winner in each row."""
    rows, word = picked_rows(pick), pick("values", ("", "", "close"))

    def stored(entropy: Entropy) -> Array:
        return (_close if word else _spread)(_ranks(entropy, rows, _winners(entropy, rows), function), data_type)

    return _sketch(pick, data_type, function, rows, stored, word)


@family(ArgMinMaxDescriptor, cases=4, function=ArgMinMaxFunction)
def ties(pick: Picker, _: _Class, data_type: DataType, function: ArgMinMaxFunction) -> Sketch:
    """Up to three equal winners, in any lanes and in the tail. With `limits`, all else is as bad as the type allows."""
    rows, word = picked_rows(pick, pick.between(19, 77)), pick("values", ("", "", "", "limits"))

    def stored(entropy: Entropy) -> Array:
        winners = _winners(entropy, rows, 3)
        if not word:
            return _spread(_ranks(entropy, rows, winners, function), data_type)
        winners[1::3] = False
        worst, best = np.array(data_type.limits[:: _SIGNS[function]], data_type.dtype)
        return np.asarray(np.where(winners, best, worst))

    return _sketch(pick, data_type, function, rows, stored, word)


@family(ArgMinMaxDescriptor, cases=3, function=ArgMinMaxFunction)
def long(pick: Picker, _: _Class, data_type: DataType, function: ArgMinMaxFunction) -> Sketch:
    """Indices that 8 bits, Float16 or 16 bits cannot hold."""
    shape, axis, first = pick("size", (((300, 17), 0, 256), ((2, 2500), 1, 2049), ((1, 65700), 1, 65536)))
    rows = Rows(shape, (axis,))

    def stored(entropy: Entropy) -> Array:
        return _spread(_ranks(entropy, rows, _winners(entropy, rows, first=first), function), data_type)

    return _sketch(pick, data_type, function, rows, stored)


@family(ArgMinMaxDescriptor, cases=4, function=ArgMinMaxFunction, data_type=FLOAT_TYPES)
def hard(pick: Picker, _: _Class, data_type: DataType, function: ArgMinMaxFunction) -> Sketch:
    """NaN, infinities, subnormals, and ties between the two zeros."""
    length, word = pick.between(9, 40), pick("values", [*HARD_VALUES, "subnormal", "zeros"])
    rows = pick("place", (Rows((17, length), (1,)), Rows((length, 17), (0,))))

    def stored(entropy: Entropy) -> Array:
        winners = _winners(entropy, rows, 3 if word == "zeros" else 1)
        real = _ranks(entropy, rows, winners, function).astype(np.float64)
        if word == "zeros":
            real = np.where(winners, np.copysign(0, rows.noise(entropy, -1, 1)), -_SIGNS[function])
        elif word == "subnormal":
            real *= 2.0**-24 if data_type is DataType.Float16 else 2.0**-133
        else:
            real = rows.spoilt(entropy, real, HARD_VALUES[word])
            real[-1] = HARD_VALUES[word][-(function is ArgMinMaxFunction.Max)]
        return nearest(real, data_type)

    return _sketch(pick, data_type, function, rows, stored, word)


@at_size(
    ArgMinMaxDescriptor,
    strength=2,
    operations=dict.fromkeys(ArgMinMaxFunction, 0),
    thin=BOTH_WAYS,
    named={"rows": each_row_length(operation=ArgMinMaxFunction.Max)},
)
def any_size(pick: Sizer, _: _Class, data_type: DataType, operation: ArgMinMaxFunction) -> Sketch:
    """Some rows have two equal winners. On an axis of extent 1, every index is 0."""
    rows = sized_rows(pick)

    def stored(entropy: Entropy) -> Array:
        winners = _winners(entropy, rows) | rows.spots(entropy) & (rows.levels(entropy, 0, 1) < 0.3)
        winners[0] = np.arange(rows.length) == rows.length - 1  # the largest index occurs
        return _spread(_ranks(entropy, rows, winners, operation), data_type)

    return _sketch(pick, data_type, operation, rows, stored, "single" * (rows.length == 1))


@invalid_layers_for(ArgMinMaxDescriptor)
def invalid_arg_min_max(descriptor_class: _Class) -> Iterator[InvalidLayer]:
    indices = TensorInfo((2,), DataType.Signed32)
    yield invalid("axis", descriptor_class(axis=2), [(2, 3)], [indices])
    yield invalid("axis", descriptor_class(axis=-3), [(2, 3)], [indices])
    yield invalid("axis", descriptor_class(), [()], [indices])
    yield invalid("output_type", descriptor_class(output_type=DataType.Float32), [(2, 3)], [(2,)])
    yield invalid("output_type", descriptor_class(output_type=DataType.Signed64), [(2, 3)], [indices])
    yield invalid("inputs[0].data_type", descriptor_class(), [TensorInfo((2, 3), DataType.Boolean)], [indices])
