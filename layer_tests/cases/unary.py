"""ElementwiseUnary, Floor and FakeQuantization."""

from collections.abc import Callable, Iterator
from itertools import product
from math import prod
from typing import Any

import numpy as np

from armnn_py.core.data_types import COMPUTE_TYPES, FLOAT_TYPES, Array, DataType, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.cases import invalid_layers_for
from armnn_py.layer_tests.cases.curves import POSITIVE, Curve, domains_of, on_domain, on_shape, short_or_any_shape
from armnn_py.layer_tests.cases.elementwise import LARGE, LENGTHS, LONGEST_TAILS, RANKS, SHORT
from armnn_py.layer_tests.data.domains import shuffled
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.hard_values import aimed, every_value, nearest, stepped
from armnn_py.layer_tests.data.tensors import telling_values, uniform_values
from armnn_py.layer_tests.families import Picker, Sketch, family
from armnn_py.layer_tests.invalid import InvalidLayer, invalid
from armnn_py.layer_tests.sizes import ONLY_FLOAT32, at_size
from armnn_py.layer_tests.sizes.sizer import Sizer
from armnn_py.layers.unary import (
    PREDICATES,
    ElementwiseUnaryDescriptor,
    FakeQuantizationDescriptor,
    FloorDescriptor,
    codes_of,
)
from armnn_py.layers.unary import UnaryOperation as Operation

_SHAPES: tuple[Shape, ...] = (*RANKS, LARGE, *((length,) for length in (SHORT, LONGEST_TAILS, *LENGTHS)))


def _curve(operation: Operation, outline: Callable[[Array], Array], **settings: Any) -> Curve:
    return Curve(ElementwiseUnaryDescriptor(operation=operation), outline, **settings)


_CURVES = {
    Operation.Abs: _curve(Operation.Abs, np.abs),
    Operation.Exp: _curve(Operation.Exp, lambda x: 1 + x * x + np.maximum(x, 0) * x * x / 2, reach=2.3),
    Operation.Sqrt: _curve(Operation.Sqrt, np.sqrt, least=0.0),
    Operation.Rsqrt: _curve(Operation.Rsqrt, lambda x: 1 / np.sqrt(x), least=POSITIVE),
    Operation.Neg: _curve(Operation.Neg, np.negative),
    Operation.Log: _curve(Operation.Log, lambda x: 4.5 * (np.sqrt(np.sqrt(x)) - 1), least=POSITIVE),
    Operation.Sin: _curve(Operation.Sin, lambda x: np.clip(x, -1, 1)),
    Operation.Ceil: _curve(Operation.Ceil, np.ceil, reach=41.3, tie_scale=2.0),
    Operation.Erf: _curve(Operation.Erf, lambda x: np.clip(x, -1, 1), reach=2.3),
    Operation.Cos: _curve(Operation.Cos, lambda x: np.clip(x, -1, 1), reach=5.9),
    Operation.Log1p: _curve(Operation.Log1p, lambda x: 4.5 * (np.sqrt(np.sqrt(1 + x)) - 1), least=-1.0),
    Operation.Expm1: _curve(Operation.Expm1, lambda x: np.maximum(x, -1) + np.maximum(x, 0) * x * x / 2, reach=2.3),
    Operation.Reciprocal: _curve(Operation.Reciprocal, np.positive),
    Operation.Round: _curve(Operation.Round, np.rint, reach=41.3, tie_scale=2.0),
    Operation.Sign: _curve(Operation.Sign, np.sign, tie_scale=2.0),
}
_OF_ARMNN = [each for each in _CURVES if not each._feature]
_OF_ONNX = [each for each in _CURVES if each._feature]
_FLOOR = Curve(FloorDescriptor(), np.floor, reach=41.3)


@family(ElementwiseUnaryDescriptor, cases=5, suite=2, operation=_OF_ONNX, data_type=COMPUTE_TYPES)
@family(ElementwiseUnaryDescriptor, cases=5, operation=_OF_ARMNN, data_type=COMPUTE_TYPES)
@family(FloorDescriptor, cases=5)
def domains(pick: Picker, _: type[Descriptor], data_type: DataType, operation: Operation | None = None) -> Sketch:
    return on_domain(_CURVES[operation] if operation else _FLOOR, data_type, pick("domain", domains_of(data_type)))


@family(ElementwiseUnaryDescriptor, cases=2, suite=2, operation=_OF_ONNX, data_type=FLOAT_TYPES)
@family(ElementwiseUnaryDescriptor, cases=2, operation=_OF_ARMNN, data_type=COMPUTE_TYPES)
def shapes(pick: Picker, _: type[Descriptor], operation: Operation, data_type: DataType) -> Sketch:
    return on_shape(_CURVES[operation], data_type, short_or_any_shape(pick), pick("output", ("qfitted", "qsame")))


