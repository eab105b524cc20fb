"""A format's record says what NumPy and ml_dtypes do."""

import ml_dtypes
import numpy as np
import pytest

from armnn_py import DataType
from armnn_py.core.data_types import ARMNN_TYPES


@pytest.mark.parametrize("data_type", [each for each in DataType if each is not DataType.Boolean])
def test_a_record_agrees_with_its_dtype(data_type):
    form, theirs = data_type.format, (ml_dtypes.finfo if data_type.is_float else ml_dtypes.iinfo)(data_type.dtype)
    assert (data_type.bits, *data_type.limits) == (theirs.bits, theirs.min, theirs.max)
    if data_type.is_float:
        assert (form.epsilon, form.smallest_normal) == (theirs.eps, theirs.smallest_normal)
        assert form.has_infinity == np.isinf(np.array(np.inf).astype(data_type.dtype))


def test_every_type_but_armnns_ten_belongs_to_a_feature():
    assert tuple(each for each in DataType if not each.format.feature) == ARMNN_TYPES
    assert len(ARMNN_TYPES) == 10
