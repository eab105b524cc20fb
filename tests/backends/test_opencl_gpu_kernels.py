"""A GPU's kernels, on shapes that reach each of their paths.

Each case costs a build. Oclgrind's are the quickest, and it also sees stray accesses and races, so it runs the cases.
To run them on a real device, run this file as a script.
"""

import os
import shutil
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
import pyopencl as cl
import pytest
from test_oclgrind import under_oclgrind

import armnn_py as ann
from armnn_py.backends.opencl.plan import Plan
from armnn_py.backends.opencl.tuned.gpu import rows


def case(kernel, descriptor, *shapes, types="Float32"):
    """Its name is that of the kernel which should take it. `types` are the inputs', and then perhaps the output's."""
    random, (source, target) = np.random.default_rng(0), (types.split() * 2)[:2]
    sources = [ann.TensorInfo(shape, source) for shape in shapes]
    first, *statistics = descriptor.infer_output_shapes(shapes)
    targets = [ann.TensorInfo(first, target), *(ann.TensorInfo(shape, "Float32") for shape in statistics)]
    spread = 3 if ann.DataType(source).is_float else 40
    inputs = [random.normal(1, spread, each.shape).astype(each.data_type.dtype) for each in sources]
    return ann.Case(kernel, descriptor, ann.WorkloadInfo(sources, targets), inputs)


def transposing(*axes):
    return ann.TransposeDescriptor(dim_mappings=axes)


def padding(mode, *pads):
    return ann.PadDescriptor(pad_list=pads, pad_value=-3, padding_mode=mode)


def hard(example):
    """Rows that are mostly masked, constant, far from 0, and of the largest size."""
    (values,), largest = map(np.array, example.inputs), example.info.input_infos[0].data_type.limits[1]
    values[0, : values.shape[1] * 19 // 20] = -np.inf
    values[1] = 3
    values[2] -= 1000
    values[3, ::3] = largest
    values[4] = -largest
    return ann.Case(example.name, example.descriptor, example.info, [values])


ADD = ann.ElementwiseBinaryDescriptor(operation="Add")
POOLING = ann.Pooling3dDescriptor.from_axes(*((each,) * 3 for each in (3, 2, 1, 1)), data_layout="NCDHW")
CASES = [
    case("pooling", POOLING, (1, 1, 9, 4, 16)),
    case("mapping", ann.ActivationDescriptor(function="Sigmoid"), (4099,), types="BFloat16"),
    case("mapping", ADD, (3, 17, 49), (3, 17, 1), types="Float16"),
    case("mapping", ADD, (5, 1, 3), (5, 150, 3)),
    case("mapping", ann.CastDescriptor(saturate=True), (4101,), types="Float32 Float4E2M1"),
    case("mapping", ann.CastDescriptor(), (4101,), types="Float8E4M3FN BFloat16"),
    case("mapping", padding("Constant", (0, 0), (1, 2), (2, 0), (0, 0)), (2, 7, 9, 16), types="Float16"),
    case("mapping", padding("Constant", (0, 0), (1, 1), (1, 2)), (9, 21, 22), types="QAsymmS8"),
    case("mapping", padding("Reflect", (0, 0), (2, 3), (3, 1)), (5, 13, 15)),
    case("mapping", ann.ConcatDescriptor(view_origins=((0, 33), (0, 0))), (40, 4), (40, 33)),
    case("concat", ann.ConcatDescriptor(concat_axis=1), (41, 4), (41, 33), (41, 2)),
    case("concat", ann.StackDescriptor(axis=1, num_inputs=2, input_shape=(90, 8)), (90, 8), (90, 8), types="Float16"),
    case("mapping", transposing(1, 0, 2), (9, 11, 24), types="Float16"),
    case("transpose", transposing(0, 2, 1), (2, 72, 80), types="Float16"),
    case("transpose", transposing(2, 1, 0), (259, 2, 65)),
    case("transpose", transposing(1, 0), (197, 36)),
    case("transpose", transposing(1, 0), (1104, 3), types="QAsymmS8"),
    case("rows", ann.SoftmaxDescriptor(beta=0.5), (5, 197), types="BFloat16"),
    case("rows", ann.LogSoftmaxDescriptor(axis=1), (2, 41, 35)),
    case("rows", ann.LayerNormalizationDescriptor(with_statistics=True), (3, 776), (776,), (776,), types="BFloat16"),
    case("rows", ann.RmsNormalizationDescriptor(), (7, 12), (12,)),
    case("product", ann.BatchMatMulDescriptor(transpose_x=True), (2, 19, 35), (19, 68), types="Float16"),
    case("product", ann.FullyConnectedDescriptor(bias_enabled=True), (9, 20), (20, 69), (69,)),
]
# On a device with groups of 16, these rows outgrow the registers, and these products have many large tiles.
CASES_FOR_SMALL_GROUPS = [
    hard(case("rows", ann.SoftmaxDescriptor(), (6, 803), types="BFloat16")),
    hard(case("rows", ann.LogSoftmaxDescriptor(), (5, 404))),
    case("rows", ann.LayerNormalizationDescriptor(), (2, 777), (777,)),
    case("product", ann.FullyConnectedDescriptor(transpose_weight_matrix=True), (70, 20), (36, 20)),
]


def check(examples, **answers):
    """On a device that gives these answers."""
    with patch.dict(os.environ, ARMNN_PY_OPENCL_KERNELS="gpu"), ExitStack() as patches:
        for name, answer in answers.items():
            patches.enter_context(patch.object(cl.Device, name, answer))
        factory = ann.create_factory("OpenCL")
        for example in examples:
            with patch.object(Plan, "launch", autospec=True, side_effect=Plan.launch) as launch:
                ann.run_case(factory, example).assert_passed()
            assert {call.args[1].split("/")[-1] for call in launch.call_args_list} == {example.name}
            assert launch.call_args.args[1].startswith("tuned/")


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="needs Oclgrind")
def test_each_path(tmp_path):
    assert under_oclgrind(tmp_path, __file__) == ("passed\n", "")


if __name__ == "__main__":
    check(CASES)
    with patch.object(rows, "_MOST_REGISTERS", 20):
        check(CASES_FOR_SMALL_GROUPS, max_work_group_size=16, max_compute_units=1)
    check([case("mapping", transposing(1, 0), (40, 50))], local_mem_size=1024)
    print("passed")
