"""Whole float networks on the OpenCL backend, against their format's runtime on the CPU with as many threads.

python benchmarks/opencl_networks.py [MODEL.tflite | MODEL.onnx]...

It always runs a MobileNetV2 with random weights too. A run includes copying the input in and the output out.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from side_by_side import CORES, Contender, race, report, within

import armnn_py as ann
from armnn_py.backends.adapters.onnx_model import IR_VERSION, OPSET
from armnn_py.models.executor import Executor
from armnn_py.models.importers import load_model
from armnn_py.models.inputs import find_inputs

ALLOWED = 1e-4  # of an output's largest value, as in importers.py
# Expansion, channels, repeats and first stride of each stage (Sandler et al. 2018, table 2).
STAGES = (1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def mobilenet_v2():
    random, nodes, constants = np.random.default_rng(0), [], []

    def constant(values):
        constants.append(numpy_helper.from_array(np.asarray(values, np.float32), f"constant{len(constants)}"))
        return constants[-1].name

    def node(operator, *inputs, **attributes):
        nodes.append(helper.make_node(operator, inputs, [f"result{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def weights(*shape):
        return constant(random.normal(0, np.prod(shape[1:]) ** -0.5, shape)), constant(random.normal(0, 0.1, shape[0]))

    def convolve(x, inputs, outputs, size=1, stride=1, group=1, clips=True):
        fields = {"strides": [stride] * 2, "pads": [size // 2] * 4, "group": group}
        x = node("Conv", x, *weights(outputs, inputs // group, size, size), **fields)
        return node("Clip", x, constant(0), constant(6)) if clips else x

    x, width = convolve("image", 3, 32, 3, 2), 32
    for expansion, outputs, repeats, stride in STAGES:
        for repeat in range(repeats):
            wide = width * expansion
            y = convolve(x, width, wide) if expansion > 1 else x
            y = convolve(convolve(y, wide, wide, 3, 1 if repeat else stride, wide), wide, outputs, clips=False)
            x, width = node("Add", x, y) if repeat else y, outputs
    x = node("Flatten", node("GlobalAveragePool", convolve(x, width, 1280)))
    logits = node("Gemm", x, *weights(1000, 1280), transB=1)
    ends = ("image", (1, 3, 224, 224)), (logits, (1, 1000))
    source, target = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)] for name, shape in ends)
    graph = helper.make_graph(nodes, "MobileNetV2", source, target, constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)


def litert(path, graph, inputs):
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(str(path), num_threads=CORES)
    interpreter.allocate_tensors()
    sources, targets = (
        [each["index"] for each in side] for side in (interpreter.get_input_details(), interpreter.get_output_details())
    )

    def run():
        for place, array in zip(sources, inputs, strict=True):
            interpreter.set_tensor(place, array)
        interpreter.invoke()
        return list(map(interpreter.get_tensor, targets))

    return "LiteRT with XNNPACK", run


def onnx_runtime(path, graph, inputs):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = CORES
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    named, outputs = dict(zip(graph.inputs, inputs, strict=True)), list(graph.outputs)
    return "ONNX Runtime", lambda: session.run(outputs, named)


def row(factory, path):
    graph = load_model(path, ())
    inputs, _ = find_inputs(graph)
    expected = Executor(graph, ann.create_factory("CpuRef")).run(inputs)

    def check(outputs):
        pairs = zip(outputs, expected, strict=True)
        return all(np.abs(actual - right).max() <= ALLOWED * np.abs(right).max() for actual, right in pairs)

    run = factory.compile_graph(graph)
    ours = Contender(factory.backend_id, lambda: run(inputs), check)
    peer = Contender(*{".tflite": litert, ".onnx": onnx_runtime}[path.suffix](path, graph, inputs), check)
    return race(f"{path.name}, {len(graph.nodes)} layers", ours, [peer], within(1.5), rounds=30)


if __name__ == "__main__":
    opencl = ann.create_factory("OpenCL")
    with TemporaryDirectory() as folder:
        (built := Path(folder, "MobileNetV2.onnx")).write_bytes(mobilenet_v2().SerializeToString())
        report([row(opencl, Path(path)) for path in (*sys.argv[1:], built)], opencl.device)
