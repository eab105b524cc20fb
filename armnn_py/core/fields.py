"""Checks that turn what a user typed into a field's own type, or say why they cannot."""

from enum import Enum
from numbers import Integral, Real
from typing import Any

import numpy as np

from armnn_py.core.errors import InvalidArgumentError

INT32 = np.iinfo(np.int32)


def whole_number(name: str, value: Any, minimum: int = INT32.min, maximum: int = INT32.max) -> int:
    if type(value) is not int and (isinstance(value, bool) or not isinstance(value, Integral)):
        raise InvalidArgumentError(f"{name} must be a whole number, not {value!r:.40}")
    if not minimum <= int(value) <= maximum:
        raise InvalidArgumentError(f"{name} must be from {minimum} to {maximum}, not {value!r:.40}")
    return int(value)


def like_default(name: str, value: Any, default: Any) -> Any:
    """`value` as the type of the field's default. An enum may be given by its name."""
    match default:
        case Enum():
            try:
                return type(default)(value)
            except InvalidArgumentError as error:
                raise InvalidArgumentError(f"{name}: {error}") from None
        case bool():
            if not isinstance(value, bool | np.bool_):
                raise InvalidArgumentError(f"{name} must be true or false, not {value!r:.40}")
            return bool(value)
        case int():
            return whole_number(name, value)
    return value


def positive_float32(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise InvalidArgumentError(f"{name} must be a number, not {value!r:.40}")
    if not 2.0**-126 <= float(value) <= float(np.finfo(np.float32).max):
        raise InvalidArgumentError(f"{name} must be a positive, normal float32, not {value!r:.40}")
    return float(np.float32(float(value)))
