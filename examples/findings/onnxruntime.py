"""The bugs of docs/runtimes/onnxruntime.md, shown without armnn-py."""

import os
import sys

if not sys.flags.safe_path:
    del sys.path[0]  # this folder, or this file would be imported in place of the runtime
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime as ort
from onnx import TensorProto, helper, numpy_helper


def run(nodes, x, opset=22, **constants):
    """Run a graph from `x` to `y`."""
    source = helper.make_tensor_value_info("x", helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
    tensors = [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, "finding", [source], [helper.make_empty_tensor_value_info("y")], tensors)
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    return ort.InferenceSession(model, options).run(None, {"x": x})[0].ravel().tolist()


def show(title, right, returned):
    print(f"{title}: right {right}, returned {returned}")


print("ONNX Runtime", ort.__version__)

there = helper.make_node("Cast", ["x"], ["narrow"], to=TensorProto.BFLOAT16)
back = helper.make_node("Cast", ["narrow"], ["y"], to=TensorProto.INT64)  # exact, and NumPy can hold it
show("Cast of 16842753 to BFloat16", [16908288], run([there, back], np.int32([2**24 + 2**16 + 1])))


def through(x, between, last=TensorProto.FLOAT, **attributes):
    first = helper.make_node("Cast", ["x"], ["narrow"], to=between, **attributes)
    return run([first, helper.make_node("Cast", ["narrow"], ["y"], to=last)], x, opset=24)


x = np.float32([479, 480, 496])
show("Cast of 479, 480, 496 to E4M3FN", [np.nan] * 3, through(x, TensorProto.FLOAT8E4M3FN, saturate=0))
show("Cast of 61440 to E5M2", [np.inf], through(np.float32([61440]), TensorProto.FLOAT8E5M2, saturate=0))
show("-0 in E4M3FN to bool", [False], through(np.float32([-0.0]), TensorProto.FLOAT8E4M3FN, TensorProto.BOOL))
show("2^-127 in E8M0 to bool", [True], through(np.float32([2**-127]), TensorProto.FLOAT8E8M0, TensorProto.BOOL))
x = np.int32([3 * 2**23 - 1])
show("Cast of 25165823 to E8M0", [2.0**24], through(x, TensorProto.FLOAT8E8M0, round_mode="nearest"))
show("Cast of 0.5, 2.5 to INT4", [0.0, 2.0], through(np.float32([0.5, 2.5]), TensorProto.INT4))

for operator, window in (("GlobalMaxPool", {}), ("MaxPool", {"kernel_shape": [1, 3], "strides": [1, 3]})):
    node = helper.make_node(operator, ["x"], ["y"], **window)
    show(f"{operator} of -inf", [-np.inf], run([node], np.full((1, 1, 1, 3), -np.inf, np.float32)))
node = helper.make_node("MaxPool", ["x"], ["y"], kernel_shape=[2, 2])
show("MaxPool of 5, 1, NaN, 1", "[5.0] or [nan]", run([node], np.float32([[[[5, 1], [np.nan, 1]]]])))

window = {"kernel_shape": [1, 2], "strides": [1, 2], "ceil_mode": 1, "count_include_pad": 1}
x = np.full((1, 1, 1, 3), 100, np.uint8)
in_float = run([helper.make_node("AveragePool", ["x"], ["y"], **window)], x.astype(np.float32))
node = helper.make_node("QLinearAveragePool", ["x", "s", "z", "s", "z"], ["y"], domain="com.microsoft", **window)
show("QLinearAveragePool with an overhang", in_float, run([node], x, s=np.float32(1), z=np.uint8(0)))

one, zero = np.float32(1), np.uint8(0)
node = helper.make_node("QLinearSoftmax", ["x", "s", "z", "t", "z"], ["y"], domain="com.microsoft", opset=13)
show("QLinearSoftmax to scale 1/255", [0, 255], run([node], np.uint8([[0, 100]]), s=one, z=zero, t=one / 255))

corners = {"mode": "linear", "coordinate_transformation_mode": "align_corners"}
node = helper.make_node("Resize", ["x", "", "", "sizes"], ["y"], **corners)
show("Resize of 0, 2", [0, 1, 1, 2], run([node], np.uint8([[[[0, 2]]]]), sizes=np.int64([1, 1, 1, 4])))

centres = {"mode": "nearest", "coordinate_transformation_mode": "half_pixel", "nearest_mode": "round_prefer_ceil"}
node = helper.make_node("Resize", ["x", "", "", "sizes"], ["y"], **centres)
for count in (400_000, 600_000):  # the first output lies at 0.5 - 0.5 / count
    x = np.arange(2 * count - 1, dtype=np.float32)
    show(f"Nearest Resize of 0, 1, 2... from {x.size} to {count}", 0.0, run([node], x, sizes=np.int64([count]))[0])

node = helper.make_node("LRN", ["x"], ["y"], size=1, alpha=1.0, beta=1.0, bias=1.0)
for first, right in ((1e4, 1e-4), (np.nan, np.nan)):
    show(f"LRN of {first}, 1", [right, 0.5], run([node], np.float32([first, 1]).reshape(1, 2, 1, 1)))

node = helper.make_node("QLinearMatMul", ["x", "s", "z", "w", "s", "wz", "t", "z"], ["y"])
constants = {"s": one, "z": zero, "w": np.int8([[127], [127]]), "wz": np.int8(0), "t": 256 * one}
show("QLinearMatMul of uint8 by int8", [253], run([node], np.uint8([[255, 255]]), **constants))

node = helper.make_node("ScatterND", ["x", "indices", "updates"], ["y"], reduction="add")
constants = {"indices": np.zeros((20_000, 1), np.int64), "updates": np.ones((20_000, 256), np.float32)}
least = min(min(run([node], np.zeros((1, 256), np.float32), **constants)) for _ in range(5))
show("ScatterND that adds 1 to a row 20,000 times (a race; the worst of 5 runs)", 20_000.0, least)

node = helper.make_node("GroupNormalization", ["x", "scale", "bias"], ["y"], num_groups=1)
y = run([node], np.float32([[[4096, 4098]]]), scale=np.float32([1]), bias=np.float32([0]))
show("GroupNormalization of 4096 and 4098", [-1, 1], y)

node = helper.make_node("Where", ["condition", "x", "other"], ["y"])
y = run([node], np.float32([-0.0, -0.0]), condition=[True, False], other=np.float32([-0.0, -0.0]))
show("Where between negative zeros", [-0.0, -0.0], y)
