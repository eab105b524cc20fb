// What a GPU's kernels share. A GPU moves up to 16 bytes in one piece, if they are aligned to their size.
// An element's `code` is its stored bits. Sizes, types and numbers of lanes are constants wherever these are called.

#define EACH(index, count) UNROLLED for (int index = 0; index < (count); index++)
#define CEILING(count, step) (((count) + (step) - 1) / (step))
#define SIZE_OF(type) ((type) == Float32 ? 4 : (type) == Float16 || (type) == BFloat16 ? 2 : 1)

INLINED uint4 load_vector(global const void *data, int at, int size, int lanes) {
    global const uchar *from = (global const uchar *)data + (long)at * size;
    switch (size * lanes) {
        case 1: return (uint4)(*from, 0, 0, 0);
        case 2: return (uint4)(*(global const ushort *)from, 0, 0, 0);
        case 4: return (uint4)(*(global const uint *)from, 0, 0, 0);
        case 8: return (uint4)(*(global const uint2 *)from, 0, 0);
        default: return *(global const uint4 *)from;
    }
}

INLINED uint code_in(uint4 vector, int size, int lane) {
    uint words[] = {vector.x, vector.y, vector.z, vector.w};
    return words[lane * size / 4] >> lane * size % 4 * 8 & UINT_MAX >> (32 - 8 * size);
}

// Of a vector that was loaded in one piece, or else lane by lane.
INLINED uint code_among(const uint4 *loaded, bool is_aligned, int size, int lane) {
    return is_aligned ? code_in(loaded[0], size, lane) : code_in(loaded[lane], size, 0);
}

INLINED void store_codes(global void *data, int at, int size, int lanes, const uint *codes) {
    uint words[4] = {0};
    EACH(lane, lanes) words[lane * size / 4] |= codes[lane] << lane * size % 4 * 8;
    global uchar *to = (global uchar *)data + (long)at * size;
    switch (size * lanes) {
        case 1: *to = words[0]; break;
        case 2: *(global ushort *)to = words[0]; break;
        case 4: *(global uint *)to = words[0]; break;
        case 8: *(global uint2 *)to = (uint2)(words[0], words[1]); break;
        default: *(global uint4 *)to = (uint4)(words[0], words[1], words[2], words[3]);
    }
}

INLINED float value_of(uint code, int type) {
    ushort narrow = code;
    switch (type) {
        case Float32: return as_float(code);
        case Float16: return vload_half(0, (const half *)&narrow);
        case BFloat16: return as_float(code << 16);
        default: return small_float_value(code, type);
    }
}

// A NaN must have a bit set in the upper half of its payload, as every result of arithmetic has.
INLINED uint code_of(float value, int type) {
    uint bits = as_uint(value);
    ushort narrow;
    switch (type) {
        case Float32: return bits;
        case Float16: vstore_half_rte(value, 0, (half *)&narrow); return narrow;
        case BFloat16: return (value == value && (bits & 0x1FFFFu) != 0x8000u ? bits + 0x8000u : bits) >> 16;  // ties to even
        default: return small_float_code(value, type);
    }
}

// A work item takes PIECES vectors of LANES elements, between which lie those of its NEIGHBOURS. This gives them to
// `take(index, pieces, lanes)` all together, or one element at a time if they reach past COUNT.
#define PIECE_STEP (NEIGHBOURS * LANES)
#define IN_PIECES(take) \
    uint item = get_global_id(0), index = item / NEIGHBOURS * PIECES * PIECE_STEP + item % NEIGHBOURS * LANES; \
    if (index + (PIECES - 1) * PIECE_STEP + LANES <= COUNT) take(index, PIECES, LANES); \
    else NOT_UNROLLED for (; index < COUNT; index += PIECE_STEP) \
        NOT_UNROLLED for (uint at = index; at < LESSER(index + LANES, COUNT); at++) take(at, 1, 1);

// As `locate`, for constant axes. Extents past the rank are 0.
INLINED int place_of(uint index, int8 shape, int8 strides) {
    int extents[] = EACH_OF(shape), steps[] = EACH_OF(strides), place = 0;
    EACH(axis, 8) if (extents[axis]) {
        bool is_last = axis == 7 || !extents[(axis + 1) % 8];
        place += (int)(is_last ? index : index % extents[axis]) * steps[axis];
        index /= extents[axis];
    }
    return place;
}
