// The stages of a Float32 network on a CPU. Every tensor lies in `memory`, and `tables` say where each position's taps
// are, so one build serves any shape, stride and padding. A tap in the padding points at a constant.

#include "tuned/rows.cl"

#pragma OPENCL FP_CONTRACT ON

#define TILE 12    // positions; a table has each tap's places for a tile side by side
#define PIECE 256  // elements of a row that a copy takes at a time
// The bounds are literal, since loops are unrolled before their function is inlined.
#define EACH_ROW UNROLLED for (int row = 0; row < 6; row++) if (row < rows)
#define EACH_VECTOR UNROLLED for (int vector = 0; vector < 3; vector++) if (vector < vectors)
#define SUM sums[row * vectors + vector]

enum { DENSE, DEPTHWISE, MAXIMUM, MEAN, COPY, SOFTMAX };  // as `Kind` in stages.py

// As `_Header` in stages.py. A unit of work is one strip of positions by one block of channels.
typedef struct {
    int kind, positions, channels, places, strip, blocks, units, task_units;
    int taps, inputs, weights, target, divisors, addends, addend_channels;
    float low, high, beta;
    int source_step, target_step;
} Stage;

// So many positions by so many vectors of channels fill 12 of AVX2's 16 registers.
INLINED void slide(const Stage *stage, global float *memory, global const int *tables, int position, int channel,
                   const int rows, const int vectors) {
    global const uint *places = (global const uint *)tables + stage->places + position / TILE * TILE * stage->taps + position % TILE;
    global const uint *end = places + TILE * stage->taps;
    global const float8 *weights = (global const float8 *)(memory + stage->weights + channel * (1 + stage->taps * stage->inputs));
    global const float *own = memory + channel;
#define EACH_TAP NOT_UNROLLED for (; places != end; places += TILE)
#define TAPPED VECTOR_AT(float8, own + places[row] + 8 * vector)

    float8 sums[12];
    if (stage->kind <= DEPTHWISE) {
        EACH_ROW EACH_VECTOR SUM = weights[vector];  // the biases
        weights += vectors;
    } else {
        EACH_ROW EACH_VECTOR SUM = stage->kind == MAXIMUM ? -INFINITY : -0.0f;
    }
    if (stage->kind == DENSE) {
        long inputs = stage->inputs;
        EACH_TAP {
            global const float *from[6];
            EACH_ROW from[row] = memory + places[row];
            long input = 0;
            NOT_UNROLLED do {
                EACH_ROW EACH_VECTOR SUM += weights[vector] * from[row][input];
                weights += vectors;
            } while (++input < inputs);
        }
    } else if (stage->kind == DEPTHWISE) {
        EACH_TAP {
            EACH_ROW EACH_VECTOR SUM += weights[vector] * TAPPED;
            weights += vectors;
        }
    } else if (stage->kind == MAXIMUM) {
        EACH_TAP EACH_ROW EACH_VECTOR SUM = GREATER(TAPPED, SUM);
    } else {
        EACH_TAP EACH_ROW EACH_VECTOR SUM += TAPPED;
        if (stage->divisors) EACH_ROW EACH_VECTOR SUM /= (float)tables[stage->divisors + position + row];
    }

    // An addend with fewer channels counts as padded with zeros.
    if (stage->addends) {
        places = (global const uint *)tables + stage->addends + position;
        EACH_VECTOR {
            int left = stage->addend_channels - channel - 8 * vector;
            int8 is_real = (int8)(0, 1, 2, 3, 4, 5, 6, 7) < left;
            global const float *from = left > 0 ? own + 8 * vector : memory;
            EACH_ROW SUM += as_float8(as_int8(VECTOR_AT(float8, from + places[row])) & is_real);
        }
    }
    long pitch = (stage->channels + 7) / 8;
    global float8 *to = (global float8 *)(memory + stage->target + channel) + position * pitch;
    float8 low = stage->low, high = stage->high;
    EACH_ROW EACH_VECTOR {  // a NaN stays
        float8 raised = GREATER(low, SUM);
        to[row * pitch + vector] = LESSER(high, raised);
    }
}

