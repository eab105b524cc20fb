"""Cast and the four conversions."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product
from math import prod

import numpy as np
from hypothesis import strategies as st

from armnn_py.core.data_types import FLOAT_TYPES, LOW_BIT_TYPES, Array, DataType, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.judging.case import Case
from armnn_py.layer_tests.cases import FuzzTarget, cases_for, dims, fuzz_targets_for, invalid_layers_for
from armnn_py.layer_tests.cases.elementwise import LARGE, LENGTHS, LONGEST_TAILS, RANKS, SHORT
from armnn_py.layer_tests.data.drawn import hard_values
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.hard_values import AIMS, aimed, every_step, every_tie, every_value, nearest
from armnn_py.layer_tests.data.quantizations import quantized
from armnn_py.layer_tests.data.tensors import repeating
from armnn_py.layer_tests.families import Sketch
from armnn_py.layer_tests.invalid import InvalidLayer, invalid
from armnn_py.layer_tests.sizes import at_size
from armnn_py.layer_tests.sizes.sizer import Sizer
from armnn_py.layers.cast import CASTS, CastDescriptor, armnn_pairs, is_usual, low_bit_pairs


@cases_for(*CASTS)
def cast_cases(descriptor_class: type[Descriptor]) -> Iterator[Case]:
    for source, target in armnn_pairs(descriptor_class):
        yield from _pair(descriptor_class(), source, target)
        if descriptor_class is not CastDescriptor:  # they get the most tuned kernels: one whole vector, and one more
            for aim, length in product(_aims(source, target), (16, 17)):
                yield _case(descriptor_class(), source, target, (length,), aim)
        elif target.is_float:
            for aim, length in (("edges", SHORT), ("overflowing", SHORT), ("mixed", 4095)):
                yield _case(CastDescriptor(saturate=True), source, target, (length,), aim, "saturate")


def _pair(descriptor: Descriptor, source: DataType, target: DataType) -> Iterator[Case]:
    if source.bits <= 16:
        yield _case(descriptor, source, target, every_value(source).shape, "exhaustive")
    elif target.bits <= 16 and (source.is_float or target.is_float):
        yield _case(descriptor, source, target, every_tie(source, target).shape, "every_tie")
    for shape in (*((length,) for length in LENGTHS), *RANKS, LARGE):
        yield _case(descriptor, source, target, shape, "mixed")

    # One kind of value at a time: it reaches every tail, and a failure names its own cause.
    for aim in _aims(source, target):
        for length in (SHORT, LONGEST_TAILS):
            yield _case(descriptor, source, target, (length,), aim)
    if source.is_quantized or target.is_quantized:
        yield _case(descriptor, source, target, (LONGEST_TAILS,), "mixed", "scaled")


@cases_for(CastDescriptor)
def low_bit_cases(_: type[Descriptor]) -> Iterator[Case]:
    """Every pair gets all its values or boundaries. The usual ones, which have tuned kernels, get lengths too."""
    for source, target in low_bit_pairs():
        plain = partial(_case, CastDescriptor(), source, target)
        saturating = partial(_case, CastDescriptor(saturate=True), source, target, flag="saturate")
        whole = "every_place" if source in LOW_BIT_TYPES else "exhaustive" if source.bits <= 16 else "every_step"
        shape = _WHOLE_SETS[whole](source, target).shape
        yield plain(shape, whole)
        if target.is_float and (source.limits[1] > target.limits[1] or source in FLOAT_TYPES):
            yield saturating(shape, whole)
        # Many kernels for 8 bits have only the saturating form, which therefore needs as many cases.
        for make in (plain, saturating) if target.is_float and target.bits == 8 else (plain,):
            if is_usual(source, target):
                # Packed elements fill no whole byte at these lengths, and a row of 19 starts inside one.
                yield from (make(shape, "mixed") for shape in ((1,), (18,), (3, 1, 19), (LONGEST_TAILS,)))
            if _F32 in (source, target):
                yield make(LARGE, "mixed")
        if source is _F32:
            yield from (plain((LONGEST_TAILS,), aim) for aim in _aims(source, target))
        elif source.bits > 16:
            yield plain((1025,), "mixed")


def _every_place(source: DataType, target: DataType) -> Array:
    """Each code at each of the four places that an element can have among packed bytes."""
    codes = every_value(source)
    return np.tile(np.append(codes, codes[1:2]), 4)[:-1]


_WHOLE_SETS: dict[str, Callable[[DataType, DataType], Array]] = {
    "exhaustive": lambda source, _: every_value(source),
    "every_place": _every_place,
    "every_tie": every_tie,
    "every_step": every_step,
}


def _aims(source: DataType, target: DataType) -> list[str]:
    if source.is_float:
        return [aim for aim in AIMS if aim != "any_bits"]
    rounds = target.is_float and source.bits > 8
    return ["ordinary", "edges", "overflowing"] * (source is not DataType.Boolean) + ["ties", "near_ties"] * rounds


def _case(descriptor: Descriptor, source: DataType, target: DataType, shape: Shape, aim: str, flag: str = "") -> Case:
    name = f"{descriptor.layer_type}-{source}-to-{target}-{dims(shape)}-{aim}{flag and '-'}{flag}"
    if flag == "scaled":  # which Cast must ignore
        infos = quantized(shape, source, 0.25, 100), quantized(shape, target, 3.0, 131)
    else:
        infos = _plain(shape, source), _plain(shape, target)

    def data() -> list[Array]:
        if aim in _WHOLE_SETS:
            return [_WHOLE_SETS[aim](source, target)]
        return [_values(Entropy(name), source, target, shape, aim)]

    return Case(name, descriptor, WorkloadInfo(infos[:1], infos[1:]), data, suite=1 + _is_low_bit(source, target))


def _values(entropy: Entropy, source: DataType, target: DataType, shape: Shape, aim: str) -> Array:
    values = aimed(source, target, entropy.words(prod(shape)), aim)
    values[:1] = nearest(1.75 + 99 * entropy.uniform((1,)), source)  # so that zeros never pass
    return values.reshape(shape)


def _is_low_bit(source: DataType, target: DataType) -> bool:
    return source in LOW_BIT_TYPES or target in LOW_BIT_TYPES


_plain = cache(TensorInfo)


_F32, _F16, _BF16 = FLOAT_TYPES
_E4M3 = DataType.Float8E4M3FN
_WHOLE = (DataType.Signed32, DataType.Signed64, DataType.Boolean)


@at_size(CastDescriptor, strength=3, data_type=[_F32], to=[_F16])
@at_size(CastDescriptor, strength=2, data_type=[_F32], to=[_BF16, DataType.Signed32])
@at_size(CastDescriptor, strength=3, foremost=[_F16], data_type=[_F16, _BF16, DataType.QAsymmU8], to=[_F32])
@at_size(CastDescriptor, strength=3, foremost=_WHOLE, data_type=_WHOLE, to=[_F32])
@at_size(CastDescriptor, strength=3, foremost=_WHOLE, data_type=_WHOLE[1:], to=[DataType.Signed32])
@at_size(CastDescriptor, strength=2, foremost=_WHOLE, data_type=[DataType.Signed32], to=[DataType.Signed64])
@at_size(CastDescriptor, strength=2, data_type=[_F32, _BF16], to=[_E4M3])
@at_size(CastDescriptor, strength=1, data_type=[_F32], to=[each for each in LOW_BIT_TYPES if each is not _E4M3])
@at_size(CastDescriptor, strength=1, data_type=LOW_BIT_TYPES, to=[_BF16])
@at_size(*(each for each in CASTS if each is not CastDescriptor), strength=2)
def any_size(
    pick: Sizer, descriptor_class: type[Descriptor], data_type: DataType, to: DataType | None = None
) -> Sketch:
    source, target = TensorInfo(pick.shape(), data_type), to or next(iter(descriptor_class.output_types))

    def data(entropy: Entropy) -> list[Array]:
        return [repeating(entropy, source, lambda run: _values(entropy, data_type, target, run.shape, "mixed"))]

    saturate = target is _E4M3 and pick("saturate", (True, False))
    descriptor, words = CastDescriptor(saturate=True) if saturate else descriptor_class(), ["saturate"] * saturate
    return Sketch(descriptor, [source], [TensorInfo(source.shape, target)], data, ["mixed", *words])


@fuzz_targets_for(*CASTS)
def cast_targets(descriptor_class: type[Descriptor]) -> Iterator[FuzzTarget]:
    layer = descriptor_class.layer_type
    for source, target in armnn_pairs(descriptor_class):
        name = f"{layer}-{source}-to-{target}-fuzz"
        examples = 6 if source.bits > 16 else 2  # the narrower sources are tested exhaustively
        yield FuzzTarget(name, layer, source, target, _drawn_case(name, descriptor_class, source, target), examples)


@fuzz_targets_for(CastDescriptor)
def low_bit_targets(_: type[Descriptor]) -> Iterator[FuzzTarget]:
    layer = CastDescriptor.layer_type
    for source, target in low_bit_pairs():
        if is_usual(source, target):
            name, features = f"{layer}-{source}-to-{target}-fuzz", {source.format.feature, target.format.feature} - {""}
            strategy, examples = _drawn_case(name, CastDescriptor, source, target), 6 if source is _F32 else 1
            yield FuzzTarget(name, layer, source, target, strategy, examples, suite=2, features=frozenset(features))


@st.composite
def _drawn_case(
    draw: st.DrawFn, name: str, descriptor_class: type[Descriptor], source: DataType, target: DataType
) -> Case:
    values = draw(hard_values(source, target))
    odds = 1 if target in LOW_BIT_TYPES else 4  # against saturating
    saturate = descriptor_class is CastDescriptor and target.is_float and draw(st.integers(0, odds)) == odds
    descriptor = CastDescriptor(saturate=True) if saturate else descriptor_class()
    info = WorkloadInfo((TensorInfo(values.shape, source),), (TensorInfo(values.shape, target),))
    return Case(name, descriptor, info, [values])


@invalid_layers_for(*CASTS)
def invalid_casts(descriptor_class: type[Descriptor]) -> Iterator[InvalidLayer]:
    source, target = (next(iter(types)) for types in (descriptor_class.input_types, descriptor_class.output_types))
    yield invalid("outputs[0].shape", descriptor_class(), [TensorInfo((2, 3), source)], [TensorInfo((3, 2), target)])
    if descriptor_class is not CastDescriptor:
        yield invalid("inputs[0].data_type", descriptor_class(), *[[TensorInfo((4,), target)]] * 2)
