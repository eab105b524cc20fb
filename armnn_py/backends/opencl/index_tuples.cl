// The row that a tuple of indices names, or -1 if one of them is stray.
long row_named_by(global const void *indices, int type, long tuple, const long *extents, long depth, bool wraps) {
    long row = 0;
    NOT_UNROLLED for (long axis = 0; axis < depth; axis++) {
        long index = load_integer(indices, tuple * depth + axis, type);
        index += wraps && index < 0 ? extents[axis] : 0;
        if (index < 0 || index >= extents[axis]) return -1;
        row = row * extents[axis] + index;
    }
    return row;
}
