"""Reduce's All, Any, L1, L2, SumSquare and LogSumExp."""

from collections.abc import Callable, Iterator
from functools import partial
from math import isqrt

import numpy as np

from armnn_py.core.data_types import FLOAT_TYPES, Array, DataType
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.cases import invalid_layers_for
from armnn_py.layer_tests.cases.reduce import LAYOUTS, picked_rows, reducing
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.rows import HARD_VALUES, PADDED_ROWS, Rows, padded_logits
from armnn_py.layer_tests.data.tensors import ragged_extent
from armnn_py.layer_tests.families import Picker, Sketch, family
from armnn_py.layer_tests.invalid import InvalidLayer, invalid
from armnn_py.layer_tests.sizes import at_size
from armnn_py.layer_tests.sizes.sizer import Sizer
from armnn_py.layers.reduce import ReduceDescriptor, ReduceOperation

_Class = type[ReduceDescriptor]
All, Any, L1, L2, SumSquare, LogSumExp = (each for each in ReduceOperation if each._feature)
_OF_FLOATS = (L1, L2, SumSquare, LogSumExp)
_BOOLEAN, _SIGNED32 = [DataType.Boolean], [DataType.Signed32]
_DENSE_UP_TO = 512


def _sketch(
    pick: Picker,
    operation: ReduceOperation,
    data_type: DataType,
    rows: Rows,
    terms: Callable[[Entropy], Array],
    *words: str,
) -> Sketch:
    info = TensorInfo(rows.shape, data_type)
    return reducing(pick, ReduceDescriptor, operation, rows, (info, info), terms, *words)


def _signs(entropy: Entropy, rows: Rows) -> Array:
    return np.asarray(2.0 * entropy.integers(0, 1, rows.size) - 1)


def _with_dissent(operation: ReduceOperation, dissent: Array) -> Array:
    """One dissenting element decides its row: a false one for All, and a true one for Any."""
    return np.asarray(1.0 * (dissent == (operation is Any)))


