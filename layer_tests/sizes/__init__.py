"""Turns one function that sketches a layer at any size into its cases at the sizes where kernels change path.

Their ids have the word `sized`, and then that of a family:

- `odd`: all extents are equal, or one is 1 while the others are many.
- `thin`: each extent in turn passes the limit of a narrow index.
- `long`: each passes the limit of a GPU's grid, which is 65,535 tiles.
- `bulk`: all extents are large together, as multiples of a tile and not.
- `paths`: together they meet the combinations of conditions by which kernels choose a path. See covering.py.
- `model`: the layers of architectures.py.
- `rows`: in layers that work along rows, each length for which a kernel may have a variant of its own.
- `sums`, or another that the sketch names: single cases.
"""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, cycle, product
from pathlib import Path
from typing import Any, TypeVar

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import FLOAT_TYPES, Array, DataLayout, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.judging.case import Case
from armnn_py.judging.measures import work
from armnn_py.layer_tests.cases import cases_for, dims
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.families import Sketch
from armnn_py.layer_tests.sizes.architectures import deployed
from armnn_py.layer_tests.sizes.sizer import NoSuchCase, Sizer
from armnn_py.reference import evaluate

_F = TypeVar("_F", bound=Callable[..., Sketch])
Answers = Mapping[str, Any]
_Plan = tuple[str, Sizer]

SUITE = 2
SEEDS = Path(__file__).with_name("seeds.json")
THIN_EXTENTS = (2**8 + 3, 2**11 + 5, 2**15 + 7, 2**16 + 9)
LONG_EXTENTS = (2**21 + 11, 2**23 + 13)
ONLY_FLOAT32 = (DataType.Float32,)
BY_WIDTH = (DataType.Float32, DataType.Float16, DataType.QAsymmS8, DataType.Signed64)
"""A type of each width, which is all that a kernel sees of the values that it only moves."""
MOVED_TYPES = (*BY_WIDTH, DataType.BFloat16, DataType.QAsymmU8)
"""Those, and the others in which models move values."""
_MOST_THIN, _MOST_BULKY = 5 * 2**20, 2**21
_SIDES = (1024, 768, 512, 384, 256, 128, 96, 64, 48, 32, 16)
_BEYOND = ((0, 0, 16, 0, 32, 0), (5, 3, 7, 13, 11, 1))
_FEW = ("batch", "axis0", "heads", "depth", "steps")
_PRODUCTS_AN_ELEMENT = 300
_TINY, _MOST_DRAWS = 64, 12
_MANY = (37, 29, 3, 2, 2, 2)
_RARE_TYPES = (DataType.QSymmS8, DataType.QSymmS16, DataType.Signed64, DataType.Boolean)
_ON_GPUS = (DataType.Float32, DataType.Float16)


