"""CumSum."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from armnn_py.core.data_types import FLOAT_TYPES, Array, DataType
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.cases import invalid_layers_for
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.rows import BOTH_WAYS, HARD_VALUES, Rows, picked_rows, sized_rows
from armnn_py.layer_tests.families import Picker, Sketch, family
from armnn_py.layer_tests.invalid import InvalidLayer, invalid
from armnn_py.layer_tests.sizes import LONG_EXTENTS, Answers, at_size, each_row_length
from armnn_py.layer_tests.sizes.sizer import Sizer
from armnn_py.layers.cum_sum import CumSumDescriptor

_Class = type[CumSumDescriptor]
_MODES = ("inclusive", "exclusive", "reverse", "exclusive_reverse")
_INTEGERS = DataType.Signed32, DataType.Signed64
_NAMED: dict[str, list[Answers]] = {
    "rows": each_row_length(),
    "model-sampling": [{"shape": (2, 151_936), "data": each, "types": FLOAT_TYPES} for each in ("positive", "walk")],
    "model-positions": [{"shape": (8, 8192), "data": "positive", "types": _INTEGERS}],
    "model-chunks": [{"shape": (1, 8, 256, 80), "axis": -2, "data": "positive", "types": FLOAT_TYPES}],
    "long": [{"shape": LONG_EXTENTS[:1], "types": (DataType.Float32, DataType.Signed32)}],
}


@family(CumSumDescriptor, cases=12, suite=2)
def axes(pick: Picker, _: _Class, data_type: DataType) -> Sketch:
    return _sketch(picked_rows(pick), data_type, pick("mode", _MODES), pick("data", ("plain", "walk", "positive")))


@family(CumSumDescriptor, cases=6, suite=2)
def long(pick: Picker, _: _Class, data_type: DataType) -> Sketch:
    """Rows of several blocks, whose totals must be carried."""
    rows = pick("size", (Rows((3, 1100), (1,)), Rows((2, 4133), (-1,)), Rows((600, 5), (0,))))
    return _sketch(rows, data_type, pick("mode", _MODES), pick("data", ("walk", "walk", "sparse", "positive")))


@family(CumSumDescriptor, cases=12, suite=2, data_type=FLOAT_TYPES)
def hard(pick: Picker, _: _Class, data_type: DataType) -> Sketch:
    """A value that must not reach the sums before it."""
    length = pick.between(9, 40)
    rows = pick("place", (Rows((9, length), (1,)), Rows((length, 9), (0,))))
    mode, word = pick("mode and data", list(product(_MODES, (*HARD_VALUES, "spike"))))
    return _sketch(rows, data_type, mode, word)


def _terms(entropy: Entropy, rows: Rows, data_type: DataType, word: str) -> Array:
    """In the order in which they are added."""
    if word == "walk":  # every sum is a small whole number other than 0, so a lost term shows at any length
        return np.diff(entropy.integers(1, 7, rows.size) + entropy.integers(0, 20, (rows.size[0], 1)), prepend=0)
    if word == "positive":
        real = rows.noise(entropy, 0.1, 1.9)
        return real / rows.length if data_type.is_float else np.ceil(real)
    real = rows.noise(entropy, 0.25, 4) * (2 * entropy.integers(0, 1, rows.size) - 1)
    if word == "sparse":  # zeros add no rounding, so the bound is as tight as that of a short row
        real = real * np.any([rows.spots(entropy) for _ in range(8)], axis=0)
    if word in ("spike", *HARD_VALUES):
        real = rows.spoilt(entropy, real, HARD_VALUES.get(word, (3e4 if data_type is DataType.Float16 else 1e12,)))
    if data_type.is_float:
        return real
    unit = 2 ** (data_type.bits - 3) // rows.length  # the sums need more bits than a float of their width has
    return np.asarray(
        (real * unit).astype(np.int64) + (real != 0) * entropy.integers(0, min(unit, 999), rows.size) // 2
    )


def _sketch(rows: Rows, data_type: DataType, mode: str, word: str) -> Sketch:
    exclusive, reverse = "exclusive" in mode and rows.length > 1, "reverse" in mode
    descriptor = CumSumDescriptor(axis=rows.axes[0], exclusive=exclusive, reverse=reverse)
    source = TensorInfo(rows.shape, data_type)

    def data(entropy: Entropy) -> list[Array]:
        terms = _terms(entropy, rows, data_type, word)[:, :: -1 if reverse else 1]
        return [rows.stored(terms, source) if data_type.is_float else rows.laid_out(terms.astype(data_type.dtype))]

    return Sketch(
        descriptor,
        [source],
        [source],
        data,
        [f"axis{descriptor.axis}", "exclusive" * exclusive, "reverse" * reverse, word],
    )


@at_size(CumSumDescriptor, strength=1, thin=BOTH_WAYS, named=_NAMED)
def any_size(pick: Sizer, _: _Class, data_type: DataType) -> Sketch:
    return _sketch(sized_rows(pick), data_type, pick("mode", _MODES), pick("data", ("walk", "walk", "plain")))


@invalid_layers_for(CumSumDescriptor)
def invalid_layers(kind: _Class) -> Iterator[InvalidLayer]:
    shape, flags = (2, 3), TensorInfo((2, 3), DataType.Boolean)
    yield invalid("axis", kind(axis=2), [shape], [shape])
    yield invalid("axis", kind(axis=-3), [shape], [shape])
    yield invalid("axis", kind(), [()], [()])
    yield invalid("inputs[0].data_type", kind(), [flags], [flags])
    yield invalid("outputs[0].data_type", kind(), [shape], [TensorInfo(shape, DataType.Float16)])
