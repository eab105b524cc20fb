"""Constant, Debug and MemCopy."""

from collections.abc import Sequence

from armnn_py.backends.opencl.plan import Plan, launches
from armnn_py.core.handles import TensorHandle
from armnn_py.layers.copying import COPIES, CopyLike


@launches(*COPIES)
def copy(plan: Plan, descriptor: CopyLike, inputs: Sequence[TensorHandle], outputs: Sequence[TensorHandle]) -> None:
    plan.copy(inputs[0], outputs[0])