@dataclass(frozen=True)
class Sized:
    """See `at_size`."""

    sketch: Callable[..., Sketch]
    descriptor_class: type[Descriptor]
    strength: int
    operations: Mapping[Any, int]
    foremost: Collection[DataType]
    longest: int
    thin: Sequence[Answers]
    odd: Sequence[Answers]
    named: Mapping[str, Sequence[Answers]]
    choices: Mapping[str, Sequence[Any]]

    def kernels(self) -> list[dict[str, Any]]:
        axes = {"data_type": self.descriptor_class.input_types, **self.choices}
        return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]

    def key(self, kernel: Answers) -> str:
        """Of the seeds that the kernel's `paths` come from."""
        return "-".join(filter(None, [self.descriptor_class.layer_type, kernel.get("layout")]))

    def draw(self, pick: Sizer, kernel: Answers) -> Sketch:
        operation = {"operation": pick.given["operation"]} if self.operations else {}
        return self.sketch(pick, self.descriptor_class, **kernel, **operation)

    def __call__(self, _: object) -> Iterator[Case]:
        return self.cases()

    def cases(self, ids: Collection[str] | None = None) -> Iterator[Case]:
        """With `ids`, only those. The start and the number of an id rule out nearly all others without a sketch."""
        kernels, limits = self.kernels(), {"thin": _MOST_THIN, "long": _MOST_THIN + 2 * self.longest}
        outlines = {each for name in ids or () for each in _outlines(name)}
        for kernel in kernels:
            is_first = kernel["data_type"] is kernels[0]["data_type"]
            thin = self._thin(kernel, self.thin, THIN_EXTENTS if is_first else THIN_EXTENTS[-1:])
            if is_first and self.strength > 1:
                thin = chain(thin, self._thin(kernel, self._in_other_ranks(kernel), THIN_EXTENTS[-1:]))
            long = self._long(kernel) if self.strength > 1 and kernel["data_type"] in _ON_GPUS else ()
            bulk = self._bulk(kernel) if self.strength > 1 or (self.strength and is_first) else ()
            chosen = _joined(*(f"to-{value}" if name == "to" else value for name, value in kernel.items()))
            if ids is not None and not any(f"-{chosen}-sized-bulk-" in name for name in ids):
                bulk = ()  # even planning these takes many sketches
            plans = self._odd(kernel), thin, long, bulk, self._paths(kernel), self._named(kernel)
            for index, (family, pick) in chain(*map(enumerate, plans)):
                stem = _joined(self.descriptor_class.layer_type, pick.given["operation"], chosen, "sized", family)
                # A case that two layouts of an architecture share has no number, and so comes once.
                number = str(index) if pick.variety != 1 else ""
                if ids is not None and (stem, number) not in outlines:
                    continue
                with suppress(NoSuchCase):
                    case = self._case(stem, number, self.draw(pick, kernel))
                    is_wanted = ids is None or case.name in ids
                    if is_wanted and (family not in limits or cost(case.descriptor, case.info) <= limits[family]):
                        yield case

    def _case(self, stem: str, number: str, made: Sketch) -> Case:
        name = _joined(stem, dims(made.inputs[0].shape), *made.words, number)
        is_tiny = min(made.inputs[0].num_elements, made.outputs[0].num_elements) <= _TINY
        return (made._replace(data=partial(_not_all_zeros, made)) if is_tiny else made).case(name, name, SUITE)

    def _probed(self, answers: Answers, kernel: Answers) -> Sizer:
        """It has collected what the sketch asks for."""
        probe = Sizer("", {"operation": next(iter(self.operations), None), **answers}, 1, lambda _: 4)
        with suppress(NoSuchCase):
            self.draw(probe, kernel)
        return probe

    def _variants(self, variants: Sequence[Answers], kernel: Answers) -> list[tuple[Answers, dict[str, int]]]:
        return [(answers, self._probed(answers, kernel).asked) for answers in variants]

    def _in_other_ranks(self, kernel: Answers) -> list[Answers]:
        first = self.thin[0]
        probe = self._probed(first, kernel)
        taken = first.get("rank", sum(name.startswith("axis") for name in probe.asked))
        return [{**first, "rank": rank} for rank in sorted(probe.ranks - {1, taken})]

    def _planned(self, seed: str, answers: Answers, extents: Mapping[str, int], operations: Iterator[Any]) -> Sizer:
        return Sizer(seed, {"operation": next(operations), **answers}, 3, lambda name: extents.get(name, 1))

    def _in_turn(self, kernel: Answers) -> Iterator[Any]:
        """The operations. Each kernel starts at another."""
        pick = Sizer(str(list(map(str, kernel.values()))))
        return cycle(pick.shuffled(self.operations) or [None])

    def _odd(self, kernel: Answers) -> Iterator[_Plan]:
        operations = self._in_turn(kernel)
        for answers, names in self._variants(self.odd, kernel):
            tried = [dict.fromkeys(names, 4), dict.fromkeys(list(names)[1:], 6)]
            for name in names:
                others = Sizer(name).shuffled(each for each in names if each != name)
                tried.append({each: min(extent, names[each]) for each, extent in zip(others, _MANY, strict=False)})
            for index, extents in enumerate(tried):
                yield "odd", self._planned(f"{kernel['data_type']} {index}", answers, extents, operations)

    def _thin(self, kernel: Answers, variants: Sequence[Answers], lengths: Sequence[int]) -> Iterator[_Plan]:
        operations = self._in_turn(kernel)
        for answers, names in self._variants(variants, kernel):
            for (name, longest), length in product(names.items(), lengths):
                length = max((each for each in THIN_EXTENTS if each <= min(length, longest)), default=longest)
                seed = f"{kernel['data_type']} {name} {length}"
                others = Sizer(seed).shuffled(each for each in names if each != name)
                extents = dict(zip(others, (2, 3) if length < 2**15 else (2,), strict=False)) | {name: length}
                yield "thin", self._planned(seed, answers, extents, operations)

    def _long(self, kernel: Answers) -> Iterator[_Plan]:
        operations = self._in_turn(kernel)
        as_matrix = [each for each in self._in_other_ranks(kernel) if each["rank"] == 2]
        ((answers, names),) = self._variants(as_matrix or self.thin[:1], kernel)
        for index, (name, longest) in enumerate(names.items()):
            length = LONG_EXTENTS[0] if index else self.longest
            extents = dict.fromkeys(names, 2 if len(names) == 2 and length == LONG_EXTENTS[0] else 1) | {name: length}
            if length <= longest:
                yield "long", self._planned(f"{kernel['data_type']} {name}", answers, extents, operations)

    def _bulk(self, kernel: Answers) -> Iterator[_Plan]:
        operations = self._in_turn(kernel)
        for (answers, names), more in product(self._variants(self.thin, kernel), _BEYOND):
            seed, operation = f"{kernel['data_type']} {more}", [next(operations)]
            for side in _SIDES:
                extents = {name: min(side + more[index], names[name]) for index, name in enumerate(names)}
                few = {name: 2 + (more[0] > 0) for name in names if name in _FEW and len(names) > 2}
                pick = self._planned(seed, answers, extents | few, iter(operation))
                with suppress(InvalidArgumentError):  # an extent may be past every limit
                    made = self.draw(pick, kernel)
                    info = WorkloadInfo(tuple(made.inputs), tuple(made.outputs))
                    if cost(made.descriptor, info) <= _MOST_BULKY:
                        yield "bulk", pick
                        break

    def _paths(self, kernel: Answers) -> Iterator[_Plan]:
        data_type, strength = kernel["data_type"], self.strength
        if data_type not in self.foremost:
            strength -= 1 + (data_type in _RARE_TYPES)
        elif data_type.is_quantized and kernel.get("layout") in (DataLayout.NCHW, DataLayout.NCDHW):
            strength -= 1
        for operation, less in (self.operations or {None: 0}).items():
            if strength - less > 1:
                for seed in chain(*_seeds().get(self.key(kernel), ())[: strength - less - 1]):
                    yield "paths", Sizer(f"{self.key(kernel)} {seed}", {"operation": operation})

    def _named(self, kernel: Answers) -> Iterator[_Plan]:
        found = deployed(self.descriptor_class.layer_type, kernel["data_type"], kernel.get("layout"))
        named = ((name, answers) for name, listed in self.named.items() for answers in listed)
        for family, answers in chain(((f"model-{name}", answers) for name, answers in found), named):
            operation = next((each for each in self.operations if each == answers.get("operation", each)), None)
            is_meant = kernel["data_type"] in answers.get("types", DataType)
            is_meant &= answers.get("to") in (None, kernel.get("to"))
            if is_meant and (operation or not self.operations):
                yield family, Sizer(family, {**answers, "operation": operation}, 1, lambda _: 1)


