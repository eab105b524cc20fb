// A work item takes one piece of a row.

#define PIECE 2048

// Gives the index of the piece's first element, and its length.
INLINED long piece_of(long row_length, long *length) {
    long row = get_global_id(0), begin = take_along(&row, (row_length + PIECE - 1) / PIECE) * PIECE;
    *length = LESSER(row_length - begin, PIECE);
    return row * row_length + begin;
}
