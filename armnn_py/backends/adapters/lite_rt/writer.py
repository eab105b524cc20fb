"""Writes a graph as a .tflite model, from the adapter's translations. It needs no runtime."""

from collections.abc import Sequence
from dataclasses import replace

from armnn_py.backends.adapters.lite_rt import (  # noqa: F401  (each registers its translations)
    TRANSLATIONS,
    conversions,
    detection,
    elementwise,
    indexing,
    lstm,
    normalization,
    pooling,
    rearranging,
    reduce,
    views,
    weighted,
)
from armnn_py.backends.adapters.lite_rt.lowering import lower
from armnn_py.backends.adapters.lite_rt.model import Model, Operator, translate
from armnn_py.backends.adapters.lite_rt.tensor import Tensor as View
from armnn_py.backends.adapters.model_files import blaming, port_names
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.graph import Graph, Tensor
from armnn_py.layers.select import SelectDescriptor


def write(graph: Graph) -> bytes:
    """Raises UnsupportedLayerError for a layer that has no spelling."""
    writer = _Writer()
    inputs = [writer.place(_view(each)) for each in graph.inputs.values()]
    for node in graph.nodes:
        with blaming(node):
            writer.add_several(node.descriptor, node.inputs, node.outputs)
    outputs: list[int] = []
    for tensor in graph.outputs.values():
        index = writer.find(view := _view(tensor))
        if tensor.data is not None or index in inputs + outputs:  # each output has a name and memory of its own
            index = writer.rearranged(index, "RESHAPE", view.shape, view)
        outputs.append(index)
    sides = zip(port_names(graph), (inputs, outputs), strict=True)
    return writer.model.serialized(*(dict(zip(*side, strict=True)) for side in sides))


def _view(tensor: Tensor) -> View:
    return replace(View.of(tensor.info, tensor.data), origin=tensor)


class _Writer:
    """An operator may want a tensor's axes in another order than the last one left them, and only then do they move."""

    def __init__(self) -> None:
        self.model = Model()
        self._indices: dict[tuple[object, ...], int] = {}
        self._as_made: dict[object, View] = {}

    def add(self, descriptor: Descriptor, *inputs: Tensor, output: Tensor | None = None) -> Tensor:
        """By default the output has the first input's type."""
        if output is None:
            (shape,) = descriptor.infer_output_shapes([each.shape for each in inputs])
            output = Tensor(replace(inputs[0].info, shape=shape))
        self.add_several(descriptor, inputs, [output])
        return output

    def add_several(self, descriptor: Descriptor, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> None:
        tensors = [*map(_view, inputs), *map(_view, outputs)]
        try:
            if isinstance(descriptor, SelectDescriptor):
                operator = Operator("SELECT_V2", tensors[:3], tensors[3:])
            else:
                operator = translate(descriptor, tensors)
        except UnsupportedLayerError:
            if len(outputs) > 1 or not lower(self.add, descriptor, inputs, outputs[0]):
                raise
            return
        if [each.origin for each in operator.outputs] != list(outputs) or operator.results:
            raise UnsupportedLayerError(f"{operator.name}'s outputs are not the layer's")
        sources = [self.find(each) if each else None for each in operator.inputs]
        self.model.add_operator(operator, sources, list(map(self.place, operator.outputs)))

    def place(self, view: View) -> int:
        self._as_made[view.origin] = view
        self._indices[view.origin, view.axes, view.shape] = index = self.model.add_tensor(view)
        return index

    def find(self, view: View) -> int:
        if view.origin is None:  # a parameter
            return self.model.add_tensor(view)
        if (key := (view.origin, view.axes, view.shape)) not in self._indices:
            self._indices[key] = self._moved(view) if view.data is None else self.model.add_tensor(view.constant())
        return self._indices[key]

    def _moved(self, view: View) -> int:
        made = self._as_made[view.origin]
        if view.axes == made.axes:
            return self.rearranged(self.find(made), "RESHAPE", view.shape, view)
        if view.shape != (unshaped := view.transposed(view.axes)).shape:
            return self.rearranged(self.find(unshaped), "RESHAPE", view.shape, view)
        order = [made.axes.index(axis) for axis in view.axes]
        return self.rearranged(self.find(made.transposed(made.axes)), "TRANSPOSE", order, view)

    def rearranged(self, index: int, name: str, parameter: Sequence[int], view: View) -> int:
        sources = [index, self.model.add_tensor(View.integers(parameter))]
        result = self.model.add_tensor(replace(view, data=None))
        self.model.add_operator(Operator(name, (), ()), sources, [result])
        return result
