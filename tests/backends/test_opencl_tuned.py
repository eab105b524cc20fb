"""How the OpenCL backend chooses and reuses its kernels. `.ci/job kernels` runs the suite on each choice."""

import numpy as np
import pyopencl as cl
import pytest
from support import make_case, row_case

import armnn_py as ann
from armnn_py.backends.opencl import plan
from armnn_py.executing.execution import prepare
from armnn_py.layer_tests import default_cases
from armnn_py.layers.block_scales import ELEMENT_TYPES
from armnn_py.timing.bench import Resident


@pytest.fixture
def start(monkeypatch):
    def started(kernels):
        monkeypatch.setenv("ARMNN_PY_OPENCL_KERNELS", kernels)
        try:
            return ann.create_factory("OpenCL")
        except ann.BackendUnavailableError as error:
            pytest.skip(str(error))

    return started


@pytest.fixture
def launched(monkeypatch):
    """The file of each kernel that is planned."""
    files, launch = [], plan.Plan.launch

    def noting(self, file, *arguments, **options):
        files.append(file)
        launch(self, file, *arguments, **options)

    monkeypatch.setattr(plan.Plan, "launch", noting)
    return files


def float_case(descriptor, *shapes, output="Float32"):
    """Small whole numbers, so that sums are exact and one lost term shows."""
    random = np.random.default_rng(0)
    sides = (shapes, "Float32"), (descriptor.infer_output_shapes(shapes), output)
    info = ann.WorkloadInfo(*([ann.TensorInfo(shape, data_type) for shape in side] for side, data_type in sides))
    return ann.Case("tuned", descriptor, info, [random.integers(-4, 5, shape).astype(np.float32) for shape in shapes])


def test_an_unknown_choice_is_refused(monkeypatch):
    monkeypatch.setenv("ARMNN_PY_OPENCL_KERNELS", "fast")
    with pytest.raises(ann.BackendUnavailableError, match=r"ARMNN_PY_OPENCL_KERNELS.*specialised"):
        ann.create_factory("OpenCL")


def test_a_workload_is_specialised_once_that_repays(start, launched, monkeypatch):
    factory, case = start("auto"), row_case([3, 5, 4, 9, 1], 2, 1)
    assert ann.run_case(factory, case).passed
    assert launched == ["pooling"]

    monkeypatch.setattr(plan, "_LOADS_WORTH_A_BUILD", 300)
    workload, queue = prepare(factory, case.descriptor, case.info)
    for execution in range(2000):
        queue.inputs[0].write(case.inputs[0] + execution)
        workload.execute()
        np.testing.assert_array_equal(queue.outputs[0].read().ravel() - execution, [5, 5, 9, 9])
        assert execution > 3 or launched == ["pooling"] * 2
    assert launched == ["pooling", "pooling", "tuned/pooling"]


def test_what_is_timed_is_specialised_from_the_start(start, launched):
    case = row_case([3, 5, 4, 9, 1], 2, 1)
    Resident(start("auto"), case.descriptor, case.info, case.inputs).take_turn()
    assert launched == ["tuned/pooling"]


@pytest.mark.parametrize(
    ("kernels", "files"),
    [("general", {"pooling", "products"}), ("Specialised", {"tuned/pooling", "tuned/convolution"})],
)
def test_the_choice_can_be_forced_and_shows_in_the_device(start, launched, kernels, files):
    factory = start(kernels)
    for case in (row_case([3, 5, 4, 9, 1], 2, 1), float_case(ann.FullyConnectedDescriptor(), (2, 3), (3, 4))):
        assert ann.run_case(factory, case).passed
    assert set(launched) == files
    assert factory.device.endswith(f"{kernels.lower()} kernels")


