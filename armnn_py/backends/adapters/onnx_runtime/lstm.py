"""Lstm and UnidirectionalSequenceLstm."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from armnn_py.backends.adapters.onnx_runtime.node import TRANSLATIONS, Input, Node
from armnn_py.backends.adapters.refusals import refuse_quantized
from armnn_py.core.data_types import Array
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.layers.lstm import ACTIVATIONS, LstmDescriptor, LstmLike, UnidirectionalSequenceLstmDescriptor
from armnn_py.layers.recurrent import bias_name

_GATES = ("input", "output", "forget", "cell")
"""In ONNX's order."""
_FUNCTIONS = {"none": "Affine", "relu": "Relu", "tanh": "Tanh", "sigmoid": "Sigmoid"}


@TRANSLATIONS.of(LstmDescriptor)
def step(descriptor: LstmDescriptor, source: Input, *others: Any) -> Node:
    scratch = others[-4]  # the runtime keeps its own to itself, and the layer does not specify the content

    def restore(sequence: Array, hidden: Array, cell: Array) -> list[Array]:
        return [np.zeros(scratch.shape, scratch.data_type.dtype), hidden[0], cell[0], sequence[0, 0]]

    return replace(_lstm(descriptor, source.holding(source.array[None]), others[:-4]), restore=restore)


@TRANSLATIONS.of(UnidirectionalSequenceLstmDescriptor)
def over_time(descriptor: UnidirectionalSequenceLstmDescriptor, source: Input, *others: Any) -> Node:
    time_axis = 0 if descriptor.time_major else 1

    def restore(sequence: Array, hidden: Array, cell: Array) -> list[Array]:
        return [hidden[0], cell[0], sequence[:, 0].swapaxes(0, time_axis)]

    time_first = source.holding(source.array.swapaxes(0, time_axis))
    return replace(_lstm(descriptor, time_first, others[:-3]), restore=restore)


def _lstm(descriptor: LstmLike, source: Input, others: Sequence[Input]) -> Node:
    """Each state and weight gains an axis for the one direction."""
    tensors = dict(zip(descriptor.input_names[1:], others, strict=True))
    refuse_quantized("LSTM", tensors["input_to_forget_weights"].info)
    if descriptor.projection_enabled or descriptor.layer_norm_enabled:
        raise UnsupportedLayerError("LSTM has no projection and no layer normalisation")
    if descriptor.cifg_enabled:
        raise UnsupportedLayerError("LSTM's input_forget derives the forget gate from the input gate, not the reverse")
    if descriptor.clipping_thres_cell:
        raise UnsupportedLayerError("LSTM clips the gates' sums, not the cell state")
    if not (function := _FUNCTIONS.get(ACTIVATIONS[descriptor.activation_func])):
        raise UnsupportedLayerError("LSTM has no ReLu6")

    def joined(name_of: Callable[[str], str], gates: Sequence[str] = _GATES) -> Array:
        return np.concatenate([tensors[name_of(gate)].array for gate in gates])[None]

    weights = joined("input_to_{}_weights".format), joined("recurrent_to_{}_weights".format)
    bias = joined(bias_name)
    biases = np.hstack([bias, np.zeros_like(bias)])  # ONNX has a second one for the recurrent product
    states = [each.holding(each.array[None]) for each in (tensors["output_state_in"], tensors["cell_state_in"])]
    peepholes = joined("cell_to_{}_weights".format, _GATES[:3]) if descriptor.peephole_enabled else None
    attributes = {"hidden_size": states[0].array.shape[-1], "activations": ["Sigmoid", function, function]}
    if function == "Affine":
        attributes |= {"activation_alpha": [1.0, 1.0], "activation_beta": [0.0, 0.0]}
    operands = source, *weights, biases, None, *states, peepholes
    return Node("LSTM", operands, attributes, output_types=[source.info.data_type] * 3)
