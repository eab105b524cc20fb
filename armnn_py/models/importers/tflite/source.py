"""What the file declares, and what LiteRT computes, for an operator that has no layers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from armnn_py.core.data_types import Array
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor, constant
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.models.importers.gaps import Results, Source, Step
from armnn_py.models.importers.tflite.tensors import Tensors


class TfliteSource(Source):
    def __init__(self, content: bytes, tensors: Tensors, inputs: Sequence[int]) -> None:
        self._content, self._tensors, self._inputs = content, tensors, inputs

    def tensor(self, key: int) -> Tensor:
        return self._tensors[key]

    def is_constant(self, key: int) -> bool:
        return self._tensors.is_constant(key)

    def put(self, key: int, tensor: Tensor) -> None:
        self._tensors.computed[key] = tensor

    def declared(self, step: Step) -> Mapping[int, TensorInfo]:
        """The stored shapes hold only for the stored sizes of the inputs."""
        tensors = self._tensors
        if any(tensors[index].shape != tensors.info(index).shape for index in self._inputs):
            return {}
        return {index: tensors.info(index) for index in step.writes if None not in tensors.declared_shape(index)[1:]}

    def run(self, inputs: Sequence[Array]) -> Results:
        try:
            from ai_edge_litert.interpreter import Interpreter, OpResolverType
        except ImportError as error:
            raise InvalidArgumentError(f'{error}; install the extra: pip install ".[litert]"') from error
        try:
            interpreter = Interpreter(
                model_content=self._content,
                experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
                experimental_preserve_all_tensors=True,
            )
            for index, array in zip(self._inputs, inputs, strict=True):
                interpreter.resize_tensor_input(index, array.shape)
            interpreter.allocate_tensors()
            for index, array in zip(self._inputs, inputs, strict=True):
                interpreter.set_tensor(index, array)
            interpreter.invoke()
        except (RuntimeError, ValueError) as error:
            raise InvalidArgumentError(f"LiteRT says: {' '.join(str(error).split()):.300}") from None

        def tensor(index: int) -> Tensor:
            like = self._tensors.info(index)
            try:
                array = interpreter.get_tensor(index)
            except ValueError as error:  # as for an empty tensor
                raise InvalidArgumentError(str(error)) from None
            return constant(array, replace(like, shape=array.shape))

        return Results("LiteRT", tensor)
