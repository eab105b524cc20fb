"""What a kernel looks at when it chooses a path, by name. It needs no data."""

from collections import Counter
from enum import Enum
from math import prod
from typing import NamedTuple

from armnn_py.core.data_types import DataLayout, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.graph import Graph
from armnn_py.core.graph_descriptor import GraphDescriptor
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.judging.graph_names import kind_of
from armnn_py.layers.attention import AttentionDescriptor
from armnn_py.layers.convolution import ConvolutionDescriptor, TransposeConvolution2dDescriptor
from armnn_py.layers.cum_sum import CumSumDescriptor
from armnn_py.layers.group_normalization import GroupNormalizationDescriptor
from armnn_py.layers.joining import ConcatDescriptor, StackDescriptor
from armnn_py.layers.layer_normalization import RowNormalizing
from armnn_py.layers.matmul import BatchMatMulDescriptor, FullyConnectedDescriptor
from armnn_py.layers.pooling import PoolingDescriptor
from armnn_py.layers.reduce import ArgMinMaxDescriptor, Reducing
from armnn_py.layers.softmax import SoftmaxLike
from armnn_py.layers.top_k import TopKDescriptor
from armnn_py.layers.window import Window

_AXIS_NAMES = {"N": "batch", "C": "channels", "D": "depth", "H": "height", "W": "width"}
# They repeat extents, or another measure says the same more plainly.
_UNTELLING = ("target_height", "target_width", "pool_depth", "pool_height", "pool_width", "axis", "concat_axis")
_ALONG_ROWS = Reducing, SoftmaxLike, ArgMinMaxDescriptor, RowNormalizing, CumSumDescriptor, TopKDescriptor


class Measures(NamedTuple):
    extents: dict[str, int]
    """Kernels compare these with thresholds, and divide them into tiles."""
    settings: dict[str, int | str]
    """Kernels ask whether these have a certain value. A flag is a bool."""


