"""The OpenCL backend on an NVIDIA GPU, with the data resident.

python benchmarks/opencl_gpu.py [WORD...]      only the rows whose names have one of the words

A layer that waits for memory races a copy of as many bytes as its inputs and its output have together. A product races
PyTorch with TF32 off. The others' tensors are several times as large as the GPU's cache.
"""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from side_by_side import CORES, Contender, accepted_by, as_fast, on_backend, race, report

import armnn_py as ann

BURST, ROUNDS = 50, 2  # the kernels run back to back, so that a launch does not count
F32, F16, BF16, E4M3, E5M2 = "Float32", "Float16", "BFloat16", "Float8E4M3FN", "Float8E5M2"


class Work(NamedTuple):
    name: str
    descriptor: ann.Descriptor
    shapes: list
    source_type: str
    target_type: str
    share: float = 0.8
    """Of the peer's speed, which we want."""

    def __str__(self):
        types = " to ".join(dict.fromkeys([self.source_type, self.target_type]))
        return f"{self.name} {' '.join(str(list(each)).replace(' ', '') for each in self.shapes)} {types}"

    @property
    def info(self):
        (shape,) = self.descriptor.infer_output_shapes(self.shapes)
        sources = [ann.TensorInfo(each, self.source_type) for each in self.shapes]
        return ann.WorkloadInfo(sources, [ann.TensorInfo(shape, self.target_type)])


def both(name, descriptor, *shapes, narrow=F16, share=0.8):
    return [Work(name, descriptor, list(shapes), each, each, share) for each in (F32, narrow)]


def pooling(kind):
    axes = (3,) * 3, (2,) * 3, (1,) * 3, (1,) * 3
    options = {"pool_type": kind, "data_layout": "NCDHW", "padding_method": "IgnoreValue"}
    descriptor = ann.Pooling3dDescriptor.from_axes(*axes, **options)
    wide, narrow = both(f"Pooling3d {kind} k3 s2", descriptor, (4, 64, 64, 128, 128), share=0.9)
    return [wide, narrow._replace(share=0.8)]


def transpose(axes, shape):
    return both(f"Transpose {''.join(map(str, axes))}", ann.TransposeDescriptor(dim_mappings=axes), shape)


def pad(name, pads, shape, mode="Constant"):
    return both(f"Pad {name}", ann.PadDescriptor(pad_list=pads, padding_mode=mode), shape)


def concat(axis, *shapes):
    return both(f"Concat axis {axis}", ann.ConcatDescriptor(concat_axis=axis), *shapes)


def softmax(axis, shape, narrow=F16):
    return both(f"Softmax axis {axis}", ann.SoftmaxDescriptor(axis=axis), shape, narrow=narrow)


def layer_normalization(shape, narrow=F16):
    return both("LayerNormalization", ann.LayerNormalizationDescriptor(), shape, shape[-1:], shape[-1:], narrow=narrow)


def activation(function, shape, narrow=F16):
    return both(function, ann.ActivationDescriptor(function=function), shape, narrow=narrow)


def binary(operation, *shapes, narrow=F16):
    return both(operation, ann.ElementwiseBinaryDescriptor(operation=operation), *shapes, narrow=narrow)


def cast(source_type, target_type, shape, saturate=False, share=0.8):
    descriptor = ann.CastDescriptor(saturate=saturate)
    return Work("Cast" + " saturating" * saturate, descriptor, [shape], source_type, target_type, share)


def product(name, descriptor, *shapes):
    return Work(name, descriptor, list(shapes), F32, F32, 0.5)


