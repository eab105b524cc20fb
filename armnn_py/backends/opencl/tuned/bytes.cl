// There must be at least one.
INLINED void copy_bytes(global uchar *to, global const uchar *from, long count) {
#define COPY(type, at) VECTOR_AT(type, to + (at)) = VECTOR_AT(type, from + (at))
// The last piece overlaps the one before it.
#define IN_PIECES(type) { \
    NOT_UNROLLED for (long at = 0; at + sizeof(type) < count; at += sizeof(type)) COPY(type, at); \
    COPY(type, count - sizeof(type)); }
    if (count >= 32) IN_PIECES(uint8)
    else if (count >= 8) IN_PIECES(ulong)
    else IN_PIECES(uchar)
}
