"""Softmax, LogSoftmax, LayerNormalization and RmsNormalization, with one read and one write of each element."""

from armnn_py.backends.opencl.plan import Handles, Plan
from armnn_py.backends.opencl.strided import View
from armnn_py.backends.opencl.tuned.gpu.vectors import (
    LOADS_FOR_AN_ELEMENT,
    lanes_in,
    launch_groups,
    power_of_two_within,
    takes,
)
from armnn_py.core.data_types import FLOAT_TYPES

_GROUP_SIZE, _LARGEST_GROUP = 128, 256
_SHARE = 64  # bytes of a row for each work item, if the largest group allows
_SEGMENT = 64  # bytes that neighbouring work items should read together
_MOST_REGISTERS = 200  # that a work item fills with a long row
_STREAMED = 16  # elements that it takes at a time of the rest
_LAYERS = "Softmax", "LogSoftmax", "LayerNormalization", "RmsNormalization"  # as in rows.cl


def launch(
    plan: Plan, layer: str, inputs: Handles, outputs: Handles, length: int, inner: int, parameter: float
) -> bool:
    """The source is [outer, length, inner]. `parameter` is beta or epsilon."""
    source, *factors = map(View.of, inputs)
    count, data_type = source.info.num_elements, source.info.data_type
    if data_type not in FLOAT_TYPES or any(each.info.data_type is not data_type for each in (*inputs, outputs[0])):
        return False
    if not all(each.broadcast(source.shape).repeats_one_row(length) for each in factors):
        return False
    if not takes(plan, [source], LOADS_FOR_AN_ELEMENT * count):
        return False

    size, rows, lanes = source.item_size, count // length, lanes_in(source, length) if inner == 1 else 1
    # Peeling would leave a scale out of step with the vectors.
    if peels := inner == 1 and not factors and lanes < lanes_in(source) <= length // 4:
        lanes = lanes_in(source)
    vectors, neighbours = length // lanes, _SEGMENT // (lanes * size)
    share = _SHARE // 2 if inner == 1 and lanes < lanes_in(source) else _SHARE  # short vectors take more registers
    wanted = power_of_two_within(2 * -(-length * size // share) - 1)
    scale, bias, statistics = inputs[:2][-1], inputs[-1], outputs[1:] or [outputs[0]] * 2
    buffers = [each.buffer for each in (inputs[0], scale, bias, outputs[0], *statistics)]
    largest = min(_LARGEST_GROUP, power_of_two_within(plan.device.group_limit))
    while largest:
        team = min(max(wanted, neighbours), largest) if inner == 1 else min(wanted, max(largest // neighbours, 1))
        team = min(team, power_of_two_within(vectors))
        group = min(max(_GROUP_SIZE, team if inner == 1 else team * neighbours), largest)
        constants = {
            "LAYER": _LAYERS.index(layer),
            "TYPE": data_type.number,
            "ROWS": rows,
            "LENGTH": length,
            "INNER": inner,
            "GROUP": group,
            "TEAM": team,
            "LANES": lanes,
            "PEELS": peels,
            "HELD": min(-(-vectors // team), _MOST_REGISTERS // -(-lanes * size // 4)),
            "STREAMED": _STREAMED // lanes,
            "HAS_BETA": parameter != 1,
            "HAS_SCALE": len(factors) > 0,
            "HAS_BIAS": len(factors) > 1,
            "WITH_STATISTICS": len(outputs) > 1,
        }
        if launch_groups(plan, "rows", -(-rows * team // group), 8 * group, constants, *buffers, parameter, 0):
            return True
        largest = group // 2
    return False