def _joined(*words: object) -> str:
    return "-".join(map(str, filter(None, words)))


def _outlines(name: str) -> Iterator[tuple[str, str]]:
    """The stems and numbers that a sized case of this id may have."""
    head, sized, tail = name.partition("-sized-")
    words = tail.split("-") if sized else []
    stems = [head + sized + "-".join(words[:count]) for count in range(1, len(words))]
    return product(stems, ["", *words[-1:]])


def _not_all_zeros(made: Sketch, entropy: Entropy) -> Sequence[Array]:
    """A few values can all be 0 by chance, and the data is then drawn again."""
    info = WorkloadInfo(tuple(made.inputs), tuple(made.outputs))
    for _ in range(_MOST_DRAWS):
        inputs = made.data(entropy)
        if any(each.value.any() for each in evaluate(made.descriptor, inputs, info, Conventions())):
            break
    return inputs


def each_row_length(**answers: Any) -> list[Answers]:
    """For the family `rows`. Between each two powers of two: just past the lower, a multiple of 8, and the upper."""
    lengths = (each for bits in range(4, 15) for each in (2**bits + 3, 2**bits * 3 // 2, 2**bits * 2))
    return [{"shape": (5 if each <= 2048 else 2, each), "types": FLOAT_TYPES, **answers} for each in lengths]


def is_sized(case: Case) -> bool:
    return "-sized-" in case.name


def cost(descriptor: Descriptor, info: WorkloadInfo) -> int:
    """Of checking a case: its elements, and one for every so many products."""
    elements = sum(each.num_elements for each in info.input_infos + info.output_infos)
    return elements + work(descriptor, info) // _PRODUCTS_AN_ELEMENT


every_sized: list[Sized] = []


@cache
def _seeds() -> dict[str, list[list[int]]]:
    found: dict[str, list[list[int]]] = json.loads(SEEDS.read_bytes())
    return found


def at_size(
    *descriptors: type[Descriptor],
    strength: int,
    operations: Mapping[Any, int] = {},
    foremost: Collection[DataType] = (DataType.Float32, DataType.QAsymmS8),
    longest: int = LONG_EXTENTS[0],
    thin: Sequence[Answers] = ({},),
    odd: Sequence[Answers] = (),
    named: Mapping[str, Sequence[Answers]] = {},
    **choices: Sequence[Any],
) -> Callable[[_F], _F]:
    """Marks `sketch(pick: Sizer, descriptor_class, data_type, **others)`. `choices` are as for `family`.

    In the `foremost` types, `paths` combine `strength` conditions. Other types get one fewer, and rare ones two.
    Below 2 there are no `paths`. At 1 only the first type has `bulk` cases, and at 0 none has.
    `operations` gives how many fewer each operation gets; the sketch is then passed one.
    `longest` is the first extent in the `long` cases, which only layers with `paths` have.
    `thin` and `odd` list answers, with each of which that family is made. `named` adds families of single cases.
    """

    def register(sketch: _F) -> _F:
        for each in descriptors:
            sized = Sized(sketch, each, strength, operations, foremost, longest, thin, odd or thin, named, choices)
            every_sized.append(sized)
            cases_for(each)(sized)
        return sketch

    return register
