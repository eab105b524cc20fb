"""Softmax and LogSoftmax."""

from collections.abc import Callable, Iterator

import numpy as np

from armnn_py.core.data_types import FLOAT_TYPES, Array, DataType
from armnn_py.layer_tests.cases import invalid_layers_for
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.quantizations import quantized
from armnn_py.layer_tests.data.rows import BOTH_WAYS, HARD_VALUES, PADDED_ROWS, Rows, padded_logits, sized_rows
from armnn_py.layer_tests.data.tensors import picked_shape, spanning
from armnn_py.layer_tests.families import Picker, Sketch, family
from armnn_py.layer_tests.invalid import InvalidLayer, invalid
from armnn_py.layer_tests.sizes import LONG_EXTENTS, at_size, each_row_length
from armnn_py.layer_tests.sizes.sizer import Sizer
from armnn_py.layers.softmax import LogSoftmaxDescriptor, SoftmaxDescriptor, SoftmaxLike

_BOTH = SoftmaxDescriptor, LogSoftmaxDescriptor
_BETAS = (1.0, 1.0, 1.0, 0.5, 1.7)


def _picked_rows(pick: Picker, length: int = 0, lowest_rank: int = 1) -> Rows:
    """Along the last axis half of the time. Several rows, unless the rank is 1."""
    rank = pick("rank", range(lowest_rank, 6))
    axis = pick("last axis", (-1, rank - 1)) if pick.flag("is last") or rank == 1 else pick.between(-rank, rank - 2)
    shape = [max(extent, 2) for extent in picked_shape(pick, rank, pick("long axis", (axis, axis, -1)))]
    shape[axis] = length or shape[axis]
    return Rows(tuple(shape), (axis,))


def _sketch(
    pick: Picker,
    descriptor: SoftmaxLike,
    data_type: DataType,
    rows: Rows,
    span: tuple[float, float],
    logits: Callable[[Entropy], Array],
    word: str = "",
) -> Sketch:
    """`qusual` is the output quantization that LiteRT and the Compute Library insist on."""
    source, is_log = spanning(rows.shape, data_type, *span), isinstance(descriptor, LogSoftmaxDescriptor)
    quantization = pick("quantization", ("qusual", "qusual", "qfitted")) if data_type.is_quantized else ""
    if quantization == "qusual":
        steps = 2**15 if data_type is DataType.QSymmS16 else 2**8
        target = quantized(rows.shape, data_type, *((16 / steps, 255) if is_log else (1 / steps, 0)))
    else:
        target = spanning(rows.shape, data_type, *((-13, 0.7) if is_log else (-0.03, min(1.1, 30 / rows.length))))
    words = [f"axis{descriptor.axis}", f"beta{descriptor.beta:.2g}", word, quantization]
    return Sketch(descriptor, [source], [target], lambda entropy: [rows.stored(logits(entropy), source)], words)


def _picked_layer(pick: Picker, descriptor_class: type[SoftmaxLike], rows: Rows) -> SoftmaxLike:
    return descriptor_class(axis=rows.axes[0], beta=pick("beta", _BETAS))


@family(*_BOTH, cases=18)
def axes(pick: Picker, descriptor_class: type[SoftmaxLike], data_type: DataType) -> Sketch:
    """Every rank and axis, with logits around 0 and beyond the reach of a plain exponential."""
    rows = _picked_rows(pick)
    low, high = pick("logits", ((-4, 4), (-4, 4), (-3, 5), (-20, 12), (92, 101), (-120, -110)))
    descriptor = _picked_layer(pick, descriptor_class, rows)
    return _sketch(pick, descriptor, data_type, rows, (low, high), lambda e: rows.noise(e, low, high), f"upto{high}")


@family(*_BOTH, cases=4)
def long(pick: Picker, descriptor_class: type[SoftmaxLike], data_type: DataType) -> Sketch:
    """As a classifier gives them: many small logits, and a few that stand out."""
    length = pick("length", (257, 1000, 1001, 4099))
    rows = pick("place", (Rows((2, length), (-1,)), Rows((1, length), (1,)), Rows((length, 2), (0,))))

    def logits(entropy: Entropy) -> Array:
        peaks = rows.spots(entropy) | rows.spots(entropy) | (entropy.uniform(rows.size) < 8 / length)
        return np.where(peaks, rows.noise(entropy, 1, 4), rows.noise(entropy, -6, 0))

    return _sketch(pick, _picked_layer(pick, descriptor_class, rows), data_type, rows, (-6, 4), logits)


