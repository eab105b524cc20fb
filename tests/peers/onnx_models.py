"""Small generated ONNX models, and their outputs here and in ONNX Runtime."""

import os
from typing import NamedTuple

import ml_dtypes
import numpy as np
import pytest

import armnn_py as ann
from armnn_py.models.executor import Executor
from armnn_py.models.importers import load_model

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
onnx, onnxruntime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
CONTRIB = "com.microsoft"
_RANDOM = np.random.default_rng(0)


class Fed(NamedTuple):
    """An input of the model. Any other operand is a constant."""

    array: np.ndarray


class Model(NamedTuple):
    proto: object
    inputs: dict

    def load(self, folder, sizes=()):
        (path := folder / "model.onnx").write_bytes(self.proto.SerializeToString())
        return load_model(path, sizes)

    def in_onnx_runtime(self):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        session = onnxruntime.InferenceSession(self.proto.SerializeToString(), options, ["CPUExecutionProvider"])
        return session.run(None, self.inputs)

    def assert_agrees(self, graph):
        """Both as plain layers and in later forms."""
        factory, inputs = ann.create_factory("CpuRef"), list(self.inputs.values())
        outputs = Executor(graph, factory).run(inputs) + ann.run_graph(factory, graph, inputs)
        for ours, theirs in zip(outputs, self.in_onnx_runtime() * 2, strict=True):
            share = {"float32": 1e-5, "float16": 2e-3}.get(theirs.dtype.name, 0)
            allowed = share and share * np.abs(theirs[np.isfinite(theirs)]).max()
            assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
            assert np.allclose(ours, theirs, 0, allowed, equal_nan=True) if share else np.array_equal(ours, theirs)


def reseed():
    """Call this before drawing a module's data, so that it does not depend on which modules came before."""
    _RANDOM.bit_generator.state = np.random.default_rng(0).bit_generator.state


def w(*shape, low=-3.0):
    return _RANDOM.uniform(low, 3, shape).astype(np.float32)


def x(*shape, low=-3.0):
    return Fed(w(*shape, low=low))


def codes(*shape, dtype=np.int8):
    limits = ml_dtypes.iinfo(dtype)
    return _RANDOM.integers(limits.min, limits.max + 1, shape).astype(dtype)


def f32(values):
    return np.array(values, np.float32)


def model(nodes, operands, outputs, opset):
    inputs = {name: each.array for name, each in operands.items() if isinstance(each, Fed)}
    graph = onnx.helper.make_graph(
        nodes,
        "graph",
        [
            onnx.helper.make_tensor_value_info(name, onnx.helper.np_dtype_to_tensor_dtype(each.dtype), each.shape)
            for name, each in inputs.items()
        ],
        list(map(onnx.helper.make_empty_tensor_value_info, outputs)),
        [onnx.numpy_helper.from_array(np.asarray(each), name) for name, each in operands.items() if name not in inputs],
    )
    opsets = [onnx.helper.make_opsetid("", opset)]
    opsets += [onnx.helper.make_opsetid(CONTRIB, 1)] * any(node.domain == CONTRIB for node in nodes)
    return Model(onnx.helper.make_model(graph, ir_version=10, opset_imports=opsets), inputs)


def one(kind, *operands, opset=21, outputs=1, **attributes):
    """A model of one node. None stands for an input that is left out."""
    names = ["" if each is None else f"x{n}" for n, each in enumerate(operands)]
    results = [f"y{n}" for n in range(outputs)]
    domain, _, kind = kind.rpartition(".")
    attributes = {name.removesuffix("_attribute"): each for name, each in attributes.items()}
    node = onnx.helper.make_node(kind, names, results, "it", domain=domain, **attributes)
    return model([node], {name: each for name, each in zip(names, operands, strict=True) if name}, results, opset)


def several(text, opset=21, **operands):
    """From nodes in ONNX's text syntax. The last one gives the output."""
    nodes = onnx.parser.parse_graph(f"graph () => () {{ {text} }}").node
    return model(nodes, operands, nodes[-1].output, opset)
