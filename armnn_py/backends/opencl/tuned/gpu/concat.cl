// Each row of the target has a row of each of up to 8 sources, whose LENGTHS add up to LENGTH. One kernel writes them
// all, since a memory has to read a line that is written in parts at different times.

#include "tuned/gpu/vectors.cl"

#define SOURCES global const void *s0, global const void *s1, global const void *s2, global const void *s3, \
                global const void *s4, global const void *s5, global const void *s6, global const void *s7

INLINED uint4 load_at(SOURCES, int row, int column, int lanes) {
    global const void *sources[] = {s0, s1, s2, s3, s4, s5, s6, s7}, *source = s0;
    int lengths[] = EACH_OF(LENGTHS), begin = 0, at = 0;
    EACH(index, 8) if (lengths[index]) {
        source = column >= begin ? sources[index] : source;
        at = column >= begin || !index ? row * lengths[index] + column - begin : at;
        begin += lengths[index];
    }
    return load_vector(source, at, SIZE, lanes);
}

INLINED void join(SOURCES, global void *target, uint index, int pieces, int lanes) {
    uint4 loaded[PIECES][LANES];
    EACH(piece, pieces) EACH(lane, IS_ALIGNED ? 1 : lanes) {
        uint row = (index + piece * PIECE_STEP) / LENGTH, column = (index + piece * PIECE_STEP) % LENGTH + lane;
        uint rows_on = !lane ? 0 : LENGTH >= LANES ? column >= LENGTH : column / LENGTH;
        loaded[piece][lane] = load_at(s0, s1, s2, s3, s4, s5, s6, s7, row + rows_on, column - rows_on * LENGTH,
                                      IS_ALIGNED ? lanes : 1);
    }
    EACH(piece, pieces) {
        uint codes[LANES];
        EACH(lane, lanes) codes[lane] = code_among(loaded[piece], IS_ALIGNED, SIZE, lane);
        store_codes(target, index + piece * PIECE_STEP, SIZE, lanes, codes);
    }
}

kernel void concat(SOURCES, global void *target) {
#define JOIN_AT(index, pieces, lanes) join(s0, s1, s2, s3, s4, s5, s6, s7, target, index, pieces, lanes)
    IN_PIECES(JOIN_AT)
}
