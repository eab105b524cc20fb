"""The reference kernels of tflite-micro, which take the same models as LiteRT."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import numpy as np

from armnn_py.backends.adapters.lite_rt import TRANSLATIONS
from armnn_py.backends.adapters.lite_rt.factory import operator_for
from armnn_py.backends.adapters.lite_rt.model import Operator, one_operator_model, translate
from armnn_py.backends.adapters.lite_rt.tensor import Tensor
from armnn_py.backends.adapters.model_files import blaming
from armnn_py.backends.adapters.refusals import refuse_requantizing
from armnn_py.backends.adapters.whole_graphs import Compiled, GraphAdapter
from armnn_py.core.conventions import Conventions, IntegerRules
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import BackendUnavailableError, UnsupportedLayerError
from armnn_py.core.graph import Graph
from armnn_py.core.layer_type import LayerType
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo

try:
    from tflite_micro import runtime
except ImportError as error:
    raise BackendUnavailableError(f'{error}; install the extra: pip install ".[tflite-micro]"') from error


_FIXED_OUTPUTS = {
    ("LOGISTIC", 8): (2**-8, -128),
    ("LOGISTIC", 16): (2**-15, 0),
    ("SOFTMAX", 16): (2**-15, 0),
    ("TANH", 8): (2**-7, 0),
    ("TANH", 16): (2**-15, 0),
    ("L2_NORMALIZATION", 8): (2**-7, 0),
}
_ONLY_WIDE_BIAS = ("DEPTHWISE_CONV_2D", "TRANSPOSE_CONV")


class TFLiteMicro(GraphAdapter):
    device = f"tflite-micro {version('tflite-micro')}, reference kernels"
    translations = TRANSLATIONS
    model_formats = (".tflite",)
    features = ("FusedClamp", "GroupedConvolution", "Int16x8", "Signed64Bias")
    conventions = (
        Conventions(integer_rules=IntegerRules.TFLite)
        .where(layers=[LayerType.Cast], cast_saturates=False)
        .where(operations=["Sigmoid"], data_types=[DataType.Float32], approximate_activations=True)
    )

    def run(self, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> list[Array]:
        operator = operator_for(descriptor, inputs, info)
        _check(operator, info)
        run = _compile(one_operator_model(operator), operator.name, [info], len(operator.outputs))
        results = run([each.for_operator() for each in operator.fed])
        return [each.for_layer(result) for each, result in zip(operator.outputs, results, strict=True)]

    def compile_whole(self, graph: Graph) -> Compiled:
        model = self.model_of(graph)
        for node in graph.nodes:
            try:
                operator = translate(
                    node.descriptor, [Tensor.of(x.info, x.data) for x in (*node.inputs, *node.outputs)]
                )
            except UnsupportedLayerError:  # it is written as several
                continue
            with blaming(node):
                _check(operator, node.info)
        content = model.source.read_bytes() if isinstance(model.source, Path) else model.source
        run = _compile(content, "graph", [node.info for node in graph.nodes], len(model.outputs), model.inputs.values())
        return lambda inputs: model.in_shape(run(inputs))


def _compile(
    model: bytes, name: str, layers: Sequence[WorkloadInfo], outputs: int, inputs: Iterable[TensorInfo] = ()
) -> Compiled:
    # Scratch buffers have up to 8 bytes for each element, and each channel has a multiplier and a shift.
    arena = 2**16 + sum(2**12 + 16 * each.num_bytes for each in layers)
    with _refusing(name):
        interpreter = runtime.Interpreter.from_bytes(model, arena_size=arena)
    for index, tensor in enumerate(inputs):
        if tuple(interpreter.get_input_details(index)["shape"]) != tensor.shape:
            raise UnsupportedLayerError("tflite-micro runs a model only at its own size")

    def run(arrays: Sequence[Array]) -> list[Array]:
        with _refusing(name):
            for index, array in enumerate(arrays):
                interpreter.set_input(np.asarray(array, order="C"), index)
            interpreter.invoke()
        return [interpreter.get_output(index).copy() for index in range(outputs)]

    return run


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError:  # its reason goes only to the standard error stream
        raise UnsupportedLayerError(f"tflite-micro refuses this {name}") from None


def _check(operator: Operator, info: WorkloadInfo) -> None:
    if any(each.is_variable or (each.data is not None and each in operator.outputs) for each in operator.tensors):
        raise UnsupportedLayerError("the Python package cannot set an operator's state, or clear its outputs")
    if operator.name == "PRELU" and len(info.output_infos[0].shape) > 4:
        raise UnsupportedLayerError("PRELU asserts that there are at most 4 axes")
    if info.input_infos[0].data_type.is_quantized:
        _check_scheme(operator)


def _check_scheme(operator: Operator) -> None:
    """TFLite's quantization scheme demands these. The kernels rely on the converter, and do not check."""
    name, source, target = operator.name, operator.fed[0].info, operator.outputs[0].info
    if _FIXED_OUTPUTS.get((name, target.data_type.bits), found := (target.scale, target.offset)) != found:
        raise UnsupportedLayerError(f"{name} has a fixed output scale and offset")
    if name == "RELU6":
        refuse_requantizing(name, source, target)
    if name == "L2_NORMALIZATION" and source.scale < 1e-6:
        raise UnsupportedLayerError("a quantized L2_NORMALIZATION ignores eps, which matters at this scale")
    if name == "DEQUANTIZE" and source.scales:
        raise UnsupportedLayerError("DEQUANTIZE takes one scale")
    is_16 = source.data_type is DataType.QSymmS16
    if is_16 and name in _ONLY_WIDE_BIAS and operator.tensors[-2].data_type is DataType.Signed32:
        raise UnsupportedLayerError(f"a 16-bit {name} takes a 64-bit bias")
