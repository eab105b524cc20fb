"""The graph cases catch every wrong optimiser, and pass every right one."""

import re

import pytest
from known_faults import FAULTS, calls

import armnn_py as ann
from armnn_py.core.data_types import same_bits
from armnn_py.executing.execution import Execution
from armnn_py.judging.comparison import Tolerance
from armnn_py.judging.runner import judge
from armnn_py.specimens import correct_variants
from armnn_py.specimens.float32 import Float32Backend
from armnn_py.specimens.right import graph_algebra, graph_formulas, graph_products
from armnn_py.specimens.right.graph_memory import PlansMemory, SkipsRounding
from armnn_py.specimens.right.graphs import OptimisesEverything

WRONG = [fault for fault in FAULTS.values() if fault.takes_graphs]
RIGHT = [variant for variant in correct_variants() if variant.takes_graphs]
# Only to save time: the cases that are tried first.
LIKELY = {
    graph_products.FusesClamps: "Activation|ConvBatchNorm",
    graph_products.FoldsIntoWeights: "Affine|ConvBatchNorm|GemmScale|SharedWeights",
    graph_products.MergesProducts: "ProductPair|TransposedProduct",
    graph_algebra.SharesResults: "Twins",
    graph_algebra.SimplifiesArithmetic: "Neutral|ConstantChain|Reciprocal",
    graph_algebra.FoldsConstants: "FoldedIntegers",
    graph_algebra.JoinsMovements: "TransposePair|Twice",
    graph_formulas.FusesNormalizations: "-LayerNorm",
}


def on_path(specimen):
    """Neighbours are of one pattern, so they are taken in strides, which reach every pattern soon."""
    found = calls("Graph")
    return (case for start in range(16) for call, case in found[start::16] if specimen.applies(call))


def outputs(specimen, case):
    graph = case.graph
    return tuple(specimen().compile_graph(graph)([each.copy() for each in case.inputs[: len(graph.inputs)]]))


@pytest.mark.parametrize("fault", WRONG)
def test_a_wrong_optimiser_is_caught(fault):
    likely = next((words for base, words in LIKELY.items() if issubclass(fault, base)), "")
    cases = sorted(on_path(fault), key=lambda case: not re.search(likely, case.name))
    caught = next(case for case in cases if not ann.run_case(fault(), case).passed)
    ann.run_case(Float32Backend(), caught).assert_passed()


def test_right_optimisers_pass():
    """The one that has all the rules takes every case. The others take turns."""
    for index, (call, case) in enumerate(calls("Graph")):
        values = [each.value for each in case.expectations(ann.Conventions())]
        for variant in {OptimisesEverything, SkipsRounding, RIGHT[index % len(RIGHT)]}:
            if variant.applies(call) and not all(map(same_bits, found := outputs(variant, case), values)):
                judge(case, Execution([found]), variant.backend_id, ann.Conventions(), Tolerance.strict).assert_passed()


@pytest.mark.parametrize("variant", [each for each in RIGHT if each not in (PlansMemory, SkipsRounding)])
def test_a_right_optimiser_does_spare_layers(variant):
    counting = type("Counting", (variant,), {"schedule": lambda self, graph: len(graph.nodes)})()
    assert any(counting.compile_graph(case.graph) < len(case.descriptor.steps) for case in on_path(variant))


def test_the_right_memory_plan_shares_buffers_and_skipped_rounding_shows():
    plans = (PlansMemory().homes(case.graph) for case in on_path(PlansMemory))
    assert any(home is not tensor for plan in plans for tensor, home in plan.items())
    pairs = ((outputs(SkipsRounding, case), outputs(Float32Backend, case)) for case in on_path(SkipsRounding))
    assert any(not all(map(same_bits, *pair)) for pair in pairs)
