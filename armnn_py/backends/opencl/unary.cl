#include "unary_formulas.cl"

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
