"""Turns a graph's Float32 layers into stages, and fuses them.

A tensor is a view, so reshaping, transposing and slicing are free. It is copied only where another order is needed.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import copysign, inf, prod

import numpy as np

from armnn_py.backends.geometry import geometry_of
from armnn_py.backends.opencl.pooling import divisors_of
from armnn_py.backends.opencl.strided import View
from armnn_py.backends.opencl.tuned import stages
from armnn_py.backends.opencl.tuned.stages import LANES, PADDING, TILE, UNCLAMPED, Copy, Kind, Region, Slide, Stage
from armnn_py.backends.strides import dense_strides
from armnn_py.core.data_types import Array, DataType, Shape
from armnn_py.core.graph import Graph, Node, Tensor
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.activation import ActivationDescriptor, ActivationFunction
from armnn_py.layers.binary import ARITHMETIC, BinaryOperation
from armnn_py.layers.clamp import clamp_of
from armnn_py.layers.convolution import ConvolutionDescriptor
from armnn_py.layers.joining import ConcatDescriptor
from armnn_py.layers.matmul import FullyConnectedDescriptor
from armnn_py.layers.padding import PadDescriptor, PaddingMode
from armnn_py.layers.pooling import PaddingMethod, PoolingAlgorithm, PoolingDescriptor
from armnn_py.layers.slicing import SliceDescriptor, StridedSliceDescriptor
from armnn_py.layers.softmax import SoftmaxDescriptor
from armnn_py.layers.transpose import AxisOrder, ReshapeDescriptor
from armnn_py.layers.weighted import WeightedDescriptor
from armnn_py.layers.window import Window

_MOST_GROWTH, _SMALL = 4, 2**16  # a stage's table and its result must be small, or not dwarf the tensors
_LARGEST_TABLE = 2**22  # unlike results, tables share no memory


@dataclass(eq=False)
class Layer:
    """One that has no stage, and runs as a workload on whole regions."""

    node: Node
    reads: list[Region]
    writes: list[Region]


Step = Stage | Layer


class Lowering:
    def __init__(self, graph: Graph) -> None:
        self._steps: list[Step] = []
        self._views = {tensor: _fresh(tensor.info) for tensor in graph.inputs.values()}
        self._slides: dict[Tensor, tuple[Slide, Shape]] = {}
        """The stage that gives a tensor, and the order in which it has the tensor's axes."""
        self._makers = {tensor: node for node in graph.nodes for tensor in node.outputs}
        self._uses = Counter([*graph.outputs.values(), *(tensor for node in graph.nodes for tensor in node.inputs)])
        self.inputs: list[Region] = [each.buffer for each in map(self._view, graph.inputs.values())]
        for node in graph.nodes:
            if node.info.data_types != (DataType.Float32,) or not self._staged(node):
                self._views |= {tensor: _fresh(tensor.info) for tensor in node.outputs}
                self._steps.append(Layer(node, [*map(self._whole, node.inputs)], [*map(self._whole, node.outputs)]))
        self.outputs = list(map(self._whole, graph.outputs.values()))

    def needed_steps(self) -> list[Step]:
        needed, kept = set(self.outputs), []
        for step in reversed(self._steps):
            if needed.intersection(step.writes):
                kept.append(step)
                needed.update(step.reads)
        return kept[::-1]

    def _staged(self, node: Node) -> bool:
        """False if no stage fits the layer."""
        source, target = node.inputs[0], node.outputs[0]
        match descriptor := node.descriptor:
            case ConvolutionDescriptor() | FullyConnectedDescriptor():
                return self._convolve(descriptor, node.inputs, target)
            case PoolingDescriptor():
                return self._pool(descriptor, source, target)
            case ActivationDescriptor(function=ActivationFunction.ReLu):
                return self._finish(source, None, (0.0, inf), target)
            case ActivationDescriptor(function=ActivationFunction.BoundedReLu):
                return self._finish(source, None, (descriptor.b, descriptor.a), target)
            case _ if isinstance(descriptor, ARITHMETIC) and descriptor.operation is BinaryOperation.Add:
                first, second = sorted(node.inputs, key=lambda each: (each in self._slides, self._uses[each] == 1))
                is_plain = first.shape == second.shape
                return is_plain and self._finish(second, first, clamp_of(descriptor) or UNCLAMPED, target)
            case ReshapeDescriptor():
                view = replace(_fresh(target.info), buffer=self._whole(source))
            case AxisOrder():
                view = self._view(source).transposed(descriptor.source_axes)
            case SliceDescriptor():
                view = self._view(source).box(descriptor.begin, descriptor.size)
            case StridedSliceDescriptor() if len(source.shape) == len(target.shape):
                view = self._view(source).sliced(descriptor.ranges(source.shape))
                if view.shape != target.shape:
                    return False
            case SoftmaxDescriptor() if source.shape[descriptor.axis] >= LANES:
                last = descriptor.axis % len(source.shape)
                order = *(axis for axis in range(len(source.shape)) if axis != last), last
                view = _fresh(target.info, order)
                rows = self._channels_last(source, order), view.transposed(order)
                self._steps.append(stages.Softmax(*rows, descriptor.beta))
            case ConcatDescriptor():
                view = _fresh(target.info, self._view(source).order)
                for origin, each in zip(descriptor.origins([x.shape for x in node.inputs]), node.inputs, strict=True):
                    self._steps.append(Copy(self._view(each), view.box(origin, each.shape)))
            case PadDescriptor(padding_mode=PaddingMode.Constant):
                view, corner = _fresh(target.info, self._view(source).order), [at for at, _ in descriptor.pad_list]
                filler = View(Region.holding(np.array(descriptor.pad_value, np.float32)), target.info, (), ())
                self._steps.append(Copy(filler.broadcast(target.shape), view))
                self._steps.append(Copy(self._view(source), view.box(corner, source.shape)))
            case _:
                return False
        self._views[target] = view
        return True

    def _convolve(self, descriptor: WeightedDescriptor, inputs: Sequence[Tensor], target: Tensor) -> bool:
        source, weights, *biases = inputs
        geometry = geometry_of(descriptor, source.shape, weights.shape, target.shape)
        is_dense = geometry.group_outputs == geometry.outputs
        bias = biases[0].data if biases else np.zeros(geometry.outputs)
        if (
            weights.data is None
            or bias is None
            or geometry.is_transposed
            or not (is_dense or geometry.group_inputs == geometry.group_outputs == 1)
            or len(source.shape) != 2 + len(geometry.windows)
            or not _is_worth_a_table(source, geometry.windows, target)
        ):
            return False
        shape = *(axis.size for axis in geometry.axes), geometry.group_inputs, geometry.outputs
        steps = *(axis.weights_step for axis in geometry.axes), geometry.input_step, geometry.output_step
        rows = np.lib.stride_tricks.as_strided(weights.data.ravel(), shape, [4 * each for each in steps])
        slide = self._slide(Kind.Dense if is_dense else Kind.Depthwise, source, geometry.windows, target)
        slide.weights = stages.packed(rows.reshape(-1, geometry.outputs), bias.ravel())
        slide.limits = clamp_of(descriptor) or UNCLAMPED
        return True

    def _pool(self, descriptor: PoolingDescriptor, source: Tensor, target: Tensor) -> bool:
        kind = {PoolingAlgorithm.Max: Kind.Maximum, PoolingAlgorithm.Average: Kind.Mean}.get(descriptor.pool_type)
        windows = descriptor.windows(source.shape)
        if kind is None or not _is_worth_a_table(source, windows, target):
            return False
        counts = [divisors_of(each, descriptor.padding_method is PaddingMethod.IgnoreValue) for each in windows]
        if not all(each.all() for each in counts):
            return False
        slide = self._slide(kind, source, windows, target)
        slide.divisors = np.tile(reduce(np.multiply.outer, counts).ravel(), source.shape[0])
        slide.limits = clamp_of(descriptor) or UNCLAMPED
        return True

    def _finish(self, source: Tensor, addend: Tensor | None, limits: tuple[float, float], target: Tensor) -> bool:
        """Adds and clamps in the stage that gives `source`, or else in a new one."""
        if source not in self._slides:
            return False
        slide, order = self._slides[source]
        added = addend and self._channels_last(self._unpadded(addend, order[-1]), order)
        if self._uses[source] == 1 and slide.limits == UNCLAMPED and not (addend and slide.addend):
            self._steps.remove(slide)  # to after the addend
        else:
            taps = stages.row_places(slide.target).reshape(-1, 1)
            slide = Slide(Kind.Mean, slide.target, taps, _tiled(target.info, order), slide.padding)
        slide.addend, slide.limits = added or slide.addend, limits
        self._append(slide, order, target)
        return True

    def _unpadded(self, tensor: Tensor, channel_axis: int) -> Tensor:
        """A stage supplies the zeros after an addend's last channel."""
        node = self._makers.get(tensor)
        if not node or not isinstance(pad := node.descriptor, PadDescriptor):
            return tensor
        is_zero = pad.padding_mode is PaddingMode.Constant and pad.pad_value == 0 and copysign(1, pad.pad_value) > 0
        return node.inputs[0] if is_zero and sum(map(sum, pad.pad_list)) == pad.pad_list[channel_axis][1] else tensor

    def _slide(self, kind: Kind, source: Tensor, windows: Sequence[Window], target: Tensor) -> Slide:
        order = _channels_last(windows)
        view = self._channels_last(source, order)
        filler = np.full(stages.rounded_up(view.shape[-1], LANES), -inf if kind is Kind.Maximum else 0, np.float32)
        slide = Slide(kind, view, _taps(view, windows), _tiled(target.info, order), Region.holding(filler))
        self._append(slide, order, target)
        return slide

    def _append(self, slide: Slide, order: Shape, target: Tensor) -> None:
        self._steps.append(slide)
        self._slides[target], self._views[target] = (slide, order), slide.target.transposed(_inverse(order))

    def _view(self, tensor: Tensor) -> View:
        if tensor not in self._views:
            self._views[tensor] = replace(_fresh(tensor.info), buffer=Region(tensor.info.num_bytes, tensor.data))
        return self._views[tensor]

    def _channels_last(self, tensor: Tensor, order: Shape) -> View:
        view = self._view(tensor).transposed(order)
        return view if view.strides[-1] == 1 or view.shape[-1] == 1 else self._copied(tensor, order).transposed(order)

    def _whole(self, tensor: Tensor) -> Region:
        """A region that starts with the tensor's elements in their own order."""
        view = self._view(tensor)
        is_dense = view.start == 0 and view.axes[1] in ((0,), (1,))
        region: Region = (view if is_dense else self._copied(tensor, ())).buffer
        return region

    def _copied(self, tensor: Tensor, order: Shape) -> View:
        self._steps.append(Copy(self._view(tensor), copy := _fresh(tensor.info, order)))
        self._views[tensor] = copy
        return copy