@pytest.mark.parametrize(("rows", "executions"), [(2**9, 1), (2**5, 9)])
def test_a_cpu_kernel_waits_for_enough_elements(start, launched, rows, executions):
    factory, case = start("auto"), float_case(ann.TransposeDescriptor(dim_mappings=(1, 0)), (rows, 2**9))
    if not factory._device.is_cpu:
        pytest.skip("the device is no CPU")
    workload, queue = prepare(factory, case.descriptor, case.info)
    queue.inputs[0].write(case.inputs[0])
    for _ in range(executions):
        assert "tuned/moving" not in launched
        workload.execute()
        np.testing.assert_array_equal(queue.outputs[0].read(), case.inputs[0].T)
    assert launched[-1] == "tuned/moving"


@pytest.mark.parametrize("data_type", ["QAsymmU8", "Float16", "Float32", "Signed64"])
def test_copies_at_every_tail_of_a_tile(start, data_type):
    factory, random = start("specialised"), np.random.default_rng(0)
    for shape in (7, 9, 8), (3, 65, 71), (130, 2, 67), (2, 4099, 3), (1, 2, 4111):
        values = random.integers(0, 256, shape).astype(ann.DataType(data_type).dtype)
        for descriptor in (
            ann.TransposeDescriptor(dim_mappings=(2, 0, 1)),
            ann.TransposeDescriptor(dim_mappings=(1, 0, 2)),
            ann.TransposeDescriptor(dim_mappings=(1, 2, 0)),
            ann.PadDescriptor(pad_list=((1, 0), (0, 2), (9, 3)), pad_value=7.0),
            ann.PadDescriptor(pad_list=((1, 1), (2, 1), (3, 2)), padding_mode="Symmetric"),
            ann.TileDescriptor(multiples=(2, 1, 5)),
        ):
            ann.run_case(factory, make_case(descriptor, values, data_type)).assert_passed()


@pytest.mark.parametrize("data_type", [str(each) for each in ELEMENT_TYPES])
def test_blocks_that_straddle_the_pieces_of_a_row(start, launched, data_type):
    factory, random = start("specialised"), np.random.default_rng(0)
    shape, has_zeros = (3, 4111), not ann.DataType(data_type).is_float
    reals, elements = ann.TensorInfo(shape, "Float32"), ann.TensorInfo(shape, data_type)
    codes = random.integers(0, 7, shape).astype(elements.data_type.dtype)
    for block_size, counts in (7, (3, 588)), (3000, (3, 2)), (2, (2, 4111)), (0, (3, 1)):
        tables = [random.uniform(0.5, 2, counts).astype(np.float32), *[codes[: counts[0], : counts[1]]] * has_zeros]
        infos = [ann.TensorInfo(counts, each) for each in ("Float32", data_type)[: len(tables)]]
        settings = {"scaling": "ScalesAndZeroPoints" if has_zeros else "Scales", "block_size": block_size}
        for kind, source, target, values in (
            (ann.QuantizeDescriptor, reals, elements, random.normal(0, 4, shape).astype(np.float32)),
            (ann.DequantizeDescriptor, elements, reals, codes),
        ):
            case = ann.Case("tuned", kind(**settings), ann.WorkloadInfo([source, *infos], [target]), [values, *tables])
            ann.run_case(factory, case).assert_passed()
    assert set(launched) == {"tuned/block_scales" if factory._device.is_cpu else "block_scales"}


@pytest.mark.parametrize("axis", range(3))
def test_a_scale_for_each_slice_along_any_axis(start, launched, axis):
    factory, random, shape = start("specialised"), np.random.default_rng(0), (2, 3, 2051)
    scales = random.uniform(0.5, 2, shape[axis]).tolist()
    reals, codes = (
        ann.TensorInfo(shape, "Float16"),
        ann.TensorInfo(shape, "QSymmS8", scales=scales, quantization_dim=axis),
    )
    for descriptor, source, target in (
        (ann.QuantizeDescriptor(), reals, codes),
        (ann.DequantizeDescriptor(), codes, reals),
    ):
        values = random.uniform(-128, 128, shape).astype(source.data_type.dtype)
        case = ann.Case("tuned", descriptor, ann.WorkloadInfo([source], [target]), [values])
        ann.run_case(factory, case).assert_passed()
    assert set(launched) == {"tuned/block_scales" if factory._device.is_cpu else "quantize"}


