"""Small helpers that the tests share."""

import textwrap
from pathlib import Path

import numpy as np
from forking import run_module

import armnn_py as ann
from armnn_py.layer_tests import default_cases
from armnn_py.layer_tests.sizes import is_sized

ROOT = Path(__file__).parents[1]


def unsized_cases(*layers, **options):
    """The default cases but for those at the sizes of models, which would make a test of every case slow."""
    return [case for case in default_cases(*layers, **options) if not is_sized(case)]


def make_case(descriptor, values, source, target=None, source_quantization=(), target_quantization=None):
    source, target = ann.DataType(source), ann.DataType(target or source)
    array = np.asarray(values).astype(source.dtype)
    (shape,) = descriptor.infer_output_shapes([array.shape])
    output = ann.TensorInfo(shape, target, *source_quantization if target_quantization is None else target_quantization)
    info = ann.WorkloadInfo([ann.TensorInfo(array.shape, source, *source_quantization)], [output])
    return ann.Case("example", descriptor, info, [array])


def row_case(values, size, stride=1, pads=(0, 0), data_type="Float32", quantization=(), output=None, **settings):
    """Pooling along one row."""
    descriptor = ann.Pooling2dDescriptor.from_axes((1, size), (1, stride), (0, pads[0]), (0, pads[1]), **settings)
    return make_case(descriptor, np.reshape(values, (1, 1, 1, -1)), data_type, None, quantization, output)


def floats(*bits):
    return np.array(bits, np.uint32).view(np.float32)


def expected(case, **conventions):
    return case.expectations(ann.Conventions(**conventions))[0]


class Returns(ann.ArrayWorkloadFactory):
    features = ann.ALL_FEATURES

    def __init__(self, values, **conventions):
        self.values, self.conventions = values, ann.Conventions(**conventions)

    def run(self, descriptor, inputs, info):
        (output,) = info.output_infos
        return [np.asarray(self.values).astype(output.data_type.dtype).reshape(output.shape)]


def accepts(case, values, tolerance="strict", **conventions):
    return ann.run_case(Returns(values, **conventions), case, tolerance=tolerance).passed


def command(folder, *arguments, **options):
    """Run `armnn-py` in a folder, as a user would."""
    return run_module("armnn_py", arguments, folder, **options)


def write_backend(folder, body, name="mine.py"):
    """A correct backend called Mine, with `body` added to its class."""
    header = "import ctypes, os, time\nimport armnn_py as ann\nfrom armnn_py.specimens.float32 import Float32Backend\n"
    (folder / name).write_text(
        f"{header}class Mine(Float32Backend):\n{textwrap.indent(textwrap.dedent(body), '    ')}\n"
    )


def wrong_elements(result):
    """What was returned where the result is wrong, and what was expected there."""
    wrong = ~result.comparisons[0].expected.accepted.contains(result.actual_data)
    return result.actual_data[wrong].astype(np.float64), result.expected_data[wrong].astype(np.float64)
