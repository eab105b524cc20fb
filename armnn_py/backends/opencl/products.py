"""The convolutions, FullyConnected and BatchMatMul. Kernels find every element by strides, whatever the layout."""

import numpy as np

from armnn_py.backends.geometry import Axis, Geometry, geometry_of
from armnn_py.backends.opencl.block_scales import real_views
from armnn_py.backends.opencl.plan import Handles, Plan, launches
from armnn_py.backends.opencl.strided import View
from armnn_py.backends.opencl.tuned import convolution as tuned
from armnn_py.backends.opencl.tuned.gpu import product as gpu
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.tensor_info import MAX_RANK, TensorInfo
from armnn_py.layers.convolution import (
    Convolution2dDescriptor,
    Convolution3dDescriptor,
    DepthwiseConvolution2dDescriptor,
    TransposeConvolution2dDescriptor,
)
from armnn_py.layers.matmul import BatchMatMulDescriptor, FullyConnectedDescriptor
from armnn_py.layers.weighted import WeightedDescriptor

_NO_AXIS = Axis(1, 1, 1, 0, 1, 1, 0, 0)
_ONE_PRODUCT = np.zeros((1, 3), np.int64)


@launches(Convolution2dDescriptor, Convolution3dDescriptor, DepthwiseConvolution2dDescriptor)
@launches(TransposeConvolution2dDescriptor, FullyConnectedDescriptor)
def convolution(plan: Plan, descriptor: WeightedDescriptor, inputs: Handles, outputs: Handles) -> None:
    operands, (target,) = real_views(plan, descriptor, inputs), outputs
    source, weights, bias = operands[0], operands[1], operands[-1]  # without a bias, the kernel does not read the last
    geometry = geometry_of(descriptor, source.info.shape, weights.info.shape, target.info.shape)
    scales = [np.broadcast_to(each.info.scale_array.ravel(), geometry.outputs) for each in (weights, bias)]
    table, count = plan.device.upload(np.stack(scales, -1)), target.info.num_elements
    views = [*operands, View.of(target)]
    if plan.uses_cpu_kernels and tuned.launch(plan, geometry, views, table, _ONE_PRODUCT, constants=inputs[1:]):
        return
    if gpu.launch(plan, geometry, views, _ONE_PRODUCT):
        return

    tensors = *source.tensor, *weights.tensor, *bias.tensor, table, target
    channels, axes = geometry[:8], [*[_NO_AXIS] * 3, *geometry.axes][-3:]
    numbers = count, channels, *axes, descriptor.bias_enabled, geometry.is_transposed
    plan.launch("products", "convolve", count, *tensors, *numbers)


@launches(BatchMatMulDescriptor)
def batch_mat_mul(plan: Plan, descriptor: BatchMatMulDescriptor, inputs: Handles, outputs: Handles) -> None:
    """A batch of FullyConnected layers, whose weights are the second input's matrices."""
    first, second = real_views(plan, descriptor, inputs)
    x = _matrices(plan, first, descriptor.matrix_axes, descriptor.transpose_x, descriptor.adjoint_x)
    y = _matrices(plan, second, descriptor.matrix_axes, descriptor.transpose_y, descriptor.adjoint_y)
    target = _matrices(plan, View.of(outputs[0]), descriptor.matrix_axes)
    (*batch, rows, columns), terms = target.shape, x.shape[-1]
    steps = x.strides[-2], x.strides[-1], target.strides[-1], y.strides[-2], y.strides[-1]
    geometry = Geometry(terms, columns, columns, *steps, axes=(), windows=(), is_transposed=False)
    starts = np.stack([np.broadcast_to(_starts(each), batch).ravel() for each in (x, y, target)], -1)

    scales = plan.device.upload(np.full((columns, 2), y.info.scale, np.float32))
    if plan.uses_cpu_kernels and tuned.launch(plan, geometry, (x, y, target), scales, starts, inputs[1:]):
        return
    if not gpu.launch(plan, geometry, (x, y, target), starts):
        tensors, count = (*x.tensor, *y.tensor, *target.tensor), target.info.num_elements
        plan.launch("products", "multiply", count, *tensors, count, plan.device.upload(starts), rows, geometry[:8])


def _matrices(plan: Plan, stored: View, axes: tuple[int, int], transposes: bool = False, adjoint: bool = False) -> View:
    """With the rows and the columns last, as they are multiplied."""
    view = stored.reshaped((1,) * (MAX_RANK - len(stored.shape)) + stored.shape)
    rows, columns = (MAX_RANK + axis for axis in axes)
    if adjoint:
        count, floats = stored.info.num_elements, TensorInfo(stored.shape, DataType.Float32)
        view = View.scratch(plan, floats, view.shape)
        numbers = count, view.shape[rows], view.strides[columns]
        plan.launch("products", "adjugate", count, *stored.tensor, view.buffer, *numbers)
    others = [axis for axis in range(MAX_RANK) if axis not in (rows, columns)]
    return view.transposed([*others, columns, rows] if transposes else [*others, rows, columns])


def _starts(matrices: View) -> Array:
    axes = zip(matrices.shape[:-2], matrices.strides, strict=False)
    return np.asarray(sum(np.ix_(*(np.arange(extent, dtype=np.int64) * step for extent, step in axes))))
