"""Interp and Resize. We work out where MNN samples, and look for a Resize layer that samples there too."""

import numpy as np

import armnn_py as ann
from armnn_py.core.data_types import Array, Shape
from armnn_py.core.graph import Tensor, constant
from armnn_py.layers.resize import samplings
from armnn_py.models.importers.lowering import known_values
from armnn_py.models.importers.mnn.operator import Operator, Translation, refuse_if

_NEAREST_BELOW, _BILINEAR, _CUBIC, _NEAREST = range(1, 5)
_BY_FLAGS, _CORNERS, _HALF_PIXEL, _TORCH_HALF_PIXEL, _ASYMMETRIC, _TF_HALF_PIXEL = range(6)
_LARGEST_EXTENT = 2**18  # beyond it, float32 blurs the modes' coordinates together


def _scaled(extents: Shape, factors: Array) -> Shape:
    refuse_if(not np.all((factors > 0) & (factors < 2**24)), f"scaling by {factors.tolist()}")
    return tuple(map(int, np.array(extents, "f4") * factors))


def _coordinates(extent: int, count: int, mode: int, factor: np.float32 | None) -> Array:
    """In float32, as MNN's are: the rounding decides which neighbour is the nearest."""
    half, places = np.float32(0.5), np.arange(count, dtype="f4")
    if mode == _CORNERS:
        return places * (np.float32(extent - 1) / np.float32(max(count - 1, 1)))
    step = np.float32(extent) / np.float32(count) if factor is None else np.float32(1) / factor
    if mode == _HALF_PIXEL or (mode == _TORCH_HALF_PIXEL and count > 1):
        return places * step + (half * step - half)
    return places * step + (half * step if mode == _TF_HALF_PIXEL else 0)


def _samples_at(descriptor: ann.ResizeDescriptor, shape: Shape, wanted: list[Array]) -> bool:
    for sampling, places in zip(samplings(descriptor, shape), wanted, strict=True):
        divide = np.true_divide if descriptor.method is ann.ResizeMethod.Bilinear else np.floor_divide
        ours = np.clip(divide(*sampling.coordinates()), 0, sampling.extent - 1)
        if np.abs(ours - places).max() > min(1e-6 * sampling.extent, 0.25):  # a few roundings of float32
            return False
    return True


def _resample(op: Operator, size: Shape, method: int, mode: int, factors: Array | None = None) -> Tensor:
    x = op[0]
    refuse_if(min(size) < 1 or max(size) > _LARGEST_EXTENT, f"the size {list(size)}")
    places = []
    for axis, extent in enumerate(x.shape[2:]):
        found = _coordinates(extent, size[axis], mode, None if factors is None else factors[axis])
        if method != _BILINEAR:
            found = np.floor(found + np.float32(0.499 if method == _NEAREST else 0))
        places.append(np.clip(found, 0, extent - 1))
    for corners, centres in ((False, False), (False, True), (True, False)):
        descriptor = ann.ResizeDescriptor(
            method=ann.ResizeMethod.Bilinear if method == _BILINEAR else ann.ResizeMethod.NearestNeighbor,
            target_height=size[0], target_width=size[1], align_corners=corners, half_pixel_centers=centres,
        )  # fmt: skip
        if _samples_at(descriptor, x.shape, places):
            return op.layer(descriptor, x)
    refuse_if(method == _BILINEAR, "bilinear sampling whose step is not the ratio of the extents")
    rows = op.aside("rows").layer(ann.GatherDescriptor(axis=2), x, constant(places[0].astype("i4")))
    return op.layer(ann.GatherDescriptor(axis=3), rows, constant(places[1].astype("i4")))


def _interp(op: Operator) -> Tensor:
    shape, options, factors = op.image(4).shape, op.options, None
    method, mode = options.integer(4), options.byte(10)
    refuse_if(method == _CUBIC, "cubic sampling")
    refuse_if(not _NEAREST_BELOW <= method <= _NEAREST, f"resize type number {method}")
    refuse_if(mode > _TF_HALF_PIXEL, f"coordinate mode number {mode}")
    if not op.has(1):
        size: Shape = options.integer(3), options.integer(2)
        size = size if all(size) else _scaled(shape[2:], np.array([options.real(1), options.real(0)], "f4"))
    elif (given := known_values(op[1], "size")).dtype.kind == "i" and given.shape == (2,):
        size = tuple(given.tolist())
    else:
        refuse_if(given.shape != (4,), f"a size of the shape {list(given.shape)}")
        factors = given[2:] if given.dtype.kind == "f" else None
        whole = tuple(given.tolist()) if factors is None else _scaled(shape, given)
        refuse_if(whole[:2] != shape[:2], "resizing the batch or the channels")
        size = whole[2:]
    if mode == _BY_FLAGS:
        corners, centres = options.flag(5) and factors is None, options.flag(6) and method != _NEAREST_BELOW
        mode = _HALF_PIXEL if centres else _CORNERS if corners else _ASYMMETRIC
    return _resample(op, size, method, mode, factors)


def _resize(op: Operator) -> Tensor:
    factors = np.array([op.options.real(1), op.options.real(0)], "f4")
    return _resample(op, _scaled(op.image(4).shape[2:], factors), _BILINEAR, _ASYMMETRIC)


TRANSLATIONS: dict[str, Translation] = {"Interp": _interp, "Resize": _resize}
