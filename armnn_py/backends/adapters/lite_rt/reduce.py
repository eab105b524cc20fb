"""Reduce, Mean and ArgMinMax."""

from armnn_py.backends.adapters.lite_rt import TRANSLATIONS
from armnn_py.backends.adapters.lite_rt.model import Operator, type_code
from armnn_py.backends.adapters.lite_rt.tensor import Tensor
from armnn_py.backends.adapters.refusals import operator_name, refuse_requantizing
from armnn_py.layers.reduce import ArgMinMaxDescriptor, MeanDescriptor, ReduceDescriptor, ReduceOperation

_REDUCERS = {
    ReduceOperation.Sum: "SUM",
    ReduceOperation.Max: "REDUCE_MAX",
    ReduceOperation.Mean: "MEAN",
    ReduceOperation.Min: "REDUCE_MIN",
    ReduceOperation.Prod: "REDUCE_PROD",
    ReduceOperation.All: "REDUCE_ALL",
    ReduceOperation.Any: "REDUCE_ANY",
}


@TRANSLATIONS.of(ReduceDescriptor, MeanDescriptor)
def reduce(descriptor: ReduceDescriptor | MeanDescriptor, source: Tensor, target: Tensor) -> Operator:
    name, axes = operator_name(_REDUCERS, descriptor.reduce_operation), descriptor.reduced_axes(len(source.shape))
    if descriptor.reduce_operation in (ReduceOperation.Max, ReduceOperation.Min):
        refuse_requantizing(name, source.info, target.info)
    if len(axes) == len(source.shape) and not descriptor.keep_dims:
        target = target.reshaped(())
    options = {"keepDims": descriptor.keep_dims}
    return Operator(name, [source, Tensor.integers(axes)], [target], "ReducerOptions", options)


@TRANSLATIONS.of(ArgMinMaxDescriptor)
def arg_min_max(descriptor: ArgMinMaxDescriptor, source: Tensor, target: Tensor) -> Operator:
    if len(source.shape) == 1:
        target = target.reshaped(())
    inputs, options = [source, Tensor.integers([descriptor.axis])], {"outputType": type_code(descriptor.output_type)}
    return Operator(f"ARG_{descriptor.function.upper()}", inputs, [target], f"Arg{descriptor.function}Options", options)
