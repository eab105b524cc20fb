"""RotaryEmbedding."""

from collections.abc import Iterator

import numpy as np

from armnn_py.core.data_types import Array, DataType
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.cases import invalid_layers_for
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.tensors import uniform_values, with_nonfinite
from armnn_py.layer_tests.families import Picker, Sketch, family
from armnn_py.layer_tests.invalid import InvalidLayer, invalid
from armnn_py.layer_tests.sizes import Answers, at_size
from armnn_py.layer_tests.sizes.sizer import Sizer
from armnn_py.layers.rotary_embedding import Heads, RotaryEmbeddingDescriptor

_Class = type[RotaryEmbeddingDescriptor]
# Each head size, with how many pairs are rotated.
_HEADS = ((2, 1), (6, 3), (16, 8), (38, 19), (64, 32), (128, 64), (10, 2), (32, 4), (64, 16), (80, 10))
# The first that BFloat16, Float16 and 16 bits cannot count to are 257, 2,049 and 65,536.
_REACHES = (40, 1000, 4096, 131_072, 2**20)
_PAIRINGS = ("halves", "interleaved")
_LARGEST_TABLE = 2**19
_LLAMA = {"heads": 8, "pairs": 64}
_MODELS: dict[str, list[Answers]] = {
    "model-prefill": [
        {**_LLAMA, "sequence": 512, "angles": "positions"},
        {**_LLAMA, "sequence": 512, "angles": "base", "reach": 131_072, "rank": 3},
        {"heads": 16, "sequence": 128, "pairs": 32, "copied": 192, "pairing": "interleaved", "angles": "tables"},
    ],
    "model-decode": [
        {**_LLAMA, "batch": 16, "heads": 32, "angles": angles, "reach": 131_072} for angles in ("positions", "base")
    ],
}


@family(RotaryEmbeddingDescriptor, cases=8, suite=2, pairing=_PAIRINGS)
def tables(pick: Picker, _: _Class, data_type: DataType, pairing: str) -> Sketch:
    """ONNX's form. The tables hold no true cosines and sines, since slow pairs would then hardly turn."""
    angles = pick("angles", ("tables", "positions", "positions"))
    return _sketch(pick, _picked_heads(pick), data_type, pairing, angles, 40)


@family(RotaryEmbeddingDescriptor, cases=1, suite=2, pairing=_PAIRINGS)
def far(pick: Picker, _: _Class, data_type: DataType, pairing: str) -> Sketch:
    """Tables with more rows than 16 bits can count."""
    return _sketch(pick, Heads(2, 2, 5, 4, 2), data_type, pairing, "positions", 2**16 + 99)


@family(RotaryEmbeddingDescriptor, cases=5, suite=2, pairing=_PAIRINGS)
def angles(pick: Picker, _: _Class, data_type: DataType, pairing: str) -> Sketch:
    """The kernel computes the angles, for positions up to a million."""
    return _sketch(pick, _picked_heads(pick), data_type, pairing, "base", pick("reach", _REACHES))


def _picked_heads(pick: Picker) -> Heads:
    batch, heads, sequence = pick("extents", ((1, 2, 7), (2, 3, 5), (3, 4, 1), (2, 1, 9), (2, 3, 3)))
    return Heads(batch, heads, sequence, *pick("head", _HEADS))


