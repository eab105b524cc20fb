"""Softmax, LogSoftmax, and the normalisations of rows, on a CPU's vectors."""

from armnn_py.backends.opencl.plan import Handles, Plan
from armnn_py.backends.opencl.strided import View
from armnn_py.backends.opencl.tuned import floats

_LANES = 8
_LAYERS = ("Softmax", "LogSoftmax", "LayerNormalization", "RmsNormalization", "L2Normalization")  # as in rows.cl


def launch(
    plan: Plan, layer: str, inputs: Handles, outputs: Handles, length: int, inner: int, parameter: float
) -> bool:
    """False if the kernel does not fit. The source is [outer, length, inner]. `parameter` is beta or epsilon."""
    source, *factors = map(View.of, inputs)
    if len(outputs) > 1 or not floats.suits(plan, [*inputs, *outputs]):
        return False
    if not all(each.broadcast(source.shape).repeats_one_row(length) for each in factors):
        return False
    outer, is_along = source.info.num_elements // length // inner, inner == 1 and length >= _LANES
    items = outer if is_along else -(-outer // _LANES) if inner == 1 else outer * -(-inner // _LANES)
    with floats.standing_in(plan, [*inputs, *outputs]) as (*buffers, target):
        numbers = len(factors), _LAYERS.index(layer), parameter, outer, length, inner, is_along
        plan.launch("tuned/rows", "normalize_rows", items, *(buffers * 3)[:3], target, *numbers, group_size=1)
    return True