@pytest.mark.parametrize(
    ("layer", "file"),
    [
        ("ArgMinMax", "reducing"),
        ("Attention", "attention"),
        ("Comparison", "masks"),
        ("Dequantize", "block_scales"),
        ("Dequantize", "floats"),
        ("GatedActivation", "curves"),
        ("Gather", "gather"),
        ("GroupNormalization", "reducing"),
        ("InstanceNormalization", "reducing"),
        ("L2Normalization", "rows"),
        ("Mean", "reducing"),
        ("Resize", "resize"),
        ("RotaryEmbedding", "rotary_embedding"),
        ("ScatterNd", "gather"),
        ("Select", "masks"),
    ],
)
def test_the_default_suite_reaches_a_cpu_kernel(start, launched, layer, file):
    factory = start("auto")
    if not factory._device.is_cpu:
        pytest.skip("the device is no CPU")
    for case in default_cases(layer):
        if 2**16 < max(each.num_elements for each in case.info.input_infos + case.info.output_infos) <= 2**19:
            ann.run_case(factory, case).assert_passed()
            if f"tuned/{file}" in launched:
                return
    pytest.fail(f"only {set(launched)} ran")


@pytest.mark.parametrize("operation", ["Exp", "Erf"])
def test_a_cpus_own_functions_hold_on_every_binade(start, operation):
    spread = np.arange(0, 2**32, 8191, dtype=np.uint32).view(np.float32)
    values = np.concatenate([spread, np.linspace(-105, 90, 2**17), [np.inf, -np.inf]], dtype=np.float32)
    case = make_case(ann.ElementwiseUnaryDescriptor(operation=operation), values, "Float32")
    ann.run_case(start("specialised"), case).assert_passed()


@pytest.mark.parametrize("inner", [1, 3, 32, 41])
def test_reductions_at_every_tail_of_a_strip(start, inner):
    """The whole numbers tie often, so that the first of several lanes must win."""
    factory = start("specialised")
    for length in 2, 31, 32, 33, 64, 101:
        for descriptor in (
            *(ann.ReduceDescriptor(v_axis=(1,), reduce_operation=each) for each in ("Sum", "Max", "Min")),
            ann.InstanceNormalizationDescriptor(data_layout="NHWC", gamma=2.0, beta=1.0),
        ):
            ann.run_case(factory, float_case(descriptor, (3, length, 1, inner))).assert_passed()
        case = float_case(ann.ArgMinMaxDescriptor(function="Max", axis=1), (3, length, inner), output="Signed32")
        ann.run_case(factory, case).assert_passed()


@pytest.mark.parametrize(("queries", "keys", "size"), [(1, 65, 256), (7, 63, 5), (17, 130, 9), (40, 40, 257)])
def test_attention_at_every_tail_of_a_tile(start, queries, keys, size):
    """The lanes of a tile span several heads, and each has its own band and its own row of the mask."""
    factory, shapes = start("specialised"), [(2, 6, queries, size), (2, 2, keys, size), (2, 2, keys, size - 2)]
    banded = ann.AttentionDescriptor(is_causal=True, left_window_size=70, alignment="BottomRight")
    for descriptor in banded, ann.AttentionDescriptor(softcap=3.0):
        ann.run_case(factory, float_case(descriptor, *shapes, (2, 6, queries, keys))).assert_passed()


def test_no_check_costs_a_build_of_its_own(start, launched, monkeypatch):
    monkeypatch.setattr(plan, "_LOADS_WORTH_A_BUILD", 1)
    assert ann.run_case(start("auto"), row_case([3, 5, 4, 9, 1], 2, 1)).passed
    assert launched == ["pooling"]


