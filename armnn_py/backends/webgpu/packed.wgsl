// Tensors of any type of up to 32 bits, packed into words. A later file defines `fn element`, which gives the stored
// bits of one element of the result.

fn work(word: u32) {
    var bits = 0u;
    let first = word * PER_WORD;
    for (var slot = 0u; slot < PER_WORD; slot++) {
        if first + slot < launch.elements {
            bits |= (element(first + slot) & mask(RESULT)) << (slot * RESULT.bits);
        }
    }
    result[word] = bits;
}

fn mask(format: Format) -> u32 { return 0xFFFFFFFFu >> (32u - format.bits); }

fn is_boolean(format: Format) -> bool { return format.highest == 1; }

fn load_bits(index: u32) -> u32 {
    const in_word = 32u / SOURCE.bits;
    return (source[index / in_word] >> (index % in_word * SOURCE.bits)) & mask(SOURCE);
}

fn load_integer(index: u32) -> i32 {
    let bits = load_bits(index);
    if is_boolean(SOURCE) {
        return i32(bits != 0u);
    }
    const spare = select(0u, 32u - SOURCE.bits, SOURCE.lowest < 0);
    return bitcast<i32>(bits << spare) >> spare;
}

// A float as it is, and an integer in steps from its offset.
fn load_steps(index: u32, offset: i32) -> Real {
    if is_float(SOURCE) {
        return from_float(load_bits(index), SOURCE);
    }
    return from_integer(load_integer(index) - offset);
}

fn stored_integer(whole: i32) -> u32 { return bitcast<u32>(clamp(whole, RESULT.lowest, RESULT.highest)); }

// The bits for a real number, which is quantized if the type asks for that.
fn stored_real(x: Real, scale: u32, offset: i32) -> u32 {
    if is_float(RESULT) {
        return to_float(x, RESULT, false);
    }
    let steps = to_integer(quotient(x, from_float32(scale)), true);
    return stored_integer(clamp(steps, -0x40000000, 0x40000000) + offset);
}
