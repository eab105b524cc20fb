"""A backend that keeps crashing is stopped, and what it was spared proves nothing."""

import json

import pytest
from support import command
from toy_converters import assert_refused, backend, cli, read, write_cases

import armnn_py as ann
from armnn_py.backends.registry import find_backend
from armnn_py.core.errors import ConnectionLostError
from armnn_py.judging.record import CONTRACT, Record
from armnn_py.running.run import Run
from armnn_py.running.shards import Shard, fingerprint
from armnn_py.system.last_words import ending, silence

SEGFAULT, ABORT, EXIT = (ann.BackendError(f"the backend {ending(each)}") for each in (-11, -6, 0))
HANG = ann.BackendError(f"the backend {silence(0.5)}")
TOY = backend("Right").removeprefix("--backend=")


def check(run, case, error=None, layer="Cast", data_type="Float32"):
    def act(factory):
        if error:
            raise error

    run.check(find_backend(TOY), record := Record("Toy", layer, case, traits={"input": data_type}), act)
    return record


def checks(run, errors):
    return [check(run, f"case{number}", error) for number, error in enumerate(errors)]


def new_run(max_crashes=2, **settings):
    return Run([TOY], in_process=True, max_crashes=max_crashes, **settings)


@pytest.mark.parametrize(
    ("most", "errors", "ran"),
    [
        (2, [SEGFAULT, None, SEGFAULT, None, SEGFAULT], 3),
        (2, [SEGFAULT, ABORT, EXIT, EXIT, None], 4),
        (2, [ConnectionLostError("the board was reset")] * 3, 2),
        (2, [ann.BackendUnavailableError("the device is gone")] * 3, 2),
        (2, [ZeroDivisionError("an exception costs no restart")] * 3, 3),
        (10, [HANG] * 3, 2),
        (0, [SEGFAULT] * 12, 12),
    ],
)
def test_like_crashes_stop_the_rest(most, errors, ran):
    records = checks(new_run(most), errors)
    assert [each.outcome == "not_run" for each in records] == [False] * ran + [True] * (len(errors) - ran)


def test_other_layers_and_types_go_on():
    checks(run := new_run(), [SEGFAULT] * 2)
    for name in ("reuse", "invalid"):
        check(run, f"Contract-Floor-{name}", SEGFAULT, CONTRACT)
    others = [check(run, "a", layer="Floor"), check(run, "b", data_type="Float16")]
    others += [check(run, name, layer=CONTRACT) for name in ("Contract-Cast-reuse", "Buffers-Floor-strided")]
    assert [each.outcome for each in others] == ["passed", "passed", "passed", "not_run"]


def test_a_case_that_runs_again_counts_once_and_is_not_stopped():
    run = new_run()
    assert [check(run, name, SEGFAULT).outcome for name in "aabbc"] == ["error"] * 4 + ["not_run"]


def test_crashes_that_run_ahead_of_their_turn_stop_only_later_cases():
    (run := new_run()).crash_limit.set_order(("Toy", name) for name in "abcde")
    records = [check(run, name, SEGFAULT if name in "bd" else None) for name in "bdace"]
    assert [each.outcome for each in records] == ["error", "error", "passed", "passed", "not_run"]


def test_listed_crashes_do_not_count_and_an_update_never_stops(tmp_path):
    (known := tmp_path / "known.txt").write_text("case[0-3]  # crashes\n")
    outcomes = [each.outcome for each in checks(new_run(known_failures=known), [SEGFAULT] * 7)]
    assert outcomes == ["known"] * 4 + ["error"] * 2 + ["not_run"]
    run = new_run(known_failures=known, update=True)
    assert not run.conclude(checks(run, [SEGFAULT] * 7)).backends[0].not_run
    assert "case6" in known.read_text()


def test_a_case_not_run_is_not_stale_or_regressed_or_forgotten(tmp_path):
    known, old, new, page = (tmp_path / name for name in ("known.txt", "old.json", "new.json", "new.html"))
    known.write_text("case3  # wrong\n")
    (run := new_run(reports=[old])).conclude(checks(run, [None] * 3))
    run = new_run(known_failures=known, baseline=old, reports=[new, page])
    summary = run.conclude(checks(run, [SEGFAULT] * 4), lambda _: ([f"case{each}" for each in range(4)], ()))
    (objection,) = summary.objections
    assert all(each in objection for each in ("cut short", "Cast (Float32)", "2 of its cases", "--max-crashes 0"))
    assert objection in page.read_text()
    toy = read(new)["backends"]["Toy"]
    assert {name: count for name, count in toy["counts"].items() if count} == {"error": 2, "not_run": 2}
    assert (list(toy["cases"]["Cast"]), toy["not_run"]) == (["case0", "case1"], {"Cast": ["case2", "case3"]})

    (run := new_run(reports=[old])).conclude(checks(run, [SEGFAULT] * 3))
    assert read(old)["watched"] == {"Toy": {"": ["case2"]}}


def test_a_merge_that_excuses_the_crashes_still_lacks_the_rest(tmp_path):
    (known := tmp_path / "known.txt").write_text("case[12]  # crashes\n")
    shard = Shard(1, 1, fingerprint(("Toy", f"case{each}") for each in range(4)))
    run = new_run(shard=shard, reports=[tmp_path / "shard.json"])
    run.conclude(checks(run, [None, SEGFAULT, SEGFAULT, None]))
    merged = cli("merge", tmp_path / "shard.json", "--known-failures", known)
    assert (merged.exit_code, "1 passed, 2 known, 1 not run" in merged.output) == (1, True), merged.output
    assert "cut short" in merged.output


def test_replay_and_conventions_stop_too(tmp_path):
    cases = write_cases(tmp_path / "cases.json", a=8, b=9, c=10)
    for arguments, cell in (
        (["replay", cases], "2 error, 1 not run"),
        (["conventions", "--layer=ConvertFp32ToBf16", "--case=*-255-*ties"], "1 error, 1 not run"),
    ):
        done = cli(*arguments, backend("Dying"), f"--max-crashes={cell[0]}")
        assert (done.exit_code, cell in done.output, "cut short" in done.output) == (1, True, True), done.output
    assert_refused(cli("replay", cases, "--max-crashes=-1"), "--max-crashes")


def test_the_suite_stops_its_cases_sweeps_and_fuzzing_and_does_so_alike_next_time(tmp_path):
    reports = []
    for _ in range(2):
        arguments = "test", backend("Dying"), "--layer=ConvertFp32ToBf16", "--case=Convert*", "--sweep=Convert*"
        done = command(tmp_path, *arguments, "--report=r.json")
        reports.append((tmp_path / "r.json").read_text())
    toy = json.loads(reports[0])["backends"]["Toy"]
    counts, (not_run,) = toy["counts"], toy["not_run"].values()
    assert (done.returncode, counts["error"], counts["passed"] > 0) == (1, 10, True)
    assert (sum("-sweep-" in each for each in not_run), sum(each.endswith("-fuzz") for each in not_run)) == (256, 1)
    assert f" {len(not_run)} not run in " in done.stdout.splitlines()[-1]
    assert len(done.stdout.splitlines()) < 40
    assert reports[0] == reports[1]


def test_a_negative_limit_is_refused():
    with pytest.raises(ann.InvalidArgumentError, match="or 0 for no limit"):
        new_run(-1)
