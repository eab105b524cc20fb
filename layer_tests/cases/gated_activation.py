"""GatedActivation."""

from collections.abc import Iterator

import numpy as np

from armnn_py.core.data_types import Array, DataType, Shape
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.cases import invalid_layers_for
from armnn_py.layer_tests.data.domains import MAGNITUDES, drawn_from, floats_in
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.tensors import picked_shape, uniform_values, with_nonfinite
from armnn_py.layer_tests.families import Picker, Sketch, family
from armnn_py.layer_tests.invalid import InvalidLayer, invalid
from armnn_py.layer_tests.sizes import Answers, at_size
from armnn_py.layer_tests.sizes.sizer import Sizer
from armnn_py.layers.gated_activation import GatedActivationDescriptor, GateFunction, GatePacking

_Class = type[GatedActivationDescriptor]
_GPT_OSS = {"alpha": 1.702, "beta": 1.0, "limit": 7.0}
_SETTINGS: tuple[dict[str, float], ...] = ({}, {}, {}, _GPT_OSS, {"alpha": 0.5}, {"limit": 2.5}, {"beta": -0.375})
_SWISH, _PACKED = {"operation": GateFunction.Swish}, {"packing": GatePacking.GateFirst}
_MODELS: dict[str, list[Answers]] = {
    "model-prefill": [
        {**_SWISH, "shape": (1, 48, 14336)},
        {**_SWISH, "shape": (128, 2880), "packing": GatePacking.Interleaved, "settings": _GPT_OSS},
    ],
    "model-decode": [
        {**_SWISH, **_PACKED, "shape": (8, 18944)},
        {"operation": GateFunction.GeluTanh, **_PACKED, "shape": (1, 1, 21504)},
    ],
    "model-diffusion": [{"operation": GateFunction.Gelu, "packing": GatePacking.GateLast, "shape": (2, 64, 2560)}],
}


@family(GatedActivationDescriptor, cases=4, suite=2, function=GateFunction)
def shapes(pick: Picker, _: _Class, data_type: DataType, function: GateFunction) -> Sketch:
    """Each packing, on rows that end anywhere in a vector."""
    shape = picked_shape(pick, pick("rank", (1, 2, 2, 3, 3, 4)))
    return _sketch(pick, shape, data_type, function, pick("settings", _SETTINGS), "plain")


@family(GatedActivationDescriptor, cases=5, suite=2, function=GateFunction)
def domains(pick: Picker, _: _Class, data_type: DataType, function: GateFunction) -> Sketch:
    """Gates of every magnitude."""
    return _sketch(pick, (7, 73), data_type, function, {}, pick("domain", (*MAGNITUDES, "nonfinite")))


@family(GatedActivationDescriptor, cases=4, suite=2, function=[GateFunction.Swish])
def limited(pick: Picker, _: _Class, data_type: DataType, function: GateFunction) -> Sketch:
    settings, word = (
        pick("settings", (_GPT_OSS, {"limit": 2.5})),
        pick("data", ("plain", "plain", "tails", "nonfinite")),
    )
    return _sketch(pick, (3, 37), data_type, function, settings, word)


def _sketch(
    pick: Picker, shape: Shape, data_type: DataType, function: GateFunction, settings: dict[str, float], word: str
) -> Sketch:
    packing, target = pick("packing", tuple(GatePacking)), TensorInfo(shape, data_type)
    packed = TensorInfo((*shape[:-1], 2 * shape[-1]), data_type)

    def data(entropy: Entropy) -> list[Array]:
        gate, value = (uniform_values(entropy, target, -reach, reach) for reach in (8, 1 if word == "huge" else 9))
        if word in MAGNITUDES:
            gate = drawn_from(entropy, floats_in(entropy, data_type, word), shape)
        elif word == "nonfinite":
            gate, value = (with_nonfinite(entropy, each, 0.15) for each in (gate, value))
        gate.flat[-1] = 1.3  # so that some gate is open
        if packing is GatePacking.Separate:
            return [gate, value]
        both, (gates, values) = np.empty(packed.shape, gate.dtype), packing._places(shape[-1])
        both[..., gates], both[..., values] = gate, value
        return [both]

    descriptor = GatedActivationDescriptor(function=function, packing=packing, **settings)
    words = [packing, *(f"{name}{value:g}" for name, value in settings.items()), word]
    return Sketch(descriptor, [target, target] if packing is GatePacking.Separate else [packed], [target], data, words)


@at_size(
    GatedActivationDescriptor,
    strength=1,
    operations=dict.fromkeys(GateFunction, 0),
    thin=[{"rank": 2, "packing": each} for each in (GatePacking.Separate, GatePacking.GateFirst)],
    named=_MODELS,
)
def any_size(pick: Sizer, _: _Class, data_type: DataType, operation: GateFunction) -> Sketch:
    return _sketch(pick, pick.shape((2, 3)), data_type, operation, pick("settings", _SETTINGS), "plain")


@invalid_layers_for(GatedActivationDescriptor)
def invalid_layers(kind: _Class) -> Iterator[InvalidLayer]:
    shape, packed = (2, 6), kind(packing=GatePacking.GateFirst)
    yield invalid("inputs", kind(), [shape], [(2, 3)])
    yield invalid("inputs", packed, [shape, shape], [shape])
    yield invalid("inputs[0].shape", packed, [(2, 7)], [(2, 3)])
    yield invalid("inputs[0].shape", packed, [()], [()])
    yield invalid("inputs[1].shape", kind(), [shape, (6,)], [shape])
    yield invalid("inputs[1].data_type", kind(), [shape, TensorInfo(shape, DataType.Float16)], [shape])
    yield invalid("limit", kind(limit=-1), [shape, shape], [shape])
