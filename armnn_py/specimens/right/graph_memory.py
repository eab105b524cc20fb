"""Backends that choose where a graph's intermediate tensors live, and in which type."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf

import numpy as np

from armnn_py.core.data_types import Array, DataType
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Graph, Node, Tensor
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.judging.graph_names import kind_of
from armnn_py.layers.cast import CASTS
from armnn_py.specimens.optimiser import Compiled, Optimiser, has
from armnn_py.specimens.right.steps import SIXTEEN_BIT_FLOATS


class PlansMemory(Optimiser, when=has()):
    """A Reshape is a view, elementwise layers work in place, and a result takes any buffer that is free again."""

    def schedule(self, graph: Graph) -> Compiled:
        homes = self.homes(graph)
        used = [*(each for node in graph.nodes for each in node.inputs), *graph.outputs.values()]
        constants = {each: each.data.copy() for each in used if each.data is not None}

        def run(inputs: Sequence[Array]) -> list[Array]:
            memory = constants | dict(zip(graph.inputs.values(), inputs, strict=True))
            for node in graph.nodes:
                for tensor in node.outputs:
                    home = memory.get(homes[tensor], np.empty(tensor.info.num_bytes, np.uint8))
                    place = home.reshape(-1).view(np.uint8)[: tensor.info.num_bytes]
                    memory[tensor] = place.view(tensor.info.data_type.dtype).reshape(tensor.shape)
                self.execute(node, [memory[each] for each in node.inputs], [memory[each] for each in node.outputs])
            return [memory[each].copy() for each in graph.outputs.values()]

        return run

    def execute(self, node: Node, inputs: list[Array], outputs: list[Array]) -> None:
        if not self.is_view(node):
            for output, result in zip(outputs, self.run(node.descriptor, inputs, node.info), strict=True):
                output[...] = result

    def homes(self, graph: Graph) -> dict[Tensor, Tensor]:
        """For each result, the tensor whose buffer it has: an earlier one, or itself."""
        homes: dict[Tensor, Tensor] = {}
        busy_until: dict[Tensor, float] = {}
        for tensor in (each for node in graph.nodes for each in node.inputs):
            if tensor.data is not None or tensor in graph.inputs.values():
                homes[tensor], busy_until[tensor] = tensor, self.given_until(graph, tensor)
        for now, node in enumerate(graph.nodes):
            for tensor in node.outputs:
                until = max(now, self.needed_until(graph, tensor))
                if self.is_view(node):
                    home = homes[node.inputs[0]]
                    until = self.shared_until(busy_until[home], until)
                else:
                    own = (homes[each] for each in node.inputs if self.works_in_place(node, each))
                    spent = [each for each in own if self.is_spent(busy_until[each], now)]
                    free = [each for each in busy_until if busy_until[each] < now and each not in graph.inputs.values()]
                    fitting = (each for each in spent + free if each.info.num_bytes >= tensor.info.num_bytes)
                    home = next(fitting, tensor)
                homes[tensor], busy_until[home] = home, until
        return homes

    def is_view(self, node: Node) -> bool:
        return kind_of(node.descriptor) == "Reshape"

    def works_in_place(self, node: Node, source: Tensor) -> bool:
        return node.descriptor._is_elementwise and (source.info,) == node.info.output_infos

    def is_spent(self, busy_until: float, now: int) -> bool:
        return busy_until <= now

    def given_until(self, graph: Graph, tensor: Tensor) -> float:
        return inf

    def needed_until(self, graph: Graph, tensor: Tensor) -> float:
        return inf if tensor in graph.outputs.values() else max(readings(graph, tensor), default=0)

    def shared_until(self, source: float, view: float) -> float:
        return max(source, view)


def readings(graph: Graph, tensor: Tensor) -> list[int]:
    return [index for index, node in enumerate(graph.nodes) if tensor in node.inputs]


class SkipsRounding(Optimiser, when=lambda call: any(each.data_type in SIXTEEN_BIT_FLOATS for each in call.inputs)):
    """Computes a graph of 16-bit floats in Float32. It rounds only the outputs, and where the graph says to convert."""

    def schedule(self, graph: Graph) -> Compiled:
        def run(inputs: Sequence[Array]) -> list[Array]:
            values = dict(zip(graph.inputs.values(), inputs, strict=True))

            def value(tensor: Tensor, info: TensorInfo) -> Array:
                with np.errstate(all="ignore"):
                    return (values[tensor] if tensor.data is None else tensor.data).astype(info.data_type.dtype)

            for node in graph.nodes:
                info = _widened(node).info
                results = self.run(node.descriptor, list(map(value, node.inputs, info.input_infos)), info)
                values.update(zip(node.outputs, results, strict=True))
            return [value(each, each.info) for each in graph.outputs.values()]

        return run


def _widened(node: Node) -> Node:
    def wide(tensor: Tensor) -> Tensor:
        is_narrow = tensor.info.data_type in SIXTEEN_BIT_FLOATS
        return Tensor(replace(tensor.info, data_type=DataType.Float32)) if is_narrow else tensor

    outputs = node.outputs if isinstance(node.descriptor, CASTS) else tuple(map(wide, node.outputs))
    wider = replace(node, inputs=tuple(map(wide, node.inputs)), outputs=outputs)
    try:
        node.descriptor.validate(wider.info)
    except InvalidArgumentError:
        return node
    return wider
