"""What ONNX infers, and what its runtimes compute, for an operator that has no layers."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import onnx

from armnn_py.core.data_types import Array
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.models.importers.gaps import Results, Source, Step
from armnn_py.models.importers.onnx.rewriting import needed_nodes
from armnn_py.models.importers.onnx.values import Values, as_tensor, layer_type_of, numpy_type

_LONGEST_PARAMETER = 64  # inference needs the values of shapes and axes, but not those of weights


class OnnxSource(Source):
    def __init__(self, model: Any, nodes: Sequence[Any], values: Values, inputs: Sequence[Any]) -> None:
        self._model, self._values, self._inputs = model, values, inputs
        self._makers = {name: node for node in nodes for name in node.output}
        self._stored = {each.name for each in model.graph.initializer}
        self._stated = {each.name: each.type for each in (*model.graph.value_info, *model.graph.output)}

    def tensor(self, key: str) -> Tensor:
        return self._values.tensor(key)

    def is_constant(self, key: str) -> bool:
        return key in self._stored or (key in self._values and self._data(key) is not None)

    def _data(self, name: str) -> Array | None:
        value = self._values[name]
        return value.data if isinstance(value, Tensor) else value

    def put(self, key: str, tensor: Tensor) -> None:
        self._values.add(key, tensor)

    def declared(self, step: Step) -> Mapping[str, TensorInfo]:
        found = {}
        inferred = self._inferred(self._makers[step.writes[0]])
        for name in step.writes:
            for each in filter(None, (self._stated.get(name), inferred.get(name))):
                if each.tensor_type.HasField("shape"):
                    with suppress(InvalidArgumentError):  # an open extent reads as 0
                        shape = tuple(extent.dim_value for extent in each.tensor_type.shape.dim)
                        found[name] = TensorInfo(shape, layer_type_of(numpy_type(each.tensor_type.elem_type)))
        return found

    def _inferred(self, node: Any) -> Mapping[str, Any]:
        opsets, types, parameters = self._model.opset_import, {}, {}
        try:
            for name in filter(None, node.input):
                value = self._values[name]
                dtype = value.info.data_type.dtype if isinstance(value, Tensor) else value.dtype
                types[name] = onnx.helper.make_tensor_type_proto(
                    onnx.helper.np_dtype_to_tensor_dtype(dtype), value.shape
                )
                if (data := self._data(name)) is not None and data.size <= _LONGEST_PARAMETER:
                    parameters[name] = onnx.numpy_helper.from_array(data)
            version = max(each.version for each in opsets if each.domain == node.domain)
            schema = onnx.defs.get_schema(node.op_type, version, node.domain)
            return dict(onnx.shape_inference.infer_node_outputs(schema, node, types, parameters, opset_imports=opsets))
        except Exception:  # each step has errors of its own, and all mean that the shapes stay unknown
            return {}

    def run(self, inputs: Sequence[Array]) -> Results:
        """ONNX Runtime comes first, since it also has the operators of its own domain."""
        model, feeds = self._opened(), {each.name: array for each, array in zip(self._inputs, inputs, strict=True)}
        failures = []
        for runtime, run in ("ONNX Runtime", _in_onnx_runtime), ("ONNX's reference evaluator", _in_evaluator):
            try:
                results = dict(zip((each.name for each in model.graph.output), run(model, feeds), strict=True))
            except Exception as error:  # neither has a base class for its errors
                failures.append(f"{runtime} says: {' '.join(str(error).split()):.300}")
            else:
                return Results(runtime, partial(_tensor, results))
        raise InvalidArgumentError("; ".join(failures))

    def _opened(self) -> Any:
        """The model for inputs of any size, with each result that is needed as an output."""
        model = deepcopy(self._model)
        graph = model.graph
        needed = needed_nodes(graph.node, [each.name for each in graph.output])
        del graph.node[:], graph.value_info[:], graph.output[:]
        graph.node.extend(needed)
        graph.output.extend(onnx.ValueInfoProto(name=name) for node in needed for name in filter(None, node.output))
        for each in graph.input:
            each.type.tensor_type.ClearField("shape")
        return model


def _in_onnx_runtime(model: Any, feeds: Mapping[str, Array]) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"]).run(None, feeds)


def _in_evaluator(model: Any, feeds: Mapping[str, Array]) -> Any:
    from onnx.reference import ReferenceEvaluator

    return ReferenceEvaluator(model).run(None, dict(feeds))


def _tensor(results: Mapping[str, object], name: str) -> Tensor:
    if not isinstance(result := results.get(name), np.ndarray | np.generic):
        raise InvalidArgumentError("it is not a tensor")
    return as_tensor(np.asarray(result))
