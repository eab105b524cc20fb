"""Looks for conventions under which a wrong output would pass. One case is never enough to advise any."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from armnn_py.core.conventions import DEFAULTS, CastRounding, Conventions, QuantizeTies, as_arguments
from armnn_py.core.data_types import FLOAT_TYPES, SMALL_FLOAT_TYPES, Array, DataType, bits_of
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.judging.case import Case, passes_on_zeros
from armnn_py.judging.comparison import Comparison
from armnn_py.judging.diagnosis.evidence import DESCRIBES, EXPLAINS, Finding, is_large, sample
from armnn_py.judging.measures import Measures, measures
from armnn_py.layers.attention import AttentionDescriptor
from armnn_py.layers.block_scales import is_scaled
from armnn_py.layers.cast import CASTS
from armnn_py.layers.convolution import ConvolutionDescriptor
from armnn_py.layers.matmul import BatchMatMulDescriptor
from armnn_py.layers.weighted import WeightedDescriptor
from armnn_py.reference import evaluate
from armnn_py.reference.cast import TO_WHOLE
from armnn_py.reference.expectation import Expectation, facing
from armnn_py.reference.float_mode import ieee_arithmetic
from armnn_py.reference.rounding import round_half_away, to_float64

Setting = tuple[str, str | int]
Settings = Mapping[str, str | int]

# The narrowest come first.
HABITS: dict[str, tuple[str | int, ...]] = {
    "nan_in_max": ("Either",),
    "cast_rounding": ("TowardZero", "HalfEven", "HalfAway", "Floor"),
    "cast_saturates": (False,),
    "flush_in_casts": (True,),
    "zeros_in_masked_rows": (False,),
    "quantize_ties": ("HalfAway", "HalfEven", "Either"),
    "fixed_point_requantization": (True,),
    "flush_subnormals": (True,),
    "approximate_activations": (True,),
    "rounds_each_step": (True,),
    "convolution": ("Winograd", "FFT"),
    "accumulator_bits": (13,),
    "operands": ("BFloat16x3", "TFloat32", "Float16", "BFloat16"),
    "accumulator": ("Float16", "BFloat16"),
}
SETTINGS = [(name, value) for name, values in HABITS.items() for value in values]
_ALSO_ALLOWED_BY: dict[Setting, set[Setting]] = {
    ("quantize_ties", "HalfAway"): {("quantize_ties", "Either")},
    ("quantize_ties", "HalfEven"): {("quantize_ties", "Either")},
    ("rounds_each_step", True): {("accumulator", "Float16"), ("accumulator", "BFloat16")},
    ("operands", "TFloat32"): {("operands", "BFloat16")},
}
_REPLACING = ("cast_rounding", "quantize_ties")
WIDENING_SUMS = ("rounds_each_step", "convolution", "accumulator_bits", "operands", "accumulator")
_SPOILED_BY_OVERFLOW = {"Float16", "BFloat16x3", "Winograd", "FFT"}
_ALLOWING_GROSS_ERRORS = ("zeros_in_masked_rows", "accumulator")
_SLIGHT = 16  # ranges. A 16-bit accumulator is off by thousands.
_FEWEST_TELLING_ZEROS = 8


class Fit(NamedTuple):
    settings: Settings
    """On top of what the backend declares."""
    is_sharp: bool
    """Whether the case would then still reject zeros and a lost term."""


def allows(chosen: Settings, needed: Settings) -> bool:
    return all(not chosen.items().isdisjoint({each, *_ALSO_ALLOWED_BY.get(each, ())}) for each in needed.items())


def width(settings: Settings) -> int:
    """Any one setting is wider than all the narrower ones together."""
    return sum(1 << SETTINGS.index(each) for each in settings.items())


def consistent_with(settings: Settings) -> str:
    return f"consistent with {as_arguments(sorted(settings.items(), key=SETTINGS.index))}"


def findings_of(fits: Sequence[Fit]) -> Iterator[Finding]:
    for settings, is_sharp in fits[:1]:
        if is_sharp:  # a narrow accumulator's bound is still wide enough to hide many other faults
            yield Finding(consistent_with(settings), DESCRIBES if "accumulator" in settings else EXPLAINS)


def sum_length(case: Case, found: Measures) -> int:
    """The terms of the sum behind each output element, or 1 if there is none."""
    if case.layer_type == "InstanceNormalization":
        return found.extents["height"] * found.extents["width"]
    names = ["channels", "shape[-1]"] if case.layer_type == "L2Normalization" else ["terms", "row length", "taps"]
    return next((found.extents[name] for name in names if name in found.extents), 1)


def _source_type(case: Case) -> DataType:
    """That of the first input, or the one that its elements are scaled to."""
    source = case.info.input_infos[0].data_type
    return case.info.output_infos[0].data_type if is_scaled(case.descriptor) and source not in FLOAT_TYPES else source


def can_matter(name: str, case: Case) -> bool:
    if case._is_graph:  # conventions are declared for layers, so only a layer's own cases can show one
        return False
    descriptor, types = case.descriptor, case.info.data_types
    source, target = _source_type(case), case.info.output_infos[0].data_type
    if isinstance(descriptor, CASTS):
        to_integer = not target.is_float and target is not DataType.Boolean
        return {
            "cast_rounding": to_integer and source.is_float,
            "cast_saturates": to_integer,
            "flush_in_casts": source.is_float and not to_integer,
        }.get(name, False)
    has_floats = any(each.is_float for each in types)
    only_multiplies = isinstance(descriptor, WeightedDescriptor | BatchMatMulDescriptor)
    factors = case.info.input_infos[:2]
    return {
        "nan_in_max": source.is_float and not only_multiplies,
        "zeros_in_masked_rows": isinstance(descriptor, AttentionDescriptor),
        "quantize_ties": target.is_quantized,
        "fixed_point_requantization": source.is_quantized,
        "flush_subnormals": has_floats,
        "approximate_activations": not only_multiplies,
        "rounds_each_step": source.is_float and source is not DataType.Float32,
        "convolution": source.is_float and isinstance(descriptor, ConvolutionDescriptor),
        "accumulator_bits": only_multiplies and all(each.data_type in SMALL_FLOAT_TYPES for each in factors),
        "operands": factors[0].data_type is DataType.Float32 and len(factors) > 1,
        "accumulator": source.is_float,
    }.get(name, False)


@ieee_arithmetic()
def fits_of(case: Case, declared: Conventions, comparisons: Sequence[Comparison]) -> list[Fit]:
    """The narrowest first."""
    return _Search(case, declared, comparisons).fits()


class _Search:
    def __init__(self, case: Case, declared: Conventions, comparisons: Sequence[Comparison]) -> None:
        self.case, self.declared, self.comparisons = case, declared, comparisons
        self._tried: dict[frozenset[Setting], bool] = {frozenset(): False}
        self._sharp: dict[frozenset[Setting], bool] = {}

    def fits(self) -> list[Fit]:
        """Each trial is a run of the reference, so the widest settings come first: they rule most failures out."""
        choices = self._choices()
        if not choices or all(map(_is_blank, self.comparisons)):
            return []
        narrow = {name: values for name, values in choices.items() if name != "accumulator"}
        if is_large(self.case) and any(map(_is_gross, self.comparisons)):
            narrow, choices = (
                {name: each[name] for name in each if name in _ALLOWING_GROSS_ERRORS} for each in (narrow, choices)
            )
        if widest := self._widest(narrow):
            singles = narrow if is_large(self.case) else choices
        elif widest := self._widest(choices):
            singles = {"accumulator": choices["accumulator"]}
        else:
            return []
        found: list[Settings] = []
        for single in ({name: value} for name, values in singles.items() for value in values):
            if not any(allows(single, each) for each in found) and self._passes(single):
                found.append(single)
        untried = choices.get("accumulator", ()) if found and "accumulator" not in singles else ()
        # Two narrow settings may do for one wide one, as where Winograd's tiles are multiplied in TFloat32.
        if not found or (width(found[0]) >= width({"operands": "BFloat16"}) and not is_large(self.case)):
            least = dict(self._pared(widest, choices))
            others = (least | {name: value} for name in least for value in choices[name])
            for each in others:
                found += [each] * (each not in found and self._passes(each))
        fits = [Fit(each, self._sharp[frozenset(each.items())]) for each in sorted(found, key=width)]
        # A large case is spared the trial of what is wider than a setting that fits.
        return fits + [Fit({"accumulator": value}, False) for value in untried]

    def _choices(self) -> dict[str, list[str | int]]:
        """What is declared already is not widened further: a backend is held to it."""
        source = _source_type(self.case)
        choices = {}
        for name, values in HABITS.items():
            now = getattr(self.declared, name)
            is_open = now == DEFAULTS[name] or name in (*_REPLACING, "nan_in_max")
            if is_open and now != "Either" and can_matter(name, self.case):
                choices[name] = [value for value in values if value != now]
        if self.declared.accumulator_bits and can_matter("accumulator_bits", self.case):
            choices.pop("accumulator", None)
        if "accumulator" in choices and source in (DataType.Float16, DataType.BFloat16):
            choices["accumulator"] = [str(source)]
        elif self.declared.operands != DEFAULTS["operands"]:  # it would only undo the precision that was declared
            choices.pop("accumulator", None)
        return choices

    def _widest(self, choices: Mapping[str, Sequence[str | int]]) -> Settings | None:
        """No one value of a field allows what all the others do."""
        is_thorough = "cast_rounding" in choices or not is_large(self.case) or not self._is_finite
        for back in (2, 1, 3, 4) if is_thorough else (2, 1):
            trial = {name: values[-min(back, len(values))] for name, values in choices.items()}
            if "quantize_ties" in trial:
                trial["quantize_ties"] = "Either"
            if self._passes(trial):
                return trial
        return None

    @property
    def _is_finite(self) -> bool:
        return all(np.isfinite(each.actual[each.wrong]).all() for each in self.comparisons)

    def _pared(self, settings: Settings, choices: Mapping[str, Sequence[str | int]]) -> Settings:
        for name in reversed(list(settings)):
            without = {other: value for other, value in settings.items() if other != name}
            settings = next(filter(self._passes, [without, *(without | {name: value} for value in choices[name])]))
        return settings

    def _passes(self, settings: Settings) -> bool:
        if (key := frozenset(settings.items())) not in self._tried:
            changes: Any = settings
            case, outputs = self.case, [each.actual for each in self.comparisons]
            found = evaluate(case.descriptor, case.inputs, case.info, replace(self.declared, **changes))
            expected = facing(outputs, found)
            pairs = zip(expected, self.comparisons, strict=True)
            self._tried[key] = all(each.accepted.contains(given.actual).all() for each, given in pairs)
            self._sharp[key] = self._tried[key] and self._is_sharp(settings, expected)
        return self._tried[key]

    def _is_sharp(self, settings: Settings, expected: Sequence[Expectation]) -> bool:
        if passes_on_zeros(self.case, expected) or self._only_overflows(settings, expected):
            return False
        is_narrowed = "accumulator" in settings and _source_type(self.case) is DataType.Float32
        if is_narrowed and all(map(_is_slight, self.comparisons)):
            return False
        if settings.keys().isdisjoint(WIDENING_SUMS) or self._with_lost_terms is None:
            return True
        changed = rejected = 0
        for each, value, given in zip(expected, self._with_lost_terms, self.comparisons, strict=True):
            differs = bits_of(value) != bits_of(given.expected.value)
            changed += int(differs.sum())
            rejected += int((differs & ~each.accepted.contains(value)).sum())
        return 2 * rejected >= changed > 0

    def _only_overflows(self, settings: Settings, expected: Sequence[Expectation]) -> bool:
        """That a setting leaves the wrong elements unspecified is no sign that a kernel works that way."""
        if _SPOILED_BY_OVERFLOW.isdisjoint({*settings.values()} - {_source_type(self.case)}):
            return False
        pairs = zip(expected, self.comparisons, strict=True)
        return not any((given.wrong & ~each.accepted.unspecified).any() for each, given in pairs)

    @cached_property
    def _with_lost_terms(self) -> list[Array] | None:
        """The outputs once about one term of each sum is zero. None if the layer has no sums."""
        case, info = self.case, self.case.info.input_infos[0]
        if (terms := sum_length(case, measures(case.descriptor, case.info))) < 2:
            return None
        source, zero = case.inputs[0].copy(), np.asarray(info.offset).astype(info.data_type.dtype)
        if len(present := np.flatnonzero(source != zero)):
            source.flat[present[np.random.default_rng(0).integers(len(present), size=-(-len(present) // terms))]] = zero
        inputs = source, *case.inputs[1:]
        try:
            case.descriptor.validate_values(inputs, case.info)
        except InvalidArgumentError:
            return None
        return [each.value for each in evaluate(case.descriptor, inputs, case.info, self.declared)]


def _is_blank(comparison: Comparison) -> bool:
    """Zeros where no float underflows are no matter of precision, whatever a wide bound makes of them."""
    actual, expected = to_float64(sample(comparison.actual)), to_float64(sample(comparison.expected.value))
    return not actual.any() and int((np.abs(expected) > 2**-10).sum()) >= _FEWEST_TELLING_ZEROS


def _is_slight(comparison: Comparison) -> bool:
    """Whether the wrong elements lie so near their ranges that far more than 16 bits must have been kept."""
    wrong, accepted = sample(np.flatnonzero(comparison.wrong)), comparison.expected.accepted
    actual, low, high = (to_float64(each.flat[wrong]) for each in (comparison.actual, accepted.low, accepted.high))
    return bool((np.abs(actual - low) <= _SLIGHT * (high - low + np.abs(low) * 2**-23)).all())


def _is_gross(comparison: Comparison) -> bool:
    """Whether the wrong floats are commonly off by much of a typical value, as few conventions allow."""
    if not comparison.wrong_count or comparison.actual.dtype.kind in "biu":
        return False
    sizes = np.abs(to_float64(sample(comparison.expected.value)))
    wrong = sample(np.flatnonzero(comparison.wrong))
    errors = np.abs(to_float64(comparison.actual.flat[wrong]) - to_float64(comparison.expected.value.flat[wrong]))
    return bool(
        np.isfinite(sizes).all() and np.isfinite(errors).all() and np.median(errors) > sizes.mean() / 4 > 2**-10
    )


def is_exact(comparison: Comparison) -> bool:
    """An exact zero may have either sign."""
    accepted = comparison.expected.accepted
    low, high = (bits_of(sample(end, 256)) for end in (accepted.low, accepted.high))
    return bool(2 * np.count_nonzero(low == high) > np.count_nonzero(high))


@ieee_arithmetic()
def ruled_out_by(case: Case, comparison: Comparison) -> list[Setting]:
    """The settings under which an output that passed would fail. Only those that replace a rule can do that."""
    target, accepted = case.info.output_infos[0], comparison.expected.accepted
    if can_matter(name := "cast_rounding", case):
        steps, offset = to_float64(sample(case.inputs[0])), 0
        rules = {str(mode): TO_WHOLE[mode] for mode in CastRounding}
    elif can_matter(name := "quantize_ties", case) and (real := comparison.expected.real) is not None:
        steps, offset = sample(real) / sample(np.broadcast_to(target.scale_array, real.shape)), target.offset
        steps[steps % 1 != 0.5] = np.nan
        rules = {str(QuantizeTies.HalfAway): round_half_away, str(QuantizeTies.HalfEven): np.rint}
    else:
        return []
    low, high = (to_float64(sample(end)) for end in (accepted.low, accepted.high))
    decided = (low == high) & ~np.isnan(steps) & ~sample(np.broadcast_to(accepted.unspecified, target.shape))
    lowest, highest = map(float, target.data_type.limits)
    steps, low = steps[decided], low[decided]
    return [(name, mode) for mode, rule in rules.items() if ((rule(steps) + offset).clip(lowest, highest) != low).any()]
