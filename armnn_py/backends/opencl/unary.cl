// The host passes the position of each function in its enum.
enum { Sigmoid, TanH, Linear, ReLu, BoundedReLu, SoftReLu, LeakyReLu, Absolute, Root, Square, Elu, HardSwish, Gelu };
enum {
    Abs, Exp, Sqrt, Rsqrt, Neg, LogicalNot, Log, Sin, Ceil,
    Erf, Cos, Log1p, Expm1, Reciprocal, Round, Sign, IsNaN, IsInf, Floor
};

INLINED float activate(long function, float x, float a, float b) {
    switch (function) {
        case Sigmoid: return 1.0f / (1.0f + exp(-x));
        case TanH: return a * tanh(b * x);
        case Linear: return a * x + b;
        case ReLu: return fmax(x, 0.0f);
        case BoundedReLu: return fmin(fmax(x, b), a);
        case SoftReLu: return fmax(x, 0.0f) + log1p(exp(-fabs(x)));
        case LeakyReLu: return IS_NEGATIVE(as_uint(x)) ? a * x : x;
        case Absolute: return fabs(x);
        case Root: return sqrt(x);
        case Square: return x * x;
        case Elu: return IS_NEGATIVE(as_uint(x)) ? a * expm1(x) : x;
        case HardSwish: return x * (fmin(fmax(x + 3.0f, 0.0f), 6.0f) / 6.0f);
        default: return x * (0.5f * (1.0f + erf(x * M_SQRT1_2_F)));
    }
}

INLINED float map_real(long operation, float x) {
    switch (operation) {
        case Abs: return fabs(x);
        case Exp: return exp(x);
        case Sqrt: return sqrt(x);
        case Rsqrt: return rsqrt(x);
        case Neg: return -x;
        case Log: return log(x);
        case Sin: return sin(x);
        case Ceil: return ceil(x);
        case Erf: return erf(x);
        case Cos: return cos(x);
        case Log1p: return log1p(x);
        case Expm1: return expm1(x);
        case Reciprocal: return 1.0f / x;
        case Round: return rint(x);
        case Sign: return (x > 0.0f) - (x < 0.0f);
        default: return floor(x);
    }
}

INLINED long map_integer(long operation, long x) {
    switch (operation) {
        case LogicalNot: return !x;
        case Sign: return (x > 0) - (x < 0);
        default: return operation == Neg || x < 0 ? -x : x;
    }
}

kernel void activation(INPUT(source), OUTPUT(target), long count, long function, float a, float b) {
    long index = get_global_id(0);
    if (index < count) STORE(target, index, activate(function, LOAD(source, index), a, b));
}

kernel void unary(INPUT(source), OUTPUT(target), long count, long operation) {
    long index = get_global_id(0);
    if (index >= count) return;
    if (source_type == Signed32 || source_type == Boolean) {
        store_integer(target, index, target_type, map_integer(operation, load_integer(source, index, source_type)));
    } else {
        float x = LOAD(source, index);
        if (target_type == Boolean) store_integer(target, index, Boolean, operation == IsNaN ? isnan(x) : isinf(x));
        else STORE(target, index, map_real(operation, x));
    }
}

kernel void fake_quantization(INPUT(source), OUTPUT(target), long count, float scale, float offset) {
    long index = get_global_id(0);
    if (index < count) STORE(target, index, fmin(fmax(round(LOAD(source, index) / scale) + offset, 0.0f), 255.0f));
}
