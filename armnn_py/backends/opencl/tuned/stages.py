"""The stages of a Float32 network on a CPU, and their launch. A stage slides a window, copies, or takes a softmax."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from math import inf
from typing import NamedTuple, Self

import numpy as np
import pyopencl as cl

from armnn_py.backends.opencl.plan import Plan
from armnn_py.backends.opencl.strided import View
from armnn_py.backends.strides import merged_axes
from armnn_py.core.data_types import Array
from armnn_py.core.errors import UnsupportedLayerError

LANES, TILE, _PIECE, _LINE = 8, 12, 256, 16  # as in stages.cl
PADDING = -1
"""The place of a tap that meets no element."""
UNCLAMPED = -inf, inf
_MOST_ELEMENTS = 2**30
_MOST_TILES = 5  # in a strip, whose inputs stay in the cache while the blocks of weights go by
_CACHED_WEIGHTS = 2**12
_TASK_COST, _EXP_COST = 2**16, 64  # in multiply-adds; a task takes about a microsecond


@dataclass(eq=False)
class Region:
    """A part of the network's memory. It stands for the buffer in a `View`."""

    num_bytes: int
    data: Array | None = None
    """If it is a constant."""
    start: int = 0
    """In floats, once the memory has been planned."""

    @classmethod
    def holding(cls, data: Array) -> Self:
        return cls(data.nbytes, data)


class Kind(IntEnum):
    Dense = 0
    Depthwise = 1
    Maximum = 2
    Mean = 3
    Copy = 4
    Softmax = 5


