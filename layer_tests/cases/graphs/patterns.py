"""Turns a function that writes one pattern into cases: each of its forms as it usually is, and its near misses."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import Any, NamedTuple, TypeVar

from armnn_py.core.data_types import DataType
from armnn_py.core.graph_descriptor import GraphDescriptor
from armnn_py.layer_tests.cases.graphs.builder import Builder, Results, word_for
from armnn_py.layer_tests.families import Dealt, Picker, Sketch, family

_F = TypeVar("_F", bound=Callable[..., Results])
FLOATS = DataType.Float32, DataType.Float16
_COMMON_MISSES_EVERY = 15
_SHORT = 3


class Variant(NamedTuple):
    write: Callable[[Builder], Results]
    form: tuple[str, ...]
    miss: str = ""
    is_fixed: bool = True
    """Whether it is one of the fixed cases. Fuzzing takes the others too."""


@dataclass(frozen=True)
class Pattern:
    name: str
    usual: Sequence[Variant]
    data_type: DataType
    every: int

    @cached_property
    def misses(self) -> list[Variant]:
        """The first form has all of its own as fixed cases, and the later forms take turns."""
        found = []
        for turn, variant in enumerate(self.usual):
            (builder := Builder(Dealt(self.name), self.data_type)).write(variant.write)
            for index, (word, is_own) in enumerate(reversed(builder.offered.items())):
                if turn:
                    is_fixed = (index + turn) % (self.every if is_own else _COMMON_MISSES_EVERY) == 0
                else:  # in a long pattern, the intermediates are shown and shared in turn
                    is_fixed = is_own or len(builder.nodes) <= _SHORT or index % 4 in (0, 3)
                found.append(variant._replace(miss=word, is_fixed=is_fixed))
        return found

    @cached_property
    def fixed_misses(self) -> list[Variant]:
        return [each for each in self.misses if each.is_fixed]


PATTERNS: list[Pattern] = []


def pattern(types: Sequence[DataType] = FLOATS[:1], every: int = 2, **forms: Iterable[Any]) -> Callable[[_F], _F]:
    """Marks `write(builder, **form)`, whose name goes into the ids. Each combination of `forms` is one form.

    The near misses come only in the first of `types`, and one in `every` of them in each form after the first.
    """

    def register(write: _F) -> _F:
        variants = [
            Variant(partial(write, **dict(zip(forms, form, strict=True))), tuple(map(word_for, form)))
            for form in product(*forms.values())
        ]
        name = write.__name__.title().replace("_", "")
        PATTERNS.append(made := Pattern(name, variants, types[0], every))

        @family(GraphDescriptor, cases=len(variants), suite=2, pattern=[name], data_type=types)
        def usual(pick: Picker, _: object, pattern: str, data_type: DataType) -> Sketch:
            return _sketch(pick, variants, data_type)

        @family(GraphDescriptor, cases=lambda: len(made.fixed_misses), suite=2, pattern=[name], data_type=types[:1])
        def miss(pick: Picker, _: object, pattern: str, data_type: DataType) -> Sketch:
            return _sketch(pick, made.fixed_misses if isinstance(pick, Dealt) else made.misses, data_type)

        return write

    return register


def _sketch(pick: Picker, variants: Sequence[Variant], data_type: DataType) -> Sketch:
    variant, builder = pick("variant", variants), Builder(pick, data_type)
    return builder.sketch(builder.write(variant.write, variant.miss), [*variant.form, variant.miss])
