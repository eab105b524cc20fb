// Attention for a CPU. A work item takes 16 queries that share their keys, one in each lane. So the softmax needs no sum
// across lanes, and the keys and the values are read as they lie.

#include "attention_mask.cl"
#include "tuned/functions.cl"

#define QUERIES 16
#define LARGEST_HEAD 256
#define ROWS 4    // of sums that stay in registers
#define BLOCK 64  // keys, between two rescalings
#define EACH_ROW UNROLLED for (int row = 0; row < ROWS; row++)
#define IN_HALVES(function, x) (float16)(function((x).lo), function((x).hi))

typedef union {
    float16 all;
    float each[QUERIES];
} Queries;

typedef union {
    int16 all;
    int each[QUERIES];
} Positions;

// Each of `count` sums is multiplied by `kept`, and gains the products of a row of the matrix with the vectors.
// There must be room for a multiple of ROWS sums.
INLINED void multiply(Queries *sums, long count, const Queries *kept, global const float *matrix, long row_step,
                      long term_step, const Queries *vectors, long terms) {
#pragma OPENCL FP_CONTRACT ON
    NOT_UNROLLED for (long first = 0; first < count; first += ROWS) {
        float16 held[ROWS];
        global const float *from[ROWS];
        EACH_ROW held[row] = 0.0f, from[row] = matrix + LESSER(first + row, count - 1) * row_step;
        NOT_UNROLLED for (long term = 0; term < terms; term++)
            EACH_ROW held[row] += vectors[term].all * from[row][term * term_step];
        EACH_ROW sums[first + row].all = kept ? sums[first + row].all * kept->all + held[row] : held[row];
    }
}

// The arguments are the general kernel's.
kernel void attend(global const float *q, global const float *k, global const float *v, global float *target, INPUT(mask),
                   long heads, long group, long queries, long keys, long size, long width, long lowest, long highest,
                   float scale, float softcap, long has_mask, long8 strides) {
    long key_head = get_global_id(0), first = QUERIES * take_along(&key_head, (group * queries + QUERIES - 1) / QUERIES);
    long lanes = LESSER(group * queries - first, QUERIES), begin = keys, end = 0, in_mask[QUERIES];
    first += key_head * group * queries, k += key_head * keys * size, v += key_head * keys * width;

    Queries asked[LARGEST_HEAD], sums[LARGEST_HEAD], scores[BLOCK], bias = {(float16)0.0f};
    Positions positions;
    NOT_UNROLLED for (long lane = 0; lane < QUERIES; lane++) {
        long row = first + LESSER(lane, lanes - 1), sample = row;  // a spare lane repeats the last query
        long query = take_along(&sample, queries), head = take_along(&sample, heads);
        in_mask[lane] = sample * strides.s0 + head * strides.s1 + query * strides.s2;
        positions.each[lane] = query;
        begin = LESSER(begin, GREATER(query + lowest, 0)), end = GREATER(end, LESSER(query + highest + 1, keys));
        NOT_UNROLLED for (long at = 0; at < size; at++) asked[at].each[lane] = q[row * size + at];
    }
    NOT_UNROLLED for (long at = 0; at < (width + ROWS - 1) / ROWS * ROWS; at++) sums[at].all = 0.0f;

    float16 largest = -FLT_MAX, total = 0.0f;
    NOT_UNROLLED for (long key = begin; key < end; key += BLOCK) {
        long count = LESSER(end - key, BLOCK);
        float16 before = largest;
        multiply(scores, count, 0, k + key * size, size, 1, asked, size);
        NOT_UNROLLED for (long at = 0; at < count; at++) {
            float16 score = scores[at].all * scale;
            if (softcap != 0.0f) score /= softcap, score = softcap * IN_HALVES(tanh, score);
            NOT_UNROLLED for (long lane = 0; has_mask && lane < lanes; lane++)
                bias.each[lane] = bias_at(mask, mask_type, in_mask[lane] + (key + at) * strides.s3);
            int16 distance = (int)(key + at) - positions.all;
            int16 is_hidden = distance < (int)lowest | distance > (int)highest | bias.all == -INFINITY;
            scores[at].all = score = is_hidden ? -INFINITY : score + bias.all;
            largest = GREATER(score, largest);
        }
        Queries kept = {IN_HALVES(exp8, before - largest)};
        total *= kept.all;
        NOT_UNROLLED for (long at = 0; at < count; at++) total += scores[at].all = IN_HALVES(exp8, scores[at].all - largest);
        multiply(sums, width, &kept, v + key * width, 1, width, scores, count);
    }
    NOT_UNROLLED for (long at = 0; at < width; at++) sums[at].all = total == 0.0f ? 0.0f : sums[at].all / total;
    NOT_UNROLLED for (long lane = 0; lane < lanes; lane++)
        NOT_UNROLLED for (long at = 0; at < width; at++) target[(first + lane) * width + at] = sums[at].each[lane];
}
