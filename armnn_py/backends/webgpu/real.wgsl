// Floating point in integers. WGSL leaves open how f32 rounds, whether it keeps subnormals, and what becomes of
// infinity and NaN, and its division may be 2.5 ulps off. These give the same bits on every device.

// ±digits × 2^exponent. The top digit is set unless all are 0, and a low one stands for anything dropped.
struct Real {
    negative: bool,
    digits: u32,
    exponent: i32,
    is_nan: bool,
}

// Infinity is a number so large that no few operations bring it back in range.
const INFINITE_EXPONENT = 65536;

fn real(negative: bool, digits: u32, exponent: i32, not_a_number: bool) -> Real {
    let shift = 31u - firstLeadingBit(digits | 1u);
    return Real(negative, digits << shift, select(exponent - i32(shift), -32, digits == 0u), not_a_number);
}

fn is_infinite(x: Real) -> bool { return x.exponent > INFINITE_EXPONENT / 16; }

fn is_float(format: Format) -> bool { return format.fraction_bits != 0u; }

fn bias(format: Format) -> i32 { return (1i << (format.bits - format.fraction_bits - 2u)) - 1; }

fn infinity(format: Format) -> u32 { return u32(2 * bias(format) + 1) << format.fraction_bits; }

fn from_integer(whole: i32) -> Real {
    return real(whole < 0, select(u32(whole), 0u - u32(whole), whole < 0), 0, false);
}

fn from_float(bits: u32, format: Format) -> Real {
    let sign_bit = 1u << (format.bits - 1u);
    let size = bits & (sign_bit - 1u);
    let field = max(size >> format.fraction_bits, 1u);
    let digits = size - ((field - 1u) << format.fraction_bits);
    let scale = i32(field) - bias(format) - i32(format.fraction_bits);
    let exponent = select(scale, INFINITE_EXPONENT, size >= infinity(format));
    return real(bits >= sign_bit, digits, exponent, size > infinity(format));
}

fn from_float32(bits: u32) -> Real { return from_float(bits, FLOAT32); }

// To nearest, ties to even. With `saturates`, a finite value stays finite.
fn to_float(x: Real, format: Format, saturates: bool) -> u32 {
    let field = x.exponent + 31 + bias(format);
    let shift = 30u - format.fraction_bits + u32(max(1 - field, 0));
    let halves = select(x.digits >> min(shift, 31u), 0u, shift > 31u);
    let breaks_tie = (halves << min(shift, 31u)) != x.digits || (halves & 2u) != 0u;
    let rounded = (halves + u32(breaks_tie)) >> 1u;
    // The leading digit, and any carry, add to the exponent's field.
    let size = (u32(clamp(field - 1, 0, 2 * bias(format))) << format.fraction_bits) + rounded;
    let limit = infinity(format) - u32(saturates && !is_infinite(x));
    let quiet_nan = infinity(format) | (1u << (format.fraction_bits - 1u));
    let unsigned_bits = select(select(min(size, limit), 0u, x.digits == 0u), quiet_nan, x.is_nan);
    return unsigned_bits | (u32(x.negative) << (format.bits - 1u));
}

fn to_float32(x: Real) -> u32 { return to_float(x, FLOAT32, false); }

// Toward zero, or to nearest with ties away from it. It saturates, and NaN gives 0.
fn to_integer(x: Real, to_nearest: bool) -> i32 {
    let halves = select(x.digits >> u32(clamp(-1 - x.exponent, 0, 31)), 0u, x.exponent < -32);
    let size = select((halves >> 1u) + (halves & u32(to_nearest)), SIGN, x.exponent >= 0);
    return select(bitcast<i32>(select(min(size, SIGN - 1u), 0u - size, x.negative)), 0, x.is_nan);
}

fn product(x: Real, y: Real) -> Real {
    let a = vec2(x.digits & 0xFFFFu, x.digits >> 16u);
    let b = vec2(y.digits & 0xFFFFu, y.digits >> 16u);
    let lower = a.y * b.x + ((a.x * b.x) >> 16u);
    let upper = a.x * b.y + (lower & 0xFFFFu);
    let digits = (a.y * b.y + (lower >> 16u) + (upper >> 16u)) | u32(x.digits * y.digits != 0u);
    let undefined = digits == 0u && (is_infinite(x) || is_infinite(y));
    return real(x.negative != y.negative, digits, x.exponent + y.exponent + 32, x.is_nan || y.is_nan || undefined);
}

// Long division, a byte at a time. The divisor has no more than a Float32's 24 digits.
fn quotient(x: Real, y: Real) -> Real {
    let divisor = max(y.digits >> 8u, 1u);
    var state = vec2(x.digits / divisor, x.digits % divisor);
    state = divided_further(divided_further(divided_further(state, divisor, 8u), divisor, 8u), divisor, 7u);
    let by_zero = y.digits == 0u;
    let digits = select(state.x | u32(state.y != 0u), 1u, by_zero);
    let exponent = select(x.exponent - y.exponent - 31, INFINITE_EXPONENT, by_zero);
    let undefined = (by_zero && x.digits == 0u) || (is_infinite(x) && is_infinite(y));
    return real(x.negative != y.negative, digits, exponent, x.is_nan || y.is_nan || undefined);
}

// The state is the quotient so far, and the remainder.
fn divided_further(state: vec2<u32>, divisor: u32, places: u32) -> vec2<u32> {
    let rest = state.y << places;
    let next = rest / divisor;
    return vec2((state.x << places) + next, rest - next * divisor);
}

// Digit by digit, as on paper.
fn square_root(x: Real) -> Real {
    let odd = x.exponent & 1;
    var radicand = x.digits >> u32(odd);
    var root = 0u;
    var rest = 0u;
    for (var place = 0; place < 28; place++) {
        rest = (rest << 2u) | (radicand >> 30u);
        radicand <<= 2u;
        let trial = (root << 2u) | 1u;
        root = (root << 1u) | u32(rest >= trial);
        rest -= select(0u, trial, rest >= trial);
    }
    let undefined = x.negative && x.digits != 0u;
    return real(x.negative, root | u32(rest != 0u), (x.exponent + odd - 24) >> 1u, x.is_nan || undefined);
}
