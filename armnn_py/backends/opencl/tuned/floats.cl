// Converts whole tensors to floats and back, on a CPU, so that one kernel for floats serves every type.

#define PIECE 4096

// A quantized value becomes its steps times `unit`.
kernel void decode(INPUT(source), global float *restrict target, long count, long repeats, float unit) {
    long first = get_global_id(0) * PIECE, end = LESSER(first + PIECE, count);
#define DECODED(type) (is_float_type(type) ? load_float(source, at, type) : load_steps(source, at, type, source_offset) * unit)
    if (repeats == 1) {
        BY_TYPE(source_type, for (long at = first; at < end; at++) target[at] = DECODED(type));
        return;
    }
    NOT_UNROLLED for (long at = first; at < end; at++)
        NOT_UNROLLED for (long copy = 0; copy < repeats; copy++) target[at * repeats + copy] = DECODED(source_type);
}

kernel void encode(global const float *restrict source, OUTPUT(target), long count) {
    long first = get_global_id(0) * PIECE, end = LESSER(first + PIECE, count);
    BY_TYPE(target_type, for (long at = first; at < end; at++)
                             store_real(target, at, type, target_scale, target_offset, source[at]));
}
