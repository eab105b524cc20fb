// Each element of the target is a formula of one element of FIRST, and perhaps of one of SECOND. All three are views,
// whose axes come innermost first. A work item loads all its vectors before it uses any.

#include "tuned/gpu/vectors.cl"
#include "borders.cl"
#include "unary_formulas.cl"
#include "binary_formulas.cl"

enum { COPY, CAST, ACTIVATION, UNARY, BINARY };  // as `Formula` in mapping.py

typedef struct {
    int start;
    bool is_filler;
} Row;

// Only a padded FIRST has a BORDER. Its SHAPE is then the target's, and its own has the EXTENTS.
INLINED int unpadded(int at, int axis, bool *is_filler) {
#ifdef BORDER
    int shape[] = EACH_OF(FIRST_SHAPE), extents[] = EACH_OF(EXTENTS), before[] = EACH_OF(BEFORE);
    at -= before[axis];
    bool is_outside = shape[axis] > extents[axis] && (uint)at >= extents[axis];
    if (BORDER == CONSTANT) *is_filler |= is_outside;
    else if (is_outside) at = folded(at, extents[axis], BORDER);
#endif
    return at;
}

INLINED Row row_at(uint row, int start, int8 shape, int8 strides) {
    int extents[] = EACH_OF(shape), steps[] = EACH_OF(strides);
    bool is_filler = false;
    EACH(axis, 8) if (axis && extents[axis]) {
        bool is_last = axis == 7 || !extents[(axis + 1) % 8];
        start += unpadded(is_last ? row : row % extents[axis], axis, &is_filler) * steps[axis];
        row /= extents[axis];
    }
    return (Row){start, is_filler};
}

// The elements from number `index` on: in one piece if the view is aligned, and otherwise one by one.
INLINED void gather(uint4 *loaded, global const void *data, int start, int8 shape, int8 strides, bool is_aligned,
                    uint index, int lanes, uint filler) {
    uint length = shape.s0, row = shape.s1 ? index / length : 0, column = index - row * length;
    bool stays_in_row = !shape.s1 || length % lanes == 0;
    Row here = row_at(row, start, shape, strides), next = row_at(row + 1, start, shape, strides);
    EACH(lane, is_aligned ? 1 : lanes) {
        uint rows_on = stays_in_row ? 0 : length >= lanes ? column + lane >= length : (column + lane) / length;
        Row its = {rows_on ? next.start : here.start, rows_on ? next.is_filler : here.is_filler};
        if (length < lanes) its = row_at(row + rows_on, start, shape, strides);
        int at = its.start + unpadded(column + lane - rows_on * length, 0, &its.is_filler) * strides.s0;
        loaded[lane] = filler;
        if (!its.is_filler) loaded[lane] = load_vector(data, at, SOURCE_SIZE, is_aligned ? lanes : 1);
    }
}

#define GATHER(NAME, name) \
    gather(name##s[piece], name, name##_start, NAME##_SHAPE, NAME##_STRIDES, NAME##_IS_ALIGNED, at, lanes, filler)
#define CODE(NAME, name) code_among(name##s[piece], NAME##_IS_ALIGNED, SOURCE_SIZE, lane)

// A cast clamps finite values to ±a, if its OPERATION is 1.
INLINED uint result_of(uint first, uint second, float a, float b) {
    if (FORMULA == COPY) return first;
    float x = value_of(first, SOURCE_TYPE);
    switch (FORMULA) {
        case ACTIVATION: return code_of(activate(OPERATION, x, a, b), TARGET_TYPE);
        case UNARY: return code_of(map_real(OPERATION, x), TARGET_TYPE);
        case BINARY: return code_of(combine_reals(OPERATION, x, value_of(second, SOURCE_TYPE)), TARGET_TYPE);
    }
    uint magnitude = as_uint(x) & 0x7FFFFFFFu, limit = magnitude < 0x7F800000u ? as_uint(a) & 0x7FFFFFFFu : magnitude;
    if (OPERATION) x = as_float(LESSER(magnitude, limit) | (as_uint(x) & 0x80000000u));
    if (is_small_float(SOURCE_TYPE) && TARGET_TYPE == BFloat16) return as_uint(x) >> 16;  // it is exact
    if (SOURCE_TYPE == Float32 && SIZE_OF(TARGET_TYPE) == 2) x = as_float(QUIETED_BITS(as_uint(x)));
    return code_of(x, TARGET_TYPE);
}

// `filler` has the code of the padding, repeated to fill 32 bits.
#define PARAMETERS \
    global const void *first, long first_start, global const void *second, long second_start, \
    global void *target, long target_start, float a, float b, long filler

INLINED void map_pieces(PARAMETERS, uint index, int pieces, int lanes) {
    uint4 firsts[PIECES][LANES], seconds[PIECES][LANES];
    EACH(piece, pieces) {
        uint at = index + piece * PIECE_STEP;
        GATHER(FIRST, first);
        if (FORMULA == BINARY) GATHER(SECOND, second);
    }
    EACH(piece, pieces) {
        uint codes[LANES], at = (int)target_start + place_of(index + piece * PIECE_STEP, TARGET_SHAPE, TARGET_STRIDES);
        EACH(lane, lanes) codes[lane] = result_of(CODE(FIRST, first), FORMULA == BINARY ? CODE(SECOND, second) : 0, a, b);
        store_codes(target, at, TARGET_SIZE, lanes, codes);
    }
}

kernel void mapping(PARAMETERS) {
#define MAP(index, pieces, lanes) \
    map_pieces(first, first_start, second, second_start, target, target_start, a, b, filler, index, pieces, lanes)
    IN_PIECES(MAP)
}
