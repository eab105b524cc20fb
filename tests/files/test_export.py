import json
import pickle
import shutil

import numpy as np
import pytest
from toy_converters import assert_refused, cli, write_cases

import armnn_py as ann
from armnn_py.core.data_types import ARMNN_TYPES, bits_of
from armnn_py.files.case_files import load_cases
from armnn_py.layer_tests.catalogue import default_cases

# Exact values and ranges, NaN, unspecified elements, every type, and rank 0.
PATTERNS = ("Cast-Float32-to-*-255-special", "Cast-Float32-to-Float16-scalar-*", "SimpleAveragePooling3d*NDHWC")
SELECTION = ["--layer=Cast", "--layer=Pooling3d", *(f"--case={pattern}" for pattern in PATTERNS)]


class Flooring(ann.ArrayWorkloadFactory):
    conventions = ann.Conventions().where(layers=["Cast"], cast_rounding="Floor")

    def run(self, descriptor, inputs, info):
        return [np.floor(inputs[0]).astype(np.int32)]


def cases_in(folder):
    return {stem: load_cases(folder / f"{stem}.json")[0] for stem in (folder / "index.txt").read_text().split()}


def run_on_board(folder, results, factory):
    results.mkdir()
    for stem, case in cases_in(folder).items():
        (output,) = factory.run(case.descriptor, case.inputs, case.info)
        output.tofile(results / f"{stem}.output0.bin")
    return results


def edit_case(path, change):
    document = json.loads(path.read_bytes())
    change(document["cases"][0])
    path.write_text(json.dumps(document))


@pytest.fixture
def frozen(tmp_path):
    """The case `long` in .npy files, and `short` inline."""
    folder = tmp_path / "frozen"
    assert cli("export", folder, write_cases(tmp_path / "cases.json"), "--inline-limit=8").exit_code == 0
    return folder


@pytest.fixture
def results(frozen, tmp_path):
    return run_on_board(frozen, tmp_path / "results", ann.create_factory("CpuRef"))


@pytest.mark.parametrize("inline_limit", [0, 10_000])
def test_an_export_holds_what_the_reference_says(tmp_path, inline_limit):
    folder = tmp_path / "frozen"
    assert cli("export", folder, *SELECTION, "--inline-limit", inline_limit).exit_code == 0
    exported, originals = cases_in(folder), {case.name: case for case in default_cases("Cast", "Pooling3d")}
    assert {case.info.output_infos[0].data_type for case in exported.values()} == set(ARMNN_TYPES)
    assert any(folder.glob("*.npy")) == (inline_limit == 0)
    for name, case in exported.items():
        (expected,) = originals[name].expectations(ann.Conventions())
        assert case.inputs[0].tobytes() == originals[name].inputs[0].tobytes()
        assert case.outputs[0].tobytes() == expected.value.tobytes()
        for part in ("low", "high", "nan_passes", "unspecified"):
            ours, theirs = (np.asarray(getattr(each, part)) for each in (case.accepted[0], expected.accepted))
            assert (bits_of(ours) == bits_of(theirs)).all(), (name, part)
    assert cli("replay", folder, "--backend=CpuRef").exit_code == 0
    assert cli("verify", folder, run_on_board(folder, tmp_path / "out", ann.create_factory("CpuRef"))).exit_code == 0


def test_bfloat16_is_plain_uint16(frozen):
    assert np.load(frozen / "long.expected0.npy")[0] == np.uint16(0x3F8D)  # 1.1


def test_a_backends_conventions_are_frozen_too(tmp_path):
    selection = ["--layer=Cast", "--case=Cast-Float32-to-Signed32-255-ordinary"]
    cli("export", tmp_path / "default", *selection)
    cli("export", tmp_path / "floor", *selection, f"--backend={__file__}:Flooring")
    results = run_on_board(tmp_path / "floor", tmp_path / "results", Flooring())
    declared, undeclared = (cli("verify", tmp_path / name, results) for name in ("floor", "default"))
    assert (declared.exit_code, undeclared.exit_code) == (0, 1)
    assert "declares Conventions(cast_rounding='Floor')" in declared.output
    assert cli("replay", tmp_path / "floor", "--backend=CpuRef").exit_code == 0


def test_any_name_gets_a_file_of_its_own_inside_the_folder(tmp_path):
    names = ["../up", "a.b", "A_B", "a_b", "-rf", "x" * 400, ""]
    cli("export", tmp_path / "frozen", write_cases(tmp_path / "cases.json", **dict.fromkeys(names, 2)))
    exported = cases_in(tmp_path / "frozen")
    assert [case.name for case in exported.values()] == names
    assert len({stem.lower() for stem in exported}) == len(names)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cases.json", "frozen"]


