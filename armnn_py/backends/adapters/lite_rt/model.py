"""Operators, and the .tflite models that hold them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any

import flatbuffers
import numpy as np
import tflite
from flatbuffers import flexbuffers
from tflite import ActivationFunctionType

from armnn_py.backends.adapters.lite_rt import TRANSLATIONS
from armnn_py.backends.adapters.lite_rt.tensor import Tensor
from armnn_py.core.data_types import DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.layers.clamp import clamp_of

_TYPES = {
    DataType.Float32: "FLOAT32",
    DataType.Float16: "FLOAT16",
    DataType.BFloat16: "BFLOAT16",
    DataType.QAsymmU8: "UINT8",
    DataType.QAsymmS8: "INT8",
    DataType.QSymmS8: "INT8",
    DataType.QSymmS16: "INT16",
    DataType.Signed32: "INT32",
    DataType.Signed64: "INT64",
    DataType.Boolean: "BOOL",
}
_FUSED: dict[tuple[float, float], Any] = {
    (0, inf): ActivationFunctionType.RELU,
    (0, 6): ActivationFunctionType.RELU6,
    (-1, 1): ActivationFunctionType.RELU_N1_TO_1,
}
_VERSIONS = {"BROADCAST_TO": 2}  # every other operator takes version 1, whatever its types
_ABSENT = -1
_ALIGNMENT = 16  # of a constant's data, as the schema asks
CUSTOM = "CUSTOM"


@dataclass(frozen=True)
class Operator:
    """An operator, its tensors and its options table, in the schema's spelling."""

    name: str
    inputs: Sequence[Tensor | None]
    """None stands for an optional input that is left out."""
    outputs: Sequence[Tensor]
    table: str = "NONE"
    """CUSTOM for a custom operator, whose options are a plain map."""
    options: Mapping[str, Any] = field(default_factory=dict)
    intermediates: Sequence[Tensor] = ()
    results: Sequence[Tensor | None] = ()
    """Where the layer's outputs are found, if they are not the operator's. None is for an unspecified one."""

    @property
    def tensors(self) -> list[Tensor]:
        """In the model's order."""
        return [each for each in (*self.inputs, *self.outputs, *self.intermediates) if each]

    @property
    def fed(self) -> list[Tensor]:
        """The model's inputs."""
        return [each for each in self.inputs if each and not each.is_constant and not each.is_variable]


def translate(descriptor: Descriptor, tensors: Sequence[Tensor]) -> Operator:
    """The tensors are the layer's inputs, and then its outputs."""
    if descriptor.layer_type not in TRANSLATIONS or getattr(descriptor, "is_scaled", False):
        raise UnsupportedLayerError("no operator computes it")
    operator: Operator = TRANSLATIONS[descriptor.layer_type](descriptor, *tensors)
    if not (limits := clamp_of(descriptor)):
        return operator
    if limits not in _FUSED or operator.table == "NONE":
        raise UnsupportedLayerError(f"{operator.name} has no such fused activation")
    return replace(operator, options={**operator.options, "fusedActivationFunction": _FUSED[limits]})


def type_code(data_type: DataType) -> int:
    if data_type not in _TYPES:
        raise UnsupportedLayerError(f"there is no translation of {data_type}")
    return int(getattr(tflite.TensorType, _TYPES[data_type]))


def one_operator_model(operator: Operator) -> bytes:
    """Its tensors are in the order of `operator.tensors`."""
    model, index = Model(), operator.tensors.index
    for each in operator.tensors:
        model.add_tensor(each)
    inputs, outputs = [index(each) if each else None for each in operator.inputs], [*map(index, operator.outputs)]
    model.add_operator(operator, inputs, outputs, [*map(index, operator.intermediates)])
    fed = {f"input{number}": index(each) for number, each in enumerate(operator.fed)}
    return model.serialized(fed, {f"output{number}": each for number, each in enumerate(outputs)})