def _ordinary(entropy: Entropy, rows: Rows, operation: ReduceOperation, data_type: DataType) -> Array:
    """In a long row a few elements decide the result, since the bound of so many terms would hide a lost one."""
    if data_type is DataType.Boolean:
        is_decided = np.arange(rows.size[0])[:, np.newaxis] % 3 != 1
        return _with_dissent(operation, rows.spots(entropy) & is_decided)
    if data_type is DataType.Signed32:  # results that fit, but not in the 24 bits of a float32
        largest = (2**31 - 1) // rows.length if operation is L1 else isqrt((2**31 - 1) // rows.length)
        return np.asarray(_signs(entropy, rows) * entropy.integers(largest // 2 + 1, largest, rows.size))
    matters = (rows.length <= _DENSE_UP_TO) | rows.spots(entropy) | rows.spots(entropy) | rows.spots(entropy)
    if operation is LogSumExp:
        return np.asarray(rows.levels(entropy, 1, 9) + rows.noise(entropy, -2, 2) - 16 * ~matters)
    return np.asarray(_signs(entropy, rows) * rows.levels(entropy, 0.5, 3) * rows.noise(entropy, 0.5, 1.5) * matters)


def _plain(pick: Picker, operation: ReduceOperation, data_type: DataType, rows: Rows) -> Sketch:
    return _sketch(
        pick, operation, data_type, rows, partial(_ordinary, rows=rows, operation=operation, data_type=data_type)
    )


@family(ReduceDescriptor, cases=len(LAYOUTS), suite=2, operation=_OF_FLOATS, data_type=FLOAT_TYPES)
@family(ReduceDescriptor, cases=len(LAYOUTS), suite=2, operation=(L1, SumSquare), data_type=_SIGNED32)
@family(ReduceDescriptor, cases=len(LAYOUTS), suite=2, operation=(All, Any), data_type=_BOOLEAN)
def axes(pick: Picker, _: _Class, data_type: DataType, operation: ReduceOperation) -> Sketch:
    """Each of a kernel's loop nests, with no extent of 1 to let it merge two loops."""
    shape, axes = picked_rows(pick, pick.among("layout", LAYOUTS))
    return _plain(pick, operation, data_type, Rows(tuple(6 if extent == 1 else extent for extent in shape), axes))


@family(ReduceDescriptor, cases=3, suite=2, operation=_OF_FLOATS, data_type=FLOAT_TYPES)
@family(ReduceDescriptor, cases=3, suite=2, operation=(L1, SumSquare), data_type=_SIGNED32)
@family(ReduceDescriptor, cases=3, suite=2, operation=(All, Any), data_type=_BOOLEAN)
def lengths(pick: Picker, _: _Class, data_type: DataType, operation: ReduceOperation) -> Sketch:
    """A lone term, which must not merely be copied, and rows that a kernel reduces in two passes."""
    rows = pick("rows", (Rows((3, 1, ragged_extent(pick)), (1,)), Rows((7, 2500), (1,)), Rows((2500, 7), (0,))))
    return _plain(pick, operation, data_type, rows)


@family(ReduceDescriptor, cases=2, suite=2, operation=(All, Any), data_type=_BOOLEAN)
def everywhere(pick: Picker, _: _Class, data_type: DataType, operation: ReduceOperation) -> Sketch:
    """Each place decides a row once. Then come rows with every count of such elements, past what a byte holds."""
    length = 263
    dissent = np.concatenate([np.eye(length, dtype=bool), np.tri(length + 1, length, -1, dtype=bool)])
    rows = pick("place", (Rows(dissent.shape, (1,)), Rows(dissent.shape[::-1], (0,))))
    return _sketch(pick, operation, data_type, rows, lambda _: _with_dissent(operation, dissent))


@family(ReduceDescriptor, cases=3, suite=2, operation=(All, Any), data_type=_BOOLEAN)
def whole(pick: Picker, _: _Class, data_type: DataType, operation: ReduceOperation) -> Sketch:
    """One result, which the first element decides, or the last, or none."""
    rows = Rows((pick.between(30, 40), 131), (0, 1))
    word, place = pick("place", (("first", 0), ("last", rows.length - 1), ("none", -1)))
    dissent = np.arange(rows.length)[np.newaxis] == place
    return _sketch(pick, operation, data_type, rows, lambda _: _with_dissent(operation, dissent), word)


def _either_way(pick: Picker) -> Rows:
    length = pick.between(9, 40)
    return pick("place", (Rows((17, length), (1,)), Rows((length, 17), (0,))))


@family(ReduceDescriptor, cases=4, suite=2, operation=(L1, L2, SumSquare), data_type=FLOAT_TYPES)
def hard(pick: Picker, _: _Class, data_type: DataType, operation: ReduceOperation) -> Sketch:
    """The last row is all zeros. A `loud` norm fits Float16 but its square does not, and nor does a `quiet` one's."""
    word, rows = pick("values", ("nan", "inf", "loud", "quiet")), _either_way(pick)
    loud, quiet = (8, 2**-9) if operation is SumSquare else (300, 2**-14)
    gain = {"loud": loud, "quiet": quiet}.get(word, 1)

    def terms(entropy: Entropy) -> Array:
        real = gain * _ordinary(entropy, rows, operation, data_type)
        real = rows.spoilt(entropy, real, HARD_VALUES[word]) if word in HARD_VALUES else real
        real[-1] = 0
        return real

    return _sketch(pick, operation, data_type, rows, terms, word)


@family(ReduceDescriptor, cases=5, suite=2, operation=[LogSumExp], data_type=FLOAT_TYPES)
def logits(pick: Picker, _: _Class, data_type: DataType, operation: ReduceOperation) -> Sketch:
    """Rows whose exponentials overflow or vanish, and rows under a mask, which may cover their start or all of one."""
    word, rows = pick("values", ("far", "masked", "lowest", "nan", "inf")), _either_way(pick)

    def terms(entropy: Entropy) -> Array:
        real, row = _ordinary(entropy, rows, operation, data_type), np.arange(rows.size[0])[:, np.newaxis]
        if word == "far":
            return np.asarray(real + np.array([95, -110, 300, -800, 12_000, -12_000])[row % 6])
        if word in HARD_VALUES:
            return rows.spoilt(entropy, real, HARD_VALUES[word])
        is_masked = (rows.noise(entropy, 0, 1) < 0.3) | (np.arange(rows.length) < (row % 2) * (rows.length - 1))
        real = np.where(is_masked & ~rows.spots(entropy), -np.inf if word == "masked" else data_type.limits[0], real)
        return np.where((row % 8 == 3) & (word == "masked"), -np.inf, real)

    return _sketch(pick, operation, data_type, rows, terms, word)


@family(ReduceDescriptor, cases=1, suite=2, operation=[LogSumExp], data_type=FLOAT_TYPES)
def padded(pick: Picker, _: _Class, data_type: DataType, operation: ReduceOperation) -> Sketch:
    return _sketch(pick, operation, data_type, PADDED_ROWS, lambda entropy: padded_logits(entropy, PADDED_ROWS))


@family(ReduceDescriptor, cases=1, suite=2, operation=_OF_FLOATS, data_type=FLOAT_TYPES)
def dense(pick: Picker, _: _Class, data_type: DataType, operation: ReduceOperation) -> Sketch:
    """Terms that are all as large, and so many that a sum in 16 bits stops growing."""
    rows = Rows((3, 4500), (1,))

    def terms(entropy: Entropy) -> Array:
        signs = np.ones(rows.size) if operation is LogSumExp else _signs(entropy, rows)
        return np.asarray(np.floor(rows.levels(entropy, 1, 4)) * signs)

    return _sketch(pick, operation, data_type, rows, terms)


def _each(
    operations: tuple[ReduceOperation, ...], *forms: tuple[tuple[int, ...], tuple[int, ...]]
) -> list[dict[str, object]]:
    return [{"operation": each, "shape": shape, "axes": axes} for each in operations for shape, axes in forms]


_LARGE = [
    *_each((L1, L2, SumSquare), ((1, 197, 768), (2,)), ((4096, 67), (0,)), ((515, 515), (0, 1))),  # norms of embeddings
    *_each((LogSumExp,), ((4, 128256), (1,)), ((12, 197, 197), (2,)), ((4096, 67), (0,))),  # a vocabulary, attention
    *_each((All, Any), ((12, 197, 197), (2,)), ((4096, 67), (0,)), ((6, 2**17 + 3), (1,)), ((515, 515), (0, 1))),
]
_WAYS = [{"rank": 3, "axes": (axis,)} for axis in (-1, 1)]


@at_size(
    ReduceDescriptor,
    strength=1,
    operations=dict.fromkeys(_OF_FLOATS, 0),
    thin=_WAYS,
    named={"large": _LARGE},
    data_type=FLOAT_TYPES,
)
@at_size(
    ReduceDescriptor, strength=1, operations={All: 0, Any: 0}, thin=_WAYS, named={"large": _LARGE}, data_type=_BOOLEAN
)
def any_size(pick: Sizer, _: _Class, data_type: DataType, operation: ReduceOperation) -> Sketch:
    shape = pick.shape()
    return _plain(pick, operation, data_type, Rows(shape, [axis % len(shape) for axis in pick("axes", [(-1,)])]))


@invalid_layers_for(ReduceDescriptor)
def invalid_types(descriptor_class: _Class) -> Iterator[InvalidLayer]:
    for operation, data_type in ((All, DataType.Float32), (L2, DataType.Signed32), (LogSumExp, DataType.QAsymmU8)):
        source, target = TensorInfo((2,), data_type), TensorInfo((1,), data_type)
        yield invalid("inputs[0].data_type", descriptor_class(reduce_operation=operation), [source], [target])
    yield invalid(
        "outputs[0].data_type", descriptor_class(reduce_operation=Any), [TensorInfo((2,), DataType.Boolean)], [(1,)]
    )
