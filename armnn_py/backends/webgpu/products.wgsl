// A convolution of `source` with the weights in `second`, plus the bias in `third`. Every element is found by its
// strides, whatever the layout.
struct Layer {
    width: Window,
    height: Window,
    depth: Window,
    weight_steps: vec4<u32>,  // input channel, width, height, depth
    filter_step: u32,
    group_inputs: u32,
    group_outputs: u32,
    outputs: u32,
    sample_size: u32,
    source_channel_step: u32,
    result_channel_step: u32,
    has_bias: u32,
}

fn work(index: u32) {
    let layer = launch.layer;
    let planes = index / layer.result_channel_step;
    let channel = planes % layer.outputs;
    let column = planes / layer.outputs * layer.result_channel_step + index % layer.result_channel_step;
    let row = column / layer.width.positions;
    let slice = row / layer.height.positions;
    let x = reach(layer.width, column % layer.width.positions, layer.width.dilation);
    let y = reach(layer.height, row % layer.height.positions, layer.height.dilation);
    let z = reach(layer.depth, slice % layer.depth.positions, layer.depth.dilation);

    let box = vec4(layer.group_inputs, x.taps, y.taps, z.taps);
    let strides = vec4(layer.source_channel_step, layer.width.source_step, layer.height.source_step, layer.depth.source_step);
    let steps = strides * vec4(1u, layer.width.dilation, layer.height.dilation, layer.depth.dilation);
    let first = vec4(channel / layer.group_outputs * layer.group_inputs, x.first_element, y.first_element, z.first_element);
    let corner = slice / layer.depth.positions * layer.sample_size + dot(first, strides);
    let first_weight = channel * layer.filter_step + dot(vec4(0u, x.first_tap, y.first_tap, z.first_tap), layer.weight_steps);

    var total = as_float(resumed(index, 0u));
    var tap = first_tap_of_pass(box);
    for (var term = launch.first_term; term < min(volume(box), launch.end_term); term++) {
        total += as_float(source[corner + dot(tap, steps)]) * as_float(second[first_weight + dot(tap, layer.weight_steps)]);
        tap = next_tap(tap, box);
    }
    carry(index, as_bits(total));
    if layer.has_bias != 0u {
        total += as_float(third[channel]);
    }
    result[index] = as_bits(total);
}
