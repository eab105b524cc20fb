"""A failing graph shrinks to the fewest layers."""

import numpy as np
from toy_graphs import ADD, MULTIPLY, NEGATE, RELU, SUBTRACT, LosesRelu, X, case_of, padded

import armnn_py as ann
from armnn_py.judging.shrinking import shrink
from armnn_py.judging.subgraphs import fewest_layers


def names(case):
    return [node.name for node in case.graph.nodes]


def test_a_wrong_fusion_is_found_although_an_output_would_switch_it_off():
    small = shrink(LosesRelu(), padded(3, 4))
    assert (names(small), list(small.graph.outputs), small.graph.file) == (["less", "b0"], ["b0"], None)
    assert not ann.run_case(LosesRelu(), small).passed


def test_a_long_graph_is_bisected_and_cut_at_the_reference_s_values():
    tried = []

    def fails(part):
        tried.append(len(names(part)))
        return {"less", "b0"} <= {*names(part)} and "less" not in part.graph.outputs

    small = fewest_layers(padded(199, 199), fails)  # the two lie on either side of the middle
    assert names(small) == ["less", "b0"]
    assert np.array_equal(small.inputs[0], -X)
    assert len(tried) < 40
    assert sum(tried) < 3 * 400


def test_layers_between_those_that_matter_are_bypassed():
    def fails(part):
        return {"first", "last"} <= {*names(part)} and len(part.graph.inputs) == len(part.graph.outputs) == 1

    steps = [("first", NEGATE, "x"), ("between", ADD, "first", X), ("last", RELU, "between")]
    assert names(fewest_layers(case_of(steps), fails)) == ["first", "last"]


def test_a_second_use_may_turn_into_an_output():
    def fails(part):
        graph = part.graph
        uses = [each for node in graph.nodes for each in node.inputs] + [*graph.outputs.values()]
        return "relu" in names(part) and uses.count(graph.nodes[0].outputs[0]) == 2

    steps = [("less", SUBTRACT, "x", X.T), ("relu", RELU, "less"), ("sum", ADD, "less", "relu")]
    small = fewest_layers(case_of(steps), fails)
    assert (names(small), set(small.graph.outputs)) == (["less", "relu"], {"less", "relu"})


def test_what_was_computed_from_constants_stays_a_constant():
    case = case_of([("weights", NEGATE, X), ("product", MULTIPLY, "x", "weights")])
    small = fewest_layers(case, lambda part: "product" in names(part))
    assert np.array_equal(small.graph.nodes[0].inputs[1].data, -X)


def test_outputs_that_do_not_matter_are_dropped():
    case = case_of([("one", NEGATE, "x"), ("two", RELU, "one"), ("three", RELU, "x")], ["one", "two", "three"])
    assert list(fewest_layers(case, lambda part: {"one", "two"} <= {*names(part)}).graph.outputs) == ["two"]
