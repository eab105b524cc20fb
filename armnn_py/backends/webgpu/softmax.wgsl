// On [outer, length, inner]. `second` holds each row's maximum. A launch that SUMS gives each row's total of
// exponentials, and the next finds those in `third`.
struct Layer {
    length: u32,
    inner: u32,
    beta: f32,
}

fn shifted(index: u32, row: u32) -> f32 {
    return (as_float(source[index]) - as_float(second[row])) * launch.layer.beta;
}

fn total_of(row: u32) -> u32 {
    let layer = launch.layer;
    let first = row / layer.inner * layer.length * layer.inner + row % layer.inner;
    var total = as_float(resumed(row, 0u));
    for (var term = launch.first_term; term < min(layer.length, launch.end_term); term++) {
        total += as_float(exponential(as_bits(shifted(first + term * layer.inner, row))));
    }
    carry(row, as_bits(total));
    return as_bits(total);
}

fn work(index: u32) {
    let layer = launch.layer;
    let row = index / layer.inner / layer.length * layer.inner + index % layer.inner;
    if SUMS {
        result[index] = total_of(index);
    } else if TAKES_LOG {
        result[index] = as_bits(shifted(index, row) - as_float(logarithm(third[row])));
    } else {
        result[index] = divided(exponential(as_bits(shifted(index, row))), third[row]);
    }
}
