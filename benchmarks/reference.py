"""The reference against onnx.reference and PyTorch.

./dev python benchmarks/reference.py [pooling | convolution]
"""

import sys

import numpy as np
from side_by_side import Contender, accepted_by, as_fast, race, report, within

import armnn_py as ann
from armnn_py.layer_tests.timed_cases import sized_cases
from armnn_py.reference import evaluate


def reference(case, truth, with_range):
    """The reference cannot be its own judge, so a peer's result must be its value and lie in its range."""

    def run():
        (expected,) = evaluate(case.descriptor, case.inputs, case.info, ann.Conventions())
        return expected.value, expected.accepted if with_range else None

    def check(result):
        value, accepted = result
        return np.allclose(value, truth, rtol=2**-23, atol=1e-12) and (not with_range or accepted.contains(truth).all())

    return Contender("reference", run, check)


def pooling():
    import onnx
    from onnx.reference import ReferenceEvaluator

    cases = {case.name: case for case in sized_cases(ann.LayerType.Pooling3d)}
    for size, pad in ((3, 1), (2, 0)):
        first = cases[f"Pooling3d-Float32-Max-NCDHW-k{size}s2p{pad}-1x32x32x64x64"]
        last = cases[f"Pooling3d-Float32-Max-NDHWC-k{size}s2p{pad}-1x32x64x64x32"]
        last = ann.Case(last.name, last.descriptor, last.info, [np.moveaxis(first.inputs[0], 1, -1)])
        node = onnx.helper.make_node("MaxPool", ["x"], ["y"], kernel_shape=[size] * 3, strides=[2] * 3, pads=[pad] * 6)
        peer = _evaluating(ReferenceEvaluator(node), first)  # ONNX has channels first only
        truth = peer.run()
        for case, output in ((first, truth), (last, np.moveaxis(truth, 1, -1))):
            work = f"Pooling3d Max k{size} s2 pad {pad} {case.descriptor.data_layout}, with range"
            yield race(work, reference(case, output, with_range=True), [peer], as_fast(100), rounds=3)


def _evaluating(evaluator, case):
    feeds = {"x": case.inputs[0]}
    return Contender("onnx.reference", lambda: evaluator.run(None, feeds)[0], accepted_by(case))


def convolution():
    import torch

    cases = {case.name: case for case in sized_cases(ann.LayerType.Convolution2d)}
    case = cases["Convolution2d-Float32-NCHW-k3s1-to64-1x64x56x56"]
    operands, accepts = [torch.tensor(each, dtype=torch.float64) for each in case.inputs], accepted_by(case)
    peer = Contender(
        "PyTorch float64",
        lambda: torch.nn.functional.conv2d(*operands, padding=1),
        lambda output: accepts(output.float().numpy()),
    )
    truth = peer.run().float().numpy()
    for work, with_range in (("value", False), ("with range", True)):
        yield race(f"Convolution2d 3x3, {work}", reference(case, truth, with_range), [peer], within(3))


if __name__ == "__main__":
    chosen = [each for each in (pooling, convolution) if each.__name__ in sys.argv[1:] or not sys.argv[1:]]
    if len(chosen) < len(sys.argv[1:]):
        sys.exit(__doc__)
    report(row for each in chosen for row in each())
