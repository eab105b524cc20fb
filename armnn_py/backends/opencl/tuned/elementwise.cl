// Float32 elementwise layers for a CPU. A work item takes one piece of a row, eight elements at a time.

#include "tuned/lanes.cl"
#include "tuned/pieces.cl"

// In the order of the host's lists.
enum { Linear, ReLu, BoundedReLu, LeakyReLu, HardSwish };
enum { Add, Sub, Mul, Div, Maximum, Minimum, SqDiff, Power, Prelu };

// GREATER and LESSER give their second operand for a NaN, as fmax and fmin do in the general kernel.
INLINED float8 bounded(float8 x, float8 low, float8 high) {
    float8 raised = GREATER(x, low);
    return LESSER(raised, high);
}

kernel void activate_floats(global const float *source, global float *target, long count, long function,
                            float a, float b) {
    long begin = get_global_id(0) * PIECE, end = LESSER(begin + PIECE, count);
#define MAP(formula)                                    \
    for (long at = begin; at < end; at += 8) {          \
        float8 x = load_some(source + at, end - at, 1); \
        store_some(target + at, end - at, 1, formula);  \
    }                                                   \
    break
    switch (function) {
        case Linear: MAP(a * x + b);
        case ReLu: MAP(GREATER(x, (float8)0.0f));
        case BoundedReLu: MAP(bounded(x, b, a));
        case LeakyReLu: MAP(IS_NEGATIVE(as_uint8(x)) ? a * x : x);
        default: MAP(x * (bounded(x + 3.0f, 0.0f, 6.0f) / 6.0f));
    }
}

// pow is slow, and networks mostly take squares and cubes.
INLINED float8 power_of(float8 x, float8 y, bool is_one_exponent) {
    if (is_one_exponent && y.s0 == 2.0f) return x * x;
    if (is_one_exponent && y.s0 == 3.0f) return x * x * x;
    return pow(as_compared(x), as_compared(y));  // PoCL's goes wrong on a subnormal when it flushes
}

// Extents and strides start at the last axis, where a stride is 1, or 0 if the input repeats.
kernel void combine_floats(global const float *first, global const float *second, global float *target, long operation,
                           long8 extents, long8 first_strides, long8 second_strides) {
    long length, start = piece_of(extents.s0, &length);
    first += locate(start, 0, extents, first_strides);
    second += locate(start, 0, extents, second_strides);
    target += start;
    long first_step = first_strides.s0 != 0, second_step = second_strides.s0 != 0;
#define COMBINE(formula)                                                           \
    for (long at = 0; at < length; at += 8) {                                      \
        float8 x = load_some(first + at * first_step, length - at, first_step);    \
        float8 y = load_some(second + at * second_step, length - at, second_step); \
        store_some(target + at, length - at, 1, formula);                          \
    }                                                                              \
    break
    switch (operation) {
        case Add: COMBINE(x + y);
        case Sub: COMBINE(x - y);
        case Mul: COMBINE(x * y);
        case Div: COMBINE(x / y);
        case Maximum: COMBINE(as_compared(x > y | y != y ? x : y));  // a number beats a NaN, as in the general kernel
        case Minimum: COMBINE(as_compared(x < y | y != y ? x : y));
        case SqDiff: COMBINE((x - y) * (x - y));
        case Power: COMBINE(power_of(x, y, !second_step));
        default: COMBINE(IS_NEGATIVE(as_uint8(x)) ? x * y : x);
    }
}
