"""RmsNormalization."""

from collections.abc import Iterator

import numpy as np

from armnn_py.core.data_types import Array, DataType, Shape
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.cases import dims, invalid_layers_for
from armnn_py.layer_tests.cases.layer_normalization import operand_shape, row_values, scale_values
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.rows import HARD_VALUES, Rows
from armnn_py.layer_tests.data.tensors import picked_shape
from armnn_py.layer_tests.families import Picker, Sketch, family
from armnn_py.layer_tests.invalid import InvalidLayer, invalid
from armnn_py.layer_tests.sizes import Answers, at_size, each_row_length
from armnn_py.layer_tests.sizes.sizer import Sizer
from armnn_py.layers.rms_normalization import RmsNormalizationDescriptor

_Class = type[RmsNormalizationDescriptor]
_NAMED: dict[str, list[Answers]] = {
    "model-prefill": [{"shape": (1, 512, 2048)}, {"shape": (1, 128, 32, 128)}],  # the second for each head of a query
    "model-decode": [{"shape": (1, 1, 4096)}, {"shape": (8, 1, 7168)}, {"shape": (2, 1, 16384), "data": "sparse"}],
    "rows": each_row_length(),
}


@family(RmsNormalizationDescriptor, cases=14, suite=2)
def rows(pick: Picker, _: _Class, data_type: DataType) -> Sketch:
    """Any rank and axis. The scale mostly has a row's shape, and sometimes broadcasts in another way or is absent."""
    word = pick("data", (*["plain"] * 6, *["neareps"] * 3, "loud", "loud", "blank", *HARD_VALUES))
    shape = picked_shape(pick, rank := pick("rank", (1, 2, 2, 3, 3, 4, 5)))
    axis = pick("axis", (rank - 1, rank - 1, pick.between(0, rank - 1)))
    if word in ("blank", *HARD_VALUES):  # only every second row gets them
        shape, axis = (4, *shape[-4:]), min(axis + 1, 4)
    scale = pick("has a scale", (*[operand_shape(pick, shape, axis)] * 6, None))
    return _sketch(pick, shape, axis - len(shape) * pick.flag("negative axis"), scale, data_type, word)


@family(RmsNormalizationDescriptor, cases=6, suite=2)
def tokens(pick: Picker, _: _Class, data_type: DataType) -> Sketch:
    """The widths of transformers, and one that is a multiple of no vector."""
    width = pick("width", (896, 1027, 2560, 4096, 5120, 8192))
    shape = (1, pick("tokens", (2, 3, 5)), width)
    return _sketch(pick, shape, -1, (width,), data_type, pick("data", ("plain", "outliers", "sparse")))


def _sketch(pick: Picker, shape: Shape, axis: int, scale: Shape | None, data_type: DataType, word: str) -> Sketch:
    rows = Rows(shape, range(axis % len(shape), len(shape)))
    epsilon = pick("small epsilon", (1e-6, 1e-3, 0.25)) if word == "neareps" else pick("epsilon", (1e-5, 1e-6, 1e-12))
    scale_type = pick("scale's type", (*[data_type] * 4, DataType.Float32))
    source, scales = TensorInfo(shape, data_type), [] if scale is None else [TensorInfo(scale, scale_type)]

    def data(entropy: Entropy) -> list[Array]:
        real = row_values(entropy, rows, word, epsilon, data_type)
        if word == "sparse":  # zeros add no rounding, so the bound is as tight as that of a short row
            real = real * np.any([rows.spots(entropy) for _ in range(8)], axis=0)
        if word == "blank":
            real[1::2] = 0
        return [rows.stored(real, source), *(scale_values(entropy, each) for each in scales)]

    by = [f"by{dims(each.shape)}" + "f32" * (scale_type is not data_type) for each in scales]
    words = [f"axis{axis}", *by, f"eps{epsilon:g}", word]
    return Sketch(RmsNormalizationDescriptor(axis=axis, epsilon=epsilon), [source, *scales], [source], data, words)


@at_size(RmsNormalizationDescriptor, strength=1, thin=[{"rank": 3}], named=_NAMED)
def any_size(pick: Sizer, _: _Class, data_type: DataType) -> Sketch:
    shape = pick.shape((3, 2, 4))
    return _sketch(pick, shape, -1, shape[-1:], data_type, pick("data", ("outliers", "plain", "loud")))


@invalid_layers_for(RmsNormalizationDescriptor)
def invalid_layers(kind: _Class) -> Iterator[InvalidLayer]:
    shape = (2, 3)
    yield invalid("inputs", kind(), [shape, (3,), (3,)], [shape])
    yield invalid("axis", kind(axis=2), [shape, (3,)], [shape])
    yield invalid("epsilon", kind(epsilon=-1), [shape, (3,)], [shape])
    yield invalid("inputs[1].shape", kind(), [shape, (2,)], [shape])
    yield invalid("inputs[1].data_type", kind(), [shape, TensorInfo((3,), DataType.Float16)], [shape])
