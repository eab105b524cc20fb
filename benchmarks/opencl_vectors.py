"""The OpenCL backend's layers other than products and pooling, against PyTorch on the CPU, with the data resident.

python benchmarks/opencl_vectors.py [WORD...]   # with words, only the rows that have one of them
"""

import sys

import numpy as np
import torch
from side_by_side import CORES, Contender, accepted_by, on_backend, race, report
from torch.nn import functional

import armnn_py as ann

IMAGE, PIXELS, TOKENS, HEADS = (1, 64, 112, 112), (1, 112, 112, 64), (8, 128, 768), (1, 12, 512, 64)
LOGITS, CACHE = (8, 32000), (1, 8, 2048, 128)
INDICES = np.random.default_rng(0).integers(0, 8000, TOKENS[:2], np.int32)
MASK = np.tri(128, 768, dtype=bool)
CODES, STEP = np.random.default_rng(0).integers(0, 256, IMAGE, np.uint8), 2.0**-7
WEIGHTS = np.random.default_rng(0).integers(-128, 128, (1024, 768), np.int8)
SCALES = np.random.default_rng(0).choice(np.float32([0.5, 1, 2]), (1024, 24))
ROWS = np.random.default_rng(0).permutation(2048)[:256, np.newaxis].astype(np.int32)
PEERS_CONVENTIONS = ann.Conventions(approximate_activations=True)  # for the erf in its Gelu


def in_nhwc(peer):
    """PyTorch sees the same memory as NCHW with its channels last."""
    return lambda x, *others: peer(x.permute(0, 3, 1, 2), *others).permute(0, 2, 3, 1)


def doubling(method, layout):
    return ann.ResizeDescriptor(
        target_width=112, target_height=112, method=method, data_layout=layout, half_pixel_centers=True
    )


def nearest(x):
    return functional.interpolate(x, scale_factor=2)


def bilinear(x):
    return functional.interpolate(x, scale_factor=2, mode="bilinear")


def in_groups(x, scale, bias):
    return functional.group_norm(x, 32, scale, bias)


def quantized(x):
    """It rounds ties to even, so the data must have none."""
    return (x / STEP).round_().clamp_(0, 255).to(torch.uint8)


def quantized_in_blocks(x, scales):
    return (x.view(*scales.shape, -1) / scales[..., None]).round_().clamp_(-128, 127).to(torch.int8).view(x.shape)


def dequantized_in_blocks(x, scales):
    return (x.view(*scales.shape, -1) * scales[..., None]).view(x.shape)


def rotated(x, cos, sin):
    a, b = x.chunk(2, -1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos], -1)