@family(ElementwiseUnaryDescriptor, cases=1, operation=[Operation.Neg], data_type=COMPUTE_TYPES)
def large(pick: Picker, _: type[Descriptor], operation: Operation, data_type: DataType) -> Sketch:
    return on_shape(_CURVES[operation], data_type, LARGE)


@family(ElementwiseUnaryDescriptor, cases=6, operation=[Operation.Abs, Operation.Neg], data_type=[DataType.Signed32])
@family(ElementwiseUnaryDescriptor, cases=6, operation=[Operation.LogicalNot], data_type=[DataType.Boolean])
def integers(pick: Picker, _: type[Descriptor], operation: Operation, data_type: DataType) -> Sketch:
    """Of every length in bits, but for the lowest Signed32, which has no negative."""
    tensor = TensorInfo(pick("shape", ((), (SHORT,), (LONGEST_TAILS,), *RANKS[-2:], LARGE)), data_type)

    def data(entropy: Entropy) -> list[Array]:
        largest = data_type.limits[1]
        whole = entropy.integers(-largest, largest, tensor.shape) >> entropy.integers(0, 15, tensor.shape) ** 2 // 8
        values = np.array(whole, data_type.dtype)
        values.flat[0] = 0 if data_type is DataType.Boolean else -largest
        return [values]

    return Sketch(ElementwiseUnaryDescriptor(operation=operation), [tensor], [tensor], data)


@family(ElementwiseUnaryDescriptor, cases=3, suite=2, operation=[Operation.Sign], data_type=[DataType.Signed32])
def signs(pick: Picker, cls: type[Descriptor], operation: Operation, data_type: DataType) -> Sketch:
    """With zeros, and the lowest Signed32, which has a sign though it has no negative."""
    sketch = integers(pick, cls, operation, data_type)

    def data(entropy: Entropy) -> list[Array]:
        (values,) = sketch.data(entropy)
        values.flat[1::5], values.flat[2::37] = 0, data_type.limits[0]
        return [values]

    return sketch._replace(data=data)


def _asking(operation: Operation, data_type: DataType, shape: Shape, values: Callable[[Entropy], Array]) -> Sketch:
    """Of the first value the predicate holds."""

    def data(entropy: Entropy) -> list[Array]:
        stored = np.array(values(entropy)).reshape(shape)
        stored.flat[0] = np.nan if operation is Operation.IsNaN else -np.inf
        return [stored]

    source, target = TensorInfo(shape, data_type), TensorInfo(shape, DataType.Boolean)
    return Sketch(ElementwiseUnaryDescriptor(operation=operation), [source], [target], data)


@family(ElementwiseUnaryDescriptor, cases=4, suite=2, operation=PREDICATES, data_type=FLOAT_TYPES)
def specials(pick: Picker, _: type[Descriptor], operation: Operation, data_type: DataType) -> Sketch:
    """Infinities and NaNs with every kind of payload, among the largest, the least and other numbers."""
    shape = pick("shape", ((SHORT,), (LONGEST_TAILS,), *RANKS[-2:]))

    def values(entropy: Entropy) -> Array:
        words = entropy.words(count := prod(shape))
        kinds = [aimed(data_type, data_type, words, aim) for aim in ("special", "special", "edges", "any_bits")]
        return np.stack(kinds)[entropy.integers(0, len(kinds) - 1, (count,)), np.arange(count)]

    return _asking(operation, data_type, shape, values)


@family(ElementwiseUnaryDescriptor, cases=1, suite=2, operation=PREDICATES, data_type=FLOAT_TYPES[1:])
def exhaustive(pick: Picker, _: type[Descriptor], operation: Operation, data_type: DataType) -> Sketch:
    length = 2**16 + LONGEST_TAILS
    return _asking(operation, data_type, (length,), lambda e: np.resize(shuffled(e, every_value(data_type)), length))


@family(FloorDescriptor, cases=len(_SHAPES))
def lengths(pick: Picker, _: type[Descriptor], data_type: DataType) -> Sketch:
    return on_shape(_FLOOR, data_type, pick("shape", _SHAPES))


# With the offset whole, at a half, just below a whole number, and beyond either end of the codes.
_RANGES = ((-6, 6), (0, 6), (-1, 1), (-6, 0), (-0.3, 2.9), (1, 5), (-7, -2.5), (-2e-5, 7e-5), (-3100, 900))
# Their scales are powers of two, and their offsets even and odd.
_EXACT_RANGES = ((-64, 63.5), (0, 255), (-8.125, 23.75))


@family(FakeQuantizationDescriptor, cases=len(_SHAPES))
def ranges(pick: Picker, descriptor_class: type[FakeQuantizationDescriptor], data_type: DataType) -> Sketch:
    """Values in the range, and somewhat past both ends."""
    (low, high), tensor = pick("range", _RANGES), TensorInfo(pick("shape", _SHAPES), data_type)
    margin = (high - low) / 8 * (1 if tensor.num_elements > 16 else -1)
    return Sketch(
        descriptor_class(min=low, max=high),
        [tensor],
        [tensor],
        lambda entropy: [uniform_values(entropy, tensor, low - margin, high + margin)],
        [f"from{low:g}to{high:g}"],
    )


