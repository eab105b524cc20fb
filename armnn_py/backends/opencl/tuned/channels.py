"""BatchNormalization on a CPU's vectors, and the normalisations that first find its statistics in their source.

The source is [outer, channels, inner].
"""

import numpy as np
import pyopencl as cl

from armnn_py.backends.opencl.plan import Handles, Plan
from armnn_py.backends.opencl.tuned import floats
from armnn_py.backends.opencl.tuned.reducing import reduce_rows

_PIECE, _PIXELS = 2048, 8  # for a work item: elements, and enough pixels to repay the roots of their channels


def launch_batch(plan: Plan, handles: Handles, channels: int, inner: int, eps: float) -> bool:
    """False if the kernel does not suit the tensors."""
    if not floats.suits(plan, handles):
        return False
    with floats.standing_in(plan, handles) as buffers:
        _normalize(plan, buffers, 1, handles[0].info.num_elements, channels, inner, eps)
    return True


def launch_groups(
    plan: Plan, handles: Handles, channels: int, inner: int, members: int, eps: float, *shared: float
) -> bool:
    """Each sample has statistics for each run of `members` channels. False if the kernels do not suit the tensors.

    The scale and the bias are among the handles, or else they are `shared` by all channels.
    """
    if not floats.suits(plan, handles):
        return False
    samples, count = handles[0].info.shape[0], handles[0].info.num_elements
    pixels, groups = count // samples // channels, samples * channels // members

    def statistic(operation: str, source: cl.Buffer, centres: cl.Buffer | None = None) -> cl.Buffer:
        """For each channel of each sample, that of its group."""
        found = plan.device.allocate(4 * samples * channels)
        if inner == pixels:
            reduce_rows(plan, operation, source, found, (groups, members * pixels, 1), centres, members)
            return found
        reduce_rows(plan, operation, source, found, (samples, pixels, channels), centres)
        if members == 1:
            return found
        merged = plan.device.allocate(found.size)
        reduce_rows(plan, "Mean", found, merged, (groups, members, 1), copies=members)
        return merged

    with floats.standing_in(plan, handles) as (source, *factors, target):
        scale, bias = factors or (plan.device.upload(np.full(channels, each, np.float32)) for each in shared)
        mean = statistic("Mean", source)
        buffers = [source, mean, statistic("Variance", source, mean), bias, scale, target]
        _normalize(plan, buffers, samples, count, channels, inner, eps)
    return True


def _normalize(
    plan: Plan, buffers: list[cl.Buffer], samples: int, count: int, channels: int, inner: int, eps: float
) -> None:
    length = channels if inner == 1 else inner
    rows, run = count // samples // length, max(-(-_PIECE // length), _PIXELS if inner == 1 else 1)
    arguments = *buffers, rows, run, length, channels, inner == 1, eps
    plan.launch("tuned/curves", "normalize_channels", samples * -(-rows // run), *arguments, group_size=1)
