"""Quantize and Dequantize."""

from collections.abc import Iterator
from functools import cache
from itertools import product

from hypothesis import strategies as st

from armnn_py.core.data_types import Array, DataType, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.judging.case import Case
from armnn_py.layer_tests.cases import FuzzTarget, cases_for, dims, fuzz_targets_for, invalid_layers_for
from armnn_py.layer_tests.cases.elementwise import LARGE, LENGTHS, LONGEST_TAILS, RANKS, SHORT
from armnn_py.layer_tests.data.drawn import quantized_pairs, seeds
from armnn_py.layer_tests.data.entropy import Dealer, Entropy
from armnn_py.layer_tests.data.hard_values import every_value
from armnn_py.layer_tests.data.quantizations import QUANTIZATIONS, quantized
from armnn_py.layer_tests.data.steps import STEP_AIMS, values_in_steps, without_nan
from armnn_py.layer_tests.data.tensors import repeating
from armnn_py.layer_tests.families import Sketch
from armnn_py.layer_tests.invalid import InvalidLayer, invalid
from armnn_py.layer_tests.sizes import at_size
from armnn_py.layer_tests.sizes.sizer import Sizer
from armnn_py.layers.quantize import DequantizeDescriptor, QuantizeDescriptor

_PER_AXIS_SHAPES: tuple[Shape, ...] = ((19,), (4, 4), (3, 17, 5), (8, 3, 3, 16), (2, 3, 2, 5, 4))
# With the axis of their channels: dense layers, convolutions, a depthwise one, a vocabulary, and an image.
_MODELS_PER_AXIS: tuple[tuple[Shape, int], ...] = (
    ((1000, 768), 0), ((300, 4099), 1), ((256, 3, 3, 128), 0), ((64, 7, 7, 3), 0), ((1280, 320, 1, 1), 0),
    ((1, 3, 3, 1152), 3), ((70_001, 16), 0), ((2, 24, 56, 56), 1),
)  # fmt: skip


@cases_for(QuantizeDescriptor, DequantizeDescriptor)
def quantize_cases(descriptor_class: type[Descriptor]) -> Iterator[Case]:
    descriptor = descriptor_class()
    for source, target in product(descriptor_class.input_types, descriptor_class.output_types):
        yield from _per_tensor(descriptor, source, target)
        if DataType.QSymmS8 in (source, target):
            yield from _per_axis(descriptor, source, target)


def _per_tensor(descriptor: Descriptor, source: DataType, target: DataType) -> Iterator[Case]:
    # The tiny scale gives nothing but zeros in Float16.
    names = [name for name in QUANTIZATIONS if name != "qtiny" or DataType.Float16 not in (source, target)]
    if source.is_float and target.is_float:
        names = ["qunit"]
    deck = Dealer(f"{descriptor.layer_type}-{source}-{target}").deck(names)
    grid = [(shape, "mixed", next(deck)) for shape in (*((length,) for length in LENGTHS), *RANKS, LARGE)]
    for name in names:
        grid.append((every_value(source).shape, "exhaustive", name) if source.bits <= 16 else ((8191,), "mixed", name))
    if source.is_float and target.is_quantized:
        grid += product([(SHORT,), (LONGEST_TAILS,)], STEP_AIMS, ["qexact", "qsame"])
        grid.append(((LONGEST_TAILS,), "nan", "qsame"))

    for shape, aim, name in grid:
        scales = QUANTIZATIONS[name]
        infos = quantized(shape, source, *scales[:2]), quantized(shape, target, *scales[2:])
        yield _case(descriptor, *infos, aim, name)


def _per_axis(descriptor: Descriptor, source: DataType, target: DataType) -> Iterator[Case]:
    for shape in _PER_AXIS_SHAPES:
        for axis in range(len(shape)):
            yield _case(descriptor, *_along(axis, shape, source, target), "mixed", f"axis{axis}")
    if source.is_float or target.is_float:
        for shape, axis in _MODELS_PER_AXIS:
            infos = _along(axis, shape, source, target)
            yield _case(descriptor, *infos, "mixed", f"axis{axis}", words=("sized", "model"), suite=2)


def _along(axis: int, shape: Shape, source: DataType, target: DataType) -> tuple[TensorInfo, TensorInfo]:
    def side(data_type: DataType, order: int) -> TensorInfo:
        is_per_axis = data_type is DataType.QSymmS8
        return _with_scales(shape, axis, order) if is_per_axis else quantized(shape, data_type, 0.25, 120)

    return side(source, 1), side(target, -1)


