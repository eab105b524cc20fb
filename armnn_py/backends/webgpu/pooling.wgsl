// Pools [outer, depth, height, width, inner]. A launch that FINISHES divides and stores, and the others leave Float32
// sums or maxima. If the source IS_POOLED by such launches, only the finishing is left.
struct Layer {
    width: Window,
    height: Window,
    depth: Window,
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
    let steps = vec4(launch.layer.width.source_step, launch.layer.height.source_step, launch.layer.depth.source_step, 0u);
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

fn counted(window: Window, position: u32, taps: u32) -> f32 {
    return f32(select(taps, min(window.size, window.padded - position * window.stride), launch.layer.counts_padding != 0u));
}

fn element(index: u32) -> u32 {
    let layer = launch.layer;
    let column = index / layer.inner;
    let row = column / layer.width.positions;
    let slice = row / layer.height.positions;
    let outer = slice / layer.depth.positions;
    let at = vec3(column, row, slice) - vec3(row, slice, outer) * vec3(layer.width.positions, layer.height.positions, layer.depth.positions);
    let x = reach(layer.width, at.x, 1u);
    let y = reach(layer.height, at.y, 1u);
    let z = reach(layer.depth, at.z, 1u);
    let box = vec4(x.taps, y.taps, z.taps, 1u);

    var pooled: u32;
    if IS_POOLED {
        pooled = source[index];
    } else {
        let corner = outer * layer.sample_size + z.first_element * layer.depth.source_step
            + y.first_element * layer.height.source_step + x.first_element * layer.width.source_step;
        pooled = pool(index, corner + (index - column * layer.inner), box);
    }
    if !FINISHES {
        return pooled;
    }

    var value = from_float32(pooled);
    if ALGORITHM != Max {
        let divisor = counted(layer.width, at.x, x.taps) * counted(layer.height, at.y, y.taps) * counted(layer.depth, at.z, z.taps);
        value = quotient(value, from_float32(as_bits(divisor)));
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
