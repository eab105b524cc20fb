// Reductions over the middle axis of [outer, length, inner], for a CPU.
// A work item keeps 32 partial results: of one row if `inner` is 1, and otherwise of 32 rows that lie side by side.

#include "reduce_operations.cl"
#include "tuned/functions.cl"
#include "tuned/lanes.cl"

#define WIDTH 32
#define EACH_PART UNROLLED for (int part = 0; part < WIDTH / 8; part++)

typedef union {
    float8 parts[WIDTH / 8];
    float each[WIDTH];
} Strip;

typedef union {
    uint8 parts[WIDTH / 8];
    uint each[WIDTH];
} Steps;

// A work item's elements lie in `steps` strips. Each has `lanes` of them, but the last has `last_lanes`.
typedef struct {
    long row, first, steps, stride, lanes, last_lanes;
} Walk;

INLINED Walk walk_of(long length, long inner) {
    long outer = get_global_id(0), steps = (length + WIDTH - 1) / WIDTH;
    if (inner == 1) return (Walk){outer, outer * length, steps, WIDTH, LESSER(length, WIDTH), length - (steps - 1) * WIDTH};
    long column = WIDTH * take_along(&outer, (inner + WIDTH - 1) / WIDTH), lanes = LESSER(inner - column, WIDTH);
    return (Walk){outer * inner + column, outer * length * inner + column, length, inner, lanes, lanes};
}

// Lanes past the strip's end come from `spare`.
INLINED void load_strip(float8 *x, global const float *source, Walk walk, long step, const Strip *spare) {
    long lanes = step + 1 < walk.steps ? walk.lanes : walk.last_lanes;
    source += walk.first + step * walk.stride;
    if (lanes == WIDTH) {
        EACH_PART x[part] = VECTOR_AT(float8, source + 8 * part);
        return;
    }
    Strip some = *spare;
    NOT_UNROLLED for (long lane = 0; lane < lanes; lane++) some.each[lane] = source[lane];
    EACH_PART x[part] = some.parts[part];
}

// Here and below, any number beats a NaN, as in the general kernels.
INLINED float8 joined(long operation, float8 total, float8 x) {
    if (operation == Max || operation == Min) return (operation == Max ? x > total : x < total) | total != total ? x : total;
    return operation == Prod ? total * x : total + x;
}

// The target and the centres have `copies` elements for each row, and only one unless `inner` is 1.
kernel void reduce_rows(global const float *source, global const float *centres, global float *target, long operation,
                        long length, long inner, long copies) {
    Walk walk = walk_of(length, inner);
    bool squares = operation == L2 || operation == SumSquare || operation == Variance;
    float neutral = operation == Max || operation == Min ? NAN : operation == Prod ? 1.0f : -0.0f;
    Strip centre, spare, done;  // a spare lane's term changes no total
    float8 x[WIDTH / 8], totals[WIDTH / 8];
    EACH_PART centre.parts[part] = totals[part] = neutral;
    if (operation == Variance || operation == LogSumExp)
        NOT_UNROLLED for (long lane = 0; lane < (inner == 1 ? WIDTH : walk.lanes); lane++) {
            float own = centres[inner == 1 ? walk.row * copies : walk.row + lane];
            centre.each[lane] = operation == LogSumExp && (own == INFINITY || own == -INFINITY) ? 0.0f : own;
        }
    EACH_PART spare.parts[part] = operation == LogSumExp ? (float8)-INFINITY : centre.parts[part];

    // LogSumExp has a loop of its own, to keep the common one short.
    if (operation == LogSumExp) NOT_UNROLLED for (long step = 0; step < walk.steps; step++) {
        load_strip(x, source, walk, step, &spare);
        EACH_PART totals[part] += exp8(x[part] - centre.parts[part]);
    } else NOT_UNROLLED for (long step = 0; step < walk.steps; step++) {
        load_strip(x, source, walk, step, &spare);
        if (squares) EACH_PART x[part] -= spare.parts[part], x[part] *= x[part];
        if (operation == L1) EACH_PART x[part] = as_float8(as_uint8(x[part]) & 0x7FFFFFFFu);
        if (operation == Max) EACH_PART totals[part] = joined(Max, totals[part], x[part]);
        else if (operation == Min) EACH_PART totals[part] = joined(Min, totals[part], x[part]);
        else if (operation == Prod) EACH_PART totals[part] *= x[part];
        else EACH_PART totals[part] += x[part];
    }
    if (inner == 1) {
        float8 all = joined(operation, joined(operation, totals[0], totals[1]), joined(operation, totals[2], totals[3]));
        all = joined(operation, all, all.s45670123), all = joined(operation, all, all.s23016745);
        totals[0] = joined(operation, all, all.s10325476);
    }
    EACH_PART done.parts[part] = as_compared(totals[part]);
    NOT_UNROLLED for (long at = 0; at < (inner == 1 ? copies : walk.lanes); at++) {
        float total = done.each[inner == 1 ? 0 : at];
        if (operation == LogSumExp) total = centre.each[at] + log(total);
        bool is_mean = operation == Mean || operation == Variance;
        target[walk.row * copies + at] = is_mean ? total / length : operation == L2 ? sqrt(total) : total;
    }
}

#define BEATS(x, best) ((greatest ? x > best : x < best) | (best != best & x == x))

kernel void choose_in_rows(global const float *source, OUTPUT(target), long length, long inner, long greatest) {
    Walk walk = walk_of(length, inner);
    Strip spare, best;
    Steps found;  // where each lane met its best
    float8 x[WIDTH / 8], bests[WIDTH / 8];
    uint8 steps[WIDTH / 8];
    EACH_PART spare.parts[part] = bests[part] = NAN, steps[part] = 0;
    NOT_UNROLLED for (long step = 0; step < walk.steps; step++) {
        load_strip(x, source, walk, step, &spare);
        EACH_PART {
            int8 wins = BEATS(x[part], bests[part]);
            bests[part] = wins ? x[part] : bests[part], steps[part] = wins ? (uint)step : steps[part];
        }
    }
    EACH_PART best.parts[part] = bests[part], found.parts[part] = steps[part];

#define INDEX(lane) ((long)found.each[lane] * WIDTH + (lane))
    long winner = 0;
    NOT_UNROLLED for (long lane = 0; lane < walk.lanes; lane++) {
        float own = best.each[lane], held = best.each[winner];
        if (inner > 1) store_integer(target, walk.row + lane, target_type, found.each[lane]);
        else if (BEATS(own, held) || (own == held && INDEX(lane) < INDEX(winner))) winner = lane;
    }
    if (inner == 1) store_integer(target, walk.row, target_type, INDEX(winner));
}
