"""Goes on past a gap, an operator that has no layers: to list them all, or to check the rest of the model."""

import struct
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from armnn_py.core.data_types import Array
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Graph, Tensor
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.models.graph import GraphBuilder, unused_name
from armnn_py.models.importers.lowering import known_values

# What following a damaged file's offsets and indices ends in.
SIGNS_OF_DAMAGE = (struct.error, ArithmeticError, LookupError, TypeError, ValueError, AttributeError)
Key = Any
"""What a format knows a tensor by: its name or its index."""


class Step(NamedTuple):
    """One operator of a model."""

    kind: str
    name: str
    reads: Sequence[Key]
    writes: Sequence[Key]
    translate: Callable[[], None] | None
    """It adds the layers and records the results. None stands for a kind of operator that is missing."""


class Results(NamedTuple):
    """Of one run of the whole model in its own runtime."""

    runtime: str
    tensor: Callable[[Key], Tensor]
    """As a constant. It raises InvalidArgumentError for what no layer takes."""


class Source(ABC):
    """A model's tensors, while it is being translated."""

    @abstractmethod
    def tensor(self, key: Key) -> Tensor: ...

    def is_constant(self, key: Key) -> bool:
        return self.tensor(key).data is not None

    def put(self, key: Key, tensor: Tensor) -> None:
        """Record what `declared` or `run` gave."""
        raise NotImplementedError

    def declared(self, step: Step) -> Mapping[Key, TensorInfo]:
        """Those of its results whose shape and type are known without running it."""
        return {}

    def run(self, inputs: Sequence[Array]) -> Results:
        raise InvalidArgumentError("only ONNX's and TFLite's runtimes can")


class MissingOperatorsError(InvalidArgumentError):
    """No runtime was asked to stand in for them."""


class Gap(NamedTuple):
    kind: str
    name: str
    reason: str
    """Why this form is refused. It is empty if the operator is missing altogether."""


@dataclass(frozen=True)
class Remainder:
    """A model without its gaps. What a gap reads is a further output, and what it gives is a further input."""

    graph: Graph
    inputs: list[Array]
    gaps: list[Gap]
    runtime: str
    departure: str
    """How the graph differs from what the file means to its own runtime, if it does."""

    @property
    def caveats(self) -> list[str]:
        if not self.gaps:
            return [f"The backend was given the layers and not the file: {self.departure}."] * bool(self.departure)
        return [
            *(
                f"Not checked, and computed by {self.runtime}: {kind} {name!r:.100} ({reason or 'not supported'})"
                for kind, name, reason in self.gaps
            ),
            "There is no verdict on the whole model, since not all of its operators could be given to the backend.",
        ]


