"""Attention."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from armnn_py.core.data_types import FLOAT_TYPES, Array, DataType
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.cases import dims, invalid_layers_for
from armnn_py.layer_tests.data.attention import mask_of, queries_keys_values
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.families import Picker, Sketch, family
from armnn_py.layer_tests.invalid import InvalidLayer, invalid
from armnn_py.layer_tests.sizes import at_size
from armnn_py.layer_tests.sizes.sizer import Sizer
from armnn_py.layers.attention import AttentionAlignment, AttentionDescriptor, scale_of

_Class = type[AttentionDescriptor]
_MASKINGS = ("Full", "Causal", "Window", "Boolean", "Additive")
_DATA = ("ramp", "tally", "peaked", "ramp", "far", "plain", "tally", "loud")
_HEADS = ((1, 1), (2, 2), (4, 2), (3, 3), (6, 2), (4, 1))
# Around the tiles of 16 to 128 keys.
_LENGTHS = ((2, 3, 5, 7), (16, 32, 64), (17, 31, 33, 47), (63, 65, 72, 100), (127, 128, 129, 136), (161, 200, 257))


class _Extents(NamedTuple):
    batch: int
    heads: int
    key_heads: int
    queries: int
    keys: int
    size: int
    value_size: int


@family(AttentionDescriptor, cases=12, suite=2, masking=_MASKINGS)
def tiles(pick: Picker, _: _Class, masking: str, data_type: DataType) -> Sketch:
    """Half have as many queries as keys."""
    keys, size = pick.among("keys", _LENGTHS), pick("size", (64, 16, 32, 8, 64, 40, 128, 80, 24, 13, 96, 32))
    queries = pick.among("queries", _LENGTHS[:4]) if pick.flag("unequal") else keys
    batch, heads = pick("batch", (1, 2)), pick("heads", _HEADS)
    batch, heads = (1, min(heads, (4, 2))) if keys > 100 else (batch, heads)
    value_size = pick("value size", (size,) * 5 + (size + 8,))
    return _sketch(pick, _Extents(batch, *heads, queries, keys, size, value_size), masking, data_type)


@family(AttentionDescriptor, cases=4, suite=2, masking=_MASKINGS)
def decoding(pick: Picker, _: _Class, masking: str, data_type: DataType) -> Sketch:
    """One new token, or a few, and enough cached keys for a kernel to split them."""
    keys, size = pick.among("keys", ((1, 9), (255, 256, 257), (513, 700), (1025, 1100))), pick("size", (64, 32))
    extents = _Extents(pick("batch", (1, 2)), *pick("heads", _HEADS[1:3]), pick("new", (1, 1, 1, 4)), keys, size, size)
    return _sketch(pick, extents, masking, data_type, pick("data", (*_DATA[:3], "tally")))


@family(AttentionDescriptor, cases=3, suite=2, masking=("Full", "Causal", "Additive"))
def capped(pick: Picker, _: _Class, masking: str, data_type: DataType) -> Sketch:
    heads, keys = pick("heads", _HEADS[:3]), pick.among("keys", _LENGTHS[1:4])
    extents = _Extents(1, *heads, keys, keys, 32, 32)
    return _sketch(pick, extents, masking, data_type, "peaked", pick("softcap", (50, 30, 4)))


@family(AttentionDescriptor, cases=2, suite=2, masking=("Full", "Causal"))
def special(pick: Picker, _: _Class, masking: str, data_type: DataType) -> Sketch:
    """A NaN in a query must reach its own row and no other."""
    keys = pick("keys", (5, 72))
    return _sketch(pick, _Extents(1, 2, 2, keys, keys, 16, 16), masking, data_type, "nan")


def _sketch(
    pick: Picker, extents: _Extents, masking: str, data_type: DataType, kind: str = "", softcap: float = 0
) -> Sketch:
    batch, heads, key_heads, queries, keys, size, value_size = extents
    kind = kind or pick("data", _DATA)
    settings: dict[str, Any] = {"scale": 2**-10 if kind == "loud" else pick("scale", (None, None, None, 0.3, 1.0))}
    if masking == "Window":
        longest = max(keys - 2, 0)
        left = pick("left", (keys // 3, min(64, longest), min(15, longest), keys // 2, 0))
        right = pick("right", (0, 0, 0, left, 3))
        settings |= {"left_window_size": left} | ({"right_window_size": right} if right else {"is_causal": True})
    elif masking == "Causal" or (masking != "Full" and pick("also causal", (False, False, False, True))):
        settings["is_causal"] = True
    if len(settings) > 1 and queries != keys:  # at the top left, a few queries would see hardly any key
        is_cached = masking in ("Boolean", "Additive") or queries < 5 or queries * 16 < keys or pick.flag("cache")
        settings["alignment"] = "BottomRight" if is_cached else "TopLeft"
    descriptor = AttentionDescriptor(softcap=softcap, **settings)

    shapes = (batch, heads, queries, size), (batch, key_heads, keys, size), (batch, key_heads, keys, value_size)
    infos, pattern = [TensorInfo(each, data_type) for each in shapes], ""
    if masking in ("Boolean", "Additive"):
        patterns = (
            "rightpadded",
            "leftpadded",
            "scattered",
            "emptyrows",
            *("bias", "lowest") * (masking == "Additive"),
        )
        pattern = pick("mask", patterns)
        forms = (batch, 1, 1, keys), (batch, 1, queries, keys), (queries, keys), (batch, heads, queries, keys)
        shape = pick("mask shape", (*forms, (1, heads, queries, keys)))
        infos.append(TensorInfo(shape, DataType.Boolean if masking == "Boolean" else data_type))

    def data(entropy: Entropy) -> list[Array]:
        masks = [mask_of(entropy, pattern, each) for each in infos[3:]]
        return queries_keys_values(entropy, kind, infos[:3], scale_of(descriptor, size)) + masks

    words = [
        f"by{dims(shapes[2][1:])}",
        masking != "Causal" and descriptor.is_causal and "causal",
        masking == "Window" and f"left{descriptor.left_window_size}",
        descriptor.alignment is AttentionAlignment.BottomRight and "bottomright",
        pattern,
        kind,
    ]
    return Sketch(descriptor, infos, [TensorInfo((*shapes[0][:3], value_size), data_type)], data, words)


def _model(masking: str, heads: int, group: int, queries: int, keys: int, size: int, **answers: Any) -> dict[str, Any]:
    extents = {"heads": heads // group, "group": group, "queries": queries, "keys": keys, "size": size}
    return {"masking": masking, "types": FLOAT_TYPES[1:] if queries > 1500 else FLOAT_TYPES, **extents, **answers}


# Long prompts keep only a few of their heads.
_MODELS = {
    "model-bert": [_model("Additive", 12, 1, 128, 128, 64, batch=2, data="tally", mask="rightpadded")],
    "model-vit": [_model("Full", 6, 1, 197, 197, 64, data=each) for each in ("tally", "peaked")],
    "model-encoder": [
        _model("Window", 1, 1, 4100, 4100, 64, data="ramp", left=64, right=64),
        _model("Window", 1, 1, 4096, 4096, 64, data="tally", left=256, right=256),
        _model("Boolean", 1, 1, 4096, 4096, 32, data="tally", mask="rightpadded"),
        _model("Additive", 1, 1, 2085, 2085, 64, data="tally", mask="leftpadded"),
    ],
    "model-whisper": [_model("Full", 1, 1, 1500, 1500, 64, data="tally"), _model("Full", 6, 1, 1, 1500, 64)],
    "model-prefill": [
        _model("Causal", 8, 4, 512, 512, 64, data="peaked"),
        _model("Causal", 1, 1, 4096, 4096, 64, data="ramp"),
        _model("Causal", 1, 1, 2085, 2085, 128, data="tally"),
        _model("Causal", 4, 2, 100, 4096, 128, data="ramp"),
        _model("Window", 1, 1, 4001, 4001, 128, data="ramp", left=1023),
        _model("Window", 2, 2, 600, 600, 256, data="peaked", left=511, softcap=50),
    ],
    "model-decode": [
        *(_model("Causal", 8, 4, 1, keys, 128, data=each) for keys in (4096, 3001) for each in ("tally", "ramp")),
        _model("Window", 8, 8, 1, 4096, 128, data="ramp", left=1023),
        _model("Boolean", 8, 4, 1, 2048, 64, batch=3, data="tally", mask="leftpadded"),
    ],
}


@at_size(AttentionDescriptor, strength=1, named=_MODELS, thin=[{"group": 1, "data": "ramp", "scale": None}])
def any_size(pick: Sizer, _: _Class, data_type: DataType) -> Sketch:
    batch, key_heads = pick.batch(), pick.extent("heads")
    queries, keys, size = pick.extent("queries"), pick.extent("keys"), pick("size", (8, 64, 32))
    masking = pick("masking", ("Causal", "Full"))
    extents = _Extents(batch, key_heads * pick("group", (1,)), key_heads, queries, keys, size, size)
    made = _sketch(pick, extents, masking, data_type, softcap=pick("softcap", (0,)))
    return made._replace(words=[masking, *made.words])


@invalid_layers_for(AttentionDescriptor)
def invalid_layers(kind: _Class) -> Iterator[InvalidLayer]:
    q, kv = (1, 4, 3, 8), (1, 2, 5, 8)
    yield invalid("inputs", kind(), [q, kv], [q])
    yield invalid("softcap", kind(softcap=-1), [q, kv, kv], [q])
    yield invalid("left_window_size", kind(left_window_size=-2), [q, kv, kv], [q])
    yield invalid("inputs[0].shape", kind(), [q[1:], kv, kv], [q])
    yield invalid("inputs[1].shape", kind(), [q, (1, 3, 5, 8), (1, 3, 5, 8)], [q])
    yield invalid("inputs[1].shape", kind(), [q, (1, 2, 5, 7), kv], [q])
    yield invalid("inputs[2].shape", kind(), [q, kv, (1, 2, 4, 8)], [q])
    yield invalid("inputs[3].shape", kind(), [q, kv, kv, (5, 3)], [q])
    yield invalid("inputs[3].data_type", kind(), [q, kv, kv, TensorInfo((3, 5), DataType.Float16)], [q])
