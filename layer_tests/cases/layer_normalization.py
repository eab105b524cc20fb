"""LayerNormalization."""

from collections.abc import Iterator
from math import sqrt

import numpy as np

from armnn_py.core.data_types import FLOAT_TYPES, Array, DataType, Shape
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.cases import dims, invalid_layers_for
from armnn_py.layer_tests.cases.normalization import FAR
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.rows import HARD_VALUES, Rows
from armnn_py.layer_tests.data.tensors import picked_shape, storing, uniform_values
from armnn_py.layer_tests.families import Picker, Sketch, family
from armnn_py.layer_tests.invalid import InvalidLayer, invalid
from armnn_py.layer_tests.sizes import LONG_EXTENTS, at_size, each_row_length
from armnn_py.layer_tests.sizes.sizer import Sizer
from armnn_py.layers.layer_normalization import LayerNormalizationDescriptor

_Class = type[LayerNormalizationDescriptor]


@family(LayerNormalizationDescriptor, cases=48, suite=2)
def rows(pick: Picker, _: _Class, data_type: DataType) -> Sketch:
    """Any rank and axis. Scale and bias mostly have a row's shape, and sometimes broadcast in another way."""
    word = pick("data", (*["plain"] * 7, *["neareps"] * 3, "farmean", "farmean", "constant", "loud", *HARD_VALUES))
    shape = picked_shape(pick, rank := pick("rank", (1, 2, 2, 3, 3, 4, 5)))
    axis = pick("axis", (rank - 1, rank - 1, pick.between(0, rank - 1)))
    if word in HARD_VALUES:  # only every second row gets them
        shape, axis = (4, *shape[-4:]), min(axis + 1, 4)
    operands = [operand_shape(pick, shape, axis) for _ in range(pick("operands", (2, 2, 1)))]
    return _sketch(pick, shape, axis - len(shape) * pick.flag("negative axis"), operands, data_type, word)


@family(LayerNormalizationDescriptor, cases=10, suite=2)
def tokens(pick: Picker, _: _Class, data_type: DataType) -> Sketch:
    """The widths of transformers, and one that a 16-bit counter cannot reach."""
    width = pick("width", (192, 384, 512, 768, 1000, 1024, 1280, 4096, 5120, 65_600))
    shape = (1, 1 if width > 5120 else pick("tokens", (1, 3, 17)), width)
    return _sketch(pick, shape, -1, [(width,)] * 2, data_type, pick("data", ("plain", "plain", "outliers")))


def operand_shape(pick: Picker, shape: Shape, axis: int) -> Shape:
    row = shape[axis:]
    return pick("operand", (row, row, row, row, row, shape[-1:], (*row[:-1], 1), shape))


def row_values(entropy: Entropy, rows: Rows, word: str, epsilon: float, data_type: DataType) -> Array:
    """Each row has a mean and a spread of its own."""
    noise, top = rows.noise(entropy, -1, 1), rows.spots(entropy)
    peak = 60.0 if word == "outliers" else 2.0
    noise = np.where(top, peak, np.where(np.roll(top, 1, axis=1), -2.0, noise)) * (word != "constant")
    noise[:, 2**16 :] += 40
    real = (noise + rows.levels(entropy, -0.5, 0.5)) * rows.levels(entropy, 0.5, 2)
    # The squares of loud values are too large for Float16.
    real = real * {"neareps": sqrt(epsilon), "loud": 400}.get(word, 1) + FAR[data_type] * (word == "farmean")
    return rows.spoilt(entropy, real, HARD_VALUES[word]) if word in HARD_VALUES else real


def scale_values(entropy: Entropy, scale: TensorInfo) -> Array:
    """Of either sign, and never near 0."""
    signs = np.where(entropy.uniform(scale.shape) < 0.3, -0.6, 1)
    return storing(signs * (0.5 + 1.5 * entropy.uniform(scale.shape)), scale)


def _sketch(pick: Picker, shape: Shape, axis: int, operands: list[Shape], data_type: DataType, word: str) -> Sketch:
    rows = Rows(shape, range(axis % len(shape), len(shape)))
    word = "constant" if rows.length == 1 else word
    is_flat = word in ("neareps", "constant")
    epsilon = pick("large epsilon", (1e-3, 0.25)) if is_flat else pick("epsilon", (1e-5, 1e-5, 1e-6, 1e-12))
    if word == "constant":  # all that is left is the bias
        operands = [operands[0], operands[-1]]
    source, scale, *bias = infos = [TensorInfo(each, data_type) for each in (shape, *operands)]

    def data(entropy: Entropy) -> list[Array]:
        real, gains = row_values(entropy, rows, word, epsilon, data_type), scale_values(entropy, scale)
        biases = [uniform_values(entropy, each, 0.25, 2) for each in bias]
        return [rows.stored(real, source), gains, *biases]

    with_statistics = pick("statistics", (False, False, False, False, True))
    descriptor = LayerNormalizationDescriptor(axis=axis, epsilon=epsilon, with_statistics=with_statistics)
    _, *statistics = descriptor.infer_output_shapes([shape, *operands])
    outputs = [source, *(TensorInfo(each, DataType.Float32) for each in statistics)]
    words = [f"axis{axis}", "by" + "+".join(map(dims, operands)), f"eps{epsilon:g}", "stats" * with_statistics, word]
    return Sketch(descriptor, infos, outputs, data, words)


@at_size(
    LayerNormalizationDescriptor,
    strength=3,
    foremost=FLOAT_TYPES[:2],
    longest=LONG_EXTENTS[1],
    thin=[{"rank": 3}],
    named={"rows": each_row_length()},
)
def any_size(pick: Sizer, _: _Class, data_type: DataType) -> Sketch:
    shape = pick.shape((3, 3, 2, 3, 4))
    shape = (*shape[:-1], min(shape[-1], 2**18 + 11))  # the bound of a longer row's variance would let zeros pass
    axis = pick("axis", (-1,) * 7 + (-2,))
    operands = [shape[axis:]] * pick("operands", (2, 2, 2, 1))
    return _sketch(pick, shape, axis, operands, data_type, pick("data", ("plain", "outliers", "loud")))


@invalid_layers_for(LayerNormalizationDescriptor)
def invalid_layers(kind: _Class) -> Iterator[InvalidLayer]:
    shape, half = (2, 3), TensorInfo((2, 1), DataType.Float16)
    yield invalid("inputs", kind(), [shape], [shape])
    yield invalid("axis", kind(axis=2), [shape, (3,)], [shape])
    yield invalid("epsilon", kind(epsilon=-1), [shape, (3,)], [shape])
    yield invalid("inputs[1].shape", kind(), [shape, (2,)], [shape])
    yield invalid("inputs[2].shape", kind(), [shape, (3,), (4, 2, 3)], [shape])
    yield invalid("inputs[1].data_type", kind(), [shape, half], [shape])
    yield invalid("outputs[2].data_type", kind(with_statistics=True), [shape, (3,)], [shape, (2, 1), half])
