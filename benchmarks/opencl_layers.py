"""The OpenCL backend's Pooling3d and casts on a CPU, against PyTorch and ONNX Runtime, with the data resident.

python benchmarks/opencl_layers.py [pooling] [casts]
"""

import os
import sys
from itertools import product

import numpy as np
import torch
from side_by_side import CORES, Contender, accepted_by, as_fast, on_backend, race, report, within

import armnn_py as ann

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("ARMNN_PY_OPENCL_DEVICE", "cpu")
FACTORY = ann.create_factory("OpenCL")
TORCH_TYPES = {"Float16": torch.float16, "BFloat16": torch.bfloat16}


def case_of(descriptor, values, output_type):
    source = ann.TensorInfo(values.shape, "Float32")
    (shape,) = descriptor.infer_output_shapes([values.shape])
    return ann.Case("benchmark", descriptor, ann.WorkloadInfo([source], [ann.TensorInfo(shape, output_type)]), [values])


def normal(shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def torch_pooling(case, kind, size, pad):
    accepts, is_last = accepted_by(case), case.descriptor.data_layout is ann.DataLayout.NDHWC
    source = torch.tensor(case.inputs[0])
    source = source.permute(0, 4, 1, 2, 3) if is_last else source  # PyTorch's channels_last_3d
    pool = torch.nn.MaxPool3d(size, 2, pad) if kind == "Max" else torch.nn.AvgPool3d(size, 2, pad)
    return Contender(
        "PyTorch", lambda: pool(source), lambda out: accepts((out.permute(0, 2, 3, 4, 1) if is_last else out).numpy())
    )


def onnx_runtime_pooling(case, kind, size, pad):
    """It pools only NCDHW, so it gets that layout, and the transposing is not timed."""
    import onnxruntime

    from armnn_py.backends.adapters.onnx_model import one_node_model

    accepts, is_last = accepted_by(case), case.descriptor.data_layout is ann.DataLayout.NDHWC
    source = np.ascontiguousarray(np.moveaxis(case.inputs[0], -1, 1) if is_last else case.inputs[0])
    fields = {"kernel_shape": [size] * 3, "strides": [2] * 3, "pads": [pad] * 6}
    fields |= {"count_include_pad": 1} if kind == "Average" else {}
    model = one_node_model(f"{kind}Pool", [(ann.DataType.Float32, source.shape)], [ann.DataType.Float32], **fields)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = CORES
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return Contender(
        "ONNX Runtime",
        lambda: session.run(None, {"input0": source})[0],
        lambda out: accepts(np.moveaxis(out, 1, -1) if is_last else out),
    )


def pooling():
    values = normal((1, 32, 32, 64, 64))
    for layout, (size, pad), kind in product(["NCDHW", "NDHWC"], [(3, 1), (2, 0)], ["Max", "Average"]):
        axes = (size,) * 3, (2,) * 3, (pad,) * 3, (pad,) * 3
        descriptor = ann.Pooling3dDescriptor.from_axes(
            *axes, pool_type=kind, data_layout=layout, padding_method="IgnoreValue"
        )
        stored = values if layout == "NCDHW" else np.moveaxis(values, 1, -1)
        case = case_of(descriptor, np.ascontiguousarray(stored), "Float32")
        ours = on_backend(FACTORY, case)
        peers = [peer(case, kind, size, pad) for peer in (torch_pooling, onnx_runtime_pooling)]
        target = as_fast(1 if kind == "Max" else 4)
        yield race(f"Pooling3d {kind} k{size} s2 {layout} Float32", ours, peers, target)


def torch_cast(case, data_type):
    accepts, stored = accepted_by(case), ann.DataType(data_type).dtype
    source = torch.tensor(case.inputs[0])
    target = torch.empty(source.shape, dtype=TORCH_TYPES[data_type])
    return Contender(
        "PyTorch",
        lambda: target.copy_(source),
        lambda out: accepts(out.view(torch.int16).numpy().view(stored)),
        lambda: target.fill_(torch.nan),
    )


def casts():
    values = normal(2**26)
    for data_type in ("BFloat16", "Float16"):
        case = case_of(ann.CastDescriptor(), values, data_type)
        yield race(
            f"Cast Float32 to {data_type}", on_backend(FACTORY, case), [torch_cast(case, data_type)], within(1.1)
        )


if __name__ == "__main__":
    torch.set_num_threads(CORES)
    chosen = [{"pooling": pooling, "casts": casts}[name] for name in sys.argv[1:] or ("pooling", "casts")]
    report((row for rows in chosen for row in rows()), FACTORY.device)
