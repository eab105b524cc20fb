"""What JAX and XLA do by habit. docs/runtimes/jax.md has the evidence."""

from typing import Any

from armnn_py.core.conventions import Conventions, NanInMax, OperandPrecision
from armnn_py.core.data_types import DataType
from armnn_py.core.layer_type import LayerType
from armnn_py.layers.activation import ActivationFunction
from armnn_py.layers.binary import BinaryOperation
from armnn_py.layers.pooling import PoolingAlgorithm
from armnn_py.layers.reduce import ReduceOperation
from armnn_py.layers.unary import UnaryOperation

_HALVES = DataType.Float16, DataType.BFloat16
_WITH_BIAS = (
    LayerType.Convolution2d,
    LayerType.Convolution3d,
    LayerType.DepthwiseConvolution2d,
    LayerType.FullyConnected,
    LayerType.TransposeConvolution2d,
)
_LAYERS_OF_STEPS = *_WITH_BIAS, LayerType.LogSoftmax, LayerType.Resize, LayerType.ScatterNd, LayerType.Softmax
_OPERATIONS_OF_STEPS = (
    ActivationFunction.Elu,
    ActivationFunction.Gelu,
    ActivationFunction.HardSwish,
    ActivationFunction.LeakyReLu,
    ActivationFunction.Linear,
    ActivationFunction.Sigmoid,
    ActivationFunction.SoftReLu,
    ActivationFunction.TanH,
    BinaryOperation.FloorDiv,
    BinaryOperation.SqDiff,
    ReduceOperation.LogSumExp,
)
_SUMS_OF_WINDOWS: dict[str, Any] = {
    "layers": (LayerType.Pooling2d, LayerType.Pooling3d),  # Reduce has an L2 too
    "operations": (PoolingAlgorithm.Average, PoolingAlgorithm.L2),
}
_EVERYWHERE = (
    Conventions(nan_in_max=NanInMax.Propagate)
    # One integer wraps into another, but a float saturates.
    .where(layers=[LayerType.Cast], cast_saturates=False)
    .where(layers=[LayerType.Cast], data_types=[each for each in DataType if each.is_float], cast_saturates=True)
    .where(layers=_LAYERS_OF_STEPS, data_types=_HALVES, rounds_each_step=True)
    .where(operations=_OPERATIONS_OF_STEPS, data_types=_HALVES, rounds_each_step=True)
    .where(
        operations=[UnaryOperation.Expm1, ReduceOperation.SumSquare],
        data_types=[DataType.Float16],
        rounds_each_step=True,
    )
    .where(layers=[LayerType.Reduce], operations=[ReduceOperation.L2], data_types=_HALVES, rounds_each_step=True)
    # A divisor that is broadcast becomes a reciprocal.
    .where(operations=[BinaryOperation.Div], data_types=[DataType.Float16], rounds_each_step=True)
    # Unlike jnp.sum, reduce_window adds in the array's own type.
    .where(**_SUMS_OF_WINDOWS, data_types=[DataType.Float16], accumulator=DataType.Float16)
    .where(**_SUMS_OF_WINDOWS, data_types=[DataType.BFloat16], accumulator=DataType.BFloat16)
)
# What `Precision.DEFAULT` means for Float32. On a CPU it means Float32.
_DEFAULT_OPERANDS = {"gpu": OperandPrecision.TFloat32, "tpu": OperandPrecision.BFloat16}


def conventions_on(device: Any) -> Conventions:
    declared = _EVERYWHERE
    if device.platform != "gpu":  # Float16's subnormals are normal in Float32, where the arithmetic is done
        declared = declared.where(data_types=[DataType.Float32, DataType.BFloat16], flush_subnormals=True)
        declared = declared.where(layers=[LayerType.Cast], data_types=[DataType.Boolean], flush_in_casts=True)
    if operands := _DEFAULT_OPERANDS.get(device.platform):
        products = *_WITH_BIAS, LayerType.BatchMatMul
        return declared.where(layers=products, data_types=[DataType.Float32], operands=operands)
    return declared
