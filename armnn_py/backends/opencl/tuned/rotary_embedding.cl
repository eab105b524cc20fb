// RotaryEmbedding with tables, for a CPU. A work item takes one head of one token, in loops that the compiler vectorises.

INLINED void turn(global const float *source, global const float *cosines, global const float *sines, global float *target,
                  long pairs, long step, long apart) {
    _Pragma("clang loop interleave_count(1)")  // or the vectors of one turn of the loop would be longer than most heads
    for (long pair = 0; pair < pairs; pair++) {
        float a = source[pair * step], b = source[pair * step + apart];
        target[pair * step] = a * cosines[pair] - b * sines[pair];
        target[pair * step + apart] = a * sines[pair] + b * cosines[pair];
    }
}

// The arguments are the general kernel's.
kernel void turn_heads(global const float *source, global const float *cosines, global const float *sines,
                       global float *target, INPUT(positions), long heads, long sequence, long head_size, long pairs,
                       long heads_per_token, long tokens_per_sample, long table_rows, long has_positions, long interleaved) {
    long head = get_global_id(0), row = head / (heads * sequence) * tokens_per_sample + head / heads_per_token % sequence;
    if (has_positions) row = CLAMPED(load_integer(positions, row, positions_type), 0L, table_rows - 1);
    source += head * head_size, target += head * head_size, cosines += row * pairs, sines += row * pairs;
    if (interleaved) turn(source, cosines, sines, target, pairs, 2, 1);
    else turn(source, cosines, sines, target, pairs, 1, pairs);
    NOT_UNROLLED for (long at = 2 * pairs; at < head_size; at++) target[at] = source[at];
}
