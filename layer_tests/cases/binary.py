"""ElementwiseBinary with its deprecated spellings, and Prelu."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from armnn_py.core.data_types import FLOAT_TYPES, Array, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.cases import invalid_layers_for
from armnn_py.layer_tests.cases.broadcasts import (
    ALIGNMENTS,
    FROM_MODELS,
    NEAR_MISSES,
    PATTERNS,
    SIDES,
    SIZES,
    SPREADS,
    Interval,
    Shapes,
    picked_shapes,
    quantized_tensors,
    sized_shapes,
    spread_shapes,
)
from armnn_py.layer_tests.data.clamps import clamp_kind, with_clamp
from armnn_py.layer_tests.data.domains import drawn_from, floats_at_an_end, special_floats
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.hard_values import nearest
from armnn_py.layer_tests.data.tensors import repeating, storing, telling_values, uniform_values
from armnn_py.layer_tests.families import Picker, Sketch, family
from armnn_py.layer_tests.invalid import InvalidLayer, invalid
from armnn_py.layer_tests.sizes import BY_WIDTH, ONLY_FLOAT32, at_size
from armnn_py.layer_tests.sizes.sizer import Sizer
from armnn_py.layers.binary import (
    FIXED_BINARIES,
    REMAINDER_TYPES,
    REMAINDERS,
    AdditionDescriptor,
    DivisionDescriptor,
    ElementwiseBinaryDescriptor,
    MaximumDescriptor,
    MinimumDescriptor,
    MultiplicationDescriptor,
    PreluDescriptor,
    SubtractionDescriptor,
)
from armnn_py.layers.binary import BinaryOperation as Operation

_OF_ARMNN = Operation._of_armnn()
_REMAINDERS: dict[str, Any] = {"suite": 2, "operation": REMAINDERS}
_EACH_SPREAD: dict[str, Any] = {"suite": 2, "cases": len(SPREADS)}
_QUANTIZED = (DataType.QAsymmU8, DataType.QAsymmS8, DataType.QSymmS16)
_QUANTIZATIONS = ("qfitted", "qfitted", "qsame", "qsame", "qshifted", "qinputs", "qinputs", "qlopsided")
_LARGEST = 2**31 - 1
_MANY_PAIRS = Shapes((65, 63), (65, 63), "same")
# A whole number is a tie only in steps of 2 or more, and a square only in steps of an odd power of two.
_TIE_SCALES: dict[Operation | None, float] = {Operation.FloorDiv: 2.0, Operation.SqDiff: 0.5}


class _Operands(NamedTuple):
    """Where the values lie. No Signed32 result overflows, but they pass 2**24, which a float32 cannot count to."""

    output: Interval
    first: Interval = (-4, 5)
    second: Interval = (-3, 2.5)
    whole_first: tuple[int, int] = (-(2**30), 2**30 - 1)
    whole_second: tuple[int, int] = (1 - 2**30, 2**30)
    divides: bool = False


_FULL = (-_LARGEST, _LARGEST)
_OPERANDS = {
    Operation.Add: _Operands((-7, 7.5)),
    Operation.Sub: _Operands((-6.5, 8)),
    Operation.Mul: _Operands((-15, 12.5), whole_first=(-(2**25), 2**25), whole_second=(-63, 63)),
    Operation.Div: _Operands((-9, 10), whole_first=_FULL, whole_second=(-90, 90), divides=True),
    Operation.FloorDiv: _Operands((-44, 50), (-22, 25), whole_first=_FULL, whole_second=(-90, 90), divides=True),
    Operation.Maximum: _Operands((-3, 5.3), whole_first=_FULL, whole_second=_FULL),
    Operation.Minimum: _Operands((-4.3, 2.5), whole_first=_FULL, whole_second=_FULL),
    Operation.SqDiff: _Operands((0, 55), whole_first=(2**28, 2**28 + 46340), whole_second=(2**28, 2**28 + 46340)),
    Operation.Power: _Operands((0, 9), (0.2, 3), (-1.3, 2.1), whole_first=(-21, 21), whole_second=(0, 7)),
    **dict.fromkeys(
        REMAINDERS, _Operands((-3, 2.5), (-22, 25), whole_first=_FULL, whole_second=(-90, 90), divides=True)
    ),
}
_MAY_OVERFLOW: dict[Operation, Callable[[Array, Array], Array]] = {
    Operation.Add: np.add,
    Operation.Sub: np.subtract,
    Operation.Mul: np.multiply,
    Operation.Div: np.divide,
    **dict.fromkeys((Operation.FloorDiv, *REMAINDERS), np.divide),
    Operation.SqDiff: lambda x, y: (x - y) ** 2,
    Operation.Power: np.power,
}
_PRELU = _Operands((-6, 5), second=(-0.6, 1.5))


def _layer(descriptor_class: Any, operation: Operation | None) -> tuple[Descriptor, _Operands]:
    descriptor = descriptor_class(operation=operation) if operation else descriptor_class()
    return descriptor, _PRELU if descriptor_class is PreluDescriptor else _OPERANDS[descriptor.operation]


def _reals(entropy: Entropy, tensor: TensorInfo, interval: Interval, is_divisor: bool = False) -> Array:
    if tensor.num_elements == 1:  # neither 0 nor 1, and not so far out that it wins every maximum
        sign = -1 if interval[0] < -1 and entropy.integers(0, 1, ()) else 1
        return storing(sign * (1.2 + 0.3 * entropy.uniform(tensor.shape)), tensor)
    least = max(0.5, tensor.scale * tensor.data_type.is_quantized) * is_divisor

    def values(run: TensorInfo) -> Array:
        real = interval[0] + (interval[1] - interval[0]) * entropy.uniform(run.shape)
        return storing(np.where(np.abs(real) < least, real + np.copysign(least, real), real), run)

    return repeating(entropy, tensor, values)


def _wholes(entropy: Entropy, tensor: TensorInfo, interval: tuple[int, int], small: bool, is_divisor: bool) -> Array:
    low, high = (-99, 99) if small and interval[1] > 99 else interval
    if tensor.num_elements == 1:
        low, high = (2 * low + high) // 3, (low + 2 * high) // 3
    whole = entropy.integers(low, high, tensor.shape)
    return np.where((whole == 0) & (is_divisor or tensor.num_elements == 1), 3, whole).astype(np.int32)


def _sketch(layer: tuple[Descriptor, _Operands], data_type: DataType, shapes: Shapes, kind: str) -> Sketch:
    descriptor, operands = layer
    x, y, result = quantized_tensors(shapes, data_type, kind, operands.first, operands.second, operands.output)

    def data(entropy: Entropy) -> list[Array]:
        if data_type is DataType.Signed32:
            first = _wholes(entropy, x, operands.whole_first, kind == "small", False)
            return [first, _wholes(entropy, y, operands.whole_second, kind == "small", operands.divides)]
        return [_reals(entropy, x, operands.first), _reals(entropy, y, operands.second, operands.divides)]

    return Sketch(descriptor, [x, y], [result], data, [*shapes.words, kind])


def _kind(pick: Picker, data_type: DataType) -> str:
    if data_type is DataType.Signed32:
        return pick("magnitude", ("small", "past24bits", "past24bits", "past24bits"))
    return pick("quantization", _QUANTIZATIONS) if data_type.is_quantized else ""


@family(ElementwiseBinaryDescriptor, cases=len(PATTERNS), **_REMAINDERS, data_type=REMAINDER_TYPES)
@family(ElementwiseBinaryDescriptor, cases=len(PATTERNS), operation=_OF_ARMNN)
@family(*FIXED_BINARIES, cases=len(PATTERNS))
@family(PreluDescriptor, cases=2 * len(PATTERNS))
def broadcast(pick: Picker, cls: type[Descriptor], data_type: DataType, operation: Operation | None = None) -> Sketch:
    shapes = picked_shapes(pick, pick("pattern", PATTERNS), either_side=cls is not PreluDescriptor)
    sketch = _sketch(_layer(cls, operation), data_type, shapes, _kind(pick, data_type))
    if cls is PreluDescriptor and shapes.pattern == "scalar_first":  # only a negative x looks at alpha
        return sketch._replace(
            data=lambda entropy: [uniform_values(entropy, sketch.inputs[0], -4, -2), sketch.data(entropy)[1]]
        )
    return sketch


@family(ElementwiseBinaryDescriptor, **_EACH_SPREAD, operation=[Operation.Add], data_type=BY_WIDTH[:3])
@family(ElementwiseBinaryDescriptor, **_EACH_SPREAD, operation=[Operation.Sub, Operation.Mul], data_type=ONLY_FLOAT32)
def spreads(pick: Picker, cls: type[Descriptor], data_type: DataType, operation: Operation) -> Sketch:
    return _sketch(_layer(cls, operation), data_type, spread_shapes(pick), _kind(pick, data_type))


@family(ElementwiseBinaryDescriptor, cases=len(SIZES), operation=[Operation.Add])
@family(PreluDescriptor, cases=len(SIZES))
def sizes(pick: Picker, cls: type[Descriptor], data_type: DataType, operation: Operation | None = None) -> Sketch:
    return _sketch(_layer(cls, operation), data_type, pick("shapes", SIZES), _kind(pick, data_type))


@family(ElementwiseBinaryDescriptor, cases=1, operation=_OF_ARMNN, data_type=_QUANTIZED)
@family(*FIXED_BINARIES, PreluDescriptor, cases=1, data_type=_QUANTIZED)
def ties(pick: Picker, cls: type[Descriptor], data_type: DataType, operation: Operation | None = None) -> Sketch:
    sketch = _sketch(_layer(cls, operation), data_type, _MANY_PAIRS, "qexact")
    (target,) = sketch.outputs
    return sketch._replace(outputs=[replace(target, scale=_TIE_SCALES.get(operation, target.scale))])


@family(ElementwiseBinaryDescriptor, cases=1, operation=_OF_ARMNN, data_type=_QUANTIZED)
@family(*FIXED_BINARIES, PreluDescriptor, cases=1, data_type=_QUANTIZED)
def limits(pick: Picker, cls: type[Descriptor], data_type: DataType, operation: Operation | None = None) -> Sketch:
    """Enough pairs to pass both ends of the output."""
    return _sketch(_layer(cls, operation), data_type, _MANY_PAIRS, "qnarrow")


@family(ElementwiseBinaryDescriptor, cases=3, **_REMAINDERS, data_type=ONLY_FLOAT32)
@family(ElementwiseBinaryDescriptor, cases=3, suite=2, operation=_OF_ARMNN)
@family(*FIXED_BINARIES, cases=3, suite=2)
def clamped(pick: Picker, cls: type[Descriptor], data_type: DataType, operation: Operation | None = None) -> Sketch:
    kind, layer = clamp_kind(pick), _layer(cls, operation)
    may_repeat = kind != "inner" and layer[1] is not _OPERANDS[Operation.Minimum]  # a scalar could win everywhere
    shapes = picked_shapes(pick, pick("pattern", PATTERNS) if may_repeat else "same")
    if data_type is DataType.Signed32:
        data = "past24bits" if kind in ("relu", "upper", "beyond") else "small"
    else:
        data = "qfitted" * data_type.is_quantized
    low, high = layer[1].output  # most results lie well within these
    return with_clamp(_sketch(layer, data_type, shapes, data), kind, low / 4 if low else high / 9, high / 3)


@family(ElementwiseBinaryDescriptor, cases=3, **_REMAINDERS, data_type=FLOAT_TYPES)
@family(ElementwiseBinaryDescriptor, cases=3, operation=_OF_ARMNN, data_type=FLOAT_TYPES)
@family(*FIXED_BINARIES, PreluDescriptor, cases=3, data_type=FLOAT_TYPES)
def hard(pick: Picker, cls: type[Descriptor], data_type: DataType, operation: Operation | None = None) -> Sketch:
    """Half of each input is hard, so every mix of hard and ordinary occurs. Prelu's slopes stay finite."""
    domain = pick("domain", ("tiny", "huge", "nonfinite"))
    shapes = pick("shapes", (Shapes((15, 63), (15, 63), "same"),) * 2 + (Shapes((47, 31), (47, 1), "column"),))
    sketch = _sketch(_layer(cls, operation), data_type, shapes, domain)

    def mixed(entropy: Entropy, ordinary: Array) -> Array:
        pool = special_floats(data_type) if domain == "nonfinite" else floats_at_an_end(entropy, data_type, 255, domain)
        return np.where(entropy.integers(0, 1, ordinary.shape), drawn_from(entropy, pool, ordinary.shape), ordinary)

    def data(entropy: Entropy) -> list[Array]:
        x, y = sketch.data(entropy)
        return [mixed(entropy, x), y if (cls, domain) == (PreluDescriptor, "nonfinite") else mixed(entropy, y)]

    return sketch._replace(data=data)