@family(*_BOTH, cases=2)
def equal(pick: Picker, descriptor_class: type[SoftmaxLike], data_type: DataType) -> Sketch:
    """Each row repeats one logit, so its sum counts the terms, and rows lie too far apart to share a maximum."""
    rows = _picked_rows(pick, lowest_rank=2)

    def logits(entropy: Entropy) -> Array:
        return rows.levels(entropy, -150, 150) + np.zeros(rows.size)

    return _sketch(pick, _picked_layer(pick, descriptor_class, rows), data_type, rows, (-150, 150), logits, "upto150")


@family(SoftmaxDescriptor, cases=2)
@family(LogSoftmaxDescriptor, cases=2, data_type=(DataType.QAsymmU8, DataType.QAsymmS8))  # others would store only 0
def single(pick: Picker, descriptor_class: type[SoftmaxLike], data_type: DataType) -> Sketch:
    """An axis of length 1. Its probability is one step more than the usual quantization holds."""
    rows = _picked_rows(pick, length=1)
    descriptor = _picked_layer(pick, descriptor_class, rows)
    return _sketch(pick, descriptor, data_type, rows, (-4, 4), lambda entropy: rows.noise(entropy, -4, 4))


@family(*_BOTH, cases=6, data_type=FLOAT_TYPES)
def masked(pick: Picker, descriptor_class: type[SoftmaxLike], data_type: DataType) -> Sketch:
    """As in attention. A mask may cover the whole start of a row, but never all of it."""
    rows = _picked_rows(pick, pick.between(9, 70))
    masks = {"inf": -np.inf, "lowest": data_type.limits[0], "minus10000": -1e4}
    word = pick("mask", list(masks))

    def logits(entropy: Entropy) -> Array:
        before = np.arange(rows.length) < rows.levels(entropy, 0, rows.length)
        hidden = np.where(rows.levels(entropy, 0, 1) < 0.5, before, ~before) & ~rows.spots(entropy)
        return np.where(hidden, masks[word], rows.noise(entropy, -4, 4))

    return _sketch(pick, _picked_layer(pick, descriptor_class, rows), data_type, rows, (-4, 4), logits, word)


@family(*_BOTH, cases=2, suite=2, data_type=FLOAT_TYPES)
def padded(pick: Picker, descriptor_class: type[SoftmaxLike], data_type: DataType) -> Sketch:
    rows = pick("place", (PADDED_ROWS, Rows(PADDED_ROWS.shape[::-1], (0,))))
    descriptor = descriptor_class(axis=rows.axes[0])
    return _sketch(pick, descriptor, data_type, rows, (-4, 4), lambda entropy: padded_logits(entropy, rows), "inf")


@family(*_BOTH, cases=3, data_type=FLOAT_TYPES)
def huge(pick: Picker, descriptor_class: type[SoftmaxLike], data_type: DataType) -> Sketch:
    """Logits so large that anything added to them is lost, or so far apart that probabilities underflow."""
    rows = _picked_rows(pick)
    low, high = pick("logits", ((30000, 30008), (-50008, -50000), (-300, 300)))
    descriptor = descriptor_class(axis=rows.axes[0])
    return _sketch(pick, descriptor, data_type, rows, (low, high), lambda e: rows.noise(e, low, high), f"upto{high}")


@family(*_BOTH, cases=2, data_type=FLOAT_TYPES)
def nonfinite(pick: Picker, descriptor_class: type[SoftmaxLike], data_type: DataType) -> Sketch:
    """NaN or +inf makes its own row NaN, and no other."""
    rows, word = _picked_rows(pick, lowest_rank=2), pick("values", list(HARD_VALUES))

    def logits(entropy: Entropy) -> Array:
        return rows.spoilt(entropy, rows.noise(entropy, -4, 4), HARD_VALUES[word])

    return _sketch(pick, _picked_layer(pick, descriptor_class, rows), data_type, rows, (-4, 4), logits, word)


