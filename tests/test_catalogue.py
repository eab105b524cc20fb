"""The default cases: that they stay the same, that each can fail, and that they cover what they claim to.

After adding cases, run this file as a script, with layer names or none, to pin them. It only ever adds lines.
"""

import sys
import textwrap
from dataclasses import fields, replace
from functools import cache
from hashlib import sha256
from itertools import product
from pathlib import Path
from zlib import crc32

import numpy as np
import pytest
from support import unsized_cases

import armnn_py as ann
from armnn_py.judging.case import passes_on_zeros
from armnn_py.judging.runner import check_stored_outputs
from armnn_py.layer_tests import default_cases
from armnn_py.layer_tests.cases import fuzz_targets
from armnn_py.layer_tests.catalogue import chosen_layers
from armnn_py.layer_tests.sizes import is_sized
from armnn_py.reference.expectation import is_nan
from armnn_py.specimens.float32 import Float32Backend

PINNED = Path(__file__).parent / "case_digests"


def is_sampled(case):
    """Making the data of every sized case takes minutes. They share their code, so a sixteenth is enough."""
    return not is_sized(case) or crc32(case.name.encode()) % 16 == 0


def _settings(descriptor):
    return {f.name: str(value) for f in fields(descriptor) if (value := getattr(descriptor, f.name)) != f.default}


def _tensors(infos):
    return [(i.shape, str(i.data_type), i.scale, i.offset, i.scales, i.quantization_dim) for i in infos]


def digest(case):
    """Of the id, the layer and the data. A field that a later release adds, at its default, changes nothing."""
    settings = _settings(case.descriptor)
    if case.layer_type == "Graph":  # a step's own text would change with each field that its layer gains
        settings["steps"] = [
            (step.name, _settings(step.descriptor), step.inputs, _tensors(step.output_infos))
            for step in case.descriptor.steps
        ]
    tensors = _tensors(case.info.input_infos + case.info.output_infos)
    data = b"".join(x.tobytes() for x in case.inputs) if is_sampled(case) else b""
    content = repr((case.name, sorted(settings.items()), tensors)).encode() + data
    return sha256(content).hexdigest()[:7]


def pinned(layer):
    path = PINNED / f"{layer}.txt"
    return set(path.read_text().split()) if path.exists() else set()


def test_released_cases_are_unchanged_and_none_passes_on_zeros(each_layer):
    current, weak = {}, []
    for case in default_cases(each_layer, features=ann.ALL_FEATURES):
        current[digest(case)] = case.name
        if is_sampled(case) and passes_on_zeros(case, case.expectations(ann.Conventions())):
            weak.append(case.name)
        assert case.outputs is None or check_stored_outputs(case).passed
    assert weak == []
    assert [name for key, name in current.items() if key not in pinned(each_layer)] == [], (
        "changed, or new and not pinned"
    )
    assert len(pinned(each_layer) - current.keys()) == 0, "released cases are gone"


def test_ids_are_unique_and_every_layer_is_fuzzed(each_layer):
    names = [each.name.lower() for each in (*default_cases(each_layer), *fuzz_targets(each_layer))]
    assert len(set(names)) == len(names) > len(default_cases(each_layer))


def test_every_type_pair_is_converted_and_narrow_sources_exhaustively():
    cases = default_cases("Cast")
    pairs = {(case.info.input_infos[0].data_type, case.info.output_infos[0].data_type) for case in cases}
    exhaustive = [case for case in cases if case.name.endswith("-exhaustive")]
    assert (len(pairs), len(exhaustive)) == (100, 70)
    for case in exhaustive:
        (values,) = case.inputs
        assert len(np.unique(values.view(f"u{values.itemsize}"))) == (
            2 if values.dtype == bool else 256**values.itemsize
        )


def test_only_the_cases_so_named_quantize_nan():
    for case in unsized_cases("Quantize"):
        assert np.any(is_nan(case.inputs[0])) == ("-nan-" in case.name)


@pytest.mark.parametrize("layer", ["Quantize", "Dequantize"])
@pytest.mark.parametrize("bits", [8, 16])
def test_a_channels_number_that_wraps_shows_in_its_scale(layer, bits):
    def wrapped(info):
        return replace(info, scales=tuple(np.resize(info.scales[: 2**bits], len(info.scales)))) if info.scales else info

    class Wraps(Float32Backend):
        def run(self, descriptor, inputs, info):
            sides = (list(map(wrapped, each)) for each in (info.input_infos, info.output_infos))
            return super().run(descriptor, inputs, ann.WorkloadInfo(*sides))

    cases = [case for case in default_cases(layer) if "-axis" in case.name and "Float32" in case.name]
    caught = next(case for case in cases if not ann.run_case(Wraps(), case).passed)
    assert ann.run_case(Float32Backend(), caught).passed


@cache
def by_kernel():
    found = {}
    for case in default_cases("Pooling3d"):
        found.setdefault((case.descriptor.pool_type, *case.info.data_types, case.descriptor.data_layout), []).append(
            case
        )
    return found


def test_every_pooling_kernel_meets_every_mode():
    assert len(by_kernel()) == 3 * 6 * 2
    assert sum(map(len, by_kernel().values())) > 1000
    for cases in by_kernel().values():
        modes = {(case.descriptor.output_shape_rounding, case.descriptor.padding_method) for case in cases}
        assert modes == set(product(ann.OutputShapeRounding, ann.PaddingMethod))
        assert any(case.descriptor.is_global for case in cases)


if __name__ == "__main__":
    PINNED.mkdir(exist_ok=True)
    for layer in chosen_layers(sys.argv[1:], with_graphs=True):
        if new := set(map(digest, default_cases(layer, features=ann.ALL_FEATURES))) - pinned(layer):
            with (PINNED / f"{layer}.txt").open("a") as file:
                print(textwrap.fill(" ".join(sorted(new)), 120), file=file)
