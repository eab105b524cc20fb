#include "reals.cl"

// The host passes the position of each function in its enum.
enum { Sigmoid, TanH, Linear, ReLu, BoundedReLu, SoftReLu, LeakyReLu, Absolute, Root, Square, Elu, HardSwish, Gelu };
enum {
    Abs, Exp, Sqrt, Rsqrt, Neg, LogicalNot, Log, Sin, Ceil,
    Erf, Cos, Log1p, Expm1, Reciprocal, Round, Sign, IsNaN, IsInf, Floor
};

INLINED REAL activate(long function, REAL x, float a, float b) {
    switch (function) {
        case Sigmoid: return 1.0f / (1.0f + EXP(-x));
        case TanH: return a * tanh(b * x);
        case Linear: return a * x + b;
        case ReLu: return fmax(x, 0.0f);
        case BoundedReLu: return fmin(fmax(x, b), a);
        case SoftReLu: return fmax(x, 0.0f) + log1p(EXP(-fabs(x)));
        case LeakyReLu: return IS_NEGATIVE(BITS_OF(x)) ? a * x : x;
        case Absolute: return fabs(x);
        case Root: return sqrt(x);
        case Square: return x * x;
        case Elu: return IS_NEGATIVE(BITS_OF(x)) ? a * expm1(x) : x;
        case HardSwish: return x * (fmin(fmax(x + 3.0f, 0.0f), 6.0f) / 6.0f);
        default: return x * (0.5f * (1.0f + ERF(x * M_SQRT1_2_F)));
    }
}

INLINED REAL map_real(long operation, REAL x) {
    switch (operation) {
        case Abs: return fabs(x);
        case Exp: return EXP(x);
        case Sqrt: return sqrt(x);
        case Rsqrt: return rsqrt(x);
        case Neg: return -x;
        case Log: return log(x);
        case Sin: return sin(x);
        case Ceil: return ceil(x);
        case Erf: return ERF(x);
        case Cos: return cos(x);
        case Log1p: return log1p(x);
        case Expm1: return expm1(x);
        case Reciprocal: return 1.0f / x;
        case Round: return rint(x);
        case Sign: return x > 0.0f ? (REAL)1.0f : x < 0.0f ? (REAL)-1.0f : (REAL)0.0f;
        default: return floor(x);
    }
}
