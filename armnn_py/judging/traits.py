"""What a case might share with others that fail, besides its measures."""

import json
from typing import NamedTuple

import numpy as np

from armnn_py.core.conventions import operations_of
from armnn_py.core.data_types import bits_of
from armnn_py.judging.case import Case
from armnn_py.judging.diagnosis.evidence import elements_of
from armnn_py.judging.diagnosis.habits import sum_length
from armnn_py.judging.measures import measures


class Profile(NamedTuple):
    traits: dict[str, str]
    measures: str
    size: int
    terms: int


def profile_of(case: Case) -> Profile:
    """It needs no data."""
    inputs, target = case.info.input_infos, case.info.output_infos[0]
    source, found = inputs[0], measures(case.descriptor, case.info)
    traits = {"layer": str(case.layer_type), "input": str(source.data_type), "output": str(target.data_type)}
    if operations := operations_of(case.descriptor):
        traits["operation"] = str(operations[0])
    if source.data_type.is_float or source.data_type.is_quantized:
        found.settings["float input" if source.data_type.is_float else "quantized input"] = True
    if source.data_type.is_quantized and target.data_type.is_quantized:
        found.settings["rescaled"] = source.scale != target.scale
        found.settings["shifted in offset"] = source.offset != target.offset
    if case.descriptor._is_elementwise and len(inputs) > 1:
        found.settings["broadcasting"] = inputs[0].shape != inputs[1].shape
    if len(inputs) > 1 and inputs[1].data_type != source.data_type and not case._is_graph:
        found.settings["type of input 1"] = str(inputs[1].data_type)
    if any(each.offset for each in inputs):
        found.settings["offset in an input"] = True
    return Profile(traits, json.dumps(found, separators=(",", ":")), elements_of(case), sum_length(case, found))


def kinds_of_data(case: Case) -> dict[str, str]:
    """The special floats among the inputs."""
    found: dict[str, str] = {}
    for array, info in zip(case.inputs, case.info.input_infos, strict=True):
        if info.data_type.is_float:
            form = info.data_type.format
            codes = np.atleast_1d(bits_of(array) & form.sign_bit - 1)
            largest, infinity = int(codes.max()), form.largest_code + form.has_infinity
            kinds = {
                "NaN in an input": largest > infinity,
                "infinity in an input": form.has_infinity and largest >= infinity and (codes == infinity).any(),
                "subnormals in an input": (codes - 1).min() < (1 << form.fraction_bits) - 1,  # zero wraps round
            }
            found |= {name: "True" for name, is_present in kinds.items() if is_present}
    return found
