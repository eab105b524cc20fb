"""Where a convolution's elements lie. Steps count elements, so one kernel serves every layout."""

from typing import NamedTuple


class Axis(NamedTuple):
    extent: int
    size: int
    stride: int
    pad_before: int
    dilation: int
    positions: int
    """The extent of the output, also if the convolution is transposed."""
    source_step: int
    weights_step: int


class Geometry(NamedTuple):
    group_inputs: int
    outputs: int
    group_outputs: int
    sample_size: int
    """Of the input."""
    source_step: int
    """From one channel to the next, as is `target_step`."""
    target_step: int
    input_step: int
    """From one input channel of the weights to the next, as `output_step` is for their output channels."""
    output_step: int
    axes: tuple[Axis, ...]
    is_transposed: bool
