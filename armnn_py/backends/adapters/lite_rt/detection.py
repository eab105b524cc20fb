"""DetectionPostProcess, which is a custom operator that the interpreter always has."""

import numpy as np

from armnn_py.backends.adapters.lite_rt import TRANSLATIONS
from armnn_py.backends.adapters.lite_rt.model import CUSTOM, Operator
from armnn_py.backends.adapters.lite_rt.tensor import Tensor
from armnn_py.core.data_types import DataType
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.layers.detection import DetectionPostProcessDescriptor

_NAME = "TFLite_Detection_PostProcess"


@TRANSLATIONS.of(DetectionPostProcessDescriptor)
def detection(
    descriptor: DetectionPostProcessDescriptor, boxes: Tensor, scores: Tensor, anchors: Tensor, *targets: Tensor
) -> Operator:
    if not {boxes.data_type, scores.data_type} <= {DataType.Float32, DataType.QAsymmU8}:
        raise UnsupportedLayerError(f"{_NAME} has no kernel for this type")
    if anchors.data_type is not boxes.data_type:
        raise UnsupportedLayerError("the anchors must have the type of the box encodings")
    options = {
        "max_detections": descriptor.max_detections,
        "max_classes_per_detection": descriptor.max_classes_per_detection,
        "detections_per_class": descriptor.detections_per_class,
        "use_regular_nms": descriptor.use_regular_nms,
        "nms_score_threshold": descriptor.nms_score_threshold,
        "nms_iou_threshold": descriptor.nms_iou_threshold,
        "num_classes": descriptor.num_classes,
        **{f"{axis}_scale": getattr(descriptor, f"scale_{axis}") for axis in "yxhw"},
    }
    # The operator leaves spare slots as it finds them, where the layer has zeros.
    outputs = [Tensor.of(each.info, np.zeros(each.shape, np.float32)) for each in targets]
    return Operator(_NAME, [boxes, scores, anchors.constant()], outputs, CUSTOM, options)
