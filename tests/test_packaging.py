"""The built package, away from this checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SOURCES = {"armnn_py": "armnn_py", "reference": "armnn_py/reference", "layer_tests": "armnn_py/layer_tests"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A wheel, built from the source distribution, and installed."""
    work = tmp_path_factory.mktemp("package")
    shutil.copytree(ROOT, work / "source", symlinks=True, ignore=shutil.ignore_patterns(".*", "*.egg-info", "build"))
    subprocess.run([sys.executable, "-m", "build", "-o", work, work / "source"], check=True, capture_output=True)
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", work / "site", *work.glob("*.whl")]
    subprocess.run(install, check=True, capture_output=True)
    return work / "site"


def test_the_wheel_holds_every_source_file_under_one_name(site):
    assert {path.name for path in site.iterdir() if not path.name.endswith(".dist-info")} == {"armnn_py", "bin"}
    for folder, installed in SOURCES.items():
        for parent, _, files in os.walk(ROOT / folder):
            if "__pycache__" not in parent:
                there = site / installed / Path(parent).relative_to(ROOT / folder)
                assert [file for file in files if not (there / file).exists()] == []


def test_an_authors_backend_beside_their_own_reference_py(site, tmp_path):
    (tmp_path / "reference.py").write_text("LOWEST = -float('inf')\n")
    source = (ROOT / "examples/max_pool.py").read_text().replace("-np.inf", "__import__('reference').LOWEST")
    (tmp_path / "mine.py").write_text(f"{source}\nassert ann.__file__.startswith({str(site)!r})\n")

    def run():
        program = [site / "bin/armnn-py", "test", "-k", "Pooling3d and Max-Float32", "--backend", "mine.py:MaxPool"]
        program.append("--max-bytes=100kB")
        environment = os.environ | {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.run(program, cwd=tmp_path, env=environment, capture_output=True, text=True)

    assert (done := run()).returncode == 0, done.stdout + done.stderr
    assert "warning" not in done.stdout
    (tmp_path / "reference.py").write_text("LOWEST = -3.4e38\n")
    assert "every wrong element is -3.4e+38" in (done := run()).stdout
    assert done.returncode == 1
