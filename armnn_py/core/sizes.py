"""Sizes in bytes, as people write them, and the limit on a case's size."""

import re
from collections.abc import Collection
from decimal import ROUND_CEILING, Context, Decimal

from armnn_py.core.errors import InvalidArgumentError

DEFAULT_MAX_BYTES = 2 * 10**9  # just below 2^31, so only the cases that overflow 32 bits are opt-in
NO_LIMIT = 2**63
_PREFIXES = ("", "k", "M", "G", "T")


def parse_size(size: str | int, name: str = "--max-bytes") -> int:
    """kB, MB, GB and TB are powers of 1000, and KiB, MiB, GiB and TiB of 1024. The B may be left out."""
    found = re.fullmatch(r"(\d{1,20}(?:\.\d{1,20})?(?:e\d\d?)?)\s*(?:([kmgt])(i?))?b?", str(size).strip().lower())
    if found:
        power = " kmgt".index(found[2] or " ")
        if count := int(Decimal(found[1]) * (1024 if found[3] else 1000) ** power):
            return count
    raise InvalidArgumentError(f"{name} must be a size such as 64kB, 1.5GiB or 100000, not {size!r:.80}")


def size_text(count: int, digits: int = 28) -> str:
    """One word that `parse_size` reads. With few digits it is rounded up, so that it still serves as a limit."""
    rounded = Context(digits, ROUND_CEILING).create_decimal(count)
    power = min(rounded.adjusted() // 3, len(_PREFIXES) - 1)
    return f"{rounded.scaleb(-3 * power).normalize():f}{_PREFIXES[power]}B"


def limit_option(max_bytes: int) -> list[str]:
    """What gives another command the same limit."""
    return ["--max-bytes", size_text(max_bytes)] * (max_bytes != DEFAULT_MAX_BYTES)


def left_out_lines(sizes: Collection[int], max_bytes: int, noun: str = "case") -> list[str]:
    if not sizes:
        return []
    them = "it" if len(sizes) == 1 else "them all"
    # The tensors, and a copy of the largest.
    memory = f", given up to {size_text(2 * max(sizes), 2)} of memory" * (max(sizes) > DEFAULT_MAX_BYTES)
    return [
        f"Left out {len(sizes)} {noun}{'s' * (len(sizes) > 1)} of more than {size_text(max_bytes)}; "
        f"--max-bytes {size_text(max(sizes), 2)} includes {them}{memory}."
    ]
