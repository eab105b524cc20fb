// Float32 to Float16 or BFloat16, LANES elements at a time.

WIDE(ushort) halves_of(WIDE(uint) bits) {
#if defined(__F16C__) && LANES == 16  // x86's own instruction, where PoCL would make a call; mode 0 is ties to even
    short8 low = __builtin_ia32_vcvtps2ph256(as_float8(bits.lo), 0);
    return as_ushort16((short16)(low, __builtin_ia32_vcvtps2ph256(as_float8(bits.hi), 0)));
#else
    WIDE(ushort) halves;
    JOIN(vstore_half, LANES, _rte)(WIDE(as_float)(QUIETED_BITS(bits)), 0, (half *)&halves);
    return halves;
#endif
}

kernel void narrow(global const uint *source, global ushort *target, int target_type, long count) {
    size_t group = get_global_id(0);
    if (group * LANES + LANES > count) {
        for (size_t index = group * LANES; index < count; index++)
            store_float(target, index, target_type, as_float(source[index]));
        return;
    }
    // A GPU moves a vector in one piece only if it is known to be aligned, which vload does not promise.
    WIDE(uint) bits = ((global const WIDE(uint) *)source)[group];
    WIDE(ushort) narrowed = target_type == Float16 ? halves_of(bits) : WIDE(convert_ushort)(BFLOAT16_BITS(bits));
    ((global WIDE(ushort) *)target)[group] = narrowed;
}
