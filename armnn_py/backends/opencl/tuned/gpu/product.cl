// A batch of products of ROWS × TERMS by TERMS × COLUMNS, summed in Float32. A group of SIDE × SIDE work items makes a
// square tile, and each of them BLOCKS × BLOCKS blocks of 4 × 4 in it. The operands pass through local memory, DEPTH
// terms at a time, and the next terms are on their way while these are multiplied.

#include "tuned/gpu/vectors.cl"

#define TILE (SIDE * BLOCKS * 4)
#define PITCH (TILE / 4 + 1)  // in vectors; the spare one spreads the terms over the memory's banks
#define LOADS (TILE * DEPTH / 4 / GROUP)

// A line is a row of X or a column of Y. A work item loads four neighbours, which lie along the terms or across lines.
typedef struct {
    int type, lines, line_step, term_step;
    bool is_aligned;
} Operand;
#define OPERAND(NAME, lines) ((Operand){NAME##_TYPE, lines, NAME##_LINE_STEP, NAME##_TERM_STEP, NAME##_IS_ALIGNED})
#define ALONG_TERMS (operand.term_step == 1)
#define NUMBER ((uint)get_local_id(0) % GROUP + load * GROUP)
#define LINE (ALONG_TERMS ? NUMBER / (DEPTH / 4) : NUMBER % (TILE / 4) * 4)
#define TERM (ALONG_TERMS ? NUMBER % (DEPTH / 4) * 4 : NUMBER / (TILE / 4))

// What lies outside the matrix is 0.
INLINED void fetch(uint4 fetched[LOADS][4], global const void *data, uint start, Operand operand, uint line, uint term) {
    EACH(load, LOADS) EACH(lane, operand.is_aligned ? 1 : 4) {
        uint its_line = line + LINE + (ALONG_TERMS ? 0 : lane), its_term = term + TERM + (ALONG_TERMS ? lane : 0);
        uint at = start + its_line * operand.line_step + its_term * operand.term_step;
        fetched[load][lane] = 0;
        if ((operand.lines % TILE == 0 || its_line < operand.lines) && (TERMS % DEPTH == 0 || its_term < TERMS))
            fetched[load][lane] = load_vector(data, at, SIZE_OF(operand.type), operand.is_aligned ? 4 : 1);
    }
}

INLINED void share(local float4 *tile, uint4 fetched[LOADS][4], Operand operand) {
    EACH(load, LOADS) {
        float values[4];
        EACH(lane, 4)
            values[lane] = value_of(code_among(fetched[load], operand.is_aligned, SIZE_OF(operand.type), lane), operand.type);
        if (ALONG_TERMS) EACH(lane, 4) ((local float *)tile)[(TERM + lane) * PITCH * 4 + LINE] = values[lane];
        else tile[TERM * PITCH + LINE / 4] = (float4)(values[0], values[1], values[2], values[3]);
    }
}

INLINED void take(float *values, local const float4 *from) {
    EACH(block, BLOCKS) {
        float4 four = from[block * SIDE];
        float lanes[] = {four.x, four.y, four.z, four.w};
        EACH(lane, 4) values[4 * block + lane] = lanes[lane];
    }
}

// `starts` has those of x, y and the target, for each product.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void product(global const void *x, global const void *y, global const void *bias, global void *target,
             global const uint *starts) {
    local float4 x_tiles[2][DEPTH * PITCH], y_tiles[2][DEPTH * PITCH];
    uint across = (uint)get_local_id(0) % SIDE, down = (uint)get_local_id(0) % GROUP / SIDE, rest = get_group_id(0);
    uint left = rest % CEILING(COLUMNS, TILE) * TILE;
    rest /= CEILING(COLUMNS, TILE);
    uint top = rest % CEILING(ROWS, TILE) * TILE;
    starts += rest / CEILING(ROWS, TILE) * 3;
    uint x_start = starts[0], y_start = starts[1], target_start = starts[2];

    float sums[4 * BLOCKS][4 * BLOCKS];
    EACH(row, 4 * BLOCKS) EACH(column, 4 * BLOCKS) sums[row][column] = 0.0f;
    uint4 next_x[LOADS][4], next_y[LOADS][4];
    fetch(next_x, x, x_start, OPERAND(X, ROWS), top, 0);
    fetch(next_y, y, y_start, OPERAND(Y, COLUMNS), left, 0);
    NOT_UNROLLED for (uint step = 0; step < CEILING(TERMS, DEPTH); step++) {
        local float4 *x_tile = x_tiles[step % 2], *y_tile = y_tiles[step % 2];
        share(x_tile, next_x, OPERAND(X, ROWS));
        share(y_tile, next_y, OPERAND(Y, COLUMNS));
        barrier(CLK_LOCAL_MEM_FENCE);
        if (step + 1 < CEILING(TERMS, DEPTH)) {
            fetch(next_x, x, x_start, OPERAND(X, ROWS), top, (step + 1) * DEPTH);
            fetch(next_y, y, y_start, OPERAND(Y, COLUMNS), left, (step + 1) * DEPTH);
        }
        EACH(term, DEPTH) {
            float xs[4 * BLOCKS], ys[4 * BLOCKS];
            take(xs, x_tile + term * PITCH + down);
            take(ys, y_tile + term * PITCH + across);
            EACH(row, 4 * BLOCKS) EACH(column, 4 * BLOCKS) sums[row][column] = fma(xs[row], ys[column], sums[row][column]);
        }
    }

    EACH(line, 4 * BLOCKS) EACH(block, BLOCKS) EACH(piece, 4 / TARGET_LANES) {
        uint row = top + (line / 4 * SIDE + down) * 4 + line % 4;
        uint column = left + (block * SIDE + across) * 4 + piece * TARGET_LANES, codes[TARGET_LANES];
        if (row < ROWS && column < COLUMNS) {
            EACH(lane, TARGET_LANES) {
                float sum = sums[line][4 * block + piece * TARGET_LANES + lane];
                codes[lane] = code_of(HAS_BIAS ? sum + load_float(bias, column + lane, BIAS_TYPE) : sum, TARGET_TYPE);
            }
            uint at = target_start + (row * COLUMNS + column) * TARGET_STEP;
            store_codes(target, at, SIZE_OF(TARGET_TYPE), TARGET_LANES, codes);
        }
    }
}
