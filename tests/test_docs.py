"""The code in the docs runs, and their links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from support import command, unsized_cases

import armnn_py as ann
from armnn_py.specimens.float32 import Float32Backend

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", ["acceptance", "backend-api", "buffers", "semantics", "workload-utils"])
def test_python_runs(page):
    page = f"reference/{page}.md"
    assert blocks(page, "python")
    for block in blocks(page, "python"):
        exec(block, names := {"__name__": "example"})
        for name in names:
            if name.startswith("test_"):
                names[name]()


def test_the_short_route_passes_and_fails_as_the_guide_says(tmp_path):
    source, arguments = blocks("backends.md", "python")[0], shlex.split(blocks("backends.md", "sh")[0])[1:]
    (tmp_path / "mine.py").write_text(source)
    assert command(tmp_path, *arguments).returncode == 0
    (tmp_path / "mine.py").write_text(re.sub(r".*isnan.*\n", "", source))
    assert "wrong only for NaN inputs" in command(tmp_path, *arguments).stdout


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_the_backend_of_low_bit_types_passes():
    exec(blocks("reference/types.md", "python")[0], names := {"__name__": "example"})
    cases = [case for case in unsized_cases("Cast", features=["Float8"]) if case.features]
    results = [ann.run_case(names["Mine"](), case) for case in cases]
    assert {result.passed for result in results if result.supported} == {True}


def test_the_full_route_passes(tmp_path):
    (tmp_path / "mine.py").write_text(blocks("reference/backend-api.md", "python")[1])
    cases = "ConvertBf16*", "Contract-ConvertBf16*", "Buffers-ConvertBf16*", "Contract-handles-*"
    done = command(tmp_path, "test", "--backend", "mine.py:Device", *(f"--case={each}" for each in cases))
    assert done.returncode == 0, done.stdout
    assert all("has not opted in" in reason for reason in re.findall(r"unsupported: (.*)", done.stdout))


def test_the_backend_that_takes_views_passes_and_fails_as_the_page_says(tmp_path):
    page = "reference/buffers.md"
    source, arguments = blocks(page, "python")[0], shlex.split(blocks(page, "sh")[0])[1:]
    (tmp_path / "mine.py").write_text(source)
    done = command(tmp_path, *arguments)
    assert (done.returncode, "8 passed" in done.stdout) == (0, True), done.stdout
    (tmp_path / "mine.py").write_text(source.replace("floor(x)", 'floor(x.ravel("K")).reshape(x.shape)'))
    assert blocks(page, "text")[0].splitlines()[0].rpartition(":")[0] in command(tmp_path, *arguments).stdout


def test_the_layers_of_ones_own_are_registered_and_hold_for_their_kernels(tmp_path):
    short, long = blocks("own-layer.md", "python")
    row_norm, with_cases = blocks("reference/register-layer.md", "python")
    classes = "".join(
        f"class {name}Descriptor(ann.Descriptor): input_types, keeps_type = [ann.DataType.{data_type}], True\n"
        for name, data_type in (("RunningTotal", "Float32"), ("Mine", "Signed32"))
    )
    kernels = """
class Kernels(ann.ArrayWorkloadFactory):
    @np.errstate(all="ignore")
    def run(self, d, inputs, info):
        if d.layer_type == "RowNorm":
            return [row_norm(d, *(each.astype("f4") for each in inputs)).astype(inputs[0].dtype)]
        return [inputs[0].cumsum(-1) if d.layer_type == "RunningTotal" else inputs[0] // 2]
"""
    (tmp_path / "mine.py").write_text(short + row_norm + classes + long + with_cases + kernels)
    layers = (f"--layer={name}" for name in ("RowNorm", "RunningTotal", "Mine"))
    done = command(tmp_path, "test", "--backend=mine.py:Kernels", "--in-process", *layers)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_guide_to_graphs_passes_and_fails_as_it_says(tmp_path, monkeypatch):
    (source, model), (_, replay, shrink, _) = blocks("graphs.md", "python"), blocks("graphs.md", "sh")
    (tmp_path / "twice.json").write_text(blocks("graphs.md", "json")[0])
    (tmp_path / "mine.py").write_text(source)
    assert command(tmp_path, *shlex.split(replay)[1:]).returncode == 0
    (tmp_path / "mine.py").write_text(re.sub(r".*nothing else.*\n", "", source))
    assert blocks("graphs.md", "text")[0] in command(tmp_path, *shlex.split(replay)[1:]).stdout
    assert "from 4 layers to 2" in command(tmp_path, *shlex.split(shrink)[1:]).stdout
    assert set(ann.load_cases(tmp_path / "twice.min.json")[0].graph.outputs) == {"sum", "relu"}
    monkeypatch.chdir(ROOT)
    exec(model, {"__name__": "example"})


def test_the_case_files_replay(tmp_path):
    for name, text in zip(("layer.json", "graph.json"), blocks("reference/case-files.md", "json"), strict=True):
        (tmp_path / name).write_text(text)
    assert command(tmp_path, "replay", "layer.json", "graph.json", "--backend", "CpuRef").returncode == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_example_of_ones_own_tests_lets_a_backend_decline_cases(monkeypatch):
    class Choosy(Float32Backend):
        def run(self, descriptor, inputs, info):
            if inputs[0].size % 3 == 0:
                raise ann.UnsupportedLayerError("not this length")
            return super().run(descriptor, inputs, info)

    monkeypatch.setattr(ann, "create_factory", lambda name: Choosy())
    exec(blocks("reference/backend-api.md", "python")[-1], names := {"__name__": "example"})
    names["test_fixed_cases"]()
    names["test_random_cases"]()
