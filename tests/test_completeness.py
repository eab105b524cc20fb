"""What every layer must have. Its faults are counted in test_faults.py."""

from contextlib import suppress
from dataclasses import fields, replace
from itertools import product

import pytest

import armnn_py as ann
from armnn_py.backends.opencl.plan import LAUNCHERS
from armnn_py.core.discovery import modules_in
from armnn_py.layer_tests import default_cases
from armnn_py.layer_tests.cases import fuzz_targets, own_invalid_layers
from armnn_py.layer_tests.invalid import spoilt
from armnn_py.layers import descriptor_classes

WITHOUT_OPENCL = {"DetectionPostProcess", "Lstm", "QLstm", "QuantizedLstm", "UnidirectionalSequenceLstm"}


def test_there_are_enough_cases_in_every_type_and_layout(each_layer):
    cases, descriptor_class = default_cases(each_layer, features=ann.ALL_FEATURES), descriptor_classes()[each_layer]
    assert len(cases) >= (500 if "Convolution" in each_layer else 50)
    for checked in (
        {each for case in cases for each in case.info.data_types},
        {each for target in fuzz_targets(each_layer) for each in (target.input_type, target.output_type)},
    ):
        assert checked >= set(descriptor_class.input_types)
    layouts = {case.descriptor.data_layout for case in cases if hasattr(case.descriptor, "data_layout")}
    assert layouts >= set(getattr(descriptor_class, "layouts", ()))


def test_invalid_layers_are_refused_by_name(each_layer):
    own = own_invalid_layers(each_layer)
    assert own
    for layer in (*own, *spoilt(default_cases(each_layer)[0])):
        assert layer.descriptor.layer_type is each_layer
        with pytest.raises(ann.InvalidArgumentError) as raised:
            layer.descriptor.validate(layer.info)
        assert layer.culprit in str(raised.value).partition(": ")[2]


ODD_VALUES = (-1, 0, 7, 2**31 - 1, -3e38, 0.5, True, "NDHWC", (), (-1,), (0, 0, 0), (9,) * 7, ((),), ((1, -1),), None)
ODD_SHAPES = ((), (1,), (3, 1), (2, 1, 3), (1, 2, 3, 4), (2, 1, 1, 1, 3))


def test_whatever_is_wrong_the_error_is_ours(each_layer):
    cases = default_cases(each_layer)
    for case in cases[:: len(cases) // 3]:
        descriptor, inputs, outputs = case.descriptor, case.info.input_infos, case.info.output_infos
        for field, value in product(fields(descriptor), ODD_VALUES):
            with suppress(ann.InvalidArgumentError):
                replace(descriptor, **{field.name: value}).validate(case.info)
        refused = 0
        for index, shape, data_type in product(range(len(inputs)), ODD_SHAPES, ("Float32", "Signed32")):
            odd = (*inputs[:index], ann.TensorInfo(shape, data_type), *inputs[index + 1 :])
            try:
                descriptor.validate(ann.WorkloadInfo(odd, outputs))
            except ann.InvalidArgumentError:
                refused += 1
        assert refused or each_layer == "Rank"


def test_opencl_has_a_kernel(each_layer):
    modules_in("armnn_py.backends.opencl")
    assert (descriptor_classes()[each_layer] in LAUNCHERS) == (each_layer not in WITHOUT_OPENCL)


def test_cases_survive_a_case_file(each_layer, tmp_path):
    small = [case for case in default_cases(each_layer) if sum(i.num_elements for i in case.info.input_infos) < 4000]
    cases = small[:: len(small) // 8 + 1]
    ann.save_cases(tmp_path / "cases.json", cases)
    for case, loaded in zip(cases, ann.load_cases(tmp_path / "cases.json"), strict=True):
        assert (loaded.descriptor, loaded.info) == (case.descriptor, case.info)
        assert [each.tobytes() for each in loaded.inputs] == [each.tobytes() for each in case.inputs]


def test_the_catalogue_is_whole():
    without_arithmetic = {"Input", "Map", "MemImport", "Merge", "Output", "PreCompiled", "StandIn", "Switch", "Unmap"}
    assert set(ann.LayerType) - descriptor_classes().keys() == without_arithmetic | {"Graph"}
    assert len(default_cases()) >= 15_000
