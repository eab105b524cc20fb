#include "attention_mask.cl"

// Into Float32 rows of whole vectors, which end in zeros. Every query reads the keys again, so this pays.
kernel void widen(INPUT(source), global float *target, long count, long length, long padded) {
    long at = get_global_id(0), row = at / padded, column = at % padded;
    if (at < count) target[at] = column < length ? LOAD(source, row * length + column) : 0.0f;
}

// One work item for each query. It goes through the keys once, and rescales its sums whenever the maximum rises.
kernel void attention(global const float8 *q, global const float8 *k, global const float8 *v, global float8 *running,
                      INPUT(mask), OUTPUT(target), long rows, long heads, long group, long queries, long keys,
                      long vectors, long value_vectors, long width, long lowest, long highest, float scale,
                      float softcap, long has_mask, long8 strides) {
    long row = get_global_id(0);
    if (row >= rows) return;
    long query = row % queries, head = row / queries, first_key = head / group * keys;
    long in_mask = head / heads * strides.s0 + head % heads * strides.s1 + query * strides.s2;
    q += row * vectors;
    running += row * value_vectors;
    for (long at = 0; at < value_vectors; at++) running[at] = 0.0f;

    float largest = -FLT_MAX, total = 0.0f;
    for (long key = GREATER(query + lowest, 0); key <= LESSER(query + highest, keys - 1); key++) {
        float bias = 0.0f;
        if (has_mask) {
            bias = bias_at(mask, mask_type, in_mask + key * strides.s3);
            if (bias == -INFINITY) continue;
        }
        float8 parts = 0.0f;
        for (long at = 0; at < vectors; at++) parts += q[at] * k[(first_key + key) * vectors + at];
        float4 half_parts = parts.lo + parts.hi;
        float score = (half_parts.x + half_parts.y + (half_parts.z + half_parts.w)) * scale;
        score = (softcap != 0.0f ? softcap * tanh(score / softcap) : score) + bias;

        float weight = 1.0f, kept = 1.0f;
        if (score > largest) {
            kept = exp(largest - score);
            largest = score;
        } else {
            weight = exp(score - largest);
        }
        total = total * kept + weight;
        for (long at = 0; at < value_vectors; at++) {
            running[at] = running[at] * kept + weight * v[(first_key + key) * value_vectors + at];
        }
    }
    for (long at = 0; at < width; at++) {
        STORE(target, row * width + at, total == 0.0f ? 0.0f : ((global float *)running)[at] / total);
    }
}
