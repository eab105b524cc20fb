// The softmaxes and the normalisations of rows, in [outer, length, inner], for a CPU.
// A work item's vectors run along one row, or else across eight rows that lie `lane_step` apart.

#include "tuned/functions.cl"
#include "tuned/lanes.cl"

enum { Softmax, LogSoftmax, LayerNormalization, RmsNormalization, L2Normalization };  // in the order of the host's list

// Each lane gets the result of all eight.
#define FOLD(x, with) if (is_along) x = with(x, x.s45670123), x = with(x, x.s23016745), x = with(x, x.s10325476)
#define PLUS(a, b) ((a) + (b))

// `parameter` is beta or epsilon. A scale and a bias have one element for each of a row's.
INLINED void normalize(global const float *source, global const float *scale, global const float *bias,
                       global float *target, long factors, long layer, float parameter, long length, long inner,
                       bool is_along, long rows, long lane_step) {
#define WITH_VECTOR(elements, apart, statement) { \
        long count = elements, step = apart; \
        int8 is_real = (int8)(0, 1, 2, 3, 4, 5, 6, 7) < (int)LESSER(count, 8); \
        float8 x = load_some(source + at * inner, count, step); \
        statement; }
// The first loop takes a row's whole vectors, which need none of the second's tests.
#define ALL_THE_WAY(statement) { \
        long at = 0; \
        NOT_UNROLLED for (; is_along && at + 8 <= length; at += 8) WITH_VECTOR(8, 1, statement) \
        NOT_UNROLLED for (; at < length; at += is_along ? 8 : 1) \
            WITH_VECTOR(is_along ? length - at : rows, lane_step, statement) }
#define TALLY(total, term) total += is_real ? (term) : 0.0f
#define PUT(value) store_some(target + at * inner, count, step, value)
#define FACTOR(from) load_some(from + at, count, is_along)

    float8 total = 0.0f;
    if (layer <= LogSoftmax) {
        float8 largest = -INFINITY;
        ALL_THE_WAY(largest = is_real & (x > largest) ? x : largest);
        FOLD(largest, GREATER);
        ALL_THE_WAY(x = (x - largest) * parameter; float8 power = exp8(x); TALLY(total, power);
                    PUT(layer == Softmax ? power : x));
        FOLD(total, PLUS);
        source = target;
        if (layer == LogSoftmax) total = log(total);
        ALL_THE_WAY(PUT(layer == Softmax ? x / total : x - total));
        return;
    }
    float8 mean = 0.0f;
    if (layer == LayerNormalization) {
        ALL_THE_WAY(TALLY(mean, x));
        FOLD(mean, PLUS);
        mean /= (float)length;
    }
    ALL_THE_WAY(TALLY(total, (x - mean) * (x - mean)));
    FOLD(total, PLUS);
    float8 inverse = 1.0f / sqrt(layer == L2Normalization ? GREATER(parameter, total) : total / (float)length + parameter);
    ALL_THE_WAY(x = (x - mean) * inverse; if (factors > 0) x *= FACTOR(scale); PUT(factors > 1 ? x + FACTOR(bias) : x));
}

kernel void normalize_rows(global const float *source, global const float *scale, global const float *bias,
                           global float *target, long factors, long layer, float parameter, long outer, long length,
                           long inner, long is_along) {
    long item = get_global_id(0), lane_step = 1, rows = 1, first = item * length;
    if (!is_along && inner == 1) {
        lane_step = length, rows = outer - 8 * item, first *= 8;
    } else if (!is_along) {
        long column = 8 * take_along(&item, (inner + 7) / 8);
        rows = inner - column, first = item * length * inner + column;
    }
    normalize(source + first, scale, bias, target + first, factors, layer, parameter, length, inner, is_along, rows,
              lane_step);
}
