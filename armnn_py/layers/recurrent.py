"""What the four LSTM layers share: the names, shapes and quantization rules of their tensors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isclose
from typing import ClassVar

from armnn_py.core.data_types import DataType, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo

__all__: list[str] = []

GATES = ("input", "forget", "cell", "output")
LAYER_NORM_EPSILON = 1e-8


def bias_name(gate: str) -> str:
    return "cell_bias" if gate == "cell" else f"{gate}_gate_bias"


def weight_names(gates: Sequence[str], peephole: bool, projection: bool, layer_norm: bool) -> tuple[str, ...]:
    """In the order of ArmNN's LstmInputParams."""
    return (
        *(f"input_to_{gate}_weights" for gate in gates),
        *(f"recurrent_to_{gate}_weights" for gate in gates),
        *(f"cell_to_{gate}_weights" for gate in gates if peephole and gate != "cell"),
        *map(bias_name, gates),
        *(("projection_weights", "projection_bias") if projection else ()),
        *(f"{gate}_layer_norm_weights" for gate in gates if layer_norm),
    )


def shape_of(name: str, batch: int, width: int, units: int, outputs: int) -> Shape:
    """Of a state or a weight, where a step's input is `[batch, width]`."""
    by_prefix = {
        "output_state": (batch, outputs),
        "cell_state": (batch, units),
        "input_to": (units, width),
        "recurrent_to": (units, outputs),
        "projection_weights": (outputs, units),
        "projection_bias": (outputs,),
    }
    return next((shape for prefix, shape in by_prefix.items() if name.startswith(prefix)), (units,))


def integer_type_of(name: str) -> DataType:
    """The type of each of QLstm's tensors."""
    if name.endswith("bias"):
        return DataType.Signed32
    if name.startswith(("cell_state", "cell_to")) or "layer_norm" in name:
        return DataType.QSymmS16
    return DataType.QSymmS8 if name.endswith("weights") else DataType.QAsymmS8


def bias_scale(name: str, tensors: Mapping[str, TensorInfo], hidden_state_scale: float) -> float:
    """Integer kernels add a Signed32 bias to a sum as it is, so it must have that sum's scale."""
    gate = name.partition("_")[0]
    if gate == "projection":
        return hidden_state_scale * tensors["projection_weights"].scale
    if norm := tensors.get(f"{gate}_layer_norm_weights"):
        return norm.scale / 1024
    return tensors["input"].scale * tensors[f"input_to_{gate}_weights"].scale


@dataclass(frozen=True, kw_only=True)
class Recurrent(Descriptor):
    output_names: ClassVar[tuple[str, ...]] = ("output_state_out", "cell_state_out", "output")

    @property
    def input_names(self) -> tuple[str, ...]:
        """The name of each input, in order: the data, the states, and the weights that are present."""
        raise NotImplementedError

    def infer_output_shapes(self, input_shapes: Sequence[Shape]) -> tuple[Shape, ...]:
        self._check_input_count(input_shapes, len(self.input_names))
        shapes = dict(zip(self.input_names, map(tuple, input_shapes), strict=True))
        source = shapes.pop("input")
        batch = self._batch(source)
        for name in ("output_state_in", "cell_state_in"):
            self._check_rank(name, shapes[name], 2)
        units = shapes["cell_state_in"][1]
        outputs = shapes["output_state_in"][1] if "projection_weights" in shapes else units
        for name, shape in shapes.items():
            self._check_shape(name, shape, shape_of(name, batch, source[-1], units, outputs))
        results = {
            "scratch_buffer": (batch, units * (3 + ("input_gate_bias" in shapes))),
            "output_state_out": (batch, outputs),
            "cell_state_out": (batch, units),
            "output": (*source[:-1], outputs),
        }
        return tuple(results[name] for name in self.output_names)

    def _batch(self, source: Shape) -> int:
        self._check_rank("input", source, 2)
        return source[0]

    def _types_of(self, name: str, tensors: Mapping[str, TensorInfo]) -> Sequence[DataType]:
        raise NotImplementedError

    def _check_quantization(self, tensors: Mapping[str, TensorInfo]) -> None:
        """A state goes from one step to the next as it is stored."""
        for name, state in [("output", "output"), ("output_state_out", "output"), ("cell_state_out", "cell")]:
            before = tensors[f"{state}_state_in"]
            if name in tensors and before.data_type.is_quantized:
                self._check_quantized_as(name, tensors[name], before.scale, before.offset)

    def _check_types(self, info: WorkloadInfo) -> None:
        self._check_type("input", info.input_infos[0], self.input_types)
        tensors = dict(zip(self.input_names + self.output_names, info.input_infos + info.output_infos, strict=True))
        for name, tensor in tensors.items():
            label = f"outputs[{self.output_names.index(name)}]" if name in self.output_names else name
            self._check_type(label, tensor, self._types_of(name, tensors))
        self._check_quantization(tensors)

    def _check_quantized_as(self, name: str, tensor: TensorInfo, scale: float, offset: int) -> None:
        if not isclose(tensor.scale, scale, rel_tol=2.0**-22) or tensor.offset != offset:
            raise self._invalid(f"{name} must have scale {scale:.9g} and offset {offset}, but is {tensor}")


@dataclass(frozen=True, kw_only=True)
class Configurable(Recurrent):
    """A cell with optional parts."""

    cifg_enabled: bool = True
    """The input gate is 1 minus the forget gate, and has no weights."""
    peephole_enabled: bool = False
    projection_enabled: bool = False
    layer_norm_enabled: bool = False

    @property
    def input_names(self) -> tuple[str, ...]:
        parts = self.peephole_enabled, self.projection_enabled, self.layer_norm_enabled
        return ("input", "output_state_in", "cell_state_in", *weight_names(GATES[self.cifg_enabled :], *parts))


@dataclass(frozen=True, kw_only=True)
class IntegerScales(Configurable):
    """The quantization of what an integer cell computes on its way."""

    input_intermediate_scale: float = 0.0
    forget_intermediate_scale: float = 0.0
    cell_intermediate_scale: float = 0.0
    output_intermediate_scale: float = 0.0
    hidden_state_zero_point: int = 0
    hidden_state_scale: float = 0.0

    def _check_quantization(self, tensors: Mapping[str, TensorInfo]) -> None:
        super()._check_quantization(tensors)
        if not tensors["input"].data_type.is_quantized:
            return
        for name in (*(f"{gate}_intermediate_scale" for gate in GATES[self.cifg_enabled :]), "hidden_state_scale"):
            if getattr(self, name) < 2.0**-126:
                raise self._invalid(f"{name} must be a positive, normal float32, not {getattr(self, name)}")
        if not -128 <= self.hidden_state_zero_point <= 127:
            raise self._invalid(f"hidden_state_zero_point must be from -128 to 127, not {self.hidden_state_zero_point}")
        if not self.projection_enabled:  # the hidden state is then the output
            self._check_quantized_as("output", tensors["output"], self.hidden_state_scale, self.hidden_state_zero_point)
        for name, tensor in tensors.items():
            if tensor.data_type is not DataType.QAsymmS8:
                is_bias = tensor.data_type is DataType.Signed32
                scale = bias_scale(name, tensors, self.hidden_state_scale) if is_bias else tensor.scale
                self._check_quantized_as(name, tensor, scale, 0)
