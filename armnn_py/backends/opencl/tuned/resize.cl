// Resize for a CPU. A work item finds the taps of some columns once, and uses them on a run of lines.

#include "resize_taps.cl"
#include "tuned/bytes.cl"

#define COLUMNS 128

// Bilinear takes floats, and the nearest pixel is copied in any type. The other arguments are the general kernel's.
kernel void resize_lines(global const uchar *source, global uchar *target, long lines, long run, long8 down, long8 across,
                         long inner, long is_bilinear, long item_size) {
    long item = get_global_id(0), first = COLUMNS * take_along(&item, (across.s1 + COLUMNS - 1) / COLUMNS);
    long columns = LESSER(across.s1 - first, COLUMNS), pixel_size = inner * item_size, lefts[COLUMNS], rights[COLUMNS];
    float weights[COLUMNS];
    NOT_UNROLLED for (long x = 0; x < columns; x++) {
        Taps taps = taps_at(first + x, across);
        lefts[x] = taps.first * inner, rights[x] = taps.second * inner, weights[x] = taps.weight;
    }
    NOT_UNROLLED for (long line = item * run; line < LESSER(item * run + run, lines); line++) {
        long image = line;
        Taps y = taps_at(take_along(&image, down.s1), down);
        global const uchar *from = source + (image * down.s0 + y.first) * across.s0 * pixel_size;
        global uchar *to = target + (line * across.s1 + first) * pixel_size;
        if (!is_bilinear) {
            if (inner == 1) NOT_UNROLLED for (long x = 0; x < columns; x++) copy_element(to, x, from, lefts[x], item_size);
            else NOT_UNROLLED for (long x = 0; x < columns; x++)
                copy_bytes(to + x * pixel_size, from + lefts[x] * item_size, pixel_size);
            continue;
        }
        global const float *top = (global const float *)from, *bottom = top + (y.second - y.first) * across.s0 * inner;
        global float *blended = (global float *)to;
#define ALONG(type, row) BLEND(VECTOR_AT(type, row + lefts[x] + at), VECTOR_AT(type, row + rights[x] + at), weights[x])
#define BLEND_AT(type) VECTOR_AT(type, blended + at) = BLEND(ALONG(type, top), ALONG(type, bottom), y.weight)
        if (inner == 1) NOT_UNROLLED for (long x = 0, at = 0; x < columns; x++, blended++) BLEND_AT(float);
        else NOT_UNROLLED for (long x = 0; x < columns; x++, blended += inner) {
            long at = 0;
            NOT_UNROLLED for (; at + 8 <= inner; at += 8) BLEND_AT(float8);
            NOT_UNROLLED for (; at < inner; at++) BLEND_AT(float);
        }
    }
}