@family(*_BOTH, cases=2, data_type=FLOAT_TYPES)
def outlier(pick: Picker, descriptor_class: type[SoftmaxLike], data_type: DataType) -> Sketch:
    """Any shift cancels, so a maximum that skips an element shows only if that one overflows the exponential."""
    rows = pick("place", (Rows((35, 35), (-1,)), Rows((3, 1031), (-1,))))

    def logits(entropy: Entropy) -> Array:
        return rows.noise(entropy, -4, 4) + 200 * np.eye(*rows.size)[:, ::-1]

    descriptor = descriptor_class(axis=-1)
    return _sketch(pick, descriptor, data_type, rows, (-4, 204), logits, "upto204")


@family(*_BOTH, cases=1)
def pairs(pick: Picker, descriptor_class: type[SoftmaxLike], data_type: DataType) -> Sketch:
    """Two classes, which a kernel may take as a sigmoid, for each of a detector's many anchors."""
    rows, descriptor = Rows((1, 1031, 2), (-1,)), descriptor_class(axis=-1, beta=0.5)
    return _sketch(pick, descriptor, data_type, rows, (-4, 4), lambda entropy: rows.noise(entropy, -4, 4))


@family(*_BOTH, cases=1)
def vocabulary(pick: Picker, descriptor_class: type[SoftmaxLike], data_type: DataType) -> Sketch:
    """A language model's last row, past a 15-bit counter. A few logits stand out, and the last is one of them."""
    rows = Rows((1, 33_001), (-1,))

    def logits(entropy: Entropy) -> Array:
        peaks = np.arange(rows.length) % 3000 == 0
        return np.where(peaks, rows.noise(entropy, 7, 9), rows.noise(entropy, -6, 0))

    sketch = _sketch(pick, descriptor_class(axis=-1), data_type, rows, (-6, 9), logits, "long")
    if descriptor_class is SoftmaxDescriptor and "qfitted" in sketch.words:  # the peaks would saturate
        return sketch._replace(outputs=[spanning(rows.shape, data_type, -0.03, 0.3)])
    return sketch


@at_size(
    SoftmaxDescriptor,
    strength=3,
    foremost=(DataType.Float32, DataType.Float16, DataType.QAsymmS8),
    longest=LONG_EXTENTS[1],
    thin=BOTH_WAYS,
    named={"rows": each_row_length()},
)
@at_size(LogSoftmaxDescriptor, strength=2, thin=BOTH_WAYS, named={"rows": each_row_length()})
def any_size(pick: Sizer, descriptor_class: type[SoftmaxLike], data_type: DataType) -> Sketch:
    """A few logits of a long row stand out, or no probability would reach a quantized step.

    `flat` rows have a sum of exponentials that Float16 cannot hold, and `causal` ones are masked from a diagonal on.
    """
    rows = sized_rows(pick, least=1 if descriptor_class is SoftmaxDescriptor else 2)
    word = pick("logits", ("", "flat", "causal", "", "")) if data_type.is_float and rows.length <= 2**21 else ""
    floor = -4 - rows.length.bit_length() * (not word) // 2

    def logits(entropy: Entropy) -> Array:
        real = rows.noise(entropy, 3.99, 4) if word == "flat" else rows.noise(entropy, floor, floor + 6)
        if word == "causal":
            real[
                np.arange(rows.length) > (rows.length - 1 - np.arange(rows.size[0])[:, np.newaxis]) % rows.length
            ] = -np.inf
        for _ in range(0 if word else 3):
            np.copyto(real, rows.levels(entropy, 1, 4), where=rows.spots(entropy))
        return real

    usual = pick.fixing({"quantization": "qusual"})
    return _sketch(usual, _picked_layer(pick, descriptor_class, rows), data_type, rows, (floor, 4), logits, word)


@invalid_layers_for(*_BOTH)
def invalid_softmax(descriptor_class: type[SoftmaxLike]) -> Iterator[InvalidLayer]:
    yield invalid("axis", descriptor_class(axis=2), [(2, 3)], [(2, 3)])
    yield invalid("axis", descriptor_class(axis=-3), [(2, 3)], [(2, 3)])
    yield invalid("axis", descriptor_class(), [()], [()])
    yield invalid("beta", descriptor_class(beta=0), [(2, 3)], [(2, 3)])
