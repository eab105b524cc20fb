"""The OpenCL backend on lesser devices: with small limits, without an ability, or flushing subnormals."""

import os

import numpy as np
import pyopencl as cl
import pytest
from support import command, make_case, row_case

import armnn_py as ann
from armnn_py.executing.execution import execute

FP = cl.device_fp_config
RAMP = np.linspace(-4, 4, 1001)
SIGMOID = make_case(ann.ActivationDescriptor(function="Sigmoid"), RAMP, "Float32")


@pytest.fixture(scope="module", autouse=True)
def opencl():
    try:
        return ann.create_factory("OpenCL")
    except ann.BackendUnavailableError as error:
        pytest.skip(str(error))


@pytest.fixture
def start(monkeypatch):
    """A factory whose device gives these answers."""

    def started(kernels="auto", **answers):
        monkeypatch.setenv("ARMNN_PY_OPENCL_KERNELS", kernels)
        for name, answer in answers.items():
            monkeypatch.setattr(cl.Device, name, answer)
        return ann.create_factory("OpenCL")

    return started


@pytest.fixture
def groups(monkeypatch):
    """The work-group size of each launch."""
    sizes, enqueue = [], cl.enqueue_nd_range_kernel

    def noting(queue, kernel, items, group):
        sizes.append(group[0])
        return enqueue(queue, kernel, items, group)

    monkeypatch.setattr(cl, "enqueue_nd_range_kernel", noting)
    return sizes


def kernels_answer(monkeypatch, query, answer):
    ask = cl.Kernel.get_work_group_info
    monkeypatch.setattr(
        cl.Kernel, "get_work_group_info", lambda self, what, on: answer if what == query else ask(self, what, on)
    )


def redefine(monkeypatch, call, meaning):
    """A built-in function, in every program."""
    build, macro = cl.Program, f"#undef {call.partition('(')[0]}\n#define {call} {meaning}\n"
    monkeypatch.setattr(cl, "Program", lambda context, source: build(context, macro + source))


def case_of(descriptor, *inputs, data_type="Float32", scales=(1.0, 1.0, 1.0)):
    """With two inputs and one output."""
    arrays = [np.asarray(each).astype(ann.DataType(data_type).dtype) for each in inputs]
    shapes = [each.shape for each in arrays]
    shapes += descriptor.infer_output_shapes(shapes)
    *sources, target = (ann.TensorInfo(shape, data_type, scale) for shape, scale in zip(shapes, scales, strict=True))
    return ann.Case("example", descriptor, ann.WorkloadInfo(sources, [target]), arrays)


def output(factory, case):
    result = ann.run_case(factory, case)
    result.assert_passed()
    return result.actual_data.ravel().tolist()


@pytest.mark.parametrize("size", [32, 1])
def test_pocl_with_small_work_groups(opencl, tmp_path, size):
    if "Portable Computing Language" not in opencl.device:
        pytest.skip("only PoCL takes this limit")
    ann.save_cases(tmp_path / "cases.json", [SIGMOID])
    environment = os.environ | {"POCL_MAX_WORK_GROUP_SIZE": str(size)}
    done = command(tmp_path, "replay", "cases.json", "--backend", "OpenCL", env=environment)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("limit", [{"max_work_group_size": 16}, {"max_work_item_sizes": [16, 64, 64]}])
def test_work_groups_fit_the_device(start, groups, limit):
    output(start(**limit), SIGMOID)
    assert max(groups) == 16


def test_work_groups_fit_the_built_kernel(start, groups, monkeypatch):
    kernels_answer(monkeypatch, cl.kernel_work_group_info.WORK_GROUP_SIZE, 24)
    factory = start("specialised")
    for case in SIGMOID, row_case(RAMP, 2), make_case(ann.CastDescriptor(), RAMP, "Float32", "BFloat16"):
        output(factory, case)
    assert set(groups) - {1} == {24}


@pytest.mark.parametrize(
    ("answers", "lack"),
    [
        ({"profile": "EMBEDDED_PROFILE", "extensions": "cl_khr_int64_base_atomics"}, "64-bit integers"),
        ({"single_fp_config": FP.ROUND_TO_ZERO | FP.INF_NAN}, "rounding to nearest"),
        ({"single_fp_config": FP.ROUND_TO_NEAREST}, "infinity and NaN"),
        ({"opencl_c_version": "OpenCL C 1.1 Mesa"}, "OpenCL C 1.2"),
        ({"compiler_available": 0}, "a compiler"),
        ({"endian_little": 0}, "the host's byte order"),
    ],
)
def test_a_device_that_can_run_no_kernel_says_what_it_lacks(start, answers, lack):
    with pytest.raises(ann.BackendUnavailableError, match=f"lacks: {lack}[^,]*; pick another"):
        start(**answers)


def test_an_embedded_profile_with_long_will_do(start):
    output(start(profile="EMBEDDED_PROFILE", extensions="cl_khr_icd cles_khr_int64"), SIGMOID)


def test_a_compiler_that_refuses_is_quoted(start, monkeypatch):
    monkeypatch.setenv("PYOPENCL_BUILD_OPTIONS", "-cl-no-such-option")
    with pytest.raises(ann.BackendUnavailableError, match=r"cannot run a kernel.*no-such-option"):
        start()


