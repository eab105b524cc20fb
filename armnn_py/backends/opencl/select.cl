kernel void select_elements(INPUT(condition), INPUT(x), INPUT(y), OUTPUT(target), long count, long item_size, long8 shape,
                            long8 condition_strides, long8 x_strides, long8 y_strides) {
    long index = get_global_id(0);
    if (index >= count) return;
    if (load_integer(condition, locate(index, 0, shape, condition_strides), condition_type)) {
        copy_element(target, index, x, locate(index, 0, shape, x_strides), item_size);
    } else {
        copy_element(target, index, y, locate(index, 0, shape, y_strides), item_size);
    }
}
