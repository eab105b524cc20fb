// Convolutions and matrix products for a CPU. A tile is ROWS output positions by 16 output channels: 12 of AVX2's 16
// registers. Quantized operands become floats that count steps, and their sums are scaled once.

#include "tuned/floats.cl"

#define ROWS 6
#define TILES 8  // for a work item, which keeps its weights in the cache meanwhile
#define EACH_ROW UNROLLED for (int row = 0; row < ROWS; row++)
#define HEADER 3
#define PACKED_TERMS 16

typedef union {
    float16 all;
    float each[16];
} Channels;

typedef union {
    uint8 all;
    uint each[8];
} Rows;

// Up to 16 output channels, all of one group.
typedef struct {
    uint group, first, lanes;
} Block;

INLINED uint blocks_of(long8 channels) { return channels.s1 / channels.s2 * ((channels.s2 + 15) / 16); }

INLINED Block block_at(uint block, uint group_outputs) {
    uint in_group = (group_outputs + 15) / 16, group = block / in_group, start = block % in_group * 16;
    Block found = {group, group * group_outputs + start, LESSER(group_outputs - start, 16)};
    return found;
}

// Each block of output channels gets a header, and then its weights by tap and input channel. The header has two
// factors for the sums, since the product of two scales can underflow where the result does not, and then the biases.
kernel void pack(INPUT(weights), INPUT(bias), long has_bias, global const float *scales, float source_unit,
                 global const int *matrices, global const int *taps, global float *restrict packed, long terms,
                 long8 channels) {
    uint inputs = channels.s0, input_step = channels.s6, output_step = channels.s7;
    uint blocks = blocks_of(channels), parts = (terms + PACKED_TERMS - 1) / PACKED_TERMS, item = get_global_id(0);
    // Neighbouring work items read neighbouring weights.
    uint block = output_step == 1 ? item % blocks : item / parts % blocks, matrix = item / blocks / parts;
    uint first = (output_step == 1 ? item / blocks % parts : item % parts) * PACKED_TERMS;
    Block own = block_at(block, channels.s2);
    uint lanes = own.lanes, end = LESSER(first + PACKED_TERMS, terms);
    packed += (matrix * blocks + block) * (HEADER + terms) * 16;

    NOT_UNROLLED for (uint lane = 0; lane < 16 && first == 0; lane++) {
        uint channel = own.first + LESSER(lane, lanes - 1);
        float weights_unit = UNIT(weights, scales[2 * channel]), unit = source_unit * weights_unit;
        packed[lane] = unit < FLT_MIN ? source_unit : unit;
        packed[16 + lane] = unit < FLT_MIN ? weights_unit : 1.0f;
        packed[32 + lane] = has_bias ? BIAS_STEPS(bias, channel) * UNIT(bias, scales[2 * channel + 1]) : 0.0f;
    }
    NOT_UNROLLED for (uint term = first; term < end; term++) {
        long start = matrices[matrix] + taps[term / inputs] + term % inputs * input_step + own.first * output_step;
        global float *to = packed + (HEADER + term) * 16;
#define PACK(from) \
    BY_TYPE(weights_type, UNROLLED for (long lane = 0; lane < 16; lane++) to[lane] = load_steps(weights, from, type, weights_offset))
        if (lanes == 16 && output_step == 1) PACK(start + lane)
        else PACK(start + LESSER(lane, lanes - 1) * output_step)
    }
}

#pragma OPENCL FP_CONTRACT ON

float16 last_channels(global const float *from, long count) {
    Channels some = {(float16)0.0f};
    for (long lane = 0; lane < count && lane < 16; lane++) some.each[lane] = from[lane];
    return some.all;
}

// One axis of a convolution. A transposed one has phases: those outputs that lie a stride apart share their taps.
// An element before the first wraps round, and so lies past the extent.
typedef struct {
    uint extent, origin, stride, dilation, source_step;
    uint taps, first_tap, size;
    uint positions, first_position, all_positions;
    uint period;  // of the taps, and of the positions
} Walk;

