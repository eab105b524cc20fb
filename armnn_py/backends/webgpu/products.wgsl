// A convolution of `source` with the weights in `second`, plus the bias in `third`. Every element is found by its
// strides, whatever the layout.
struct Layer {
    window: Window,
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
    let in_plane = index % layer.result_channel_step;
    let position = position_of(layer.window, planes / layer.outputs * layer.result_channel_step + in_plane);
    let reach = reach_at(layer.window, position.xyz, layer.window.dilation);

    let box = vec4(layer.group_inputs, reach.taps);
    let strides = vec4(layer.source_channel_step, layer.window.source_step);
    let steps = strides * vec4(1u, layer.window.dilation);
    let first_input = channel / layer.group_outputs * layer.group_inputs;
    let corner = position.w * layer.sample_size + dot(vec4(first_input, reach.first_element), strides);
    let first_weight = channel * layer.filter_step + dot(vec4(0u, reach.first_tap), layer.weight_steps);

    var total = as_float(resumed(index, 0u));
    var tap = first_tap_of_pass(box);
    for (var term = launch.first_term; term < min(volume(box), launch.end_term); term++) {
        let weight = second[first_weight + dot(tap, layer.weight_steps)];
        total += as_float(source[corner + dot(tap, steps)]) * as_float(weight);
        tap = next_tap(tap, box);
    }
    carry(index, as_bits(total));
    if layer.has_bias != 0u {
        total += as_float(third[channel]);
    }
    result[index] = as_bits(total);
}
