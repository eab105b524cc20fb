import re

from support import command, write_backend
from toy_converters import read

FOUR = "--layer=ConvertFp32ToBf16", "--case=*-[1248]-mixed"
WRONG_AT_FOUR = """
def run(self, descriptor, inputs, info):
    with open("sizes", "a") as file: print(inputs[0].size, file=file)
    return [-each if each.size == 4 else each for each in super().run(descriptor, inputs, info)]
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
    for workers in ("0", "1"):
        output, again, order = run(tmp_path, "-n", workers)
        assert (order, again) == ("4128", report)
        shown = r"(?ms)^F\n_+ first failure: \S+-4-mixed\] _+$.*?^Mine: 4 of 4 elements are wrong.*?^\.\.\. +\[100%\]"
        assert re.search(shown, output), output
    output, _, order = run(tmp_path, "--update", "--known-failures=known.txt", "-x")
    assert (order[:3], "first failure" in output) == ("124", False)


def test_a_pass_out_of_turn_is_pointed_out(tmp_path):
    is_spoilt = "each.size == 4 and len(open('sizes').read().split()) > 2"  # by any case before it
    write_backend(tmp_path, WRONG_AT_FOUR.replace("each.size == 4", is_spoilt))
    run(tmp_path)
    done = command(tmp_path, "test", "--backend=mine.py:Mine", *FOUR)
    assert "Run again to check them in their turn." in done.stdout
    assert "Run again" not in run(tmp_path)[0]