def test_export_refuses_before_it_writes(frozen, tmp_path):
    assert_refused(cli("export", frozen, "--layer=Cast"), "is not an empty folder")
    assert_refused(cli("export", tmp_path / "new", "--layer=Cats"), "did you mean Cast")
    assert_refused(cli("export", tmp_path / "new", frozen, "--case=none"), "no case was selected")
    assert_refused(cli("export", tmp_path / "new", frozen, "--backend=none"), "unknown backend")
    assert not (tmp_path / "new").exists()


def test_a_wrong_output_gets_the_usual_message(frozen, results, tmp_path):
    (np.load(frozen / "long.input0.npy").view(np.uint32) >> 16).astype("<u2").tofile(results / "long.output0.bin")
    result = cli("verify", frozen, results, "--name=Toy", "--report", tmp_path / "r.json")
    assert result.exit_code == 1
    assert "Toy, 1 case: bit for bit round-toward-zero" in result.output
    assert f"repeat: armnn-py verify {frozen} {results} --name Toy --case long" in result.output
    assert json.loads((tmp_path / "r.json").read_bytes())["backends"]["Toy"]["counts"]["mismatch"] == 1
    assert cli("verify", frozen, results, "--case=short").exit_code == 0
    (tmp_path / "known.txt").write_text("[Board]\nlong  # truncates\n")
    assert cli("verify", frozen, results, "--known-failures", tmp_path / "known.txt").exit_code == 0


def test_the_frozen_range_decides_and_not_the_reference(frozen, results):
    edit_case(frozen / "short.json", lambda case: case["outputs"][0].update(data=[5, 5]))
    assert cli("verify", frozen, results).exit_code == 1
    edit_case(frozen / "short.json", lambda case: case["outputs"][0]["accepted"].update(unspecified={"data": [1, 1]}))
    assert cli("verify", frozen, results).exit_code == 0


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "output 0 is missing"),
        ({"output0.bin": slice(0)}, "output 0 is too short"),
        ({"output0.bin": slice(-1)}, "output 0 is too short"),
        ({"output0.bin": slice(None), "output1.bin": slice(None)}, "the layer has no output 1"),
        ({"output0.bin": slice(None), "output0.npy": slice(None)}, "output 0 is given twice"),
        ({"output0.bin": slice(None), "unsupported": slice(0)}, "marked unsupported, but has outputs too"),
        ({"output0.npy": slice(None)}, "output 0 is not a whole .npy file"),
    ],
)
def test_results_that_are_not_whole_fail(frozen, results, files, cause):
    right = (results / "long.output0.bin").read_bytes()
    (results / "long.output0.bin").unlink()
    for suffix, part in files.items():
        (results / f"long.{suffix}").write_bytes(right[part])
    result = cli("verify", frozen, results)
    assert result.exit_code == 1
    assert cause in result.output
    assert "1 passed, 1 error" in result.output


def test_a_long_output_fails(frozen, results):
    with (results / "long.output0.bin").open("ab") as file:
        file.write(b"\0")
    assert "output 0 is too long" in cli("verify", frozen, results).output


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        (lambda bits: bits, "2 passed"),
        (lambda bits: bits.astype(">u2"), "2 passed"),
        (lambda bits: bits.view(ann.DataType.BFloat16.dtype), "2 passed"),
        (lambda bits: bits.view(np.float16), "has type float16, but BFloat16 is stored as uint16"),
        (lambda bits: bits.reshape(8, 8), "has shape [8, 8], not [64]"),
        (lambda bits: bits[::-1], "1 mismatch"),
    ],
)
def test_results_in_npy(frozen, results, change, verdict):
    (results / "long.output0.bin").unlink()
    np.save(results / "long.output0.npy", change(np.load(frozen / "long.expected0.npy")))
    assert verdict in cli("verify", frozen, results).output


def test_unsupported_is_a_skip_but_no_success(frozen, results, tmp_path):
    cli("verify", frozen, results, "--report", tmp_path / "base.json")
    (results / "long.output0.bin").rename(results / "long.unsupported").write_text("too\nlong\n")
    result = cli("verify", frozen, results)
    assert result.exit_code == 0
    assert "1 case unsupported: too long" in result.output
    assert cli("verify", frozen, results, "--baseline", tmp_path / "base.json").exit_code == 1
    assert cli("verify", frozen, results, "--case=long").exit_code == 1


def test_an_export_is_not_its_own_result(frozen):
    assert "2 error" in cli("verify", frozen, frozen).output