class _Header(NamedTuple):
    kind: int
    positions: int
    channels: int
    places: int
    strip: int
    blocks: int
    units: int
    task_units: int
    taps: int = 0
    inputs: int = 0
    weights: int = 0
    target: int = 0
    divisors: int = 0
    addends: int = 0
    addend_channels: int = 0
    low: int = 0
    high: int = 0
    beta: int = 0
    source_step: int = 0
    target_step: int = 0

    @property
    def tasks(self) -> int:
        return -(-self.units // self.task_units)


class _Tables:
    def __init__(self, stages: int) -> None:
        self.parts: list[Array] = []
        self._size = stages * len(_Header._fields)

    def add(self, numbers: Array) -> int:
        self.parts.append(numbers.astype(np.int32).ravel())
        self._size += numbers.size
        require_countable(self._size)
        return self._size - numbers.size

    def add_tiled(self, rows: Array) -> int:
        """With a row for each position. The last is repeated until its tile is full."""
        filled = rows[np.minimum(np.arange(rounded_up(len(rows), TILE)), len(rows) - 1)]
        return self.add(filled.reshape(len(filled) // TILE, TILE, -1).swapaxes(1, 2))


@dataclass(eq=False)
class Slide:
    """A convolution or a pooling, then an addition, then a clamp. In each view the channels come last, side by side."""

    kind: Kind
    source: View
    taps: Array
    """For each position, the places in the source's region."""
    target: View
    """It has room for whole vectors and whole tiles."""
    padding: Region
    weights: Region | None = None
    divisors: Array | None = None
    addend: View | None = None
    limits: tuple[float, float] = UNCLAMPED

    @property
    def reads(self) -> list[Region]:
        regions = self.source.buffer, self.padding, self.weights, self.addend and self.addend.buffer
        return [each for each in regions if each]

    @property
    def writes(self) -> list[Region]:
        return [self.target.buffer]

    def encode(self, tables: _Tables) -> _Header:
        (positions, taps), channels = self.taps.shape, self.target.shape[-1]
        inputs = self.source.shape[-1] if self.kind is Kind.Dense else 1
        places = np.where(self.taps == PADDING, self.padding.start, self.taps + self.source.buffer.start)
        tiles, reuses_weights = -(-positions // TILE), taps * inputs * channels > _CACHED_WEIGHTS
        strip = TILE * -(-tiles // -(-tiles // _MOST_TILES)) if reuses_weights and self.kind is Kind.Dense else TILE
        cost = strip * 2 * LANES * (taps * (inputs + 1) + 4)
        work = _divided(positions, strip, len(_block_starts(channels)), cost)
        header = _Header(self.kind, positions, channels, tables.add_tiled(places), *work, taps, inputs)
        return header._replace(
            weights=self.weights.start if self.weights else 0,
            target=self.target.buffer.start,
            divisors=0 if self.divisors is None else tables.add_tiled(self.divisors),
            addends=tables.add_tiled(_row_starts(self.addend)) if self.addend else 0,
            addend_channels=self.addend.shape[-1] if self.addend else 0,
            low=_bits(self.limits[0]),
            high=_bits(self.limits[1]),
        )


@dataclass(eq=False)
class _Mapping:
    """From one view to another of the same shape."""

    source: View
    target: View

    @property
    def reads(self) -> list[Region]:
        return [self.source.buffer]

    @property
    def writes(self) -> list[Region]:
        return [self.target.buffer]


class Copy(_Mapping):
    def encode(self, tables: _Tables) -> _Header:
        views = [each.transposed(self.target.order[::-1]) for each in (self.source, self.target)]
        extents, *strides = merged_axes(views[0].shape, *(each.strides for each in views))
        # A row runs along the target's innermost axis, unless that is too short to repay a loop.
        inner = 0 if extents[0] >= LANES else extents.index(max(extents))
        order = [*(axis for axis in reversed(range(len(extents))) if axis != inner), inner]
        source, target = (
            View(each.buffer, each.info, extents, steps, each.start).transposed(order)
            for each, steps in zip(views, strides, strict=True)
        )
        places, length = _row_starts(source, target), extents[inner]
        work = _divided(len(places), 2 * LANES, -(-length // _PIECE), 2 * LANES * LANES * min(length, _PIECE))
        header = _Header(Kind.Copy, len(places), length, tables.add(places), *work)
        return header._replace(source_step=source.strides[-1], target_step=target.strides[-1])


@dataclass(eq=False)
class Softmax(_Mapping):
    """Along the last axis, whose elements lie side by side."""

    beta: float

    def encode(self, tables: _Tables) -> _Header:
        places, length = _row_starts(self.source, self.target), self.source.shape[-1]
        work = _divided(len(places), 1, 1, _EXP_COST * rounded_up(length, LANES))
        return _Header(Kind.Softmax, len(places), length, tables.add(places), *work, beta=_bits(self.beta))


Stage = Slide | Copy | Softmax


def launch(plan: Plan, memory: cl.Buffer, stages: Sequence[Stage]) -> None:
    device, tables = plan.device, _Tables(len(stages))
    headers = [each.encode(tables) for each in stages]
    buffers = memory, device.upload(np.concatenate([np.array(headers, np.int32).ravel(), *tables.parts]))
    # OpenCL does not promise that a work-group sees another's stores, but PoCL's are the threads of one process.
    add = partial(plan.launch, "tuned/stages", constants={"AT_ONCE": device.is_pocl_cpu}, group_size=1)
    if not device.is_pocl_cpu:
        for index, header in enumerate(headers):
            add("run_stage", header.tasks, *buffers, index)
        return
    shares = min(device.info.max_compute_units, max(each.tasks for each in headers))
    counters = device.allocate(4 * _LINE * (1 + len(stages) * (1 + shares)))
    cl.enqueue_copy(device.queue, counters, np.zeros(counters.size, np.uint8))
    items = 2 * shares - 1  # PoCL's first threads take more than one each
    add("run_stages", items, *buffers, len(stages), counters, shares)


def packed(weights: Array, biases: Array) -> Region:
    """From a row of weights for each term. Each block of channels gets its biases, and then its part of each row."""
    channels = len(biases)
    rows = np.zeros((1 + len(weights), rounded_up(channels, LANES)), np.float32)
    rows[0, :channels], rows[1:, :channels] = biases, weights
    return Region.holding(np.concatenate(np.hsplit(rows, _block_starts(channels)[1:]), axis=None))


def row_places(view: View) -> Array:
    """Where each run along the last axis starts."""
    places = np.array(view.start)
    for extent, stride in zip(view.shape[:-1], view.strides, strict=False):
        places = np.add.outer(places, np.arange(extent) * stride)
    return places


def require_countable(elements: int) -> None:
    if elements > _MOST_ELEMENTS:
        raise UnsupportedLayerError(f"the stages count in `int`, and the graph needs a buffer of {elements} elements")


def rounded_up(count: int, step: int) -> int:
    return -(-count // step) * step


def _row_starts(*views: View) -> Array:
    """In the whole memory, with a column for each view."""
    return np.stack([row_places(each).ravel() + each.buffer.start for each in views], -1)


def _bits(number: float) -> int:
    with np.errstate(over="ignore"):
        return int(np.float32(number).view(np.int32))


def _block_starts(channels: int) -> range:
    """A block has two vectors. The last may have three, or one if that is all."""
    return range(0, max(channels - LANES, 1), 2 * LANES)


def _divided(positions: int, strip: int, blocks: int, unit_cost: int) -> tuple[int, int, int, int]:
    return strip, blocks, -(-positions // strip) * blocks, max(_TASK_COST // unit_cost, 1)