@pytest.mark.parametrize("kernels", ["general", "specialised"])
def test_long_8_bit_sums_are_exact(start, kernels):
    """The first half's sum is past what a float holds, and the second takes away all of it."""
    x, weights = np.full((7, 4001), 255, np.uint8), np.full((4001, 17), 127, np.int8)
    weights[2000], weights[2001:] = 1, -127
    tensors = [ann.TensorInfo(x.shape, "QAsymmU8", 1.0), ann.TensorInfo(weights.shape, "QSymmS8", 1.0)]
    info = ann.WorkloadInfo(tensors, [ann.TensorInfo((7, 17), "QAsymmU8", 1.0, 0)])
    x[:, 2000] = 101
    result = ann.run_case(start(kernels), ann.Case("long", ann.FullyConnectedDescriptor(), info, [x, weights]))
    np.testing.assert_array_equal(result.actual_data, np.full((7, 17), 101))


def test_specialised_pooling_counts_past_32_bits(start):
    huge = 2**31 - 1
    result = ann.run_case(start("specialised"), row_case([3, 5], huge, huge, (huge - 1, huge - 1), pool_type="Average"))
    np.testing.assert_array_equal(result.actual_data.ravel(), [3, 5])


def test_packed_weights_follow_every_change(start):
    factory = start("specialised")
    case = float_case(ann.FullyConnectedDescriptor(bias_enabled=True), (2, 3), (3, 4), (4,))
    workload, queue = prepare(factory, case.descriptor, case.info)
    x, weights, bias = map(np.array, case.inputs)

    def check():
        workload.execute()
        np.testing.assert_array_equal(queue.outputs[0].read(), x @ weights + bias)

    for handle, array in zip(queue.inputs, case.inputs, strict=True):
        handle.write(array)
    check()
    queue.inputs[2].write(bias := bias + 1)
    check()
    queue.inputs[1].write(weights := weights + 1)
    check()

    (other := factory.create_tensor_handle(case.info.input_infos[1])).allocate()
    other.write(weights := weights * 2)
    copying = ann.QueueDescriptor(ann.MemCopyDescriptor(), (other,), queue.inputs[1:2])
    factory.create_workload(copying, ann.WorkloadInfo([other.info], [other.info])).execute()
    check()

    for handle, array in zip(queue.inputs, (x := x + 1, weights := -weights, bias), strict=True):
        handle.release()
        factory.memory_manager.clear()
        handle.allocate()
        handle.write(array)
    check()


def test_large_memory_outlives_the_kernels_that_use_it(start):
    factory, tensor = start("auto"), ann.TensorInfo((2**24,), "Float32")
    workload, _ = prepare(factory, ann.FloorDescriptor(), ann.WorkloadInfo([tensor], [tensor]))
    workload.enqueue()
    last = cl.enqueue_marker(factory._device.queue)
    del workload, _
    assert not factory._device.is_cpu or last.command_execution_status == cl.command_execution_status.COMPLETE


@pytest.mark.parametrize("layout", [ann.DataLayout.NCHW, ann.DataLayout.NHWC])
@pytest.mark.parametrize("stride", [1, 2, 3])
def test_convolutions_at_every_tail(start, layout, stride):
    factory, random = start("specialised"), np.random.default_rng(stride)
    for width in range(5, 41):
        channels, height, dilation = (int(random.integers(*span)) for span in ((2, 36), (5, 12), (1, 3)))
        axes = (stride, stride), *(tuple(random.integers(0, 3, 2).tolist()) for _ in range(2)), (dilation, dilation)
        options, source = {"data_layout": layout, "bias_enabled": True}, layout.shape(2, channels, (height, width))
        depthwise = ann.DepthwiseConvolution2dDescriptor.from_axes(*axes, **options)
        ann.run_case(factory, float_case(depthwise, source, (1, 3, 3, channels), (channels,))).assert_passed()
        transposed = ann.TransposeConvolution2dDescriptor.from_axes(*axes[:3], **options)
        ann.run_case(
            factory, float_case(transposed, source, layout.shape(width, channels, (2, 4)), (width,))
        ).assert_passed()
        dense = ann.Convolution2dDescriptor.from_axes(*axes, **options)
        ann.run_case(
            factory, float_case(dense, source, layout.shape(width, channels, (3, 2)), (width,))
        ).assert_passed()
