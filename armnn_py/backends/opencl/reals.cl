// What the formulas compute on. A CPU's program first defines these for vectors.
#ifndef REAL
#define REAL float
#define BITS_OF as_uint
#define EXP exp
#define ERF erf
#endif
