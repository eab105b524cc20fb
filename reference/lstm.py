"""Lstm and UnidirectionalSequenceLstm."""

from collections.abc import Sequence

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.lstm import ACTIVATIONS, LstmDescriptor, LstmLike, UnidirectionalSequenceLstmDescriptor
from armnn_py.reference import reference_for
from armnn_py.reference.expectation import Expectation
from armnn_py.reference.lstm_cell import Activation, Cell
from armnn_py.reference.quantized_lstm import QLstmCell
from armnn_py.reference.transcendental import sigmoid, tanh

_FUNCTIONS: dict[str, Activation] = {
    "none": lambda x: x,
    "relu": lambda x: x.clip(0.0, np.inf),
    "relu6": lambda x: x.clip(0.0, 6.0),
    "tanh": tanh,
    "sigmoid": sigmoid,
}


@reference_for(LstmDescriptor, UnidirectionalSequenceLstmDescriptor)
def lstm(
    descriptor: LstmLike, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    kind = QLstmCell if info.input_infos[0].data_type is DataType.QAsymmS8 else Cell
    clips = descriptor.clipping_thres_cell, descriptor.clipping_thres_proj
    cell = kind(descriptor, inputs, info, conventions, _FUNCTIONS[ACTIVATIONS[descriptor.activation_func]], clips)
    if isinstance(descriptor, UnidirectionalSequenceLstmDescriptor):
        return cell.run(time_axis=0 if descriptor.time_major else 1)
    return cell.run()
