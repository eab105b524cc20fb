// One work item for each row of [outer, length, inner].
kernel void cum_sum(INPUT(source), OUTPUT(target), long rows, long length, long inner, long exclusive, long reverse) {
    long row = get_global_id(0);
    if (row >= rows) return;
    long first = row / inner * length * inner + row % inner;
    float real = 0.0f;
    ulong whole = 0;  // unsigned, so that it may wrap
    for (long index = 0; index < length; index++) {
        long at = first + (reverse ? length - 1 - index : index) * inner;
        if (is_float_type(source_type)) {
            float before = real;
            real += LOAD(source, at);
            STORE(target, at, exclusive ? before : real);
        } else {
            ulong before = whole;
            whole += load_integer(source, at, source_type);
            store_integer(target, at, target_type, exclusive ? before : whole);
        }
    }
}