// Takes this axis's coordinate off the end of `phase`.
INLINED Walk walk_of(long8 axis, bool is_transposed, uint *phase) {
    uint extent = axis.s0, size = axis.s1, stride = axis.s2, pad_before = axis.s3, positions = axis.s5;
    Walk walk = {extent, -pad_before, stride, axis.s4, axis.s6, size, 0, size, positions, 0, positions, 1};
    if (!is_transposed) return walk;
    uint first = *phase % LESSER(stride, positions), first_tap = (first + pad_before) % stride;
    *phase /= LESSER(stride, positions);
    Walk phased = {extent, (first + pad_before) / stride, 1, -1, axis.s6,
                   (size + stride - 1 - first_tap) / stride, first_tap, size,
                   (positions + stride - 1 - first) / stride, first, positions, stride};
    return phased;
}

#define ELEMENT(walk, position) (walk.origin + (position) * walk.stride)
#define POSITION(walk, position) (walk.first_position + (position) * walk.period)
#define TAP(walk, tap) (walk.first_tap + (tap) * walk.period)
#define IS_PADDING(walk, elements, tap) as_uint8((elements) + (tap) * walk.dilation >= walk.extent)
#define NOWHERE UINT_MAX

// A tap in the padding reads `zeros`. A depthwise source has its channels side by side.
// A sum of more than `exact_terms` terms is gathered in parts, as whole numbers.
kernel void convolve_tiles(global const float *source, global const float *zeros, global const float16 *packed,
                           global float *target, global const int *starts, long8 channels, long8 depth, long8 height,
                           long8 width, long8 counts) {
    uint inputs = channels.s0, outputs = channels.s1, sample_size = channels.s3;
    long source_step = channels.s4, target_step = channels.s5, source_size = counts.s3;
    uint samples = counts.s0, strips = counts.s1, phases = counts.s2, exact_terms = counts.s4;
    bool is_transposed = counts.s5, is_depthwise = counts.s6;

    uint item = get_global_id(0), blocks = blocks_of(channels), block = item % blocks, strip = item / blocks % strips;
    Block own = block_at(block, channels.s2);
    uint phase = item / blocks / strips % phases, lanes = own.lanes;
    Walk x = walk_of(width, is_transposed, &phase), y = walk_of(height, is_transposed, &phase);
    Walk z = walk_of(depth, is_transposed, &phase);
    uint plane = z.all_positions * y.all_positions * x.all_positions;
    uint target_size = outputs * GREATER(plane, target_step), position_step = target_step == 1 ? outputs : 1;
    starts += item / blocks / strips / phases * 3;
    source += starts[0] + own.group * inputs * source_step;
    packed += starts[1] + block * (HEADER + z.size * y.size * x.size * inputs);
    target += starts[2] + own.first * target_step;

    uint next = strip * TILES * ROWS, column = next % x.positions, line = next / x.positions % y.positions;
    uint slice = next / x.positions / y.positions % z.positions, sample = next / x.positions / y.positions / z.positions;
    NOT_UNROLLED for (int tile = 0; tile < TILES && sample < samples; tile++) {
        Rows columns = {(uint8)0}, lines = columns, slices = columns, each_sample = columns;
        EACH_ROW {
            columns.each[row] = column, lines.each[row] = line, slices.each[row] = slice, each_sample.each[row] = sample;
            if (++column < x.positions) continue;
            column = 0;
            if (++line == y.positions) line = 0, slice++;
            if (slice == z.positions) slice = 0, sample++;
        }
        uint8 is_spare = as_uint8(each_sample.all >= samples);  // such a row reads the first sample, and is not stored
        uint8 xs = ELEMENT(x, columns.all), ys = ELEMENT(y, lines.all), zs = ELEMENT(z, slices.all);
        uint8 corners = (each_sample.all & ~is_spare) * sample_size + zs * z.source_step + ys * y.source_step +
                        xs * x.source_step;

        // Where the taps across a window follow on in the source, they are one tap with more inputs.
        Rows is_cut = {IS_PADDING(x, xs, 0) | IS_PADDING(x, xs, x.taps - 1)};
        bool is_joined = !is_depthwise && source_step == 1 && x.dilation * x.source_step == inputs;
        EACH_ROW is_joined &= !is_cut.each[row];
        uint joined = is_joined ? x.taps : 1;

        float16 sums[ROWS];
        long parts[ROWS][16];
        uint room = exact_terms, has_parts = false;
        EACH_ROW sums[row] = 0.0f;
        NOT_UNROLLED for (uint deep = 0; deep < z.taps; deep++) NOT_UNROLLED for (uint down = 0; down < y.taps; down++) {
            uint8 is_outside = IS_PADDING(z, zs, deep) | IS_PADDING(y, ys, down);
            uint8 firsts = corners + (deep * z.dilation * z.source_step + down * y.dilation * y.source_step);
            uint first_tap = (TAP(z, deep) * y.size + TAP(y, down)) * x.size;
            NOT_UNROLLED for (uint across = 0; across < x.taps; across += joined) {
                Rows places = {(firsts + across * x.dilation * x.source_step) | is_outside | IS_PADDING(x, xs, across)};
                global const float16 *weights = packed + HEADER + (first_tap + TAP(x, across)) * inputs;
                if (is_depthwise) {
                    EACH_ROW {
                        long at = (long)places.each[row] + block * 16;
                        if (at + 16 <= source_size) sums[row] += *weights * VECTOR_AT(float16, source + at);
                        else if (at < source_size) sums[row] += *weights * last_channels(source + at, lanes);
                    }
                    continue;
                }
                global const float *from[ROWS];
                EACH_ROW from[row] = places.each[row] == NOWHERE ? zeros : source + places.each[row];
                long at = 0;
                NOT_UNROLLED for (uint left = joined * inputs; left;) {
                    if (!room) {
                        Channels spilt[ROWS];
                        EACH_ROW spilt[row].all = sums[row], sums[row] = 0.0f;
                        NOT_UNROLLED for (int row = 0; row < ROWS; row++) for (int lane = 0; lane < 16; lane++)
                            parts[row][lane] = (has_parts ? parts[row][lane] : 0) + (int)spilt[row].each[lane];
                        room = exact_terms, has_parts = true;
                    }
                    uint run = LESSER(left, room);
                    left -= run, room -= run;
                    NOT_UNROLLED for (global const float16 *end = weights + run; weights != end; weights++, at += source_step)
                        EACH_ROW sums[row] += *weights * from[row][at];
                }
            }
        }

        Channels done[ROWS];
        EACH_ROW done[row].all = sums[row];
        NOT_UNROLLED for (int row = 0; row < ROWS && has_parts; row++) for (int lane = 0; lane < 16; lane++)
            done[row].each[lane] = parts[row][lane] + (int)done[row].each[lane];
        EACH_ROW done[row].all = done[row].all * packed[0] * packed[1] + packed[2];

        uint8 in_plane = (POSITION(z, slices.all) * y.all_positions + POSITION(y, lines.all)) * x.all_positions +
                         POSITION(x, columns.all);
        Rows places = {(each_sample.all * target_size + in_plane * position_step) | is_spare};
        if (target_step == 1 && lanes == 16) {
            EACH_ROW if (places.each[row] != NOWHERE) VECTOR_AT(float16, target + places.each[row]) = done[row].all;
            continue;
        }
        bool is_one_run = places.each[ROWS - 1] == places.each[0] + ROWS - 1;
        global float *to = target;
        NOT_UNROLLED for (uint lane = 0; lane < lanes; lane++, to += target_step) {
            if (is_one_run) EACH_ROW (to + places.each[0])[row] = done[row].each[lane];
            else EACH_ROW if (places.each[row] != NOWHERE) to[places.each[row]] = done[row].each[lane];
        }
    }
}
