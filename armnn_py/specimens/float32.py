"""A correct backend that computes in float32, in steps small enough for a fault to replace just one.

It shares no arithmetic with the reference.
"""

from collections.abc import Sequence
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from armnn_py.core.conventions import NanInMax
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.discovery import modules_in
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.factory import ArrayWorkloadFactory
from armnn_py.core.features import ALL_FEATURES
from armnn_py.core.registry import Registry
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.layers.block_scales import BlockScaled, is_scaled
from armnn_py.layers.cast import saturates
from armnn_py.layers.clamp import clamp_of
from armnn_py.layers.pooling import PaddingMethod, PoolingAlgorithm
from armnn_py.specimens.call import Call


class Slide(NamedTuple):
    """A window's way along one spatial axis of a channels-first tensor."""

    axis: int
    extent: int
    size: int
    stride: int
    before: int
    after: int
    positions: int

    @property
    def starts(self) -> Array:
        return np.arange(self.positions) * self.stride - self.before

    def lengths(self, first: float, stop: float) -> Array:
        """How much of each window lies from `first` to `stop`."""
        return np.asarray(np.maximum(np.minimum(self.starts + self.size, stop) - np.maximum(self.starts, first), 0))

    def gather(self, values: Array, filler: float, axis: int) -> Array:
        """Replace an axis by two: the taps, and the positions."""
        taps = np.arange(min(self.size, self.extent))[:, np.newaxis]
        taken = values.take(np.maximum(self.starts, 0) + taps, axis, mode="clip")
        taken[(slice(None),) * axis + (taps >= self.lengths(0, self.extent),)] = filler
        return taken


def volume(lengths: Sequence[Array]) -> Array:
    return np.asarray(reduce(np.multiply.outer, lengths), np.float32)


_kernels = Registry[type[Descriptor], list[Array]]()
kernel_for = _kernels.under
"""Marks the function in kernels/ that gives a layer's outputs from the backend, the call and the inputs."""


@cache
def all_kernels() -> Registry[type[Descriptor], list[Array]]:
    modules_in("armnn_py.specimens.kernels")
    return _kernels


class Float32Backend(ArrayWorkloadFactory):
    """Sums one axis at a time, and divides at the end."""

    features = ALL_FEATURES

    def run(self, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> list[Array]:
        with np.errstate(all="ignore"):
            outputs = list(map(np.asarray, self.compute(call := Call.of(descriptor, info), *inputs)))
            return [self.clamp(call, outputs[0], limits)] if (limits := clamp_of(descriptor)) else outputs

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        kind = BlockScaled if is_scaled(call.descriptor) else type(call.descriptor)
        if kind not in all_kernels():
            raise UnsupportedLayerError(call.descriptor)
        return all_kernels()[kind](self, call, *inputs)

    def clamp(self, call: Call, stored: Array, limits: tuple[float, float]) -> Array:
        """Between stored limits, as an integer kernel does."""
        real, target = np.array(limits, np.float32), call.target
        is_whole = target.data_type is DataType.Signed32
        low, high = self.saturate(real, target.data_type) if is_whole else self.encode(real, target)
        if target.data_type.is_float and self.conventions.nan_in_max is NanInMax.Ignore:
            stored = np.where(np.isnan(stored), low, stored)
        return np.where(stored < low, low, np.where(stored > high, high, stored))

    def cast(self, call: Call, stored: Array) -> Array:
        source, target = call.source.data_type, call.target.data_type
        values = stored.astype(np.float32 if source.is_float else np.int64)
        if target is DataType.Boolean:
            return np.asarray(values != 0)
        if not target.is_float:
            return self.saturate(self.to_whole(values) if source.is_float else values, target)
        narrowed = self.narrow(values, target)
        if saturates(call.descriptor):
            lowest, highest = limits = np.array(target.limits, np.float32)
            for limit, outside in zip(limits.astype(target.dtype), (values < lowest, values > highest), strict=True):
                narrowed = np.where(outside & np.isfinite(values), limit, narrowed)
        return narrowed

    def narrow(self, values: Array, target: DataType) -> Array:
        return values.astype(target.dtype)

    def to_whole(self, values: Array) -> Array:
        return np.asarray(np.trunc(values))

    def saturate(self, whole: Array, target: DataType) -> Array:
        lowest, highest = (target.dtype.type(limit) for limit in target.limits)
        return np.where(
            whole >= int(highest), highest, np.where(whole <= int(lowest), lowest, whole.astype(target.dtype))
        )

    def decode(self, stored: Array, info: TensorInfo) -> Array:
        values = stored.astype(np.float32)
        return (values - info.offset) * info.scale_array if info.data_type.is_quantized else values

    def encode(self, real: Array, info: TensorInfo) -> Array:
        if info.data_type.is_float:
            return self.narrow(real, info.data_type)
        return self.saturate(self.round_steps(self.to_steps(real, info)) + info.offset, info.data_type)

    def to_steps(self, real: Array, info: TensorInfo) -> Array:
        return np.asarray(real / info.scale_array)

    def round_steps(self, steps: Array) -> Array:
        return np.asarray(np.copysign(np.floor(np.abs(steps).astype(np.float64) + 0.5), steps))

    def add_up(self, terms: Array) -> Array:
        """Along the first axis."""
        return np.asarray(np.add.reduce(terms, 0, terms.dtype))

    def pool(self, call: Call, stored: Array) -> Array:
        """On channels-first data."""
        slides, values = self.slides(call), self.decode(stored, call.source)
        if call.pools(PoolingAlgorithm.Max):
            real = self.maximum(values, slides)
        elif call.pools(PoolingAlgorithm.Average):
            real = self.mean(call, values, slides)
        else:
            real = np.sqrt(self.mean(call, values * values, slides))
        return self.encode(self.zero_empty_windows(real, slides), call.target)

    def slides(self, call: Call) -> list[Slide]:
        pooling, axes = call.pooling, call.pooling.data_layout.spatial_axes
        extents, positions = ([info.shape[axis] for axis in axes] for info in (call.source, call.target))
        columns = extents, pooling.window, pooling.strides, pooling.pads_before, pooling.pads_after, positions
        return [Slide(axis, *row) for axis, row in enumerate(zip(*columns, strict=True), 2)]

    def zero_empty_windows(self, real: Array, slides: list[Slide]) -> Array:
        return np.where(volume([slide.lengths(0, slide.extent) for slide in slides]) > 0, real, np.float32(0))

    def fold(self, values: Array, slides: list[Slide], operation: np.ufunc, start: float) -> Array:
        for slide in slides:
            values = operation.reduce(slide.gather(values, start, slide.axis), slide.axis, values.dtype, initial=start)
        return values

    def maximum(self, values: Array, slides: list[Slide]) -> Array:
        return self.fold(values, slides, np.maximum, -np.inf)

    def total(self, values: Array, slides: list[Slide]) -> Array:
        return self.fold(values, slides, np.add, 0)

    def mean(self, call: Call, values: Array, slides: list[Slide]) -> Array:
        return np.asarray(self.total(values, slides) / self.divisor(call, slides))

    def divisor(self, call: Call, slides: list[Slide]) -> Array:
        if call.pooling.padding_method is PaddingMethod.Exclude:
            return volume([slide.lengths(0, slide.extent) for slide in slides])
        return volume([slide.lengths(-slide.before, slide.extent + slide.after) for slide in slides])
