"""The sketches that every function of one input shares."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from armnn_py.core.data_types import Array, DataType, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.cases.elementwise import LONGEST_TAILS, SHORT
from armnn_py.layer_tests.data.domains import MAGNITUDES, drawn_from, floats_in, shuffled, special_floats
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.hard_values import every_value, nearest
from armnn_py.layer_tests.data.tensors import picked_shape, spanning, storing, uniform_values
from armnn_py.layer_tests.families import Picker, Sketch
from armnn_py.reference.rounding import to_float64

FLOAT_DOMAINS = (*MAGNITUDES, "nonfinite")
# The output covers the results; likewise with inputs far into the tails; it covers only some; it is quantized as
# the input is; both scales are powers of two, and the output's is the coarser, so that ties occur.
QUANTIZATIONS = ("qfitted", "qwide", "qnarrow", "qsame", "qexact")
POSITIVE = 1e-50
_ORDINARY_SHARE = 64


class Curve(NamedTuple):
    """What the cases need to know of a function."""

    descriptor: Descriptor
    outline: Callable[[Array], Array]
    """Roughly the function, to fit a quantized output to. Plain arithmetic keeps the scale the same everywhere."""
    least: float = -np.inf
    """Below this the result is not finite."""
    reach: float = 4.1
    """How far ordinary inputs go."""
    tie_scale: float = 0.0
    """The output scale that meets ties, where twice the input's is too fine for that."""
    words: Sequence[object] = ()

    def interval(self, quantization: str = "") -> tuple[float, float]:
        high = self.reach * (2.7 if quantization == "qwide" else 1)
        return max(-0.8 * high, min(self.least, 0.0)), high

    def tensors(self, shape: Shape, data_type: DataType, quantization: str) -> tuple[TensorInfo, TensorInfo]:
        (low, high), exact = self.interval(quantization), quantization == "qexact"
        source = spanning(shape, data_type, low, high, exact)
        if quantization == "qsame":
            return source, source
        results = self.outline(low + (high - low) * np.arange(1, 65) / 64) * (0.6 if quantization == "qnarrow" else 1)
        target = spanning(shape, data_type, float(results.min()), float(results.max()), exact)
        if exact and data_type.is_quantized:
            target = replace(target, scale=max(target.scale, 2 * source.scale, self.tie_scale))
        return source, target


def domains_of(data_type: DataType) -> tuple[str, ...]:
    return FLOAT_DOMAINS if data_type.is_float else QUANTIZATIONS


def short_or_any_shape(pick: Picker) -> Shape:
    """The domains come in long vectors, so these are the other shapes."""
    if pick.flag("short"):
        return pick("short shape", ((), (1,), (SHORT,), (SHORT,), (7,), (1, 1, 1, 2)))
    return picked_shape(pick, pick("rank", (2, 3, 4, 4, 5)))


def on_shape(curve: Curve, data_type: DataType, shape: Shape, quantization: str = "qfitted") -> Sketch:
    """Ordinary values. The first is one at which no function here is 0, for it may be the only one."""
    (source, target), (low, high) = curve.tensors(shape, data_type, quantization), curve.interval()

    def data(entropy: Entropy) -> list[Array]:
        values = np.array(uniform_values(entropy, source, high / 50 if low == 0 else low, high))
        values.flat[0] = uniform_values(entropy, replace(source, shape=()), 0.4 * high, 0.6 * high)
        return [values]

    return Sketch(curve.descriptor, [source], [target], data, [*curve.words, data_type.is_quantized and quantization])


def on_domain(curve: Curve, data_type: DataType, domain: str) -> Sketch:
    """Every value, or for Float32 a sample, of one of `domains_of(data_type)`."""
    if data_type.is_float:
        return _on_floats(curve, data_type, domain)
    # One case has every 16-bit value, and the others a sample.
    length = 2**16 + LONGEST_TAILS if (data_type.bits, domain) == (16, "qwide") else 2**data_type.bits // 32 + 503
    source, target = curve.tensors((length,), data_type, domain)

    def data(entropy: Entropy) -> list[Array]:
        values = every_value(data_type)
        values = values[(to_float64(values) - source.offset) * source.scale >= curve.least]
        edges = storing(np.array([1e9, -1e9 if curve.least < 0 else source.scale]), source)
        return [np.append(edges, np.resize(shuffled(entropy, values), length - len(edges)))]

    return Sketch(curve.descriptor, [source], [target], data, [*curve.words, domain])


def _on_floats(curve: Curve, data_type: DataType, domain: str) -> Sketch:
    tensor = TensorInfo((_length(data_type, domain, curve.least),), data_type)

    def data(entropy: Entropy) -> list[Array]:
        if domain == "nonfinite":
            values = drawn_from(entropy, special_floats(data_type), (LONGEST_TAILS - _ORDINARY_SHARE,))
        else:
            values = _defined(floats_in(entropy, data_type, domain), curve.least)
        filled = np.resize(values, tensor.num_elements - _ORDINARY_SHARE)
        # Ordinary neighbours show a kernel that treats a whole vector as one of its elements needs.
        ordinary = nearest(curve.reach * (0.02 + entropy.uniform((_ORDINARY_SHARE,))), data_type)
        return [shuffled(entropy, np.append(filled, ordinary))]

    return Sketch(curve.descriptor, [tensor], [tensor], data, [*curve.words, domain])


def _defined(values: Array, least: float) -> Array:
    return np.asarray(values[to_float64(values) >= least])


@cache
def _length(data_type: DataType, domain: str, least: float) -> int:
    """Room for the domain and its ordinary neighbours, with the longest tails."""
    if domain == "nonfinite":
        return LONGEST_TAILS
    return (len(_defined(floats_in(Entropy(domain), data_type, domain), least)) + 2 * _ORDINARY_SHARE) | LONGEST_TAILS
