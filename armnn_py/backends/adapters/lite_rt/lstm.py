"""The four LSTM layers. Their states are variable tensors, which the operator updates in place."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from tflite import ActivationFunctionType, LSTMKernelType

from armnn_py.backends.adapters.lite_rt import TRANSLATIONS
from armnn_py.backends.adapters.lite_rt.model import Operator
from armnn_py.backends.adapters.lite_rt.tensor import Tensor
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.lstm import ACTIVATIONS, LstmDescriptor, LstmLike, UnidirectionalSequenceLstmDescriptor
from armnn_py.layers.quantized_lstm import QLstmDescriptor, QuantizedLstmDescriptor
from armnn_py.layers.recurrent import GATES, IntegerScales, Recurrent, bias_name, weight_names

_WEIGHTS = weight_names(GATES, peephole=True, projection=True, layer_norm=True)
_LAYER_NORMS, _OTHER_WEIGHTS = _WEIGHTS[-len(GATES) :], _WEIGHTS[: -len(GATES)]


@TRANSLATIONS.of(LstmDescriptor)
def lstm(descriptor: LstmDescriptor, *tensors: Tensor) -> Operator:
    if tensors[0].data_type is not DataType.Float32:
        raise UnsupportedLayerError("LSTM has no kernel for this type")
    return _cell("LSTM", "LSTMOptions", _options(descriptor), descriptor, tensors)


@TRANSLATIONS.of(UnidirectionalSequenceLstmDescriptor)
def sequence_lstm(descriptor: UnidirectionalSequenceLstmDescriptor, *tensors: Tensor) -> Operator:
    if tensors[0].data_type.is_float and _by_name(descriptor, tensors)["input_to_cell_weights"].data_type.is_quantized:
        raise UnsupportedLayerError("with 8-bit weights, the operator quantizes its float input too")
    options = _options(descriptor) | {"timeMajor": descriptor.time_major}
    return _cell("UNIDIRECTIONAL_SEQUENCE_LSTM", "UnidirectionalSequenceLSTMOptions", options, descriptor, tensors)


@TRANSLATIONS.of(QLstmDescriptor)
def q_lstm(descriptor: QLstmDescriptor, *tensors: Tensor) -> Operator:
    options = {
        "fusedActivationFunction": ActivationFunctionType.TANH,
        "cellClip": descriptor.cell_clip,
        "projClip": descriptor.projection_clip,
    }
    return _cell("LSTM", "LSTMOptions", options, descriptor, tensors)


@TRANSLATIONS.of(QuantizedLstmDescriptor)
def quantized_lstm(descriptor: QuantizedLstmDescriptor, *tensors: Tensor) -> Operator:
    """The basic kernel takes all weights as one matrix, and needs two outputs to work in."""
    named, gates = _by_name(descriptor, tensors), ("input", "cell", "forget", "output")
    source, cell_state, output = named["input"], named["cell_state_out"], named["output"]
    blocks = [[named[f"{side}_to_{gate}_weights"].for_operator() for side in ("recurrent", "input")] for gate in gates]
    matrix: Array = np.block(blocks)
    biases = np.concatenate([named[bias_name(gate)].for_operator() for gate in gates])
    weights = Tensor.of(replace(named["input_to_cell_weights"].info, shape=matrix.shape), matrix).constant()
    bias = Tensor.of(replace(named["cell_bias"].info, shape=biases.shape), biases).constant()
    joined = Tensor.of(replace(source.info, shape=(source.shape[0], matrix.shape[1])))
    sums = Tensor.of(replace(cell_state.info, shape=(source.shape[0], matrix.shape[0])))
    inputs = [source, named["output_state_in"], weights, bias, named["cell_state_in"]]
    options = {"fusedActivationFunction": ActivationFunctionType.TANH, "kernelType": LSTMKernelType.BASIC}
    outputs = [output, cell_state, joined, sums]
    return Operator("LSTM", inputs, outputs, "LSTMOptions", options, results=[cell_state, output])


def _by_name(descriptor: Recurrent, tensors: Sequence[Tensor]) -> dict[str, Tensor]:
    return dict(zip(descriptor.input_names + descriptor.output_names, tensors, strict=True))


def _options(descriptor: LstmLike) -> dict[str, float]:
    if (activation := ACTIVATIONS[descriptor.activation_func]) == "sigmoid":
        raise UnsupportedLayerError("the schema has no sigmoid for a cell's activation")
    return {
        "fusedActivationFunction": getattr(ActivationFunctionType, activation.upper()),
        "cellClip": descriptor.clipping_thres_cell,
        "projClip": descriptor.clipping_thres_proj,
    }


def _cell(
    name: str, table: str, options: Mapping[str, float], descriptor: Recurrent, tensors: Sequence[Tensor]
) -> Operator:
    named = _by_name(descriptor, tensors)
    if named["output"].shape[-1] > named["cell_state_in"].shape[-1]:  # a bug, which would spoil later cases too
        raise UnsupportedLayerError(f"{name} can overrun its buffers if the projection has more outputs than units")
    weights = {each: named[each].constant() for each in _WEIGHTS if each in named}
    states = {f"{each}_out": named[f"{each}_in"].variable() for each in ("output_state", "cell_state")}
    inputs = [named["input"], *map(weights.get, _OTHER_WEIGHTS), *states.values(), *map(weights.get, _LAYER_NORMS)]
    found = {**states, "output": named["output"]}  # the operator keeps its scratch buffer to itself
    results = [*map(found.get, descriptor.output_names)]
    intermediates = []
    if isinstance(descriptor, IntegerScales) and named["input"].data_type.is_quantized:
        if np.frexp(named["cell_state_in"].info.scale)[0] != 0.5:
            raise UnsupportedLayerError("the cell state's scale must be a power of two")
        intermediates = _intermediates(descriptor)
    return Operator(name, inputs, [named["output"]], table, options, intermediates, results)


def _intermediates(descriptor: IntegerScales) -> list[Tensor]:
    """They only carry quantization. With CIFG, the input gate's is not read."""
    scales = [getattr(descriptor, f"{gate}_intermediate_scale") or 1 for gate in GATES]
    hidden = TensorInfo((), DataType.QAsymmS8, descriptor.hidden_state_scale, descriptor.hidden_state_zero_point)
    return [*(Tensor.of(TensorInfo((), DataType.QSymmS16, scale)) for scale in scales), Tensor.of(hidden)]