@family(FakeQuantizationDescriptor, cases=36)
def edges(pick: Picker, descriptor_class: type[FakeQuantizationDescriptor], data_type: DataType) -> Sketch:
    """Each midpoint between two codes with its neighbours, or values far outside the range."""
    kinds = list(product(("ties", "huge", "nonfinite"), (*_RANGES, *_EXACT_RANGES)))
    kind, (low, high) = pick("kind and range", kinds)
    descriptor, tensor = descriptor_class(min=low, max=high), TensorInfo((259, 5), data_type)

    def data(entropy: Entropy) -> list[Array]:
        codes = codes_of(descriptor, ())
        middles = nearest((np.arange(-2, 257)[:, np.newaxis] + 0.5 - codes.offset) * codes.scale, data_type)
        values = stepped(middles, np.array([-16, -1, 0, 1, 16]), data_type)
        if kind == "huge":
            values[:, 0] = aimed(data_type, DataType.QAsymmU8, entropy.words(len(values)), "overflowing")
        elif kind == "nonfinite":
            values[:, 0] = np.where(entropy.integers(0, 1, (len(values),)), np.inf, -np.inf)
        return [values]

    exact = (low, high) in _EXACT_RANGES and "qexact"
    return Sketch(descriptor, [tensor], [tensor], data, [f"from{low:g}to{high:g}", exact, kind])


_IN_MODELS = (Operation.Sqrt, Operation.Rsqrt, Operation.Exp)
# A transformer's hidden layer, its rotary angles and its attention scores. The others' shape fills no tile.
_LARGE_SHAPES = {Operation.Erf: (1, 128, 3072), Operation.Cos: (1, 4096, 128), Operation.IsNaN: (1, 12, 197, 197)}
_EACH_LARGE = [
    {"operation": each, "shape": _LARGE_SHAPES.get(each, (2, 257, 515))} for each in (*_OF_ONNX, *PREDICATES)
]


@at_size(
    ElementwiseUnaryDescriptor,
    strength=1,
    operations=dict.fromkeys((*_OF_ONNX, *PREDICATES), 0),
    named={"large": _EACH_LARGE},
    data_type=FLOAT_TYPES,
)
@at_size(
    ElementwiseUnaryDescriptor,
    strength=3,
    operations={each: int(each not in _IN_MODELS) for each in _OF_ARMNN},
    foremost=ONLY_FLOAT32,
    data_type=COMPUTE_TYPES,
)
@at_size(FloorDescriptor, strength=1)
def any_size(pick: Sizer, _: type[Descriptor], data_type: DataType, operation: Operation | None = None) -> Sketch:
    if operation in PREDICATES:
        source = TensorInfo(pick.shape(), data_type)
        return _asking(operation, data_type, source.shape, lambda entropy: telling_values(entropy, source, hard=True))
    return on_shape(_CURVES[operation] if operation else _FLOOR, data_type, pick.shape())


@at_size(FakeQuantizationDescriptor, strength=1)
def any_range(pick: Sizer, descriptor_class: type[FakeQuantizationDescriptor], data_type: DataType) -> Sketch:
    return ranges(pick.fixing({"shape": pick.shape()}), descriptor_class, data_type)


@invalid_layers_for(ElementwiseUnaryDescriptor)
def invalid_unary(descriptor_class: type[ElementwiseUnaryDescriptor]) -> Iterator[InvalidLayer]:
    for operation, data_type in (
        (Operation.LogicalNot, DataType.Float32),
        (Operation.Abs, DataType.Boolean),
        (Operation.Exp, DataType.Signed32),
        (Operation.Round, DataType.Signed32),
        (Operation.IsNaN, DataType.Boolean),
    ):
        tensor = TensorInfo((3,), data_type)
        yield invalid("inputs[0].data_type", descriptor_class(operation=operation), [tensor], [tensor])
    yield invalid("outputs[0].data_type", descriptor_class(operation=Operation.IsInf), [(3,)], [(3,)])


@invalid_layers_for(FloorDescriptor, FakeQuantizationDescriptor)
def invalid_types(descriptor_class: type[Descriptor]) -> Iterator[InvalidLayer]:
    tensor = TensorInfo((3,), DataType.QAsymmU8)
    yield invalid("inputs[0].data_type", descriptor_class(), [tensor], [tensor])


@invalid_layers_for(FakeQuantizationDescriptor)
def invalid_ranges(descriptor_class: type[FakeQuantizationDescriptor]) -> Iterator[InvalidLayer]:
    for low, high in ((1, -1), (2, 2), (0, 1e-40), (-3e38, 3e38), (1e6, 1e6 + 1)):
        yield invalid("min", descriptor_class(min=low, max=high), [(3,)], [(3,)])
