"""Faults in Select."""

import numpy as np

from armnn_py.core.data_types import FLOAT_TYPES, Array, DataType
from armnn_py.core.layer_type import LayerType
from armnn_py.specimens.call import Call
from armnn_py.specimens.variant import Condition, Fault

_LAYER = LayerType.Select


def _selects(*types: DataType) -> Condition:
    return lambda call: call.is_layer(_LAYER) and call.target.data_type in types


class SelectByArithmetic(Fault, when=_selects(*FLOAT_TYPES)):
    """Weights both sides by the condition, so an infinity or a NaN gets through from the other one."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        weight, x, y = (each.astype(np.float32) for each in inputs)
        return [self.encode(np.asarray(weight * x + (1 - weight) * y), call.target)]


class SelectByWayOfFloat(Fault, when=_selects(DataType.Signed32)):
    """Has only a Float32 kernel, and converts integers for it."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return [super().compute(call, *inputs)[0].astype(np.float32).astype(np.int32)]


class SelectSwapsForScalar(Fault, when=lambda call: call.is_layer(_LAYER) and call.inputs[1].num_elements == 1):
    """Passes a single x to the kernel for a single y, and does not negate the condition."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return super().compute(call, inputs[0], inputs[2], inputs[1])


class SelectRepeatsCondition(
    Fault, when=lambda call: call.is_layer(_LAYER) and call.source.num_elements < call.target.num_elements
):
    """Indexes a smaller condition modulo its size, which is right only if it lacks the leading axes."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return super().compute(call, np.resize(inputs[0], call.target.shape), *inputs[1:])


class SelectTailTakesY(
    Fault, when=lambda call: _selects(DataType.Float16)(call) and len({each.shape for each in call.inputs}) == 1
):
    """The Float16 kernel for equal shapes loads no condition after the last full vector."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        condition = inputs[0].copy()
        condition.flat[condition.size // 16 * 16 :] = False
        return super().compute(call, condition, *inputs[1:])
