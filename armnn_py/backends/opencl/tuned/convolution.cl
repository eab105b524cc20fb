// Float32 convolutions for a CPU. A tile is ROWS output positions by 16 output channels: 12 of AVX2's 16 registers.

#pragma OPENCL FP_CONTRACT ON

#define ROWS 6
#define TILES 8  // for a work item, which keeps its weights in the cache meanwhile
#define EACH_ROW UNROLLED for (int row = 0; row < ROWS; row++)

typedef union {
    float16 all;
    float each[16];
} Channels;

// Each block of 16 output channels gets its biases, and then its weights by tap and input channel.
kernel void pack(global const float *weights, global const float *bias, global const int *taps, global float *packed,
                 long count, long tap_count, long inputs, long outputs, long input_step, long output_step,
                 long has_bias) {
    long index = get_global_id(0);
    if (index >= count) return;
    long terms = 1 + tap_count * inputs, term = index % terms - 1, first = index / terms * 16;
    long start = term < 0 ? 0 : taps[term / inputs] + term % inputs * input_step;
    for (long channel = first; channel < first + 16; channel++) {
        float value = 0.0f;
        if (channel < outputs && term >= 0) value = weights[start + channel * output_step];
        else if (channel < outputs && has_bias) value = bias[channel];
        packed[index * 16 + channel - first] = value;
    }
}

float16 last_channels(global const float *from, long count) {
    Channels some = {(float16)0.0f};
    for (long lane = 0; lane < count && lane < 16; lane++) some.each[lane] = from[lane];
    return some.all;
}

// For each tile, `places` has ROWS starts in the source for each tap, and then ROWS in the target. -1 stands for
// padding, which reads `zeros`, and for a position past the last. A depthwise source has its channels side by side.
kernel void convolve_tiles(global const float *source, global const float *zeros, global const int *places,
                           global const float16 *packed, global float *target, long tiles, long taps, long inputs,
                           long outputs, long source_step, long target_step, long source_size, long is_depthwise) {
    long blocks = (outputs + 15) / 16, block = get_global_id(0) % blocks;
    long first_tile = get_global_id(0) / blocks * TILES, channels = LESSER(outputs - block * 16, 16);
    packed += block * (1 + taps * inputs);
    places += first_tile * (taps + 1) * ROWS;

    for (long tile = first_tile; tile < LESSER(first_tile + TILES, tiles); tile++) {
        global const float16 *weights = packed + 1;
        float16 sums[ROWS];
        EACH_ROW sums[row] = packed[0];
        if (is_depthwise) {
            for (long tap = 0; tap < taps; tap++, places += ROWS) {
                EACH_ROW {
                    long at = places[row] + block * 16;
                    global const float *from = places[row] < 0 ? zeros : source + at;
                    bool is_whole = at + 16 <= source_size || places[row] < 0;
                    sums[row] += weights[tap] * (is_whole ? VECTOR_AT(float16, from) : last_channels(from, channels));
                }
            }
        } else {
            for (long tap = 0; tap < taps; tap++, places += ROWS) {
                global const float *from[ROWS];
                EACH_ROW from[row] = places[row] < 0 ? zeros : source + places[row];
                global const float16 *end = weights + inputs;
                for (long at = 0; weights != end; weights++, at += source_step)
                    EACH_ROW sums[row] += *weights * from[row][at];
            }
        }

        global float *to = target + block * 16 * target_step;
        if (target_step == 1 && channels == 16) {
            EACH_ROW if (places[row] >= 0) VECTOR_AT(float16, to + places[row]) = sums[row];
        } else {
            Channels spilt[ROWS];
            EACH_ROW spilt[row].all = sums[row];
            bool is_one_run = places[ROWS - 1] == places[0] + ROWS - 1;
            for (long channel = 0; channel < channels; channel++, to += target_step) {
                if (is_one_run) EACH_ROW to[places[0] + row] = spilt[row].each[channel];
                else EACH_ROW if (places[row] >= 0) to[places[row]] = spilt[row].each[channel];
            }
        }
        places += ROWS;
    }
}
