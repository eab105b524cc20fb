"""The bugs of docs/runtimes/mnn.md, shown with MNN alone: python examples/findings/mnn.py"""

import contextlib
import ctypes
import multiprocessing
import os
import tempfile
from pathlib import Path

import _tools  # the converter itself: its wrapper, MNN.tools.mnnconvert, uploads usage data
import MNN
import numpy as np
from onnx import helper, numpy_helper

f32, u8, i8 = np.float32, np.uint8, np.int8
pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def run(operator, x, dtype, constants, attributes):
    """Convert a model of one ONNX node in the current folder, and run it."""
    names = ["x", "scale", "offset"][: 1 + len(constants)]
    graph = helper.make_graph(
        [helper.make_node(operator, names, ["y"], **attributes)],
        operator,
        [helper.make_tensor_value_info("x", helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)],
        [helper.make_tensor_value_info("y", helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), None)],
        list(map(numpy_helper.from_array, map(np.asarray, constants), names[1:])),
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 22)], ir_version=10)
    Path("m.onnx").write_bytes(model.SerializeToString())
    _tools.mnnconvert(["mnnconvert", "-f", "ONNX", "--modelFile", "m.onnx", "--MNNModel", "m.mnn"])
    interpreter = MNN.Interpreter("m.mnn")
    session = interpreter.createSession({"backend": "CPU", "precision": "high"})
    tensors = interpreter.getSessionInput(session), interpreter.getSessionOutput(session)
    source, target = (MNN.Tensor(each, MNN.Tensor_DimensionType_Caffe) for each in tensors)
    ctypes.memmove(pointer(source.getHost(), None), x.tobytes(), x.nbytes)
    tensors[0].copyFrom(source)
    interpreter.runSession(session)
    tensors[1].copyToHostTensor(target)
    y = np.empty(target.getShape(), dtype)
    ctypes.memmove(y.ctypes.data, pointer(target.getHost(), None), y.nbytes)
    return y


def show(bug, operator, x, right, *constants, **attributes):
    """In a process of its own, since some of these crash."""

    def child():
        with os.fdopen(os.dup(1), "w") as out, Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 1)  # the converter is talkative
            y = run(operator, x, right.dtype, constants, attributes)
            y = y.ravel()
            verdict = "not seen" if np.array_equal(y, right, equal_nan=True) else "BUG"
            print(f"{verdict}: {bug}: right {right[:12].tolist()}, got {y[:12].tolist()}", file=out)

    process = multiprocessing.get_context("fork").Process(target=child)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        process.start()
        process.join()
    if process.exitcode < 0:
        print(f"BUG: {bug}: crashed with signal {-process.exitcode}", flush=True)


def pool(bug, operator, rank, row, right, size, stride=1, pads=(0, 0), **attributes):
    """Pool a row along the last of `rank` spatial axes."""
    ones, zeros = [1] * (rank - 1), [0] * (rank - 1)
    if pads:
        attributes["pads"] = [*zeros, pads[0], *zeros, pads[1]]
    x = row.reshape(-1, 1, *ones, row.shape[-1])
    show(
        bug, operator, x, np.array(right, row.dtype), kernel_shape=[*ones, size], strides=[*ones, stride], **attributes
    )


pool("floor of max pooling", "MaxPool", 2, f32([-3e7, -2e7]), [-2e7], 2)
pool("NaN erases the maximum (NaN would be right too)", "MaxPool", 2, f32([5, np.nan, 1]), [5], 3)
pool("uint8 is compared as int8", "MaxPool", 2, u8([200, 7]), [200], 2)
pool("int8 window that overhangs both ends", "MaxPool", 2, i8([5]), [5, 5], 2, pads=(1, 1))
pool("divisor with unequal padding", "AveragePool", 2, f32([2, 2]), [2, 1], 2, pads=(0, 1), count_include_pad=1)
pool("window that starts past the input", "MaxPool", 2, f32([1, 2]), [1], 1, stride=2, ceil_mode=1)

pool("3-D at batch 2", "MaxPool", 3, f32([[1, 2], [3, 4]]), [2, 4], 2)
pool("3-D ceil_mode", "MaxPool", 3, f32([1, 2, 3]), [2, 3], 2, stride=2, ceil_mode=1)
pool("3-D trailing padding", "MaxPool", 3, f32([1, 2]), [2, 2], 2, pads=(0, 1))
pool("3-D count_include_pad", "AveragePool", 3, f32([2, 2]), [2, 2, 2], 2, pads=(1, 1), count_include_pad=0)
pool("3-D without pads", "MaxPool", 3, f32([1, 2]), [2], 2, pads=None)

show("Cast to uint8", "Cast", f32([1]), u8([1]), to=helper.np_dtype_to_tensor_dtype(np.dtype(u8)))
show("Quantize to int8", "QuantizeLinear", f32([[5]]), i8([5]), f32(1), i8(0))
show("Dequantize from int8", "DequantizeLinear", i8([[5]]), f32([5]), f32(1), i8(0))
show("Dequantize of two rows", "DequantizeLinear", u8([[1, 2], [3, 4]]), f32([1, 2, 3, 4]), f32(1), u8(0))
show("Quantize near a tie", "QuantizeLinear", f32([[-52.499996]]), u8([63]), f32(1), u8(115))
show("Quantize at rank 1", "QuantizeLinear", np.ones(255, f32), np.ones(255, u8), f32(1), u8(0))
show("Dequantize at rank 1", "DequantizeLinear", np.ones(1025, u8), np.ones(1025, f32), f32(1), u8(0))

show("Conv clamps infinity", "Conv", f32([[[[np.inf]]]]), f32([np.inf]), f32([[[[1]]]]), kernel_shape=[1, 1])
show("Abs of NaN", "Abs", f32([np.nan]), f32([np.nan]))
show("Exp clamps its input", "Exp", f32([100, -200] * 4), f32([np.inf, 0] * 4))
show("Log1p of a small value", "Log1p", f32([1e-10]), f32([1e-10]))
show("Expm1 of a small value", "Expm1", f32([1e-10]), f32([1e-10]))
show("Round of a tie", "Round", f32([10.5]), f32([10]))
show("ReduceL2 along an axis", "ReduceL2", f32([[3, 4], [6, 8]]), f32([5, 10]), np.int64([1]))
show("Softmax of a mask", "Softmax", f32([0, -np.inf] * 4), f32([0.25, 0] * 4), axis=0)
show("Softmax of large logits", "Softmax", f32([[100] * 32, [300] * 32]), f32([0] * 32 + [1] * 32), axis=0)
