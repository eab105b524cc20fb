"""One node, as the rules run its own reference."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.graph import Node
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.reference import evaluate
from armnn_py.reference.encoding import Unrounded
from armnn_py.reference.expectation import Expectation
from armnn_py.reference.graph.span import Span


@dataclass(frozen=True)
class Layer:
    descriptor: Any
    info: WorkloadInfo
    conventions: Conventions
    """Those in force."""

    @classmethod
    def of(cls, node: Node, conventions: Conventions) -> Self:
        return cls(node.descriptor, node.info, conventions.in_force(node.descriptor, node.info))

    @property
    def target(self) -> TensorInfo:
        return self.info.output_infos[0]

    @cached_property
    def unrounded(self) -> WorkloadInfo:
        outputs = (Unrounded(**vars(each)) if each.data_type.is_float else each for each in self.info.output_infos)
        return WorkloadInfo(self.info.input_infos, tuple(outputs))

    def expect(self, inputs: Sequence[Array]) -> Sequence[Expectation]:
        """Floats may come in float64, and go out so."""
        return evaluate(self.descriptor, inputs, self.unrounded, self.conventions)

    def spans(self, inputs: Sequence[Array]) -> list[Span]:
        found = zip(self.info.output_infos, self.expect(inputs), strict=True)
        return [Span.of(info, each.accepted) for info, each in found]

    def anything(self) -> list[Span]:
        return list(map(Span.anything, self.info.output_infos))


Rule = Callable[[Layer, Sequence[Span]], list[Span]]
"""From what a layer's inputs may hold to what its outputs may."""