@family(ElementwiseBinaryDescriptor, cases=8, operation=[Operation.Power], data_type=FLOAT_TYPES)
@family(ElementwiseBinaryDescriptor, cases=6, operation=[Operation.Power], data_type=[DataType.Signed32])
def exponents(pick: Picker, cls: type[Descriptor], data_type: DataType, operation: Operation) -> Sketch:
    """The scalar exponents that get kernels of their own. The whole ones take negative bases too."""
    exponent = pick("exponent", (0, 1, 2, 3, -1, -2, *((0.5, -0.5) if data_type.is_float else ())))
    shapes = picked_shapes(pick, "scalar_second")
    sketch = _sketch(_layer(cls, operation), data_type, shapes, f"power{exponent}")

    def data(entropy: Entropy) -> list[Array]:
        size = 0.6 + 6 * entropy.uniform(shapes.first)
        negative = entropy.integers(0, 1, shapes.first) * (exponent % 1 == 0)
        bases = np.where(negative, -size, size)
        return [nearest(bases, data_type), nearest(np.full(shapes.second, float(exponent)), data_type)]

    return sketch._replace(data=data)


@family(ElementwiseBinaryDescriptor, cases=2, **_REMAINDERS, data_type=REMAINDER_TYPES)
@family(
    ElementwiseBinaryDescriptor,
    cases=2,
    operation=[Operation.Div, Operation.FloorDiv],
    data_type=[*FLOAT_TYPES, DataType.Signed32],
)
def multiples(pick: Picker, cls: type[Descriptor], data_type: DataType, operation: Operation) -> Sketch:
    """Whole quotients and their neighbours, of either sign, where a reciprocal or a wrong correction is 1 off."""
    shapes = Shapes((127, 15), *pick("divisors", (((127, 15), "same"), ((127, 1), "column"))))

    def data(entropy: Entropy) -> list[Array]:
        divisors = (np.arange(1, 128) * (2 * entropy.integers(0, 1, (127,)) - 1))[:, np.newaxis]
        dividends = divisors * entropy.integers(-4, 4, shapes.first) + np.arange(15) % 3 - 1
        return [nearest(each * 1.0, data_type) for each in (dividends, np.broadcast_to(divisors, shapes.second))]

    return _sketch(_layer(cls, operation), data_type, shapes, "")._replace(data=data)


