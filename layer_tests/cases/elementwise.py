"""The shapes on which a kernel that maps element by element takes different paths."""

from armnn_py.core.data_types import Shape

# Around each vector width, so that every mix of unrolled body, single vectors and scalar tail occurs.
LENGTHS = (1, 2, 4, 7, 8, 9, 15, 16, 17, 32, 33, 64, 65, 256, 1025)
# Shorter than any vector; and one short of a multiple of them all, which gives each kind of tail its longest.
SHORT, LONGEST_TAILS = 3, 255
RANKS: tuple[Shape, ...] = ((), (5, 7), (3, 1, 19), (2, 3, 4, 17), (2, 3, 2, 5, 9))
# Enough to be split between threads, and to overflow a 16-bit index.
LARGE: Shape = (3, 43_711)
