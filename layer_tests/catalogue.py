"""All the deterministic cases, and the ways to select among them."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import translate

from armnn_py.core.discovery import modules_in
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.features import LATEST_SUITE, lacking
from armnn_py.core.layer_type import LayerType
from armnn_py.core.sizes import DEFAULT_MAX_BYTES, NO_LIMIT, parse_size
from armnn_py.judging.case import Case
from armnn_py.judging.sweep_blocks import named_sweeps
from armnn_py.layer_tests import quick
from armnn_py.layer_tests.cases import generated_cases
from armnn_py.layers import descriptor_classes, layer_named

Listing = Callable[..., list[Case]]
"""It takes what `generated_cases` takes."""


@dataclass(frozen=True)
class Selection:
    """What a suite's `subjects` is asked for. It may give more than fit the patterns."""

    layers: Sequence[LayerType]
    patterns: Collection[str] = ()
    sweeps: Sequence[str] = ()
    rounds: int = 0
    """Of further fuzzing."""
    seed: str = "0"
    suite: int = LATEST_SUITE
    is_quick: bool = False

    def __post_init__(self) -> None:
        if self.rounds < 0:
            raise InvalidArgumentError(f"the rounds of fuzzing cannot be {self.rounds}")
        if not re.fullmatch(r"[\w.-]{1,64}", self.seed, re.ASCII):  # it goes into the ids
            raise InvalidArgumentError(f"the seed must be up to 64 letters, digits or _.-, not {self.seed!r:.80}")

    @property
    def leading_layers(self) -> list[LayerType]:
        """Those whose name can start an id that fits a pattern. A generated id starts with its layer's."""
        heads = {re.split(r"[*?[]", pattern.lower())[0] for pattern in self.patterns} or {""}
        return [
            layer
            for layer in self.layers
            if any(f"{layer}-".lower().startswith(head[: len(layer) + 1]) for head in heads)
        ]

    def ids(self) -> Iterator[str]:
        for module in modules_in("armnn_py.layer_tests"):
            if hasattr(module, "subjects"):
                yield from (subject.name for subject in module.subjects(self))

    def require_matches(self) -> None:
        require_matches(self.patterns, self.ids(), "case of the quick subset" if self.is_quick else "case")

    def caveats(self) -> list[str]:
        if not self.is_quick:
            return []
        whole = ", ".join(layer for layer in self.layers if not self.is_thinned(layer))
        lines = [f"The quick subset has no entries for {whole}, and so leaves out none of those checks."] * bool(whole)
        return ["Only the quick subset ran: this is not a conformance result.", *lines]

    def is_thinned(self, layer: LayerType) -> bool:
        """A layer that the quick subset does not know, such as a user's, keeps all its checks."""
        return self.is_quick and layer in quick.subset()

    def keeps(self, layer: LayerType, name: str) -> bool:
        return not self.is_thinned(layer) or name in quick.subset()[layer]

    @property
    def listing(self) -> Listing:
        """It gives at least the cases that are kept, and the same samples for the contract whether quick or not."""
        return quick.listed_cases if self.is_quick else generated_cases

    def ids_for(self, patterns: Collection[str]) -> tuple[frozenset[str], frozenset[str]]:
        """A quick run has no time to list the other cases, so it judges only known failures that name one that ran."""
        return (frozenset(), _fuzzed(self.ids())) if self.is_quick else ids_for(patterns)


def default_cases(
    *layers: LayerType | str,
    features: Collection[str] = (),
    suite: int | None = None,
    max_bytes: int | str = DEFAULT_MAX_BYTES,
) -> list[Case]:
    """ArmNN's named cases and the generated ones, for these layers or for all. "Graph" gives the graphs.

    A case that needs a feature comes only if that is among `features`. With `suite`, no later version's case comes.
    Nor does one whose tensors together have more than `max_bytes`, which is a number or a size such as "64kB".
    """
    chosen, limit = chosen_layers(layers), parse_size(max_bytes)
    cases = [case for case in named_cases(chosen) if case.info.num_bytes <= limit]
    cases += [case for layer in chosen for case in generated_cases(layer, suite, limit)]
    return [case for case in cases if case.suite == 1 or not lacking(case.features, features)]


def every_case_of(layer: LayerType) -> list[Case]:
    return named_cases([layer]) + generated_cases(layer, None, NO_LIMIT)


def cases_named(name: str) -> list[Case]:
    """The one with this id in any letter case, whatever its size and features; or none."""
    every = chosen_layers((), with_graphs=True)
    layers = Selection(every, [name]).leading_layers
    cases = named_cases(every) + [case for layer in layers for case in generated_cases(layer, None, NO_LIMIT)]
    return [case for case in cases if case.name.lower() == name.lower()]


def chosen_layers(names: Iterable[str], with_graphs: bool = False) -> list[LayerType]:
    """With no names, all. Graph is then among them only if that is asked for."""
    return list(dict.fromkeys(map(layer_named, names))) or [*descriptor_classes(), *[LayerType.Graph] * with_graphs]


def chosen_sweeps(patterns: Iterable[str]) -> list[str]:
    chosen = []
    for pattern in patterns:
        if not (fitting := list(filter(id_matcher([pattern]).match, named_sweeps()))):
            raise InvalidArgumentError(
                f"no sweep fits {pattern!r:.80}; they are like Cast-Float32-to-BFloat16, from 32 bits or fewer"
            )
        chosen += fitting
    return list(dict.fromkeys(chosen))


def named_cases(layers: Collection[LayerType], kind: str = "CASES") -> list[Case]:
    found = (case for module in modules_in("armnn_py.layer_tests.named") for case in getattr(module, kind, ()))
    return [case for case in found if case.layer_type in layers]


def ids_for(patterns: Collection[str]) -> tuple[frozenset[str], frozenset[str]]:
    """The ids of a run with every sweep: those with fixed data, and those that are fuzzed.

    Listing them all takes seconds, so a layer's generated ids are left out if they can fit none of the patterns.
    """
    selection = Selection(chosen_layers((), with_graphs=True), patterns, list(named_sweeps()))
    ids = frozenset(selection.ids())
    return ids - (fuzzed := _fuzzed(ids)), fuzzed


def _fuzzed(ids: Iterable[str]) -> frozenset[str]:
    return frozenset(name for name in ids if name.endswith("-fuzz"))


def require_matches(patterns: Iterable[str], names: Iterable[str], noun: str = "case", option: str = "--case") -> None:
    """Each pattern must fit a name. A misspelt one would otherwise check less than was meant, and pass."""
    idle = {pattern: id_matcher([pattern]).match for pattern in patterns}
    for name in names if idle else ():
        if not (idle := {pattern: fits for pattern, fits in idle.items() if not fits(name)}):
            return
    if idle:
        raise InvalidArgumentError(f"no {noun} was selected by {', '.join(f'{option} {each!r:.200}' for each in idle)}")


def id_matcher(patterns: Iterable[str]) -> re.Pattern[str]:
    """Matches the whole ids that fit any of these shell-style patterns, in any letter case; with none, all."""
    return re.compile("|".join(map(translate, patterns)), re.IGNORECASE)
