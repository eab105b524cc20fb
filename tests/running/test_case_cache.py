import ctypes
import os
import platform
import shutil
import sys
import time
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from support import Returns, command, make_case, unsized_cases, write_backend

import armnn_py as ann
from armnn_py.executing.execution import execute
from armnn_py.judging import case as case_module
from armnn_py.judging.record import Record
from armnn_py.running import case_cache
from armnn_py.running.case_cache import SIZE_VARIABLE, CaseCache, HeldCase
from armnn_py.specimens.float32 import Float32Backend
from armnn_py.system.disk_cache import DiskCache

CASE = make_case(ann.ActivationDescriptor(function="ReLu"), [1e-40, -2, 3], "Float32")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(case_cache.platformdirs, "user_cache_path", lambda name: tmp_path / name)
    monkeypatch.setenv(SIZE_VARIABLE, "100MB")
    return tmp_path / "armnn-py" / "cases"


def record_of(case, result):
    record = Record("Mine", str(case.layer_type), case.name)
    record.describe(case)
    record.fill(result)
    return record


def cached_run(factory, case, cache=None, tolerance="strict"):
    held = HeldCase(case, cache or CaseCache())
    execution = execute(factory, case.descriptor, case.info, held.inputs())
    return record_of(case, held.judge(factory, execution, tolerance))


class Flushes(Float32Backend):
    def run(self, descriptor, inputs, info):
        return [np.where(inputs[0] < 1e-38, np.float32(0), inputs[0])]


class ChangesItsInput(Float32Backend):
    def run(self, descriptor, inputs, info):
        inputs[0][1] = -5
        return super().run(descriptor, inputs, info)


class IsRightOnce(Float32Backend):
    calls = 0

    def run(self, descriptor, inputs, info):
        self.calls += 1
        return [super().run(descriptor, inputs, info)[0] * np.float32(1 + (self.calls + 1) % 2)]


class GivesTooFew(Float32Backend):
    def run(self, descriptor, inputs, info):
        return []


@pytest.fixture(scope="module")
def fingerprint():
    return case_cache._fingerprint()


