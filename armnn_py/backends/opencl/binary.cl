#include "binary_formulas.cl"

// Unsigned, so that a result which is too large, and so unspecified, wraps.
long whole_power(long base, long exponent) {
    if (exponent < 0 && abs(base) != 1) return 0;
    ulong result = 1, square = base;
    for (ulong rest = abs(exponent); rest; rest >>= 1, square *= square) {
        if (rest & 1) result *= square;
    }
    return result;
}

long combine_integers(long operation, long x, long y) {
    switch (operation) {
        case Add: return x + y;
        case Div: return y ? x / y : 0;
        case Maximum: case LogicalOr: return max(x, y);
        case Minimum: case LogicalAnd: return min(x, y);
        case Mul: return x * y;
        case Sub: return x - y;
        case SqDiff: return whole_power(x - y, 2);
        case Power: return whole_power(x, y);
        case Mod: case Fmod: x = y ? x % y : 0; return operation == Mod ? SIGNED_AS(y, x) : x;
        case LogicalXor: return x != y;
        default: return y ? x / y - (x % y != 0 && (x < 0) != (y < 0)) : 0;
    }
}

// With a NaN, none of the three holds.
bool holds(long operation, bool less, bool equal, bool greater) {
    switch (operation) {
        case Equal: return equal;
        case Greater: return greater;
        case GreaterOrEqual: return greater || equal;
        case Less: return less;
        case LessOrEqual: return less || equal;
        default: return !equal;
    }
}

// Extents and strides start at the last axis. An input's stride is 0 where it repeats.
kernel void binary(INPUT(first), INPUT(second), OUTPUT(target), long count, long operation, long rank, long8 extents,
                   long8 first_strides, long8 second_strides) {
    long index = get_global_id(0);
    if (index >= count) return;
    long extent[] = EACH_OF(extents), first_stride[] = EACH_OF(first_strides), second_stride[] = EACH_OF(second_strides);
    long left = 0, right = 0;
    NOT_UNROLLED for (long axis = 0, rest = index; axis < rank; axis++) {
        long along = take_along(&rest, extent[axis]);
        left += along * first_stride[axis];
        right += along * second_stride[axis];
    }

    bool compares = operation >= Equal && operation <= NotEqual;
    if (first_type == Signed32 || first_type == Boolean) {
        long x = load_integer(first, left, first_type), y = load_integer(second, right, second_type);
        long result = compares ? holds(operation, x < y, x == y, x > y) : combine_integers(operation, x, y);
        store_integer(target, index, target_type, result);
    } else {
        float x = LOAD(first, left), y = LOAD(second, right);
        if (compares) store_integer(target, index, target_type, holds(operation, x < y, x == y, x > y));
        else STORE(target, index, combine_reals(operation, x, y));
    }
}

// Without `writes_sum`, the host passes the target in the place of the sum.
kernel void add_mul_add(INPUT(first), INPUT(second), INPUT(multiplier), INPUT(addend), OUTPUT(sum), OUTPUT(target),
                        long count, long channels, long writes_sum) {
    long index = get_global_id(0), channel = index % channels;
    if (index >= count) return;
    float total = LOAD(first, index) + LOAD(second, index);
    if (writes_sum) STORE(sum, index, total);
    STORE(target, index, total * LOAD(multiplier, channel) + LOAD(addend, channel));
}
