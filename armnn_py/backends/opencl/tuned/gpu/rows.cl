// Softmax and the normalisations of the rows of [outer, LENGTH, INNER]. A TEAM of work items shares a row, and holds it
// in registers between the passes. What does not fit is streamed: it is read again in each pass.
// If the kernel PEELS, the vectors start at the row's first aligned element, and its two edges are taken one by one.

#include "tuned/gpu/vectors.cl"

enum { SOFTMAX, LOG_SOFTMAX, LAYER_NORMALIZATION, RMS_NORMALIZATION };  // as in rows.py

#define IS_SOFTMAX (LAYER == SOFTMAX || LAYER == LOG_SOFTMAX)
#define SIZE SIZE_OF(TYPE)
#define TEAMS (GROUP / TEAM)
#define PIECE (TEAM * LANES)
#define EDGES (PEELS ? CEILING(2 * LANES - 2, TEAM) : 0)
#define ROUNDS CEILING(CEILING(LENGTH / LANES, TEAM) - HELD, STREAMED)

// Neighbouring work items take neighbouring elements, which lie in one row only if INNER is 1.
#define ITEM ((int)(get_local_id(0) % GROUP))
#define MEMBER (INNER > 1 ? ITEM / TEAMS : ITEM % TEAM)
#define MY_TEAM (INNER > 1 ? ITEM % TEAMS : ITEM / TEAM)
#define SLOT(member) (INNER > 1 ? (member) * TEAMS + MY_TEAM : MY_TEAM * TEAM + (member))

