// What every shader starts with. The host puts the constants before it: GROUP_SIZE, RESUMES, the formats FLOAT32,
// SOURCE and RESULT, and the launch's own. A later file defines `struct Layer` and `fn work`.
//
// Memory is seen as words, and a value becomes an f32 only for arithmetic, since even a bitcast may flush it.

struct Format {
    bits: u32,
    fraction_bits: u32,  // 0 for an integer
    lowest: i32,
    highest: i32,
}

struct Launch {
    elements: u32,
    // The terms of each element's sum that this pass adds. Unless RESUMES, there is no other pass.
    first_term: u32,
    end_term: u32,
    @align(16) layer: Layer,
}

@group(0) @binding(0) var<uniform> launch: Launch;
@group(0) @binding(1) var<storage, read_write> result: array<u32>;
@group(0) @binding(2) var<storage, read_write> carried: array<u32>;
@group(0) @binding(3) var<storage, read> source: array<u32>;
@group(0) @binding(4) var<storage, read> second: array<u32>;
@group(0) @binding(5) var<storage, read> third: array<u32>;

const PER_WORD = 32u / RESULT.bits;

// One invocation for each word of the result, so that no two write to the same one. Groups come in rows, since a
// device limits each dimension.
@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let word = id.y * groups.x * GROUP_SIZE + id.x;
    if word <= (launch.elements - 1u) / PER_WORD {
        work(word);
    }
}

// An element's sum as the last pass left it.
fn resumed(index: u32, start: u32) -> u32 {
    if !RESUMES || launch.first_term == 0u {
        return start;
    }
    return carried[index];
}

fn carry(index: u32, sum: u32) {
    if RESUMES {
        carried[index] = sum;
    }
}

// Float32 values as bits. WGSL may assume that no f32 is infinite or NaN, so tests and comparisons use these.

const SIGN = 0x80000000u;
const ONE = 0x3F800000u;
const INFINITE = 0x7F800000u;
const NOT_A_NUMBER = 0x7FC00000u;

fn as_float(bits: u32) -> f32 { return bitcast<f32>(bits); }

fn as_bits(value: f32) -> u32 { return bitcast<u32>(value); }

fn magnitude(x: u32) -> u32 { return x & ~SIGN; }

fn is_nan(x: u32) -> bool { return magnitude(x) > INFINITE; }

fn is_below_zero(x: u32) -> bool { return x > SIGN && !is_nan(x); }

// An integer in the order of the floats.
fn ordinal(x: u32) -> u32 { return select(x | SIGN, ~x, x >= SIGN); }

// These two ignore a NaN.
fn greater(x: u32, y: u32) -> u32 { return select(x, y, is_nan(x) || (!is_nan(y) && ordinal(y) > ordinal(x))); }

fn lesser(x: u32, y: u32) -> u32 { return greater(x ^ SIGN, y ^ SIGN) ^ SIGN; }
