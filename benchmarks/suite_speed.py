"""Whole commands, against the time that pytest takes for 7,076 empty tests.

./dev python benchmarks/suite_speed.py [ROW...]
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from side_by_side import machine

from armnn_py.judging.description import table

ROOT = Path(__file__).parent.parent
PYTEST = sys.executable, "-m", "pytest"
ARMNN_PY = sys.executable, "-m", "armnn_py"
EMPTY_TESTS = (
    "import pytest\n\n\n@pytest.mark.parametrize('number', range(7076))\ndef test_nothing(number):\n    pass\n"
)
ROUNDS = 3


class Row(NamedTuple):
    command: tuple[str, ...]
    target: float
    status: int = 0
    is_first_run: bool = False
    """With no cache of cases or of compiled kernels."""


ROWS = {
    "second": Row((*PYTEST, "-k", "Pooling3d"), 4),
    "first": Row((*PYTEST, "-k", "Pooling3d"), 8, is_first_run=True),
    "crashing": Row((*ARMNN_PY, "test", "--layer", "Pooling3d", "--backend", "benchmarks/crashing.py:Crashing"), 8, 1),
    "quick": Row((*ARMNN_PY, "test", "--quick", "--backend", "OpenCL"), 10),
}


def seconds(command, folder, caches, status=0):
    environment = os.environ | {"XDG_CACHE_HOME": str(caches)}
    began = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != status:
        sys.exit(f"{done.stdout[-3000:]}{done.stderr}\n{' '.join(command)} gave status {done.returncode}.")
    return time.perf_counter() - began


def measure(name, scratch):
    row, caches, ours, empty = ROWS[name], scratch / "caches", [], []
    if not row.is_first_run:
        seconds(row.command, ROOT, caches, row.status)
    for _ in range(ROUNDS):
        if row.is_first_run:
            shutil.rmtree(caches, ignore_errors=True)
        ours.append(seconds(row.command, ROOT, caches, row.status))
        empty.append(seconds((*PYTEST, "-p", "no:logging", "test_empty.py"), scratch, caches))  # as ours
    ratios = sorted(one / other for one, other in zip(ours, empty, strict=True))
    return (
        name,
        f"{median(ours):.1f} s",
        f"{median(empty):.1f} s",
        f"{median(ratios):.1f} ({ratios[0]:.1f} to {ratios[-1]:.1f})",
        f"within {row.target:g}x: {'met' if median(ratios) <= row.target else 'MISSED'}",
    )


def main(*names):
    with TemporaryDirectory() as scratch:
        Path(scratch, "test_empty.py").write_text(EMPTY_TESTS)
        lines = [measure(name, Path(scratch)) for name in names or ROWS]
    print(*table(lines, ("row", "ours", "empty tests", "times as long", "target")), "", *machine(), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
