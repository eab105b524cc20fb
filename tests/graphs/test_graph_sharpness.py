"""A graph's range is one value on exact data, rejects near misses, and says when it is too wide."""

import tracemalloc
from functools import partial

import numpy as np
import pytest
from written_graphs import gelu, given, layer_norm

import armnn_py as ann
from armnn_py.judging.record import Record
from armnn_py.reference.width import is_too_wide
from armnn_py.reports.summary import Summary
from armnn_py.specimens.float32 import Float32Backend

RELU = ann.ActivationDescriptor(function="ReLu")


@pytest.fixture
def random():
    return np.random.default_rng(0)


def open_elements(graph, **conventions):
    accepted = graph.expected(**conventions).accepted
    return (accepted.low != accepted.high) | accepted.unspecified


def too_wide(graph):
    return is_too_wide(graph.expected().accepted, graph.tensor.info)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_a_linear_chain_of_small_whole_numbers_has_one_value(random, dtype):
    x, first, bias, second = (random.integers(-2, 3, shape) for shape in ((9, 6), (6, 4), 4, (5, 8)))
    scale = 2.0 ** random.integers(-8, 8, 8)
    padded = ((given(x, dtype) @ first + bias) / 2).then(ann.PadDescriptor(pad_list=((0, 0), (0, 1)), pad_value=0.5))
    graph = (padded @ second).reduce("Sum", 0) * scale
    true = (np.pad((x @ first + bias) / 2, ((0, 0), (0, 1)), constant_values=0.5) @ second).sum(0) * scale
    assert not open_elements(graph).any()
    assert graph.share_accepted(true[np.newaxis]) == 1


def test_a_chain_is_open_only_where_its_terms_do_not_fit():
    large = np.array([1000, 4000])
    graph = given([1, 3], np.float16) + large - large
    assert open_elements(graph).tolist() == [False, True]


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("change", [{"axis": 0}, {"exponent": 4}, {"epsilon": 1e-2}])
def test_a_layer_norms_near_miss_falls_outside(random, dtype, change):
    norm = partial(layer_norm, given(random.standard_normal((16, 16)) / 8, dtype), np.arange(1, 17), 0.5)
    assert norm().share_accepted(norm(**change).expected().value) < 0.25


def test_other_near_misses_fall_outside(random):
    x, row = given(random.standard_normal((16, 16))), random.standard_normal(16)
    product = x @ random.standard_normal((16, 16))
    for right, wrong in (
        (gelu(x), gelu(x, 1.414)),
        (layer_norm(x * 0.1, row, 0), layer_norm(x * 0.1, row, 0, epsilon=1e-6)),
        (product + row, product + row[:, np.newaxis]),
        (product - x, x - product),
        (product.cast("Float16").cast("Float32"), product),
        (product.quantized(0.1).dequantized(), product),
    ):
        assert right.share_accepted(wrong.expected().value) < 0.1
        assert not too_wide(right)


def test_a_quantized_value_is_in_doubt_only_at_a_tie():
    thirds = (given([4.5, 4.4, 7.5, 6]) / 3).quantized(1.0)
    for graph in thirds, thirds.then(RELU), thirds.dequantized() * 2:
        assert open_elements(graph).tolist() == [True, False, True, False]
    assert not open_elements((given([3, 5]) * 0.5).quantized(1.0)).any()  # the declared rule decides an exact tie


def test_integer_rules_keep_their_one_answer_where_no_doubt_arrives():
    x, weights = (given([[4.5, 6], [3, 6]]) / 3).quantized(1.0), given([[1, 2], [3, 4]]).quantized(1.0)
    graph = x.then(ann.FullyConnectedDescriptor(), weights, to=["QAsymmS8", 2.0])
    assert open_elements(graph, integer_rules="TFLite").tolist() == [[True, True], [False, False]]


def test_a_choice_is_open_only_where_it_is_close():
    x = given([3, 6, 9]) / 3
    is_above = x.then(ann.ComparisonDescriptor(operation="Greater"), 2, to=["Boolean"])
    chosen = is_above.then(ann.SelectDescriptor(), given(10), given(20), to=["Float32"])
    assert open_elements(is_above).tolist() == open_elements(chosen).tolist() == [False, True, False]
    best = (given([[1, 5, 2], [5, 5, 1]]) / 3).then(ann.ArgMinMaxDescriptor(function="Max", axis=1), to=["Signed32"])
    assert (best.expected().accepted.low.tolist(), best.expected().accepted.high.tolist()) == ([1, 0], [1, 1])


def test_a_mask_does_not_blunt_a_softmax(random):
    for dtype in np.float32, np.float16:
        scores = given(random.standard_normal((8, 8)), dtype) * 0.3 + np.triu(np.full((8, 8), np.finfo(dtype).min), 1)
        assert not too_wide(scores.then(ann.SoftmaxDescriptor()))


def test_what_may_be_nan_or_either_infinity_is_unspecified():
    zero_and_one = given([3, 6]) / 3 - 1
    for graph in zero_and_one.unary("Sqrt"), given(1) / zero_and_one, zero_and_one.unary("Log").then(RELU):
        assert graph.expected().accepted.unspecified.tolist() == [True, False]


def test_a_layer_without_a_rule_is_exact_on_exact_inputs_alone():
    assert not open_elements((given([7, 8]) * 2).binary("Fmod", 3) + 1).any()
    assert ((given([7, 8]) / 3).binary("Fmod", 3) + 1).expected().accepted.unspecified.all()


def test_the_summary_names_a_graph_that_is_too_wide(random):
    graph, records = given(random.standard_normal((4, 64))), []
    for depth in range(1, 9):
        graph = (graph @ (random.standard_normal((64, 64)) / 6)).then(RELU)
        if depth in (2, 8):
            records.append(Record("Mine", "Graph", f"depth{depth}"))
            records[-1].fill(ann.run_case(Float32Backend(), graph.case))
    assert (
        "The accepted range is too wide to judge 1 graph, such as depth8." in Summary(records, [], "strict")._caveats()
    )


def test_memory_does_not_grow_with_the_depth():
    def peak(depth):
        graph = given(np.ones((100, 100)))
        for _ in range(depth):
            graph = graph + 0.1
        expected = graph.expected()
        tracemalloc.start()
        assert expected.accepted.contains(expected.value).all()
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    assert peak(30) < 1.5 * peak(4)
