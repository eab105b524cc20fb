// Pools [outer, depth, height, width, inner]. A launch that FINISHES divides and stores, and the others leave Float32
// sums or maxima. If the source IS_POOLED by such launches, only the finishing is left.
struct Layer {
    window: Window,
    inner: u32,
    sample_size: u32,
    counts_padding: u32,
    source_offset: i32,
    source_scale: u32,
    result_offset: i32,
    result_scale: u32,
}

// As `load_steps`, in Float32 bits, which hold every such value exactly.
fn load_term(index: u32) -> u32 {
    if !is_float(SOURCE) {
        return as_bits(f32(load_integer(index) - launch.layer.source_offset));
    }
    if bias(SOURCE) == bias(FLOAT32) {
        return load_bits(index) << (32u - SOURCE.bits);
    }
    return to_float32(load_steps(index, 0));
}

fn pool(index: u32, corner: u32, box: vec4<u32>) -> u32 {
    let steps = vec4(launch.layer.window.source_step, 0u);
    var pooled = resumed(index, select(0u, SIGN | INFINITE, ALGORITHM == Max));
    var tap = first_tap_of_pass(box);
    for (var term = launch.first_term; term < min(volume(box), launch.end_term); term++) {
        let x = load_term(corner + dot(tap, steps));
        switch ALGORITHM {
            case Max: { pooled = greater(pooled, x); }
            case L2: { pooled = as_bits(as_float(pooled) + as_float(x) * as_float(x)); }
            default: { pooled = as_bits(as_float(pooled) + as_float(x)); }
        }
        tap = next_tap(tap, box);
    }
    carry(index, pooled);
    return pooled;
}

fn element(index: u32) -> u32 {
    let layer = launch.layer;
    let window = layer.window;
    let position = position_of(window, index / layer.inner);
    let reach = reach_at(window, position.xyz, vec3(1u));
    let box = vec4(reach.taps, 1u);

    var pooled: u32;
    if IS_POOLED {
        pooled = source[index];
    } else {
        let corner = position.w * layer.sample_size + dot(reach.first_element, window.source_step);
        pooled = pool(index, corner + index % layer.inner, box);
    }
    if !FINISHES {
        return pooled;
    }

    var value = from_float32(pooled);
    if ALGORITHM != Max {
        let with_padding = min(window.size, window.padded - position.xyz * window.stride);
        let counted = vec3<f32>(select(reach.taps, with_padding, vec3(layer.counts_padding != 0u)));
        value = quotient(value, from_float32(as_bits(counted.x * counted.y * counted.z)));
    }
    if ALGORITHM == L2 {
        value = square_root(value);
    }
    if volume(box) == 0u {  // wholly in padding
        value = from_integer(0);
    }
    if !is_float(RESULT) {
        value = product(value, from_float32(layer.source_scale));
    }
    return stored_real(value, layer.result_scale, layer.result_offset);
}
