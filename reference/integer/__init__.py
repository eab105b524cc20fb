"""Quantized layers as a definition computes them in integers, which gives each element one answer.

Each definition has a folder of rules. docs/reference/integer-rules.md says what they compute.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from armnn_py.core.conventions import IntegerRules, operations_of
from armnn_py.core.data_types import Array
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.discovery import modules_in
from armnn_py.core.layer_type import LayerType
from armnn_py.core.registry import Registry
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.block_scales import is_scaled
from armnn_py.layers.clamp import clamp_of
from armnn_py.reference.expectation import Expectation, exactly
from armnn_py.reference.integer.steps import Steps, by_reciprocal

_NOT_ARITHMETIC = ("ArgMinMax", "Cast", "Dequantize", "Rank", "Shape")
_SELECTING = ("Concat", "Max", "Maximum", "Min", "Minimum", "Update")
_TOSA_MODES = (IntegerRules.TOSA, IntegerRules.TOSADoubleRounding)


class NoRuleError(Exception):
    """The definition does not cover this form of the layer. The text completes "it has no rule for"."""


class Rules(Registry[LayerType, Array | Expectation]):
    def of(self, *descriptors: type[Descriptor]) -> Callable[[Any], Any]:
        """Marks `rule(descriptor, inputs, info, steps)`, which gives the stored output or raises NoRuleError."""
        return self.under(*(each.layer_type for each in descriptors))


TFLITE, TOSA = Rules(), Rules()


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise NoRuleError(otherwise)


def steps_of(definition: IntegerRules) -> Steps:
    if definition in _TOSA_MODES:
        return Steps(rounds_once=definition is IntegerRules.TOSA, average=by_reciprocal)
    return Steps(rounds_once=definition is not IntegerRules.TFLite)


@cache
def _rules_of(definition: IntegerRules) -> Rules:
    folder, rules = ("tosa", TOSA) if definition in _TOSA_MODES else ("tflite", TFLITE)
    modules_in(f"{__name__}.{folder}")
    return rules


def requantizes(info: WorkloadInfo) -> bool:
    tensors = info.input_infos + info.output_infos
    return len({(each.scale, each.offset) for each in tensors if each.data_type.is_quantized}) > 1


def needs_rule(descriptor: Descriptor, info: WorkloadInfo) -> bool:
    """Whether the layer rounds to or from a quantized type. Any other has one answer already, or has block scales."""
    if is_scaled(descriptor) or not any(each.is_quantized for each in info.data_types):
        return False
    selects = any(each in _SELECTING for each in (descriptor.layer_type, *operations_of(descriptor)))
    if selects and not (requantizes(info) or clamp_of(descriptor)):
        return False
    return not (descriptor._keeps_quantization or descriptor.layer_type in _NOT_ARITHMETIC)


def by_rule(
    descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo, definition: IntegerRules, steps: Steps
) -> Expectation:
    rules = _rules_of(definition)
    require(descriptor.layer_type in rules, descriptor.layer_type)
    found = rules[descriptor.layer_type](descriptor, inputs, info, steps)
    return found if isinstance(found, Expectation) else exactly(found)
