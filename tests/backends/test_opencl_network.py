"""Whole graphs on a CPU, at sizes that the suite's graphs do not reach: many tiles, blocks and tasks."""

import numpy as np
import pyopencl as cl
import pytest

import armnn_py as ann
from armnn_py.backends.opencl.tuned.lowering import Lowering
from armnn_py.core.graph import Graph, Node, Tensor, constant

RELU, ADD = ann.ActivationDescriptor(function="ReLu"), ann.ElementwiseBinaryDescriptor(operation="Add")


class Builder:
    def __init__(self, seed, most_pixels=24, most_channels=50):
        self.random, self.nodes, self.most_channels = np.random.default_rng(seed), [], most_channels
        self.layout = (ann.DataLayout.NHWC, ann.DataLayout.NCHW)[seed % 2]
        shape = self.layout.shape(self.draw(1, 2), self.draw(1, most_channels), self.pair(3, most_pixels))
        self.source = Tensor(ann.TensorInfo(shape, "Float32"))

    def draw(self, least, most):
        return int(self.random.integers(least, most + 1))

    def pair(self, least, most):
        return self.draw(least, most), self.draw(least, most)

    def values(self, shape, scale=1.0):
        return self.random.normal(0, scale, shape).astype(np.float32)

    def layer(self, descriptor, *inputs):
        (shape,) = descriptor.infer_output_shapes([each.shape for each in inputs])
        result = Tensor(ann.TensorInfo(shape, "Float32"))
        self.nodes.append(Node(str(len(self.nodes)), descriptor, inputs, (result,)))
        return result

    def graph(self, *outputs):
        return Graph({"x": self.source}, {str(index): each for index, each in enumerate(outputs)}, tuple(self.nodes))

    def channels(self, x):
        return x.shape[self.layout.channel_axis]

    def convolve(self, x, outputs=0, keeps_size=False):
        """Depthwise if no outputs are given."""
        size, dilation = (3, 3) if keeps_size else self.pair(1, 3), (1, 1) if keeps_size else self.pair(1, 2)
        axes = ((1, 1),) * 3 if keeps_size else (self.pair(1, 2), (2, 2), self.pair(2, 3))
        kind = ann.Convolution2dDescriptor if outputs else ann.DepthwiseConvolution2dDescriptor
        shape = self.layout.shape(outputs, self.channels(x), size) if outputs else (1, *size, self.channels(x))
        weights = self.values(shape, np.prod(shape[1:] if outputs else size) ** -0.5)
        descriptor = kind.from_axes(*axes, dilation, data_layout=self.layout, bias_enabled=True)
        return self.layer(descriptor, x, constant(weights), constant(self.values(outputs or self.channels(x))))

    def widen(self, x, before=0, value=0.0):
        """A residual block whose shortcut is padded with channels."""
        pads = [(0, 0)] * 4
        pads[self.layout.channel_axis] = before, self.draw(0, 20)
        shortcut = self.layer(ann.PadDescriptor(pad_list=tuple(pads), pad_value=value), x)
        return self.layer(ADD, shortcut, self.convolve(x, self.channels(shortcut), keeps_size=True))

    def pool(self, x):
        kind, method = ("Max", "Average")[self.draw(0, 1)], ("Exclude", "IgnoreValue")[self.draw(0, 1)]
        fields = {"pool_type": kind, "padding_method": method, "data_layout": self.layout}
        return self.layer(
            ann.Pooling2dDescriptor.from_axes(self.pair(2, 3), self.pair(1, 2), (1, 1), (1, 1), **fields), x
        )

    def any_layer(self, x):
        begin = tuple(self.draw(0, extent // 3) for extent in x.shape)
        layers = (
            lambda: self.convolve(x, self.draw(1, self.most_channels)),
            lambda: self.convolve(x),
            lambda: self.pool(x),
            lambda: self.widen(x),
            lambda: self.widen(x, self.draw(0, 1), float(self.draw(0, 1))),
            lambda: self.layer(RELU, x),
            lambda: self.layer(ann.ActivationDescriptor(function="BoundedReLu", a=1.0, b=-0.5), x),
            lambda: self.layer(ann.ActivationDescriptor(function="Sigmoid"), x),
            lambda: self.layer(ann.SoftmaxDescriptor(axis=self.draw(-3, 3), beta=0.5), x),
            lambda: self.layer(ADD, x, self.convolve(x, keeps_size=True)),
            lambda: self.layer(ann.ConcatDescriptor(concat_axis=self.draw(0, 3)), x, self.layer(RELU, x)),
            lambda: self.layer(ann.TransposeDescriptor(dim_mappings=(0, 3, 1, 2)), x),
            lambda: self.layer(ann.ReshapeDescriptor(target_shape=(x.shape[0], *x.shape[:0:-1])), x),
            lambda: self.layer(ann.SliceDescriptor(begin=begin, size=tuple(np.subtract(x.shape, begin).tolist())), x),
        )
        return layers[self.draw(0, len(layers) - 1)]()


def check_random_network(factory, seed, **sizes):
    builder = Builder(seed, **sizes)
    results = [builder.convolve(builder.source, builder.draw(1, builder.most_channels))]
    for _ in range(6):
        results.append(builder.any_layer(results[-1]))
    graph = builder.graph(results[-1], results[builder.draw(0, 6)])
    run, reference = factory.compile_graph(graph), ann.create_factory("CpuRef").compile_graph(graph)
    for _ in range(2):
        inputs = [builder.values(builder.source.shape)]
        for actual, expected in zip(run(inputs), reference(inputs), strict=True):
            np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-5 * np.abs(expected).max() + 1e-6)


@pytest.fixture(scope="module")
def opencl():
    try:
        factory = ann.create_factory("OpenCL")
    except ann.BackendUnavailableError as error:
        pytest.skip(str(error))
    if not factory._device.is_pocl_cpu:
        pytest.skip("these are about PoCL's CPU")
    return factory


@pytest.mark.parametrize("seed", range(40))
def test_random_networks(opencl, seed):
    check_random_network(opencl, seed)


def residual_block():
    builder = Builder(0)
    x = builder.layer(RELU, builder.convolve(builder.source, 20))
    return builder, builder.graph(builder.layer(RELU, builder.widen(builder.convolve(x))))


def test_activations_additions_and_padded_channels_cost_no_stage():
    steps = Lowering(residual_block()[1]).needed_steps()
    assert [step.kind.name for step in steps if hasattr(step, "kind")] == ["Dense", "Depthwise", "Dense"]
    assert len(steps) <= 4  # the last may close the gaps between pixels


def test_all_stages_take_one_launch_and_give_the_same_bits_each_time(opencl, monkeypatch):
    launches, enqueue = [], cl.enqueue_nd_range_kernel
    monkeypatch.setattr(cl, "enqueue_nd_range_kernel", lambda *given: launches.append(enqueue(*given)))
    builder, graph = residual_block()
    run, x = opencl.compile_graph(graph), builder.values(builder.source.shape)
    (first,) = run([x])
    for _ in range(100):
        run([-x])
        np.testing.assert_array_equal(run([x])[0], first)
    assert len(launches) == 201


def test_a_graph_too_large_for_one_buffer_runs_as_a_chain(opencl, monkeypatch):
    builder = Builder(0)
    graph, x = builder.graph(builder.layer(RELU, builder.source)), builder.values(builder.source.shape)
    monkeypatch.setattr(opencl._device, "largest_buffer", x.nbytes)
    np.testing.assert_array_equal(opencl.compile_graph(graph)([x])[0], np.maximum(x, 0))


def test_an_input_of_another_shape_is_refused(opencl):
    with pytest.raises(ann.InvalidArgumentError, match="the array written to Float32"):
        opencl.compile_graph(residual_block()[1])([np.zeros(3, np.float32)])