def test_a_record_is_the_same_with_a_cold_cache_a_warm_one_and_none(each_layer, fingerprint, monkeypatch):
    monkeypatch.setattr(case_cache, "_fingerprint", lambda: fingerprint)
    factory, cases = (
        ann.create_factory("CpuRef"),
        unsized_cases(each_layer, features=ann.ALL_FEATURES, max_bytes="20kB"),
    )
    for case in cases[:: len(cases) // 3 + 1]:
        plain = record_of(case, ann.run_case(factory, case))
        assert [cached_run(factory, case), cached_run(factory, case)] == [plain, plain]


def test_a_second_run_makes_neither_data_nor_ranges(monkeypatch):
    cached_run(Float32Backend(), CASE)
    monkeypatch.setattr(case_module, "evaluate", None)
    assert cached_run(Float32Backend(), replace(CASE, data=pytest.fail)).outcome == "passed"


@pytest.mark.parametrize("wrong", [Flushes, ChangesItsInput, IsRightOnce, GivesTooFew])
def test_a_wrong_backend_fails_as_it_does_without_the_cache(wrong):
    assert cached_run(Float32Backend(), CASE).outcome == "passed"
    record = cached_run(wrong(), CASE)
    assert record.failed
    assert record == record_of(CASE, ann.run_case(wrong(), CASE))


def test_a_looser_verdict_is_not_kept_for_a_stricter_one():
    declares = Flushes()
    declares.conventions = ann.Conventions(flush_subnormals=True)
    for _ in range(2):
        assert cached_run(declares, CASE).outcome == "passed"
        assert cached_run(Flushes(), CASE, tolerance="armnn").outcome == "passed"
        assert cached_run(Flushes(), CASE).failed


@pytest.mark.parametrize(
    "damage",
    [
        lambda own, other: b"",
        lambda own, other: own[:-20],
        lambda own, other: own.replace(np.float32(3).tobytes(), np.float32(4).tobytes()),
        lambda own, other: other,
    ],
)
def test_a_damaged_entry_is_made_again(folder, damage):
    cached_run(Float32Backend(), CASE)
    whole = {path: path.read_bytes() for path in folder.iterdir()}
    for path, other in zip(whole, reversed(whole), strict=True):
        path.write_bytes(damaged := damage(whole[path], whole[other]))
        assert damaged != whole[path]
    assert cached_run(Float32Backend(), CASE).outcome == "passed"
    assert {path: path.read_bytes() for path in folder.iterdir()} == whole


@pytest.mark.parametrize("name", ["pooling.py", "seeds.json"])
def test_the_key_follows_the_source_and_the_libraries(tmp_path, monkeypatch, name):
    monkeypatch.setattr(case_cache, "files", lambda name: tmp_path)
    assert case_cache._fingerprint() is None
    (source := tmp_path / "reference" / name).parent.mkdir()
    found = set()
    for text, version in (("one", "2.0"), ("two", "2.0"), ("two", "2.1")):
        source.write_text(text)
        assert case_cache._fingerprint() is None  # what was imported is older
        os.utime(source, (0, 0))
        monkeypatch.setattr(np, "__version__", version)
        found.add(case_cache._fingerprint())
    assert len(found - {None}) == 3


def test_a_users_layer_is_not_kept(folder):
    class Theirs(ann.ActivationDescriptor):
        pass

    cached_run(Float32Backend(), replace(CASE, descriptor=Theirs(function="ReLu")))
    assert not folder.exists()


def test_a_size_of_0_keeps_nothing(folder, monkeypatch):
    monkeypatch.setenv(SIZE_VARIABLE, "0")
    assert cached_run(Float32Backend(), CASE).outcome == "passed"
    assert not folder.exists()


def test_a_folder_that_cannot_be_made_costs_only_time(folder):
    folder.parent.write_text("a file")
    assert cached_run(Float32Backend(), CASE).outcome == "passed"


def test_a_user_without_a_home_does_without(monkeypatch):
    monkeypatch.setattr(case_cache.platformdirs, "user_cache_path", Mock(side_effect=RuntimeError))
    assert cached_run(Float32Backend(), CASE).outcome == "passed"


def test_a_read_only_folder_still_serves(folder, monkeypatch):
    DiskCache(folder, 10**6).put("a", lambda: b"x")
    monkeypatch.setattr(os, "utime", Mock(side_effect=PermissionError))
    assert DiskCache(folder, 10**6).get("a") == b"x"


def test_the_last_of_a_disk_is_left_to_others(folder, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: Mock(free=10**8))
    assert cached_run(Float32Backend(), CASE).outcome == "passed"
    assert not any(folder.iterdir())


@pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="has x86-64's numbers")
@pytest.mark.parametrize("direction", [0x400, 0x800, 0xC00], ids=["down", "up", "to zero"])
def test_a_backends_rounding_direction_reaches_neither_the_reference_nor_the_cache(folder, direction):
    case = make_case(ann.CastDescriptor(), [2**24 + 1, 2**24 + 3, -(2**24) - 3], "Signed32", "Float32")
    nearest = case.inputs[0].astype(np.float32)
    ctypes.CDLL(None).fesetround(direction)
    try:
        outcomes = [cached_run(Returns(each), case).outcome for each in (nearest, case.inputs[0].astype(np.float32))]
    finally:
        ctypes.CDLL(None).fesetround(0)
    assert (outcomes, folder.exists()) == (["passed", "mismatch"], False)


def test_a_full_cache_drops_the_oldest_but_nothing_of_this_run(folder):
    def run(*keys):
        for path in folder.glob("*"):
            os.utime(path, (time.time(), path.stat().st_mtime - 10))
        cache = DiskCache(folder, 3 * 8192)
        hits = [key for key in keys if cache.get(key) or cache.put(key, lambda: bytes(8000))]
        assert sum(path.stat().st_size for path in folder.iterdir()) <= 3 * 8192
        return "".join(hits)

    assert [run(*keys) for keys in ("abcde", "abcde", "bc", "f", "bcfa")] == ["", "abc", "bc", "", "bcf"]


def test_writers_that_share_a_folder_notice_each_other(folder):
    caches = [DiskCache(folder, 64 * 4096) for _ in range(2)]
    for number in range(200):
        caches[number % 2].put(str(number), lambda: b"x")
    assert 64 <= len(list(folder.iterdir())) <= 64 + 2 * 9


def test_the_command_keeps_its_cases_and_names_a_bad_size(tmp_path):
    write_backend(tmp_path, "pass")
    arguments = "test", "--backend", "mine.py:Mine", "--case", "Floor-Float32-*"
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "kept")}
    assert command(tmp_path, *arguments, env=environment).returncode == 0
    assert any((tmp_path / "kept" / "armnn-py" / "cases").iterdir())
    done = command(tmp_path, *arguments, env=environment | {SIZE_VARIABLE: "much"})
    assert done.returncode == 2
    assert f"{SIZE_VARIABLE} must be a size" in done.stderr
