// Float32 to Float16 or BFloat16, LANES elements at a time.

INLINED void narrow_vector(global const uint *source, global ushort *target, int target_type, size_t group) {
    // A GPU moves a vector in one piece only if it is known to be aligned, which vload does not promise.
    WIDE(uint) bits = ((global const WIDE(uint) *)source)[group];
    WIDE(ushort) narrowed = target_type == Float16 ? halves_of(WIDE(as_float)(bits)) : CONVERT(ushort, BFLOAT16_BITS(bits));
    ((global WIDE(ushort) *)target)[group] = narrowed;
}

INLINED void narrow_each(global const uint *source, global ushort *target, int target_type, size_t index, size_t end) {
    for (; index < end; index++) store_float(target, index, target_type, as_float(source[index]));
}

kernel void narrow(global const uint *source, global ushort *target, int target_type, long count) {
    size_t group = get_global_id(0);
    if (group * LANES + LANES > count) narrow_each(source, target, target_type, group * LANES, count);
    else narrow_vector(source, target, target_type, group);
}

// For a CPU, whose work item takes a whole piece of the tensor.
kernel void narrow_pieces(global const uint *source, global ushort *target, int target_type, long count, long piece) {
    long at = get_global_id(0) * piece, end = LESSER(at + piece, count);
    for (; at + LANES <= end; at += LANES) {
#ifdef __x86_64__  // whose own prefetching lags, and for which an address beyond the buffer is harmless
        __builtin_prefetch(source + at + 512);
#endif
        narrow_vector(source, target, target_type, (size_t)at / LANES);
    }
    narrow_each(source, target, target_type, at, end);
}
