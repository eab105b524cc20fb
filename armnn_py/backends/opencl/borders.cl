enum { CONSTANT, REFLECT, SYMMETRIC, PERIODIC };  // as `Border` in padding.py

// The index that stands for one outside the input, or -1 for the constant.
INLINED long folded(long at, long extent, long border) {
    switch (border) {
        case REFLECT: return at < 0 ? -at : 2 * extent - 2 - at;
        case SYMMETRIC: return at < 0 ? -at - 1 : 2 * extent - 1 - at;
        case PERIODIC: return at % extent;
        default: return -1;
    }
}