NONE, ONE, SQUARE = (0, 0), (1, 1), (4096, 4096)
WORKS = [
    product("BatchMatMul", ann.BatchMatMulDescriptor(), SQUARE, SQUARE),
    product("FullyConnected", ann.FullyConnectedDescriptor(transpose_weight_matrix=True), SQUARE, SQUARE),
    product("BatchMatMul", ann.BatchMatMulDescriptor(), (4095, 4097), (4097, 4093)),
    *pooling("Max"),
    *pooling("Average"),
    *transpose((0, 2, 3, 1), (128, 256, 56, 56)),  # ResNet, to NHWC
    *transpose((0, 2, 1, 3), (16, 2048, 32, 96)),  # the heads of an attention
    *transpose((0, 2, 1), (512, 197, 768)),  # ViT's tokens
    *transpose((0, 3, 1, 2), (512, 224, 224, 3)),  # images, to NCHW
    *pad("NHWC by 1", (NONE, ONE, ONE, NONE), (128, 56, 56, 256)),
    *pad("NCHW by 1", (NONE, NONE, ONE, ONE), (128, 256, 56, 56)),
    *pad("NCHW reflecting 3", (NONE, NONE, (3, 3), (3, 3)), (16, 64, 299, 299), "Reflect"),
    *concat(1, (16, 64, 256, 256), (16, 64, 256, 256)),  # U-Net
    *concat(3, (128, 56, 56, 224), (128, 56, 56, 32)),  # DenseNet
    *concat(2, (128, 8400, 4), (128, 8400, 81)),  # a detector's boxes and scores
    *softmax(-1, (8, 12, 1024, 1024)),  # GPT-2's attention
    *softmax(-1, (192, 12, 197, 197)),  # ViT's
    *softmax(-1, (2048, 32000), BF16),  # Llama's vocabulary
    *softmax(-1, (2048, 50257)),  # GPT-2's
    *softmax(1, (16, 21, 512, 512)),  # a segmentation's classes
    *layer_normalization((512, 197, 768)),  # ViT
    *layer_normalization((8, 2048, 4096), BF16),
    *layer_normalization((256, 3136, 96)),  # Swin
    *layer_normalization((65536, 1001)),
    *activation("ReLu", (128, 256, 56, 56)),
    *activation("Gelu", (128, 197, 3072)),
    *activation("Sigmoid", (127, 85, 79, 79), BF16),
    *both("Exp", ann.ElementwiseUnaryDescriptor(operation="Exp"), (8, 12, 1024, 1024)),
    *binary("Add", (8, 2048, 4096), (8, 2048, 4096), narrow=BF16),  # a residual
    *binary("Add", (128, 197, 3072), (3072,)),  # a bias
    *binary("Add", (192, 12, 197, 197), (192, 1, 1, 197)),  # a mask
    *binary("Mul", (1024, 1152, 7, 7), (1024, 1152, 1, 1)),  # squeeze and excitation
    cast(F32, E4M3, (8, 4096, 4096), saturate=True),
    cast(BF16, E4M3, (8, 4096, 4096), saturate=True),
    cast(F16, E5M2, (2047, 50257)),
    cast(E4M3, F32, (8, 4096, 4096)),
    cast(E4M3, BF16, (8, 4096, 4096)),
    cast(E5M2, F16, (2047, 50257)),
    cast(F32, BF16, (2**28,), share=0.9),
    cast(F32, F16, (2**28,), share=0.9),
]


def on_gpu(name, run, check, target=None):
    """`target` is the output, if each run uses the same."""

    def burst():
        for _ in range(BURST):
            result = run()
        torch.cuda.synchronize()
        return result

    def poison():
        if target is not None:
            target.fill_(-1)
        torch.cuda.synchronize()

    return Contender(name, burst, check, poison, BURST)


def device_copy(case):
    words = sum(each.num_bytes for each in case.info.input_infos + case.info.output_infos) // 8
    source = torch.randint(2**31 - 1, (words,), dtype=torch.int32, device="cuda")
    target = torch.empty_like(source)
    return on_gpu("copy", partial(target.copy_, source), partial(torch.equal, source), target)


def torch_product(case):
    accepts, (x, y) = accepted_by(case), (torch.tensor(each, device="cuda") for each in case.inputs)
    y = y.T if isinstance(case.descriptor, ann.FullyConnectedDescriptor) else y
    target = torch.empty(case.info.output_infos[0].shape, device="cuda")
    return on_gpu("PyTorch", partial(torch.matmul, x, y, out=target), lambda out: accepts(out.cpu().numpy()), target)


def torch_pooling(case):
    accepts, source = accepted_by(case), torch.tensor(case.inputs[0], device="cuda")
    pool = torch.nn.MaxPool3d if case.descriptor.pool_type is ann.PoolingAlgorithm.Max else torch.nn.AvgPool3d
    return on_gpu("PyTorch", partial(pool(3, 2, 1), source), lambda out: accepts(out.cpu().numpy()))


PEERS = {"BatchMatMul": [torch_product], "FullyConnected": [torch_product], "Pooling3d": [device_copy, torch_pooling]}


def start_worker(lock):
    global FACTORY, GPU
    FACTORY, GPU = ann.create_factory("OpenCL"), lock
    torch.backends.cuda.matmul.allow_tf32 = False


def measure(work):
    """An accepted range takes up to a minute, so all cores work them out. Only one at a time uses the GPU."""
    random, info = np.random.default_rng(0), work.info
    inputs = [random.standard_normal(each.shape, np.float32).astype(each.data_type.dtype) for each in info.input_infos]
    case = ann.Case(str(work), work.descriptor, info, inputs)
    _ = case.expectations(FACTORY.conventions)[0].accepted
    with GPU:
        peers = [peer(case) for peer in PEERS.get(work.descriptor.layer_type, [device_copy])]
        row = race(str(work), on_backend(FACTORY, case, BURST), peers, as_fast(work.share), ROUNDS)
        del peers
        torch.cuda.empty_cache()
    return row


if __name__ == "__main__":
    chosen = [each for each in WORKS if any(word in str(each) for word in sys.argv[1:] or [""])]
    if not chosen:
        sys.exit(f"No row has any of {sys.argv[1:]} in its name.")
    processes = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(max(CORES - 2, 1), processes, start_worker, (processes.Lock(),)) as pool:
        report(pool.map(measure, chosen), ann.create_factory("OpenCL").device)
