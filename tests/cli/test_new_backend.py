"""`armnn-py new-backend`: what it writes installs, and passes."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from armnn_py.cli import main


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def new_backend(*arguments):
    return CliRunner().invoke(main, ["new-backend", *arguments])


def python(*arguments, **environment):
    done = subprocess.run([sys.executable, *arguments], env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("language", ["python", "c"])
def test_the_package_installs_and_passes(language, tmp_path):
    if language == "c" and not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    result = new_backend("My-NPU", "--language", language)
    assert result.exit_code == 0
    assert "pip install -e ./My-NPU" in result.output
    command = result.output.splitlines()[-1].strip()
    assert command in Path("My-NPU/README.md").read_text()

    # With no index, a dependency on armnn-py would fail here.
    python("-m", "pip", "install", "--no-index", "--no-build-isolation", "--target", "site", "./My-NPU")
    shutil.rmtree("My-NPU")
    arguments = [*command.split()[1:], "--case", "*-Max-Float32-*", "--case", "*-L2-Float32-*-global-*"]
    output = python("-m", "armnn_py", *arguments, "--max-bytes=1MB", PYTHONPATH=str(tmp_path / "site"))
    assert re.search(r"layer +My-NPU\n(.*\n)*Pooling2d +\d{3,} passed, \d+ unsupported", output)


@pytest.mark.parametrize(
    "name",
    ["", "3d", "a b", "../up", "a/b", 'a"b', "{{x}}", "a\n", "naïve", "a-", "a--b", "x" * 65, "cpuref", "GpuAcc"],
)
def test_a_bad_or_built_in_name_is_refused(name):
    result = new_backend(name)
    assert result.exit_code == 2
    assert re.fullmatch(r"error: .*(cannot name a backend|built-in).*\n", result.output)
    assert not any(Path().iterdir())


@pytest.mark.parametrize("occupant", ["Mine", "Mine/notes.txt"])
def test_nothing_is_overwritten(occupant):
    Path(occupant).parent.mkdir(exist_ok=True)
    Path(occupant).write_text("mine")
    result = new_backend("Mine")
    assert (result.exit_code, result.output) == (2, "error: Mine exists, and is not an empty folder\n")
    assert [path.read_text() for path in Path().rglob("*") if path.is_file()] == ["mine"]


def test_an_empty_folder_and_a_keyword_will_do():
    Path("class").mkdir()
    assert new_backend("class").exit_code == 0
    assert (
        python("-c", "import class_backend; print(class_backend.Factory().backend_id)", PYTHONPATH="class/src")
        == "class\n"
    )