def declined(factory, case):
    return execute(factory, case.descriptor, case.info, case.inputs).unsupported or "it ran"


def test_too_many_arguments_are_declined(start):
    factory = start("general", max_parameter_size=256)  # the least that an embedded profile may have
    output(factory, SIGMOID)
    dense = case_of(ann.FullyConnectedDescriptor(), [[1]], [[1]])
    assert "room for arguments is 256 bytes, and kernel convolve needs" in declined(factory, dense)


def test_a_kernel_that_takes_too_much_local_memory_is_declined(start, monkeypatch):
    kernels_answer(monkeypatch, cl.kernel_work_group_info.LOCAL_MEM_SIZE, 2048)
    assert "local memory is 1024 bytes" in declined(start(local_mem_size=1024), SIGMOID)


def test_tensors_that_fit_only_one_by_one_are_declined(start):
    assert "memory of 8000 bytes" in declined(start(global_mem_size=8000), SIGMOID)


def test_scratch_memory_must_fit_a_buffer(start):
    wide = row_case(np.ones(1000), 40, data_type="QAsymmU8")
    assert "largest buffer is 1024 bytes, and the layer needs 4000" in declined(start(max_mem_alloc_size=1024), wide)


def test_a_tuned_kernel_whose_tables_do_not_fit_leaves_the_layer_to_the_general_one(start, groups):
    factory = start("specialised", max_mem_alloc_size=1024)
    assert output(factory, case_of(ann.FullyConnectedDescriptor(), np.ones((1, 200)), np.ones((200, 1)))) == [200]
    assert groups[-1] > 1
    output(factory, row_case(np.arange(1000) % 256, 2, data_type="QAsymmU8"))


def test_float16_is_declined_where_its_subnormals_are_lost(start, monkeypatch):
    redefine(monkeypatch, "vload_half(at, data)", "0.0f")
    factory = start()
    assert "Float16's subnormals" in declined(factory, make_case(ann.CastDescriptor(), [1], "Float16", "Float32"))
    output(factory, SIGMOID)


@pytest.fixture
def flushing(start, monkeypatch):
    """As `start`, with kernels that flush. The option is only a hint, which PoCL and NVIDIA's driver take."""
    monkeypatch.setenv("PYOPENCL_BUILD_OPTIONS", "-cl-denorms-are-zero")
    return start


def check_declaration(factory):
    halving = case_of(ann.MultiplicationDescriptor(), [2.0**-126], [0.5])
    cancelling = case_of(ann.SubtractionDescriptor(), [3 * 2.0**-127], [2.0**-126])
    assert factory.conventions.flush_subnormals == (0 in output(factory, halving) + output(factory, cancelling))


def test_flushing_is_declared_where_a_build_option_brings_it(flushing):
    check_declaration(flushing())


def test_flushing_is_not_declared_of_a_device_that_keeps_subnormals(start):
    check_declaration(start())


def test_one_operation_that_flushes_is_enough(start, monkeypatch):
    redefine(monkeypatch, "ceil(x)", "(fabs(x) < FLT_MIN ? 0.0f : -floor(-(x)))")
    assert start().conventions.flush_subnormals


def test_a_flushed_remainder_does_not_make_a_quotient_whole(flushing):
    x, y = [3.5e-38, -2.5e-38, 8.02285e-33, 6 * 2.0**-126, 3e38], [2e-38, 2e-38, 1.2e-37, 2.0**-125, 2e-38]
    case = case_of(ann.ElementwiseBinaryDescriptor(operation="FloorDiv"), x, y)
    assert output(flushing(), case) == [1, -2, 66857, 3, np.inf]


@pytest.mark.parametrize("kernels", ["general", "specialised"])
def test_a_negative_subnormal_never_passes_for_positive(flushing, kernels):
    factory, x = flushing(kernels), [-4e-39] * 9
    leaky = make_case(ann.ActivationDescriptor(function="LeakyReLu", a=-0.5), x, "Float32")
    elu = make_case(ann.ActivationDescriptor(function="Elu", a=-0.5), x, "Float32")
    for case in leaky, elu, case_of(ann.PreluDescriptor(), x, [-1e15]):
        assert min(output(factory, case)) >= 0


@pytest.mark.parametrize("operation", ["Maximum", "Minimum", "Power"])
def test_vectors_do_not_hand_on_a_subnormal_that_they_took_for_zero(flushing, operation):
    x, y = [9e-39, -9e-39, 1e-38] * 3, [-4e-39, 4e-39, 1.02] * 3
    case = case_of(ann.ElementwiseBinaryDescriptor(operation=operation), x, y)
    ann.run_case(flushing("specialised"), case).assert_passed()


@pytest.mark.parametrize("descriptor", [ann.FullyConnectedDescriptor(), ann.BatchMatMulDescriptor()])
def test_scales_whose_product_is_subnormal(flushing, descriptor):
    case = case_of(descriptor, [[64]], [[64]], data_type="QAsymmS8", scales=(2.0**-64, 2.0**-64, 2.0**-122))
    assert output(flushing(), case) == [64]