# An input is an array, or the shape of random floats. A fourth entry is the type of the output.
LAYERS = {
    "Pad by one pixel": (
        ann.PadDescriptor(pad_list=((0, 0), (0, 0), (1, 1), (1, 1))),
        [IMAGE],
        lambda x: functional.pad(x, (1,) * 4),
    ),
    "Concat of two": (ann.ConcatDescriptor(concat_axis=1), [IMAGE, IMAGE], lambda *both: torch.cat(both, 1)),
    "Transpose from NCHW to NHWC": (
        ann.TransposeDescriptor(dim_mappings=(0, 2, 3, 1)),
        [IMAGE],
        lambda x: x.permute(0, 2, 3, 1).contiguous(),
    ),
    "Gather of 1,024 embeddings": (
        ann.GatherDescriptor(),
        [(8000, 768), INDICES],
        lambda table, indices: functional.embedding(indices, table),
    ),
    "ScatterNd of 256 rows into 2,048": (
        ann.ScatterNdDescriptor(),
        [(2048, 768), ROWS, (256, 768)],
        lambda x, rows, updates: x.index_put((rows[:, 0],), updates),
    ),
    "Resize to double, nearest, NCHW": (doubling("NearestNeighbor", "NCHW"), [(1, 64, 56, 56)], nearest),
    "Resize to double, nearest, NHWC": (doubling("NearestNeighbor", "NHWC"), [(1, 56, 56, 64)], in_nhwc(nearest)),
    "Resize to double, bilinear, NCHW": (doubling("Bilinear", "NCHW"), [(1, 64, 56, 56)], bilinear),
    "Resize to double, bilinear, NHWC": (doubling("Bilinear", "NHWC"), [(1, 56, 56, 64)], in_nhwc(bilinear)),
    "Softmax": (ann.SoftmaxDescriptor(), [TOKENS], lambda x: x.softmax(-1)),
    "LayerNormalization": (
        ann.LayerNormalizationDescriptor(epsilon=1e-5),
        [TOKENS, (768,), (768,)],
        lambda x, scale, bias: functional.layer_norm(x, (768,), scale, bias),
    ),
    "RmsNormalization": (
        ann.RmsNormalizationDescriptor(epsilon=1e-5),
        [TOKENS, (768,)],
        lambda x, scale: functional.rms_norm(x, (768,), scale, 1e-5),
    ),
    "BatchNormalization": (
        ann.BatchNormalizationDescriptor(eps=1e-5),
        [IMAGE, *[(64,)] * 4],
        lambda x, mean, variance, beta, gamma: functional.batch_norm(x, mean, variance, gamma, beta),
    ),
    "InstanceNormalization, NCHW": (ann.InstanceNormalizationDescriptor(eps=1e-5), [IMAGE], functional.instance_norm),
    "InstanceNormalization, NHWC": (
        ann.InstanceNormalizationDescriptor(eps=1e-5, data_layout="NHWC"),
        [PIXELS],
        in_nhwc(functional.instance_norm),
    ),
    "GroupNormalization, NCHW": (ann.GroupNormalizationDescriptor(num_groups=32), [IMAGE, (64,), (64,)], in_groups),
    "GroupNormalization, NHWC": (
        ann.GroupNormalizationDescriptor(num_groups=32, data_layout="NHWC"),
        [PIXELS, (64,), (64,)],
        in_nhwc(in_groups),
    ),
    "L2Normalization, NCHW": (ann.L2NormalizationDescriptor(), [IMAGE], functional.normalize),
    "Normalization across 5 channels, NCHW": (
        ann.NormalizationDescriptor(norm_size=5, alpha=2**-6, beta=0.75, k=2),
        [IMAGE],
        lambda x: functional.local_response_norm(x, 5, 5 * 2**-6, 0.75, 2),
    ),
    "Mean of each plane, NCHW": (ann.MeanDescriptor(axis=(2, 3)), [IMAGE], lambda x: x.mean((2, 3))),
    "Mean of each plane, NHWC": (ann.MeanDescriptor(axis=(1, 2)), [PIXELS], lambda x: x.mean((1, 2))),
    "Reduce to each token's maximum": (
        ann.ReduceDescriptor(v_axis=(2,), reduce_operation="Max"),
        [TOKENS],
        lambda x: x.amax(2),
    ),
    "LogSumExp of logits": (
        ann.ReduceDescriptor(v_axis=(1,), reduce_operation="LogSumExp"),
        [LOGITS],
        lambda x: x.logsumexp(1),
    ),
    "ArgMinMax of logits": (
        ann.ArgMinMaxDescriptor(function="Max", output_type="Signed64"),
        [LOGITS],
        lambda x: x.argmax(1),
        "Signed64",
    ),
    "ArgMinMax of channels, NCHW": (
        ann.ArgMinMaxDescriptor(function="Max", axis=1, output_type="Signed64"),
        [IMAGE],
        lambda x: x.max(1).indices,
        "Signed64",
    ),
    "CumSum": (ann.CumSumDescriptor(), [LOGITS], lambda x: x.cumsum(1)),
    "Sigmoid": (ann.ActivationDescriptor(function="Sigmoid"), [IMAGE], torch.sigmoid),
    "Gelu": (ann.ActivationDescriptor(function="Gelu"), [TOKENS], functional.gelu),
    "GatedActivation with Swish": (
        ann.GatedActivationDescriptor(),
        [TOKENS, TOKENS],
        lambda gate, value: functional.silu(gate) * value,
    ),
    "Maximum": (ann.ElementwiseBinaryDescriptor(operation="Maximum"), [TOKENS, TOKENS], torch.maximum),
    "Power of 2": (ann.ElementwiseBinaryDescriptor(operation="Power"), [TOKENS, np.float32([2])], lambda x, _: x**2),
    "Comparison": (ann.ComparisonDescriptor(operation="Greater"), [TOKENS, (1,)], torch.gt, "Boolean"),
    "Select": (ann.SelectDescriptor(), [MASK, TOKENS, (1,)], torch.where),
    "Quantize": (ann.QuantizeDescriptor(), [CODES * np.float32(STEP / 3)], quantized, "QAsymmU8"),
    "Dequantize": (ann.DequantizeDescriptor(), [CODES], lambda x: x * STEP),
    "Quantize in blocks of 32": (
        ann.QuantizeDescriptor(scaling="Scales", block_size=32),
        [WEIGHTS / np.float32(3) * SCALES.repeat(32, 1), SCALES],
        quantized_in_blocks,
        "QSymmS8",
    ),
    "Dequantize in blocks of 32": (
        ann.DequantizeDescriptor(scaling="Scales", block_size=32),
        [WEIGHTS, SCALES],
        dequantized_in_blocks,
    ),
    "Cast from Float16": (ann.CastDescriptor(), [CODES.astype(np.float16)], lambda x: x.float()),
    "RotaryEmbedding": (ann.RotaryEmbeddingDescriptor(), [HEADS, (512, 32), (512, 32)], rotated),
    "Attention": (ann.AttentionDescriptor(), [HEADS] * 3, functional.scaled_dot_product_attention),
    "Attention, causal": (
        ann.AttentionDescriptor(is_causal=True),
        [HEADS] * 3,
        lambda *each: functional.scaled_dot_product_attention(*each, is_causal=True),
    ),
    "Attention of one token to a cache": (
        ann.AttentionDescriptor(),
        [(1, 32, 1, 128), CACHE, CACHE],
        lambda *each: functional.scaled_dot_product_attention(*each, enable_gqa=True),
    ),
}
TYPES = {
    "float32": "Float32", "float16": "Float16", "uint8": "QAsymmU8", "int8": "QSymmS8", "int32": "Signed32",
    "bool": "Boolean",
}  # fmt: skip


def tensor(shape, data_type):
    return ann.TensorInfo(shape, data_type, *[STEP] * (data_type == "QAsymmU8"))


def row(factory, work, descriptor, given, peer, output_type="Float32"):
    random = np.random.default_rng(0)
    inputs = [random.random(each, np.float32) if isinstance(each, tuple) else each for each in given]
    (shape,) = descriptor.infer_output_shapes([each.shape for each in inputs])
    info = ann.WorkloadInfo(
        [tensor(each.shape, TYPES[each.dtype.name]) for each in inputs], [tensor(shape, output_type)]
    )
    case, tensors = ann.Case("benchmark", descriptor, info, inputs), list(map(torch.tensor, inputs))
    theirs = Contender("PyTorch", lambda: peer(*tensors).numpy(), accepted_by(case, PEERS_CONVENTIONS))
    return race(work, on_backend(factory, case), [theirs], rounds=8)


if __name__ == "__main__":
    torch.set_num_threads(CORES)
    opencl = ann.create_factory("OpenCL")
    chosen = [work for work in LAYERS if any(word in work for word in sys.argv[1:] or [""])]
    report([row(opencl, work, *LAYERS[work]) for work in chosen], opencl.device)
