#include "index_tuples.cl"

// From [outer, rows, length] to [outer, tuples, length]. A stray index reads the first row.
kernel void gather(global const void *source, INPUT(indices), global void *target, long count,
                   long8 packed_extents, long depth, long rows, long tuples, long length, long item_size) {
    long at = get_global_id(0), extents[] = EACH_OF(packed_extents);
    if (at >= count) return;
    long outer = at, column = take_along(&outer, length), tuple = take_along(&outer, tuples);
    long row = row_named_by(indices, indices_type, tuple, extents, depth, true);
    copy_element(target, at, source, (outer * rows + GREATER(row, 0)) * length + column, item_size);
}

enum { UPDATE, ADD, SUB, MAX, MIN, MUL };  // in the order of ScatterNdFunction

float apply_to_real(long function, float held, float update) {
    switch (function) {
        case ADD: return held + update;
        case SUB: return held - update;
        case MAX: return fmax(held, update);
        case MIN: return fmin(held, update);
        case MUL: return held * update;
        default: return update;
    }
}

// Unsigned arithmetic wraps, so a result that fits is right even if a step on the way does not.
int apply_to_integer(long function, int held, int update) {
    switch (function) {
        case ADD: return as_int((uint)held + (uint)update);
        case SUB: return as_int((uint)held - (uint)update);
        case MAX: return max(held, update);
        case MIN: return min(held, update);
        case MUL: return as_int((uint)held * (uint)update);
        default: return update;
    }
}

// One work item chains the tuples of each row in their order: from `firsts[row]` through `nexts[tuple]` to -1.
kernel void chain(INPUT(indices), global int *firsts, global int *nexts, long8 packed_extents, long depth,
                  long rows, long tuples) {
    long extents[] = EACH_OF(packed_extents);
    for (long row = 0; row < rows; row++) firsts[row] = -1;
    NOT_UNROLLED for (long tuple = tuples - 1; tuple >= 0; tuple--) {
        long row = row_named_by(indices, indices_type, tuple, extents, depth, false);
        if (row < 0) continue;
        nexts[tuple] = firsts[row];
        firsts[row] = tuple;
    }
}

// Each work item owns one output element and follows its row's chain, so duplicates cannot race.
kernel void scatter(INPUT(source), global const int *firsts, global const int *nexts, INPUT(updates), OUTPUT(target),
                    long count, long length, long item_size, long function, long has_input) {
    long at = get_global_id(0);
    if (at >= count) return;

    bool is_integer = target_type == Signed32;
    int whole = has_input && is_integer ? load_integer(source, at, Signed32) : 0;
    float real = has_input && !is_integer ? LOAD(source, at) : 0.0f;
    long row = at / length, from = -1;
    for (long tuple = firsts[row]; tuple >= 0; tuple = nexts[tuple]) {
        from = tuple * length + at % length;
        if (is_integer) {
            whole = apply_to_integer(function, whole, load_integer(updates, from, Signed32));
        } else {
            real = apply_to_real(function, real, LOAD(updates, from));
        }
    }

    bool moves_bits = function == UPDATE && is_float_type(target_type);  // also on a device without subnormals
    if (is_integer) {
        store_integer(target, at, Signed32, whole);
    } else if (moves_bits && from >= 0) {
        copy_element(target, at, updates, from, item_size);
    } else if (moves_bits && has_input) {
        copy_element(target, at, source, at, item_size);
    } else {
        STORE(target, at, real);
    }
}
