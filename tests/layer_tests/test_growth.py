"""The suite grows without blaming an old backend, and without changing a gate that asks for its old version."""

import shutil
import subprocess
import sys
from dataclasses import fields
from enum import Enum
from hashlib import sha256
from itertools import groupby

import pytest
from support import ROOT, command
from toy_converters import assert_refused, cli, read

import armnn_py as ann
from armnn_py.backends.native.files import HEADER
from armnn_py.layer_tests import default_cases
from armnn_py.layer_tests.cases import fuzz_targets, generated_cases
from armnn_py.layer_tests.catalogue import Selection, chosen_layers

# A later release, as it might be: the layer Double gains a field, and a family of cases that sets it.
LATER = """
from dataclasses import dataclass, field
import armnn_py as ann
from armnn_py.layer_tests.data.tensors import small_integers
from armnn_py.layer_tests.families import Sketch, family

@dataclass(frozen=True, kw_only=True)
class DoubleDescriptor(ann.Descriptor):
    shift: float = field(default=0.0, metadata={"feature": "Shifted"})
    input_types = (ann.DataType.Float32,)
    keeps_type = True

ann.register_layer(
    "Double", DoubleDescriptor, formula=lambda d, x: 2 * x + d.shift, shapes=[[(9,)]], descriptors=[DoubleDescriptor()]
)

@family(DoubleDescriptor, cases=3, suite=2)
def shifted(pick, kind, data_type):
    info = ann.TensorInfo((9,), data_type)
    return Sketch(kind(shift=1), [info], [info], lambda entropy: [small_integers(entropy, info)])

class Old(ann.ArrayWorkloadFactory):
    features = 7  # for a purpose of its own
    def run(self, descriptor, inputs, info):
        return [inputs[0] * 2]

class Careless(Old):
    features = {"Shifted", "FromALaterRelease"}
"""


@pytest.fixture
def later(tmp_path):
    (tmp_path / "later.py").write_text(f"import numpy\nnumpy.seterr(all='ignore')\n{LATER}")
    return tmp_path


def test_only_a_backend_that_declares_a_feature_is_offered_it(later):
    backends = "--backend=later.py:Old", "--backend=later.py:Careless"
    done = command(later, "test", "--layer=Double", "--case=Double-*", *backends, "--report=r.json")
    old, careless = (read(later / "r.json")["backends"][name]["counts"] for name in ("Old", "Careless"))
    assert (old["mismatch"], old["unsupported"], careless["mismatch"], careless["unsupported"]) == (0, 4, 4, 0)
    assert done.stdout.count("can opt in to") == 1
    assert "can opt in to 4 more cases, by adding 'Shifted' to its features" in done.stdout


def test_the_library_gives_and_runs_a_feature_only_when_asked(later):
    program = """if True:
        import armnn_py as ann, later
        from armnn_py.layer_tests import default_cases, strategies
        from hypothesis import find
        some, every = default_cases("Double"), default_cases("Double", features={"Shifted"})
        assert [case.features for case in every if case not in some] == [{"Shifted"}] * 3
        shifted = find(strategies.cases("Double", features=["Shifted"]), lambda case: case.descriptor.shift)
        assert [ann.run_case(each(), shifted).supported for each in (later.Old, later.Careless)] == [False, True]
        assert not any(case.features for case in [strategies.cases("Double").example() for _ in range(20)])
    """
    subprocess.run([sys.executable, "-c", program], cwd=later, check=True)
    assert "Wrote 38 cases" in command(later, "export", "all", "--layer=Double", "--backend=later.py:Careless").stdout


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize(
    ("line", "features"),
    [("", ()), ('ARMNN_PY_FEATURES("A B");', ["A", "B"]), ('ARMNN_PY_FEATURES("*");', ann.ALL_FEATURES)],
)
def test_a_c_library_declares_features(tmp_path, line, features):
    execute = "armnn_py_status armnn_py_execute(armnn_py_layer *layer) { return ARMNN_PY_OK; }"
    (tmp_path / "a.c").write_text(f'#include <armnn_py.h>\nARMNN_PY_BACKEND("A");\n{line}\n{execute}\n')
    options = "-shared", "-fPIC", "-fvisibility=hidden", "-I", HEADER.parent
    subprocess.run(["cc", *options, "a.c", "-o", "a.so"], cwd=tmp_path, check=True)
    assert ann.create_factory(str(tmp_path / "a.so")).features == features


def test_every_feature_in_use_is_listed_and_later_than_suite_1(each_layer):
    for each in (*generated_cases(each_layer), *fuzz_targets(each_layer)):
        assert each.suite == 1 or each.features <= ann.ALL_FEATURES
    assert not any(case.features for case in default_cases(each_layer, suite=1)[::20])


def vocabulary(cases):
    """The types that they have, the fields that they set, and the enum members that they name."""
    found = set()
    for case in cases:
        found |= set(case.info.data_types)
        for field in fields(case.descriptor):
            if (value := getattr(case.descriptor, field.name)) != field.default:
                found.add((field.name, value if isinstance(value, Enum) else None))
    return found


def test_without_features_a_released_layer_gets_only_the_types_fields_and_members_of_suite_1(each_layer):
    released = default_cases(each_layer, suite=1)
    assert not released or vocabulary(default_cases(each_layer)) <= vocabulary(released)


def test_suite_1_has_exactly_the_released_ids():
    """Each line has a first word of ids, how many there are, and their digest."""

    def first_word(name):
        return name.partition("-")[0] if "-" in name else "(named)"

    ids = sorted(Selection(chosen_layers(()), suite=1).ids(), key=lambda name: (first_word(name), name))
    groups = {word: list(names) for word, names in groupby(ids, first_word)}
    digests = {word: sha256("\n".join(names).encode()).hexdigest()[:12] for word, names in groups.items()}
    found = {f"{word} {len(names)} {digests[word]}" for word, names in groups.items()}
    assert found == set((ROOT / "tests/released/suite-1.txt").read_text().splitlines())


def test_an_entry_for_later_cases_is_not_stale_in_an_earlier_suite(tmp_path):
    (tmp_path / "known.txt").write_text("Fused-Float32-examples-*  # to be mended\n")
    arguments = "--layer=Fused", "--case=Fused-Float32-*", "--known-failures=known.txt", "--in-process"
    arguments += ("--backend=armnn_py.specimens.float32:Float32Backend",)
    assert command(tmp_path, "test", *arguments, "--suite=1").returncode == 0
    assert "no longer fails" in command(tmp_path, "test", *arguments).stdout


@pytest.mark.parametrize("version", [0, 99])
def test_an_unknown_suite_is_refused(tmp_path, version):
    assert_refused(cli("export", tmp_path / "a", "--layer=Floor", f"--suite={version}"), "must be from 1 to")
