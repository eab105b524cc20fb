"""The C interface, through small libraries and runners that are compiled here."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, command

import armnn_py as ann
from armnn_py.backends.native.abi import layer_of
from armnn_py.backends.native.files import HEADER
from armnn_py.backends.native.guards import BAND
from armnn_py.backends.registry import find_backend
from armnn_py.executing.execution import prepare
from armnn_py.executing.isolation import IsolatedFactory
from armnn_py.judging.sweep import Sweep, check_block
from armnn_py.layers import descriptor_classes

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")

GUIDE = (ROOT / "docs/reference/c-interface.md").read_text()
C99, CPP = ("cc", "-std=c99"), ("c++", "-xc++", "-std=c++11")
STRICT = ("-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror", "-fvisibility=hidden")
PRELUDE = '#include <armnn_py.h>\n#include <stdlib.h>\nARMNN_PY_BACKEND("Probe");\n'
FLOATS = ann.TensorInfo((6,), "Float32")
COPY = ann.Case("copy", ann.CastDescriptor(), ann.WorkloadInfo([FLOATS], [FLOATS]), [np.arange(6, dtype=np.float32)])


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)


def function(name, body):
    return f"armnn_py_status armnn_py_{name}(armnn_py_layer *layer) {{ {body}; return ARMNN_PY_OK; }}\n"


def copying(then=""):
    copy = "float *x = layer->inputs[0].data, *y = layer->outputs[0].data; memcpy(y, x, 5 * sizeof *x);"
    return PRELUDE + function("execute", copy + (then or "y[5] = x[5]"))


def cli(*arguments):
    return command(".", *arguments)


@pytest.fixture
def build(tmp_path):
    def compiled(source, name="libprobe.so", compiler=C99):
        (tmp_path / "probe.c").write_text(source)
        subprocess.run(
            [*compiler, "-shared", "-fPIC", "-I", HEADER.parent, "probe.c", "-o", name], cwd=tmp_path, check=True
        )
        return str(tmp_path / name)

    return compiled


@pytest.fixture(params=["library", "runner"])
def build_either(request, build, link_runner, tmp_path):
    """For what must be the same behind a runner."""

    def linked(source, name="probe", compiler=C99):
        (tmp_path / "probe.c").write_text(source)
        return link_runner(tmp_path / name, tmp_path / "probe.c", compiler=compiler)

    return build if request.param == "library" else linked


def test_the_guides_commands_pass(tmp_path):
    (tmp_path / "mine.c").write_text(blocks("c")[0])
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["sh", "-ec", *blocks("sh")], cwd=tmp_path, env=os.environ | path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"ConvertBf16ToFp32 +\d+ passed", done.stdout)


@pytest.mark.parametrize("compiler", [C99, CPP], ids=["C99", "C++11"])
def test_the_guides_library_gives_its_id_device_and_conventions(build_either, compiler):
    if not shutil.which(compiler[0]):
        pytest.skip(f"needs {compiler[0]}")
    factory = ann.create_factory(build_either("".join(blocks("c")), compiler=(*compiler, *STRICT)))
    assert (factory.backend_id, factory.device) == ("Mine", "My NPU, driver 1.2")
    assert factory.conventions == ann.Conventions(flush_subnormals=True).where(
        layers=["Pooling2d", "Pooling3d"], data_types=["QAsymmU8", "QAsymmS8"], quantize_ties="HalfEven"
    )
    assert not ann.run_case(factory, COPY).supported


def test_the_guides_class_registers_the_library(build, tmp_path):
    build("".join(blocks("c")), "libmine.so")
    program = blocks("python")[0] + "print(ann.create_factory('mine').device)"
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True) == "My NPU, driver 1.2\n"


def test_the_header_numbers_every_type():
    for data_type in ann.DataType:
        assert re.search(rf"ARMNN_PY_{data_type.upper()} = {data_type.number}\b", HEADER.read_text())


@pytest.mark.parametrize("name", ["libmy.so", "libmy.so.1.2", "libmy.dylib", "my.DLL", "libmy:.so"])
def test_without_the_macro_the_file_gives_the_id(build, name):
    source = copying().replace('ARMNN_PY_BACKEND("Probe");', "int32_t armnn_py_abi_version(void) { return 1; }")
    factory = ann.create_factory(build(source, name))
    assert factory.backend_id.rstrip(":") == "my"
    assert ann.run_case(factory, COPY).passed


@dataclass(frozen=True, kw_only=True)
class EveryKind(ann.Descriptor):
    layer_type = ann.LayerType.Pad
    axis: int = -3
    eps: float = 1e-12
    beta: float = 2
    keep: bool = True
    layout: ann.DataLayout = ann.DataLayout.NHWC
    begin: tuple = (4, -5, 2**40)
    pads: tuple = ((1, 2), (3, 4), (5, 6))
    empty: tuple = ()
    weights: tuple = (0.5, 1.5)
    unset: int | None = None


def answer(build, descriptor, info, body):
    """The reason that this support query gives."""
    source = PRELUDE + function("execute", "") + function("supports", body)
    return ann.create_factory(build(source)).is_layer_supported(descriptor, info).reason


def test_every_kind_of_field_arrives(build_either):
    body = """
        int64_t n, pairs, none;
        const int64_t *begin = armnn_py_list(layer, "begin", &n), *pads = armnn_py_list(layer, "pads", &pairs);
        armnn_py_list(layer, "empty", &none);
        return armnn_py_unsupported(layer, "%s %d %g %g %d %s | %d %g | %d %d | %d %g %d", layer->type,
            (int)armnn_py_int(layer, "axis"), armnn_py_float(layer, "eps"), armnn_py_float(layer, "beta"),
            armnn_py_bool(layer, "keep"), armnn_py_enum(layer, "layout"), (int)n, (double)begin[2], (int)pairs,
            (int)pads[2 * 2 + 1], (int)none, armnn_py_find(layer, "weights")->floats[1], !armnn_py_find(layer, "unset"))
    """
    assert answer(build_either, EveryKind(), COPY.info, body) == "Pad -3 1e-12 2 1 NHWC | 3 1.09951e+12 | 3 6 | 0 1.5 1"


def test_every_layer_can_cross():
    for layer_type, descriptor_class in descriptor_classes().items():
        assert layer_of(descriptor_class(), COPY.info).type.decode() == layer_type


def test_tensors_arrive(build_either):
    info = ann.WorkloadInfo(
        [ann.TensorInfo((2, 3), "QSymmS8", scales=(1, 2, 0.25), quantization_dim=1)],
        [ann.TensorInfo((2, 3), "QSymmS16", 0.5, -7)],
    )
    body = """
        const armnn_py_tensor x = layer->inputs[0], y = layer->outputs[0];
        return armnn_py_unsupported(layer, "%d %d | %d %d %d %d %g %d | %d %d %d %g %d %d %d", layer->num_inputs,
            layer->num_outputs, x.data_type, x.rank, (int)x.shape[1], x.quantization_dim, x.scales[2], !x.data,
            y.data_type, (int)y.num_elements, (int)y.num_bytes, y.scale, y.offset, y.quantization_dim, !y.scales)
    """
    assert answer(build_either, ann.QuantizeDescriptor(), info, body) == "1 1 | 6 2 3 1 0.25 1 | 5 6 12 0.5 -7 -1 1"


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("y[6] = 0", *blocks("text")),
        ("y[6] = x[6]", "up to 4 bytes after the end of output 0"),
        ("y[-3] = 0", "up to 12 bytes before the start of output 0"),
        ("((char *)x)[24] = 0", "up to 1 byte after the end of input 0"),
        ("((unsigned char *)y)[30] = 0xA5", "up to 7 bytes after the end of output 0"),  # the first guard byte itself
        (f"memset(y, 0, {BAND + 100})", f"at least {BAND} bytes after the end of output 0"),
        ('return armnn_py_error(layer, "100%% of %d", 7)', "armnn_py_execute failed: 100% of 7"),
        ("return -1", "status -1, with no reason"),
        (
            'armnn_py_int(layer, "saturated")',
            "'saturated', which Cast lacks or has as another kind (its fields: saturate)",
        ),
        ('armnn_py_enum(layer, "saturate")', "read the field 'saturate'"),
    ],
)
def test_a_misbehaving_kernel_is_an_error(build_either, statement, message):
    with pytest.raises(ann.BackendError, match=re.escape(message.strip())):
        ann.run_case(ann.create_factory(build_either(copying(statement))), COPY)


def test_an_unwritten_element_and_a_changed_input_fail(build_either):
    result = ann.run_case(ann.create_factory(build_either(copying(";"))), COPY)
    assert result.comparisons[0].wrong.tolist() == [False] * 5 + [True]
    result = ann.run_case(ann.create_factory(build_either(copying("y[5] = x[5]; x[0] = 9"), "libother.so")), COPY)
    assert "changed input 0" in result.message


def test_each_workload_keeps_its_state_until_it_is_released(build_either):
    source = PRELUDE + "static int live;\n"
    source += function("prepare", "layer->state = calloc(1, sizeof(float)); live++")
    source += "void armnn_py_release(armnn_py_layer *layer) { free(layer->state); live--; }\n"
    report = "float *y = layer->outputs[0].data; y[0] = ++*(float *)layer->state; y[1] = live; y[2] = (uintptr_t)y % 64"
    factory = ann.create_factory(build_either(source + function("execute", report)))
    (first, _), (second, queue) = (prepare(factory, COPY.descriptor, COPY.info) for _ in range(2))
    first.execute()
    second.execute()
    assert queue.outputs[0].read()[:3].tolist() == [1, 2, 0]
    del first
    second.execute()
    assert queue.outputs[0].read()[:3].tolist() == [2, 1, 0]
    queue.outputs[0].release()
    with pytest.raises(ann.MemoryValidationError):
        second.execute()


def test_a_crash_costs_one_case(build):
    factory = IsolatedFactory(
        find_backend(build(copying('y[5] = x[5]; if (armnn_py_bool(layer, "saturate")) abort()')))
    )
    with pytest.raises(ann.BackendError, match="SIGABRT"):
        ann.run_case(factory, ann.Case("crash", ann.CastDescriptor(saturate=True), COPY.info, COPY.inputs))
    assert ann.run_case(factory, COPY).passed
    factory.close()


def test_only_the_worker_loads_the_library(build):
    library = build(copying() + "__attribute__((constructor)) static void on_load(void) { abort(); }")
    done = cli("test", "--backend", library, "--layer", "Dequantize")
    assert done.returncode == 1
    assert "Probe cannot start: the backend crashed with SIGABRT" in done.stdout + done.stderr


def starting(body):
    return copying() + f"armnn_py_status armnn_py_start(armnn_py_backend *b) {{ {body}; return ARMNN_PY_OK; }}"


def declaring(row):
    return starting(f"static armnn_py_convention c = {{{row}}}; b->conventions = &c; b->num_conventions = 1")


def test_a_library_declares_a_convention_for_one_operation(build_either):
    factory = ann.create_factory(
        build_either(declaring('"rounds_each_step", "true", "Softmax Activation:Gelu", "Float16"'))
    )
    scope = {"data_types": ["Float16"], "rounds_each_step": True}
    by_layer = ann.Conventions().where(layers=["Softmax"], **scope)
    assert factory.conventions == by_layer.where(layers=["Activation"], operations=["Gelu"], **scope)


@pytest.mark.parametrize(
    ("name", "text", "value"), [("accumulator_bits", "13", 13), ("zeros_in_masked_rows", "false", False)]
)
def test_a_library_declares_a_later_convention(build_either, name, text, value):
    factory = ann.create_factory(build_either(declaring(f'"{name}", "{text}", 0, 0')))
    assert factory.conventions == ann.Conventions(**{name: value})


@pytest.mark.parametrize(("names", "features"), [("FusedClamp, Int16x8", {"FusedClamp", "Int16x8"}), ("*", None)])
def test_a_library_declares_features(build_either, names, features):
    factory = ann.create_factory(build_either(f'{copying()}ARMNN_PY_FEATURES("{names}");'))
    assert set(factory.features) == (features or ann.ALL_FEATURES)


def test_a_backend_that_cannot_start_says_why(build_either):
    with pytest.raises(ann.BackendUnavailableError, match=r"^no device$"):
        ann.create_factory(build_either(starting('b->reason = "no device"; return ARMNN_PY_ERROR')))
    later = copying().replace('ARMNN_PY_BACKEND("Probe");', "int32_t armnn_py_abi_version(void) { return 2; }")
    with pytest.raises(ann.BackendUnavailableError, match="built for version 2 of the C interface"):
        ann.create_factory(build_either(later, "liblater.so"))


def test_a_backend_that_was_compiled_with_the_first_header_runs(build_either):
    first = ROOT / "tests/released/1/armnn_py.h"
    factory = ann.create_factory(build_either(copying().replace("<armnn_py.h>", f'"{first}"')))
    assert (factory.backend_id, factory.features) == ("Probe", ())
    assert ann.run_case(factory, COPY).passed


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("int unrelated;", "does not export armnn_py_abi_version: include armnn_py.h"),
        (PRELUDE, "does not export armnn_py_execute"),
        (
            "int armnn_py_abi_version(void) { return 2; }",
            "built for version 2 of the C interface, and this is version 1",
        ),
        (PRELUDE + "void absent(void);" + function("execute", "absent()"), "cannot be loaded .*absent"),
        (declaring('"quantise_ties", "HalfEven"'), "did you mean quantize_ties"),
        (declaring('"flush_subnormals", "yes"'), "must be true or false"),
        (declaring('"flush_subnormals", "true", "Poling2d"'), "did you mean Pooling2d"),
    ],
    ids=["no version", "no execute", "version 2", "unresolved", "bad name", "bad value", "bad layer"],
)
def test_a_library_that_cannot_start_gets_one_line(build, source, message):
    with pytest.raises(ann.BackendUnavailableError, match=message) as caught:
        ann.create_factory(build(source))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("content", ["", "int main;" * 100])
def test_a_file_that_is_no_library_gets_one_line(tmp_path, content):
    (tmp_path / "libtext.so").write_text(content)
    with pytest.raises(ann.BackendUnavailableError, match=r"libtext.so cannot be loaded as a shared library: .+\Z"):
        ann.create_factory(str(tmp_path / "libtext.so"))


def test_a_missing_file_is_bad_usage():
    done = cli("test", "--backend", "./libabsent.so")
    assert done.returncode == 2
    assert done.stderr.strip().endswith("backend libabsent.so: No such file or directory")
    assert len(done.stderr.strip().splitlines()) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs ELF")
def test_a_library_for_another_machine_says_so(tmp_path):
    header = bytearray(Path(sys.executable).read_bytes()[:4096])
    machine, name = (62, "x86-64") if header[18] == 183 else (183, "aarch64")
    header[18] = machine
    (tmp_path / "libboard.so").write_bytes(header)
    with pytest.raises(ann.ArmnnError, match=f"it was built for {name}"):
        ann.create_factory(str(tmp_path / "libboard.so"))


def test_a_sweep_in_the_backends_own_memory_finds_what_it_left_unwritten(build):
    factory, sweep = ann.create_factory(build(copying())), Sweep(COPY.descriptor, FLOATS.data_type, FLOATS.data_type)
    assert not check_block(factory, sweep, 0x3F800000, 6).wrong
    assert check_block(factory, sweep, 0x3F800000, 7).examples.popitem()[1][0][0] == 0x3F800006
