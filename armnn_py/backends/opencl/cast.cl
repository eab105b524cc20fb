// Keeps 24 bits, the last of them set if anything was dropped, so that rounding again to 16 bits is right.
float round_to_odd(long value) {
    ulong magnitude = value < 0 ? -(ulong)value : (ulong)value;
    int shift = max(0, 40 - (int)clz(magnitude));
    ulong kept = magnitude >> shift;
    float result = (float)(uint)(kept | (kept << shift != magnitude)) * as_float((127 + shift) << 23);
    return value < 0 ? -result : result;
}

long truncate_saturating(float value) {
    if (isnan(value)) return 0;
    return value >= 0x1p63f ? LONG_MAX : value <= -0x1p63f ? LONG_MIN : (long)value;
}

// Finite values are clamped to ±limit on the way to a float.
kernel void cast(global const void *source, int source_type, global void *target, int target_type,
                 long count, float limit) {
    size_t index = get_global_id(0);
    if (index >= count) return;

    float value;
    if (is_float_type(source_type)) {
        value = load_float(source, index, source_type);
        if (!is_float_type(target_type)) {
            // By its bits, since a device without subnormals would compare them equal to zero.
            long whole = target_type == Boolean ? as_uint(value) << 1 : truncate_saturating(value);
            store_integer(target, index, target_type, whole);
            return;
        }
    } else {
        long whole = load_integer(source, index, source_type);
        if (!is_float_type(target_type)) {
            store_integer(target, index, target_type, whole);
            return;
        }
        value = target_type == Float32 ? (float)whole : round_to_odd(whole);
    }
    store_float(target, index, target_type, isfinite(value) && fabs(value) > limit ? copysign(limit, value) : value);
}

ushort16 halves_of(uint16 bits) {
#ifdef __F16C__  // x86's own instruction, where PoCL would make a call. Mode 0 rounds to nearest, ties to even.
    short8 low = __builtin_ia32_vcvtps2ph256(as_float8(bits.lo), 0);
    return as_ushort16((short16)(low, __builtin_ia32_vcvtps2ph256(as_float8(bits.hi), 0)));
#else
    ushort16 halves;
    vstore_half16_rte(as_float16(QUIETED_BITS(bits)), 0, (half *)&halves);
    return halves;
#endif
}

// Float32 to Float16 or BFloat16, sixteen elements at a time.
kernel void narrow(global const uint *source, global ushort *target, int target_type, long count) {
    size_t group = get_global_id(0);
    if (group * 16 + 16 > count) {
        for (size_t index = group * 16; index < count; index++)
            store_float(target, index, target_type, as_float(source[index]));
        return;
    }
    // A GPU moves a vector in one piece only if it is known to be aligned, which vload16 does not promise.
    uint16 bits = ((global const uint16 *)source)[group];
    ushort16 narrowed = target_type == Float16 ? halves_of(bits) : convert_ushort16(BFLOAT16_BITS(bits));
    ((global ushort16 *)target)[group] = narrowed;
}
