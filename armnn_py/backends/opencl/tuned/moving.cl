// A strided copy for a CPU. A work item takes a tile of two axes: `along` the target's rows, and `across` them.

#include "tuned/bytes.cl"

// Three rounds of parting the even lanes from the odd ones transpose 8 by 8 elements.
#define EIGHT(statement) UNROLLED for (int each = 0; each < 8; each++) statement
#define PART(to, from) UNROLLED for (int pair = 0; pair < 4; pair++) { \
    to[pair].lo = from[2 * pair].even, to[pair].hi = from[2 * pair + 1].even; \
    to[pair + 4].lo = from[2 * pair].odd, to[pair + 4].hi = from[2 * pair + 1].odd; }

#define COPY_TILE(type) { \
    global const type *from = (global const type *)source + source_start; \
    global type *to = (global type *)target + target_start; \
    long row = 0; \
    NOT_UNROLLED for (; transposes && row + 8 <= rows; row += 8) NOT_UNROLLED for (long next = 0; next < length; next += 8) { \
        long at = LESSER(next, length - 8); \
        type##8 a[8], b[8]; \
        EIGHT(a[each] = VECTOR_AT(type##8, from + (at + each) * source_step + row)); \
        PART(b, a) PART(a, b) PART(b, a) \
        EIGHT(VECTOR_AT(type##8, to + (row + each) * target_pitch + at) = b[each]); \
    } \
    NOT_UNROLLED for (; row < rows; row++) { \
        global const type *first = from + row * source_pitch; \
        long at = 0; \
        NOT_UNROLLED for (; fills && at + 8 <= length; at += 8) VECTOR_AT(type##8, to + row * target_pitch + at) = *first; \
        NOT_UNROLLED for (; at < length; at++) to[row * target_pitch + at * target_step] = first[at * source_step]; \
    } \
    break; }

// An axis has its extent, its tile's, and its strides. `shape` and the strides are those of the other axes.
kernel void copy_tiles(global const uchar *source, long source_start, global uchar *target, long target_start,
                       long8 along, long8 across, long8 shape, long8 source_strides, long8 target_strides, long item_size) {
    long rest = get_global_id(0);
    long column = take_along(&rest, (along.s0 + along.s1 - 1) / along.s1) * along.s1;
    long line = take_along(&rest, (across.s0 + across.s1 - 1) / across.s1) * across.s1;
    long length = LESSER(along.s1, along.s0 - column), rows = LESSER(across.s1, across.s0 - line);
    long source_step = along.s2, target_step = along.s3, source_pitch = across.s2, target_pitch = across.s3;
    source_start = locate(rest, source_start + line * source_pitch + column * source_step, shape, source_strides);
    target_start = locate(rest, target_start + line * target_pitch + column * target_step, shape, target_strides);

    if (source_step == 1 && target_step == 1) {
        NOT_UNROLLED for (long row = 0; row < rows; row++)
            copy_bytes(target + (target_start + row * target_pitch) * item_size,
                       source + (source_start + row * source_pitch) * item_size, length * item_size);
        return;
    }
    bool transposes = target_step == 1 && source_pitch == 1 && length >= 8, fills = target_step == 1 && source_step == 0;
    switch (item_size) {
        case 1: COPY_TILE(uchar)
        case 2: COPY_TILE(ushort)
        case 4: COPY_TILE(uint)
        default: COPY_TILE(ulong)
    }
}