@family(ElementwiseBinaryDescriptor, cases=2, **_REMAINDERS, data_type=FLOAT_TYPES)
def quotients(pick: Picker, cls: type[Descriptor], data_type: DataType, operation: Operation) -> Sketch:
    """Of every size up to 2**40, or as far as Float16 goes. Past 2**24 a float32 no longer holds their whole part."""
    shapes = Shapes((31, 33), *pick("divisors", (((31, 33), "same"), ((1,), "scalar_second"))))
    sketch = _sketch(_layer(cls, operation), data_type, shapes, "")

    def data(entropy: Entropy) -> list[Array]:
        x, y = (each.astype(np.float64) for each in sketch.data(entropy))
        shifts = entropy.integers(0, min(data_type.format.max_exponent - 4, 23), x.shape)
        return [nearest(np.ldexp(x, shifts), data_type), nearest(y / 2**12, data_type)]

    return sketch._replace(data=data)


@family(ElementwiseBinaryDescriptor, cases=len(NEAR_MISSES), operation=[Operation.Add, Operation.Mul])
@family(AdditionDescriptor, MultiplicationDescriptor, cases=len(NEAR_MISSES))
@family(SubtractionDescriptor, DivisionDescriptor, MaximumDescriptor, MinimumDescriptor, cases=1, data_type=FLOAT_TYPES)
def lookalikes(pick: Picker, cls: type[Descriptor], data_type: DataType, operation: Operation | None = None) -> Sketch:
    has_all = cls in (ElementwiseBinaryDescriptor, AdditionDescriptor, MultiplicationDescriptor)
    shapes = pick("shapes", NEAR_MISSES if has_all else NEAR_MISSES[:1])
    return _sketch(_layer(cls, operation), data_type, shapes, _kind(pick, data_type))


