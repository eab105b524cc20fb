// What an element of the mask adds to a score.
INLINED float bias_at(global const void *mask, int type, long at) {
    return type != Boolean ? load_float(mask, at, type) : load_integer(mask, at, Boolean) ? 0.0f : -INFINITY;
}
