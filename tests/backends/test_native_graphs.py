"""Whole graphs through the C interface, with the guide's library."""

import gc
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from support import ROOT

import armnn_py as ann
from armnn_py.backends.native.files import HEADER

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")

SOURCE, CASES = (
    re.findall(rf"```{kind}\n(.*?)```", (ROOT / "docs/graphs.md").read_text(), re.DOTALL)[0] for kind in ("c", "json")
)
STRICT = "-std=c99", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror", "-fvisibility=hidden"
LAST_LINE = "    return status;"


@pytest.fixture
def case(tmp_path):
    (tmp_path / "twice.json").write_text(CASES)
    return ann.load_cases(tmp_path / "twice.json")[0]


@pytest.fixture
def factory_of(tmp_path):
    def built(source):
        (tmp_path / "mine.c").write_text(source)
        arguments = "-shared", "-fPIC", "-I", HEADER.parent, "mine.c", "-o", "libmine.so"
        subprocess.run(["cc", *STRICT, *arguments], cwd=tmp_path, check=True)
        return ann.create_factory(str(tmp_path / "libmine.so"))

    return built


def test_the_guide_s_library_takes_whole_graphs(factory_of, case, capfd):
    factory = factory_of(SOURCE.replace("{ free(", '{ fputs("released", stderr); free('))
    ann.run_case(factory, case).assert_passed()
    gc.collect()
    assert capfd.readouterr().err == "released"

    graph = case.graph
    odd = [graph.outputs["y"], graph.inputs["x"], graph.nodes[1].inputs[1], graph.outputs["y"], *graph.nodes[1].outputs]
    outputs = ann.run_graph(factory, replace(graph, outputs=dict(zip("abcde", odd, strict=True))), case.inputs[:1])
    y = [6, -3, 14, -7]
    assert list(map(np.ndarray.tolist, outputs)) == [y, [1, -2, 3, -4], [1], y, [3, -3, 7, -7]]

    other = replace(graph.nodes[-1], descriptor=ann.SubtractionDescriptor())
    with pytest.raises(ann.UnsupportedLayerError, match="Subtraction: only Add and ReLu"):
        ann.run_graph(factory, replace(graph, nodes=(*graph.nodes[:-1], other)), case.inputs[:1])


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        ("((float *)graph->tensors[graph->outputs[0]].data)[4] = 0;", "up to 4 bytes after the end of output 0"),
        ("*(float *)graph->nodes[1].layer->inputs[1].data = 0;", "changed constant 0"),
        ("*(float *)graph->tensors[graph->inputs[0]].data = 0;", "changed input 0"),
        ('status = armnn_py_error(graph->nodes[2].layer, "no room");', "execute_graph failed: Activation: no room"),
        ('strcpy(graph->reason, "no plan"), status = ARMNN_PY_ERROR;', "execute_graph failed: no plan"),
        ('armnn_py_int(graph->nodes[0].layer, "axis");', "read the field 'axis', which ElementwiseBinary lacks"),
    ],
)
def test_a_slip_is_an_error(factory_of, case, slip, message):
    with pytest.raises(ann.BackendError, match=message):
        ann.run_case(factory_of(SOURCE.replace(LAST_LINE, f"    {slip}\n{LAST_LINE}")), case)


def test_a_declined_graph_is_not_run_as_a_chain(factory_of, case):
    result = ann.run_case(factory_of(SOURCE.replace("graph->state ? ARMNN_PY_OK", "graph->state ? 1")), case)
    assert result.headline == "unsupported: this graph is not implemented"


def test_a_library_of_the_first_header_gets_the_chain(factory_of, case):
    layers_only = SOURCE.partition("armnn_py_status armnn_py_prepare_graph")[0]
    first = layers_only.replace("<armnn_py.h>", f'"{ROOT / "tests/released/1/armnn_py.h"}"')
    ann.run_case(factory_of(first), case).assert_passed()


def test_a_runner_gets_the_chain(link_runner, tmp_path, case):
    (tmp_path / "mine.c").write_text(SOURCE.replace(LAST_LINE, "    return ARMNN_PY_ERROR;"))
    ann.run_case(ann.create_factory(link_runner(tmp_path / "mine", tmp_path / "mine.c")), case).assert_passed()
