import json
import shutil
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from toy_converters import (
    MARKUP,
    NEAR_TIES,
    SHORT_TIES,
    TIES,
    assert_refused,
    backend,
    cli,
    read,
    replay,
    suite,
    write_cases,
)

from armnn_py.judging.comparison import Comparison
from armnn_py.judging.picture import BINS, picture_of
from armnn_py.judging.record import Record
from armnn_py.reference.expectation import exactly
from armnn_py.reports.summary import Summary
from armnn_py.running.run import Run

NCHW = ["batch", "channel", "row", "column"]


@pytest.fixture(scope="module")
def failed_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    (folder / "known.txt").write_text(f"{NEAR_TIES}  # the converter truncates\n")
    reports = ["--report=r.json", "--report=r.html", "--junitxml=r.xml"]
    assert suite(folder, "Truncating", "--known-failures=known.txt", *reports).returncode == 1
    return folder


def test_json_has_the_frozen_fields(failed_run):
    report = read(failed_run / "r.json")
    toy = report["backends"]["Toy"]
    assert " ".join(report) == "format succeeded objections caveats selection tolerance versions backends"
    assert " ".join(toy) == (
        "device conventions counts failures known_failures known_reasons unchecked_reasons cases devices advice"
        " without_rule not_run"
    )
    assert (report["format"], report["succeeded"], toy["device"]) == (1, False, "Toy board")
    assert report["selection"].startswith("--layer ConvertFp32ToBf16 --case ")
    assert toy["cases"] == {"ConvertFp32ToBf16": {TIES: "mismatch", NEAR_TIES: "known", SHORT_TIES: "passed"}}
    assert toy["known_reasons"] == {"the converter truncates": 1}
    (failure,), (known,) = toy["failures"], toy["known_failures"]
    assert list(failure) == ["cause", "shared", "example", "cases", "devices", "rules"]
    assert (failure["cases"], known["cases"]) == ([TIES], [NEAR_TIES])
    assert "round-toward-zero" in known["cause"]
    assert failure["example"]["command"].endswith(f"--case {TIES}")


def test_junit_has_the_diagnosis_the_reproducer_and_the_reason(failed_run):
    cases = {case.get("name"): case for case in ElementTree.parse(failed_run / "r.xml").iter("testcase")}
    failure = cases[f"test_layer[Toy-{TIES}]"].find("failure").text
    assert "diagnosis: " in failure
    assert "repeat: armnn-py test" in failure
    assert cases[f"test_layer[Toy-{NEAR_TIES}]"].find("skipped").get("message") == "the converter truncates"
    assert len(cases[f"test_layer[Toy-{SHORT_TIES}]"]) == 0


def test_a_dead_xdist_worker_leaves_a_record(tmp_path):
    (tmp_path / "known.txt").write_text(f"{NEAR_TIES}  # it exits\n")
    result = suite(tmp_path, "Dying", "-n1", "--report=r.json", "--known-failures=known.txt")
    cases = read(tmp_path / "r.json")["backends"]["Toy"]["cases"]["ConvertFp32ToBf16"]
    assert cases == {TIES: "error", NEAR_TIES: "known", SHORT_TIES: "passed"}
    assert "Toy, 1 case: the pytest-xdist worker died" in result.stdout
    assert "1 failed, 1 passed, 1 xfailed" in result.stdout


def test_an_interrupted_run_is_no_success(tmp_path):
    suite(tmp_path, "Interrupted", "--report=r.json", cases=[SHORT_TIES, f"{SHORT_TIES[:-6]}255-special"])
    report = read(tmp_path / "r.json")
    assert report["backends"]["Toy"]["counts"]["passed"] == 1
    assert (report["succeeded"], report["objections"]) == (False, ["The run stopped before its end."])


def test_an_unrelated_pytest_run_does_not_import_numpy(tmp_path):
    (tmp_path / "test_other.py").write_text(
        "import sys, pytest\n@pytest.fixture\ndef trial(): pass\ndef test_it(trial): assert 'numpy' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, check=False).returncode == 0


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("r.txt", "must end in .json or .html"),
        ("absent/r.json", "there is no folder"),
        ("folder.html", "is a folder"),
        ("cases.json", "the report would overwrite"),
        (f"{'x' * 300}.json", "too long"),
    ],
)
def test_a_bad_path_is_refused_before_the_run(tmp_path, name, cause):
    (tmp_path / "folder.html").mkdir()
    assert_refused(replay(tmp_path, "Truncating", "--report", tmp_path / name), cause)


