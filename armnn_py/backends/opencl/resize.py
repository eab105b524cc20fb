"""Resize."""

from math import gcd, prod

from armnn_py.backends.opencl.plan import Handles, Plan, launches
from armnn_py.backends.opencl.tuned import resize as tuned
from armnn_py.layers.resize import ResizeDescriptor, ResizeMethod, Sampling, samplings


@launches(ResizeDescriptor)
def resize(plan: Plan, descriptor: ResizeDescriptor, inputs: Handles, outputs: Handles) -> None:
    (source,), (target,) = inputs, outputs
    down, across = samplings(descriptor, source.info.shape)
    count, inner = target.info.num_elements, prod(target.info.shape[across.axis + 1 :])
    settings = _packed(down), _packed(across), inner, descriptor.method is ResizeMethod.Bilinear
    if not tuned.launch(plan, [source, target], *settings):
        plan.launch("resize", "resize", count, source, target, count, *settings, target.info.data_type.dtype.itemsize)


def _packed(sampling: Sampling) -> tuple[int, ...]:
    """In lowest terms, so that a weight which is exact takes only a division by a power of two."""
    common = gcd(sampling.span, sampling.steps)
    span, steps = sampling.span // common, sampling.steps // common
    start = int(2 * sampling.centre) * span + int(2 * sampling.shift) * steps
    return sampling.extent, sampling.positions, start, 2 * span, 2 * steps
