"""Reads and writes case files. docs/reference/case-files.md gives the format, and export.md what frozen cases add."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from glob import escape
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph_descriptor import GraphDescriptor
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.files import DEFAULT_MAX_ELEMENTS
from armnn_py.files.graph_entries import GraphReader, graph_json
from armnn_py.files.json_input import checked, inside, parse
from armnn_py.files.layer_entries import conventions_from, conventions_json, descriptor_of, implied_outputs
from armnn_py.files.npy import write_npy
from armnn_py.files.stored_values import to_json_values
from armnn_py.files.tensor_entries import Deferred, TensorEntry, info_json
from armnn_py.judging.case import Case
from armnn_py.reference.expectation import AcceptedRange
from armnn_py.system.files import write_text

FORMAT = 1
_MOST_INLINE = 2**13


@dataclass(frozen=True, eq=False)
class StoredCase(Case):
    """A case from a file, with what the file says about its outputs."""

    conventions: Conventions = field(default_factory=Conventions)
    """Those under which the outputs hold."""
    accepted: Sequence[AcceptedRange] | None = field(default=None, repr=False)


class _File(BaseModel, strict=True):
    format: int
    source: str = ""
    cases: list[Any]


class _Case(BaseModel, strict=True):
    name: str
    layer: str
    descriptor: dict[str, Any] = {}
    conventions: dict[str, Any] = {}
    inputs: list[Any]
    outputs: list[Any] | None = None


class _Graph(BaseModel, strict=True):
    name: str
    layer: str
    conventions: dict[str, Any] = {}
    inputs: list[Any]
    constants: list[Any] = []
    steps: list[Any]
    outputs: list[Any]


def load_cases(
    path: str | PathLike[str],
    *,
    max_elements: int = DEFAULT_MAX_ELEMENTS,
    wanted: Callable[[str], object] = lambda name: True,
) -> list[Case]:
    """The cases with a wanted name. Raises InvalidArgumentError, naming file, case and field, if anything is amiss."""
    with inside(str(path)):
        entries = checked(_File, parse(Path(path), FORMAT)).cases
        if not entries:
            raise InvalidArgumentError("cases is empty")
        cases = []
        for index, entry in enumerate(entries):
            name = entry.get("name") if isinstance(entry, dict) else None
            with inside(f"case {name!r:.200}" if name else f"cases[{index}]"):
                case = checked(_Graph, entry) if _is_graph(entry) else checked(_Case, entry)
                if wanted(case.name):
                    cases.append(_case(case, Path(path).parent, max_elements))
        return cases


def _is_graph(entry: object) -> bool:
    if not isinstance(entry, dict):
        return False
    if not (is_graph := str(entry.get("layer")).strip().lower() == "graph") and "steps" in entry:
        raise InvalidArgumentError(f"layer must be Graph if there are steps, not {entry.get('layer')!r:.80}")
    return is_graph


def save_cases(path: str | PathLike[str], cases: Iterable[Case]) -> None:
    """Write cases so that they load again bit for bit. A large tensor goes in a .npy file beside them."""
    entries = []
    for case in cases:
        entries.append(entry := case_json(case, conventions_of(case)))
        for tensors, arrays in ((inputs_in(entry), case.inputs), (entry["outputs"], case.outputs or ())):
            for tensor, array in zip(tensors, arrays, strict=False):
                tensor.update({} if array is None else _values(Path(path), array))
    write_entries(Path(path), entries)


def _values(path: Path, array: Array) -> dict[str, Any]:
    if array.size <= _MOST_INLINE:
        return to_json_values(array)
    # Named by its content, since the cases that are being saved may still have to read the earlier files.
    content = sha256(repr((array.dtype, array.shape)).encode())
    content.update(array.tobytes())
    write_npy(beside := path.with_name(f"{path.stem}.{content.hexdigest()[:12]}.npy"), array)
    return {"file": beside.name}


def files_of(path: Path) -> list[Path]:
    """A file that `save_cases` wrote, after its tensors' files and any model that was saved beside it."""
    return [*(each for each in path.parent.glob(f"{escape(path.stem)}.*") if each != path), path]