@cache
def _with_scales(shape: Shape, axis: int, order: int) -> TensorInfo:
    """Every third scale is a power of two, where ties must follow the declared rule. The others' period is a prime."""
    scales = [2.0 ** -(index % 4) if index % 3 == 0 else 0.11 + 0.07 * (index % 251) for index in range(shape[axis])]
    return TensorInfo(shape, DataType.QSymmS8, scales=tuple(scales[::order]), quantization_dim=axis)


def _case(
    descriptor: Descriptor,
    source: TensorInfo,
    target: TensorInfo,
    aim: str,
    quantization: str,
    words: tuple[str, ...] = (),
    suite: int = 1,
) -> Case:
    types = f"{source.data_type}-to-{target.data_type}"
    name = "-".join([descriptor.layer_type, types, *words, dims(source.shape), aim, quantization])

    def data() -> list[Array]:
        if aim == "exhaustive":
            values = every_value(source.data_type)
            return [without_nan(values) if target.data_type.is_quantized else values]
        return [values_in_steps(Entropy(name), source, target, aim)]

    return Case(name, descriptor, WorkloadInfo((source,), (target,)), data, suite=suite)


_EIGHT_BITS = (DataType.QAsymmS8, DataType.QAsymmU8)


@at_size(
    QuantizeDescriptor,
    strength=3,
    foremost=[DataType.Float32],
    data_type=[DataType.Float32, DataType.Float16, *_EIGHT_BITS],
    to=_EIGHT_BITS,
)
@at_size(DequantizeDescriptor, strength=3, foremost=[DataType.QAsymmS8, DataType.Float16], to=[DataType.Float32])
def any_size(pick: Sizer, descriptor_class: type[Descriptor], data_type: DataType, to: DataType) -> Sketch:
    shape, name = pick.shape(), pick("quantization", ("qcoarser", "qhalved", "qshifted"))
    source, target = (
        quantized(shape, data_type, *QUANTIZATIONS[name][:2]),
        quantized(shape, to, *QUANTIZATIONS[name][2:]),
    )

    def data(entropy: Entropy) -> list[Array]:
        return [repeating(entropy, source, lambda run: values_in_steps(entropy, run, target, "mixed"))]

    return Sketch(descriptor_class(), [source], [target], data, ["mixed", name])


@fuzz_targets_for(QuantizeDescriptor, DequantizeDescriptor)
def quantize_targets(descriptor_class: type[Descriptor]) -> Iterator[FuzzTarget]:
    layer = descriptor_class.layer_type
    for source, target in product(descriptor_class.input_types, descriptor_class.output_types):
        name = f"{layer}-{source}-to-{target}-fuzz"
        yield FuzzTarget(name, layer, source, target, _drawn_case(name, descriptor_class(), source, target), 8)


@st.composite
def _drawn_case(draw: st.DrawFn, name: str, descriptor: Descriptor, source: DataType, target: DataType) -> Case:
    shape = (*draw(st.lists(st.integers(1, 4), max_size=4)), draw(st.integers(1, 70)))
    infos = list(draw(quantized_pairs((shape, source), (shape, target))))
    for index, info in enumerate(infos):
        if info.data_type is DataType.QSymmS8 and draw(st.booleans()):
            axis = draw(st.integers(0, len(shape) - 1))
            scales = info.scale * Entropy(draw(seeds)).integers(2, 16, (shape[axis],)) / 8
            infos[index] = TensorInfo(shape, info.data_type, scales=tuple(scales), quantization_dim=axis)
    values = values_in_steps(Entropy(draw(seeds)), infos[0], infos[1], draw(st.sampled_from(["mixed", *STEP_AIMS])))
    return Case(name, descriptor, WorkloadInfo((infos[0],), (infos[1],)), [values])


@invalid_layers_for(QuantizeDescriptor, DequantizeDescriptor)
def invalid_quantize(descriptor_class: type[Descriptor]) -> Iterator[InvalidLayer]:
    target = TensorInfo((4,), next(iter(descriptor_class.output_types)))
    yield invalid("inputs[0].data_type", descriptor_class(), [TensorInfo((4,), DataType.Signed32)], [target])
