// The views are those of the two inputs, with stride 0 where one repeats.

fn combine(first: u32, other: u32) -> u32 {
    let x = as_float(first);
    let y = as_float(other);
    switch OPERATION {
        case Add: { return as_bits(x + y); }
        case Div: { return divided(first, other); }
        case Maximum: { return greater(first, other); }
        case Minimum: { return lesser(first, other); }
        case Mul: { return as_bits(x * y); }
        case Sub: { return as_bits(x - y); }
        case SqDiff: { return as_bits((x - y) * (x - y)); }
        case Power: { return power(first, other); }
        case FloorDiv, default: { return as_bits(floor(as_float(divided(first, other)))); }
    }
}

fn work(index: u32) {
    let places = locate(index);
    result[index] = combine(source[places.x], second[places.y]);
}
