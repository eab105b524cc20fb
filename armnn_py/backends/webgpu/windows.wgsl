// Sliding windows. Coordinates count from the start of the padding, so none is negative.

struct Window {
    extent: u32,
    size: u32,
    stride: u32,
    pad_before: u32,
    padded: u32,
    positions: u32,
    dilation: u32,
    source_step: u32,
}

// The taps along one axis that meet real elements, at one position.
struct Reach {
    first_tap: u32,
    taps: u32,
    first_element: u32,
}

fn reach(window: Window, position: u32, dilation: u32) -> Reach {
    let start = position * window.stride;
    let first = taps_before(window.pad_before, start, dilation);
    let end = min(taps_before(window.pad_before + window.extent, start, dilation), window.size);
    return Reach(first, max(end, first) - first, start + first * dilation - window.pad_before);
}

fn taps_before(border: u32, start: u32, dilation: u32) -> u32 {
    return select(0u, (border - start - 1u) / dilation + 1u, border > start);
}

// A box of taps, with x the innermost axis, is walked in one loop, so that a pass can start and end anywhere.

fn volume(box: vec4<u32>) -> u32 { return box.x * box.y * box.z * box.w; }

fn first_tap_of_pass(box: vec4<u32>) -> vec4<u32> {
    if !RESUMES {
        return vec4(0u);
    }
    let extents = max(box, vec4(1u));
    return vec4(launch.first_term) / vec4(1u, extents.x, extents.x * extents.y, extents.x * extents.y * extents.z) % extents;
}

fn next_tap(tap: vec4<u32>, box: vec4<u32>) -> vec4<u32> {
    let is_last = tap + 1u == box;
    let moves = vec4(true, is_last.x, all(is_last.xy), all(is_last.xyz));
    return select(tap, select(tap + 1u, vec4(0u), is_last), moves);
}
