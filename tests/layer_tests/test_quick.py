"""The quick subset fits today's suite, and a quick run is never taken for a full one.

tests/specimens/test_faults.py holds that it catches every fault.
"""

import json

import pytest
from known_faults import MEND_THE_SUBSET, quick_catchers
from support import command, write_backend

import armnn_py as ann
from armnn_py.judging.record import Mismatch, Record
from armnn_py.layer_tests import default_cases, quick, test_contract
from armnn_py.layer_tests.cases import generated_cases
from armnn_py.layer_tests.catalogue import Selection, chosen_layers
from armnn_py.layer_tests.samples import every_sample, kernel_of
from armnn_py.layer_tests.sizes import Sized, is_sized
from armnn_py.running.run import Run
from armnn_py.specimens import contract_faults

FLOOR = "--backend=mine.py:Mine", "--layer=Floor"
CAVEAT = "Only the quick subset ran: this is not a conformance result."
SOFTSIGN = """
from dataclasses import dataclass
import armnn_py as ann

@dataclass(frozen=True, kw_only=True)
class SoftsignDescriptor(ann.Descriptor):
    input_types = (ann.DataType.Float32,)
    keeps_type = True

ann.register_layer("Softsign", SoftsignDescriptor, formula=lambda d, x: x / (abs(x) + 1.0), shapes=[[(3, 7)]])
"""


def names(cases):
    return [case.name for case in cases]


def floor_ids(is_quick):
    return set(Selection([ann.LayerType.Floor], is_quick=is_quick).ids())


def reported(path):
    report = json.loads(path.read_text())
    (backend,) = report["backends"].values()
    return report, {name for cases in backend["cases"].values() for name in cases}


def test_ids_survive_the_file():
    chosen = {"A": {"A-axis--1": ["One", "Two"], "A-axis--2": [], "A-axis": [], "A-x-1": [], "Test": []}, "B": {}}
    assert quick.parse("\n".join(quick.lines_of(chosen))) == chosen
    assert list(quick.lines_of({"A": {"A-x-1": [], "A-x-2": ["One"]}})) == ["[A]", "A-x-1", "--2 One"]


def assert_fits(layer):
    assert layer in quick.subset(), MEND_THE_SUBSET
    cases, wanted = default_cases(layer, features=ann.ALL_FEATURES), quick.subset()[layer]
    taken = [case for case in cases if case.name in wanted]
    assert wanted.keys() - {*names(taken), *names(test_contract.subjects(Selection([layer])))} == set(), MEND_THE_SUBSET
    assert set(map(kernel_of, cases)) - set(map(kernel_of, taken)) == set(), MEND_THE_SUBSET
    assert set(Selection([layer], is_quick=True).ids()) == wanted.keys()


def test_each_id_exists_and_each_kernel_has_one(each_layer):
    assert_fits(each_layer)


def test_the_same_holds_for_graphs_and_no_layer_is_left_over():
    assert_fits(ann.LayerType.Graph)
    assert {name.removesuffix("/samples") for name in quick.subset()} <= set(chosen_layers((), with_graphs=True))


def test_the_contract_finds_the_same_samples_as_in_a_full_run(each_layer):
    listed, every = quick.listed_cases(each_layer), generated_cases(each_layer)
    assert names(every_sample(listed)) == names(every_sample(every)), MEND_THE_SUBSET


@pytest.mark.parametrize("specimen", contract_faults())
def test_each_fault_of_state_or_buffers_is_caught(specimen):
    assert specimen.__name__ in quick_catchers(), MEND_THE_SUBSET
    assert isinstance(quick_catchers()[specimen.__name__].check(specimen()), Mismatch), MEND_THE_SUBSET


def test_few_sized_cases_are_sketched_besides_those_wanted(monkeypatch):
    sketched, make = [], Sized._case
    monkeypatch.setattr(Sized, "_case", lambda *arguments: sketched.append(case := make(*arguments)) or case)
    listed = list(filter(is_sized, quick._listed.__wrapped__(ann.LayerType.Softmax)))
    assert 0 < len(listed) <= len(sketched) < 2 * len(listed)


def test_an_earlier_suite_and_further_fuzzing_combine_with_it():
    def ids(**settings):
        return set(Selection([ann.LayerType.Floor], **settings).ids())

    assert set() < ids(is_quick=True, suite=1) == ids(is_quick=True) & ids(suite=1)
    assert ids(is_quick=True, rounds=1) - ids(is_quick=True) == {name for name in ids(rounds=1) if "-fuzz" in name}


def test_the_summary_and_the_reports_say_that_it_was_quick_even_after_a_merge(tmp_path):
    write_backend(tmp_path, "pass")
    for number in (1, 2):
        done = command(tmp_path, "test", *FLOOR, "--quick", f"--shard={number}/2", f"--report={number}.json")
        assert (done.returncode, CAVEAT in done.stdout) == (0, True)
    done = command(tmp_path, "merge", "1.json", "2.json", "--report=all.json", "--report=all.html")
    report, ran = reported(tmp_path / "all.json")
    assert (done.returncode, report["selection"], report["caveats"]) == (0, "--layer Floor --quick", [CAVEAT])
    assert CAVEAT in done.stdout
    assert CAVEAT in (tmp_path / "all.html").read_text()
    assert ran == floor_ids(is_quick=True) < floor_ids(is_quick=False)


def test_only_a_known_failure_that_ran_and_passed_is_stale(tmp_path):
    inside, outside = max(floor_ids(is_quick=True)), min(floor_ids(is_quick=False) - floor_ids(is_quick=True))
    kept = f"{outside}  # not run\nFloor-*  # run in part\nFloor-Float32-fuzz  # random\nPad-*  # another layer\n"
    (known := tmp_path / "known.txt").write_text(f"{inside}  # mended\n{kept}")
    selection = Selection([ann.LayerType.Floor], rounds=1, is_quick=True)
    records = [Record("Toy", "Floor", name, "passed", device="board") for name in selection.ids()]
    Run(known_failures=known, update=True).conclude(records, selection.ids_for)
    assert known.read_text() == kept


def test_a_users_layer_keeps_all_its_checks(tmp_path):
    (tmp_path / "conftest.py").write_text(SOFTSIGN)
    done = command(tmp_path, "test", "--backend=CpuRef", "--layer=Softsign", "--quick", "--report=quick.json")
    assert (done.returncode, "The quick subset has no entries for Softsign," in done.stdout) == (0, True)
    _, ran = reported(tmp_path / "quick.json")
    assert {"Softsign-Float32-fuzz", "Contract-Softsign-reuse"} < ran
    assert (sum("-examples-" in name for name in ran), any("-sized-" in name for name in ran)) == (32, True)


def test_a_case_outside_the_subset_is_refused(tmp_path):
    outside = max(floor_ids(is_quick=False) - floor_ids(is_quick=True))
    done = command(tmp_path, "test", "--backend=CpuRef", "--layer=Floor", "--quick", f"--case={outside}")
    assert (done.returncode, "no case of the quick subset was selected by --case" in done.stderr) == (2, True)
