"""The convolutions and the matrix products in every type, on a CPU's vectors.

The operands become floats once, a kernel for floats multiplies them, and the result is stored in its own type.
"""

from collections.abc import Sequence
from math import prod

import numpy as np
import pyopencl as cl

from armnn_py.backends.geometry import Axis, Geometry
from armnn_py.backends.opencl.plan import Handles, Plan
from armnn_py.backends.opencl.strided import View
from armnn_py.backends.opencl.tuned import floats
from armnn_py.core.data_types import Array

_FILE = "tuned/convolution"
_POSITIONS, _LANES, _HEADER, _PACKED_TERMS = 48, 16, 3, 16  # as in convolution.cl
_BAND = 4  # as in planes.cl
_NO_AXIS = Axis(1, 1, 1, 0, 1, 1, 0, 0)
_LARGEST_INDEX = 2**30  # the kernels count in `int`
_EXACT_TERMS = 256  # a float holds the sum of so many products of 8-bit steps
_MOST_GROWTH, _SMALL = 4, 2**20  # scratch memory must be small, or not dwarf the tensors


def launch(
    plan: Plan, geometry: Geometry, tensors: Sequence[View], scales: cl.Buffer, starts: Array, constants: Handles
) -> bool:
    """False if no kernel here fits the layer.

    `tensors` are the source, the weights, any bias, and the target. `scales` has the weights' and the bias's for
    each output channel. Each row of `starts` is one product: where its source, its weights and its target start.
    The weights are packed again only when one of `constants` has been written.
    """
    source, weights, *biases, target = tensors
    taps, multiplier = prod(axis.size for axis in geometry.axes), geometry.group_outputs
    if is_depthwise := geometry.group_inputs == 1 and multiplier < geometry.outputs:
        geometry = geometry._replace(group_outputs=geometry.outputs)  # each lane of a block reads its own channel
    has_planes = is_depthwise and geometry.axes[-1].source_step == 1
    # Channels that lie side by side are repeated, until each output channel has its own.
    repeats = multiplier if is_depthwise and not has_planes else 1
    matrices, chosen = np.unique(starts[:, 1], return_inverse=True)
    terms, groups = taps * geometry.group_inputs, geometry.outputs // geometry.group_outputs
    blocks = groups * -(-geometry.group_outputs // _LANES)
    block_size = _LANES * (_HEADER + terms)
    is_8_bit = source.info.data_type.bits == weights.info.data_type.bits == 8

    sizes = [each.info.num_elements for each in tensors]
    largest = max(len(matrices) * blocks * block_size, sizes[0] * repeats + _LANES, sizes[-1], starts.size)
    reaches = [
        each.pad_before + (each.positions + 8) * each.stride + each.size * each.dilation for each in geometry.axes
    ]
    if (
        max([largest, *reaches]) >= _LARGEST_INDEX
        or largest > _MOST_GROWTH * sum(sizes) + _SMALL
        or 4 * largest > plan.device.largest_buffer
        or (is_depthwise and is_8_bit and terms > _EXACT_TERMS)
    ):
        return False

    device, steps = plan.device, floats.decoded(plan, source, _FILE, in_steps=True, repeats=repeats)
    packed = device.allocate(4 * len(matrices) * blocks * block_size)
    offsets = np.ravel(sum(np.ix_(*(np.arange(axis.size) * axis.weights_step for axis in geometry.axes))))
    tables = (device.upload(each.astype(np.int32)) for each in (matrices, offsets))
    unit = source.info.scale if source.info.data_type.is_quantized else 1.0
    operands = *weights.tensor, *(biases or [weights])[0].tensor, bool(biases), scales, float(unit)
    items = len(matrices) * blocks * -(-terms // _PACKED_TERMS)
    plan.launch(
        _FILE, "pack", items, *operands, *tables, packed, terms, geometry[:8], group_size=1, when_written=constants
    )

    sums = floats.room_for(plan, target)
    if has_planes:
        bands = target.shape[0] * geometry.outputs * -(-geometry.axes[0].positions // _BAND)
        numbers = *geometry.axes, geometry.outputs, multiplier, sizes[0]
        plan.launch("tuned/planes", "convolve_planes", bands, steps, packed, sums, *numbers, group_size=1)
    else:
        products = np.stack([starts[:, 0], chosen * blocks * (_HEADER + terms), starts[:, 2]], -1).astype(np.int32)
        buffers = steps, device.upload(_zeros(geometry)), packed, sums, device.upload(products)
        axes = [axis._replace(source_step=axis.source_step * repeats) for axis in geometry.axes]
        channels = geometry._replace(sample_size=geometry.sample_size * repeats)[:8]
        samples = sizes[-1] // len(starts) // geometry.outputs // prod(axis.positions for axis in axes)
        periods = [axis.stride if geometry.is_transposed else 1 for axis in axes]
        phases = prod(min(period, axis.positions) for period, axis in zip(periods, axes, strict=True))
        positions = samples * prod(-(-axis.positions // period) for period, axis in zip(periods, axes, strict=True))
        strips, exact_terms = -(-positions // _POSITIONS), _EXACT_TERMS if is_8_bit else terms
        counts = samples, strips, phases, sizes[0] * repeats, exact_terms, geometry.is_transposed, is_depthwise
        arguments = *buffers, channels, *map(tuple, [*[_NO_AXIS] * 3, *axes][-3:]), counts
        plan.launch(_FILE, "convolve_tiles", len(starts) * phases * strips * blocks, *arguments, group_size=1)
    floats.encode(plan, sums, target, _FILE)
    return True


def _zeros(geometry: Geometry) -> Array:
    """What a tap in the padding reads."""
    is_padded = geometry.is_transposed or any(each.pad_before or each.pad_after for each in geometry.windows)
    if not is_padded:
        return np.zeros(1, np.float32)
    joined_taps = geometry.axes[-1].size if geometry.source_step == 1 else 1
    return np.zeros(joined_taps * geometry.group_inputs * geometry.source_step, np.float32)
