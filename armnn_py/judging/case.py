"""A case: one layer with its inputs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

import armnn_py.layers.graph  # noqa: F401  (gives GraphDescriptor its layer_type)
from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.frameworks import to_framework
from armnn_py.core.graph import Graph, Node, Tensor
from armnn_py.core.graph_descriptor import GraphDescriptor
from armnn_py.core.layer_type import LayerType
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.reduce import ArgMinMaxDescriptor, ReduceDescriptor
from armnn_py.reference import evaluate
from armnn_py.reference.expectation import Expectation
from armnn_py.reference.float_mode import ieee_arithmetic


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    descriptor: Descriptor
    info: WorkloadInfo
    data: Sequence[Array] | Callable[[], Sequence[Array]] = field(repr=False)
    """The inputs' stored values, or a function that makes them when they are needed."""
    outputs: Sequence[Array | None] | None = field(default=None, repr=False)
    """What someone else expects, or None for one that they leave open.

    It is checked against the reference, and never used to judge a backend.
    """
    suite: int = field(default=1, kw_only=True, repr=False)
    """The version of the suite that brought it."""

    @classmethod
    def of_graph(cls, name: str, graph: Graph, inputs: Sequence[Array]) -> "Case":
        """The case's own inputs are these, and then the graph's constants."""
        if len(inputs) != len(graph.inputs):
            raise InvalidArgumentError(f"{name}: the graph has {len(graph.inputs)} inputs, not {len(inputs)}")
        descriptor, info, constants = GraphDescriptor.of(graph)
        return Case(name, descriptor, info, [*inputs, *constants])

    @property
    def graph(self) -> Graph:
        """That of one layer has a single node, and no constants."""
        if isinstance(self.descriptor, GraphDescriptor):
            return self.descriptor.graph(self.info, self.inputs)
        sources, targets = tuple(map(Tensor, self.info.input_infos)), tuple(map(Tensor, self.info.output_infos))
        inputs = {f"input{index}": each for index, each in enumerate(sources)}
        outputs = {f"output{index}": each for index, each in enumerate(targets)}
        return Graph(inputs, outputs, (Node(str(self.layer_type), self.descriptor, sources, targets),))

    @property
    def _is_graph(self) -> bool:
        return isinstance(self.descriptor, GraphDescriptor)

    @property
    def layer_type(self) -> LayerType:
        return self.descriptor.layer_type

    @cached_property
    def features(self) -> frozenset[str]:
        """Those that a backend must declare to be offered this case."""
        return frozenset(self.descriptor._features(self.info))

    @property
    def inputs(self) -> tuple[Array, ...]:
        return _inputs(self)

    def inputs_as(self, framework: str, device: Any = None) -> list[Any]:
        """Copies of the inputs as tensors of "torch", "jax" or "numpy", on that framework's device."""
        return [to_framework(each, framework, device) for each in self.inputs]

    def expectations(self, conventions: Conventions) -> Sequence[Expectation]:
        return _expectations(self, conventions)

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        return type(self), (self.name, self.descriptor, self.info, self.inputs, self.outputs)


def passes_on_zeros(case: Case, expectations: Iterable[Expectation]) -> bool:
    """Which marks its data as weak, unless no data could give anything else, or the result is a single yes or no."""
    descriptor = case.descriptor
    if isinstance(descriptor, ArgMinMaxDescriptor) and case.info.input_infos[0].shape[descriptor.axis] == 1:
        return False
    if isinstance(descriptor, ReduceDescriptor) and _gives_one_boolean(case):  # some case must make it false
        return False
    return all(each.accepted.contains_zeros for each in expectations)


def _gives_one_boolean(case: Case) -> bool:
    return [(each.data_type, each.num_elements) for each in case.info.output_infos] == [(DataType.Boolean, 1)]


# Backends take turns at one case, so remembering the last saves the work without holding a catalogue's data.
@lru_cache(maxsize=1)
def _inputs(case: Case) -> tuple[Array, ...]:
    case.descriptor.validate(case.info)
    _inputs.cache_clear()  # now, so that two large cases are never in memory together
    _expectations.cache_clear()
    with ieee_arithmetic():
        arrays = list(case.data() if callable(case.data) else case.data)
    if len(arrays) != len(case.info.input_infos):
        raise InvalidArgumentError(f"{case.name}: has {len(arrays)} inputs, not {len(case.info.input_infos)}")
    for index, (array, info) in enumerate(zip(arrays, case.info.input_infos, strict=True)):
        if misfit := info.misfit(array):
            raise InvalidArgumentError(f"{case.name}: input {index} {misfit}")
    case.descriptor.validate_values(arrays, case.info)
    # Nobody else can change what was made just now.
    frozen = tuple(np.asarray(array, order="C").view() if callable(case.data) else array.copy() for array in arrays)
    for array in frozen:
        array.flags.writeable = False
    return frozen


@lru_cache(maxsize=1)
def _expectations(case: Case, conventions: Conventions) -> Sequence[Expectation]:
    _expectations.cache_clear()
    return evaluate(case.descriptor, case.inputs, case.info, conventions)
