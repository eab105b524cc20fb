"""Types of fewer than 8 bits, as a library and a runner see them."""

import shutil
import subprocess

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.backends.native.files import HEADER
from armnn_py.core.data_types import LOW_BIT_TYPES
from armnn_py.core.packing import is_packed, pack, packed_size, unpack
from armnn_py.layer_tests.data.hard_values import from_bits

PACKED = [each for each in LOW_BIT_TYPES if is_packed(each)]
SHAPES = [(), (2,), (3,), (4,), (5,), (3, 7), (2, 3, 11)]
# It copies. The output's offset picks a mistake, since a Cast ignores that.
SOURCE = """#include <armnn_py.h>
ARMNN_PY_BACKEND("Packs");
ARMNN_PY_FEATURES("Float8 Float6 Float4 Int4");
armnn_py_status armnn_py_execute(armnn_py_layer *layer) {
    const armnn_py_tensor *x = layer->inputs, *y = layer->outputs;
    const int64_t count = y->num_elements;
    uint8_t *bytes = (uint8_t *)y->data;
    if (y->data_type != x->data_type) {
        for (int64_t i = 0; i < count; i++) bytes[i] = ((const uint8_t *)x->data)[i / 2] >> i % 2 * 4 & 15;
        return ARMNN_PY_OK;
    }
    for (int64_t i = y->offset == 1 ? count / 2 * 2 : count; i--;) armnn_py_set_code(y, i, armnn_py_get_code(x, i));
    if (y->offset == 2) bytes[y->num_bytes] = 0;
    if (y->offset == 3) bytes[y->num_bytes - 1] |= 0xF0;
    return ARMNN_PY_OK;
}
"""
DROPS_THE_ODD_ONE, OVERRUNS, FILLS_THE_SPARE_BITS = 1, 2, 3


def values(shape, data_type):
    return from_bits(np.random.default_rng(0).integers(1, 256, shape), data_type)


def copy(shape, source, target=None, mistake=0):
    info = ann.WorkloadInfo([ann.TensorInfo(shape, source)], [ann.TensorInfo(shape, target or source, offset=mistake)])
    return ann.Case("copy", ann.CastDescriptor(), info, [values(shape, ann.DataType(source))])


@pytest.mark.parametrize("data_type", PACKED)
def test_the_bytes_are_onnxs(data_type):
    numpy_helper = pytest.importorskip("onnx.numpy_helper")
    for shape in SHAPES:
        array, info = values(shape, data_type), ann.TensorInfo(shape, data_type)
        theirs = np.frombuffer(numpy_helper.from_array(array).raw_data, np.uint8)
        assert (pack(array, data_type).tolist(), packed_size(info)) == (theirs.tolist(), len(theirs))
        assert unpack(theirs, info).tobytes() == array.tobytes()


@pytest.fixture(scope="module", params=["library", "runner"])
def factory(request, link_runner, tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    (source := tmp_path_factory.mktemp("packs") / "packs.c").write_text(SOURCE)
    if request.param == "runner":
        return ann.create_factory(link_runner(source.with_suffix(""), source))
    library = source.with_suffix(".so")
    subprocess.run(["cc", "-shared", "-fPIC", "-I", HEADER.parent, source, "-o", library], check=True)
    return ann.create_factory(str(library))


@pytest.mark.parametrize("data_type", [*PACKED, ann.DataType.Float8E4M3FN])
def test_the_headers_helpers_copy_any_length(factory, data_type):
    for shape in SHAPES:
        ann.run_case(factory, copy(shape, data_type)).assert_passed()


def test_the_first_element_is_in_the_low_half_and_rows_are_not_padded(factory):
    ann.run_case(factory, copy((3, 7), "QAsymmU4", "QAsymmU8")).assert_passed()


def test_the_last_byte_is_watched_but_for_its_spare_bits(factory):
    assert ann.run_case(factory, copy((5,), "QSymmS4", mistake=FILLS_THE_SPARE_BITS)).passed
    result = ann.run_case(factory, copy((5,), "QSymmS4", mistake=DROPS_THE_ODD_ONE))
    assert "1 of 5 output elements never written" in result.message
    with pytest.raises(ann.BackendError, match="up to 1 byte after the end of output 0"):
        ann.run_case(factory, copy((5,), "QSymmS4", mistake=OVERRUNS))
