"""The OpenCL backend's Pooling3d and casts against the fastest peers on the same device, with the data resident.

python benchmarks/opencl_layers.py [pooling] [casts]

On a CPU the peers are PyTorch and ONNX Runtime. On an NVIDIA GPU they are PyTorch's CUDA kernels and a plain copy.
"""

import os
import sys
from itertools import product

import numpy as np
import pyopencl as cl
import torch
from side_by_side import CORES, Contender, accepted_by, as_fast, on_backend, race, report, within

import armnn_py as ann
from armnn_py.backends.opencl.selection import pick_device
from armnn_py.core.data_types import bits_of

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
FACTORY = ann.create_factory("OpenCL")
ON_GPU = not pick_device().type & cl.device_type.CPU
# A GPU's kernels run back to back, so that the launch does not count. Checking its gigabytes takes seconds.
BURST, ROUNDS = (50, 2) if ON_GPU else (1, 15)
TORCH_TYPES = {"Float32": torch.float32, "Float16": torch.float16, "BFloat16": torch.bfloat16}


def case_of(descriptor, values, output_type):
    source = ann.TensorInfo(values.shape, "Float16" if values.dtype == np.float16 else "Float32")
    (shape,) = descriptor.infer_output_shapes([values.shape])
    return ann.Case("benchmark", descriptor, ann.WorkloadInfo([source], [ann.TensorInfo(shape, output_type)]), [values])


def normal(shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def with_torch(run, check, poison=lambda: None):
    def burst():
        for _ in range(BURST):
            result = run()
        if ON_GPU:
            torch.cuda.synchronize()
        return result

    def poisoned():
        poison()
        if ON_GPU:
            torch.cuda.synchronize()

    return Contender("PyTorch", burst, check, poisoned, BURST)


def torch_pooling(case, kind, size, pad):
    accepts, is_last = accepted_by(case), case.descriptor.data_layout is ann.DataLayout.NDHWC
    source = torch.tensor(case.inputs[0], device="cuda" if ON_GPU else "cpu")
    source = source.permute(0, 4, 1, 2, 3) if is_last else source  # PyTorch's channels_last_3d
    pool = torch.nn.MaxPool3d(size, 2, pad) if kind == "Max" else torch.nn.AvgPool3d(size, 2, pad)
    return with_torch(
        lambda: pool(source), lambda out: accepts((out.permute(0, 2, 3, 4, 1) if is_last else out).cpu().numpy())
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
    if ON_GPU:
        values, forms = normal((4, 64, 64, 128, 128)), (["Float32", "Float16"], ["NCDHW"], [(3, 1)])
    else:
        values, forms = normal((1, 32, 32, 64, 64)), (["Float32"], ["NCDHW", "NDHWC"], [(3, 1), (2, 0)])
    for data_type, layout, (size, pad), kind in product(*forms, ["Max", "Average"]):
        axes = (size,) * 3, (2,) * 3, (pad,) * 3, (pad,) * 3
        descriptor = ann.Pooling3dDescriptor.from_axes(
            *axes, pool_type=kind, data_layout=layout, padding_method="IgnoreValue"
        )
        stored = values if layout == "NCDHW" else np.moveaxis(values, 1, -1)
        case = case_of(descriptor, stored.astype(ann.DataType(data_type).dtype, order="C"), data_type)
        ours = on_backend(FACTORY, case, BURST)
        peers = [peer(case, kind, size, pad) for peer in (torch_pooling, onnx_runtime_pooling)[: 2 - ON_GPU]]
        target = as_fast(3 if ON_GPU else 1 if kind == "Max" else 4)
        yield race(f"Pooling3d {kind} k{size} s2 {layout} {data_type}", ours, peers, target, ROUNDS)


def torch_cast(case, data_type):
    accepts, stored = accepted_by(case), ann.DataType(data_type).dtype
    source = torch.tensor(case.inputs[0])
    target = torch.empty(source.shape, dtype=TORCH_TYPES[data_type])
    return with_torch(
        lambda: target.copy_(source),
        lambda out: accepts(out.view(torch.int16).numpy().view(stored)),
        lambda: target.fill_(torch.nan),
    )


def device_copy(case):
    """It moves as many bytes as the cast: 4 in and 2 out for an element there, and 3 and 3 here."""
    source = torch.tensor(bits_of(case.inputs[0])[: 3 * len(case.inputs[0]) // 4].view(np.int32), device="cuda")
    target = torch.empty_like(source)
    copy = with_torch(lambda: target.copy_(source), lambda out: torch.equal(out, source), target.zero_)
    return copy._replace(name="copy")


def casts():
    values = normal(2**28 if ON_GPU else 2**26)
    for data_type in ("BFloat16", "Float16"):
        case = case_of(ann.CastDescriptor(), values, data_type)
        peer, target = (device_copy(case), as_fast(0.9)) if ON_GPU else (torch_cast(case, data_type), within(1.1))
        yield race(f"Cast Float32 to {data_type}", on_backend(FACTORY, case, BURST), [peer], target, ROUNDS)


if __name__ == "__main__":
    torch.set_num_threads(CORES)
    chosen = [{"pooling": pooling, "casts": casts}[name] for name in sys.argv[1:] or ("pooling", "casts")]
    report((row for rows in chosen for row in rows()), FACTORY.device)
