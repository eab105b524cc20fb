"""The kinds of buffer that a backend may take, besides a dense tensor in memory of its own."""

from collections.abc import Collection

from armnn_py.core.errors import InvalidArgumentError, unknown_name

# Not "reversed", since PyTorch and many others have no negative strides.
STRIDED = ("sliced", "stepped", "transposed", "broadcast")
BUFFER_KINDS = ("offset", "misaligned", *STRIDED, "reversed", "aliased")
DENSE_KINDS = frozenset(BUFFER_KINDS) - {*STRIDED, "reversed"}


def declared_kinds(declared: object) -> frozenset[str]:
    """With "strided" spelt out. A misspelt kind is an error, since it would quietly check less."""
    names = [declared] if isinstance(declared, str) else declared
    if not isinstance(names, Collection):
        raise InvalidArgumentError(f"buffer_kinds must be a set of names, not {declared!r:.80}")
    for name in names:
        if name not in (known := (*BUFFER_KINDS, "strided")):
            raise unknown_name("kind of buffer", name, known)
    return frozenset(kind for name in names for kind in (STRIDED if name == "strided" else [name]))
