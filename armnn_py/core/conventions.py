"""The ways in which a backend may legitimately differ, once it has said so."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from enum import auto
from importlib import import_module
from typing import Any, NamedTuple, Self

from armnn_py.core.data_types import FLOAT_TYPES, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.enums import NamedEnum, Operation
from armnn_py.core.errors import InvalidArgumentError, unknown_name
from armnn_py.core.fields import as_type, whole_number
from armnn_py.core.graph_descriptor import GraphDescriptor
from armnn_py.core.layer_type import LayerType
from armnn_py.core.tensor_info import WorkloadInfo


class CastRounding(NamedEnum):
    TowardZero = auto()
    HalfAway = auto()
    HalfEven = auto()
    Floor = auto()


class QuantizeTies(NamedEnum):
    HalfAway = auto()
    HalfEven = auto()
    Either = auto()


class NanInMax(NamedEnum):
    Either = auto()
    Propagate = auto()
    Ignore = auto()


class OperandPrecision(NamedEnum):
    Stored = auto()
    TFloat32 = auto()
    BFloat16x3 = auto()
    Float16 = auto()
    BFloat16 = auto()


class ConvolutionAlgorithm(NamedEnum):
    Direct = auto()
    Winograd = auto()
    FFT = auto()


class IntegerRules(NamedEnum):
    Real = auto()
    TFLite = auto()
    TFLiteSingleRounding = auto()
    TOSA = auto()
    TOSADoubleRounding = auto()


class _Override(NamedTuple):
    layers: tuple[LayerType, ...]
    data_types: tuple[DataType, ...]
    operations: tuple[str, ...]
    settings: tuple[tuple[str, Any], ...]


@dataclass(frozen=True, kw_only=True, repr=False)
class Conventions:
    """What a backend declares, and is then held to. docs/reference/acceptance.md gives each field's effect."""

    cast_rounding: CastRounding = CastRounding.TowardZero
    cast_saturates: bool = True
    quantize_ties: QuantizeTies = QuantizeTies.HalfAway
    fixed_point_requantization: bool = False
    nan_in_max: NanInMax = NanInMax.Either
    flush_subnormals: bool = False
    accumulator: DataType = DataType.Float32
    approximate_activations: bool = False
    operands: OperandPrecision = OperandPrecision.Stored
    rounds_each_step: bool = False
    convolution: ConvolutionAlgorithm = ConvolutionAlgorithm.Direct
    flush_in_casts: bool = False
    integer_rules: IntegerRules = IntegerRules.Real
    zeros_in_masked_rows: bool = True
    accumulator_bits: int | None = None
    _overrides: tuple[_Override, ...] = field(default=())
    _float_type: DataType | None = field(default=None, compare=False)
    """That of one workload's data, for the conventions that apply only to floats. `in_force` sets it."""

    def __post_init__(self) -> None:
        values = vars(self)
        for name, default in DEFAULTS.items():
            values[name] = as_type(name, values[name], type(default))
        if self.accumulator not in FLOAT_TYPES:
            raise InvalidArgumentError(f"accumulator must be {' or '.join(FLOAT_TYPES)}")
        if self.accumulator_bits is not None:
            most = DataType.Float32.format.fraction_bits
            values["accumulator_bits"] = whole_number("accumulator_bits", self.accumulator_bits, 1, most)

    def where(
        self,
        *,
        layers: Iterable[LayerType] = (),
        data_types: Iterable[DataType] = (),
        operations: Iterable[str] = (),
        **settings: Any,
    ) -> Self:
        """These conventions, with other settings for some layers, types and operations.

        A type matches if any input or output has it. An operation is a descriptor's choice of function, such as
        `ActivationFunction.Gelu`, and matches by name. Where several calls match, the last one wins.
        """
        for name in settings.keys() - DEFAULTS.keys():
            raise unknown_name("convention", name, DEFAULTS)
        checked = Conventions(**settings)
        override = _Override(
            tuple(map(LayerType, [layers] if isinstance(layers, str) else layers)),
            tuple(map(DataType, [data_types] if isinstance(data_types, str) else data_types)),
            tuple(map(_operation_named, [operations] if isinstance(operations, str) else operations)),
            tuple((name, getattr(checked, name)) for name in settings),
        )
        return replace(self, _overrides=(*self._overrides, override))

    def resolve(self, layer_type: LayerType, data_types: Iterable[DataType], operations: Iterable[str] = ()) -> Self:
        """The settings in force for a layer with these types and operations."""
        if not self._overrides:
            return self
        present: list[set[str]] = [{layer_type}, set(data_types), set(operations)]
        settings: dict[str, Any] = {}
        for override in self._overrides:
            if all(not named or found.intersection(named) for named, found in zip(override[:3], present, strict=True)):
                settings.update(override.settings)
        return replace(self, _overrides=(), **settings)

    def in_force(self, descriptor: Descriptor, info: WorkloadInfo) -> Self:
        """The settings in force for one workload. In a graph, each node has its own."""
        if isinstance(descriptor, GraphDescriptor):
            return self
        found = self.resolve(descriptor.layer_type, info.data_types, operations_of(descriptor))
        if found.operands is OperandPrecision.Stored and not (found.rounds_each_step or found.accumulator_bits):
            return found
        types = (each.data_type for each in info.input_infos)
        own = next((each for each in types if each.is_float or each.is_quantized), None)
        return replace(found, _float_type=own if own and own.is_float else None)

    def __repr__(self) -> str:
        """Only what was declared, as Python that a factory can paste."""
        changed = [(name, getattr(self, name)) for name in DEFAULTS if getattr(self, name) != DEFAULTS[name]]
        text = f"Conventions({as_arguments(changed)})"
        for override in self._overrides:
            scope = zip(override._fields[:3], override[:3], strict=True)
            named = [(name, list(map(str, members))) for name, members in scope if members]
            text += f".where({as_arguments([*named, *override.settings])})"
        return text


DEFAULTS = {field.name: field.default for field in fields(Conventions) if not field.name.startswith("_")}


def operations_of(descriptor: Descriptor) -> tuple[Operation, ...]:
    """Its choice of function, if it has one. That of Addition or Mean belongs to the class."""
    values = vars(type(descriptor)) | vars(descriptor)
    return tuple(value for value in values.values() if isinstance(value, Operation))


def _operation_named(name: object) -> str:
    import_module("armnn_py.layers").public_names()  # by name and late, since the layers import this folder
    known = {member.lower(): str(member) for kind in Operation.__subclasses__() for member in kind}
    if (found := known.get(str(name).strip().lower())) is None:
        raise unknown_name("operation", name, known.values(), "it is a descriptor's function, such as Gelu or SqDiff")
    return found


def as_arguments(pairs: Iterable[tuple[str, Any]]) -> str:
    return ", ".join(f"{name}={str(value) if isinstance(value, str) else value!r}" for name, value in pairs)
