// Pools [outer, Z, Y, X, INNER]. The host defines the names in capitals, so loops unroll and divisions fold.
// A work item gives DEPTHS vectors of LANES outputs, which run along X (ALONG_ROWS) or along INNER.
// Along rows, it first pools whole CHUNKS of input columns over Z and Y, and only then over X.

#define MAXIMUM 0
#define SUM 1
#define SUM_OF_SQUARES 2
#define NEUTRAL (OPERATION == MAXIMUM ? -INFINITY : -0.0f)  // the compiler can drop an addition of -0, but not of 0

typedef WIDE(float) floats;
typedef union {
    floats all;
    float each[LANES];
} Floats;

#if LANES == 16  // in two halves; see types.cl
#define FROM_HALVES(halves) (floats)(vload_half8(0, halves), vload_half8(1, halves))
#define SQRT(values) (floats)(sqrt(values.lo), sqrt(values.hi))
#else
#define FROM_HALVES(halves) WIDE(vload_half)(0, halves)
#define SQRT sqrt
#endif

#if IS_HUGE
typedef long place;
#else
typedef int place;
#endif

#if IS_UNROLLED
#define EACH_TAP(tap, start, size, extent) \
    UNROLLED for (place tap = 0; tap < (size); tap++) if ((start) + tap >= 0 && (start) + tap < (extent))
#else
#define EACH_TAP(tap, start, size, extent) \
    for (place tap = GREATER(-(start), 0); tap < LESSER(size, (extent) - (start)); tap++)
#endif

// A GPU moves a vector in one piece only if it is known to be aligned.
#define SOURCE_IS_RAGGED ((ALONG_ROWS ? X_EXTENT : INNER) % LANES)
#define TARGET_IS_RAGGED ((ALONG_ROWS ? X_POSITIONS : INNER) % LANES)
#define GET(type) (SOURCE_IS_RAGGED ? VECTOR_AT(WIDE(type), (global const type *)source + at) \
                                    : *(global const WIDE(type) *)((global const type *)source + at))
#define PUT(type, value)                                                             \
    if (TARGET_IS_RAGGED) VECTOR_AT(WIDE(type), (global type *)target + at) = value; \
    else *(global WIDE(type) *)((global type *)target + at) = value
#define STEPS(type) CONVERT(float, CONVERT(int, GET(type)) - (int)offset)

// Lanes past the end of a row hold the next row, and are dropped later.
static floats load_lanes(global const void *source, place at, long offset) {
    if (SOURCE_IS_RAGGED && at > ELEMENTS - LANES) {
        Floats last;
        for (int lane = 0; lane < LANES; lane++)
            last.each[lane] = load_steps(source, LESSER(at + lane, ELEMENTS - 1), SOURCE_TYPE, offset);
        return last.all;
    }
#if SOURCE_TYPE == Float32
    return GET(float);
#elif SOURCE_TYPE == Float16
    WIDE(ushort) halves = GET(ushort);
    return FROM_HALVES((const half *)&halves);
#elif SOURCE_TYPE == BFloat16
    return WIDE(as_float)(CONVERT(uint, GET(ushort)) << 16);
#elif SOURCE_TYPE == QAsymmU8
    return STEPS(uchar);
#elif SOURCE_TYPE == QSymmS16
    return STEPS(short);
#else
    return STEPS(char);
#endif
}

static void store_lanes(global void *target, place at, place count, float scale, long offset, floats values) {
    if (!is_float_type(TARGET_TYPE) || (TARGET_IS_RAGGED && count < LANES)) {
        Floats lanes = {values};
        for (int lane = 0; lane < (TARGET_IS_RAGGED ? LESSER(count, LANES) : LANES); lane++)
            store_real(target, at + lane, TARGET_TYPE, scale, offset, lanes.each[lane]);
    } else if (TARGET_TYPE == Float32) {
        PUT(float, values);
    } else {
        WIDE(ushort) narrow = CONVERT(ushort, BFLOAT16_BITS(WIDE(as_uint)(values)));
        if (TARGET_TYPE == Float16) narrow = halves_of(values);
        PUT(ushort, narrow);
    }
}

// A maximum ignores a NaN in `next`.
static floats combine(floats so_far, floats next) {
    return OPERATION == MAXIMUM ? (next > so_far ? next : so_far) : so_far + next;
}

static floats take(floats so_far, floats loaded) {
    return combine(so_far, OPERATION == SUM_OF_SQUARES ? loaded * loaded : loaded);
}

#define LAST_CHUNK_START ((X_EXTENT - 1) / LANES * LANES)
typedef union {
    floats chunks[CHUNKS];
    float each[CHUNKS * LANES];
} Columns;

