"""The generated cases and the Hypothesis strategies, one file per layer family.

An id starts with its layer's name and fixes the case, data included. Ids that were released stay.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar

from hypothesis.strategies import SearchStrategy, one_of

from armnn_py.core.data_types import DataType, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.discovery import modules_in
from armnn_py.core.features import checked_suite
from armnn_py.core.layer_type import LayerType
from armnn_py.core.sizes import DEFAULT_MAX_BYTES
from armnn_py.judging.case import Case
from armnn_py.layer_tests.invalid import InvalidLayer
from armnn_py.layers import Layer, Maker, record_of, registered

_G = TypeVar("_G", bound=Callable[..., Iterable[Any]])


@dataclass(frozen=True)
class FuzzTarget:
    """One kernel's worth of a layer's random cases."""

    name: str
    layer_type: LayerType
    input_type: DataType
    output_type: DataType
    strategy: SearchStrategy[Case]
    examples: int
    """How many the default run tries."""
    opt_in: tuple[str, ...] = ()
    suite: int = 1
    features: frozenset[str] = frozenset()


def _register(part: Callable[[Layer], list[Maker]], *descriptors: type[Descriptor]) -> Callable[[_G], _G]:
    def register(generator: _G) -> _G:
        for descriptor in descriptors:
            part(registered[descriptor.layer_type]).append(generator)
        return generator

    return register


def cases_for(*descriptors: type[Descriptor]) -> Callable[[_G], _G]:
    """Marks the function that yields a layer's cases, given its descriptor class."""
    return _register(lambda record: record.cases, *descriptors)


def fuzz_targets_for(*descriptors: type[Descriptor]) -> Callable[[_G], _G]:
    """Marks the function that yields a layer's fuzz targets, given its descriptor class."""
    return _register(lambda record: record.fuzz_targets, *descriptors)


def invalid_layers_for(*descriptors: type[Descriptor]) -> Callable[[_G], _G]:
    """Marks the function that yields what a layer must refuse, given its descriptor class."""
    return _register(lambda record: record.invalid_layers, *descriptors)


@cache
def _import_families() -> None:
    modules_in(__name__)


@cache
def _completed(record: Layer) -> Layer:
    from armnn_py.layer_tests.cases.examples import add_examples  # which uses the marks above

    _import_families()
    add_examples(record)
    return record


def _made(record: Layer, makers: Iterable[Maker]) -> list[Any]:
    return [each for maker in makers for each in maker(record.descriptor_class)]


@cache
def _all_cases(record: Layer) -> tuple[Case, ...]:
    return tuple({case.name: case for case in _made(record, _completed(record).cases)}.values())


def case_makers(layer: LayerType) -> list[Maker]:
    return _completed(record_of(layer)).cases


def generated_cases(layer: LayerType, suite: int | None = None, max_bytes: int = DEFAULT_MAX_BYTES) -> list[Case]:
    """With every feature. No tensor is built until a case runs."""
    last = checked_suite(suite)
    return [case for case in _all_cases(record_of(layer)) if case.suite <= last and case.info.num_bytes <= max_bytes]


def fuzz_targets(layer: LayerType, suite: int | None = None) -> list[FuzzTarget]:
    """The families that offer a target of the same name share it, unless that would change a released one's draws."""
    record, last = _completed(record_of(layer)), checked_suite(suite)
    by_name: dict[str, list[FuzzTarget]] = {}
    for target in sorted(_made(record, record.fuzz_targets), key=lambda each: each.suite):
        is_later = by_name.get(target.name, [target])[0].suite < target.suite
        name = f"{target.name.removesuffix('fuzz')}suite{target.suite}-fuzz" if is_later else target.name
        by_name.setdefault(name, []).append(target)
    return [
        replace(group[0], name=name, strategy=one_of([each.strategy for each in group]))
        for name, group in by_name.items()
        if group[0].suite <= last
    ]


def own_invalid_layers(layer: LayerType) -> list[InvalidLayer]:
    record = _completed(record_of(layer))
    return _made(record, record.invalid_layers)


def dims(shape: Shape) -> str:
    return "x".join(map(str, shape)) or "scalar"
