"""WorkloadUtils: ArmNN's own results on worked examples, and the laws that the conversions obey."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import armnn_py as ann
from armnn_py import workload_utils as utils

LAYOUTS = st.sampled_from(["NCHW", "NHWC"])


def shapes(lowest_rank, highest_rank):
    return st.lists(st.integers(1, 4), min_size=lowest_rank, max_size=highest_rank).map(tuple)


def info(*shape):
    return ann.TensorInfo(shape, "Float32")


def counting(*shape):
    return utils.ConstTensor(info(*shape), np.arange(np.prod(shape, dtype=int), dtype=np.float32).reshape(shape))


def listed(tensor):
    assert tensor.info.shape == tensor.data.shape
    return tensor.info.shape, " ".join(str(int(value)) for value in tensor.data.flat)


def handle(*shape):
    return ann.TensorHandleFactory().create_tensor_handle(info(*shape))


def image(channels, layout):
    return info(*ann.DataLayout(layout).shape(1, channels, (7, 7)))


@pytest.mark.parametrize(
    ("columns", "runs", "result"), [(2, [8, 8], [[0, 1], [3, 4]]), (3, [24], [[0, 1, 2], [3, 4, 5]])]
)
def test_a_copy_merges_dense_rows(columns, runs, result):
    source, target, calls = handle(2, 3), handle(2, columns), []
    source.allocate(), target.allocate()
    source.write(counting(2, 3).data)
    utils.copy_tensor_contents_generic(source, target, lambda to, of, count: (calls.append(count), np.copyto(to, of)))
    assert (calls, target.read().tolist()) == (runs, result)


@st.composite
def strided(draw, start):
    """A view with gaps or in reverse, and the memory round it."""
    shape = draw(shapes(0, 5))
    steps = [draw(st.sampled_from([1, 1, 2, -1])) for _ in shape]
    padded = [
        2 * extent + draw(st.integers(0, 1)) if step == 2 else extent for extent, step in zip(shape, steps, strict=True)
    ]
    memory = np.arange(start, start + np.prod(padded, dtype=int), dtype=np.int32).reshape(padded)
    return memory[(*(slice(None, None, step) for step in steps), ...)], memory


@given(strided(1), strided(10**6))
def test_a_copy_honours_strides_and_touches_nothing_else(origin, destination):
    (source, _), (target, memory) = origin, destination
    utils.copy_tensor_contents_generic(source, target)
    source, target = (each.reshape((1,) * (5 - each.ndim) + each.shape) for each in (source, target))
    shared = list(np.ndindex(*np.minimum(source.shape, target.shape)))
    assert all(target[index] == source[index] for index in shared)
    assert np.count_nonzero(memory < 10**6) == len(shared)


def test_a_copy_needs_memory_on_both_sides():
    for sides in ((handle(2), counting(2).data), (counting(2).data, handle(2))):
        with pytest.raises(ann.MemoryValidationError):
            utils.copy_tensor_contents_generic(*sides)


def test_handles_pair_by_index():
    a, b, c, d = (handle(1) for _ in range(4))
    assert utils.gather_tensor_handle_pairs(ann.QueueDescriptor(None, (a, b), (c, d))) == [(a, c), (b, d)]


def test_masks_are_reversed():
    assert utils.convert_mask_to_acl_format(0b0011, 4) == 0b1100
    assert utils.convert_mask_to_acl_format(0b10001, 3) == 0b100


@given(st.integers(-64, 64), st.integers(0, 5))
def test_reversing_a_mask_twice_keeps_its_low_bits(mask, rank):
    assert utils.convert_mask_to_acl_format(utils.convert_mask_to_acl_format(mask, rank), rank) == mask % 2**rank


def test_a_permutation_says_where_each_axis_goes():
    assert listed(utils.permute_tensor(counting(1, 2, 3), (1, 2, 0))) == ((3, 1, 2), "0 3 1 4 2 5")
    copied = utils.permute_tensor(original := counting(2, 2), ())
    assert listed(copied) == listed(original)
    assert not np.shares_memory(copied.data, original.data)


@given(shapes(0, 5), st.data())
def test_the_inverse_permutation_undoes_it(shape, data):
    permutation = data.draw(st.permutations(range(len(shape))))
    there = utils.permute_tensor(counting(*shape), permutation)
    assert listed(utils.permute_tensor(there, np.argsort(permutation))) == listed(counting(*shape))


@pytest.mark.parametrize(
    ("layout", "reshaped", "converted", "weights"),
    [
        ("NHWC", (1, 2, 3, 20), (1, 4, 5, 6), ((1, 1, 2, 6), "0 6 2 8 4 10 1 7 3 9 5 11")),
        ("NCHW", (1, 6, 4, 5), (1, 6, 4, 5), ((1, 6, 1, 2), "0 1 6 7 2 3 8 9 4 5 10 11")),
    ],
)
def test_mihw_weights(layout, reshaped, converted, weights):
    assert utils.reshape_weights_for_acl(info(2, 3, 4, 5), layout) == info(*reshaped)
    assert utils.convert_weight_tensor_info_from_armnn_to_acl(info(2, 3, 4, 5), layout) == info(*converted)
    assert listed(utils.convert_weight_tensor_from_armnn_to_acl(counting(2, 3, 1, 2), layout)) == weights


@given(shapes(4, 4), st.integers(0, 3), LAYOUTS)
def test_each_weight_keeps_its_own_scale(shape, axis, layout):
    scaled = ann.TensorInfo(shape, "Signed32", scales=(1, 10, 100, 1000)[: shape[axis]], quantization_dim=axis)
    own_scales = np.broadcast_to(scaled.scale_array, shape).astype(np.int32)
    converted = utils.convert_weight_tensor_from_armnn_to_acl(utils.ConstTensor(scaled, own_scales), layout)
    assert (converted.data == converted.info.scale_array).all()


def test_1hwo_weights():
    weights = counting(1, 1, 2, 6)
    assert utils.convert_1hwo_tensor_info_to_acl(info(1, 4, 5, 6), image(3, "NCHW"), "NCHW") == (info(1, 6, 4, 5), 2)
    for convert, layout, expected in (
        (utils.convert_1hwo_tensor_to_acl, "NCHW", ((1, 6, 1, 2), "0 6 1 7 2 8 3 9 4 10 5 11")),
        (utils.convert_1hwo_tensor_to_acl, "NHWC", listed(weights)),
        (utils.convert_1hwo_to_mihw, "NCHW", ((2, 3, 1, 2), "0 6 2 8 4 10 1 7 3 9 5 11")),
    ):
        converted, multiplier = convert(weights, image(3, layout), layout)
        assert (listed(converted), multiplier) == (expected, 2)


@given(shapes(4, 4), LAYOUTS)
def test_both_ways_to_acl_weights_agree(extents, layout):
    height, width, channels, multiplier = extents
    weights, source = counting(1, height, width, channels * multiplier), image(channels, layout)
    mihw, found = utils.convert_1hwo_to_mihw(weights, source, layout)
    direct, _ = utils.convert_1hwo_tensor_to_acl(weights, source, layout)
    assert (mihw.info.shape, found) == ((multiplier, channels, height, width), multiplier)
    assert listed(utils.convert_weight_tensor_from_armnn_to_acl(mihw, layout)) == listed(direct)


@given(shapes(4, 4), LAYOUTS)
def test_a_depthwise_convolution_is_the_same_from_converted_weights(extents, layout):
    height, width, channels, multiplier = extents
    weights, source = counting(1, height, width, channels * multiplier), counting(*image(channels, layout).shape)
    descriptor = ann.DepthwiseConvolution2dDescriptor(data_layout=layout)
    (shape,) = descriptor.infer_output_shapes([source.info.shape, weights.info.shape])
    tensors = ann.WorkloadInfo([source.info, weights.info], [info(*shape)])
    (result,) = ann.create_factory("CpuRef").run(descriptor, [source.data, weights.data], tensors)

    result, planes = (np.moveaxis(each, descriptor.data_layout.channel_axis, 1)[0] for each in (result, source.data))
    windows = np.lib.stride_tricks.sliding_window_view(planes, (height, width), (1, 2))
    mihw, _ = utils.convert_1hwo_to_mihw(weights, source.info, layout)
    np.testing.assert_array_equal(np.einsum("iyxhw,mihw->imyx", windows, mihw.data).reshape(result.shape), result)
    acl = utils.convert_weight_tensor_from_armnn_to_acl(mihw, "NCHW").data[0]
    np.testing.assert_array_equal(np.einsum("oyxhw,ohw->oyx", windows.repeat(multiplier, 0), acl), result)


def test_gather_nd_key_indices():
    assert utils.calculate_gather_nd_key_indices(info(5, 4, 3), info(6, 7, 2))._asdict() == {
        "N": 1,
        "ND": 2,
        "W": 42,
        "K": 20,
        "C": 3,
    }
    assert utils.calculate_gather_nd_key_indices(info(5), info(1)) == (1, 1, 1, 5, 1)


def test_the_last_two_dimensions_swap():
    swaps = [utils.generate_permutation_vector_on_last_two_dimensions(rank) for rank in (2, 3, 4)]
    assert swaps == [(1, 0), (0, 2, 1), (0, 1, 3, 2)]


PER_AXIS = ann.TensorInfo((1, 1, 1, 2), "QSymmS8", scales=(1, 2), quantization_dim=3)


@pytest.mark.parametrize(
    ("function", "arguments", "cause"),
    [
        (utils.copy_tensor_contents_generic, (np.zeros(2, "f4"), np.zeros(2, "f2")), "converts nothing"),
        (utils.gather_tensor_handle_pairs, (ann.QueueDescriptor(None, (1, 2), (3,)),), "cannot pair"),
        (utils.permute_tensor, (counting(2, 3), (0, 0)), "no permutation"),
        (utils.permute_tensor, ((info(3, 2), counting(2, 3).data), ()), "has shape"),
        (utils.reshape_weights_for_acl, (info(2, 3), "NHWC"), "rank 4"),
        (utils.convert_1hwo_tensor_info_to_acl, (info(1, 2, 2, 6), image(3, "NCHW"), "NDHWC"), "NCHW or NHWC"),
        (utils.convert_1hwo_tensor_info_to_acl, (info(1, 2, 2, 7), image(3, "NCHW"), "NCHW"), r"3 \* M"),
        (utils.convert_1hwo_to_mihw, ((PER_AXIS, np.ones((1, 1, 1, 2), "i1")), image(2, "NHWC"), "NHWC"), "per-axis"),
        (utils.calculate_gather_nd_key_indices, (info(5), info(3, 2)), "cannot index"),
        (utils.generate_permutation_vector_on_last_two_dimensions, (1,), "at least 2"),
    ],
)
def test_bad_arguments_are_named(function, arguments, cause):
    with pytest.raises(ann.InvalidArgumentError, match=cause):
        function(*arguments)
