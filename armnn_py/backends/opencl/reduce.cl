enum { Sum, Max, Mean, Min, Prod };

// Where the element lies that is number `index` among those along the axes whose bits are set.
long place(long index, const long *extents, long rank, long axes) {
    long at = 0, stride = 1;
    for (long axis = rank - 1; axis >= 0; stride *= extents[axis--]) {
        if (axes >> axis & 1) {
            at += index % extents[axis] * stride;
            index /= extents[axis];
        }
    }
    return at;
}

// One work item for each element of the output.
kernel void reduce(INPUT(source), OUTPUT(target), long rows, long length, long8 shape, long rank, long axes,
                   long operation) {
    long row = get_global_id(0), extents[8];
    if (row >= rows) return;
    vstore8(shape, 0, extents);
    long first = place(row, extents, rank, ~axes);

    if (source_type == Signed32) {
        long whole = load_integer(source, first, Signed32);
        for (long index = 1; index < length; index++) {
            long term = load_integer(source, first + place(index, extents, rank, axes), Signed32);
            // An unsigned product may wrap. A signed one may not.
            whole = operation == Max ? max(whole, term) : operation == Min ? min(whole, term)
                  : operation == Prod ? (long)((ulong)whole * (ulong)term) : whole + term;
        }
        store_integer(target, row, Signed32, operation == Mean ? whole / length : whole);
        return;
    }
    float real = LOAD(source, first);
    for (long index = 1; index < length; index++) {
        float term = LOAD(source, first + place(index, extents, rank, axes));
        real = operation == Max ? fmax(real, term) : operation == Min ? fmin(real, term)
             : operation == Prod ? real * term : real + term;
    }
    STORE(target, row, operation == Mean ? real / length : real);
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
