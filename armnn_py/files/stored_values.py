"""A tensor's stored values as JSON lists, and back. Nothing is wrapped, clamped or dropped on the way."""

from collections.abc import Callable
from typing import Any

import numpy as np

from armnn_py.core.data_types import Array, DataType, bits_of
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.reference.expectation import is_float
from armnn_py.reference.float_mode import ieee_arithmetic
from armnn_py.reference.rounding import to_float, to_float64, to_precision

_NON_FINITE = {f"{sign}{word}" for sign in ("", "+", "-") for word in ("nan", "inf", "infinity")}


@ieee_arithmetic()
def array_from_data(values: list[Any], info: TensorInfo) -> Array:
    """Floats are rounded to the nearest stored value; integers must fit."""
    data_type = info.data_type
    if not data_type.is_float:
        lowest, highest = data_type.limits
        kinds = (int, float, bool) if data_type is DataType.Boolean else (int, float)
        wanted = f"a whole number from {lowest} to {highest}"
        _check("data", values, info, wanted, lambda v: type(v) in kinds and lowest <= v <= highest and v == int(v))
        return np.array(list(map(int, values)), data_type.dtype).reshape(info.shape)

    _check("data", values, info, "a number", _is_number)
    form, real = data_type.format, np.array(list(map(float, values)))
    too_large = np.where(np.isinf(real), not form.has_infinity, np.abs(to_precision(real, form)) > form.largest)
    for index in np.flatnonzero(too_large):
        raise InvalidArgumentError(f"data[{index}] is {values[index]}, which is too large for {data_type}")
    for index in np.flatnonzero(np.isnan(real) & (not form.has_nan)):
        raise InvalidArgumentError(f"data[{index}] is NaN, which {data_type} does not have")
    for index in np.flatnonzero((real <= 0) & (not form.has_sign)):
        raise InvalidArgumentError(f"data[{index}] is {values[index]}, but {data_type} has only positive numbers")
    return to_float(real, data_type).reshape(info.shape)


def array_from_bits(values: list[Any], info: TensorInfo) -> Array:
    dtype, highest = info.data_type.dtype, info.data_type.format.code_count - 1
    _check("bits", values, info, f"a whole number from 0 to {highest}", lambda v: type(v) is int and 0 <= v <= highest)
    return np.array(values, f"u{dtype.itemsize}").view(dtype).reshape(info.shape)


@ieee_arithmetic()
def to_json_values(array: Array) -> dict[str, list[Any]]:
    """`data` where that is lossless in any JSON reader, else `bits`."""
    flat = array.ravel()
    if not is_float(flat):
        return {"data": flat.astype(np.int64).tolist()}
    real = to_float64(flat)
    if np.isfinite(real).all() and not np.signbit(real[real == 0]).any():
        return {"data": real.tolist()}
    return {"bits": bits_of(flat).tolist()}


def _is_number(value: Any) -> bool:
    if type(value) is int:
        return abs(value) < 2**1000
    return type(value) is float or (type(value) is str and value.lower() in _NON_FINITE)


def _check(field: str, values: list[Any], info: TensorInfo, wanted: str, fits: Callable[[Any], bool]) -> None:
    for index, value in enumerate(values):
        if not fits(value):
            hint = " (the list must be flat)" if isinstance(value, list) else ""
            raise InvalidArgumentError(f"{field}[{index}] must be {wanted}, not {value!r:.40}{hint}")
    if len(values) != info.num_elements:
        raise InvalidArgumentError(
            f"{field} has {len(values)} values, but shape {list(info.shape)} needs {info.num_elements}"
        )