@family(ElementwiseBinaryDescriptor, cases=1, operation=[Operation.Add, Operation.Sub], data_type=_QUANTIZED)
@family(AdditionDescriptor, SubtractionDescriptor, cases=1, data_type=_QUANTIZED)
def saturating(pick: Picker, cls: type[Descriptor], data_type: DataType, operation: Operation | None = None) -> Sketch:
    """With nothing to requantize a kernel adds stored values, and must still saturate."""
    sketch = _sketch(_layer(cls, operation), data_type, Shapes((5, 51), (5, 51), "same"), "qsame")
    return sketch._replace(data=lambda entropy: [telling_values(entropy, each) for each in sketch.inputs])


@family(ElementwiseBinaryDescriptor, cases=1, operation=[Operation.SqDiff], data_type=FLOAT_TYPES)
def close(pick: Picker, cls: type[Descriptor], data_type: DataType, operation: Operation) -> Sketch:
    """Rows around their means, as in a layer normalization. An expanded square cancels."""
    sketch = _sketch(_layer(cls, operation), data_type, Shapes((7, 35), (7, 1), "column"), "")
    return sketch._replace(data=lambda entropy: [uniform_values(entropy, each, 100, 104) for each in sketch.inputs])


@family(ElementwiseBinaryDescriptor, cases=2, operation=[Operation.Power], data_type=FLOAT_TYPES)
def roots(pick: Picker, cls: type[Descriptor], data_type: DataType, operation: Operation) -> Sketch:
    """The kernels for square roots must give NaN for a negative base."""
    exponent = pick("exponent", (0.5, -0.5))
    sketch = _sketch(_layer(cls, operation), data_type, picked_shapes(pick, "scalar_second"), "nonfinite")
    x, y = sketch.inputs
    return sketch._replace(
        data=lambda entropy: [uniform_values(entropy, x, -3, 6), nearest(np.full(y.shape, exponent), data_type)]
    )


