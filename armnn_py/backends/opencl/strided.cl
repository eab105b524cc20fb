// Where a view keeps its element number `index`. Its axes come innermost first, and extents past the rank are 0.
long locate(long index, long start, long8 shape, long8 strides) {
    long extents[8], steps[8];
    vstore8(shape, 0, extents);
    vstore8(strides, 0, steps);
    for (int axis = 0; axis < 8 && extents[axis] > 0; axis++) {
        start += index % extents[axis] * steps[axis];
        index /= extents[axis];
    }
    return start;
}

#define VIEW(name) long name##_start, long8 name##_shape, long8 name##_strides
#define LOCATE(name, index) locate(index, name##_start, name##_shape, name##_strides)

kernel void strided_copy(INPUT(source), VIEW(source), OUTPUT(target), VIEW(target),
                         long count, long item_size, long requantizes) {
    long index = get_global_id(0);
    if (index >= count) return;
    long from = LOCATE(source, index), to = LOCATE(target, index);
    if (requantizes) {
        STORE(target, to, LOAD(source, from));
    } else {
        copy_element(target, to, source, from, item_size);
    }
}
