"""Comparison and LogicalBinary."""

from collections.abc import Sequence
from math import prod

import numpy as np

from armnn_py.core.data_types import FLOAT_TYPES, Array, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.cases.broadcasts import (
    PATTERNS,
    SIZES,
    Shapes,
    picked_shapes,
    quantized_tensors,
    sized_shapes,
)
from armnn_py.layer_tests.data.domains import drawn_from, floats_at_an_end, special_floats
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.hard_values import nearest, stepped
from armnn_py.layer_tests.data.tensors import storing
from armnn_py.layer_tests.families import Picker, Sketch, family
from armnn_py.layer_tests.sizes import at_size
from armnn_py.layer_tests.sizes.sizer import Sizer
from armnn_py.layers.binary import (
    ComparisonDescriptor,
    ComparisonOperation,
    LogicalBinaryDescriptor,
    LogicalBinaryOperation,
)

_PATTERN_GROUPS = (*([each] for each in PATTERNS[:4]), PATTERNS[4:6], PATTERNS[6:])
# In the last two the scales are unrelated, so nothing but 0 is equal.
_QUANTIZATIONS = ("qsame", "qsame", "qshifted", "qexact", "qfitted", "qlopsided")
_XOR = LogicalBinaryOperation.LogicalXor
_LOWER = {ComparisonOperation.Greater: 1, ComparisonOperation.Less: 0, ComparisonOperation.NotEqual: 1}


def _candidates(entropy: Entropy, tensors: Sequence[TensorInfo]) -> list[Array]:
    """For each input, so few values that they often meet. The first is a middle one, and the second just below it."""
    data_type, steps = tensors[0].data_type, np.array([0, -1, 0, 0, 1])
    if data_type is DataType.Boolean:
        return [np.array([True, False])] * 2
    if data_type.is_quantized:
        coarser = max(each.scale for each in tensors)
        centres = np.rint(np.array([[0.7], [-2.2], [0.0]]) * (1 + entropy.uniform((3, 1)) / 4) / coarser) * coarser
        return [storing(np.append(centres + steps * each.scale, [-3, 2.5, 5]), each) for each in tensors]
    if data_type is DataType.Signed32:  # float32 cannot tell these neighbours apart, and the ends' difference overflows
        centres, others = np.array([[2.0**25], [-(2.0**29)]]), [0.0, -1.0, 1.0, 2.0**31 - 1, -(2.0**31)]
    else:
        centres, others = np.array([[0.7], [-2.2]]), [0.0, -0.0, -7.5, 11.0]
    near = stepped(nearest(centres * (1 + entropy.uniform((2, 1))), data_type), steps, data_type)
    return [np.append(near, nearest(np.array(others), data_type))] * 2


def _sketch(
    descriptor: Descriptor, data_type: DataType, shapes: Shapes, kind: str = "", lower: int | None = None
) -> Sketch:
    """The inputs start with equal values, unless one is to be `lower`. So even a short result holds a true."""
    sources = quantized_tensors(shapes, data_type, kind, (-4, 5), (-3, 2.5), (0, 1))[:2]

    def data(entropy: Entropy) -> list[Array]:
        pools = _candidates(entropy, sources)
        inputs = [drawn_from(entropy, pool, each.shape) for pool, each in zip(pools, sources, strict=True)]
        for side, values in enumerate(inputs):
            values.flat[0] = pools[side][int(side == lower)]
        return inputs

    return Sketch(descriptor, sources, [TensorInfo(shapes.output, DataType.Boolean)], data, [*shapes.words, kind])


@family(ComparisonDescriptor, cases=len(_PATTERN_GROUPS), operation=ComparisonOperation)
def broadcast(pick: Picker, _: type[Descriptor], operation: ComparisonOperation, data_type: DataType) -> Sketch:
    shapes = picked_shapes(pick, pick.among("pattern", _PATTERN_GROUPS))
    kinds = _QUANTIZATIONS[:4] if operation is ComparisonOperation.Equal else _QUANTIZATIONS
    kind = pick("quantization", kinds) if data_type.is_quantized else ""
    return _sketch(ComparisonDescriptor(operation=operation), data_type, shapes, kind, _LOWER.get(operation))


@family(ComparisonDescriptor, cases=2, operation=ComparisonOperation, data_type=FLOAT_TYPES)
def hard(pick: Picker, _: type[Descriptor], operation: ComparisonOperation, data_type: DataType) -> Sketch:
    """Every pair of some values, in inputs of one shape."""
    domain = pick("domain", ("tiny", "nonfinite"))

    def data(entropy: Entropy) -> list[Array]:
        pool = special_floats(data_type) if domain == "nonfinite" else floats_at_an_end(entropy, data_type, 10, domain)
        return list(np.meshgrid(*[np.append(pool, np.zeros(1, pool.dtype))] * 2))

    shapes = Shapes((11, 11), (11, 11), "same")
    return _sketch(ComparisonDescriptor(operation=operation), data_type, shapes, domain)._replace(data=data)


@family(ComparisonDescriptor, cases=3, operation=[ComparisonOperation.GreaterOrEqual])
def sizes(pick: Picker, _: type[Descriptor], operation: ComparisonOperation, data_type: DataType) -> Sketch:
    kind = "qsame" if data_type.is_quantized else ""
    return _sketch(ComparisonDescriptor(operation=operation), data_type, pick("shapes", SIZES[:3]), kind)


@family(LogicalBinaryDescriptor, cases=4 * len(PATTERNS) + len(SIZES), suite=2, operation=[_XOR])
@family(LogicalBinaryDescriptor, cases=4 * len(PATTERNS) + len(SIZES), operation=LogicalBinaryOperation._of_armnn())
def logical(pick: Picker, _: type[Descriptor], operation: LogicalBinaryOperation, data_type: DataType) -> Sketch:
    chosen = pick("shapes", (*PATTERNS * 4, *SIZES))
    shapes = chosen if isinstance(chosen, Shapes) else picked_shapes(pick, str(chosen))
    falsifies = operation is LogicalBinaryOperation.LogicalOr and pick("false scalar", (True, True, False))
    lower = int(shapes.pattern != "scalar_first") if falsifies else None
    if operation is _XOR:
        lower = pick("false side", (0, 1))
    return _sketch(LogicalBinaryDescriptor(operation=operation), data_type, shapes, lower=lower)


@at_size(
    ComparisonDescriptor,
    strength=3,
    operations={each: int(each is not ComparisonOperation.Equal) for each in ComparisonOperation},
    foremost=(DataType.Float32, DataType.Signed32),
)
def any_size(pick: Sizer, _: type[Descriptor], data_type: DataType, operation: ComparisonOperation) -> Sketch:
    descriptor, kind = ComparisonDescriptor(operation=operation), "qsame" * data_type.is_quantized
    return _sketch(descriptor, data_type, sized_shapes(pick), kind, _LOWER.get(operation))


@at_size(LogicalBinaryDescriptor, strength=1, operations={_XOR: 0})
@at_size(
    LogicalBinaryDescriptor,
    strength=2,
    operations=dict.fromkeys(LogicalBinaryOperation._of_armnn(), 0),
    foremost=[DataType.Boolean],
)
def any_mask(pick: Sizer, _: type[Descriptor], data_type: DataType, operation: LogicalBinaryOperation) -> Sketch:
    shapes = sized_shapes(pick)
    # A true scalar would decide every Or.
    lower = None if operation is LogicalBinaryOperation.LogicalAnd else int(prod(shapes.second) <= prod(shapes.first))
    return _sketch(LogicalBinaryDescriptor(operation=operation), data_type, shapes, lower=lower)
