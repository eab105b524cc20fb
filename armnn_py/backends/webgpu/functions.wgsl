// Elementary functions from Float32 bits to Float32 bits. WGSL's own `log` and `tanh` are only near in absolute terms,
// and none of its functions promises anything for infinity or NaN.

const LN_2 = 0.693147180559945;
const ROOT_2 = 1.414213562373095;
const ROOT_PI = 1.772453850905516;

fn divided(x: u32, y: u32) -> u32 { return to_float32(quotient(from_float32(x), from_float32(y))); }

// Keeps the sign, and makes NaN the limit.
fn limited(x: u32, limit: f32) -> f32 { return as_float((x & SIGN) | min(magnitude(x), as_bits(limit))); }

fn exponential(x: u32) -> u32 {
    let doublings = limited(x, 128.0) * (1.0 / LN_2);
    let whole = round(doublings);
    let rest = (doublings - whole) * LN_2;
    let series = 1.0 + rest * (1.0 + rest * (1.0 / 2 + rest * (1.0 / 6 + rest * (1.0 / 24
        + rest * (1.0 / 120 + rest * (1.0 / 720 + rest * (1.0 / 5040)))))));
    var scaled = from_float32(as_bits(series));
    scaled.exponent += i32(whole);
    return select(to_float32(scaled), x, is_nan(x));
}

// For x from -0.3 to 1, by the series of 2 atanh(x / (2 + x)).
fn log_of_one_plus(x: f32) -> f32 {
    let ratio = as_float(divided(as_bits(x), as_bits(2.0 + x)));
    let square = ratio * ratio;
    return ratio * (2.0 + square * (2.0 / 3 + square * (2.0 / 5 + square * (2.0 / 7 + square * (2.0 / 9
        + square * (2.0 / 11 + square * (2.0 / 13 + square * (2.0 / 15))))))));
}

// Of the magnitude.
fn logarithm(x: u32) -> u32 {
    let size = from_float32(magnitude(x));
    let doublings = size.exponent + 31 + i32(size.digits > u32(ROOT_2 * 0x1p31));
    let near_one = as_float(to_float32(Real(false, size.digits, size.exponent - doublings, false)));
    let finite = as_bits(f32(doublings) * LN_2 + log_of_one_plus(near_one - 1.0));
    return select(select(finite, SIGN | INFINITE, size.digits == 0u), magnitude(x), magnitude(x) >= INFINITE);
}

// As C's `pow`.
fn power(base: u32, exponent: u32) -> u32 {
    if base == ONE || magnitude(exponent) == 0u || (magnitude(base) == ONE && magnitude(exponent) == INFINITE) {
        return ONE;
    }
    let y = from_float32(exponent);
    // The digits from the units down. Nothing below 1 is whole here.
    let low_digits = select(y.digits << u32(clamp(31 + y.exponent, 0, 31)), 0u, y.exponent > 0);
    let is_whole = y.exponent >= -31 && magnitude(low_digits) == 0u;
    if is_nan(exponent) || (is_below_zero(base) && magnitude(base) != INFINITE && !is_whole) {
        return NOT_A_NUMBER;
    }
    let size = exponential(to_float32(product(y, from_float32(logarithm(base)))));
    return size | select(0u, base & low_digits & SIGN, is_whole);
}

fn sigmoid(x: u32) -> u32 {
    let small = exponential(x | SIGN);
    return divided(select(ONE, small, x >= SIGN), as_bits(1.0 + as_float(small)));
}

fn softplus(x: u32) -> u32 {
    return as_bits(as_float(greater(x, 0u)) + log_of_one_plus(as_float(exponential(x | SIGN))));
}

fn hyperbolic_tangent(x: u32) -> u32 {
    let size = limited(magnitude(x), 16.0);
    let square = size * size;
    let series = size * (1.0 - square * (1.0 / 3 - square * (2.0 / 15
        - square * (17.0 / 315 - square * (62.0 / 2835)))));
    let small = as_float(exponential(as_bits(-2.0 * size)));
    let ratio = divided(as_bits(1.0 - small), as_bits(1.0 + small));
    return select(select(ratio, as_bits(series), size < 0.25) | (x & SIGN), x, is_nan(x));
}

// The share of a normal distribution below x: by the series of erf near 0, and the continued fraction of erfc beyond.
fn normal_share(x: u32) -> f32 {
    let z = limited(x, 16.0) * (1.0 / ROOT_2);
    let size = abs(z);
    if size < 1.0 {
        var series = 0.0;
        for (var n = 11.0; n > 0.0; n -= 1.0) {
            series = -z * z / n * (1.0 / (2.0 * n + 1.0) + series);
        }
        return 0.5 + z * (1.0 + series) * (1.0 / ROOT_PI);
    }
    var fraction = size;
    for (var n = 48.0; n > 0.0; n -= 1.0) {
        fraction = size + 0.5 * n / fraction;
    }
    let tail = as_float(exponential(as_bits(-z * z))) * (0.5 / ROOT_PI) / fraction;
    return select(1.0 - tail, tail, z < 0.0);
}