class Gaps:
    """`feed` gives the arrays for a graph's inputs. With `falls_back`, the model's own runtime fills the gaps."""

    def __init__(
        self, builder: GraphBuilder, feed: Callable[[Graph], list[Array]] | None = None, falls_back: bool = False
    ) -> None:
        self._builder, self._feed, self._falls_back = builder, feed, falls_back
        self._gaps: list[Gap] = []
        self._unknown: set[Key] = set()
        """Results that no operator can be given: there is no tensor for them, or only a stand-in for a constant."""
        self._unknown_constants: set[Key] = set()
        self._unexamined = 0
        self._results: Results | None = None
        self._failure = ""
        self._supplied: dict[Tensor, tuple[str, Array]] = {}
        self._read: dict[Tensor, str] = {}

    def translate(self, steps: Iterable[Step], source: Source, outputs: Mapping[str, Key]) -> Graph:
        """Call this once the builder has the model's inputs."""
        for step in steps:
            if not self._translated(step):
                (self._supply if self._has_results(source) else self._stand_in)(step, source)
        tensors = {}
        for name, key in outputs.items():
            try:
                if key not in self._unknown:
                    tensors[name] = source.tensor(key)
            except InvalidArgumentError as error:
                self._gaps.append(Gap("output", name, str(error)))
        if not self._gaps:
            return self._builder.finish(tensors)
        if self._has_results(source):
            return self._without_gaps(tensors)
        if self._failure:
            raise InvalidArgumentError(f"{self._message()}. No runtime can stand in for them: {self._failure}")
        raise MissingOperatorsError(self._message())

    def remainder(self, graph: Graph) -> Remainder:
        """Of the graph that `translate` gave."""
        supplied = [self._supplied[each][1] for each in graph.inputs.values() if each in self._supplied]
        runtime = self._results.runtime if self._results else ""
        return Remainder(graph, [*self._fed, *supplied], self._gaps, runtime, self._builder.departure)

    def _translated(self, step: Step) -> bool:
        if not step.translate:
            self._gaps.append(Gap(step.kind, step.name, ""))
        elif self._unknown.isdisjoint(step.reads):
            try:
                step.translate()
                return True
            except InvalidArgumentError as error:
                self._gaps.append(Gap(step.kind, step.name, str(error)))
            except SIGNS_OF_DAMAGE:
                if self._results or not self._gaps:  # otherwise a stand-in may be the cause
                    raise
                self._unexamined += 1
        elif self._results:
            self._gaps.append(Gap(step.kind, step.name, "it reads a result that no layer takes"))
        else:
            self._unexamined += 1
        return False

    def _gives_constants(self, step: Step, source: Source) -> bool:
        return all(
            key in self._unknown_constants or (key not in self._unknown and source.is_constant(key))
            for key in step.reads
        )

    def _stand_in(self, step: Step, source: Source) -> None:
        """Tensors without values will do to examine later operators, unless those would have been given constants."""
        declared: Mapping[Key, TensorInfo] = {}
        with suppress(*SIGNS_OF_DAMAGE, InvalidArgumentError):
            if self._gives_constants(step, source):
                self._unknown_constants.update(step.writes)
            declared = source.declared(step)
        self._unknown.update(step.writes)
        for key, info in declared.items():
            with suppress(InvalidArgumentError):
                source.put(key, Tensor(info))
                self._unknown -= {key} - self._unknown_constants

    @cached_property
    def _fed(self) -> list[Array]:
        assert self._feed
        return self._feed(Graph(self._builder.inputs, {}, ()))

    def _has_results(self, source: Source) -> bool:
        """If the runtime fails, the gaps are only listed."""
        if self._falls_back and not self._results and not self._failure:
            inputs = self._fed
            try:
                self._results = source.run(inputs)
            except InvalidArgumentError as error:
                self._failure = str(error)
        return self._results is not None

    def _supply(self, step: Step, source: Source) -> None:
        assert self._results
        is_constant = self._gives_constants(step, source)
        for key in step.reads:
            with suppress(InvalidArgumentError):
                if key not in self._unknown and not source.is_constant(key):
                    self._read.setdefault(source.tensor(key), f"{step.name}:input")
        for key in step.writes:
            try:
                tensor = self._results.tensor(key)
            except InvalidArgumentError:
                self._unknown.add(key)
                self._unknown_constants.update([key] * is_constant)
                continue
            if not is_constant:
                values, tensor = known_values(tensor, "result"), Tensor(tensor.info)
                self._supplied[tensor] = step.name, values
            source.put(key, tensor)

    def _without_gaps(self, outputs: Mapping[str, Tensor]) -> Graph:
        given = {*self._builder.inputs.values(), *self._supplied}
        wanted: dict[str, Tensor] = {}
        for name, tensor in (*outputs.items(), *((name, tensor) for tensor, name in self._read.items())):
            if tensor.data is None and tensor not in given and tensor not in wanted.values():
                wanted[unused_name(name, wanted)] = tensor
        if not wanted:
            raise InvalidArgumentError(f"{self._message()}. Nothing else is left to check")
        graph = self._builder.finish(wanted)
        inputs, used = dict(graph.inputs), {tensor for node in graph.nodes for tensor in node.inputs}
        for tensor, (name, _) in self._supplied.items():
            if tensor in used:
                inputs[unused_name(name, inputs)] = tensor
        return replace(graph, inputs=inputs, file=None)  # which holds another graph

    def _message(self) -> str:
        missing = sorted({f"{kind!a:.100}" for kind, _, reason in self._gaps if not reason})
        parts = [f"these operators are not supported: {', '.join(missing)}"] * bool(missing)
        alike = defaultdict(list)
        for kind, name, reason in self._gaps:
            if reason:
                alike[kind, reason].append(name)
        for (kind, reason), (name, *others) in alike.items():
            parts.append(f"{kind} {name!r:.100}{f' and {len(others)} more' * bool(others)}: {reason}")
        if self._unexamined:
            parts.append(f"the form of {self._unexamined} more could not be examined without those results")
        return "; ".join(parts)
