typedef struct {
    long first, second;
    float weight;  // of the second
} Taps;

// Coordinates are fractions of whole numbers, so that no rounding can pick the wrong pixel.
Taps taps_at(long position, long8 axis) {
    long last = axis.s0 - 1, start = axis.s2, step = axis.s3, denominator = axis.s4;
    long numerator = CLAMPED(start + position * step, 0L, last * denominator), first = numerator / denominator;
    Taps taps = {first, LESSER(first + 1, last), (float)(numerator - first * denominator) / (float)denominator};
    return taps;
}

#define BLEND(first, second, weight) ((first) * (1.0f - (weight)) + (second) * (weight))
