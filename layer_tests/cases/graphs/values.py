"""Data for a graph's inputs and constants. Most of it sums and multiplies exactly, which keeps the range sharp."""

from collections.abc import Callable

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.tensors import small_integers, storing

Fill = Callable[[Entropy, TensorInfo], Array]


def _signs(entropy: Entropy, info: TensorInfo) -> Array:
    return np.asarray(2 * entropy.integers(0, 1, info.shape) - 1)


def _shuffled(entropy: Entropy, info: TensorInfo) -> Array:
    return np.argsort(entropy.words(info.num_elements)).reshape(info.shape)


def whole(entropy: Entropy, info: TensorInfo) -> Array:
    return small_integers(entropy, info, 3)


def distinct(entropy: Entropy, info: TensorInfo) -> Array:
    """Whole numbers that are neither 0 nor 1. Up to eight all differ, so that a wrong axis shows."""
    return storing((2 + _shuffled(entropy, info) % 8) * _signs(entropy, info), info)


def positive(entropy: Entropy, info: TensorInfo) -> Array:
    """Squares, whose roots are exact."""
    return storing((1 + _shuffled(entropy, info) % 8) ** 2 / 4, info)


def fine(entropy: Entropy, info: TensorInfo) -> Array:
    """Odd multiples of 1/64 from -4 to 4, where curves bend."""
    return storing((2 * entropy.integers(0, 127, info.shape) + 1) * _signs(entropy, info) / 64, info)


def slight(entropy: Entropy, info: TensorInfo) -> Array:
    """Weights that keep a sum where curves bend."""
    return storing(entropy.integers(1, 2, info.shape) * _signs(entropy, info) / 8, info)


def broad(entropy: Entropy, info: TensorInfo) -> Array:
    """Whole numbers on both sides of any clamp, and a few beyond what 8 bits hold."""
    sizes = np.where(entropy.uniform(info.shape) < 0.1, 16, 1) * entropy.integers(1, 12, info.shape)
    return storing(sizes * _signs(entropy, info), info)


def long(entropy: Entropy, info: TensorInfo) -> Array:
    """Numbers with more digits than a narrower type keeps, so that a dropped conversion shows."""
    if info.data_type.is_float:
        return storing((entropy.uniform(info.shape) - 0.5) * 200, info)
    return storing(entropy.integers(2**11, 2**15, info.shape) * _signs(entropy, info), info)


def given(values: object) -> Fill:
    return lambda _, info: storing(np.broadcast_to(np.asarray(values), info.shape), info)