def _sketch(pick: Picker, found: Heads, data_type: DataType, pairing: str, angles: str, reach: int) -> Sketch:
    batch, heads, sequence, size, pairs = found
    is_flat, is_partial = pick("rank", (4, 3, 4)) == 3, 2 * pairs < size
    source = TensorInfo((batch, sequence, heads * size) if is_flat else (batch, heads, sequence, size), data_type)
    tokens = *pick("samples", (*[(batch,)] * 6, (1,), ())), sequence
    reach = min(reach, max(_LARGEST_TABLE // pairs, 2)) if angles == "positions" else reach
    table_type = pick("tables' type", (*[data_type] * 4, DataType.Float32))
    table = TensorInfo((*(tokens if angles == "tables" else [reach]), pairs), table_type)
    tables = [table, table] * (angles != "base")
    positions = [TensorInfo(tokens, pick("index type", (DataType.Signed64, DataType.Signed32)))] * (angles != "tables")
    is_hard = pick("data", (*["plain"] * 7, "nonfinite")) == "nonfinite"

    def data(entropy: Entropy) -> list[Array]:
        x = uniform_values(entropy, source, -4, 4)
        x = with_nonfinite(entropy, x, 0.1) if is_hard else x
        waves = [uniform_values(entropy, each, -1, 1) for each in tables]
        return [x, *waves, *(_positions(entropy, each, reach) for each in positions)]

    descriptor = RotaryEmbeddingDescriptor(
        interleaved=pairing == "interleaved",
        rotary_embedding_dim=2 * pairs * (is_partial or pick("states the width", (False, False, True))),
        num_heads=heads * is_flat,
        base=pick("base", (500_000.0, 10_000.0, 1e6, 100.0)) if angles == "base" else 0.0,
    )
    words = [
        is_flat and f"heads{heads}",
        is_partial and f"first{2 * pairs}",
        f"base{descriptor.base:.0f}" if descriptor.base else "f32tables" * (table_type is not data_type),
        positions and f"below{reach}",
        tokens != (batch, sequence) and "shared",
        is_hard and "nonfinite",
    ]
    return Sketch(descriptor, [source, *tables, *positions], [source], data, words)


def _positions(entropy: Entropy, info: TensorInfo, reach: int) -> Array:
    """In no order, as in a packed batch. They include the last one, and the first if there is room."""
    positions = entropy.integers(0, reach - 1, (info.num_elements,))
    positions[0], positions[-1] = 0, reach - 1
    return np.roll(positions, 1).reshape(info.shape).astype(info.data_type.dtype)


@at_size(RotaryEmbeddingDescriptor, strength=1, named=_MODELS)
def any_size(pick: Sizer, _: _Class, data_type: DataType) -> Sketch:
    counts, pairs = (pick.batch(), pick.extent("heads", 64), pick.extent("sequence")), pick.extent("pairs", 128)
    found = Heads(*counts, 2 * pairs + pick("copied", (0, 0, 6)), pairs)
    angles, pairing = pick("angles", ("positions", "tables", "base")), pick("pairing", _PAIRINGS)
    made = _sketch(pick, found, data_type, pairing, angles, pick("reach", (4096,)))
    return made._replace(words=[pairing, *made.words])


@invalid_layers_for(RotaryEmbeddingDescriptor)
def invalid_layers(kind: _Class) -> Iterator[InvalidLayer]:
    shape, flat, table, ids = (2, 3, 5, 8), (2, 5, 24), (2, 5, 4), TensorInfo((2, 5), DataType.Signed64)
    yield invalid("inputs", kind(), [shape, ids], [shape])
    yield invalid("inputs", kind(base=1e4), [shape, table, table], [shape])
    yield invalid("base", kind(base=0.5), [shape, ids], [shape])
    yield invalid("inputs[0].shape", kind(), [(5, 8), (5, 4), (5, 4)], [(5, 8)])
    yield invalid("inputs[0]", kind(base=1e4), [(2, 3, 5, 7), ids], [(2, 3, 5, 7)])
    yield invalid("num_heads", kind(), [flat, table, table], [flat])
    yield invalid("num_heads", kind(num_heads=5), [flat, table, table], [flat])
    yield invalid("num_heads", kind(num_heads=5), [shape, table, table], [shape])
    yield invalid("rotary_embedding_dim", kind(base=1e4, rotary_embedding_dim=3), [shape, ids], [shape])
    yield invalid("rotary_embedding_dim", kind(base=1e4, rotary_embedding_dim=10), [shape, ids], [shape])
    yield invalid("inputs[1].shape", kind(), [shape, (2, 5, 8), (2, 5, 8)], [shape])
    yield invalid("inputs[1].shape", kind(), [shape, table, table, ids], [shape])
    yield invalid("inputs[2].shape", kind(), [shape, (9, 4), (8, 4), ids], [shape])
    yield invalid("inputs[2].data_type", kind(), [shape, table, TensorInfo(table, DataType.Float16)], [shape])
    yield invalid("inputs[3].data_type", kind(), [shape, (9, 4), (9, 4), (2, 5)], [shape])