def test_pytest_refuses_a_bad_path_too(tmp_path):
    result = suite(tmp_path, "Right", "--report=r.pdf")
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.strip() == "ERROR: r.pdf: a report's name must end in .json or .html"


def test_of_two_cases_with_one_name_the_worse_is_reported(tmp_path):
    files = write_cases(tmp_path / "a.json", twin=64), write_cases(tmp_path / "b.json", twin=2)
    cli("replay", *files, backend("Truncating"), "--in-process", "--report", tmp_path / "r.json")
    assert read(tmp_path / "r.json")["backends"]["Toy"]["cases"] == {"Cast": {"twin": "mismatch"}}


class TestBaseline:
    @pytest.fixture
    def baseline(self, tmp_path):
        assert replay(tmp_path, "Right", "--report", tmp_path / "base.json").exit_code == 0
        return tmp_path / "base.json"

    def test_a_dropped_case_fails_until_the_baseline_is_made_anew(self, tmp_path, baseline):
        for _ in range(2):
            result = replay(tmp_path, "Narrow", "--baseline", baseline, "--report", baseline)
            assert result.exit_code == 1
            assert "1 passed, 1 regressed" in result.output
            assert "passed in the baseline, but is now unsupported: too long" in result.output
        assert replay(tmp_path, "Narrow", "--report", baseline).exit_code == 0
        assert replay(tmp_path, "Narrow", "--baseline", baseline).exit_code == 0

    def test_it_fails_the_pytest_item_under_xdist(self, failed_run, tmp_path):
        report = read(failed_run / "r.json")
        report["backends"]["Toy"]["cases"]["ConvertFp32ToBf16"][TIES] = "passed"
        (tmp_path / "base.json").write_text(json.dumps(report))
        result = suite(tmp_path, "Narrow", "--baseline=base.json", "-n1")
        assert "1 failed, 1 passed, 1 skipped" in result.stdout
        assert f"--case {TIES} --baseline base.json" in result.stdout

    def test_known_failures_neither_hide_nor_record_a_dropped_case(self, tmp_path, baseline):
        known = tmp_path / "known.txt"
        known.write_text("long  # wrong\n")
        result = replay(tmp_path, "Narrow", "--baseline", baseline, "--known-failures", known, "--update")
        assert (result.exit_code, known.read_text()) == (1, "")

    def test_a_known_failure_that_used_to_pass_is_pointed_out(self, tmp_path, baseline):
        (tmp_path / "known.txt").write_text("l*  # wrong\n")
        result = replay(tmp_path, "Truncating", "--baseline", baseline, "--known-failures", tmp_path / "known.txt")
        assert "1 known failure passed in the baseline, such as long." in result.output

    def test_a_backend_that_no_longer_starts_has_regressed(self, baseline):
        record = Record("Toy", "Cast", "long", "unavailable", "no device")
        Run(baseline=baseline).settle(record)
        assert record.failed
        assert record.headline == "passed in the baseline, but is now unable to start: no device"

    @pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
    def test_it_is_read_as_windows_saves_it(self, tmp_path, baseline, encoding):
        baseline.write_text(baseline.read_text(), encoding, newline="\r\n")
        assert "1 regressed" in replay(tmp_path, "Narrow", "--baseline", baseline).output

    @pytest.mark.parametrize(
        ("text", "cause"),
        [
            ("<html>", "not valid JSON"),
            ('{"format": 2, "backends": {}}', "format is 2"),
            ('{"format": 1, "cases": []}', "is not a report"),
            ('{"format": 1, "backends": {"Toy": {}}}', "backends[Toy][cases] is missing"),
            ('{"format": 1, "backends": {"Toy": {"cases": {"Cast": {"long": "pased"}}}}}', "did you mean passed"),
            ('{"format": 1, "backends": {"Other": {"cases": {}}}}', "has no results of Toy"),
        ],
    )
    def test_one_that_would_guard_nothing_is_refused(self, tmp_path, text, cause):
        (tmp_path / "base.json").write_text(text)
        assert_refused(replay(tmp_path, "Right", "--baseline", tmp_path / "base.json"), cause)


