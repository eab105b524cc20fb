"""ONNX's own node tests, through the importer and CpuRef. As a script, it tallies those that match a pattern."""

import sys
import warnings
from collections import Counter
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import onnx

import armnn_py as ann
from armnn_py.models.executor import Executor


class Outcome(NamedTuple):
    verdict: str
    """right, wrong or refused"""
    detail: str = ""
    layers: int = 0


def node_tests():
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        from onnx.backend.test.case.node import collect_testcases

        return {each.name.removeprefix("test_"): each for each in collect_testcases(None)}


def outcome(test, folder):
    """Right only if it is so both as plain layers and in CpuRef's later forms. Anything but a refusal is raised."""
    (given, expected), factory = test.data_sets[0], ann.create_factory("CpuRef")
    inputs = {each.name: _array(value) for each, value in zip(test.model.graph.input, given, strict=True)}
    try:
        graph = _with_fewest_constants(test.model, inputs, folder)
    except ann.InvalidArgumentError as error:
        return Outcome("refused", str(error).partition(": ")[2])
    fed = [np.asarray(inputs[name]) for name in graph.inputs]
    runs = [Executor(graph, factory).run(fed)]
    if any(node._later_forms for node in graph.nodes):
        runs.append(ann.run_graph(factory, graph, fed))
    for outputs in runs:
        for ours, theirs in zip(outputs, expected, strict=True):
            if found := _difference(ours, np.asarray(_array(theirs)), test):
                return Outcome("wrong", found)
    return Outcome("right", layers=len(graph.nodes))


def _array(value):
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def _loaded(model, constants, folder):
    copy = onnx.ModelProto.FromString(model.SerializeToString())
    copy.graph.initializer.extend(onnx.numpy_helper.from_array(np.asarray(x), name) for name, x in constants.items())
    (path := folder / "model.onnx").write_bytes(copy.SerializeToString())
    return ann.load_model(path)


def _asks_for_constants(error):
    return "must be constant" in str(error) or "it is empty" in str(error)


def _with_fewest_constants(model, inputs, folder):
    """The tests feed even axes and shapes. An input becomes an initializer only if the importer asks for that."""
    try:
        return _loaded(model, {}, folder)
    except ann.InvalidArgumentError as error:
        if not _asks_for_constants(error):
            raise
    needed = {name: x for name, x in inputs.items() if isinstance(x, np.ndarray | np.generic)}
    for name in list(needed):
        fewer = {other: x for other, x in needed.items() if other != name}
        try:
            _loaded(model, fewer, folder)
        except ann.InvalidArgumentError as error:
            if _asks_for_constants(error):
                continue
        needed = fewer
    return _loaded(model, needed, folder)


def _difference(ours, theirs, test):
    """By the rule of ONNX's runner, which allows bfloat16 two steps."""
    if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
        return f"{ours.dtype} {ours.shape} for {theirs.dtype} {theirs.shape}"
    if theirs.dtype.kind in "iub":
        agree = ours == theirs
    else:
        rtol = max(test.rtol, 2**-6) if theirs.dtype.name == "bfloat16" else test.rtol
        agree = np.isclose(ours.astype(float), theirs.astype(float), rtol, test.atol, equal_nan=True)
    return "" if np.all(agree) else f"{ours[~agree][:4]} for {theirs[~agree][:4]}"


if __name__ == "__main__":
    pattern, tally = (*sys.argv[1:], "*")[0], Counter()
    with TemporaryDirectory() as scratch:
        for name, test in node_tests().items():
            if fnmatch(name, pattern):
                verdict, detail, layers = outcome(test, Path(scratch))
                tally["right, with no layer" if verdict == "right" and not layers else verdict] += 1
                if detail:
                    print(f"{name}: {verdict}: {detail}")
    print(dict(tally))
