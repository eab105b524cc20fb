"""The OpenCL kernels under Oclgrind, which sees stray accesses and races that give the right answer by luck."""

import os
import pickle
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import armnn_py as ann
from armnn_py.core.features import TYPE_FEATURES
from armnn_py.layer_tests import default_cases
from armnn_py.layer_tests.buffers import IN_PLACE_LAYERS, buffers_are_taken
from armnn_py.layer_tests.samples import Samples
from armnn_py.layers import descriptor_classes

pytestmark = pytest.mark.skipif(not shutil.which("oclgrind"), reason="needs Oclgrind")
CASES_OF_A_LAYER = 24
MOST_ELEMENTS = 1200  # it interprets every instruction
PARTS = 4
TUNED = (
    "Pooling2d Pooling3d",
    "Convolution2d Convolution3d DepthwiseConvolution2d TransposeConvolution2d FullyConnected BatchMatMul",
    "Pad Tile Transpose StridedSlice Softmax RmsNormalization BatchNormalization",
    "Reduce ArgMinMax InstanceNormalization GroupNormalization L2Normalization Gather GatherNd ScatterNd Resize",
    "Attention RotaryEmbedding GatedActivation Quantize Dequantize Comparison Select",
    "Activation ElementwiseBinary Prelu ConvertFp32ToFp16 ConvertFp32ToBf16",
)
PLANTED = """
import pyopencl as cl
queue = cl.CommandQueue(context := cl.create_some_context(False))
program = cl.Program(context, "kernel void planted(global int *out) { out[%s] = get_global_id(0); }").build()
program.planted(queue, (5,), (1,), cl.Buffer(context, cl.mem_flags.READ_WRITE, 16)).wait()
"""


def under_oclgrind(folder, *arguments, kernels="general"):
    """What Python printed, and what Oclgrind reported, which changes no exit status."""
    log = folder / "oclgrind.log"
    environment = os.environ | {"ARMNN_PY_OPENCL_DEVICE": "oclgrind", "ARMNN_PY_OPENCL_KERNELS": kernels}
    # Its check for uninitialised values stops at an instruction that LLVM 14 emits.
    checks = "--data-races", "--max-errors", "5", "--log", log
    done = subprocess.run(
        ["oclgrind", *checks, sys.executable, *arguments], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout, log.read_text()


@pytest.mark.parametrize(("index", "report"), [("get_global_id(0)", "Invalid write"), ("0", "data race")])
def test_a_planted_fault_is_reported(tmp_path, index, report):
    assert report in under_oclgrind(tmp_path, "-c", PLANTED % index)[1]


def assert_nothing_is_reported(folder, layers, kernels):
    """The cases go in a file, since this process has listed them already."""
    (folder / "samples").write_bytes(pickle.dumps({layer: sample(layer, kernels) for layer in layers}))
    printed, reported = under_oclgrind(folder, __file__, folder / "samples", kernels=kernels)
    assert reported == ""
    assert int(printed) > 0


@pytest.mark.parametrize("part", range(PARTS))
def test_nothing_is_reported(tmp_path, part):
    assert_nothing_is_reported(tmp_path, list(descriptor_classes())[part::PARTS], "general")


@pytest.mark.parametrize("layers", TUNED)
def test_nor_of_the_tuned_kernels(tmp_path, layers):
    assert_nothing_is_reported(tmp_path, layers.split(), "specialised")


def test_nor_of_a_network(tmp_path):
    """Its tensors share a buffer, so a stray access within that shows only as a race or a wrong result."""
    script = f"""
import sys; sys.path.insert(0, {str(Path(__file__).parent)!r})
from test_opencl_network import ann, check_random_network
factory = ann.create_factory("OpenCL")
for seed in range(6): check_random_network(factory, seed, most_pixels=5, most_channels=20)
"""
    assert under_oclgrind(tmp_path, "-c", script, kernels="auto")[1] == ""


def sample(layer, kernels):
    def size(case):
        return max(each.num_elements for each in case.info.input_infos + case.info.output_infos)

    every = default_cases(layer, features=TYPE_FEATURES | {"BlockScales"})
    small = [case for case in every if size(case) <= MOST_ELEMENTS]
    if kernels == "specialised" and layer in TUNED[-1].split():
        small = [case for case in small if case.info.input_infos[0].data_type is ann.DataType.Float32]
    return small[:: -(-len(small) // CASES_OF_A_LAYER)]


if __name__ == "__main__":
    factory = ann.create_factory("OpenCL")
    samples = pickle.loads(Path(sys.argv[1]).read_bytes())
    results = [ann.run_case(factory, case) for cases in samples.values() for case in cases]
    checked = [result for result in results if result.supported]
    for result in checked:
        result.assert_passed()
    for layer in sorted(IN_PLACE_LAYERS.intersection(samples)):  # on a CPU, a race in place would rarely show
        with suppress(ann.UnsupportedLayerError):
            assert buffers_are_taken(factory, Samples(samples[layer].copy), "aliased") is None
    print(len(checked))