// The sum or the maximum of a value from each member. A few leaders each take a share, and then all read theirs.
#define LEADERS (TEAM > 64 ? 16 : LESSER(TEAM, 8))
#define JOINED(x, y) (is_maximum ? fmax(x, y) : (x) + (y))
INLINED float across_team(float value, bool is_maximum, local float *shared) {
    if (TEAM == 1) return value;
    shared[ITEM] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (TEAM > LEADERS) {
        if (MEMBER < LEADERS) {
            EACH(other, TEAM / LEADERS - 1) value = JOINED(value, shared[SLOT(MEMBER + (other + 1) * LEADERS)]);
            shared[ITEM] = value;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    value = shared[SLOT(0)];
    EACH(leader, LEADERS - 1) value = JOINED(value, shared[SLOT(leader + 1)]);
    return value;
}

// These run a statement on each part of a work item's share. A part is so many `pieces` of so many `lanes`, in `loaded`.
// It starts at column `begin`. Its first `sure` pieces lie in the row, and the others if they start before `end`.
#define ON_STREAMED(backwards, statement) \
    NOT_UNROLLED for (int round = 0; round < ROUNDS; round++) { \
        uint4 loaded[STREAMED]; \
        const int begin = mine + (HELD + (backwards ? ROUNDS - 1 - round : round) * STREAMED) * PIECE, end = tail; \
        const int pieces = STREAMED, lanes = LANES, sure = 0; \
        READ; \
        statement; \
    }
#define ON_HELD(statement) \
    { \
        uint4 *loaded = held; \
        const int begin = mine, end = tail, pieces = HELD, lanes = LANES, sure = (LENGTH - PEELS * (LANES - 1)) / PIECE; \
        statement; \
    } \
    EACH(edge, EDGES) { \
        uint4 *loaded = held + HELD + edge; \
        const int number = edge * TEAM + MEMBER, begin = number < head ? number : tail + number - head, end = LENGTH; \
        const int pieces = 1, lanes = 1, sure = 0; \
        statement; \
    }
#define ON_ROW(backwards, statement) ON_STREAMED(backwards, statement) ON_HELD(statement)

// For those statements.
#define COLUMN (begin + piece * PIECE)
#define IS_THERE (exists && (piece < sure || COLUMN < end))
#define EACH_VALUE EACH(piece, pieces) EACH(lane, lanes)
#define VALUE_IN(vector) value_of(code_in(vector, SIZE, lane), TYPE)
#define X VALUE_IN(loaded[piece])
#define ABSENT (!IS_SOFTMAX ? 0u : TYPE == Float32 ? 0xFF800000u : TYPE == Float16 ? 0xFC00FC00u : 0xFF80FF80u)  // -inf
#define READ \
    EACH(piece, pieces) { \
        loaded[piece] = ABSENT; \
        if (IS_THERE) loaded[piece] = load_vector(source, first + COLUMN * INNER, SIZE, lanes); \
    }
// A probability has no sign and is not exact, so it can take BFloat16's cheaper rounding, in which ties go up.
#define CODE_OF(value) \
    (LAYER == SOFTMAX && TYPE == BFloat16 ? (min(as_uint(value), 0x7FC00000u) + 0x8000u) >> 16 : code_of(value, TYPE))
#define WRITE(preparation, result) \
    EACH(piece, pieces) { \
        uint codes[LANES]; \
        preparation; \
        EACH(lane, lanes) codes[lane] = CODE_OF(result); \
        if (IS_THERE) store_codes(target, first + COLUMN * INNER, SIZE, lanes, codes); \
    }
#define FACTORS(tensor) load_vector(tensor, IS_THERE ? COLUMN : 0, SIZE, lanes)

// A long 16-bit row stays packed between passes. Left alone, the compiler keeps the floats, in twice as many registers.
#define STAYS_PACKED (SIZE == 2 && HELD * LANES > 32)
#define FORGET_FLOATS if (STAYS_PACKED) EACH(piece, HELD) held[piece] += (uint)zero

#define SHIFTED(x) (HAS_BETA ? ((x) - largest) * parameter : (x) - largest)
#define POWER(x) exp2(SHIFTED(x) * M_LOG2E_F)
// Such a row waits for arithmetic. One fma gives its powers, apart from a common factor that the division removes.
// Beyond 2^20 that factor could overflow, but there any other 16-bit number is so far below that any base gives 0.
#define EXPONENT_STEP (fabs(largest) < 0x1p20f ? M_LOG2E_F : 1.0f)
#define WEIGHT(x) \
    (STAYS_PACKED && LAYER == SOFTMAX && !HAS_BETA ? exp2(fma(x, EXPONENT_STEP, -largest * EXPONENT_STEP)) : POWER(x))

// `parameter` is beta or epsilon. In place of a tensor that is absent, the kernel gets another, which it leaves alone.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void rows(global const void *source, global const void *scale, global const void *bias, global void *target,
          global float *means, global float *inverses, float parameter, long zero) {
    local float shared[2][GROUP];
    uint row = get_group_id(0) * TEAMS + MY_TEAM;
    bool exists = ROWS % TEAMS == 0 || row < ROWS;
    int first = exists ? row / INNER * LENGTH * INNER + row % INNER : 0;
    int head = PEELS ? -first & (LANES - 1) : 0, tail = LENGTH - ((LENGTH - head) & (LANES - 1));
    int mine = head + MEMBER * LANES;
    uint4 held[HELD + EDGES];
    ON_HELD(READ)

    float total = 0.0f;
    if (IS_SOFTMAX) {
        float largest = -FLT_MAX, earlier;  // finite, so that a masked part gives no NaN
        ON_STREAMED(false,  // in one pass, which rescales the sum at each part
            earlier = largest;
            EACH_VALUE largest = fmax(largest, X);
            total *= POWER(earlier);
            EACH_VALUE total += POWER(X))
        earlier = largest;
        ON_HELD(EACH_VALUE largest = fmax(largest, X))
        largest = across_team(largest, true, shared[0]);
        if (ROUNDS) total *= WEIGHT(earlier);
        FORGET_FLOATS;
        ON_HELD(EACH_VALUE total += WEIGHT(X))
        total = across_team(total, false, shared[1]);
        float inverse = 1.0f / total, logarithm = log(total);
        FORGET_FLOATS;
        ON_ROW(true, WRITE(, LAYER == SOFTMAX ? WEIGHT(X) * inverse : SHIFTED(X) - logarithm))
    } else {
        float mean = 0.0f, squares = 0.0f;
        if (LAYER == LAYER_NORMALIZATION) {
            ON_ROW(false, EACH_VALUE total += X)
            mean = across_team(total, false, shared[0]) / LENGTH;
            FORGET_FLOATS;
        }
        ON_ROW(true, EACH_VALUE if (IS_THERE) squares = fma(X - mean, X - mean, squares))
        float inverse = rsqrt(across_team(squares, false, shared[1]) * (1.0f / LENGTH) + parameter);
        if (WITH_STATISTICS && exists && MEMBER == 0) {
            means[row] = mean;
            inverses[row] = inverse;
        }
        FORGET_FLOATS;
        ON_ROW(false, WRITE(
            uint4 scales = HAS_SCALE ? FACTORS(scale) : (uint4)0;
            uint4 biases = HAS_BIAS ? FACTORS(bias) : (uint4)0,
            fma((X - mean) * inverse, HAS_SCALE ? VALUE_IN(scales) : 1.0f, HAS_BIAS ? VALUE_IN(biases) : -0.0f)))
    }
}
