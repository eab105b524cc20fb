// An integer in the order of the values. A float's comes from its bits, so no device can flush it.
INLINED long key_of(global const void *source, long at, int type) {
    if (!is_float_type(type)) return load_integer(source, at, type);
    long bits = type == Float32 ? ((global const int *)source)[at] : ((global const short *)source)[at];
    long size = bits & (type == Float32 ? 0x7FFFFFFF : 0x7FFF);
    return bits < 0 ? -size : size;
}

INLINED bool is_worse(global const void *source, int type, long first, long inner, long largest, long one, long other) {
    long x = key_of(source, first + one * inner, type), y = key_of(source, first + other * inner, type);
    return x == y ? one > other : largest ? x < y : x > y;
}

#define WORSE(one, other) is_worse(source, source_type, first, inner, largest, one, other)
#define HELD(slot) load_integer(indices, start + (slot) * inner, indices_type)
#define HOLD(slot, index) store_integer(indices, start + (slot) * inner, indices_type, index)

// One work item for each row of [outer, length, inner]. Its indices are a heap, with the worst at the root.
kernel void top_k(INPUT(source), OUTPUT(values), OUTPUT(indices), long rows, long length, long inner, long k, long largest,
                  long item_size) {
    long row = get_global_id(0);
    if (row >= rows) return;
    long first = row / inner * length * inner + row % inner, start = row / inner * k * inner + row % inner;

    // Each step sinks one index: k of them build the heap, the rest of the row follows, and k - 1 sort it.
    for (long step = 0; step < length + k - 1; step++) {
        long slot = GREATER(k - 1 - step, 0), size = LESSER(length + k - 1 - step, k), index = step;
        if (step >= length) {
            index = HELD(size);
            HOLD(size, HELD(0));
        } else if (step >= k && WORSE(index, HELD(0))) {
            continue;
        }
        for (long child = 2 * slot + 1; child < size; slot = child, child = 2 * slot + 1) {
            child += child + 1 < size && WORSE(HELD(child + 1), HELD(child));
            if (WORSE(index, HELD(child))) break;
            HOLD(slot, HELD(child));
        }
        HOLD(slot, index);
    }
    for (long slot = 0; slot < k; slot++) {
        copy_element(values, start + slot * inner, source, first + HELD(slot) * inner, item_size);
    }
}
