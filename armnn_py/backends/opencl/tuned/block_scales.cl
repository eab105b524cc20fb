// Quantize and Dequantize with many scales, for a CPU. A work item takes one piece of a row, and first turns its
// elements, their scales and their zero points into floats.

#include "block_scales.cl"
#include "tuned/pieces.cl"

#define EACH_ELEMENT for (long at = 0; at < length; at++)
// Like BY_TYPE, for the commonest of these types. The others have one slower loop.
#define BY_ELEMENT_TYPE(of, statement, other_cases) \
    switch (of) { \
        WITH(QAsymmU8, statement) WITH(QSymmS4, statement) WITH(QAsymmU4, statement) WITH(Float8E4M3FN, statement) \
        WITH(Float4E2M1, statement) case QSymmS8: WITH(QAsymmS8, statement) other_cases \
        default: { const int type = of; NOT_UNROLLED statement; } \
    }
#define FLOAT_CASES(statement) WITH(Float32, statement) WITH(Float16, statement) WITH(BFloat16, statement)

void load_numbers(float *restrict to, global const void *data, int data_type, long first, long length) {
#define LOAD_ALL EACH_ELEMENT to[at] = load_number(data, first + at, type)
    BY_ELEMENT_TYPE(data_type, LOAD_ALL, FLOAT_CASES(LOAD_ALL))
}

// Gives each element of the piece its block's value.
void look_up(float *restrict to, TABLE(table), long8 shape, long first, long length) {
    long run = table_runs.s0, block = block_of(first, shape, table_runs, table_strides);
    if (run == 1) {
        load_numbers(to, table, table_type, block, length);
        return;
    }
    NOT_UNROLLED for (long at = 0, end = run - first % shape.s0 % run; at < length; end += run, block++) {
        float value = load_number(table, block, table_type);
        NOT_UNROLLED for (long eight = at; eight < LESSER(end, length); eight += 8)
            UNROLLED for (int lane = 0; lane < 8; lane++) to[eight + lane] = value;
        at = end;
    }
}

// `look_up` writes up to 7 floats too many.
#define TAKE_PIECE \
    long length, first = piece_of(shape.s0, &length); \
    float values[PIECE], units[PIECE + 7], offsets[PIECE + 7]; \
    load_numbers(values, source, source_type, first, length); \
    look_up(units, scales, scales_type, scales_runs, scales_strides, shape, first, length); \
    if (has_zeros) look_up(offsets, zeros, zeros_type, zeros_runs, zeros_strides, shape, first, length)

kernel void dequantize_pieces(BLOCKS) {
    TAKE_PIECE;
    if (has_zeros) EACH_ELEMENT values[at] -= offsets[at];
    EACH_ELEMENT values[at] *= units[at];
    if (has_tensor_scale) EACH_ELEMENT values[at] *= *tensor_scale;
    switch (target_type) { FLOAT_CASES(EACH_ELEMENT store_float(target, first + at, type, values[at])) }
}

kernel void quantize_pieces(BLOCKS, float lowest, float highest) {
    TAKE_PIECE;
    if (!has_zeros) EACH_ELEMENT offsets[at] = 0.0f;
    if (has_tensor_scale) EACH_ELEMENT units[at] *= *tensor_scale;
    BY_ELEMENT_TYPE(target_type, EACH_ELEMENT store_steps(target, first + at, type, values[at], units[at], offsets[at],
                                                          lowest, highest), )
}