@family(ElementwiseBinaryDescriptor, cases=2, **_REMAINDERS, data_type=[DataType.Signed32])
@family(
    ElementwiseBinaryDescriptor, cases=2, operation=[Operation.Div, Operation.FloorDiv], data_type=[DataType.Signed32]
)
@family(DivisionDescriptor, cases=2, data_type=[DataType.Signed32])
def shifts(pick: Picker, cls: type[Descriptor], data_type: DataType, operation: Operation | None = None) -> Sketch:
    """A scalar power of two invites a shift or a mask, which rounds down and knows no sign."""
    divisor, shapes = pick("divisor", (8, -4)), picked_shapes(pick, "scalar_second")
    sketch = _sketch(_layer(cls, operation), data_type, shapes, "small")
    return sketch._replace(data=lambda entropy: [sketch.data(entropy)[0], np.full(shapes.second, divisor, np.int32)])


@family(ElementwiseBinaryDescriptor, cases=len(FROM_MODELS), operation=[Operation.Add, Operation.Mul])
@family(AdditionDescriptor, MultiplicationDescriptor, cases=len(FROM_MODELS))
def models(pick: Picker, cls: type[Descriptor], data_type: DataType, operation: Operation | None = None) -> Sketch:
    return _sketch(_layer(cls, operation), data_type, pick("shapes", FROM_MODELS), _kind(pick, data_type))


