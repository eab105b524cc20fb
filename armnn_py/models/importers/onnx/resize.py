"""Resize and Upsample: a Resize layer if one samples the same places, and otherwise Gathers along each axis."""

from collections.abc import Callable
from itertools import product
from math import ceil

import numpy as np

from armnn_py.core.data_types import LAYOUTS_2D, Array, Shape
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor
from armnn_py.layers.reduce import ReduceOperation
from armnn_py.layers.resize import ResizeDescriptor, ResizeMethod, samplings
from armnn_py.models.importers.onnx.operator import Operator, Translation, distinct_axes
from armnn_py.models.importers.onnx.steps import arithmetic, step, taken
from armnn_py.models.importers.onnx.values import within_limit

# From the output's indices, the scale, and the extents of the input and the output. The first is that of old opsets.
_COORDINATES: dict[str, Callable[[Array, Array, int, int], Array]] = {
    "asymmetric": lambda i, scale, n, m: i / scale,
    "align_corners": lambda i, scale, n, m: i * (n - 1) / max(m - 1, 1),
    "half_pixel": lambda i, scale, n, m: (i + 0.5) / scale - 0.5,
    "half_pixel_symmetric": lambda i, scale, n, m: np.asarray(
        n / 2 * (1 - m / (scale * n)) + (i + np.float64(0.5)) / scale - 0.5, np.float32
    ),
    "pytorch_half_pixel": lambda i, scale, n, m: (i + 0.5) / scale - 0.5 if m > 1 else i,
    "tf_half_pixel_for_nn": lambda i, scale, n, m: (i + 0.5) / scale,
}
_NEAR_TIE = np.float64(1e-6)  # ONNX Runtime takes a coordinate this close to a half for a tie
_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "floor": np.floor,
    "ceil": np.ceil,
    "round_prefer_floor": lambda x: np.ceil(x - 0.5 - _NEAR_TIE),
    "round_prefer_ceil": lambda x: np.floor(x + 0.5 + _NEAR_TIE),
}
_COORDINATE_ERROR = 4 * float(np.finfo(np.float32).eps)


def _resize(op: Operator) -> Tensor:
    x, mode = op[0], op.choice("mode", "nearest", "linear", "cubic")
    op.ignore("cubic_coeff_a", "extrapolation_value", "nearest_mode")  # each is for one mode
    (shape, scales), linear = _target(op), mode == "linear"
    if mode == "cubic" or (linear and op.attribute("antialias")):
        for axis in np.flatnonzero(scales != 1).tolist():
            x = _filtered(op, x, axis, scales[axis], shape[axis])
        return x
    places = [_places(op, linear, *each) for each in zip(scales, x.shape, shape, strict=True)]
    method = ResizeMethod.Bilinear if linear else ResizeMethod.NearestNeighbor
    x = op.floats() if linear else x
    if descriptor := _matching_layer(x, method, places):
        return op.layer(descriptor, x)
    for axis, each in enumerate(places):
        x = _interpolated(op, x, axis, each) if (each % 1).any() else taken(op, x, axis, each)
    return x


def _target(op: Operator) -> tuple[Shape, Array]:
    """The output's shape, and the scale of each axis."""
    extents = np.array(op.shape())
    axes = distinct_axes(op.attribute("axes", range(len(extents))), len(extents))
    scales, sizes = op.numbers(1 if op.opset < 11 else 2, "scales"), op.numbers(3, "sizes")
    if sorted([len(scales), len(sizes)]) != [0, len(axes)] or not all(0 < each < 2**31 for each in scales + sizes):
        raise InvalidArgumentError(f"it needs either scales or sizes, with {len(axes)} positive entries")
    shape, factors = extents.copy(), np.ones(len(extents), np.float32)
    factors[axes] = scales or np.array(sizes, np.float32) / extents[axes]
    shape[axes] = sizes or factors[axes] * extents[axes].astype(np.float32)
    if (policy := op.choice("keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller")) != "stretch" and sizes:
        factors[axes] = factors[axes].min() if policy == "not_larger" else factors[axes].max()
        shape[axes] = factors[axes] * extents[axes] + 0.5
    if not shape.all():
        raise InvalidArgumentError("its output is empty")
    return within_limit(shape.tolist()), factors