def measures(descriptor: Descriptor, info: WorkloadInfo) -> Measures:
    if isinstance(descriptor, GraphDescriptor):
        return _of_graph(descriptor.graph(info))
    shapes = [each.shape for each in info.input_infos] or [()]
    target = info.output_infos[0].shape
    source = target if descriptor._is_elementwise else shapes[0]
    found = Measures({}, {"rank": len(source)})
    for name, value in descriptor._settings().items():
        if isinstance(value, int | Enum) and name not in _UNTELLING:
            found.settings[name] = value if isinstance(value, int) else str(value)
    found.extents["elements"] = prod(source)

    if isinstance(descriptor, FullyConnectedDescriptor | BatchMatMulDescriptor):
        _of_product(found, descriptor, shapes, target)
    else:
        _of_tensors(found, getattr(descriptor, "data_layout", None), source, target)
    if isinstance(descriptor, ConvolutionDescriptor):
        _of_windows(found, descriptor.windows(shapes[0], shapes[1]))
        found.extents["terms"] = _terms(descriptor, info)
    elif isinstance(descriptor, AttentionDescriptor):
        found.extents["terms"] = shapes[1][2]
        found.settings.update({"masked": len(shapes) == 4, "grouped": shapes[0][1] > shapes[1][1]})
    elif isinstance(descriptor, PoolingDescriptor):
        _of_windows(found, descriptor.windows(source))
    elif isinstance(descriptor, GroupNormalizationDescriptor):
        rows = source[0] * descriptor.num_groups
        found.extents.update({"row length": prod(source) // rows, "rows": rows})
    elif descriptor._is_elementwise:
        _of_broadcast(found, shapes, target)
    _of_axes(found, descriptor, source, target)
    if any(each.scales for each in info.input_infos + info.output_infos):
        found.settings["per-axis"] = True
    if isinstance(descriptor, ConcatDescriptor | StackDescriptor):
        found.settings["inputs"] = len(shapes)
    if len(info.output_infos) > 1:
        found.settings["outputs"] = len(info.output_infos)
    return found


def _of_graph(graph: Graph) -> Measures:
    """What an optimiser looks at: which layers follow which, and who else needs a result."""
    kinds = {each: kind_of(node.descriptor) for node in graph.nodes for each in node.outputs}
    found = Measures({"layers": len(graph.nodes)}, {"outputs": len(graph.outputs)})
    readers = Counter(each for node in graph.nodes for each in {*node.inputs} if each in kinds)
    for node in graph.nodes:
        found.settings[kind := kind_of(node.descriptor)] = True
        found.settings.update((f"{kind} after {kinds[each]}", True) for each in node.inputs if each in kinds)
    found.settings["a result that several layers read"] = any(count > 1 for count in readers.values())
    found.settings["an output that a layer reads"] = any(each in readers for each in graph.outputs.values())
    return found


def work(descriptor: Descriptor, info: WorkloadInfo) -> int:
    """About how many steps a plain kernel takes: one for each element, and one for each term of a sum of products."""
    if isinstance(descriptor, GraphDescriptor):
        return sum(work(node.descriptor, node.info) for node in descriptor.graph(info).nodes)
    elements = sum(each.num_elements for each in info.input_infos + info.output_infos)
    return elements + info.output_infos[0].num_elements * _terms(descriptor, info)


def _terms(descriptor: Descriptor, info: WorkloadInfo) -> int:
    """Of the sum of products behind each output element, or 0 if there is none."""
    if isinstance(descriptor, AttentionDescriptor):  # one sum for the score, and one for the result
        return 2 * info.input_infos[1].shape[2]
    if isinstance(descriptor, BatchMatMulDescriptor):
        return info.input_infos[0].shape[descriptor.matrix_axes[not descriptor.transpose_x]]
    if not isinstance(descriptor, FullyConnectedDescriptor | ConvolutionDescriptor):
        return 0
    weights = info.input_infos[1]
    terms = weights.num_elements // weights.shape[descriptor.weights_layout.index("O")]
    return -(-terms // prod(descriptor.strides)) if isinstance(descriptor, TransposeConvolution2dDescriptor) else terms


def _of_tensors(found: Measures, layout: DataLayout | None, source: Shape, target: Shape) -> None:
    if layout and len(layout) == len(source) == len(target):
        names = [_AXIS_NAMES[letter] for letter in layout]
        found.extents.update(zip(names, source, strict=True))
        found.extents.update(
            (f"output {name}", extent) for name, extent in zip(names, target, strict=True) if name != "batch"
        )
        found.settings["square"] = found.extents["height"] == found.extents["width"]
        found.settings["keeps its channels"] = found.extents["channels"] == found.extents["output channels"]
        return
    found.extents.update((f"shape[{axis}]", source[axis]) for axis in range(-len(source), 0))
    if len(source) > 2:
        found.extents["leading elements"] = prod(source[:-1])
    if target != source and target:
        found.extents.update({"output elements": prod(target), "output shape[-1]": target[-1]})
        found.settings["output rank"] = len(target)
        if len(target) > max(len(source), 2):
            found.extents["output shape[1]"] = target[1]


def _of_product(
    found: Measures, descriptor: FullyConnectedDescriptor | BatchMatMulDescriptor, shapes: list[Shape], target: Shape
) -> None:
    rows, columns = (target[axis] for axis in getattr(descriptor, "matrix_axes", (0, 1)))
    if isinstance(descriptor, FullyConnectedDescriptor):
        terms = prod(shapes[0][1:])
    else:
        terms = shapes[0][descriptor.matrix_axes[not descriptor.transpose_x]]
        found.extents["matrices"] = prod(target) // (rows * columns)
        found.settings["rank of input 1"] = len(shapes[1])
        found.settings["shares input 1"] = prod(shapes[1]) < found.extents["matrices"] * terms * columns
    found.extents.update(rows=rows, terms=terms, columns=columns)
    found.settings["square"] = rows == columns


def _of_windows(found: Measures, windows: tuple[Window, ...]) -> None:
    def joined(name: str) -> str:
        return "x".join(str(getattr(each, name)) for each in windows)

    before, after = (any(getattr(each, side) for each in windows) for side in ("pad_before", "pad_after"))
    padding = [["none", "only after"], ["only before", "uneven"]][before][after]
    if any(max(each.pad_before, each.pad_after) > (each.size - 1) * each.dilation for each in windows):
        padding += ", past the window"
    elif before and all(each.pad_before == each.pad_after for each in windows):
        padding = "even"
    found.settings.update(window=joined("size"), strides=joined("stride"), padding=padding)
    found.settings["dilated"] = any(each.dilation > 1 for each in windows)
    found.settings["window covers the input"] = all(each.size >= each.extent for each in windows)
    found.extents["taps"] = prod(each.size for each in windows)


def _of_broadcast(found: Measures, shapes: list[Shape], target: Shape) -> None:
    for index, shape in enumerate(shapes if len(shapes) == 2 else ()):
        padded = (1,) * (len(target) - len(shape)) + shape
        repeated = [axis - len(target) for axis, extent in enumerate(padded) if extent < target[axis]]
        kind = "scalar" if prod(shape) == 1 and repeated else f"repeated along {repeated}" if repeated else "whole"
        found.settings[f"input {index}"] = kind
        found.settings[f"input {index} has a lower rank"] = len(shape) < len(target)


def _of_axes(found: Measures, descriptor: Descriptor, source: Shape, target: Shape) -> None:
    """Those that the layer acts along, counted from the back."""
    rank, axis = len(source), getattr(descriptor, "axis", getattr(descriptor, "concat_axis", None))
    if hasattr(descriptor, "dim_mappings"):
        found.settings["dim_mappings"] = str(list(descriptor.dim_mappings))
        return
    if isinstance(descriptor, Reducing):
        axes = list(descriptor.reduced_axes(rank))
    elif isinstance(axis, int) and rank:
        axes = list(range(axis % rank, rank)) if isinstance(descriptor, RowNormalizing) else [axis % rank]
    elif len(target) == rank and target != source and "window" not in found.settings and "terms" not in found.extents:
        axes = [each for each in range(rank) if source[each] != target[each]]
    else:
        return
    found.settings.update({"axes": str([each - rank for each in axes]), "along the last axis": rank - 1 in axes})
    if isinstance(descriptor, _ALONG_ROWS):
        length = prod(source[each] for each in axes)
        found.extents.update({"row length": length, "rows": prod(source) // length})
