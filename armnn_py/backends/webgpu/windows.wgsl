// Sliding windows. Coordinates count from the start of the padding, so none is negative.

// Each field has the width, the height and the depth.
struct Window {
    extent: vec3<u32>,
    size: vec3<u32>,
    stride: vec3<u32>,
    pad_before: vec3<u32>,
    padded: vec3<u32>,
    positions: vec3<u32>,
    dilation: vec3<u32>,
    source_step: vec3<u32>,
}

// The taps that meet real elements, at one position.
struct Reach {
    first_tap: vec3<u32>,
    taps: vec3<u32>,
    first_element: vec3<u32>,
}

// The position with this number, in row-major order, and in `w` the sample that it is in.
fn position_of(window: Window, number: u32) -> vec4<u32> {
    let row = number / window.positions.x;
    let slice = row / window.positions.y;
    let sample_number = slice / window.positions.z;
    return vec4(vec3(number, row, slice) - vec3(row, slice, sample_number) * window.positions, sample_number);
}

// The dilation comes apart, so that pooling's constant 1 spares it the divisions.
fn reach_at(window: Window, position: vec3<u32>, dilation: vec3<u32>) -> Reach {
    let start = position * window.stride;
    let first = taps_before(window.pad_before, start, dilation);
    let end = min(taps_before(window.pad_before + window.extent, start, dilation), window.size);
    return Reach(first, max(end, first) - first, start + first * dilation - window.pad_before);
}

fn taps_before(border: vec3<u32>, start: vec3<u32>, dilation: vec3<u32>) -> vec3<u32> {
    return select(vec3(0u), (border - start - 1u) / dilation + 1u, border > start);
}

// A box of taps, with x the innermost axis, is walked in one loop, so that a pass can start and end anywhere.

fn volume(box: vec4<u32>) -> u32 { return box.x * box.y * box.z * box.w; }

fn first_tap_of_pass(box: vec4<u32>) -> vec4<u32> {
    if !RESUMES {
        return vec4(0u);
    }
    let extents = max(box, vec4(1u));
    let periods = vec4(1u, extents.x, extents.x * extents.y, extents.x * extents.y * extents.z);
    return vec4(launch.first_term) / periods % extents;
}

fn next_tap(tap: vec4<u32>, box: vec4<u32>) -> vec4<u32> {
    let is_last = tap + 1u == box;
    let moves = vec4(true, is_last.x, all(is_last.xy), all(is_last.xyz));
    return select(tap, select(tap + 1u, vec4(0u), is_last), moves);
}
