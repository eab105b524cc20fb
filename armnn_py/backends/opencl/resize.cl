#include "resize_taps.cl"

// Both layouts are [outer, height, width, inner]. An axis holds the input's extent, the output's, and what taps_at reads.
kernel void resize(INPUT(source), OUTPUT(target), long count, long8 down, long8 across, long inner, long is_bilinear,
                   long item_size) {
    long at = get_global_id(0);
    if (at >= count) return;
    long pixel = at / inner, line = pixel / across.s1, image = line / down.s1;
    Taps y = taps_at(line % down.s1, down), x = taps_at(pixel % across.s1, across);
    long top = (image * down.s0 + y.first) * across.s0 * inner + at % inner;
    long bottom = top + (y.second - y.first) * across.s0 * inner, left = x.first * inner, right = x.second * inner;

    if (is_bilinear) {
        float upper = BLEND(LOAD(source, top + left), LOAD(source, top + right), x.weight);
        float lower = BLEND(LOAD(source, bottom + left), LOAD(source, bottom + right), x.weight);
        STORE(target, at, BLEND(upper, lower, y.weight));
    } else if (is_float_type(target_type)) {
        copy_element(target, at, source, top + left, item_size);
    } else {
        STORE(target, at, LOAD(source, top + left));
    }
}
