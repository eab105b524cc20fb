"""Tuples of indices, in the orders that kernels tell apart."""

from math import prod

import numpy as np

from armnn_py.core.data_types import Array, DataType, Shape
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.data.entropy import Entropy


def index_info(*shape: int) -> TensorInfo:
    return TensorInfo(shape, DataType.Signed32)


def index_tuples(entropy: Entropy, order: str, count: int, extents: Shape) -> Array:
    """So many tuples that index axes with these extents. The last row is always among them."""
    last = prod(extents) - 1
    if order in ("run", "shuffled"):
        rows = np.arange(count) + last + 1 - count
        if order == "shuffled":  # between the ends of a run
            rows[1:-1] = rows[1:-1][::-1]
    elif order in ("unique", "duplicates"):  # three or so to a row, and not next to each other
        distinct = count if order == "unique" else -(-count // 3)
        rows = np.resize(np.append(entropy.words(last).argsort(kind="stable")[: distinct - 1], last), count)
    else:
        rows = np.append(entropy.integers(0, last, (count - 1,)), last)
    tuples = np.stack(np.unravel_index(rows, extents), axis=-1)
    if order == "negative":  # two in three
        tuples -= np.array(extents) * (np.add.outer(np.arange(count), np.arange(len(extents))) % 3 != 1)
    return tuples.astype(np.int32)
