// Transposes matrices of HEIGHT rows and WIDTH columns. A group takes a tile through local memory, so that neighbouring
// work items read neighbouring elements, and also write such.

#include "tuned/gpu/vectors.cl"

#if SIZE == 1
typedef uchar element;
#elif SIZE == 2
typedef ushort element;
#else
typedef uint element;
#endif

// The work item's vectors in a tile of so many lines, each of which is `length` long. A vector runs on into the next
// line only if the lines follow one another in memory.
#define PIECES(lines, length, lanes) CEILING((lines) * (length) / (lanes), GROUP)
#define NUMBER(length, lanes, lane) ((item + piece * GROUP) * (lanes) + ((length) % (lanes) ? (lane) : 0))
#define LINE(length, lanes, lane) (NUMBER(length, lanes, lane) / (length))
#define ALONG(length, lanes, lane) (NUMBER(length, lanes, lane) % (length) + ((length) % (lanes) ? 0 : (lane)))
#define PITCH (TILE_WIDTH | 1)  // an odd one spreads a column over the local memory's banks
#define READS PIECES(TILE_HEIGHT, TILE_WIDTH, SOURCE_LANES)

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void transpose(global const void *source, long source_start, global void *target) {
    local element tile[TILE_HEIGHT * PITCH];
    uint item = get_local_id(0) % GROUP, rest = get_group_id(0);
    uint top = rest % CEILING(HEIGHT, TILE_HEIGHT) * TILE_HEIGHT;
    rest /= CEILING(HEIGHT, TILE_HEIGHT);
    uint left = rest % CEILING(WIDTH, TILE_WIDTH) * TILE_WIDTH;
    rest /= CEILING(WIDTH, TILE_WIDTH);
    uint height = HEIGHT % TILE_HEIGHT ? LESSER(HEIGHT - top, TILE_HEIGHT) : TILE_HEIGHT;
    uint width = WIDTH % TILE_WIDTH ? LESSER(WIDTH - left, TILE_WIDTH) : TILE_WIDTH;
    uint from = (int)source_start + place_of(rest, OUTER_SHAPE, SOURCE_STRIDES) + top * SOURCE_PITCH + left;
    uint to = place_of(rest, OUTER_SHAPE, TARGET_STRIDES) + left * TARGET_PITCH + top;

    uint4 loaded[READS];
    EACH(piece, READS) {
        uint row = LINE(TILE_WIDTH, SOURCE_LANES, 0), column = ALONG(TILE_WIDTH, SOURCE_LANES, 0);
        loaded[piece] = 0;
        if (row < height && column < width)
            loaded[piece] = load_vector(source, from + row * SOURCE_PITCH + column, SIZE, SOURCE_LANES);
    }
    EACH(piece, READS) if (LINE(TILE_WIDTH, SOURCE_LANES, 0) < TILE_HEIGHT) EACH(lane, SOURCE_LANES) {
        uint skipped = LINE(TILE_WIDTH, SOURCE_LANES, lane) * (PITCH - TILE_WIDTH);
        tile[(item + piece * GROUP) * SOURCE_LANES + lane + skipped] = code_in(loaded[piece], SIZE, lane);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(piece, PIECES(TILE_WIDTH, TILE_HEIGHT, TARGET_LANES)) {
        uint column = LINE(TILE_HEIGHT, TARGET_LANES, 0), row = ALONG(TILE_HEIGHT, TARGET_LANES, 0), codes[TARGET_LANES];
        if (row < height && column < width) {
            EACH(lane, TARGET_LANES)
                codes[lane] = tile[ALONG(TILE_HEIGHT, TARGET_LANES, lane) * PITCH + LINE(TILE_HEIGHT, TARGET_LANES, lane)];
            store_codes(target, to + column * TARGET_PITCH + row, SIZE, TARGET_LANES, codes);
        }
    }
}
