"""A model's inputs: from input_0.txt and its like, or else seeded random values."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Graph
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.hard_values import nearest
from armnn_py.models.values import read_tensor


def find_inputs(graph: Graph, files: Sequence[Path] = ()) -> tuple[list[Array], list[str]]:
    """The arrays, and a line for each that says where it came from."""
    if files and len(files) != len(graph.inputs):
        raise InvalidArgumentError(f"the model has {len(graph.inputs)} inputs, but {len(files)} files are given")
    arrays, lines = [], []
    for index, (name, tensor) in enumerate(graph.inputs.items()):
        path = files[index] if files else _by_its_name(index)
        arrays.append(read_tensor(path, tensor.info) if path else np.asarray(_random(index, tensor.info)))
        origin = f"from {path}" if path else f"seeded random values, since there is no input_{index}.txt"
        lines.append(f"input {index} {name!r}: {tensor.info}, {origin}")
    return arrays, lines


def _by_its_name(index: int) -> Path | None:
    found = sorted(
        path for path in Path().iterdir() if path.name.lower() in (f"input_{index}.{x}" for x in ("txt", "npy"))
    )
    if len(found) > 1:
        raise InvalidArgumentError(f"both {found[0]} and {found[1]} are here: choose with --input")
    return found[0] if found else None


def _random(index: int, info: TensorInfo) -> Array:
    entropy, data_type = Entropy(f"input {index}"), info.data_type
    if data_type.is_float:
        return nearest(2 * entropy.uniform(info.shape) - 1, data_type)
    # Plain integers are token ids, masks and the like, for all of which 0 and 1 are valid.
    lowest, highest = data_type.limits if data_type.is_quantized else (0, 1)
    return entropy.integers(lowest, highest, info.shape).astype(data_type.dtype)