// `first` is the input column at which the chunks begin.
static floats pool_columns(Columns columns, place first) {
    UNROLLED for (int chunk = 0; chunk < CHUNKS; chunk++) {
        place start = first + chunk * LANES;
        if (start < 0 || start >= X_EXTENT) columns.chunks[chunk] = NEUTRAL;
        if (start == LAST_CHUNK_START)
            UNROLLED for (int lane = X_EXTENT - LAST_CHUNK_START; lane < LANES; lane++)
                columns.each[chunk * LANES + lane] = NEUTRAL;
    }
    floats result = NEUTRAL;
    UNROLLED for (int tap = 0; tap < X_SIZE; tap++) {
        Floats tapped;
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            int column = lane * X_STRIDE + tap - X_PAD_BEFORE - FIRST_CHUNK * LANES;
            tapped.each[lane] = columns.each[column];
        }
        result = tap ? combine(result, tapped.all) : tapped.all;
    }
    return result;
}

// `divisors` has one for each position along Z, then Y, then X.
kernel void pool(INPUT(source), OUTPUT(target), global const float *divisors) {
    place rest = get_global_id(0);
    if (rest >= ITEMS) return;
#define NEXT(name, extent, step)                             \
    place name = rest % ((extent + step - 1) / step) * step; \
    rest /= (extent + step - 1) / step
    NEXT(channel, INNER, LANES);
    NEXT(x, X_POSITIONS, (ALONG_ROWS ? LANES : 1));
    NEXT(y, Y_POSITIONS, 1);
    NEXT(z, Z_POSITIONS, DEPTHS);
    place front = z * Z_STRIDE - Z_PAD_BEFORE, top = y * Y_STRIDE - Y_PAD_BEFORE;
    place left = x * X_STRIDE + (ALONG_ROWS ? FIRST_CHUNK * LANES : -X_PAD_BEFORE);

    Columns pooled[DEPTHS];
    UNROLLED for (int depth = 0; depth < DEPTHS; depth++)
        UNROLLED for (int chunk = 0; chunk < CHUNKS; chunk++) pooled[depth].chunks[chunk] = NEUTRAL;

#define SLICES ((DEPTHS - 1) * Z_STRIDE + Z_SIZE)
#if SHARED_SLICES  // those that the next work item in depth begins with come first, so that both find them in the cache
    UNROLLED for (int turn = 0; turn < SLICES; turn++) {
        int slice = (turn + SLICES - SHARED_SLICES) % SLICES;
        if (front + slice < 0 || front + slice >= Z_EXTENT) continue;
#else
    EACH_TAP(slice, front, SLICES, Z_EXTENT) {
#endif
        UNROLLED for (int chunk = 0; chunk < CHUNKS; chunk++) {
            floats flat = NEUTRAL;
            EACH_TAP(row, top, Y_SIZE, Y_EXTENT) {
                place start = ((rest * Z_EXTENT + front + slice) * Y_EXTENT + top + row) * X_EXTENT;
#if ALONG_ROWS
                place column = LESSER(GREATER(left + chunk * LANES, 0), LAST_CHUNK_START);
                flat = take(flat, load_lanes(source, start + column, source_offset));
#else
                EACH_TAP(column, left, X_SIZE, X_EXTENT)
                    flat = take(flat, load_lanes(source, (start + left + column) * INNER + channel, source_offset));
#endif
            }
            UNROLLED for (int depth = 0; depth < DEPTHS; depth++)
                if (DEPTHS == 1 || (slice >= depth * Z_STRIDE && slice < depth * Z_STRIDE + Z_SIZE))
                    pooled[depth].chunks[chunk] = combine(pooled[depth].chunks[chunk], flat);
        }
    }

    UNROLLED for (int depth = 0; depth < DEPTHS; depth++) {
        if (Z_POSITIONS % DEPTHS && z + depth >= Z_POSITIONS) break;
        floats divisor = divisors[z + depth] * divisors[Z_POSITIONS + y];
#if ALONG_ROWS
        floats result = pool_columns(pooled[depth], left);
        divisor *= VECTOR_AT(floats, divisors + Z_POSITIONS + Y_POSITIONS + x);
#else
        floats result = pooled[depth].chunks[0];
        divisor *= divisors[Z_POSITIONS + Y_POSITIONS + x];
#endif
        if (FINISH >= SUM) result /= divisor;
        if (FINISH == SUM_OF_SQUARES) result = SQRT(result);
        if (FINISH >= 0 && HAS_EMPTY) result = divisor == 0.0f ? (floats)0.0f : result;
        if (!is_float_type(TARGET_TYPE)) result *= source_scale;
        place at = (((rest * Z_POSITIONS + z + depth) * Y_POSITIONS + y) * X_POSITIONS + x) * INNER + channel;
        store_lanes(target, at, ALONG_ROWS ? X_POSITIONS - x : INNER - channel, target_scale, target_offset, result);
    }
}
