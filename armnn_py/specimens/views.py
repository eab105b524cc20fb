"""A backend that takes every kind of buffer, and others that only claim to. All are right on dense tensors."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from numpy.lib.stride_tricks import as_strided

from armnn_py.core.buffer_kinds import BUFFER_KINDS
from armnn_py.core.data_types import Array
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.handles import Placement
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.specimens.float32 import Float32Backend


def _as_if_dense(view: Array) -> Array:
    """As a kernel reads it that has only the address of the first element."""
    strides = [stride * view.itemsize for stride in Placement.dense(view.shape).strides]
    return as_strided(view.view(f"u{view.itemsize}"), view.shape, strides).view(view.dtype)


def _moved_back(view: Array, num_bytes: int) -> Array:
    return np.ndarray(view.shape, view.dtype, cast(Array, view.base), _offset(view) - num_bytes, view.strides)


def _offset(view: Array) -> int:
    return int(view.ctypes.data - cast(Array, view.base).ctypes.data)


class TakesViews(Float32Backend):
    """It is correct."""

    buffer_kinds = BUFFER_KINDS

    def load(self, view: Array, inputs: Sequence[Array]) -> Array:
        return view

    def run(self, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> list[Array]:
        return super().run(descriptor, [self.load(each, inputs).copy() for each in inputs], info)

    def run_in_place(
        self, descriptor: Descriptor, inputs: Sequence[Array], outputs: Sequence[Array], info: WorkloadInfo
    ) -> None:
        for output, result in zip(outputs, self.run(descriptor, inputs, info), strict=True):
            output[...] = result


class IgnoresOffset(TakesViews):
    """Binds the buffer of a dense view, and forgets where in it the view starts."""

    def load(self, view: Array, inputs: Sequence[Array]) -> Array:
        return _moved_back(view, _offset(view)) if view.flags.c_contiguous else view


class LoadsAlignedVectors(TakesViews):
    """Drops the low bits of the address, as an aligned load of 16 bytes does on some processors."""

    def load(self, view: Array, inputs: Sequence[Array]) -> Array:
        return _moved_back(view, _offset(view) % 16) if view.flags.c_contiguous else view


class IgnoresStrides(TakesViews):
    """Takes every input for dense."""

    def load(self, view: Array, inputs: Sequence[Array]) -> Array:
        return _as_if_dense(view)


class ChecksOnlyLastStride(TakesViews):
    """Takes an input for dense if its rows are."""

    def load(self, view: Array, inputs: Sequence[Array]) -> Array:
        return _as_if_dense(view) if view.strides[-1:] == (view.itemsize,) else view


class ChecksOnlyFirstInput(TakesViews):
    """Takes the fast path for dense tensors whenever the first input is one."""

    def load(self, view: Array, inputs: Sequence[Array]) -> Array:
        return _as_if_dense(view) if inputs[0].flags.c_contiguous else view


class ClearsOutputFirst(TakesViews):
    """Zeroes the output before it has read the input that lies there."""

    def run_in_place(
        self, descriptor: Descriptor, inputs: Sequence[Array], outputs: Sequence[Array], info: WorkloadInfo
    ) -> None:
        outputs[0][...] = 0
        super().run_in_place(descriptor, inputs, outputs, info)


class StartsFromFirstOperand(TakesViews):
    """Copies the first operand to the output and goes on from there, which destroys a second one that lies there."""

    def run_in_place(
        self, descriptor: Descriptor, inputs: Sequence[Array], outputs: Sequence[Array], info: WorkloadInfo
    ) -> None:
        if inputs[0].dtype == outputs[0].dtype:
            outputs[0][...] = inputs[0]
        super().run_in_place(descriptor, inputs, outputs, info)
