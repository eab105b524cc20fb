enum { MAXIMUM, SUM, SUM_OF_SQUARES };

// Reduces one axis of a tensor, seen as [outer, extent, inner], to [outer, positions, inner] floats.
kernel void pool_axis(global const void *source, int type, long offset, global float *target, long count,
                      long extent, long positions, long inner, long size, long stride, long pad_before,
                      long operation) {
    long index = get_global_id(0);
    if (index >= count) return;
    long row = index / inner;
    long start = row % positions * stride - pad_before;
    long base = row / positions * extent * inner + index % inner;

    float result = operation == MAXIMUM ? -INFINITY : 0.0f;
    for (long tap = max(start, 0L), end = min(start + size, extent); tap < end; tap++) {
        float value = load_steps(source, base + tap * inner, type, offset);
        if (operation == MAXIMUM) result = value > result ? value : result;
        else result += operation == SUM ? value : value * value;
    }
    target[index] = result;
}

// Divides and stores. `axes` gives, for each spatial axis, its positions, its distance in the output,
// and where its rows of `lengths` begin. A row holds a window's real length and the length that counts.
kernel void pool_finish(global const float *pooled, float source_scale, global void *target, int type,
                        float target_scale, long target_offset, long count, long operation,
                        global const long *axes, long rank, global const float *lengths) {
    long index = get_global_id(0);
    if (index >= count) return;
    float2 volume = 1.0f;
    for (long axis = 0; axis < rank; axis++) {
        long3 geometry = vload3(axis, axes);
        volume *= vload2(geometry.z + index / geometry.y % geometry.x, lengths);
    }

    float value = pooled[index];
    if (volume.x == 0.0f) value = 0.0f;  // wholly in padding
    else if (operation == SUM) value /= volume.y;
    else if (operation == SUM_OF_SQUARES) value = sqrt(value / volume.y);
    store_real(target, index, type, target_scale, target_offset, is_float_type(type) ? value : value * source_scale);
}
