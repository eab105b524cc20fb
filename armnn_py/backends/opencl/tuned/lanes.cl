// Up to eight floats that lie `step` apart. With a step of 0, the one element fills the vector.
INLINED float8 load_some(global const float *from, long count, long step) {
    if (!step) return *from;
    if (count >= 8 && step == 1) return VECTOR_AT(float8, from);
    Lanes some = {(float8)0.0f};
    NOT_UNROLLED for (int lane = 0; lane < LESSER(count, 8); lane++) some.each[lane] = from[lane * step];
    return some.all;
}

INLINED void store_some(global float *to, long count, long step, float8 values) {
    Lanes some = {values};
    if (count >= 8 && step == 1) VECTOR_AT(float8, to) = values;
    else NOT_UNROLLED for (int lane = 0; lane < LESSER(count, 8); lane++) to[lane * step] = some.each[lane];
}

// A device that flushes compares a subnormal equal to 0, and here it then becomes 0. On others nothing changes.
INLINED float8 as_compared(float8 x) { return x == 0.0f ? as_float8(as_uint8(x) & 0x80000000u) : x; }
