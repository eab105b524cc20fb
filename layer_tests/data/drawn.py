"""Hypothesis strategies for raw material.

Large numbers are drawn as bytes. Hypothesis seasons large integers with the constants of whichever modules
happen to be loaded, and a seeded run would then depend on what else was selected.
"""

import numpy as np
from hypothesis import strategies as st

from armnn_py.core.data_types import Array, DataType, Shape
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.hard_values import aimed
from armnn_py.layer_tests.data.quantizations import quantized

_words = st.binary(min_size=8, max_size=8)
seeds = _words.map(bytes.hex)
_scales = st.one_of(
    st.integers(-12, 8).map(lambda exponent: 2.0**exponent),
    st.builds(lambda word, exponent: (1 + int.from_bytes(word) / 2**64) * 2.0**exponent, _words, st.integers(-12, 8)),
)
_offsets = st.one_of(st.sampled_from([128, 0, 255, 127]), _words.map(lambda word: word[0]))


@st.composite
def hard_values(draw: st.DrawFn, source: DataType, target: DataType) -> Array:
    """A vector of `source`'s stored values, aimed at where a conversion to `target` goes wrong.

    A few are drawn one by one, and shrink. Up to a thousand more come from a seed, which is far quicker.
    """
    drawn = np.frombuffer(b"".join(draw(st.lists(_words, min_size=1, max_size=6))), "<u8")
    filler = Entropy(draw(seeds)).words(draw(st.integers(0, 31)) * 32 + draw(st.integers(0, 31)))
    return aimed(DataType(source), DataType(target), np.concatenate([filler, drawn]))


@st.composite
def quantized_pairs(
    draw: st.DrawFn, source: tuple[Shape, DataType], target: tuple[Shape, DataType]
) -> tuple[TensorInfo, TensorInfo]:
    """An input's and an output's info. Their quantization is equal, or close enough to leave a signal."""
    scale, offset = draw(_scales), draw(_offsets)
    ratio = draw(st.one_of(st.sampled_from([1.0, 2.0, 0.5, 4.0]), st.integers(10, 99).map(lambda tenth: tenth / 29)))
    return quantized(*source, scale, offset), quantized(*target, scale * ratio, draw(st.just(offset) | _offsets))
