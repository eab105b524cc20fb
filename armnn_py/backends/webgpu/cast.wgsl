struct Layer {
    saturates: u32,
}

fn element(index: u32) -> u32 {
    let x = load_steps(index, 0);
    if is_float(RESULT) {
        return to_float(x, RESULT, launch.layer.saturates != 0u);
    }
    if is_boolean(RESULT) {
        return u32(x.digits != 0u);
    }
    return stored_integer(to_integer(x, false));
}
