"""Lets the user choose among a backend's devices with an environment variable."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from armnn_py.core.errors import BackendUnavailableError

OPTIMISE_VARIABLE = "ARMNN_PY_OPTIMISE"
"""0 keeps the adapters' runtimes from optimising a graph."""


class Candidate(NamedTuple):
    description: str
    kind: str
    """`cpu`, `gpu`, or anything else."""


def choose_device(variable: str, candidates: Sequence[Candidate]) -> int:
    """Of those that match the variable (an index, `cpu`, `gpu` or part of a name), the first GPU, else the first."""
    wanted = os.environ.get(variable, "").strip().lower()
    matching = [index for index, candidate in enumerate(candidates) if _matches(wanted, index, candidate)]
    if not matching:
        choices = "; ".join(f"{index}: {candidate.description}" for index, candidate in enumerate(candidates))
        raise BackendUnavailableError(f"{variable}={wanted} matches no device ({choices})")
    return min(matching, key=lambda index: candidates[index].kind != "gpu")


def _matches(wanted: str, index: int, candidate: Candidate) -> bool:
    if wanted.isdecimal():
        return int(wanted) == index
    if wanted in ("cpu", "gpu"):
        return wanted == candidate.kind
    return wanted in candidate.description.lower()
