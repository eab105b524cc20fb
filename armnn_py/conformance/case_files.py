"""Reads and writes case files. docs/case-files.md gives the format."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from armnn_py.conformance.case import Case
from armnn_py.conformance.stored_values import array_from_bits, array_from_data, to_json_values
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import InvalidArgumentError, unknown_name
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.layers import descriptor_classes, layer_named

FORMAT = 1
DEFAULT_MAX_ELEMENTS = 2**28
_M = TypeVar("_M", bound=BaseModel)


class _File(BaseModel, strict=True):
    format: int
    source: str = ""
    cases: list[Any]


class _Case(BaseModel, strict=True):
    name: str
    layer: str
    descriptor: dict[str, Any] = {}
    inputs: list[Any]
    outputs: list[Any] | None = None


class _Tensor(BaseModel, strict=True):
    shape: list[int]
    data_type: str
    scale: float = 1.0
    offset: int = 0
    scales: list[float] | None = None
    quantization_dim: int | None = None
    data: list[Any] | None = None
    bits: list[Any] | None = None


def load_cases(path: str | PathLike[str], *, max_elements: int = DEFAULT_MAX_ELEMENTS) -> list[Case]:
    """Raises InvalidArgumentError, naming the file, the case and the field, if anything is amiss."""
    with _inside(str(path)):
        document = _parse(Path(path))
        if isinstance(document, dict) and document.get("format", FORMAT) != FORMAT:
            raise InvalidArgumentError(f"format is {document['format']!r:.20}; this version reads format {FORMAT}")
        entries = _checked(_File, document).cases
        if not entries:
            raise InvalidArgumentError("cases is empty")
        cases = []
        for index, entry in enumerate(entries):
            name = entry.get("name") if isinstance(entry, dict) else None
            with _inside(f"case {name!r:.200}" if name else f"cases[{index}]"):
                cases.append(_case(_checked(_Case, entry), max_elements))
        return cases


def save_cases(path: str | PathLike[str], cases: Iterable[Case]) -> None:
    """Write cases so that they load again bit for bit."""
    lines = ",\n".join(json.dumps(_case_json(case), allow_nan=False) for case in cases)
    Path(path).write_text(f'{{"format": {FORMAT}, "cases": [\n{lines}\n]}}\n', encoding="utf-8")


@contextmanager
def _inside(place: str) -> Iterator[None]:
    try:
        yield
    except InvalidArgumentError as error:
        raise InvalidArgumentError(f"{place}: {error}") from None


def _parse(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes(), object_pairs_hook=_fields_once)
    except OSError as error:
        raise InvalidArgumentError(error.strerror) from None
    except RecursionError:
        raise InvalidArgumentError("nested far too deeply for a case file") from None
    except InvalidArgumentError:
        raise
    except ValueError as error:
        raise InvalidArgumentError(f"not valid JSON: {error}") from None


def _fields_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key.lower() in found:
            raise InvalidArgumentError(f"the field {key!r:.80} is given twice in one object")
        found[key.lower()] = value
    return found


def _check_names(given: Iterable[str], known: Iterable[str]) -> None:
    known = list(known)
    for name in given:
        if name not in known:
            raise unknown_name("field", name, known)


def _checked(model: type[_M], entry: Any) -> _M:
    if not isinstance(entry, dict):
        raise InvalidArgumentError(f"must be an object with {', '.join(model.model_fields)}")
    _check_names(entry, model.model_fields)
    try:
        return model.model_validate(entry)
    except ValidationError as error:
        first = error.errors()[0]
        field, *indices = first["loc"]
        place = f"{field}{''.join(f'[{index}]' for index in indices)}"
        reason = "is missing" if first["type"] == "missing" else first["msg"].replace("Input ", "", 1)
        raise InvalidArgumentError(f"{place} {reason}") from None


def _case(entry: _Case, max_elements: int) -> Case:
    with _inside("layer"):
        descriptor_class = descriptor_classes()[layer_named(entry.layer)]
    with _inside("descriptor"):
        _check_names(entry.descriptor, (field.name for field in fields(descriptor_class)))
        descriptor = descriptor_class(**entry.descriptor)

    inputs = [_tensor(f"inputs[{index}]", each, max_elements) for index, each in enumerate(entry.inputs)]
    input_infos = tuple(info for _, _, info in inputs)
    given = _implied_outputs(descriptor, input_infos) if entry.outputs is None else entry.outputs
    outputs = [_tensor(f"outputs[{index}]", each, max_elements) for index, each in enumerate(given)]
    info = WorkloadInfo(input_infos, tuple(info for _, _, info in outputs))
    descriptor.validate(info)

    has_outputs = any(tensor.data is not None or tensor.bits is not None for _, tensor, _ in outputs)
    stored = [_array(*each) for each in outputs] if has_outputs else None
    return Case(entry.name, descriptor, info, [_array(*each) for each in inputs], stored)


def _implied_outputs(descriptor: Descriptor, inputs: tuple[TensorInfo, ...]) -> list[dict[str, Any]]:
    shapes, allowed = descriptor.infer_output_shapes([info.shape for info in inputs]), descriptor.output_types
    if descriptor.keeps_type:
        return [_info_json(inputs[0]) | {"shape": list(shape)} for shape in shapes]
    if len(allowed) > 1:
        raise InvalidArgumentError("outputs is missing, and this layer needs it to know the data_type")
    return [{"shape": list(shape), "data_type": str(*allowed)} for shape in shapes]


def _tensor(place: str, entry: Any, max_elements: int) -> tuple[str, _Tensor, TensorInfo]:
    with _inside(place):
        tensor = _checked(_Tensor, entry)
        with _inside("data_type"):
            data_type = DataType(tensor.data_type)
        scales = None if tensor.scales is None else tuple(tensor.scales)
        info = TensorInfo(
            tuple(tensor.shape), data_type, tensor.scale, tensor.offset,
            scales=scales, quantization_dim=tensor.quantization_dim,
        )  # fmt: skip
        if info.num_elements > max_elements:
            raise InvalidArgumentError(
                f"shape has {info.num_elements} elements; the limit is {max_elements} (see --max-elements)"
            )
        return place, tensor, info


def _array(place: str, tensor: _Tensor, info: TensorInfo) -> Array:
    with _inside(place):
        if tensor.data is not None and tensor.bits is None:
            return array_from_data(tensor.data, info)
        if tensor.bits is not None and tensor.data is None:
            return array_from_bits(tensor.bits, info)
        raise InvalidArgumentError("needs either data or bits")


def _info_json(info: TensorInfo) -> dict[str, Any]:
    entry: dict[str, Any] = {"shape": list(info.shape), "data_type": str(info.data_type)}
    if info.scales is not None:
        return entry | {"scales": list(info.scales), "quantization_dim": info.quantization_dim}
    if info.data_type.is_quantized or (info.scale, info.offset) != (1, 0):
        return entry | {"scale": info.scale, "offset": info.offset}
    return entry


def _case_json(case: Case) -> dict[str, Any]:
    inputs, outputs = [list(map(_info_json, infos)) for infos in (case.info.input_infos, case.info.output_infos)]
    for entries, arrays in ((inputs, case.inputs), (outputs, case.outputs or ())):
        for entry, array in zip(entries, arrays, strict=False):
            entry.update(to_json_values(array))
    descriptor = {field.name: getattr(case.descriptor, field.name) for field in fields(case.descriptor)}
    return {"name": case.name, "layer": case.layer_type, "descriptor": descriptor, "inputs": inputs, "outputs": outputs}