def _coordinates(op: Operator, scale: Array, extent: int, count: int) -> Array:
    formula = _COORDINATES[op.choice("coordinate_transformation_mode", *_COORDINATES)]
    return formula(np.arange(count, dtype=np.float32), scale, extent, count)


def _places(op: Operator, linear: bool, scale: Array, extent: int, count: int) -> Array:
    """Where along one axis each output is taken from. In float32, which settles ties as ONNX Runtime does."""
    places = _coordinates(op, scale, extent, count)
    rounding = _ROUNDINGS[op.attribute("nearest_mode", "ceil" if scale < 1 else "floor")]
    if scale == 1:
        return np.arange(count)
    return np.asarray(np.clip(places if linear else rounding(places), 0, extent - 1))


def _matching_layer(x: Tensor, method: ResizeMethod, places: list[Array]) -> ResizeDescriptor | None:
    if len(x.shape) != 4 or x.info.data_type not in ResizeDescriptor.input_types:
        return None
    for layout, flags in product(LAYOUTS_2D, ((False, False), (False, True), (True, False))):
        height, width = (len(places[axis]) for axis in layout.spatial_axes)
        descriptor = ResizeDescriptor(
            method=method, data_layout=layout, target_height=height, target_width=width,
            align_corners=flags[0], half_pixel_centers=flags[1],
        )  # fmt: skip
        own: list[Array] = [np.arange(extent) for extent in x.shape]
        for each in samplings(descriptor, x.shape):
            divide = np.divide if method is ResizeMethod.Bilinear else np.floor_divide
            own[each.axis] = np.clip(divide(*each.coordinates()), 0, each.extent - 1)
        allowed = _COORDINATE_ERROR if method is ResizeMethod.Bilinear else 0
        if all(a.shape == b.shape and np.allclose(a, b, allowed, allowed) for a, b in zip(own, places, strict=True)):
            return descriptor
    return None


def _interpolated(op: Operator, x: Tensor, axis: int, places: Array) -> Tensor:
    share = (places % 1).reshape(-1, *[1] * (len(x.shape) - 1 - axis))
    first, second = (
        arithmetic(op.aside("Mul"), "Mul", taken(op.aside("Gather"), x, axis, pixels), weights.astype(op.dtype()))
        for pixels, weights in ((np.floor(places), 1 - share), (np.ceil(places), share))
    )
    return arithmetic(op, "Add", first, second)


def _filtered(op: Operator, x: Tensor, axis: int, scale: Array, count: int) -> Tensor:
    """Each output is a weighted sum of the inputs near it. Against aliasing, the filter widens as the image shrinks."""
    extent, is_cubic = op.floats().shape[axis], op.attribute("mode") == "cubic"
    width = max(1 / float(scale), 1) if op.attribute("antialias") else 1
    reach, places = ceil(width * (1 + is_cubic)), _coordinates(op, scale, extent, count).astype(float)[:, None]
    within_limit((count, 2 * reach))
    taps = np.floor(places) + np.arange(1 - reach, reach + 1)
    distance, a = np.abs(taps - places) / width, op.attribute("cubic_coeff_a")
    if is_cubic:
        near, far = np.polyval([a + 2, -a - 3, 0, 1], distance), a * np.polyval([1, -5, 8, -4], distance)
        weights = np.where(distance <= 1, near, far * (distance < 2))
    else:
        weights = np.maximum(1 - distance, 0)
    if op.attribute("exclude_outside"):
        weights *= (taps >= 0) & (taps < extent)
    weights = (weights / weights.sum(1, keepdims=True)).reshape(*taps.shape, *[1] * (len(x.shape) - 1 - axis))
    terms = step(op, "Mul", taken(op.aside("Gather"), x, axis, taps.clip(0, extent - 1)), weights.astype(op.dtype()))
    return op.reduce(terms, ReduceOperation.Sum, [axis + 1], keep=False)


TRANSLATIONS: dict[str, Translation] = {"Resize": _resize, "Upsample": _resize}
