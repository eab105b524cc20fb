// In the order of the host's list.
enum {
    Add, Div, Maximum, Minimum, Mul, Sub, SqDiff, Power, FloorDiv, Mod, Fmod,
    Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual,
    LogicalAnd, LogicalOr, LogicalXor, Prelu
};

// A division need not be correctly rounded, so a whole quotient is recognised by its remainder.
float floor_quotient(float x, float y) {
    float quotient = x / y, whole = rint(quotient);
    float lift = fabs(y) < 0x1p-64f ? 0x1p64f : 1.0f;  // or the remainder could be subnormal, and be flushed to 0
    return fma(-whole, y * lift, x * lift) == 0.0f ? whole : floor(quotient);
}

// Turns C's remainder into the one that has the divisor's sign.
#define SIGNED_AS(y, rest) ((rest) != 0 && ((rest) < 0) != ((y) < 0) ? (rest) + (y) : (rest))

INLINED float combine_reals(long operation, float x, float y) {
    switch (operation) {
        case Add: return x + y;
        case Div: return x / y;
        case Maximum: return fmax(x, y);
        case Minimum: return fmin(x, y);
        case Mul: return x * y;
        case Sub: return x - y;
        case SqDiff: return (x - y) * (x - y);
        case Power: return pow(x, y);
        case FloorDiv: return floor_quotient(x, y);
        case Mod: case Fmod: x = fmod(x, y); return operation == Mod ? SIGNED_AS(y, x) : x;
        default: return IS_NEGATIVE(as_uint(x)) ? x * y : x;
    }
}