class TestPicture:
    def of(self, actual, names=()):
        return picture_of(Comparison(actual, exactly(np.zeros_like(actual))), names)

    def test_it_shows_rows_columns_and_each_axis(self):
        actual = np.zeros((2, 1, 2, 3), np.int32)
        actual[1, :, :, 2] = [1, 20]
        picture = self.of(actual, NCHW)
        assert picture["rows"] == ["005", "005"]
        assert picture["axes"] == [("batch", 2, "03"), ("row", 2, "22"), ("column", 3, "005")]
        assert [label for label, count in zip(BINS, picture["histogram"], strict=True) if count] == ["1", "16–255"]  # noqa: RUF001

    @pytest.mark.parametrize("shape", [(), (1, 1), (1_000_000,), (1000, 1000), (7, 50, 60, 3)])
    def test_one_wrong_element_shows_at_any_size(self, shape):
        actual = np.zeros(shape, np.float32)
        actual.flat[-1] = np.nan
        picture = self.of(actual)
        cells = "".join(picture["rows"])
        assert len(cells) <= 24 * 48
        assert len(cells.lstrip("0")) == 1
        assert picture["histogram"] == [0] * 7 + [1]


def test_the_page_does_not_grow_with_the_failures(tmp_path):
    picture = picture_of(Comparison(np.eye(40, dtype=np.int8), exactly(np.zeros((40, 40), np.int8))), ())
    first = Record("Toy", "Cast", "", "mismatch", "wrong", "text " * 10_000, picture=picture)
    records = [replace(first, case=f"case{n}", findings=[(f"cause {n % 15}", 1.0)]) for n in range(5000)]
    records += [Record("Toy", "Cast", f"other{n}", "unsupported", f"reason {n}") for n in range(5000)]
    Run(reports=[tmp_path / "r.html"]).conclude(records)
    assert (tmp_path / "r.html").stat().st_size < 150_000


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    offline = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with playwright.sync_playwright() as driver:
        started = driver.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--no-first-run", *offline])
        yield started
        started.close()


@pytest.mark.parametrize("width", [400, 1200])
def test_the_page_in_a_browser(browser, failed_run, width):
    page, requests = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on("request", requests.append)
    page.goto((failed_run / "r.html").as_uri())
    assert len(requests) == 1
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.inner_text("#verdict") == "Failed"
    assert page.get_attribute("#matrix td.bad", "title").strip() == "1 passed, 1 mismatch, 1 known"
    assert "Toy has 1 known failure." in page.inner_text("#caveats")
    assert "the converter truncates" in page.inner_text("#known")
    assert page.inner_text("#failures .command").endswith(f"--case {TIES}")
    for figure in ("#failures .map .wrong", "#failures .histogram i"):
        assert page.locator(figure).first.bounding_box()["width"] > 50
    assert "expected bits" not in page.inner_text("#failures")
    page.click("#failures summary")
    assert "expected bits" in page.inner_text("#failures")


def test_a_backends_text_stays_text(browser, tmp_path):
    replay(tmp_path, "Rude", "--report", tmp_path / "r.html", "--report", tmp_path / "r.json")
    page = browser.new_page()
    page.goto((tmp_path / "r.html").as_uri())
    assert page.title() == "Conformance of <b>Rude</b>"
    assert page.locator("script, img").count() == 0
    assert page.inner_text("#backends").count(MARKUP) == 2
    assert MARKUP in page.inner_text("#failures h3")
    assert read(tmp_path / "r.json")["backends"]["<b>Rude</b>"]["device"] == MARKUP


def test_the_summary_counts_the_reasons_that_it_leaves_out():
    records = [Record("Toy", "Cast", str(n), "unsupported", f"reason {n % 5}", device="board") for n in range(10)]
    assert "  and 4 more, for 2 other reasons" in Summary(records, [], "strict").lines()
