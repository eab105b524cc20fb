"""What diagnosis knows about a layer. The defaults suit any layer; a subclass can know more."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import fields, replace
from enum import Enum
from math import inf, prod
from typing import Any

import numpy as np

from armnn_py.core.data_types import Array, DataLayout, DataType
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.judging.case import Case
from armnn_py.judging.description import hexadecimal, number
from armnn_py.judging.diagnosis.input_classes import input_classes
from armnn_py.layers.cast import CASTS
from armnn_py.layers.clamp import clamp_of
from armnn_py.layers.quantize import QuantizeDescriptor
from armnn_py.reference.encoding import decode
from armnn_py.reference.rounding import FLOAT32

_AXIS_NAMES = {"N": "batch", "C": "channel", "D": "depth slice", "H": "row", "W": "column"}
_LARGE = 10.0  # about where polynomial activations stop, and short of where exp overflows
_MOST_INPUTS_TRIED = 5


class Hints:
    has_tiled_faults = False
    """Whether a lookalike is worth naming if it explains the wrong elements alone."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.source, self.target = case.info.input_infos[0], case.info.output_infos[0]
        layout: DataLayout | None = getattr(case.descriptor, "data_layout", None)
        self.layout = layout if layout and len(layout) == len(self.source.shape) == len(self.target.shape) else None

    def axis_names(self) -> list[str]:
        """For the output's axes, where they have a meaning."""
        return [_AXIS_NAMES[letter] for letter in self.layout or ""]

    def lookalikes(self) -> Iterator[tuple[str, Case]]:
        """Other cases that a confused backend might be computing instead."""
        yield from self._other_clamps()
        for name, other in self.other_settings():
            yield from self.with_settings(f"matches {name}={other}", **{name: other})
        yield from self._other_inputs()
        if self.source.data_type.is_quantized and self.target.data_type.is_quantized and not self.target.scales:
            scale, offset = {"scale": self.source.scale}, {"offset": self.source.offset}
            for what, changes in (("scale", scale), ("offset", offset), ("scale and offset", scale | offset)):
                info = WorkloadInfo(self.case.info.input_infos, (replace(self.target, **changes),))
                yield f"uses the input's {what} for the output", replace(self.case, info=info)

    def with_settings(self, cause: str, **changes: Any) -> Iterator[tuple[str, Case]]:
        """The case under another descriptor, if its outputs then fill the same memory."""
        descriptor, info = replace(self.case.descriptor, **changes), self.case.info
        if descriptor == self.case.descriptor:
            return
        with suppress(InvalidArgumentError):
            shapes = descriptor.infer_output_shapes([each.shape for each in info.input_infos])
            if list(map(prod, shapes)) == [each.num_elements for each in info.output_infos]:
                outputs = [replace(each, shape=shape) for each, shape in zip(info.output_infos, shapes, strict=True)]
                yield cause, replace(self.case, descriptor=descriptor, info=replace(info, output_infos=tuple(outputs)))

    def _other_clamps(self) -> Iterator[tuple[str, Case]]:
        if limits := clamp_of(self.case.descriptor):
            yield from self.with_settings("drops the fused clamp", clamp_min=-inf, clamp_max=inf)
            if np.isfinite(limits).all():
                yield from self.with_settings("drops the fused clamp's lower limit", clamp_min=-inf)
                yield from self.with_settings("drops the fused clamp's upper limit", clamp_max=inf)

    def other_settings(self) -> Iterator[tuple[str, object]]:
        for field in fields(self.case.descriptor):
            value = getattr(self.case.descriptor, field.name)
            others: Iterable[object] = ()
            if isinstance(value, Enum | bool) and not isinstance(value, DataLayout):
                others = type(value) if isinstance(value, Enum) else (False, True)
            elif field.name == "axis" and isinstance(value, int):
                others = range(len(self.source.shape))
            elif field.name == "dim_mappings":
                others = [tuple(np.argsort(value).tolist())]
            elif (isinstance(value, float) and not field.name.startswith("clamp_")) or field.name.endswith("_mask"):
                others = [field.default]
            yield from ((field.name, other) for other in others)

    def _other_inputs(self) -> Iterator[tuple[str, Case]]:
        infos, arrays = self.case.info.input_infos, self.case.inputs

        def with_input(index: int, info: TensorInfo, array: Array) -> Case:
            changed = replace(self.case.info, input_infos=(*infos[:index], info, *infos[index + 1 :]))
            return replace(self.case, info=changed, data=(*arrays[:index], array, *arrays[index + 1 :]))

        if len(infos) == 2:
            swapped = replace(self.case.info, input_infos=infos[::-1])
            yield "swaps its two inputs", replace(self.case, info=swapped, data=arrays[::-1])
        for index, (info, array) in enumerate(zip(infos[:_MOST_INPUTS_TRIED], arrays, strict=False)):
            if index:
                zeros = np.full(info.shape, info.offset).astype(array.dtype)
                yield f"takes input {index} to be all zeros", with_input(index, info, zeros)
            if info.offset and len(infos) > 1:
                yield f"ignores the offset of input {index}", with_input(index, replace(info, offset=0), array)
            if info.scales:
                first = replace(info, scales=info.scales[:1] * len(info.scales))
                yield f"uses only the first scale of input {index}", with_input(index, first, array)

    def regions(self) -> dict[str, Array]:
        """Kinds of output element, as masks that broadcast against it, the narrowest first."""
        if isinstance(self.case.descriptor, QuantizeDescriptor):
            steps = decode(self.case.inputs[0], self.source) / self.target.scale_array + self.target.offset
            lowest, highest = self.target.data_type.limits
            return {
                "for inputs beyond a 32-bit integer": np.abs(steps) >= 2**31 - 2**8,
                "for inputs that saturate": (steps < lowest) | (steps > highest),
                "for inputs next to a tie": np.abs(steps % 1 - 0.5) < 2**-10,
            }
        if not isinstance(self.case.descriptor, CASTS):
            return self._regions_by_operand()
        classes = input_classes(self.case.inputs[0], self.source.data_type, self.target.data_type)
        if self.source.data_type is DataType.QSymmS4:  # its sign must be extended by hand
            classes["negative"] = np.asarray(self.case.inputs[0] < 0)
        return {f"for {name} inputs": mask for name, mask in classes.items() if name not in ("exact", "inexact")}

    def _regions_by_operand(self) -> dict[str, Array]:
        operands = [decode(array, info) for array, info in self._operands()]
        kinds: dict[str, Callable[[Array], Array]] = {
            "NaN": np.isnan,
            "infinite": np.isinf,
            "subnormal": lambda real: (real != 0) & (np.abs(real) < FLOAT32.smallest_normal),
            "large": lambda real: np.abs(real) > _LARGE,
            "negative": lambda real: real < 0,
        }
        return {f"for {name} inputs": np.any(list(map(fits, operands)), 0) for name, fits in kinds.items() if operands}

    def _operands(self) -> list[tuple[Array, TensorInfo]]:
        """The inputs in the output's shape, if each output element comes from the inputs at its own place."""
        if not self.case.descriptor._is_elementwise:
            return []
        pairs = zip(self.case.inputs, self.case.info.input_infos, strict=True)
        return [(np.broadcast_to(array, self.target.shape), info) for array, info in pairs]

    def inputs_behind(self, index: tuple[int, ...]) -> list[str]:
        shown = ", ".join(f"{number(array[index])} ({hexadecimal(array[index])})" for array, _ in self._operands())
        return [f"input at {list(index)}: {shown}"] if shown else []
