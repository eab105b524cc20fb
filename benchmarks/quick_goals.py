"""What the quick subset must reach in one layer, and what else is worth reaching. See quick_subset.py.

A goal is any tuple. Its worth is in units of all the fast paths of one layer of a real model.
"""

from collections import Counter, defaultdict

import numpy as np
from fast_paths import cases_by_condition, described, drawn_paths

from armnn_py.core.conventions import operations_of
from armnn_py.core.data_types import DataType
from armnn_py.judging.measures import measures
from armnn_py.layer_tests.samples import kernel_of
from armnn_py.layers.weighted import WeightedDescriptor

SEED = "quick"  # fast_paths.py takes only numbers, so it measures on other draws
DRAWS = {False: 150, True: 50}
"""For each real layer, by whether they are the tightest."""
FILLS_A_VECTOR = 48
FEW_KERNELS = 12
TELLING_CLAUSES = "shapes", "turns", "sliced", "misaligned", "aliased"
HARD_DATA = "nonfinite", "nan", "inf", "hard", "hardvalues", "huge", "ties", "ends"
LIMITS = 2**8, 2**11, 2**15, 2**16, 2**21
WORTH = {
    "model's layer": 1,
    "architecture's layer": 0.2,
    "word": 0.4,
    "word in an operation": 0.15,
    "hard data in an operation": 0.2,
    "word in a type": 0.04,
    "setting": 0.8,  # shared among its values
    "extent": 0.15,
    "size in a kernel": 0.02,  # too little to pay for a case, so it decides between those of one kernel
    "clause": 0.15,
    "telling clause": 0.5,
    "state of weights": 5,
}
COMMONEST_TYPES = {DataType.Float32: 0.7, DataType.QAsymmS8: 0.25}
"""Many backends have no others, so a goal is worth this share again when a case in such a type reaches it."""
DEPLOYED = 2
"""Goals count so many times in the layers of which the suite's architectures are built."""


def elements(case):
    return max(case.info.input_infos[0].num_elements, case.info.output_infos[0].num_elements)


def required(cases, clauses):
    """Sets of ids. The subset has one of each set."""
    groups = defaultdict(list)
    for case in cases:
        groups[kernel_of(case)].append(case)
        if case.layer_type == "Graph":
            groups[case.name.split("-")[1]].append(case)  # its pattern
    for group in groups.values():
        first = min(case.suite for case in group)  # so that --suite thins no kernel out
        oldest = [case for case in group if case.suite == first]
        yield {case.name for case in [each for each in oldest if elements(each) >= FILLS_A_VECTOR] or oldest}
    cheap = "-support", "-invalid", "-unallocated", *["-reuse"] * (len(groups) <= FEW_KERNELS)  # that runs every kernel
    yield from ({clause.name} for clause in clauses if clause.name.endswith(cheap))


def of_case(case):
    """Each goal starts with the type in which it must be reached, or with None."""
    data_type = case.info.input_infos[0].data_type
    is_common = data_type in COMMONEST_TYPES and not case.features
    for goal in _in_any_type(case):
        yield from [(None, *goal), *[(data_type, *goal)] * is_common]
    yield from ((None, "word in a type", word, data_type) for word in _words(case))
    yield from ((None, "size in a kernel", kernel_of(case), least) for least in (256, 2048) if elements(case) >= least)


def _words(case):
    """The words of an id name the case's family, its kind of data and its form."""
    return [word for word in case.name.split("-")[1:] if word.replace("_", "").isalpha()]


def _in_any_type(case):
    operation = str(operations_of(case.descriptor)[:1])
    for word in _words(case):
        yield from (("word", word), ("word in an operation", word, operation))
        yield from [("hard data in an operation", word, operation)] * (word in HARD_DATA)
    extents, settings = measures(case.descriptor, case.info)
    yield from (("setting", name, value) for name, value in settings.items())
    for name, extent in extents.items():
        yield from (("extent", name, limit) for limit in LIMITS if extent >= limit)
        yield from [("extent", name, 1)] * (extent == 1)


def of_clause(clause, has_weights):
    name = clause.name.rpartition("-")[2]
    yield None, "clause", name
    if name in TELLING_CLAUSES:
        yield None, "telling clause", name
    if has_weights and name in ("constants", "shapes", "turns"):
        yield None, "state of weights", name


def paths_of(layers, worth):
    found = Counter()
    for _, kind, held in layers:
        for tightest, count in DRAWS.items() if len(held) >= 3 else ():
            for path in drawn_paths(kind, held, SEED, tightest, count):
                found[kind, path] += worth / sum(DRAWS.values())
    return found


def wanted(cases, clauses, real_layers):
    """Each goal's worth, and for each id the positions of the goals that it reaches."""
    has_weights = isinstance(cases[0].descriptor, WeightedDescriptor)
    goals = {case.name: of_case(case) for case in cases} | {each.name: of_clause(each, has_weights) for each in clauses}
    positions = {}
    reached = {name: [positions.setdefault(goal, len(positions)) for goal in set(each)] for name, each in goals.items()}
    values = Counter(goal[2] for goal in positions if goal[:2] == (None, "setting"))
    plain = [case for case in cases if not case.features]  # the forms that fast_paths.py knows
    deployed = sorted({described(case.descriptor, case.info) for case in plain if "-sized-model-" in case.name})
    weight = DEPLOYED if deployed else 1
    worths = [
        weight * WORTH[kind] * COMMONEST_TYPES.get(data_type, 1) / (max(values[name], 2) if kind == "setting" else 1)
        for data_type, kind, name, *_ in positions
    ]

    paths = paths_of(real_layers, WORTH["model's layer"]) + paths_of(deployed, WORTH["architecture's layer"])
    meeting = cases_by_condition(plain) if paths else {}
    for (kind, path), worth in paths.items():
        for name in set.intersection(*(meeting[kind, condition] for condition in path)):
            reached[name].append(len(worths))
        worths.append(worth)
    return np.array(worths), {name: np.array(each, np.intp) for name, each in reached.items()}
