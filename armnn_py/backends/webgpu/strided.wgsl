// Two strided views of one shape.
struct Layer {
    starts: vec2<u32>,
    rank: u32,
    axes: array<vec3<u32>, 5>,  // innermost first: the extent, and each view's stride
}

// Where each view keeps its element number `index`.
fn locate(index: u32) -> vec2<u32> {
    var places = launch.layer.starts;
    var rest = index;
    for (var number = 0u; number < launch.layer.rank; number++) {
        let axis = launch.layer.axes[number];
        places += rest % axis.x * axis.yz;
        rest /= axis.x;
    }
    return places;
}
