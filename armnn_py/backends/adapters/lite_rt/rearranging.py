"""The layers that only move stored values."""

from dataclasses import replace

import numpy as np
from tflite import MirrorPadMode

from armnn_py.backends.adapters.lite_rt import TRANSLATIONS
from armnn_py.backends.adapters.lite_rt.model import Operator
from armnn_py.backends.adapters.lite_rt.tensor import Tensor
from armnn_py.core.descriptor import Descriptor
from armnn_py.layers.blocks import (
    BatchBlocks,
    BatchToSpaceNdDescriptor,
    DepthBlocks,
    DepthToSpaceDescriptor,
    SpaceToBatchNdDescriptor,
    SpaceToDepthDescriptor,
)
from armnn_py.layers.padding import PadDescriptor, PaddingMode
from armnn_py.layers.rearranging import Margins
from armnn_py.layers.tiling import BroadcastToDescriptor, TileDescriptor
from armnn_py.layers.transpose import AxisOrder, PermuteDescriptor, ReshapeDescriptor, TransposeDescriptor


@TRANSLATIONS.of(TransposeDescriptor, PermuteDescriptor)
def transpose(descriptor: AxisOrder, source: Tensor, target: Tensor) -> Operator:
    return Operator("TRANSPOSE", [source, Tensor.integers(descriptor.source_axes)], [target])


@TRANSLATIONS.of(ReshapeDescriptor)
def reshape(descriptor: Descriptor, source: Tensor, target: Tensor) -> Operator:
    return Operator("RESHAPE", [source, Tensor.integers(target.shape)], [target])


@TRANSLATIONS.of(TileDescriptor)
def tile(descriptor: TileDescriptor, source: Tensor, target: Tensor) -> Operator:
    return Operator("TILE", [source, Tensor.integers(descriptor.multiples)], [target])


@TRANSLATIONS.of(BroadcastToDescriptor)
def broadcast_to(descriptor: Descriptor, source: Tensor, target: Tensor) -> Operator:
    return Operator("BROADCAST_TO", [source, Tensor.integers(target.shape)], [target])


@TRANSLATIONS.of(PadDescriptor)
def pad(descriptor: PadDescriptor, source: Tensor, target: Tensor) -> Operator:
    inputs = [source, Tensor.integers(np.reshape(descriptor.pad_list, (-1, 2)))]
    if descriptor.padding_mode is not PaddingMode.Constant:
        options = {"mode": getattr(MirrorPadMode, descriptor.padding_mode.upper())}
        return Operator("MIRROR_PAD", inputs, [target], "MirrorPadOptions", options)
    if descriptor.pad_value == source.info.offset and not np.signbit(descriptor.pad_value - source.info.offset):
        return Operator("PAD", inputs, [target])
    return Operator("PADV2", [*inputs, Tensor.filled(replace(source.info, shape=()), descriptor.pad_value)], [target])


@TRANSLATIONS.of(SpaceToDepthDescriptor, DepthToSpaceDescriptor)
def depth_blocks(descriptor: DepthBlocks, source: Tensor, target: Tensor) -> Operator:
    name = "SPACE_TO_DEPTH" if isinstance(descriptor, SpaceToDepthDescriptor) else "DEPTH_TO_SPACE"
    source, target = (each.moved(descriptor.data_layout.channel_axis) for each in (source, target))
    return Operator(name, [source], [target], f"{descriptor.layer_type}Options", {"blockSize": descriptor.block_size})


@TRANSLATIONS.of(SpaceToBatchNdDescriptor)
def space_to_batch(descriptor: SpaceToBatchNdDescriptor, source: Tensor, target: Tensor) -> Operator:
    return _batch_blocks("SPACE_TO_BATCH_ND", descriptor, descriptor.pad_list, source, target)


@TRANSLATIONS.of(BatchToSpaceNdDescriptor)
def batch_to_space(descriptor: BatchToSpaceNdDescriptor, source: Tensor, target: Tensor) -> Operator:
    return _batch_blocks("BATCH_TO_SPACE_ND", descriptor, descriptor.crops, source, target)


def _batch_blocks(name: str, descriptor: BatchBlocks, margins: Margins, source: Tensor, target: Tensor) -> Operator:
    channels = 1 if descriptor.data_layout.channel_axis == 1 else -1  # the rank may be 3
    inputs = [source.moved(channels), Tensor.integers(descriptor.block_shape), Tensor.integers(margins)]
    return Operator(name, inputs, [target.moved(channels)])
