"""Each later form reaches the backends that declare its feature, by every route, and no others."""

import json
import shutil
import subprocess
from functools import cache

import pytest
from hypothesis import Phase, find, settings
from support import command, write_backend

import armnn_py as ann
from armnn_py.backends.native.files import HEADER
from armnn_py.judging.shrinking import shrink
from armnn_py.layer_tests import default_cases, strategies
from armnn_py.layer_tests.cases import fuzz_targets
from armnn_py.specimens.float32 import Float32Backend

LAYER_OF = {
    "FusedClamp": "Addition",
    "GroupedConvolution": "Convolution2d",
    "Int16x8": "FullyConnected",
    "OnnxElementwise": "LogicalBinary",
    "OnnxReductions": "Reduce",
    "Signed64Bias": "FullyConnected",
    "Signed64Indices": "Gather",
    "Signed64Reductions": "Reduce",
}
# It crashes on whatever it should not have been shown, even in a query.
OLD = """
features = ()
def is_layer_supported(self, descriptor, info):
    if descriptor._features(info):
        os._exit(3)
    return super().is_layer_supported(descriptor, info)
"""
# It refuses each layer, and gives its fields for the reason.
LISTS_FIELDS = """
#include <stdio.h>
#include <armnn_py.h>
ARMNN_PY_BACKEND("Lister");
armnn_py_status armnn_py_execute(armnn_py_layer *layer) {
    static char reason[200];
    int length = sprintf(reason, "%d fields", (int)layer->num_fields);
    const char *names[] = {"clamp_min", "clamp_max"};
    for (int i = 0; i < 2; i++)
        if (armnn_py_find(layer, names[i])) length += sprintf(reason + length, " %g", armnn_py_float(layer, names[i]));
    if (armnn_py_find(layer, "groups")) sprintf(reason + length, " in %d", (int)armnn_py_int(layer, "groups"));
    return armnn_py_unsupported(layer, reason);
}
"""


@cache
def example(feature):
    cases = default_cases(LAYER_OF[feature], features=[feature], max_bytes="20kB")
    return next(case for case in cases if case.features == {feature})


class Recording(Float32Backend):
    """Wrong on everything, so that shrinking tries all its moves."""

    def __init__(self, features):
        self.features, self.seen = features, []

    def is_layer_supported(self, descriptor, info):
        self.seen.append(descriptor._features(info))
        raise RuntimeError("no kernel")


@pytest.mark.parametrize("feature", LAYER_OF)
def test_a_case_needs_its_own_feature_and_no_other(feature):
    without, only = Recording(ann.ALL_FEATURES - {feature}), Float32Backend()
    result = ann.run_case(without, case := example(feature))
    assert (result.supported, feature in result.headline, shrink(without, case), without.seen) == (
        False,
        True,
        case,
        [],
    )
    only.features = [feature]
    assert ann.run_case(only, case).passed


@pytest.mark.parametrize("feature", LAYER_OF)
def test_fuzzing_draws_a_form_only_from_targets_that_name_it(feature):
    layer, plainly = LAYER_OF[feature], settings(phases=[Phase.generate], max_examples=300, database=None)
    drawn = find(strategies.cases(layer, features=[feature]), lambda case: case.features, settings=plainly)
    assert drawn.features == {feature}
    for target in fuzz_targets(layer):
        assert find(target.strategy, lambda _: True, settings=plainly).features == target.features
        assert target.suite > 1 or not target.features


def test_shrinking_brings_in_no_form():
    factory = Recording(ann.ALL_FEATURES)
    shrink(factory, default_cases("Convolution2d", max_bytes="2kB")[0])
    assert len(factory.seen) > 3
    assert not any(factory.seen)


def test_files_carry_the_forms_but_not_to_an_old_backend(tmp_path):
    cases = [*map(example, LAYER_OF), default_cases("Addition")[0]]
    ann.save_cases(tmp_path / "cases.json", cases)
    loaded = ann.load_cases(tmp_path / "cases.json")
    assert [(each.descriptor, each.info) for each in loaded] == [(each.descriptor, each.info) for each in cases]
    write_backend(tmp_path, OLD)
    done = command(tmp_path, "replay", "cases.json", "--backend=mine.py:Mine", "--backend=CpuRef", "--report=r.json")
    assert done.returncode == 0, done.stdout + done.stderr
    counts = [each["counts"] for each in json.loads((tmp_path / "r.json").read_text())["backends"].values()]
    assert sorted((each["passed"], each["unsupported"]) for each in counts) == [(1, len(LAYER_OF)), (len(cases), 0)]


def test_the_suite_and_the_fuzzer_show_an_old_backend_no_form(tmp_path):
    write_backend(tmp_path, OLD)
    chosen = "--backend=mine.py:Mine", "--layer=Addition", "--case=Addition-Signed32-*"
    for arguments in (["test", "--max-bytes=20kB"], ["fuzz", "--time=2s"]):
        done = command(tmp_path, *arguments, *chosen)
        assert done.returncode == 0, done.stdout + done.stderr
        assert "by adding 'FusedClamp' to its features" in done.stdout


def test_an_export_has_the_forms_of_its_backend(tmp_path):
    write_backend(tmp_path, OLD)
    chosen = "--layer=Addition", "--case=Addition-Signed32-*"
    for name, backend in (("old", "mine.py:Mine"), ("new", "CpuRef")):
        assert command(tmp_path, "export", name, f"--backend={backend}", *chosen).returncode == 0
    old, new = (
        {path.name: path.read_text() for path in (tmp_path / n).rglob("Addition*.json")} for n in ("old", "new")
    )
    assert old.items() < new.items()
    assert {name for name, text in new.items() if "clamp_" in text} == new.keys() - old.keys()
    assert command(tmp_path, "replay", "new", "--backend=CpuRef").returncode == 0


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize(
    ("features", "plain", "grouped"),
    [
        (None, "10 fields", "the backend does not declare the feature GroupedConvolution"),
        ("GroupedConvolution", "11 fields in 1", "11 fields in {}"),
        ("*", "13 fields -inf inf in 1", "13 fields -inf inf in {}"),
    ],
)
def test_a_c_library_sees_only_the_fields_of_its_features(tmp_path, features, plain, grouped):
    (tmp_path / "a.c").write_text(LISTS_FIELDS + f'ARMNN_PY_FEATURES("{features}");' * bool(features))
    subprocess.run(["cc", "-shared", "-fPIC", "-I", HEADER.parent, "a.c", "-o", "a.so"], cwd=tmp_path, check=True)
    factory, later = ann.create_factory(str(tmp_path / "a.so")), example("GroupedConvolution")
    assert ann.run_case(factory, default_cases("Convolution2d")[0]).headline.endswith(plain)
    assert ann.run_case(factory, later).headline.endswith(grouped.format(later.descriptor.groups))
