"""What the operators of several formats have in common, in terms of our layers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import inf, pi, prod, sqrt
from operator import methodcaller

import numpy as np

from armnn_py.core.data_types import Array, DataLayout, DataType, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor, constant
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.activation import ActivationDescriptor, ActivationFunction
from armnn_py.layers.binary import BinaryOperation, ElementwiseBinaryDescriptor, MaximumDescriptor, MinimumDescriptor
from armnn_py.layers.cast import CastDescriptor
from armnn_py.layers.clamp import Clamping, clamp_of
from armnn_py.layers.convolution import Convolution2dDescriptor
from armnn_py.layers.indexing import GatherDescriptor
from armnn_py.layers.joining import ConcatDescriptor, StackDescriptor
from armnn_py.layers.padding import PadDescriptor
from armnn_py.layers.quantize import QuantizeDescriptor
from armnn_py.layers.rearranging import Margins, with_entry
from armnn_py.layers.reduce import ArgMinMaxDescriptor, ArgMinMaxFunction, ReduceDescriptor, ReduceOperation
from armnn_py.layers.select import SelectDescriptor
from armnn_py.layers.slicing import SplitterDescriptor
from armnn_py.layers.tiling import BroadcastToDescriptor
from armnn_py.layers.transpose import ReshapeDescriptor, TransposeDescriptor
from armnn_py.models.graph import GraphBuilder, within_limit

_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)
_MUL = ElementwiseBinaryDescriptor(operation=BinaryOperation.Mul)


@contextmanager
def translating(operator: str, name: str) -> Iterator[None]:
    """Says which operator an InvalidArgumentError is about."""
    try:
        yield
    except InvalidArgumentError as error:
        raise InvalidArgumentError(f"{operator} {name!r:.100}: {error}") from None


def known_values(tensor: Tensor, what: str) -> Array:
    if tensor.data is None:
        raise InvalidArgumentError(f"its {what} must be constant")
    return tensor.data


def from_front(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise InvalidArgumentError(f"there is no axis {axis} in a tensor of rank {rank}")
    return axis % rank


def same_padding(
    shape: Shape, layout: DataLayout, window: Sequence[int], strides: Sequence[int], dilations: Sequence[int] = ()
) -> tuple[Shape, Shape]:
    """The pads before and after that give `ceil(extent / stride)` outputs. An odd one goes after."""
    if min(strides) < 1:
        raise InvalidArgumentError(f"its strides must be at least 1, not {list(strides)}")
    axes = zip(layout.spatial_axes, window, strides, dilations or [1] * len(window), strict=True)
    totals = [max((size - 1) * spread - (shape[axis] - 1) % stride, 0) for axis, size, stride, spread in axes]
    return tuple(total // 2 for total in totals), tuple(total - total // 2 for total in totals)


@dataclass(frozen=True)
class Lowering:
    """Adds the layers for one operator. The main one gets the operator's name, and the others `name:LayerType`."""

    builder: GraphBuilder
    name: str

    def layer(self, descriptor: Descriptor, *inputs: Tensor, like: TensorInfo | None = None) -> Tensor:
        return self.builder.add(self.name, descriptor, *inputs, like=like)

    def aside(self, purpose: str) -> "Lowering":
        return Lowering(self.builder, f"{self.name}:{purpose}")

    def extra(self, descriptor: Descriptor, *inputs: Tensor, like: TensorInfo | None = None) -> Tensor:
        return self.aside(descriptor.layer_type).layer(descriptor, *inputs, like=like)

    def reshape(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        """One extent may be -1. Where nothing changes, no layer is added, as in the other methods."""
        rest = -prod(shape) if list(shape).count(-1) == 1 else 0
        shape = tuple(x.info.num_elements // rest if extent == -1 and rest > 0 else extent for extent in shape)
        return x if shape == x.shape else self.layer(ReshapeDescriptor(target_shape=shape), x)

    def transpose(self, x: Tensor, axes: Sequence[int]) -> Tensor:
        unmoved = list(axes) == list(range(len(x.shape)))
        return x if unmoved else self.layer(TransposeDescriptor(dim_mappings=tuple(axes)), x)

    def cast(self, x: Tensor, data_type: DataType) -> Tensor:
        return x if x.info.data_type is data_type else self.layer(CastDescriptor(), x, like=TensorInfo((), data_type))

    def wrapping_cast(self, x: Tensor, like: TensorInfo) -> Tensor:
        """The formats' cast, which keeps an integer's low bits where our layer saturates.

        No layer finds the low bits of an int64, so one that is not constant must lie within int32 when it runs.
        """
        result = self._wrapped(x, like)
        narrows = like.data_type.format.integers and like.data_type not in (DataType.Boolean, DataType.Signed64)
        if narrows and x.info.data_type is DataType.Signed64 and not self.builder.holds_positions(x):
            self.builder.stand_for_int64(result, self.name, methodcaller("astype", like.data_type.dtype), [x])
        return result

    def _wrapped(self, x: Tensor, like: TensorInfo) -> Tensor:
        source, target = x.info.data_type.format.integers, like.data_type.format.integers
        if (
            source
            and target
            and like.data_type is not DataType.Boolean
            and not (source[0] in target and source[-1] in target)
        ):
            if x.data is not None:
                return constant(x.data.astype(np.int64).astype(like.data_type.dtype), replace(like, shape=x.shape))
            if like.data_type is not DataType.Signed32:
                span = 2**like.data_type.bits
                x = self._less_multiples(self.indices(x), span, span)
                if target.start < 0:  # in a step of its own, since adding half the span first could overflow
                    x = self._less_multiples(x, span // 2, span)
        return self.layer(CastDescriptor(), x, like=like)

    def _less_multiples(self, x: Tensor, divisor: int, factor: int) -> Tensor:
        """`x - x // divisor * factor`"""

        def step(operation: BinaryOperation, first: Tensor, second: Tensor) -> Tensor:
            return self.aside(operation).layer(ElementwiseBinaryDescriptor(operation=operation), first, second)

        quotient = step(BinaryOperation.FloorDiv, x, constant(np.array(divisor, np.int32)))
        return step(BinaryOperation.Sub, x, step(BinaryOperation.Mul, quotient, constant(np.array(factor, np.int32))))

    def indices(self, x: Tensor) -> Tensor:
        return self.aside("Cast").cast(x, DataType.Signed32)

    def indexed(self, descriptor: Descriptor, x: Tensor, indices: Tensor) -> Tensor:
        """Int64 indices are cast, but only for a backend that cannot read them."""
        result = self.layer(descriptor, x, self.indices(indices))
        is_wide = indices.info.data_type is DataType.Signed64
        return self.builder.offer(result, (descriptor, (x, indices))) if is_wide else result

    def activation(
        self, x: Tensor, function: ActivationFunction, a: float = 0.0, b: float = 0.0, like: TensorInfo | None = None
    ) -> Tensor:
        return self.layer(ActivationDescriptor(function=function, a=a, b=b), x, like=like)

    def fused_clamp(self, x: Tensor, low: float = 0.0, high: float = inf) -> Tensor:
        """It takes over the operator's name, so that a dump of that name holds what the format's runtime gives."""
        clamped = [
            (replace(descriptor, clamp_min=low, clamp_max=high), inputs)
            for descriptor, inputs in self.builder.forms_of(x)
            if isinstance(descriptor, Clamping) and not clamp_of(descriptor)
        ]
        self.builder.free_name_of(x)
        return self.builder.offer(self._clamp(x, low, high), *clamped)

    def _clamp(self, x: Tensor, low: float, high: float) -> Tensor:
        if x.info.data_type is DataType.Signed32:  # which Activation does not take
            if high < inf:
                x = self.extra(MinimumDescriptor(), x, constant(np.array(high, np.int32)))
            return self.layer(MaximumDescriptor(), x, constant(np.array(low, np.int32)))
        if (low, high) == (0, inf):
            return self.activation(x, ActivationFunction.ReLu)
        return self.activation(x, ActivationFunction.BoundedReLu, high, low)

    def gelu_by_tanh(self, x: Tensor) -> Tensor:
        """`(1 + tanh(y)) / 2` is `sigmoid(2 * y)`."""
        squares, gain = self.aside("Square").activation(x, ActivationFunction.Square), sqrt(8 / pi)
        factor = self.aside("Linear").activation(squares, ActivationFunction.Linear, 0.044715 * gain, gain)
        gate = self.aside("Sigmoid").activation(self.aside("Mul").layer(_MUL, factor, x), ActivationFunction.Sigmoid)
        return self.layer(_MUL, x, gate)

    def select(self, condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
        """A Gather from both operands end to end. Products with the mask would let through the other side's NaN."""
        within_limit(replace(x.info, shape=np.broadcast_shapes(condition.shape, x.shape, y.shape)))
        first, second = (np.arange(prod(side.shape), dtype=np.int32).reshape(side.shape) for side in (x, y))
        second += first.size
        both = self.aside("Concat").concat([self.aside("Flatten").reshape(side, (-1,)) for side in (x, y)], 0)
        steps = self.aside("Mul").layer(_MUL, self.indices(condition), constant(first - second))
        places = self.aside("Add").layer(ElementwiseBinaryDescriptor(), steps, constant(second))
        return self.builder.offer(self.layer(GatherDescriptor(), both, places), (SelectDescriptor(), (condition, x, y)))

    def split(self, x: Tensor, axis: int, extents: Sequence[int]) -> tuple[Tensor, ...]:
        return self.builder.add_several(self.name, SplitterDescriptor.along(axis, x.shape, extents), [x])

    def stack(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        axis = from_front(axis, len(shape := parts[0].shape) + 1)
        return self.layer(StackDescriptor(axis=axis, num_inputs=len(parts), input_shape=shape), *parts)

    def unstack(self, x: Tensor, axis: int, count: int) -> list[Tensor]:
        axis = from_front(axis, len(x.shape))
        rest = x.shape[:axis] + x.shape[axis + 1 :]
        return [self.aside("Reshape").reshape(each, rest) for each in self.split(x, axis, [1] * count)]

    def concat(self, parts: Sequence[Tensor], axis: int, like: TensorInfo | None = None) -> Tensor:
        return self.layer(ConcatDescriptor(concat_axis=from_front(axis, len(parts[0].shape))), *parts, like=like)

    def pad(self, x: Tensor, margins: Margins, value: float) -> Tensor:
        """With a stored value. Pad's own is a finite float32, so any other is joined on as a constant."""
        if abs(value) <= _LARGEST_FLOAT32 and float(np.float32(value)) == value:
            return self.layer(PadDescriptor(pad_list=margins, pad_value=float(value)), x)
        PadDescriptor(pad_list=margins).infer_output_shapes([x.shape])
        filler = constant(np.array(value, x.info.data_type.dtype), replace(x.info, shape=()))
        axes = [axis for axis, pair in enumerate(margins) if any(pair)]
        for axis in axes:
            before, after = (
                [self.extra(BroadcastToDescriptor(broadcast_to_shape=with_entry(x.shape, axis, n)), filler)]
                if n
                else []
                for n in margins[axis]
            )
            x = (self if axis == axes[-1] else self.aside("Concat")).concat([*before, x, *after], axis)
        return x

    def reduce(
        self, x: Tensor, operation: ReduceOperation, axes: Sequence[int], keep: bool, like: TensorInfo | None = None
    ) -> Tensor:
        """No axes means none, and not ArmNN's all. A lone result has rank 0, as in the formats, and not rank 1."""
        if not axes:
            unchanged = not like or replace(like, shape=x.shape) == x.info
            return x if unchanged else self.layer(QuantizeDescriptor(), x, like=like)
        rank = len(x.shape)
        chosen = tuple(sorted({from_front(axis, rank) for axis in axes}))
        result = self.layer(ReduceDescriptor(reduce_operation=operation, v_axis=chosen, keep_dims=keep), x, like=like)
        return result if keep or len(chosen) < rank else self.aside("Reshape").reshape(result, ())

    def arg_min_max(self, x: Tensor, function: str, axis: int, index_type: DataType, keep: bool = False) -> Tensor:
        axis = from_front(axis, len(x.shape))
        descriptor = ArgMinMaxDescriptor(function=ArgMinMaxFunction(function), axis=axis, output_type=index_type)
        shape = with_entry(x.shape, axis, 1) if keep else x.shape[:axis] + x.shape[axis + 1 :]
        return self.aside("Reshape").reshape(self.layer(descriptor, x, like=TensorInfo((), index_type)), shape)

    def in_groups(
        self, descriptor: Descriptor, layout: DataLayout, groups: int, *inputs: Tensor, like: TensorInfo | None = None
    ) -> Tensor:
        """ArmNN's convolutions have no groups, so each is a layer. Weights and bias have output channels first."""
        x, *parameters = inputs
        axis = layout.channel_axis
        if groups == 1:
            return self.layer(descriptor, *inputs, like=like)
        if groups < 1 or x.shape[axis] % groups or parameters[0].shape[0] % groups:
            raise InvalidArgumentError(f"its channels cannot form {groups} groups")
        parts = self.aside("Splitter").split(x, axis, [x.shape[axis] // groups] * groups)
        operands = zip(parts, *(_in_parts(each, groups) for each in parameters), strict=True)
        results = [self.aside(f"group{n}").layer(descriptor, *each, like=like) for n, each in enumerate(operands)]
        result = self.concat(results, axis)
        if isinstance(descriptor, Convolution2dDescriptor):
            self.builder.offer(result, (replace(descriptor, groups=groups), inputs))
        return result


def _in_parts(tensor: Tensor, count: int) -> list[Tensor]:
    info, size = tensor.info, tensor.shape[0] // count
    return [
        constant(part, replace(info, shape=part.shape, scales=info.scales and info.scales[n * size : (n + 1) * size]))
        for n, part in enumerate(np.split(known_values(tensor, "weights and bias"), count))
    ]
