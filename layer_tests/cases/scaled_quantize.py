"""Quantize and Dequantize with block scales."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from armnn_py.core.data_types import Array, DataType, Shape
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.cases import invalid_layers_for
from armnn_py.layer_tests.data import recipes
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.hard_values import every_value, nearest, stepped
from armnn_py.layer_tests.data.recipes import RECIPES, WORD, Blocked, Recipe, finite_values, in_order, signs
from armnn_py.layer_tests.families import Picker, Sketch, family
from armnn_py.layer_tests.invalid import InvalidLayer, invalid
from armnn_py.layer_tests.sizes import at_size
from armnn_py.layer_tests.sizes.sizer import Sizer
from armnn_py.layers.block_scales import Operand, Scaling
from armnn_py.layers.quantize import DequantizeDescriptor, QuantizeDescriptor, Recoding, ScaleRule
from armnn_py.reference.block_scales import tensor_scale_of
from armnn_py.reference.rounding import to_float64

_Plan = tuple[ScaleRule, str, bool]  # with the filling, and whether the last block is partial
_GIVEN = ScaleRule.Given
_OF_GIVEN, _OF_CHOSEN = ("plain", "ties", "saturating"), ("plain", "ties", "outlier", "zeroblock", "thresholds")


def _quantize_plans(recipe: Recipe, real_type: DataType) -> list[_Plan]:
    """A backend may have only one rule, or take only whole blocks. Each of those meets every kind of block."""
    plans = [(rule, "mixed", False) for rule in (_GIVEN, *recipe.rules)]
    plans += [(_GIVEN, "plain", True), (_GIVEN, "ties", True), (_GIVEN, "saturating", True)]
    for rule in recipe.rules[:1]:
        plans += [(rule, "thresholds", True), (rule, "outlier", True), (rule, "zeroblock", False)]
        plans += [(rule, "nonfinite", False), *[(rule, "far", False)] * (real_type is not DataType.Float16)]
    return plans


def _dequantize_plans(recipe: Recipe) -> list[_Plan]:
    others = ["zeroblock", "nanscale" if recipe.scales else "negative"]
    return [(_GIVEN, "codes", False), (_GIVEN, "plain", False), *((_GIVEN, each, True) for each in others)]


def blockscaled(
    pick: Picker, descriptor_class: type[Recoding], data_type: DataType, recipe: Recipe, to: DataType | None = None
) -> Sketch:
    rule, filling, is_partial = pick("plan", _dequantize_plans(recipe) if to else _quantize_plans(recipe, data_type))
    # ONNX allows blocks of any size.
    size = pick("block size", (*recipe.block_sizes, 24, 3) if len(recipe.block_sizes) > 1 else recipe.block_sizes)
    whole = pick("blocks", (1, 2, 3) if size > 64 else (2, 3, 4, 5)) * (size or 16)
    length = whole + is_partial * pick.between(1, (size or 16) - 1)
    others = [(), (5,), (7,), (9,), (2, 3), (3, 1, 2)] if filling in _OF_GIVEN else [(13,), (16,), (3, 5), (2, 3, 2)]
    rest = pick("other axes", others)
    axes: Shape = pick("axes", ((-1,), (-1,), (-1,), (0,)))
    shape = (*rest, length) if axes == (-1,) else (length, *rest)
    if recipe.has_tiles and pick("tiles", (False, False, True)):
        shape, axes = (2 * size - 100 * is_partial, min(length, 2 * size + 9)), (0, 1)
    elif not size and filling not in ("mixed", "codes", "nonfinite") and pick("per tensor", (False, True)):
        axes = tuple(range(len(shape)))
    return _sketch(Blocked.picked(pick, recipe, to or data_type, shape, size, axes), rule, filling, bool(to))


def _register_recipes() -> None:
    for recipe in RECIPES:
        for real in recipe.real_types:
            count = len(_quantize_plans(recipe, real))
            family(QuantizeDescriptor, cases=count, suite=2, data_type=[real], recipe=[recipe])(blockscaled)
        kernels: dict[str, Any] = {"data_type": [recipe.elements], "recipe": [recipe], "to": recipe.real_types}
        family(DequantizeDescriptor, cases=len(_dequantize_plans(recipe)), suite=2, **kernels)(blockscaled)


def _sketch(tensor: Blocked, rule: ScaleRule, filling: str, dequantizes: bool) -> Sketch:
    real, scaling = TensorInfo(tensor.shape, tensor.real_type), tensor.recipe.scaling
    if dequantizes:
        descriptor = DequantizeDescriptor(scaling=scaling, block_size=tensor.block_size)
        words = [*tensor.words, filling]
        return Sketch(descriptor, in_order(tensor.infos), [real], lambda each: _stored(each, tensor, filling), words)

    tensor = replace(tensor, zero_type=tensor.recipe.elements)
    quantize = QuantizeDescriptor(scaling=scaling, block_size=tensor.block_size, scale_rule=rule)
    inputs, outputs = tensor.infos._replace(elements=real), [tensor.infos.elements]
    if quantize._chooses_scales:
        quantize = replace(quantize, block_axes=tensor.axes)
        inputs, outputs = inputs._replace(scales=None), in_order(tensor.infos)[:2]
    make = _under_chosen_scales if quantize._chooses_scales else _under_given_scales
    words = [*tensor.words, rule.lower(), filling]
    return Sketch(quantize, in_order(inputs), outputs, lambda each: in_order(make(each, tensor, filling)), words)


def _stored(entropy: Entropy, tensor: Blocked, filling: str) -> list[Array]:
    operand = tensor.filled(entropy, filling)
    if filling == "codes":
        codes = every_value(tensor.recipe.elements)
        order = entropy.uniform((operand.elements.size,)).argsort(kind="stable") % len(codes)
        operand = operand._replace(elements=codes[order].reshape(tensor.shape))
        if operand.scales is not None and tensor.scale_type.bits == 8:
            # A third come from the type's whole range, and one is its least.
            sizes = np.abs(every_value(tensor.scale_type))
            places = entropy.integers(0, len(sizes) - 1, tensor.counts)
            places.flat[-1] = tensor.scale_type.format.has_sign
            operand = operand._replace(scales=np.where(tensor.some_blocks(entropy), sizes[places], operand.scales))
    return in_order(operand)


def _kinds(entropy: Entropy, tensor: Blocked, filling: str, mixed: tuple[str, ...]) -> Array:
    """A filling for each block. The first has values that are not 0."""
    if filling == "mixed":
        return np.resize(np.array(mixed), tensor.counts)
    is_rare = filling in ("zeroblock", "nonfinite", "far")
    return np.where(tensor.some_blocks(entropy) if is_rare else np.ones(tensor.counts, bool), filling, "plain")


def _steps(entropy: Entropy, tensor: Blocked, has_ties: Array, reach: float) -> Array:
    """Of every size up to `reach`, which matters for floats. Some blocks lie halfway between the elements' values."""
    values = finite_values(tensor.recipe.elements)
    values = values - values[len(values) // 2] * (values[0] == 0)
    values = values[np.abs(values) <= reach]
    lower = entropy.integers(0, len(values) - 2, tensor.shape)
    shares = np.where(tensor.spread(has_ties), 0.5, entropy.uniform(tensor.shape))
    return np.asarray(values[lower] + shares * np.diff(values)[lower])


def _real(entropy: Entropy, tensor: Blocked, values: Array, is_nudged: Array) -> Array:
    """Stored, with a third of the nudged ones at the next value up, and a third at the next one down."""
    stored = nearest(values, tensor.real_type)
    nudges = entropy.integers(-1, 1, tensor.shape) * (is_nudged & (stored != 0) & np.isfinite(stored))
    return stepped(stored, nudges, tensor.real_type)


def _under_given_scales(entropy: Entropy, tensor: Blocked, filling: str) -> Operand[Array]:
    kinds = _kinds(entropy, tensor, filling, _OF_GIVEN)
    has_ties = kinds == "ties"
    units = np.where(has_ties, tensor.units(entropy, exact=True), tensor.units(entropy))
    operand = tensor.scales(entropy, 8 * units, exact=bool(has_ties.any()))
    steps = _steps(entropy, tensor, has_ties, np.inf)
    beyond = np.ldexp(signs(entropy, tensor.shape) * tensor.top, entropy.integers(0, 6, tensor.shape) ** 2)
    saturates = tensor.spread(kinds == "saturating") & (entropy.uniform(tensor.shape) < 0.5)
    steps = np.where(saturates, beyond * (1 + entropy.uniform(tensor.shape)), steps)
    steps.flat[0] = tensor.top / 2  # so that zeros never pass
    assert operand.scales is not None
    values = steps * tensor.spread(to_float64(operand.scales)) * tensor_scale_of(operand)
    return operand._replace(
        elements=_real(entropy, tensor, values.clip(*tensor.real_type.limits), _ties(tensor, kinds))
    )


def _under_chosen_scales(entropy: Entropy, tensor: Blocked, filling: str) -> Operand[Array]:
    kinds, peaks = _kinds(entropy, tensor, filling, _OF_CHOSEN), tensor.spots(entropy)
    power, form = 2.0 ** int(np.log2(tensor.top)), tensor.recipe.elements.format
    is_exact = (kinds == "ties") | (kinds == "thresholds")
    units = 8 * np.where(is_exact, tensor.units(entropy, exact=True), tensor.units(entropy))
    common = tensor.scales(entropy, units, exact=bool(is_exact.any())).tensor_scale
    # Powers of two reach the ends of Float32. Other scales then saturate, or are subnormal.
    far = (-126, -118, -60, 60, 100) if tensor.scale_type is DataType.Float8E8M0 else (-9, 3)
    far = (-60, 60) if tensor.scale_type.bits > 8 else far
    units = np.ldexp(units, np.resize(far, tensor.counts) * (kinds == "far"))

    # Each rule goes on to the next scale at one of these.
    thresholds = np.array([power, tensor.top, power * (2 - form.epsilon / 2) if form.exponent_bits else power])
    peak = np.where(kinds == "thresholds", thresholds[entropy.integers(0, 2, tensor.counts)], tensor.top)
    peak = np.where(kinds == "nonfinite", np.resize([np.inf, np.nan], tensor.counts), peak)
    steps = _steps(entropy, tensor, kinds == "ties", power) * tensor.spread(np.where(kinds == "outlier", 2.0**-7, 1))
    steps = np.where(peaks, tensor.spread(peak) * signs(entropy, tensor.shape), steps)
    values = np.where(tensor.spread(kinds == "zeroblock"), 0.0, steps * tensor.spread(units))
    is_nudged = np.where(peaks, tensor.spread(kinds == "thresholds"), _ties(tensor, kinds))
    return Operand(_real(entropy, tensor, values, is_nudged), tensor_scale=common)


def _ties(tensor: Blocked, kinds: Array) -> Array:
    return tensor.spread(kinds == "ties")


_TOKENS = {"tokens": [{"shape": shape} for shape in ((1, 14336), (77, 4096), (512, 2048))]}


def at_any_size(
    pick: Sizer, descriptor_class: type[Recoding], data_type: DataType, recipe: Recipe, to: DataType | None = None
) -> Sketch:
    """An extent counts blocks or elements, so that either can pass a limit."""
    size = recipe.block_sizes[0]
    shape: Shape = pick.given.get("shape") or (pick.extent("rows"), pick.extent("length"))
    if "shape" not in pick.given and shape[1] < 64:
        shape = shape[0], shape[1] * min(size or 16, 16) * 2
    rule = _GIVEN if to else pick("rule", (*recipe.rules[:1], _GIVEN))
    tensor = Blocked(recipe, to or data_type, shape, size, (-1,), recipe.elements)
    made = _sketch(tensor, rule, "plain" if to else "mixed", bool(to))
    return made._replace(words=[WORD, *made.words])


def _register_sizes() -> None:
    for recipe, real in ((recipes.MXFP8, "BFloat16"), (recipes.NVFP4, "BFloat16"), (recipes.UINT4, "Float32")):
        options: dict[str, Any] = {"strength": 0, "named": _TOKENS, "recipe": [recipe]}
        at_size(QuantizeDescriptor, data_type=[DataType(real)], **options)(at_any_size)
        at_size(DequantizeDescriptor, data_type=[recipe.elements], to=[DataType(real)], **options)(at_any_size)


_register_recipes()
_register_sizes()


@invalid_layers_for(QuantizeDescriptor, DequantizeDescriptor)
def invalid_scales(descriptor_class: type[Recoding]) -> Iterator[InvalidLayer]:
    shape, counts = (2, 40), (2, 2)
    elements, scaled = TensorInfo(shape, DataType.Float8E4M3FN), descriptor_class(scaling=Scaling.Scales, block_size=32)
    source, target = (shape, elements) if descriptor_class is QuantizeDescriptor else (elements, shape)
    with_zeros = replace(scaled, scaling=Scaling.ScalesAndZeroPoints)
    yield invalid("inputs", scaled, [source], [target])
    yield invalid("block_size", descriptor_class(block_size=32), [source], [target])
    yield invalid("inputs[1].shape[1]", scaled, [source, (2, 3)], [target])
    yield invalid("inputs[1].data_type", scaled, [source, TensorInfo(counts, DataType.Signed32)], [target])
    yield invalid("inputs[2]", with_zeros, [source, counts, counts], [target])
    yield invalid(
        "inputs[2].shape", replace(scaled, scaling=Scaling.ScalesAndTensorScale), [source, counts, (2,)], [target]
    )
    if isinstance(scaled, QuantizeDescriptor):
        choosing = replace(scaled, scale_rule=ScaleRule.Floor)
        yield invalid("outputs", choosing, [source], [target])
        yield invalid("block_axes", replace(choosing, block_axes=(1, -1)), [source], [target, counts])
        yield invalid("outputs[0].data_type", choosing, [source], [TensorInfo(shape, DataType.QSymmS4), counts])
