// A value for each block of elements. Its axes come innermost first, and a block has so many `runs` along each.
#define TABLE(name) global const void *name, int name##_type, long8 name##_runs, long8 name##_strides
#define LOOK_UP(name) load_number(name, block_of(index, shape, name##_runs, name##_strides), name##_type)
#define TENSOR_SCALE global const float *tensor_scale, long has_tensor_scale
#define BLOCKS \
    global const void *source, int source_type, TABLE(scales), TABLE(zeros), TENSOR_SCALE, \
    global void *target, int target_type, long has_zeros, long8 shape, long count

INLINED float load_number(global const void *data, size_t index, int type) {
    return is_any_float(type) ? load_any_float(data, index, type) : (float)(int)load_any_integer(data, index, type);
}

INLINED long block_of(long index, long8 shape, long8 runs, long8 strides) {
    long extents[] = EACH_OF(shape), lengths[] = EACH_OF(runs), steps[] = EACH_OF(strides), block = 0;
    NOT_UNROLLED for (int axis = 0; index; axis++) {
        long place = take_along(&index, extents[axis]);
        take_along(&place, lengths[axis]);
        block += place * steps[axis];
    }
    return block;
}

kernel void dequantize_blocks(BLOCKS) {
    long index = get_global_id(0);
    if (index >= count) return;
    float steps = load_number(source, index, source_type);
    if (has_zeros) steps -= LOOK_UP(zeros);
    float value = steps * LOOK_UP(scales);
    store_float(target, index, target_type, has_tensor_scale ? value * *tensor_scale : value);
}

INLINED void store_steps(global void *target, long index, int type, float value, float unit, float zero, float lowest,
                         float highest) {
    float steps = value == 0.0f ? value : value / unit;  // a block of zeros may have a scale of 0
    if (is_small_float(type)) {
        store_any_float(target, index, type, steps != steps ? steps : CLAMPED(steps, lowest, highest));
        return;
    }
    steps = CLAMPED(steps, -0x1p20f, 0x1p20f);
    float rest = steps - (int)steps;
    store_any_integer(target, index, type, (int)steps + (rest >= 0.5f) - (rest <= -0.5f) + (int)zero);
}

kernel void quantize_blocks(BLOCKS, float lowest, float highest) {
    long index = get_global_id(0);
    if (index >= count) return;
    float value = load_float(source, index, source_type), unit = LOOK_UP(scales);
    if (has_tensor_scale) unit *= *tensor_scale;
    store_steps(target, index, target_type, value, unit, has_zeros ? LOOK_UP(zeros) : 0.0f, lowest, highest);
}

// One work item for each block. A power of two is doubled if the fraction of the block's peak is above `limit`.
kernel void choose_scales(global const void *source, int source_type, TENSOR_SCALE, global void *scales, int scales_type,
                          long8 shape, long8 runs, long rank, long count, long by_ratio, float largest_element,
                          float largest_scale, long highest_exponent, float limit) {
    long index = get_global_id(0), rest = index;
    if (index >= count) return;
    long extents[] = EACH_OF(shape), lengths[] = EACH_OF(runs), start = 0, size = 1, stride = 1;
    NOT_UNROLLED for (int axis = 0; axis < rank; stride *= extents[axis++]) {
        long first = take_along(&rest, (extents[axis] + lengths[axis] - 1) / lengths[axis]) * lengths[axis];
        lengths[axis] = LESSER(lengths[axis], extents[axis] - first);
        start += first * stride;
        size *= lengths[axis];
    }

    float peak = 0.0f;
    NOT_UNROLLED for (long element = 0; element < size; element += lengths[0]) {
        long at = start;
        rest = element;
        stride = 1;
        NOT_UNROLLED for (int axis = 0; rest; stride *= extents[axis++]) at += take_along(&rest, lengths[axis]) * stride;
        NOT_UNROLLED for (long end = at + lengths[0]; at < end; at++)
            peak = fmax(peak, fabs(load_float(source, at, source_type)));
    }

    float scale = peak / largest_element;
    if (has_tensor_scale) scale /= *tensor_scale;
    if (!by_ratio) {
        int exponent;
        float fraction = frexp(peak, &exponent);
        exponent = peak > 0.0f ? exponent - 1 - (int)highest_exponent + (fraction > limit) : -127;
        scale = small_float_value(CLAMPED(exponent, -127, 127) + 127, Float8E8M0);
    }
    store_any_float(scales, index, scales_type, scale > largest_scale ? largest_scale : scale);
}