// A position is a row, and has a place in the source and one in the target.
INLINED void copy_rows(const Stage *stage, global uint *memory, global const int *tables, int first, int end, int piece) {
    long source_step = stage->source_step, target_step = stage->target_step, start = piece * PIECE;
    long count = LESSER(stage->channels - start, PIECE);
    NOT_UNROLLED for (int row = first; row < end; row++) {
        global const uint *from = memory + tables[stage->places + 2 * row] + start * source_step;
        global uint *to = memory + tables[stage->places + 2 * row + 1] + start * target_step;
        long at = 0;
        if (target_step == 1 && source_step == 1)
            NOT_UNROLLED for (; at + 8 <= count; at += 8) VECTOR_AT(uint8, to + at) = VECTOR_AT(uint8, from + at);
        if (target_step == 1 && source_step == 0)
            NOT_UNROLLED for (; at + 8 <= count; at += 8) VECTOR_AT(uint8, to + at) = *from;
        NOT_UNROLLED for (; at < count; at++) to[at * target_step] = from[at * source_step];
    }
}

// A position is a row here too.
INLINED void softmax_rows(const Stage *stage, global float *memory, global const int *tables, int first, int end) {
    NOT_UNROLLED for (int row = first; row < end; row++) {
        global const int *places = tables + stage->places + 2 * row;
        normalize(memory + places[0], 0, 0, memory + places[1], 0, Softmax, stage->beta, stage->channels, 1, true, 1, 1);
    }
}

INLINED void run_task(const Stage *stage, global float *memory, global const int *tables, int task) {
    int unit = task * stage->task_units, last = LESSER(unit + stage->task_units, stage->units);
    int first = unit / stage->blocks * stage->strip, block = unit % stage->blocks;
    NOT_UNROLLED for (; unit < last; unit++) {
        int end = LESSER(first + stage->strip, stage->positions);
        // A block has two vectors, but the last one takes what is left.
        int vectors = block + 1 < stage->blocks ? 2 : (stage->channels + 7) / 8 - 2 * block;
#define SLIDE(rows, vectors) \
    NOT_UNROLLED for (int at = first; at < end; at += rows) slide(stage, memory, tables, at, 16 * block, rows, vectors)
        if (stage->kind == COPY) copy_rows(stage, (global uint *)memory, tables, first, end, block);
        else if (stage->kind == SOFTMAX) softmax_rows(stage, memory, tables, first, end);
        else if (vectors == 2) SLIDE(6, 2);
        else if (vectors == 3) SLIDE(4, 3);
        else SLIDE(6, 1);
        if (++block == stage->blocks) block = 0, first = end;
    }
}

#if !AT_ONCE

kernel void run_stage(global float *memory, global const int *tables, long index) {
    Stage stage = ((global const Stage *)tables)[index];
    run_task(&stage, memory, tables, get_global_id(0));
}

#else

#define LINE 16        // counters lie in cache lines of their own
#define PATIENCE 8192  // a few tenths of a millisecond
#define READ(counter) __atomic_load_n(counter, __ATOMIC_ACQUIRE)
#define ADD(counter, count) __atomic_fetch_add(counter, count, __ATOMIC_ACQ_REL)
#ifdef __x86_64__
#define PAUSE __builtin_ia32_pause()
#else
#define PAUSE
#endif

// A launch costs more than a small stage, so the work items go through the stages by themselves. Each takes tasks from
// its own share, whose data its core has, then from the others', and then waits until all are done. Whoever finishes a
// stage goes on, so the others may start late, or give up waiting.
kernel void run_stages(global float *memory, global const int *tables, long count, global int *counters, long shares) {
    global int *arrived = counters, *left = counters + 1, *done = counters + LINE;
    int own = ADD(arrived, 1) % shares;
    NOT_UNROLLED for (int index = 0; index < count; index++, done += (1 + shares) * LINE) {
        Stage stage = ((global const Stage *)tables)[index];
        int tasks = (stage.units + stage.task_units - 1) / stage.task_units, each = (tasks + shares - 1) / (int)shares;
        int finished = 0, waits = 0;
        NOT_UNROLLED for (int turn = 0, share = own; turn < shares; turn++, share = share + 1 < shares ? share + 1 : 0) {
            global int *taken = done + (1 + share) * LINE;
            int size = LESSER(each, tasks - share * each), task;
            NOT_UNROLLED for (; READ(taken) < size && (task = ADD(taken, 1)) < size; finished++)
                run_task(&stage, memory, tables, share * each + task);
        }
        if (finished) ADD(done, finished);
        while (READ(done) < tasks && ++waits < PATIENCE) PAUSE;
        if (waits == PATIENCE) break;
    }
    if (ADD(left, 1) + 1 < get_global_size(0)) return;
    *left = 0;
    NOT_UNROLLED for (long line = 0; line <= count * (1 + shares); line++) counters[line * LINE] = 0;
}

#endif
