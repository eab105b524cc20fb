import os
import re

import pytest
from support import command, write_backend
from toy_converters import read

FOUR = "--layer=ConvertFp32ToBf16", "--case=*-[1248]-mixed"
WRONG_AT_FOUR = """
def run(self, descriptor, inputs, info):
    with open("sizes", "a") as file: print(inputs[0].size, file=file)
    return [-each if each.size == 4 else each for each in super().run(descriptor, inputs, info)]
"""
HAS_STATE = """
seen = ()
def run(self, descriptor, inputs, info):
    with open("sizes", "a") as file: print(size := inputs[0].size, file=file)
    is_wrong = IS_WRONG
    self.seen += (size,)
    return [-each if is_wrong else each for each in super().run(descriptor, inputs, info)]
"""


def run(folder, *arguments):
    """Gives the output, the report, and the sizes in the order of their first use."""
    done = command(folder, "test", "--backend=mine.py:Mine", *FOUR, "--report=r.json", *arguments)
    assert done.returncode == 1, done.stdout + done.stderr
    order = "".join(dict.fromkeys((folder / "sizes").read_text().split()))
    (folder / "sizes").unlink()
    return done.stdout, read(folder / "r.json"), order


def test_last_times_failure_runs_first_and_is_shown_before_the_rest(tmp_path):
    write_backend(tmp_path, WRONG_AT_FOUR)
    _, report, order = run(tmp_path)
    assert order == "1248"
    output, again, order = run(tmp_path)
    assert (order, again) == ("4128", report)
    shown = r"(?ms)^F\n_+ first failure: \S+-4-mixed\] _+$.*?^Mine: 4 of 4 elements are wrong.*?^\.\.\. +\[100%\]"
    assert re.search(shown, output), output
    output, _, order = run(tmp_path, "--update", "--known-failures=known.txt", "-x")
    assert (order[:3], "first failure" in output) == ("124", False)


@pytest.mark.parametrize("how", [[], ["--tb=no"]])
def test_a_ci_server_gets_each_message_once(tmp_path, how):
    write_backend(tmp_path, WRONG_AT_FOUR)
    done = command(tmp_path, "test", "--backend=mine.py:Mine", *FOUR, "-x", *how, env=os.environ | {"CI": "true"})
    assert done.stdout.count("repeat: armnn-py test") == 1, done.stdout


@pytest.mark.parametrize("how", [[], ["--in-process"], ["-n1"]])
def test_a_failure_that_needs_the_cases_before_it_fails_every_time(tmp_path, how):
    write_backend(tmp_path, HAS_STATE.replace("IS_WRONG", "size == 4 and 2 in self.seen"))
    assert run(tmp_path)[1] == run(tmp_path, *how)[1]


def test_a_failure_that_needs_a_new_backend_is_not_hidden_by_trying_another(tmp_path):
    write_backend(tmp_path, WRONG_AT_FOUR)
    run(tmp_path)
    write_backend(tmp_path, HAS_STATE.replace("IS_WRONG", "size == 1 and 4 not in self.seen"))
    assert re.search(r"FAILED \S+-1-mixed", run(tmp_path)[0])


def test_a_failure_that_comes_only_when_it_is_tried_first_stands(tmp_path):
    write_backend(tmp_path, WRONG_AT_FOUR)
    run(tmp_path)
    write_backend(tmp_path, HAS_STATE.replace("IS_WRONG", "size == 4 and not self.seen"))
    assert re.search(r"FAILED \S+-4-mixed", run(tmp_path)[0])


def test_ctrl_c_while_failures_are_tried_leaves_a_report_that_says_so(tmp_path):
    write_backend(tmp_path, WRONG_AT_FOUR)
    run(tmp_path)
    write_backend(tmp_path, "def run(self, *_):\n    os.kill(int(open('pid').read()), 2)\n    time.sleep(600)")
    (tmp_path / "conftest.py").write_text("import os, pathlib\npathlib.Path('pid').write_text(str(os.getpid()))")
    done = command(tmp_path, "test", "--backend=mine.py:Mine", *FOUR, "--report=r.json")
    assert (done.returncode, "stopped before its end" in done.stdout) == (1, True), done.stdout
    assert not read(tmp_path / "r.json")["succeeded"]
