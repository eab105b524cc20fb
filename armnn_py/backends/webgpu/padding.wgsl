struct Layer {
    filler: u32,
    rank: u32,
    axes: array<vec4<i32>, 5>,  // innermost first: the source's extent and stride, the pad before, the result's extent
}

fn work(index: u32) {
    var rest = i32(index);
    var place = 0;
    var is_padding = false;
    for (var number = 0u; number < launch.layer.rank; number++) {
        let axis = launch.layer.axes[number];
        let at = rest % axis.w - axis.z;
        const repeats_edge = i32(MODE == Symmetric);
        let mirrored = min(max(at, -at - repeats_edge), 2 * axis.x - 2 + repeats_edge - at);
        is_padding = is_padding || mirrored != at;
        place += mirrored * axis.y;
        rest /= axis.w;
    }
    if MODE == Constant && is_padding {
        result[index] = launch.layer.filler;
    } else {
        result[index] = source[place];
    }
}
