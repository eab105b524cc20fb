#include "borders.cl"

// One work item for each output element. Axes come innermost first, and extents past the rank are 0.
kernel void extend(INPUT(source), long8 source_shape, OUTPUT(target), long8 target_shape, long8 before,
                   long border, float filler, long count, long item_size) {
    long index = get_global_id(0);
    if (index >= count) return;
    long extents[] = EACH_OF(source_shape), extended[] = EACH_OF(target_shape), pads[] = EACH_OF(before);

    long rest = index, from = 0, stride = 1;
    bool fills = false;
    NOT_UNROLLED for (int axis = 0; axis < 8 && extents[axis] > 0; axis++) {
        long at = take_along(&rest, extended[axis]) - pads[axis];
        if (at < 0 || at >= extents[axis]) at = folded(at, extents[axis], border);
        fills |= at < 0;
        from += at * stride;
        stride *= extents[axis];
    }
    if (!fills) {
        copy_element(target, index, source, from, item_size);
    } else if (is_float_type(target_type)) {
        store_float(target, index, target_type, filler);
    } else {
        store_integer(target, index, target_type, convert_long_sat(filler));
    }
}
