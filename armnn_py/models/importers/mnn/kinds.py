"""The names behind MNN's operator numbers: those that we translate, and common ones that we do not."""

from armnn_py.models.importers.flatbuffer import Table

_OPERATORS = {
    2: "ArgMax", 4: "InstanceNorm", 5: "BatchToSpaceND", 7: "BinaryOp", 9: "Cast", 10: "Concat", 11: "Const",
    12: "Convolution", 13: "ConvolutionDepthwise", 14: "Crop", 17: "Deconvolution", 18: "DeconvolutionDepthwise",
    20: "DetectionOutput", 22: "Eltwise", 23: "ELU", 26: "ExpandDims", 27: "Fill", 28: "Flatten", 29: "Im2Col",
    30: "Gather", 31: "GatherV2", 33: "InnerProduct", 34: "Input", 35: "Interp", 37: "LRN", 38: "LSTM", 39: "MatMul",
    42: "NonMaxSuppressionV2", 43: "Normalize", 44: "Pack", 45: "Padding", 46: "Permute", 47: "Pooling", 49: "PReLU",
    50: "PriorBox", 65: "Range", 66: "Rank", 68: "Reduction", 69: "ReLU", 70: "ReLU6", 73: "Reshape", 74: "Resize",
    77: "Scale", 78: "Selu", 80: "Shape", 81: "Sigmoid", 82: "Size", 83: "Slice", 84: "SliceTf", 85: "Softmax",
    86: "SpaceToBatchND", 88: "Col2Im", 90: "Squeeze", 91: "StridedSlice", 95: "TanH", 98: "Tile", 99: "TopKV2",
    100: "Transpose", 101: "UnaryOp", 102: "Unpack", 103: "Where", 105: "RNNSequenceGRU", 106: "BatchMatMul",
    107: "Unsqueeze", 109: "DepthToSpace", 110: "SpaceToDepth", 112: "Pooling3D", 113: "Convolution3D",
    115: "GatherND", 116: "DetectionPostProcess", 118: "ScatterNd", 120: "BroadcastTo", 122: "Interp3D",
    128: "Raster", 129: "ConvertTensor", 130: "ArgMin", 148: "CumSum", 152: "GatherElements", 257: "Select",
    262: "Identity", 267: "BatchNorm", 299: "Attention", 512: "Extra", 513: "ConvInt8", 514: "Int8ToFloat",
    515: "DepthwiseConvInt8", 517: "FloatToInt8", 600: "While", 601: "If", 603: "LayerNorm", 604: "GridSample",
}  # fmt: skip
_FUNCTIONS = {
    "BinaryOp": {
        0: "ADD", 1: "SUB", 2: "MUL", 6: "POW", 7: "REALDIV", 8: "MINIMUM", 9: "MAXIMUM", 10: "GREATER",
        11: "GREATER_EQUAL", 12: "LESS", 13: "FLOORDIV", 14: "SquaredDifference", 15: "EQUAL", 16: "LESS_EQUAL",
        17: "FLOORMOD", 19: "MOD", 21: "LOGICALOR", 22: "NOTEQUAL",
    },
    "UnaryOp": {
        0: "ABS", 1: "NEG", 2: "FLOOR", 3: "CEIL", 4: "SQUARE", 5: "SQRT", 6: "RSQRT", 7: "EXP", 8: "LOG", 9: "SIN",
        10: "COS", 15: "RECIPROCAL", 22: "SIGN", 23: "ROUND", 25: "ERF", 29: "SIGMOID", 30: "TANH", 31: "HARDSWISH",
        32: "GELU", 33: "GELU_STANDARD", 34: "SILU",
    },
}  # fmt: skip


def kind_of(operator: Table) -> str:
    """Such as "Pooling", "UnaryOp EXP" or "number 153"."""
    number = operator.integer(5)
    if (kind := _OPERATORS.get(number, f"number {number}")) not in _FUNCTIONS:
        return kind
    function = operator.table(2).integer(0)
    return f"{kind} {_FUNCTIONS[kind].get(function, f'number {function}')}"
