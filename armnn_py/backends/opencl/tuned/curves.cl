// Any activation, gate or unary function, and BatchNormalization, for a CPU: the general formulas on eight floats at a time.

#include "tuned/functions.cl"
#define REAL float8
#define BITS_OF as_uint8
#define EXP exp8
#define ERF erf8
#include "gate_formulas.cl"
#include "unary_formulas.cl"
#include "tuned/lanes.cl"

#define PIECE 2048

kernel void map_floats(global const float *source, global float *target, long count, long is_activation, long function,
                       float a, float b) {
    long begin = get_global_id(0) * PIECE, end = LESSER(begin + PIECE, count);
    NOT_UNROLLED for (long at = begin; at < end; at += 8) {
        float8 x = load_some(source + at, end - at, 1);
        store_some(target + at, end - at, 1, is_activation ? activate(function, x, a, b) : map_real(function, x));
    }
}

// A work item takes one piece of a row. Gates lie `step` apart in rows that lie `pitch` apart, and so do the values.
kernel void gate_floats(global const float *gates, global const float *values, global float *target, long length, long step,
                        long pitch, long first_gate, long first_value, long function, float alpha, float beta, float limit) {
    long row = get_global_id(0), begin = take_along(&row, (length + PIECE - 1) / PIECE) * PIECE;
    gates += first_gate + row * pitch, values += first_value + row * pitch, target += row * length;
    NOT_UNROLLED for (long at = begin; at < LESSER(begin + PIECE, length); at += 8) {
        float8 gate = load_some(gates + at * step, length - at, step), value = load_some(values + at * step, length - at, step);
        store_some(target + at, length - at, 1, gated(function, gate, value, alpha, beta, limit));
    }
}

// A work item takes a run of one sample's rows. A row is a plane of one channel, or else a pixel's channels.
// Each sample has its own means and variances, so BatchNormalization's whole source is one.
kernel void normalize_channels(global const float *source, global const float *means, global const float *variances,
                               global const float *betas, global const float *gammas, global float *target, long rows,
                               long run, long length, long channels, long has_pixels, float eps) {
    long sample = get_global_id(0), first = take_along(&sample, (rows + run - 1) / run) * run, end = LESSER(first + run, rows);
    source += sample * rows * length, target += sample * rows * length;
    means += sample * channels, variances += sample * channels;
#define TAKE(channel, count, step) \
    float8 mean = load_some(means + channel, count, step), beta = load_some(betas + channel, count, step); \
    float8 scale = load_some(gammas + channel, count, step) / sqrt(load_some(variances + channel, count, step) + eps)
#define NORMALIZE store_some(target + row * length + at, length - at, 1, \
                             (load_some(source + row * length + at, length - at, 1) - mean) * scale + beta)
    if (has_pixels) NOT_UNROLLED for (long at = 0; at < length; at += 8) {
        TAKE(at, length - at, 1);
        NOT_UNROLLED for (long row = first; row < end; row++) NORMALIZE;
    } else NOT_UNROLLED for (long row = first; row < end; row++) {
        TAKE(row % channels, 1, 0);
        NOT_UNROLLED for (long at = 0; at < length; at += 8) NORMALIZE;
    }
}