@family(ElementwiseBinaryDescriptor, cases=len(SIDES), operation=[Operation.Sub, Operation.Div])
@family(SubtractionDescriptor, DivisionDescriptor, cases=len(SIDES), data_type=[DataType.Float32, DataType.QAsymmS8])
def sides(pick: Picker, cls: type[Descriptor], data_type: DataType, operation: Operation | None = None) -> Sketch:
    return _sketch(_layer(cls, operation), data_type, pick("shapes", SIDES), _kind(pick, data_type))


@family(ElementwiseBinaryDescriptor, cases=1, **_REMAINDERS, data_type=[DataType.Signed32])
@family(ElementwiseBinaryDescriptor, cases=1, suite=2, operation=_OF_ARMNN, data_type=[DataType.Signed32])
@family(*FIXED_BINARIES, cases=1, suite=2, data_type=[DataType.Signed32])
def ends(pick: Picker, cls: type[Descriptor], data_type: DataType, operation: Operation | None = None) -> Sketch:
    """Every pair of the type's ends and of the numbers around powers of two. None overflows, which may trap."""
    near = {
        sign * 2**power + step for power in (1, 8, 15, 16, 22, 24, 30, 31) for sign in (-1, 1) for step in (-1, 0, 1)
    }
    values = np.array(sorted(each for each in near if -_LARGEST - 1 <= each <= _LARGEST), np.int32)
    shape = len(values), len(values)
    sketch = _sketch(_layer(cls, operation), data_type, Shapes(shape, shape, "same"), "")
    descriptor: Any = sketch.descriptor

    def data(_: Entropy) -> list[Array]:
        x, y = np.meshgrid(values, values % 3 if operation is Operation.Power else values)
        real = _MAY_OVERFLOW.get(descriptor.operation, np.minimum)(x * 1.0, y * 1.0)
        fits = (real >= -_LARGEST - 1) & (real <= _LARGEST)
        return [np.where(fits, x, 3), np.where(fits, y, 2)]

    return sketch._replace(data=data)


_IN_MODELS = (Operation.Add, Operation.Mul, Operation.Sub, Operation.Div, Operation.Power)
_LARGE_REMAINDERS = [{"operation": each, "shape": (2, 257, 515), "pattern": "scalar_second"} for each in REMAINDERS]


@at_size(
    ElementwiseBinaryDescriptor,
    strength=1,
    operations=dict.fromkeys(REMAINDERS, 0),
    named={"large": _LARGE_REMAINDERS},
    data_type=(DataType.Float32, DataType.Float16, DataType.Signed32),
)
@at_size(
    ElementwiseBinaryDescriptor,
    strength=3,
    operations={each: int(each not in _IN_MODELS) for each in _OF_ARMNN},
    odd=ALIGNMENTS,
)
@at_size(PreluDescriptor, strength=3, odd=ALIGNMENTS)
@at_size(*FIXED_BINARIES, strength=1, foremost=ONLY_FLOAT32, odd=ALIGNMENTS[:1])
def any_size(pick: Sizer, cls: type[Descriptor], data_type: DataType, operation: Operation | None = None) -> Sketch:
    shapes = sized_shapes(pick, either_side=cls is not PreluDescriptor)
    return _sketch(_layer(cls, operation), data_type, shapes, _kind(pick, data_type))


@invalid_layers_for(ElementwiseBinaryDescriptor)
def invalid_remainders(descriptor_class: type[ElementwiseBinaryDescriptor]) -> Iterator[InvalidLayer]:
    tensor = TensorInfo((3,), DataType.QAsymmU8)
    yield invalid("inputs[0].data_type", descriptor_class(operation=Operation.Mod), [tensor, tensor], [tensor])
