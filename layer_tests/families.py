"""Turns one function that sketches a case into a layer's fixed cases and its Hypothesis strategy.

The function makes every choice through a Picker. Dealt choices give the fixed cases, and drawn ones the fuzzing.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple, TypeVar

from armnn_py.core.data_types import Array
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.judging.case import Case
from armnn_py.layer_tests.cases import FuzzTarget, cases_for, dims, fuzz_targets_for
from armnn_py.layer_tests.data.drawn import seeds
from armnn_py.layer_tests.data.entropy import Dealer, Entropy

_T = TypeVar("_T")
FUZZ_EXAMPLES = 3


class Picker(ABC):
    @abstractmethod
    def __call__(self, topic: str, options: Sequence[_T]) -> _T:
        """One of the options. Over a kernel's fixed cases, those of one topic come up in turn."""

    @abstractmethod
    def between(self, low: int, high: int) -> int:
        """Both ends included."""

    def flag(self, topic: str) -> bool:
        return self(topic, (False, True))

    def among(self, topic: str, groups: Sequence[Sequence[_T]]) -> _T:
        """Any member of a group. It is the groups that come up in turn."""
        group = self(topic, groups)
        return group[self.between(0, len(group) - 1)]

    def many(self, options: Sequence[_T], count: int) -> list[_T]:
        return [options[self.between(0, len(options) - 1)] for _ in range(count)]

    def shuffled(self, items: Iterable[_T]) -> tuple[_T, ...]:
        left = list(items)
        return tuple(left.pop(self.between(0, last)) for last in reversed(range(len(left))))


class Dealt(Picker):
    def __init__(self, seed: str) -> None:
        self._dealer = Dealer(seed)
        self._decks: dict[tuple[str, int], Iterator[int]] = {}

    def __call__(self, topic: str, options: Sequence[_T]) -> _T:
        deck = self._decks.setdefault((topic, len(options)), self._dealer.deck(range(len(options))))
        return options[next(deck)]

    def between(self, low: int, high: int) -> int:
        return self._dealer.between(low, high)


class Drawn(Picker):
    """Hypothesis draws only a seed: it would favour the first option of every choice, and we shrink by ourselves."""

    def __init__(self, seed: str) -> None:
        self._dealer = Dealer(seed)

    def __call__(self, topic: str, options: Sequence[_T]) -> _T:
        return self._dealer.choice(options)

    def between(self, low: int, high: int) -> int:
        return self._dealer.between(low, high)


class Sketch(NamedTuple):
    descriptor: Descriptor
    inputs: Sequence[TensorInfo]
    outputs: Sequence[TensorInfo]
    data: Callable[[Entropy], Sequence[Array]]
    """Makes the inputs. It runs later, so it must not pick."""
    words: Sequence[object] = ()
    """What the id tells of this case, after the first input's shape. Empty ones are left out."""

    def case(self, name: str, seed: str, suite: int = 1) -> Case:
        info = WorkloadInfo(tuple(self.inputs), tuple(self.outputs))
        return Case(name, self.descriptor, info, lambda: self.data(Entropy(seed, may_repeat=suite > 1)), suite=suite)


_F = TypeVar("_F", bound=Callable[..., Sketch])


def family(
    *descriptors: type[Descriptor], cases: int | Callable[[], int], suite: int = 1, **choices: Iterable[Any]
) -> Callable[[_F], _F]:
    """Marks `sketch(pick, descriptor_class, data_type, **others)`, whose name goes into the ids.

    Each combination of `choices` is one kernel of a backend, and gets `cases` cases and a fuzz target.
    If counting them takes time, `cases` is a function.
    `data_type` is every input type of the layer, unless it is given.
    `suite` is the version that brought the family. All the cases of one kernel must need the same features.
    """

    def kernels(descriptor_class: type[Descriptor]) -> Iterator[tuple[str, dict[str, Any]]]:
        axes = {**choices, "data_type": choices.get("data_type", descriptor_class.input_types)}
        for values in product(*axes.values()):
            yield "-".join(map(str, [descriptor_class.layer_type, *values])), dict(zip(axes, values, strict=True))

    def register(sketch: _F) -> _F:
        @cases_for(*descriptors)
        def dealt(descriptor_class: type[Descriptor]) -> Iterator[Case]:
            for kernel, chosen in kernels(descriptor_class):
                pick = Dealt(stem := f"{kernel}-{sketch.__name__}")
                for number in range(cases() if callable(cases) else cases):
                    made = sketch(pick, descriptor_class, **chosen)
                    words = [stem, dims(made.inputs[0].shape), *filter(None, made.words), number]
                    yield made.case(name := "-".join(map(str, words)), name, suite)

        def drawn(name: str, descriptor_class: type[Descriptor], chosen: dict[str, Any], seed: str) -> Case:
            return sketch(Drawn(name + seed), descriptor_class, **chosen).case(name, name + seed, suite)

        @fuzz_targets_for(*descriptors)
        def targets(descriptor_class: type[Descriptor]) -> Iterator[FuzzTarget]:
            for kernel, chosen in kernels(descriptor_class):
                from_seed = partial(drawn, f"{kernel}-fuzz", descriptor_class, chosen)
                sample = from_seed("")
                name = "-".join([kernel, *sorted(sample.features), "fuzz"])
                types = chosen["data_type"], sample.info.output_infos[0].data_type
                strategy = seeds.map(from_seed)
                yield FuzzTarget(name, sample.layer_type, *types, strategy, FUZZ_EXAMPLES, (), suite, sample.features)

        return sketch

    return register
