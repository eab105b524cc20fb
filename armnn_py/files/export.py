"""Freezes cases in a folder, for a board without Python. docs/reference/export.md gives the layout."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, bits_of
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.files.case_files import StoredCase, case_json, inputs_in, load_cases, write_entries
from armnn_py.files.npy import write_npy
from armnn_py.files.stored_values import to_json_values
from armnn_py.judging.case import Case
from armnn_py.system.files import write_text

INDEX = "index.txt"
_NOT_IN_A_STEM = re.compile(r"[^A-Za-z0-9_+-]|^-")
_LONGEST_STEM = 160


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InvalidArgumentError(f"{folder}: is not an empty folder, and export overwrites nothing")


def export_cases(folder: Path, cases: Iterable[Case], conventions: Conventions, inline_limit: int) -> None:
    """The index comes last, so that an export which was cut short cannot pass for a whole one."""
    folder.mkdir(parents=True, exist_ok=True)
    stems: dict[str, str] = {}
    for case in cases:
        stem = _NOT_IN_A_STEM.sub("_", case.name)[:_LONGEST_STEM] or "_"
        while stem.lower() in stems:  # a board's file system may not tell letter cases apart
            stem += f"_{len(stems)}"
        stems[stem.lower()] = stem
        _freeze(folder / stem, case, conventions, inline_limit)
    write_text(folder / INDEX, "".join(f"{stem}\n" for stem in stems.values()))


def exported_files(folder: Path) -> list[Path]:
    """From the index and not from a listing, so that a lost file is an error and not one case fewer."""
    index = folder / INDEX
    if not index.is_file():
        raise InvalidArgumentError(f"{folder}: has no {INDEX}, so it is not a finished export")
    stems = index.read_text("utf-8-sig", errors="replace").split()
    for stem in filter(_NOT_IN_A_STEM.search, stems):
        raise InvalidArgumentError(f"{index}: {stem!r:.200} is not the stem of a case file")
    listed = {stem.lower() for stem in stems}
    unlisted = [path for path in sorted(folder.glob("*.json")) if path.stem.lower() not in listed and _is_frozen(path)]
    if unlisted:
        raise InvalidArgumentError(
            f"{index}: lacks {len(unlisted)} of the folder's cases, such as {unlisted[0].stem}; "
            "to leave cases out, use --case, or remove their files too"
        )
    return [folder / f"{stem}.json" for stem in dict.fromkeys(stems)]


def _is_frozen(path: Path) -> bool:
    """The folder may hold other files too, such as a report."""
    with suppress(InvalidArgumentError):
        return any(isinstance(case, StoredCase) and case.accepted is not None for case in load_cases(path))
    return False


def _freeze(stem: Path, case: Case, conventions: Conventions, inline_limit: int) -> None:
    store = partial(_stored, stem, inline_limit)
    entry = case_json(case, conventions.in_force(case.descriptor, case.info))
    for index, (tensor, array) in enumerate(zip(inputs_in(entry), case.inputs, strict=True)):
        tensor |= store(f"input{index}", array)
    for index, expected in enumerate(case.expectations(conventions)):
        value, accepted = expected.value, expected.accepted
        bounds = {"low": accepted.low, "high": accepted.high}
        masks = {"nan_passes": accepted.nan_passes, "unspecified": accepted.unspecified}
        needed = {name: each for name, each in bounds.items() if not np.array_equal(bits_of(each), bits_of(value))}
        needed |= {name: np.asarray(each) for name, each in masks.items() if each.any()}
        ranges = {name: store(f"{name}{index}", np.broadcast_to(each, value.shape)) for name, each in needed.items()}
        # Never "output", which names a board's results: the export must not pass as its own results.
        entry["outputs"][index] |= store(f"expected{index}", value) | {"accepted": ranges}
    write_entries(stem.with_suffix(".json"), [entry])


def _stored(stem: Path, inline_limit: int, role: str, array: Array) -> dict[str, Any]:
    if array.size <= inline_limit:
        return to_json_values(array)
    write_npy(path := stem.with_suffix(f".{role}.npy"), array)
    return {"file": path.name}