def save_failure(folder: Path, backend_id: str, case: Case) -> Path:
    """The file is named by its content too, so that no earlier finding is overwritten."""
    content = sha256(repr((case.name, case.descriptor, case.info)).encode())
    if isinstance(case.descriptor, GraphDescriptor):  # whose repr is short
        content.update(repr((case.descriptor.steps, case.descriptor.outputs)).encode())
    for array in case.inputs:
        content.update(array.tobytes())
    name = re.sub(r"[^A-Za-z0-9_.+-]", "_", f"{backend_id}-{case.name[-150:]}-{content.hexdigest()[:8]}.json")
    folder.mkdir(parents=True, exist_ok=True)
    save_cases(folder / name, [case])
    return folder / name


def conventions_of(case: Case) -> Conventions:
    return case.conventions if isinstance(case, StoredCase) else Conventions()


def case_json(case: Case, conventions: Conventions) -> dict[str, Any]:
    """All but the tensors' values."""
    head: dict[str, Any] = {"name": case.name, "layer": case.layer_type}
    declared = {"conventions": found} if (found := conventions_json(conventions)) else {}
    if isinstance(case.descriptor, GraphDescriptor):
        return head | declared | graph_json(case.descriptor, case.info)
    return {
        **head,
        "descriptor": case.descriptor._settings(),
        **declared,
        "inputs": list(map(info_json, case.info.input_infos)),
        "outputs": list(map(info_json, case.info.output_infos)),
    }


def inputs_in(entry: dict[str, Any]) -> list[dict[str, Any]]:
    """One for each of the case's inputs, which include a graph's constants."""
    return [*entry["inputs"], *entry.get("constants", ())]


def write_entries(path: Path, entries: Iterable[dict[str, Any]]) -> None:
    lines = ",\n".join(map(_text, entries))
    write_text(path, f'{{"format": {FORMAT}, "cases": [\n{lines}\n]}}\n')


def _text(entry: dict[str, Any]) -> str:
    """A layer takes one line, and a graph one for each tensor and step."""
    dump = partial(json.dumps, allow_nan=False)
    if "steps" not in entry:
        return dump(entry)
    lists = {name: value for name, value in entry.items() if isinstance(value, list)}
    head = dump({name: value for name, value in entry.items() if name not in lists}).removesuffix("}")
    parts = (f' "{name}": [' + ",".join(f"\n  {dump(each)}" for each in items) + "]" for name, items in lists.items())
    return ",\n".join([head, *parts]) + "}"


def _layer(entry: _Case, folder: Path, max_elements: int) -> tuple[Descriptor, list[TensorEntry], list[TensorEntry]]:
    descriptor = descriptor_of(entry.layer, entry.descriptor)
    inputs = [TensorEntry("inputs", *each, folder, max_elements) for each in enumerate(entry.inputs)]
    if (given := entry.outputs) is None:
        complaint = "outputs is missing, and this layer needs it to know the data_type"
        given = implied_outputs(descriptor, [tensor.info for tensor in inputs], complaint)
    return descriptor, inputs, [TensorEntry("outputs", *each, folder, max_elements) for each in enumerate(given)]


def _case(entry: _Case | _Graph, folder: Path, max_elements: int) -> Case:
    descriptor, inputs, outputs = (
        GraphReader(folder, max_elements).read(entry.inputs, entry.constants, entry.steps, entry.outputs)
        if isinstance(entry, _Graph)
        else _layer(entry, folder, max_elements)
    )
    with inside("conventions"):
        conventions = conventions_from(entry.conventions)
    info = WorkloadInfo(tuple(tensor.info for tensor in inputs), tuple(tensor.info for tensor in outputs))
    descriptor.validate(info)

    stored: Sequence[Array | None] | None = None
    accepted = None
    if any(tensor.has_values for tensor in outputs):
        if any(tensor.has_range for tensor in outputs):
            readers = [tensor.values() for tensor in outputs]
            stored, accepted = Deferred(readers), Deferred(list(map(TensorEntry.accepted, outputs, readers)))
        else:
            stored = Deferred([tensor.values() if tensor.has_values else lambda: None for tensor in outputs])
    data = Deferred([tensor.values() for tensor in inputs])
    return StoredCase(entry.name, descriptor, info, data, stored, conventions, accepted)
