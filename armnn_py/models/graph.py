"""The builder through which every importer makes a graph."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from armnn_py.core.conventions import Conventions, IntegerRules
from armnn_py.core.data_types import Array, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.factory import WorkloadFactory
from armnn_py.core.graph import Form, Graph, Int64Operator, Node, Tensor, constant, needed_nodes
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.files import DEFAULT_MAX_ELEMENTS
from armnn_py.reference import evaluate

DeclaredShape = tuple[int | None, ...]
"""None stands for an extent that the model leaves open."""


class GraphBuilder:
    """Checks each layer, works out at once those whose inputs are all constant, and drops those that nothing needs."""

    def __init__(self, sizes: Sequence[Shape] = (), file: Path | None = None) -> None:
        self._sizes, self.file = sizes, file
        self.inputs: dict[str, Tensor] = {}
        self._nodes: dict[str, Node] = {}
        self.departure = ""

    def depart_from_file(self, how: str) -> None:
        """The format's own runtime would compute something else, so no backend is given the file itself."""
        self.departure = how

    def add_inputs(self, declared: Mapping[str, tuple[DeclaredShape, TensorInfo]]) -> dict[str, Tensor]:
        """All the model's inputs, each with an info whose type and quantization count.

        One size serves the first input and every other that is declared like it. An open batch is 1 by default.
        """
        shapes = [shape for shape, _ in declared.values()]
        if len(self._sizes) not in (0, len(shapes)) and not (len(self._sizes) == 1 and shapes):
            raise InvalidArgumentError(f"the model has {len(shapes)} inputs, but {len(self._sizes)} sizes are given")
        for index, (name, (shape, like)) in enumerate(declared.items()):
            if len(self._sizes) == len(shapes) or (self._sizes and shape == shapes[0]):
                size = self._sizes[index % len(self._sizes)]
                if shape and len(size) != len(shape):
                    raise InvalidArgumentError(f"input {name!r} is {_spelt(shape)}, so it cannot be {_spelt(size)}")
            elif None in shape[1:]:
                raise InvalidArgumentError(f"input {name!r} is {_spelt(shape)}: give its size")
            else:
                size = tuple(extent or 1 for extent in shape)
            self.inputs[name] = Tensor(within_limit(replace(like, shape=size)))
        return dict(self.inputs)

    def add(self, name: str, descriptor: Descriptor, *inputs: Tensor, like: TensorInfo | None = None) -> Tensor:
        """A layer with one output, whose type and quantization are those of `like`, or else of the first input."""
        return self.add_several(name, descriptor, inputs, [like] if like else ())[0]

    def add_several(
        self, name: str, descriptor: Descriptor, inputs: Sequence[Tensor], likes: Sequence[TensorInfo] = ()
    ) -> tuple[Tensor, ...]:
        shapes = descriptor.infer_output_shapes([each.shape for each in inputs])
        likes = likes or [inputs[0].info] * len(shapes)
        infos = [within_limit(replace(like, shape=shape)) for like, shape in zip(likes, shapes, strict=False)]
        node = Node(unused_name(name, self._nodes), descriptor, tuple(inputs), tuple(map(Tensor, infos)))
        descriptor.validate(node.info)

        known = [each.data for each in inputs if each.data is not None]
        if len(known) < len(inputs):
            self._nodes[node.name] = node
            return node.outputs
        return tuple(map(constant, reference_outputs(node, known), infos))

    def _last_if_it_gave(self, result: Tensor) -> Node | None:
        last = next(reversed(self._nodes.values()), None)
        return last if last and result in last.outputs else None

    def forms_of(self, result: Tensor) -> list[Form]:
        """If the last layer gave this, all its forms, the best first."""
        last = self._last_if_it_gave(result)
        return [*last._later_forms, (last.descriptor, last.inputs)] if last else []

    def offer(self, result: Tensor, *later_forms: Form) -> Tensor:
        """Other ways to what the last layer gave, for backends that take them. A constant needs none."""
        if last := self._last_if_it_gave(result):
            self._nodes[last.name] = last = replace(last, _later_forms=later_forms)
            for each in last._in_each_later_form():
                each.descriptor.validate(each.info)
        return result

    def stand_for_int64(
        self,
        result: Tensor,
        name: str,
        function: Callable[..., Array],
        operands: Sequence[Tensor],
        add_exact_layers: Callable[[], Tensor] | None = None,
    ) -> Tensor:
        """The last layer gave this through int32, so it is right only where the function gives the same."""
        if not (last := self._last_if_it_gave(result)):
            return result
        steps: tuple[Node, ...] = ()
        if add_exact_layers:  # they keep their names here, but nothing needs them, so `finish` drops them
            count, exact = len(self._nodes), add_exact_layers()
            if not (steps := needed_nodes([*self._nodes.values()][count:], [exact])):
                return exact
            steps = (*steps[:-1], replace(steps[-1], outputs=last.outputs))
        self._nodes[last.name] = replace(last, _int64=Int64Operator(name, function, tuple(operands), steps))
        return result

    def holds_positions(self, x: Tensor) -> bool:
        """Whether it comes from ArgMinMax, so that its values are small."""
        for node in reversed(self._nodes.values()):
            if x in node.outputs:
                if node.descriptor.layer_type != "Reshape":
                    return node.descriptor.layer_type == "ArgMinMax"
                (x,) = node.inputs
        return False

    def free_name_of(self, result: Tensor) -> None:
        """If the last layer gave this, call it `name:LayerType`, so that the next can have its name."""
        if last := self._last_if_it_gave(result):
            del self._nodes[last.name]
            name = unused_name(f"{last.name}:{last.descriptor.layer_type}", self._nodes)
            self._nodes[name] = replace(last, name=name)

    def finish(self, outputs: Mapping[str, Tensor]) -> Graph:
        if not outputs:
            raise InvalidArgumentError("the model has no output")
        nodes = needed_nodes([*self._nodes.values()], outputs.values())
        return Graph(self.inputs, dict(outputs), nodes, None if self.departure else self.file)


def reference_outputs(node: Node, inputs: Sequence[Array], rules: IntegerRules = IntegerRules.Real) -> list[Array]:
    node.descriptor.validate_values(inputs, node.info)
    return [each.value for each in evaluate(node.descriptor, inputs, node.info, Conventions(integer_rules=rules))]


def rules_for(node: Node, factory: WorkloadFactory, chosen: IntegerRules | None) -> IntegerRules:
    """Those by which the reference computes a layer beside this backend."""
    return chosen or factory.conventions.in_force(node.descriptor, node.info).integer_rules


def unused_name(name: str, taken: Container[str]) -> str:
    """Printable and on one line, since it comes from a file and goes to a terminal."""
    stem = "".join(letter if letter.isprintable() else "_" for letter in name) or "layer"
    found, number = stem, 1
    while found in taken:
        found = f"{stem}~{(number := number + 1)}"
    return found


def within_limit(info: TensorInfo) -> TensorInfo:
    if info.num_elements > DEFAULT_MAX_ELEMENTS:
        raise InvalidArgumentError(f"{info} has more than the limit of {DEFAULT_MAX_ELEMENTS} elements")
    return info


def _spelt(shape: DeclaredShape) -> str:
    return "x".join(str(extent or "?") for extent in shape)
