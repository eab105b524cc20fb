"""At every size and under every convention, some default case still rejects a plainly wrong answer."""

from collections import defaultdict
from functools import lru_cache
from zlib import crc32

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.judging.case import passes_on_zeros
from armnn_py.judging.measures import measures, work
from armnn_py.layer_tests import default_cases
from armnn_py.reference import evaluate
from armnn_py.reference.precision import operand_format
from armnn_py.specimens.kernels.products import CONVOLUTIONS, PRODUCTS

OF_SUMS = ["accumulator=Float16", "accumulator=BFloat16"]
OF_FLOATS = ["flush_subnormals", "rounds_each_step", *(f"operands={each}" for each in ann.OperandPrecision)]
OF_INTEGERS = ["quantize_ties=Either", "fixed_point_requantization"]
OF_THE_REST = ["cast_saturates=", "flush_in_casts", "approximate_activations"]
ALGORITHMS = ["convolution=Winograd", "convolution=FFT"]
MOST_TRIED = 30


def declared(habit):
    name, has_value, value = habit.partition("=")
    return ann.Conventions(**{name: (value or False) if has_value else True})


def class_of(number, limits):
    return max((limit for limit in limits if number >= limit), default=0)


def by_elements(case):
    return class_of(max(each.num_elements for each in case.info.input_infos + case.info.output_infos), (2**11, 2**16))


def by_terms(case):
    return class_of(measures(case.descriptor, case.info).extents["terms"], (2**4, 2**8, 2**11, 2**14))


def grouped(cases, size_class):
    """By type and size. In each group the cases made for long sums come first, and then the cheapest."""
    groups = defaultdict(list)
    for case in sorted(cases, key=lambda case: ("-sums-" not in case.name, work(case.descriptor, case.info))):
        groups[case.info.input_infos[0].data_type, size_class(case)].append(case)
    return groups.items()


def test_zeros_are_rejected(each_layer):
    blunt = []
    for group, cases in grouped(default_cases(each_layer), by_elements):
        left = OF_SUMS + OF_FLOATS + OF_INTEGERS + OF_THE_REST + ALGORITHMS
        for case in cases[:40]:
            left = [each for each in left if passes_on_zeros(case, case.expectations(declared(each)))]
        blunt += [(*group, each) for each in left]
    assert blunt == []


def result_of(case, source, weights):
    return evaluate(case.descriptor, [source, weights, *case.inputs[2:]], case.info, ann.Conventions())[0].value


@lru_cache(maxsize=1)
def with_a_lost_term(case):
    """One place along the sums is skipped."""
    descriptor, weights = case.descriptor, case.inputs[1].copy()
    if isinstance(descriptor, ann.BatchMatMulDescriptor):
        axes = [descriptor.matrix_axes[descriptor.transpose_y] % weights.ndim]
    else:
        axes = [axis for axis, letter in enumerate(descriptor.weights_layout) if letter != "O"]
    number = crc32(case.name.encode())
    place = [number % extent if axis in axes else slice(None) for axis, extent in enumerate(weights.shape)]
    weights[*place] = case.info.input_infos[1].offset
    return result_of(case, case.inputs[0], weights)


def with_coarse_operands(case, conventions):
    """They are rounded to three bits fewer than the narrowest format that is declared."""
    in_force, data_type = conventions.in_force(case.descriptor, case.info), case.info.input_infos[0].data_type
    formats = filter(None, [data_type.format, in_force.accumulator.format, operand_format(in_force)])
    return with_operands_of(case, min(each.fraction_bits for each in formats) + 1 - 3)


@lru_cache(maxsize=4)
def with_operands_of(case, bits):
    steps, data_type = 2.0**bits, case.info.input_infos[0].data_type
    parts = [np.frexp(each.astype(np.float32)) for each in case.inputs[:2]]
    return result_of(case, *(np.ldexp(np.rint(m * steps) / steps, e).astype(data_type.dtype) for m, e in parts))


def passes(slip, case, conventions):
    (expected,) = case.expectations(conventions)
    if slip == "zeros":
        return expected.accepted.contains_zeros
    wrong = with_a_lost_term(case) if slip == "term" else with_coarse_operands(case, conventions)
    return expected.accepted.contains(wrong).all()


def unseen_slips(cases, habits):
    """By type, length of the sums and habit."""
    found = set()
    for (data_type, terms), group in grouped(cases, by_terms):
        slips = {"zeros", "term", "bits"} if data_type.is_float else {"zeros", "term"}
        # Winograd's algorithm and the FFT themselves lose more than three of Float32's bits.
        hidden = {"bits"} if data_type is ann.DataType.Float32 else set()
        left = {habit: slips - hidden if habit in ALGORITHMS else slips for habit in habits(data_type)}
        for case in group[:MOST_TRIED]:
            for habit in [habit for habit in left if left[habit]]:
                left[habit] = {slip for slip in left[habit] if passes(slip, case, declared(habit))}
        found |= {(str(data_type), terms, habit, slip) for habit in left for slip in left[habit]}
    return found


def habits_of(data_type):
    if data_type.is_float:  # an operand that is no narrower than the tensor changes nothing
        narrower = {"Float16": ["operands=BFloat16"], "BFloat16": []}.get(data_type, OF_FLOATS[3:])
        return OF_SUMS + OF_FLOATS[:3] + narrower
    return OF_SUMS + OF_INTEGERS


@pytest.mark.parametrize("layer", PRODUCTS)
def test_sums_of_products_show_lost_terms_and_lost_bits_at_any_length(layer):
    assert unseen_slips(default_cases(layer), habits_of) == set()


def is_fast(case):
    found = measures(case.descriptor, case.info).settings
    return set(found["window"]) == set("3x") and set(found["strides"]) == set("1x") and not found["dilated"]


@pytest.mark.parametrize("layer", CONVOLUTIONS)
def test_so_do_those_that_a_fast_algorithm_takes(layer):
    assert unseen_slips(filter(is_fast, default_cases(layer)), lambda each: ALGORITHMS * each.is_float) == set()
