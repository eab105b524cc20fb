// Quantize and Dequantize are both "decode, then encode". The source's scales are in `second`, and the result's in
// `third`. Each side has `*_slices` of them, and a scale holds for `*_run` elements in a row.
struct Layer {
    source_offset: i32,
    source_slices: u32,
    source_run: u32,
    result_offset: i32,
    result_slices: u32,
    result_run: u32,
}

fn element(index: u32) -> u32 {
    let layer = launch.layer;
    var x = load_steps(index, layer.source_offset);
    if !is_float(SOURCE) {
        x = product(x, from_float32(second[index / layer.source_run % layer.source_slices]));
    }
    return stored_real(x, third[index / layer.result_run % layer.result_slices], layer.result_offset);
}
