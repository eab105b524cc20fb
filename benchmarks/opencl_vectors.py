"""The OpenCL backend's layers that mostly move Float32 data, against PyTorch on the CPU, with the data resident.

python benchmarks/opencl_vectors.py
"""

import numpy as np
import torch
from side_by_side import CORES, Contender, accepted_by, on_backend, race, report
from torch.nn import functional

import armnn_py as ann

IMAGE, TOKENS = (1, 64, 112, 112), (8, 128, 768)
LAYERS = (
    (ann.PadDescriptor(pad_list=((0, 0), (0, 0), (1, 1), (1, 1))), [IMAGE], lambda x: functional.pad(x, (1,) * 4)),
    (ann.ConcatDescriptor(concat_axis=1), [IMAGE, IMAGE], lambda *both: torch.cat(both, 1)),
    (ann.TransposeDescriptor(dim_mappings=(0, 2, 3, 1)), [IMAGE], lambda x: x.permute(0, 2, 3, 1).contiguous()),
    (ann.SoftmaxDescriptor(), [TOKENS], lambda x: x.softmax(-1)),
    (
        ann.LayerNormalizationDescriptor(epsilon=1e-5),
        [TOKENS, (768,), (768,)],
        lambda x, scale, bias: functional.layer_norm(x, (768,), scale, bias),
    ),
    (
        ann.BatchNormalizationDescriptor(eps=1e-5),
        [IMAGE, *[(64,)] * 4],
        lambda x, mean, variance, beta, gamma: functional.batch_norm(x, mean, variance, gamma, beta),
    ),
    (ann.ActivationDescriptor(function="Sigmoid"), [IMAGE], torch.sigmoid),
)


def row(factory, descriptor, shapes, peer):
    random = np.random.default_rng(0)
    inputs = [random.random(shape, np.float32) for shape in shapes]
    sides = shapes, descriptor.infer_output_shapes(shapes)
    info = ann.WorkloadInfo(*([ann.TensorInfo(shape, "Float32") for shape in side] for side in sides))
    case, tensors = ann.Case("benchmark", descriptor, info, inputs), list(map(torch.tensor, inputs))
    theirs = Contender("PyTorch", lambda: peer(*tensors).numpy(), accepted_by(case))
    return race(
        f"{getattr(descriptor, 'function', descriptor.layer_type)}", on_backend(factory, case), [theirs], rounds=8
    )


if __name__ == "__main__":
    torch.set_num_threads(CORES)
    opencl = ann.create_factory("OpenCL")
    report([row(opencl, *each) for each in LAYERS], opencl.device)
