"""One node, as the rules run its own reference."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from armnn_py.core.conventions import Conventions, IntegerRules
from armnn_py.core.data_types import Array
from armnn_py.core.graph import Node
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.reference import evaluate
from armnn_py.reference.encoding import Unrounded
from armnn_py.reference.expectation import Expectation
from armnn_py.reference.graph.span import Span
from armnn_py.reference.integer import needs_rule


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

    @property
    def has_integer_rules(self) -> bool:
        return self.conventions.integer_rules is not IntegerRules.Real and needs_rule(self.descriptor, self.info)

    @cached_property
    def unrounded(self) -> WorkloadInfo:
        outputs = (Unrounded(**vars(each)) if each.data_type.is_float else each for each in self.info.output_infos)
        return WorkloadInfo(self.info.input_infos, tuple(outputs))

    def expect(self, inputs: Sequence[Array]) -> Sequence[Expectation]:
        """Floats may come in float64, and go out so."""
        if self.has_integer_rules:  # which say how a float32 is divided by the scale
            inputs = [each.astype(np.float32) if each.dtype == np.float64 else each for each in inputs]
        return evaluate(self.descriptor, inputs, self.unrounded, self.conventions)

    def spans(self, inputs: Sequence[Array]) -> list[Span]:
        found = zip(self.info.output_infos, self.expect(inputs), strict=True)
        return [Span.of(info, each.accepted) for info, each in found]

    def anything(self) -> list[Span]:
        return list(map(Span.anything, self.info.output_infos))


Rule = Callable[[Layer, Sequence[Span]], list[Span]]
"""From what a layer's inputs may hold to what its outputs may."""