def _fresh(info: TensorInfo, order: Shape = ()) -> View:
    """Its axes lie in memory in that order."""
    order = order or tuple(range(len(info.shape)))
    shape = tuple(info.shape[axis] for axis in order)
    return View(Region(info.num_bytes), info, shape, dense_strides(shape)).transposed(_inverse(order))


def _tiled(info: TensorInfo, order: Shape) -> View:
    *positions, channels = (info.shape[axis] for axis in order)
    pitch = stages.rounded_up(channels, LANES)
    region = Region(4 * pitch * stages.rounded_up(prod(positions), TILE))
    return View(region, info, (*positions, channels), dense_strides((*positions, pitch)))


def _inverse(order: Shape) -> Shape:
    return tuple(map(order.index, range(len(order))))


def _channels_last(windows: Sequence[Window]) -> Shape:
    spatial = [window.axis for window in windows]
    return 0, *spatial, len(spatial) + 1 if 1 in spatial else 1


def _is_worth_a_table(source: Tensor, windows: Sequence[Window], target: Tensor) -> bool:
    channels = target.shape[_channels_last(windows)[-1]]
    positions = stages.rounded_up(target.info.num_elements // channels, TILE)
    table, result = positions * prod(each.size for each in windows), positions * stages.rounded_up(channels, LANES)
    room = _MOST_GROWTH * (source.info.num_elements + target.info.num_elements) + _SMALL
    return table <= _LARGEST_TABLE and table + result <= room


def _taps(source: View, windows: Sequence[Window]) -> Array:
    """For each position, where its taps lie in the source."""
    places = (source.start + np.arange(source.shape[0]) * source.strides[0])[:, None]
    is_real = np.ones(places.shape, bool)
    for window, stride in zip(windows, source.strides[1:], strict=False):
        firsts = np.arange(window.positions) * window.stride - window.pad_before
        along = np.add.outer(firsts, np.arange(window.size) * window.dilation)[:, None]
        shape = -1, places.shape[1] * window.size
        places = (places[:, None, :, None] + along * stride).reshape(shape)
        is_real = (is_real[:, None, :, None] & (along >= 0) & (along < window.extent)).reshape(shape)
    return np.where(is_real, places, PADDING)