def test_a_damaged_export_is_refused(frozen, results):
    assert_refused(cli("verify", frozen, results / "absent"), "does not exist")
    edit_case(frozen / "short.json", lambda case: case["outputs"][0].pop("accepted"))
    assert_refused(cli("verify", frozen, results), "with its accepted ranges")
    for name, cause in (("long.input0.npy", "is missing"), ("long.json", "No such file"), ("index.txt", "finished")):
        (frozen / name).unlink()
        assert_refused(cli("verify", frozen, results), cause)


@pytest.mark.parametrize("name", ["../outside.npy", "{tmp}/outside.npy", "link.npy"])
def test_a_named_file_must_stay_inside_the_folder(frozen, tmp_path, name):
    (frozen / "link.npy").symlink_to(shutil.copy(frozen / "long.input0.npy", tmp_path / "outside.npy"))
    edit_case(frozen / "long.json", lambda case: case["inputs"][0].update(file=name.format(tmp=tmp_path)))
    assert_refused(cli("replay", frozen, "--backend=CpuRef"), "must lie inside the case file's folder")


def test_a_named_file_is_checked_before_it_is_read(frozen, monkeypatch):
    path, command = frozen / "long.input0.npy", ["replay", frozen, "--backend=CpuRef"]
    right = path.read_bytes()
    assert_refused(cli(*command, "--max-elements=63"), "the limit is 63")
    path.write_bytes(right + b"\0")
    assert_refused(cli(*command), "1 bytes after its data")

    np.save(path, np.full(64, None), allow_pickle=True)
    huge = right.replace(b"(64,), }" + b" " * 12, b"(64000000000000,), }")
    for function in ("load", "loads"):
        monkeypatch.setattr(pickle, function, lambda *_, **__: pytest.fail("a file was unpickled"))
    for content in (path.read_bytes(), pickle.dumps([1.0] * 64), huge, right[:-1], right[:20], b""):
        path.write_bytes(content)
        assert_refused(cli(*command), "is not a whole .npy file of numbers")


def test_an_export_of_any_layer_replays(tmp_path, each_layer):
    cases = default_cases(each_layer)
    chosen = [f"--case={case.name}" for case in cases[:: len(cases) // 3]]
    assert cli("export", tmp_path / "frozen", f"--layer={each_layer}", *chosen).exit_code == 0
    replayed = cli("replay", tmp_path / "frozen", "--backend=CpuRef")
    assert replayed.exit_code == 0, replayed.output


@pytest.fixture
def small(tmp_path):
    """An export of `long` and `short`, and an empty folder for its results."""
    assert cli("export", tmp_path / "small", write_cases(tmp_path / "cases.json")).exit_code == 0
    (tmp_path / "empty").mkdir()
    return tmp_path / "small", tmp_path / "empty"


def test_missing_results_cannot_be_made_to_pass_wholesale(small, tmp_path):
    known = tmp_path / "known.txt"
    arguments = "verify", *small, "--known-failures", known
    assert "has left out 2 cases" in cli(*arguments, "--update").output
    assert (cli(*arguments).exit_code, known.read_text()) == (1, "")
    known.write_text("*  # the board is away\n")
    assert "Nothing was checked" in cli(*arguments).output

    known.write_text("long  # it hangs the board\n")
    cases_in(small[0])["short"].outputs[0].tofile(small[1] / "short.output0.bin")
    done = cli(*arguments)
    assert (done.exit_code, "Known failures excuse 1 missing result" in done.output) == (0, True)


def test_an_index_that_was_cut_is_refused(small):
    (small[0] / "index.txt").write_text("short\n")
    assert_refused(cli("verify", *small), "lacks 1 of the folder's cases, such as long")
    assert_refused(cli("replay", small[0], "--backend=CpuRef"), "such as long")


def test_replay_applies_the_frozen_range_or_says_that_it_cannot(small):
    def narrow(case):  # only NaN passes
        case["outputs"][0]["accepted"] = {bound: {"data": ["nan"] * 2} for bound in ("low", "high")}

    edit_case(file := small[0] / "short.json", narrow)
    done = cli("replay", file, "--backend=CpuRef")
    assert (done.exit_code, "frozen ranges were judged by these" in done.output) == (1, True)
    edit_case(file, lambda case: case.update(conventions={"flush_subnormals": True}))
    done = cli("replay", file, "--backend=CpuRef")
    assert (done.exit_code, "ranges frozen for other conventions" in done.output) == (0, True)


def test_the_suites_cases_keep_to_the_size_limit(tmp_path):
    done = cli("export", tmp_path, "--layer=ConvertFp32ToBf16", "--max-elements=4")
    assert "Left out " in done.output
    assert max(case.inputs[0].size for case in cases_in(tmp_path).values()) == 4
