"""An ONNX model that grows node by node, and its tensors."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from hashlib import sha256
from typing import Any, NoReturn

import numpy as np
from onnx import checker, defs, helper, numpy_helper, shape_inference

from armnn_py.backends.adapters.onnx_model import IR_VERSION, quantization
from armnn_py.core.data_types import Array, Shape
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.tensor_info import TensorInfo

_USUAL_OPSET = 18
"""Optimisers match operators by version, and know best those that exporters write. A model's rises only if it must."""
_LARGEST_MODEL = 2**31 - 2**20  # protobuf's limit, less room for the nodes


class Value:
    """A tensor that is not constant. Rearranging it as an array adds the nodes that do so."""

    def __init__(self, model: "Model", name: str, dtype: Any, shape: Sequence[int]) -> None:
        self.model, self.dtype, self.shape, self.ndim, self._name = model, dtype, tuple(shape), len(shape), name

    @property
    def name(self) -> str:
        return self._name

    def transpose(self, axes: Sequence[int]) -> "Value":
        return self if list(axes) == sorted(axes) else self.model.add("Transpose", self, perm=list(axes))

    def swapaxes(self, first: int, second: int) -> "Value":
        axes = list(range(self.ndim))
        axes[first], axes[second] = axes[second], axes[first]
        return self.transpose(axes)

    def reshape(self, *shape: Any) -> "Value":
        wanted = np.broadcast_to(False, self.shape).reshape(*shape).shape
        return self if wanted == self.shape else self.model.add("Reshape", self, np.array(wanted, np.int64))

    def astype(self, dtype: Any) -> "Value":
        return self if dtype == self.dtype else self.model.add("Cast", self, to=_code(dtype))

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> "Value":
        if function is np.moveaxis:
            numbered = np.broadcast_to(False, range(1, self.ndim + 1))
            return self.transpose([extent - 1 for extent in np.moveaxis(numbered, *arguments[1:]).shape])
        if function is np.expand_dims:
            return self.model.add("Unsqueeze", self, np.array([arguments[1]], np.int64))
        if function is np.atleast_1d:
            return self.reshape(self.shape or (1,))
        if function is np.broadcast_to:
            shape: Shape = arguments[1]
            return self if shape == self.shape else self.model.add("Expand", self, np.array(shape, np.int64))
        return self.__array__()

    def __array__(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise UnsupportedLayerError("in ONNX, the inputs that are parameters must be constants")


Operand = Value | Array


class Dequantized(Value):
    """Stored values are transposed before they are dequantized, since optimisers look for that next to the operator."""

    def __init__(self, model: "Model", stored: Operand, info: TensorInfo, axis: int | None) -> None:
        super().__init__(model, "", np.dtype(np.float32), stored.shape)
        self._stored, self._info, self._axis = stored, info, axis

    @cached_property
    def name(self) -> str:
        return self.model.add("DequantizeLinear", self._stored, *quantization(self._info), axis=self._axis).name

    def transpose(self, axes: Sequence[int]) -> Value:
        axis = None if self._axis is None else list(axes).index(self._axis)
        return Dequantized(self.model, self._stored.transpose(axes), self._info, axis)


class Model:
    def __init__(self, ports: Iterable[str]) -> None:
        """`ports` are the names of the inputs and outputs."""
        self.scope = ""
        """What the next nodes are named after."""
        self._opset, self._names = _USUAL_OPSET, set(ports)
        self._nodes: list[Any] = []
        self._constants: dict[object, Any] = {}

    def add(self, operator: str, *operands: Operand | None, **attributes: Any) -> Value:
        return self.add_several(operator, operands, attributes)[0]

    def add_several(
        self, operator: str, operands: Sequence[Operand | None], attributes: Mapping[str, Any], count: int = 1
    ) -> list[Value]:
        names, types, known = [], {}, {}
        for each in operands:
            if each is None:
                names.append("")
                continue
            if isinstance(each, Value):
                names.append(each.name)
            else:
                names.append((constant := self._constant(each)).name)
                if each.size <= 16:  # it may be a parameter, on which the shape depends
                    known[constant.name] = constant
            types[names[-1]] = helper.make_tensor_type_proto(_code(each.dtype), each.shape)
        while names and not names[-1]:
            names.pop()
        outputs = [self._new_name(operator) for _ in range(count)]
        node = helper.make_node(operator, names, outputs, name=outputs[0], **attributes)
        inferred = self._infer(node, types, known)
        self._nodes.append(node)
        # An operator that ONNX defines as a function has no inference of its own. Those that we write keep the shape.
        tensors = [inferred.get(name, types[names[0]]).tensor_type for name in outputs]
        return [
            Value(self, name, helper.tensor_dtype_to_np_dtype(each.elem_type), [d.dim_value for d in each.shape.dim])
            for name, each in zip(outputs, tensors, strict=True)
        ]

    def require_opset(self, opset: int) -> None:
        self._opset = max(self._opset, opset)

    def _infer(self, node: Any, types: Mapping[str, Any], known: Mapping[str, Any]) -> dict[str, Any]:
        """The outputs' types, in the first opset that takes the node."""
        for opset in range(self._opset, defs.onnx_opset_version() + 1):
            if defs.has(node.op_type, opset) and not (schema := defs.get_schema(node.op_type, opset)).deprecated:
                try:
                    inferred: dict[str, Any] = shape_inference.infer_node_outputs(schema, node, types, known)
                except (checker.ValidationError, shape_inference.InferenceError):
                    continue
                self._opset = opset
                return inferred
        raise UnsupportedLayerError(f"ONNX has no {node.op_type} for these types and parameters")

    def _constant(self, array: Array) -> Any:
        """Equal constants are one initializer, as exporters leave them."""
        array = np.asarray(array, order="C")
        key = array.dtype, array.shape, sha256(array.tobytes()).digest()
        if key not in self._constants:
            self._constants[key] = numpy_helper.from_array(array, self._new_name("constant"))
        return self._constants[key]

    def _new_name(self, kind: str) -> str:
        name = f"{self.scope}/{kind}_{len(self._names)}"
        while name in self._names:
            name += "_"
        self._names.add(name)
        return name

    def serialized(self, inputs: Sequence[Value], outputs: Mapping[str, Operand]) -> bytes:
        results, renamed = {name for node in self._nodes for name in node.output}, dict[str, str]()
        for name, each in outputs.items():
            is_free = isinstance(each, Value) and each.name in results and each.name not in renamed
            renamed[(each if isinstance(each, Value) and is_free else self.add("Identity", each)).name] = name
        for node in self._nodes:
            for side in (node.input, node.output):
                side[:] = [renamed.get(name, name) for name in side]
        if sum(len(each.raw_data) for each in self._constants.values()) > _LARGEST_MODEL:
            raise UnsupportedLayerError("one ONNX file cannot hold 2 GiB of constants")
        sides = [_declared(each.name, each) for each in inputs], [_declared(*pair) for pair in outputs.items()]
        graph = helper.make_graph(self._nodes, "graph", *sides, self._constants.values())
        opsets = [helper.make_opsetid("", self._opset)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION, producer_name="armnn-py")
        return bytes(model.SerializeToString())


def _code(dtype: Any) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def _declared(name: str, tensor: Operand) -> Any:
    return helper.make_tensor_value_info(name, _code(tensor.dtype), tensor.shape)
