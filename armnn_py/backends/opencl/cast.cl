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
    if (is_any_float(source_type)) {
        value = load_any_float(source, index, source_type);
        if (!is_any_float(target_type)) {
            // By its bits, since a device without subnormals would compare them equal to zero.
            long whole = target_type == Boolean ? as_uint(value) << 1 : truncate_saturating(value);
            store_any_integer(target, index, target_type, whole);
            return;
        }
    } else {
        long whole = load_any_integer(source, index, source_type);
        if (!is_any_float(target_type)) {
            store_any_integer(target, index, target_type, whole);
            return;
        }
        value = target_type == Float32 ? (float)whole : round_to_odd(whole);
    }
    if (isfinite(value) && fabs(value) > limit) value = copysign(limit, value);
    store_any_float(target, index, target_type, value);
}
