"""Layers joined by tensors."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

import numpy as np

from armnn_py.core.data_types import Array, DataType, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo


@dataclass(frozen=True, eq=False)
class Tensor:
    info: TensorInfo
    data: Array | None = field(default=None, repr=False)
    """The stored values, if it is a constant."""

    @property
    def shape(self) -> Shape:
        return self.info.shape


Form = tuple[Descriptor, tuple[Tensor, ...]]
"""A layer and its inputs."""


@dataclass(frozen=True)
class Int64Operator:
    """One of a model's, which the plain layers compute in int32."""

    FEATURE: ClassVar[str] = "Signed64Reductions"

    name: str
    function: Callable[..., Array]
    """Gives the right result from the operands' values. It crosses to workers, so it must pickle."""
    operands: tuple[Tensor, ...]
    steps: tuple["Node", ...]
    """Layers that give the same tensor exactly, for a backend with the feature. Some operators have none."""


@dataclass(frozen=True, eq=False)
class Node:
    name: str
    """No other node has it."""
    descriptor: Descriptor
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    _later_forms: tuple[Form, ...] = field(default=(), repr=False)
    """Other ways to the same outputs, which need features and spare earlier layers. The best comes first."""
    _int64: Int64Operator | None = field(default=None, repr=False)
    """That whose result this layer gives."""

    @property
    def info(self) -> WorkloadInfo:
        return WorkloadInfo(tuple(each.info for each in self.inputs), tuple(each.info for each in self.outputs))

    def _in_each_later_form(self) -> list["Node"]:
        return [Node(self.name, descriptor, inputs, self.outputs) for descriptor, inputs in self._later_forms]


@dataclass(frozen=True)
class Graph:
    """Each tensor is an input, a constant, or the output of one node."""

    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]
    nodes: tuple[Node, ...]
    """In an order in which they can run."""
    file: Path | None = None
    """The model that it was read from. A backend that reads that format should run the file itself."""

    def last_uses(self) -> dict[Node, list[Tensor]]:
        """For each node, the results that nothing needs once it has run."""
        last = {tensor: node for node in self.nodes for tensor in (*node.inputs, *node.outputs)}
        kept = {*self.inputs.values(), *self.outputs.values()}
        found: dict[Node, list[Tensor]] = {node: [] for node in self.nodes}
        for tensor, node in last.items():
            if tensor.data is None and tensor not in kept:
                found[node].append(tensor)
        return found


def constant(data: Array, info: TensorInfo | None = None) -> Tensor:
    """Without an info, the type follows from the array's, and nothing is scaled."""
    data = np.asarray(data, order="C")
    data_type = next((each for each in DataType if each.dtype == data.dtype), None)
    if data_type is None:
        raise InvalidArgumentError(f"no layer takes a tensor of {data.dtype}")
    info = info or TensorInfo(data.shape, data_type)
    if misfit := info.misfit(data):
        raise InvalidArgumentError(f"the data of {info} {misfit}")
    return Tensor(info, data)


def needed_nodes(nodes: Sequence[Node], outputs: Iterable[Tensor]) -> tuple[Node, ...]:
    needed, kept = set(outputs), []
    for node in reversed(nodes):
        if needed.intersection(node.outputs):
            kept.append(node)
            needed.update(node.inputs)
    return tuple(reversed(kept))
