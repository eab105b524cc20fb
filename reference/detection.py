"""DetectionPostProcess."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.detection import DetectionPostProcessDescriptor
from armnn_py.reference import reference_for
from armnn_py.reference.estimate import Estimate
from armnn_py.reference.expectation import Expectation
from armnn_py.reference.transcendental import exp


class _Selection(NamedTuple):
    """For each output slot, a box and a class. An empty slot has box -1."""

    boxes: Array
    classes: Array
    detections: int
    doubts: Callable[[], tuple[Array, bool]]
    """Which slots a tie or a rounding may fill otherwise, and whether it may change the count."""


def _part(x: Estimate, *index: Array | slice | int | None) -> Estimate:
    return x.moved(lambda values: values[index])


def _corners(layer: DetectionPostProcessDescriptor, encodings: Estimate, anchors: Estimate) -> Estimate:
    """Rows of ymin, xmin, ymax and xmax."""
    every, position, extent = slice(None), slice(0, 2), slice(2, 4)
    relative = encodings / np.array([layer.scale_y, layer.scale_x, layer.scale_h, layer.scale_w])
    size, logarithm = _part(anchors, every, extent), _part(relative, every, extent)
    centre = _part(relative, every, position) * size + _part(anchors, every, position)
    inexact = exp(logarithm)
    # C and OpenCL both require exp(0) to be exactly 1.
    growth = inexact.derive(inexact.value, lambda: np.where(logarithm.size + logarithm.error == 0, 0.0, inexact.error))
    low, high = centre - (half := growth * size * 0.5), centre + half
    return low.derive(np.hstack([low.value, high.value]), lambda: np.hstack([low.error, high.error]))


def _overlaps(corners: Estimate, rows: Array, columns: Array) -> Estimate:
    """Intersection over union, of each box in `rows` with each in `columns`."""

    def extreme(choose: np.ufunc, a: Estimate, b: Estimate) -> Estimate:
        return a.derive(choose(a.value, b.value), lambda: np.maximum(a.error, b.error))

    first, second = ([_part(corners, boxes, side) for side in range(4)] for boxes in (rows[:, np.newaxis], columns))
    height, width = (
        (extreme(np.minimum, first[axis + 2], second[axis + 2]) - extreme(np.maximum, first[axis], second[axis]))
        for axis in (0, 1)
    )
    shared = height.clip(0.0, np.inf) * width.clip(0.0, np.inf)
    areas = [(ymax - ymin) * (xmax - xmin) for ymin, xmin, ymax, xmax in (first, second)]
    union = areas[0] + areas[1] - shared
    return shared / union.or_as(areas[0] - shared + areas[1])


def _suppress(layer: DetectionPostProcessDescriptor, corners: Estimate, scores: Array, limit: int) -> Array:
    """The boxes that are kept, best first. Only a box that is kept suppresses others."""
    order = np.argsort(-scores, kind="stable")
    left, kept = order[scores[order] >= layer.nms_score_threshold], list[int]()
    while len(left) and len(kept) < limit:
        kept.append(left[0])
        left = left[1:][~(_overlaps(corners, left[:1], left[1:]).value[0] > layer.nms_iou_threshold)]
    return np.array(kept, np.int64)


def _repeats(values: Array) -> Array:
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(counts[inverse] > 1)


def _highest_doubt(
    layer: DetectionPostProcessDescriptor, corners: Estimate, scores: Estimate, kept: Array, limit: int
) -> float:
    """The highest score of a box whose fate or place hangs on a tie or a rounding. NaN if there is none."""
    floor = scores.value[kept[-1]] if len(kept) == limit else -np.inf
    if np.isnan(scores.value).any():
        return np.inf
    rivals = np.flatnonzero((scores.value + scores.error >= layer.nms_score_threshold) & (scores.value >= floor))
    if not len(rivals):
        return np.nan
    score, overlap = scores.value[rivals], _overlaps(corners, kept, rivals)
    ahead = scores.value[kept, np.newaxis] > score
    suppressed = (ahead & (overlap.value - overlap.error > layer.nms_iou_threshold)).any(0)
    clear = (~ahead | (overlap.value + overlap.error <= layer.nms_iou_threshold)).all(0)
    certain = clear & (score - scores.error[rivals] >= layer.nms_score_threshold)
    score, certain = score[~suppressed], certain[~suppressed]
    return float(np.fmax.reduce(score[~certain | _repeats(score)], initial=np.nan))


def _padded(values: Array, length: int, filler: float) -> Array:
    return np.concatenate([values, np.full(length - len(values), filler, values.dtype)])


def _regular(layer: DetectionPostProcessDescriptor, corners: Estimate, scores: Estimate) -> _Selection:
    limit, slots = layer.detections_per_class, layer.max_detections * layer.max_classes_per_detection
    kept = [_suppress(layer, corners, column, limit) for column in scores.value.T]
    boxes, classes = np.concatenate(kept), np.repeat(np.arange(layer.num_classes), list(map(len, kept)))
    found = scores.value[boxes, classes]
    best = np.argsort(-found, kind="stable")[: layer.max_detections]

    def doubts() -> tuple[Array, bool]:
        within = [_highest_doubt(layer, corners, _part(scores, slice(None), c), k, limit) for c, k in enumerate(kept)]
        ranked, level = _padded(found[best], layer.max_detections, -np.inf), np.fmax.reduce(within)
        tied = _padded(_repeats(found)[best], layer.max_detections, False)
        return _padded((ranked <= level) | tied, slots, False), bool(ranked[-1] <= level)

    return _Selection(_padded(boxes[best], slots, -1), _padded(classes[best], slots, 0), len(best), doubts)


def _fast(layer: DetectionPostProcessDescriptor, corners: Estimate, scores: Estimate) -> _Selection:
    limit, width = layer.max_detections, layer.max_classes_per_detection
    top = _part(scores, np.arange(len(scores.value)), scores.value.argmax(1))
    kept = _suppress(layer, corners, top.value, limit)
    order = np.argsort(-scores.value[kept], 1, kind="stable")
    used = np.s_[: len(kept), : min(width, layer.num_classes)]
    boxes, classes = np.full((limit, width), -1), np.zeros((limit, width), np.int64)
    boxes[used], classes[used] = kept[:, np.newaxis], order[:, :width]

    def doubts() -> tuple[Array, bool]:
        rows = _padded(top.value[kept], limit, -np.inf) <= _highest_doubt(layer, corners, top, kept, limit)
        gaps = np.diff(np.take_along_axis(scores.value[kept], order, 1), prepend=np.nan, append=np.nan)
        slots = np.zeros((limit, width), bool)
        slots[used] = ((gaps[:, :-1] == 0) | (gaps[:, 1:] == 0))[:, :width]
        return (slots | rows[:, np.newaxis]).ravel(), bool(rows[-1])

    return _Selection(boxes.ravel(), classes.ravel(), len(kept), doubts)


@reference_for(DetectionPostProcessDescriptor)
def detection_post_process(
    descriptor: DetectionPostProcessDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    encodings, scores, anchors = (Estimate.of(x, i, conventions) for x, i in zip(inputs, info.input_infos, strict=True))
    corners, scores = _corners(descriptor, _part(encodings, 0), anchors), _part(scores, 0, slice(None), slice(1, None))
    chosen = (_regular if descriptor.use_regular_nms else _fast)(descriptor, corners, scores)
    doubts, filled = cache(chosen.doubts), chosen.boxes >= 0

    def unless(doubt: Callable[[], Array | bool], result: Estimate) -> Estimate:
        return result.derive(result.value[np.newaxis], lambda: np.where(doubt(), np.inf, result.error))

    boxes = corners.moved(lambda values: np.where(filled[:, np.newaxis], values[chosen.boxes], 0.0))
    results = (
        unless(lambda: doubts()[0][:, np.newaxis], boxes),
        unless(lambda: doubts()[0], Estimate(chosen.classes, conventions)),
        unless(lambda: doubts()[0], scores.moved(lambda x: np.where(filled, x[chosen.boxes, chosen.classes], 0.0))),
        unless(lambda: doubts()[1], Estimate(chosen.detections, conventions)),
    )
    return [result.stored_in(target) for result, target in zip(results, info.output_infos, strict=True)]
