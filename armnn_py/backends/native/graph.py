"""A whole graph in a library that defines armnn_py_execute_graph."""

import weakref
from collections.abc import Sequence
from itertools import cycle

import numpy as np

from armnn_py.backends.native import abi
from armnn_py.backends.native.guards import GUARD_BYTES, CHandle, GuardedBuffer, require_in_bounds
from armnn_py.backends.native.library import Library
from armnn_py.core.data_types import Array, same_bits
from armnn_py.core.errors import BackendError, UnsupportedLayerError
from armnn_py.core.factory import WorkloadFactory, require_support
from armnn_py.core.graph import Graph, Tensor
from armnn_py.core.handles import MemoryManager
from armnn_py.core.packing import packed_size

_JUNK = 0x7B


class CGraph:
    def __init__(self, library: Library, factory: WorkloadFactory, graph: Graph) -> None:
        for node in graph.nodes:
            try:
                require_support(factory, node.descriptor, node.info)
            except UnsupportedLayerError as error:
                raise UnsupportedLayerError(f"{node.descriptor.layer_type}: {error}") from None
        self._library, self._graph, self._guard_bytes = library, graph, cycle(GUARD_BYTES)
        used = [each for node in graph.nodes for each in (*node.inputs, *node.outputs)]
        tensors = list(dict.fromkeys([*graph.inputs.values(), *used]))
        self._constants = {each: each.data for each in tensors if each.data is not None}
        # The library is spared an output that is listed twice, or is only an input or a constant.
        results = {each for node in graph.nodes for each in node.outputs}
        self._results = [each for each in dict.fromkeys(graph.outputs.values()) if each in results]
        self._struct = abi.graph_of(graph, tensors, self._results, factory.features)
        self._slots = dict(zip(tensors, self._struct.tensors[: len(tensors)], strict=True))
        sides = {"input": [*graph.inputs.values()], "constant": [*self._constants], "output": self._results}
        self._places = {each: (side, index) for side in sides for index, each in enumerate(sides[side])}
        self._handles = {each: CHandle(each.info, MemoryManager(GuardedBuffer)) for each in self._places}
        for handle in self._handles.values():
            handle.allocate()
        self._lend(self._constants)
        library.call_on_graph("armnn_py_prepare_graph", self._struct)
        weakref.finalize(self, _release, library, self._struct, self._handles)

    def _lend(self, arrays: dict[Tensor, Array]) -> None:
        for tensor, array in arrays.items():
            self._handles[tensor].write(array)
            self._slots[tensor].data = self._handles[tensor].buffer.address

    def __call__(self, inputs: Sequence[Array]) -> list[Array]:
        given, guard_bytes = dict(zip(self._graph.inputs.values(), inputs, strict=True)), next(self._guard_bytes)
        self._lend(given)
        for tensor in self._results:
            (buffer := self._handles[tensor].buffer).data.fill(_JUNK)
            self._slots[tensor].data = buffer.address
        for tensor, (side, _) in self._places.items():
            self._handles[tensor].buffer.arm(guard_bytes.get(side, guard_bytes["input"]), packed_size(tensor.info))
        try:
            self._library.call_on_graph("armnn_py_execute_graph", self._struct)
        finally:
            for tensor in (*given, *self._results):
                self._slots[tensor].data = None
        require_in_bounds(self._places.values(), (each.buffer.reach() for each in self._handles.values()))
        for tensor, array in (given | self._constants).items():
            if not same_bits(self._handles[tensor].read(), array):
                raise BackendError("the backend changed {} {}".format(*self._places[tensor]))
        outputs = self._graph.outputs.values()
        return [self._handles[each].read() if each in self._handles else np.array(each.data) for each in outputs]


def _release(library: Library, graph: abi.Graph, handles: object) -> None:
    """The handles are here to keep the constants' memory until then."""
    library.release_graph(graph)
