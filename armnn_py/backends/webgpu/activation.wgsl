struct Layer {
    a: u32,
    b: u32,
}

fn activate(bits: u32) -> u32 {
    let x = as_float(bits);
    let a = as_float(launch.layer.a);
    let b = as_float(launch.layer.b);
    switch FUNCTION {
        case Sigmoid: { return sigmoid(bits); }
        case TanH: { return as_bits(a * as_float(hyperbolic_tangent(as_bits(b * x)))); }
        case Linear: { return as_bits(a * x + b); }
        case ReLu: { return greater(bits, 0u); }
        case BoundedReLu: { return lesser(greater(bits, launch.layer.b), launch.layer.a); }
        case SoftReLu: { return softplus(bits); }
        case LeakyReLu: { return select(bits, as_bits(a * x), is_below_zero(bits)); }
        case Abs: { return magnitude(bits); }
        case Sqrt: { return to_float32(square_root(from_float32(bits))); }
        case Square: { return as_bits(x * x); }
        case Elu: { return select(bits, as_bits(a * (as_float(exponential(bits)) - 1.0)), is_below_zero(bits)); }
        case HardSwish: { return as_bits(x * as_float(divided(as_bits(limited(bits, 3.0) + 3.0), as_bits(6.0)))); }
        case Gelu, default: { return as_bits(x * normal_share(bits)); }
    }
}

fn work(index: u32) {
    result[index] = activate(source[index]);
}
