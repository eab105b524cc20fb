"""The graph cases: that they stay, that each can fail, and that near misses are made as they claim to be."""

import numpy as np
import pytest
from hypothesis import given, settings
from test_catalogue import digest, pinned

import armnn_py as ann
from armnn_py.layer_tests import default_cases, strategies
from armnn_py.layer_tests.cases.graphs.builder import Builder
from armnn_py.layer_tests.cases.graphs.patterns import PATTERNS
from armnn_py.layer_tests.families import Dealt
from armnn_py.reference.width import is_too_wide


def test_graphs_are_unchanged_and_each_output_can_be_judged():
    cases, weak, digests = default_cases("Graph", features=ann.ALL_FEATURES), [], set()
    for case in cases:
        digests.add(digest(case))
        for expected, info in zip(case.expectations(ann.Conventions()), case.info.output_infos, strict=True):
            if expected.accepted.contains_zeros or is_too_wide(expected.accepted, info):
                weak.append(case.name)
    assert weak == []
    assert digests == pinned("Graph")
    assert len({case.name.lower() for case in cases}) == len(cases)
    assert default_cases("Graph", suite=1) == []


def built(miss):
    builder = Builder(Dealt("seed"), ann.DataType.Float32)
    results = builder.write(lambda g: (g.input(2) - g.weights((1,))).softmax(g.vary("axis", -1, 0)), miss)
    return builder, builder.sketch(results).case("case", "seed").graph


def test_a_dry_run_lists_the_near_misses():
    assert [*built("")[0].offered] == ["uneven", "fed1", "swapped0Sub", "axis_0", "shown0Sub", "shared0Sub"]


@pytest.mark.parametrize(
    ("miss", "differs"),
    [
        ("uneven", lambda graph: len({*graph.inputs["x0"].shape}) == 2),
        ("fed1", lambda graph: len(graph.inputs) == 2),
        ("swapped0Sub", lambda graph: graph.nodes[0].inputs[0].shape == (1,)),
        ("axis_0", lambda graph: graph.nodes[1].descriptor.axis == 0),
        ("shown0Sub", lambda graph: graph.nodes[0].outputs[0] in graph.outputs.values()),
        ("shared0Sub", lambda graph: sum(graph.nodes[0].outputs[0] in node.inputs for node in graph.nodes) == 2),
    ],
)
def test_a_near_miss_changes_only_its_own_thing(miss, differs):
    assert [word for word in ("", *built("")[0].offered) if differs(built(word)[1])] == [miss]


def test_every_pattern_has_near_misses():
    assert [each.name for each in PATTERNS if not each.fixed_misses] == []


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(strategies.cases("Graph"))
def test_drawn_graphs_are_valid(case):
    assert not case.features
    assert all(np.size(each) for each in case.inputs)
    ann.run_case(ann.create_factory("CpuRef"), case).assert_passed()
