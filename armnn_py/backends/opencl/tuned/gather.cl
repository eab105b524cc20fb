// Gather, GatherNd and ScatterNd's Update for a CPU. A work item copies a run of the target's rows.

#include "index_tuples.cl"
#include "tuned/bytes.cl"

// `count` is that of the target's rows. The other arguments are the general kernel's.
kernel void gather_rows(global const uchar *source, INPUT(indices), global uchar *target, long count, long run,
                        long8 packed_extents, long depth, long rows, long tuples, long length, long item_size) {
    long first = get_global_id(0) * run, extents[] = EACH_OF(packed_extents), size = length * item_size;
    long outer = first, tuple = take_along(&outer, tuples);
    NOT_UNROLLED for (long at = first; at < LESSER(first + run, count); at++) {
        long row = row_named_by(indices, indices_type, tuple, extents, depth, true), from = outer * rows + GREATER(row, 0);
        if (length == 1) copy_element(target, at, source, from, item_size);
        else copy_bytes(target + at * size, source + from * size, size);
        if (++tuple == tuples) tuple = 0, outer++;
    }
}

// A row of `size` bytes comes from the last tuple of its chain, or else from the source.
kernel void update_rows(global const uchar *source, global const int *firsts, global const int *nexts,
                        global const uchar *updates, global uchar *target, long rows, long run, long size) {
    long first = get_global_id(0) * run;
    NOT_UNROLLED for (long row = first; row < LESSER(first + run, rows); row++) {
        global const uchar *from = source + row * size;
        NOT_UNROLLED for (long tuple = firsts[row]; tuple >= 0; tuple = nexts[tuple]) from = updates + tuple * size;
        copy_bytes(target + row * size, from, size);
    }
}
