"""TopK."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from armnn_py.core.data_types import FLOAT_TYPES, Array, DataType
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.cases import invalid_layers_for
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.hard_values import nearest, stepped
from armnn_py.layer_tests.data.rows import BOTH_WAYS, HARD_VALUES, Rows, picked_rows, sized_rows
from armnn_py.layer_tests.data.tensors import spanning, telling_values
from armnn_py.layer_tests.families import Picker, Sketch, family
from armnn_py.layer_tests.invalid import InvalidLayer, invalid
from armnn_py.layer_tests.sizes import LONG_EXTENTS, Answers, at_size, each_row_length
from armnn_py.layer_tests.sizes.sizer import Sizer
from armnn_py.layers.top_k import TopKDescriptor

_Class = type[TopKDescriptor]
_ORDERS = ("sorted", "unsorted", "sorted_stable", "sorted", "unsorted_stable")
_NAMED: dict[str, list[Answers]] = {
    "model-experts": [
        {"shape": (512, 256), "k": 8, "order": "unsorted", "types": FLOAT_TYPES},
        {"shape": (2048, 8), "k": 2, "types": FLOAT_TYPES},
    ],
    "model-sampling": [{"shape": (4, 151_936), "k": k, "types": FLOAT_TYPES} for k in (50, 1024)],
    "model-keys": [{"shape": (4, 32_768), "k": 2048, "data": "masked", "order": "unsorted", "types": FLOAT_TYPES}],
    "model-boxes": [{"shape": (1, 8400), "k": 300}],
    "whole": [{"shape": (3, 4133), "k": 4133, "data": "ties", "order": each} for each in ("sorted", "sorted_stable")],
    "rows": each_row_length(),
    # Close values fall into one bin of a radix selection.
    "counts": [
        {"shape": (2, 140_001), "k": 2**bits, "data": each, "types": FLOAT_TYPES[::2]}
        for bits in range(4, 13)
        for each in ("plain", "close")
    ],
    "long": [{"shape": LONG_EXTENTS[:1], "k": 100, "types": (DataType.Float32,)}],
}


@family(TopKDescriptor, cases=8, suite=2)
def axes(pick: Picker, _: _Class, data_type: DataType) -> Sketch:
    rows = picked_rows(pick)
    k = pick("k", (1, 2, pick.between(1, rows.length), rows.length))
    return _sketch(pick, rows, k, data_type, pick("data", ("plain", "plain", "close", "onesided")))


@family(TopKDescriptor, cases=10, suite=2)
def ties(pick: Picker, _: _Class, data_type: DataType) -> Sketch:
    """Equal values among the best, and on both sides of the last place. With `masked`, fewer than k may be left."""
    rows = picked_rows(pick, pick.between(19, 77))
    return _sketch(pick, rows, pick("k", (3, 5, 8, 17)), data_type, pick("data", ("ties", "ties", "masked")))


@family(TopKDescriptor, cases=3, suite=2)
def long(pick: Picker, _: _Class, data_type: DataType) -> Sketch:
    """Rows of several blocks, with indices that 8 bits or Float16 cannot hold."""
    rows, k = pick("size", ((Rows((300, 5), (0,)), 40), (Rows((3, 2500), (1,)), 20), (Rows((2, 2500), (-1,)), 300)))
    return _sketch(pick, rows, k, data_type, pick("data", ("plain", "clustered", "clustered")))


@family(TopKDescriptor, cases=8, suite=2, data_type=FLOAT_TYPES)
def hard(pick: Picker, _: _Class, data_type: DataType) -> Sketch:
    length = pick.between(19, 40)
    rows = pick("place", (Rows((9, length), (1,)), Rows((length, 9), (0,))))
    return _sketch(pick, rows, pick.between(3, 12), data_type, pick("data", (*HARD_VALUES, "subnormal", "zeros")))


def _rows(entropy: Entropy, rows: Rows, descriptor: TopKDescriptor, data_type: DataType, word: str) -> Array:
    sign, dtype = 1 if descriptor.largest else -1, data_type.dtype
    middle = 1.5 if data_type.is_float else 128 if data_type is DataType.QAsymmU8 else 2 ** (data_type.bits - 2) - 64
    if word in ("close", "ties"):  # neighbouring values, which any narrower type would merge
        reach = 100 if word == "close" else 4
        steps = entropy.integers(-reach, reach, rows.size)
        return stepped(nearest(np.full(rows.size, float(middle)), data_type), steps, data_type)
    if word == "zeros":
        real = np.choose(entropy.integers(0, 7, rows.size), [sign, 0.0, -0.0, 0.0, -0.0, -sign, -sign, -2 * sign])
        return nearest(real, data_type)
    if word == "subnormal":
        return nearest(entropy.integers(-99, 99, rows.size) * data_type.format.smallest_subnormal, data_type)

    stored = telling_values(entropy, TensorInfo(rows.size, data_type))
    if word == "onesided":  # all are on the worse side of 0, so that padding with 0 would win
        mirrored = -stored if data_type.is_float else ~stored
        return np.asarray(np.minimum(stored, mirrored) if descriptor.largest else np.maximum(stored, mirrored))
    if word == "masked":
        worst = np.array((-np.inf, np.inf) if data_type.is_float else data_type.limits, dtype)[::sign][0]
        left = rows.levels(entropy, 0.3, 2) * descriptor.k
        return np.where(rows.noise(entropy, 0, rows.length) < left, stored, worst)
    if word in HARD_VALUES:
        return nearest(rows.spoilt(entropy, stored.astype(np.float64), HARD_VALUES[word]), data_type)
    if word == "clustered":  # the best lie side by side, where one block or one thread meets them all
        ranked = np.sort(stored.astype(np.float32) if data_type.is_float else stored, axis=1)[:, ::sign].astype(dtype)
        return np.roll(ranked, entropy.integers(0, rows.length // 2, (1,))[0], axis=1)
    # The best of each row moves, often to an end or to a vector loop's tail.
    row, spot = np.arange(len(stored)), rows.spots(entropy).argmax(1)
    top = stored.argmax(1) if descriptor.largest else stored.argmin(1)
    spot[0] = rows.length - 1
    stored[row, spot], stored[row, top] = stored[row, top], stored[row, spot]
    return stored


def _sketch(pick: Picker, rows: Rows, k: int, data_type: DataType, word: str) -> Sketch:
    order, largest = pick("order", _ORDERS), pick("largest", (True, True, False))
    descriptor = TopKDescriptor(
        k=min(k, rows.length),
        axis=rows.axes[0],
        largest=largest,
        sorted="unsorted" not in order,
        stable="stable" in order,
    )
    source, shape = spanning(rows.shape, data_type, -3, 5), descriptor.infer_output_shapes([rows.shape])[0]
    indices = TensorInfo(shape, pick("index type", (DataType.Signed64, DataType.Signed32)))
    words = [
        f"axis{descriptor.axis}",
        f"k{descriptor.k}",
        "smallest" * (not largest),
        order,
        f"to{indices.data_type}",
        word,
    ]

    def data(entropy: Entropy) -> list[Array]:
        return [rows.laid_out(_rows(entropy, rows, descriptor, data_type, word))]

    return Sketch(descriptor, [source], [replace(source, shape=shape), indices], data, words)


@at_size(
    TopKDescriptor,
    strength=1,
    thin=BOTH_WAYS,
    named=_NAMED,
    data_type=(*FLOAT_TYPES, DataType.QAsymmU8, DataType.Signed64),
)
def any_size(pick: Sizer, _: _Class, data_type: DataType) -> Sketch:
    return _sketch(
        pick, sized_rows(pick), pick("k", (5, 1, 70)), data_type, pick("data", ("plain", "plain", "clustered"))
    )


@invalid_layers_for(TopKDescriptor)
def invalid_layers(kind: _Class) -> Iterator[InvalidLayer]:
    shape, top, indices = (2, 3), (2, 1), TensorInfo((2, 1), DataType.Signed64)
    steps = TensorInfo(shape, DataType.QAsymmU8)
    yield invalid("k", kind(k=0), [shape], [top, indices])
    yield invalid("k", kind(k=4), [shape], [(2, 4), replace(indices, shape=(2, 4))])
    yield invalid("axis", kind(axis=2), [shape], [top, indices])
    yield invalid("outputs", kind(), [shape], [top])
    yield invalid("outputs[1].data_type", kind(), [shape], [top, top])
    yield invalid("outputs[0]", kind(), [steps], [replace(steps, shape=top, offset=3), indices])
    yield invalid("inputs[0].data_type", kind(), [TensorInfo(shape, DataType.Boolean)], [top, indices])