class Model:
    def __init__(self) -> None:
        self._builder = flatbuffers.Builder()
        self._tensors: list[dict[str, Any]] = []
        self._buffers = [self._table("Buffer")]  # the first is the empty one, for all that is not constant
        self._operators: list[int] = []
        self._codes: dict[tuple[str, bool], int] = {}

    def add_tensor(self, tensor: Tensor) -> int:
        info, shape = tensor.info, np.array(tensor.shape, np.int32)
        fields = {"shape": shape, "type": type_code(info.data_type), "isVariable": tensor.is_variable}
        if tensor.is_constant and tensor.data is not None:
            data = tensor.for_operator().reshape(-1).view(np.uint8)
            self._builder.Prep(_ALIGNMENT, data.size)
            fields["buffer"] = len(self._buffers)
            self._buffers.append(self._table("Buffer", data=data))
        if info.data_type.is_quantized or info.scales or info.scale != 1:  # a bias has a scale too
            scales = np.array(info.scales or [info.scale], np.float32)
            fields["quantization"] = self._table(
                "QuantizationParameters",
                scale=scales,
                zeroPoint=np.full(scales.shape, info.offset, np.int64),
                quantizedDimension=0 if info.quantization_dim is None else tensor.axes.index(info.quantization_dim),
            )
        self._tensors.append(fields)
        return len(self._tensors) - 1

    def add_operator(
        self,
        operator: Operator,
        inputs: Sequence[int | None],
        outputs: Sequence[int],
        intermediates: Sequence[int] = (),
    ) -> None:
        """On the tensors with these indices, in place of its own."""
        fields: dict[str, Any] = {
            "inputs": np.array([_ABSENT if each is None else each for each in inputs], np.int32),
            "outputs": np.array(outputs, np.int32),
            "intermediates": np.array(intermediates, np.int32),
        }
        if is_custom := operator.table == CUSTOM:
            fields["customOptions"] = np.frombuffer(flexbuffers.Dumps(operator.options), np.uint8)
        elif operator.options:
            fields["builtinOptionsType"] = getattr(tflite.BuiltinOptions, operator.table)
            fields["builtinOptions"] = self._table(operator.table, **operator.options)
        code = self._codes.setdefault((operator.name, is_custom), len(self._codes))
        self._operators.append(self._table("Operator", opcodeIndex=code, **fields))

    def serialized(self, inputs: Mapping[str, int], outputs: Mapping[str, int]) -> bytes:
        names = {index: name for name, index in (*inputs.items(), *outputs.items())}
        tensors = [
            self._table("Tensor", name=names.get(index, f"tensor:{index}"), **fields)
            for index, fields in enumerate(self._tensors)
        ]
        sides = {"inputs": inputs, "outputs": outputs}
        ports = {side: np.array([*named.values()], np.int32) for side, named in sides.items()}
        main = self._table("SubGraph", tensors=tensors, operators=self._operators, **ports)
        codes = [self._code(*each) for each in self._codes]
        model = self._table("Model", version=3, operatorCodes=codes, subgraphs=[main], buffers=self._buffers)
        self._builder.Finish(model, file_identifier=b"TFL3")
        return bytes(self._builder.Output())

    def _code(self, name: str, is_custom: bool) -> int:
        code = getattr(tflite.BuiltinOperator, CUSTOM if is_custom else name)
        fields = {"builtinCode": code, "deprecatedBuiltinCode": min(code, 127), "version": _VERSIONS.get(name, 1)}
        return self._table("OperatorCode", **fields, **{"customCode": name} if is_custom else {})

    def _table(self, kind: str, /, **fields: Any) -> int:
        """A field is a number, a string, an array, a table that was written before, or a list of such tables."""
        written = {name: self._written(value) for name, value in fields.items()}
        getattr(tflite, f"{kind}Start")(self._builder)
        for name, value in written.items():
            getattr(tflite, f"{kind}Add{name[0].upper()}{name[1:]}")(self._builder, value)
        return int(self._builder.EndObject())

    def _written(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._builder.CreateString(value)
        if isinstance(value, np.ndarray):
            return self._builder.CreateNumpyVector(value)
        if not isinstance(value, list):
            return value
        self._builder.StartVector(4, len(value), 4)
        for table in reversed(value):
            self._builder.PrependUOffsetTRelative(table)
        return self._builder.EndVector()
