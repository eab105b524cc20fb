"""Both sides of backend-test's rule for a whole model: the room that it leaves a backend, and the faults that it sees.

python benchmarks/whole_models.py --backend OpenCL --backend OnnxRuntime MODEL[@SIZE]...
"""

import argparse
from bisect import bisect_left
from functools import partial
from pathlib import Path

import numpy as np

import armnn_py as ann
from armnn_py.backends.cpu_ref import CpuRef
from armnn_py.core.chain import Chain
from armnn_py.models.evaluations import Evaluations, stored
from armnn_py.models.forms import in_later_forms
from armnn_py.models.inputs import find_inputs
from armnn_py.models.judged_output import JudgedOutput
from armnn_py.reference.encoding import decode

SHARES = [factor * 10.0**power for power in range(-7, 0) for factor in (1, 3)]
WEIGHTED = ("Convolution2d", "DepthwiseConvolution2d", "FullyConnected", "BatchMatMul")


class Rule:
    """With all its evaluations, where the command stops at the first that allows enough."""

    def __init__(self, graph, inputs, conventions):
        evaluations = Evaluations(graph, inputs, lambda node: conventions, {})
        self.graph, self.expected, self.honest = graph, evaluations.expected, list(evaluations)

    def judge(self, outputs):
        judged = []
        for index, (name, tensor) in enumerate(self.graph.outputs.items()):
            judged.append(each := JudgedOutput(name, tensor.info, outputs[index], self.expected[index]))
            for honest in self.honest:
                each.allow_as_much_as(honest[index])
        return judged


def is_caught(rule, inputs, faulty, share):
    """Whether the reference fails if one layer's result is too large by this share."""
    chain, (tensor,) = Chain(rule.graph, CpuRef()), faulty.outputs

    def spoil(node, *times):
        if node is faulty:
            chain._write(tensor, stored(decode(chain.read(tensor), tensor.info) * (1 + share), tensor.info))

    return not all(each.is_right for each in rule.judge(chain.run(inputs, spoil)))


def smallest_faults(rule, inputs):
    """In the first, the middle and the last layer with weights."""
    nodes = [node for node in rule.graph.nodes if node.descriptor.layer_type in WEIGHTED]
    for node in (nodes[0], nodes[len(nodes) // 2], nodes[-1]):
        index = bisect_left(SHARES, True, key=partial(is_caught, rule, inputs, node))
        yield f"{SHARES[index]:.0e}" if index < len(SHARES) else "none"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", metavar="MODEL[@SIZE]")
    parser.add_argument("--backend", action="append", default=[])
    parser.add_argument("--no-faults", action="store_true")
    arguments = parser.parse_args()
    factories, are_right = list(map(ann.create_factory, arguments.backend)), True
    for model in arguments.models:
        path, _, size = model.partition("@")
        graph = ann.load_model(path, [tuple(map(int, size.split("x")))] if size else ())
        inputs, _ = find_inputs(graph)
        print(Path(path).name)
        for factory in factories:
            try:
                outputs = ann.run_graph(factory, graph, inputs)
            except ann.UnsupportedLayerError as reason:
                print(f"  {factory.backend_id}: {reason!s:.100}")
                continue
            judged = Rule(in_later_forms(graph, factory), inputs, factory.conventions).judge(outputs)
            margins = [each.allowed / each.distance if each.distance else np.inf for each in judged]
            worst = judged[np.argmin(margins)]
            print(f"  {factory.backend_id}: drifts {worst.distance:.2g}, may {worst.allowed:.2g}: x{min(margins):.3g}")
            are_right &= all(each.is_right for each in judged)
        if not arguments.no_faults:
            print("  smallest faults caught:", *smallest_faults(Rule(graph, inputs, ann.Conventions()), inputs))
    return 0 if are_right else 1


if __name__ == "__main__":
    raise SystemExit(main())
