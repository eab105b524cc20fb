// Any activation or unary function, and BatchNormalization, for a CPU: the general formulas on eight floats at a time.

#define REAL float8
#define BITS_OF as_uint8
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

// A work item takes a run of rows. A row is a plane of one channel, or else (with a `step` of 1) a pixel's channels.
kernel void normalize_channels(global const float *source, global const float *mean, global const float *variance,
                               global const float *beta, global const float *gamma, global float *target, long rows,
                               long run, long length, long channels, long step, float eps) {
    long first = get_global_id(0) * run, end = LESSER(first + run, rows);
    NOT_UNROLLED for (long row = first; row < end; row++) {
        long channel = step ? 0 : row % channels;
#define OWN(factor) load_some(factor + channel + at * step, length - at, step)
        float8 scale;
        NOT_UNROLLED for (long at = 0; at < length; at += 8) {
            if (step || !at) scale = OWN(gamma) / sqrt(OWN(variance) + eps);
            float8 x = load_some(source + row * length + at, length - at, 1);
            store_some(target + row * length + at, length - at, 1, (x - OWN(mean)) * scale + OWN(beta));
        }
    }
}
