// Comparison and Select for a CPU. A work item takes one piece of a row, along which a stride is 0 or 1.

#include "tuned/lanes.cl"
#include "tuned/pieces.cl"

// Each of the four flags is the result for one relation. `unordered` is that for a NaN.
kernel void compare_floats(global const float *first, global const float *second, global char *target, long less,
                           long equal, long greater, long unordered, long8 shape, long8 first_strides,
                           long8 second_strides) {
    long length, start = piece_of(shape.s0, &length), first_step = first_strides.s0, second_step = second_strides.s0;
    first += locate(start, 0, shape, first_strides);
    second += locate(start, 0, shape, second_strides);
    for (long at = 0; at < length; at += 8) {
        float8 x = load_some(first + at * first_step, length - at, first_step);
        float8 y = load_some(second + at * second_step, length - at, second_step);
        int8 holds = x < y ? (int8)less : x == y ? (int8)equal : x > y ? (int8)greater : (int8)unordered;
        char flags[] = EACH_OF(holds);
        if (at + 8 <= length) UNROLLED for (int lane = 0; lane < 8; lane++) target[start + at + lane] = flags[lane];
        else NOT_UNROLLED for (int lane = 0; lane < length - at; lane++) target[start + at + lane] = flags[lane];
    }
}

kernel void select_pieces(global const uchar *condition, global const uchar *x, global const uchar *y,
                          global uchar *target, long item_size, long8 shape, long8 condition_strides, long8 x_strides,
                          long8 y_strides) {
    long length, start = piece_of(shape.s0, &length);
    condition += locate(start, 0, shape, condition_strides);
    x += locate(start, 0, shape, x_strides) * item_size;
    y += locate(start, 0, shape, y_strides) * item_size;
// Both sides are loaded, since a branch on the condition would be mispredicted.
#define SELECT(type)                                                                               \
    NOT_UNROLLED for (long at = 0; at < length; at++) {                                            \
        type mask = -(type)(condition[at * condition_strides.s0] != 0);                            \
        ((global type *)target)[start + at] = ((global const type *)x)[at * x_strides.s0] & mask   \
                                            | ((global const type *)y)[at * y_strides.s0] & ~mask; \
    }                                                                                              \
    break
    switch (item_size) {
        case 1: SELECT(uchar);
        case 2: SELECT(ushort);
        case 4: SELECT(uint);
        default: SELECT(ulong);
    }
}
