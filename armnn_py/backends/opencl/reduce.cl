#include "reduce_operations.cl"

INLINED long integer_term(long operation, long x) {
    return operation == SumSquare ? x * x : operation == L1 && x < 0 ? -x : x;
}

INLINED float real_term(long operation, float x) {
    return operation == SumSquare || operation == L2 ? x * x : operation == L1 ? fabs(x) : x;
}

// An unsigned product or sum may wrap. A signed one may not.
INLINED long with_integer(long operation, long whole, long term) {
    return operation == Max || operation == Any ? GREATER(whole, term)
         : operation == Min || operation == All ? LESSER(whole, term)
         : operation == Prod ? (long)((ulong)whole * (ulong)term) : (long)((ulong)whole + (ulong)term);
}

INLINED float with_real(long operation, float real, float term) {
    return operation == Max ? fmax(real, term) : operation == Min ? fmin(real, term)
         : operation == Prod ? real * term : real + term;
}

// Runs the statement with `at` on each term of the row but its first. Only the innermost axis is walked in a loop.
#define FOR_OTHER_TERMS(statement) \
    NOT_UNROLLED for (long index = 0; index < length; index += reduced.s0) { \
        long start = locate(index, first, reduced, reduced_strides); \
        NOT_UNROLLED for (long along = !index; along < reduced.s0; along++) { \
            long at = start + along * reduced_strides.s0; \
            statement; \
        } \
    }

// One work item for each element of the output. The source is seen as two views: of the axes that stay, and the others.
kernel void reduce(INPUT(source), OUTPUT(target), long rows, long length, long8 kept, long8 kept_strides, long8 reduced,
                   long8 reduced_strides, long operation) {
    long row = get_global_id(0);
    if (row >= rows) return;
    long first = locate(row, 0, kept, kept_strides);

    if (source_type == Signed32 || source_type == Signed64 || source_type == Boolean) {
#define WHOLE_AT(at) integer_term(operation, load_integer(source, at, source_type))
        long whole = WHOLE_AT(first);
        FOR_OTHER_TERMS(whole = with_integer(operation, whole, WHOLE_AT(at)));
        store_integer(target, row, target_type, operation == Mean ? whole / length : whole);
        return;
    }
    long fold = operation == LogSumExp ? Max : operation;
    float real = real_term(operation, LOAD(source, first));
    FOR_OTHER_TERMS(real = with_real(fold, real, real_term(operation, LOAD(source, at))));
    if (operation == LogSumExp) {
        float shift = isinf(real) ? 0.0f : real, total = exp(LOAD(source, first) - shift);
        FOR_OTHER_TERMS(total += exp(LOAD(source, at) - shift));
        real = shift + log(total);
    }
    STORE(target, row, operation == Mean ? real / length : operation == L2 ? sqrt(real) : real);
}

// Whether the element at `at` beats that at `best`. Any number beats a NaN.
bool beats(global const void *source, int type, long at, long best, bool greatest) {
    if (is_float_type(type)) {
        float x = load_float(source, at, type), y = load_float(source, best, type);
        return isnan(y) ? !isnan(x) : greatest ? x > y : x < y;
    }
    long x = load_integer(source, at, type), y = load_integer(source, best, type);
    return greatest ? x > y : x < y;
}

// One work item for each row of [outer, length, inner].
kernel void arg_min_max(INPUT(source), OUTPUT(target), long rows, long length, long inner, long greatest) {
    long row = get_global_id(0);
    if (row >= rows) return;
    long first = row / inner * length * inner + row % inner, best = 0;
    for (long index = 1; index < length; index++) {
        if (beats(source, source_type, first + index * inner, first + best * inner, greatest)) best = index;
    }
    store_integer(target, row, target_type, best);
}
