"""The quick subset: the ids of the checks that `--quick` runs. `benchmarks/quick_subset.py` chooses them.

In quick.txt, `[Layer]` starts a layer's ids. An id leaves out the words that it shares with the one above, but keeps
their hyphens. After an id come the specimens that it was seen to catch. The ids under `[Layer/samples]` do not
run by themselves: they are the further sized cases that the contract's checks may take as samples.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from armnn_py.core.features import checked_suite
from armnn_py.core.layer_type import LayerType
from armnn_py.core.sizes import DEFAULT_MAX_BYTES
from armnn_py.judging.case import Case
from armnn_py.layer_tests.cases import case_makers, generated_cases
from armnn_py.layer_tests.sizes import Sized
from armnn_py.layers import record_of

FILE = Path(__file__).with_name("quick.txt")
Subset = Mapping[str, Mapping[str, Sequence[str]]]
"""By layer, each id with the specimens that it catches."""


@cache
def subset() -> Subset:
    return parse(FILE.read_text("utf-8"))


def parse(text: str) -> Subset:
    found: dict[str, dict[str, list[str]]] = {}
    above: list[str] = []
    for entry, *specimens in filter(None, map(str.split, text.splitlines())):
        if entry.startswith("["):
            ids = found[entry.strip("[]")] = {}
        else:
            shared = len(entry) - len(entry.lstrip("-"))
            above = above[:shared] + entry[shared:].split("-")
            ids["-".join(above)] = specimens
    return found


def lines_of(chosen: Subset) -> Iterator[str]:
    for layer, ids in sorted(chosen.items()):
        yield f"[{layer}]"
        above: list[str] = []
        for name in sorted(ids):
            words = name.split("-")
            # The rest must start with a word, and `axis--1` has an empty one.
            shared = max(count for count, word in enumerate(words) if word and words[:count] == above[:count])
            yield " ".join(["-" * shared + "-".join(words[shared:]), *sorted(ids[name])])
            above = words


def listed_cases(layer: LayerType, suite: int | None = None, max_bytes: int = DEFAULT_MAX_BYTES) -> list[Case]:
    """As `generated_cases`, without the sized ones that the file lacks. Those take most of the time to list."""
    if layer not in subset():
        return generated_cases(layer, suite, max_bytes)
    last = checked_suite(suite)
    return [case for case in _listed(layer) if case.suite <= last and case.info.num_bytes <= max_bytes]


@cache
def _listed(layer: LayerType) -> list[Case]:
    kind, ids = record_of(layer).descriptor_class, {*subset()[layer], *subset().get(f"{layer}/samples", ())}
    made = (maker.cases(ids) if isinstance(maker, Sized) else maker(kind) for maker in case_makers(layer))
    return list({case.name: case for cases in made for case in cases}.values())
