"""Data under which a slip in attention moves the result by far more than its rounding.

On Gaussian data, one key among thousands hardly counts. Each kind here makes some keys count.
"""

from collections.abc import Sequence
from math import ceil, sqrt

import numpy as np

from armnn_py.core.data_types import Array, DataType, Shape
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.tensors import storing

_FAR = 120.0  # the exponential of which is infinite in Float32, or 0
_LEAST_SLOPE = 0.03


def _noise(entropy: Entropy, shape: Shape) -> Array:
    """With a variance of 1."""
    return np.asarray((entropy.uniform(shape) - 0.5) * sqrt(12))


def _signs(entropy: Entropy, shape: Shape) -> Array:
    """Neighbours differ, so that every tile has both."""
    return np.asarray(1 - 2 * ((np.indices(shape).sum(0) + entropy.integers(0, 1, (1,))) % 2))


def queries_keys_values(entropy: Entropy, kind: str, infos: Sequence[TensorInfo], scale: float) -> list[Array]:
    q, k, v = (_noise(entropy, each.shape) for each in infos)
    (*rows, size), keys, width = q.shape, k.shape[2], v.shape[-1]
    q /= abs(scale) * sqrt(size)  # the scores then have a variance of 1
    match kind:
        case "peaked":  # a few keys share each row, and where they lie is up to chance
            q *= 6
        case "ramp":  # the last key that a query sees counts most, or the first, and the maximum moves in every tile
            slope, base = max(min(_FAR / keys, 2), _LEAST_SLOPE), ceil(sqrt(keys))
            q *= 0.25
            for column, (digits, unit) in enumerate(zip(divmod(np.arange(keys), base), (base, 1), strict=True)):
                if column < size:  # BFloat16 would not hold the position in one
                    k[..., column], q[..., column] = (
                        digits,
                        _signs(Entropy(str(keys)), tuple(rows)) * unit * slope / scale,
                    )
        case "tally":  # all keys count alike, and each goes to one column, where it is one of few
            q *= 0.1
            starts = entropy.integers(0, width - 1, (*k.shape[:2], -(-keys // width))).repeat(width, -1)[..., :keys]
            places = (np.arange(keys) + starts)[..., np.newaxis] % width
            v = (1 + np.abs(v) / 4) * (np.arange(width) == places)
        case "far" | "loud":  # all of a row's scores are far from 0. Loud values overflow a Float16 sum.
            root = 2.0 ** round(np.log2(_FAR / abs(scale)) / 2)
            k[..., -1], q[..., -1] = root, _signs(entropy, tuple(rows)) * _FAR / scale / root
            v = (v + 3) * 12_000 if kind == "loud" else v
        case "nan":
            q[:, :, 1::3, 0] = np.nan
    return [storing(real, info) for real, info in zip((q, k, v), infos, strict=True)]


def mask_of(entropy: Entropy, kind: str, info: TensorInfo) -> Array:
    """Unless the kind is `emptyrows`, it leaves every query some key."""
    shape, keys = (*info.shape[:-1], 1), info.shape[-1]
    places, kept = np.arange(keys), entropy.integers(keys // 3, keys - 1, shape)
    if kind == "rightpadded":
        seen = places <= kept
    elif kind == "leftpadded":  # so that the first tiles have no maximum
        seen = places >= kept
    else:
        seen = (entropy.uniform(info.shape) < 0.6) | (places == 0)
    if kind == "emptyrows":
        seen &= (np.arange(seen.size // keys) % 3 != 1).reshape(shape)
    if info.data_type is DataType.Boolean:
        return np.asarray(seen)
    bias = 2 * _noise(entropy, info.shape)
    return storing(
        np.where(seen | (kind == "bias"), bias, info.data_type.limits[0] if kind == "lowest" else -np.inf), info
    )
