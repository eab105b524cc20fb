"""What diagnosis knows about a layer. The defaults suit any layer; a subclass can know more."""

from collections.abc import Iterator
from dataclasses import fields, replace
from enum import Enum

import numpy as np

from armnn_py.conformance.case import Case
from armnn_py.conformance.description import hexadecimal, number
from armnn_py.conformance.diagnosis.input_classes import input_classes
from armnn_py.core.data_types import Array, DataLayout
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.cast import CASTS
from armnn_py.layers.quantize import QuantizeDescriptor
from armnn_py.reference.encoding import decode

_AXIS_NAMES = {"N": "batch", "C": "channel", "D": "depth slice", "H": "row", "W": "column"}


class Hints:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.source, self.target = case.info.input_infos[0], case.info.output_infos[0]
        layout: DataLayout | None = getattr(case.descriptor, "data_layout", None)
        self.layout = layout if layout and len(layout) == len(self.source.shape) == len(self.target.shape) else None

    def traits(self) -> dict[str, str]:
        """What this case might share with others that fail."""
        found = {"layer": self.case.layer_type, "input": self.source.data_type, "output": self.target.data_type}
        traits: dict[str, object] = {**found, **self._choices()}
        if self.source.data_type.is_quantized and self.target.data_type.is_quantized:
            traits["scales differ"] = self.source.scale != self.target.scale
            traits["offsets differ"] = self.source.offset != self.target.offset
        if self.source.scales or self.target.scales:
            traits["per-axis"] = True
        if self.layout:
            channels = self.source.shape[self.layout.channel_axis]
            traits |= {"batch > 1": self.source.shape[0] > 1, "channels > 1": channels > 1}
            traits |= {f"channels % {width} = 0": channels % width == 0 for width in (4, 8, 16)}
        return {name: str(value) for name, value in traits.items()}

    def axis_names(self) -> list[str]:
        """For the output's axes, where they have a meaning."""
        return [_AXIS_NAMES[letter] for letter in self.layout or ""]

    def lookalikes(self) -> Iterator[tuple[str, Case]]:
        """Other cases that a confused backend might be computing instead."""
        descriptor = self.case.descriptor
        for name, value in self._choices().items():
            for other in type(value) if isinstance(value, Enum) else (False, True):
                if other != value and not isinstance(other, DataLayout):
                    yield f"matches {name}={other}", replace(self.case, descriptor=replace(descriptor, **{name: other}))
        if self.source.data_type.is_quantized and self.target.data_type.is_quantized and not self.target.scales:
            scale, offset = {"scale": self.source.scale}, {"offset": self.source.offset}
            for what, changes in (("scale", scale), ("offset", offset), ("scale and offset", scale | offset)):
                info = WorkloadInfo(self.case.info.input_infos, (replace(self.target, **changes),))
                yield f"uses the input's {what} for the output", replace(self.case, info=info)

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
            return {}
        classes = input_classes(self.case.inputs[0], self.source.data_type, self.target.data_type)
        return {f"for {name} inputs": mask for name, mask in classes.items() if name not in ("exact", "inexact")}

    def inputs_behind(self, index: tuple[int, ...]) -> list[str]:
        values = [array[index] for array in self.case.inputs if array.shape == self.target.shape]
        shown = ", ".join(f"{number(value)} ({hexadecimal(value)})" for value in values)
        return [f"input at {list(index)}: {shown}"] if values else []

    def _choices(self) -> dict[str, Enum | bool]:
        values = {field.name: getattr(self.case.descriptor, field.name) for field in fields(self.case.descriptor)}
        return {name: value for name, value in values.items() if isinstance(value, Enum | bool)}
