"""A backend as one was written for the first release: its 71 layers, no features, and no support query."""

import armnn_py as ann

LAYERS = frozenset(
    """
    Activation Addition ArgMinMax BatchMatMul BatchNormalization BatchToSpaceNd BroadcastTo Cast ChannelShuffle
    Comparison Concat Constant ConvertBf16ToFp32 ConvertFp16ToFp32 ConvertFp32ToBf16 ConvertFp32ToFp16 Convolution2d
    Convolution3d Debug DepthToSpace DepthwiseConvolution2d Dequantize DetectionPostProcess Division
    ElementwiseBinary ElementwiseUnary FakeQuantization Fill Floor FullyConnected Fused Gather GatherNd
    InstanceNormalization L2Normalization LogSoftmax LogicalBinary Lstm Maximum Mean MemCopy Minimum Multiplication
    Normalization Pad Permute Pooling2d Pooling3d Prelu QLstm Quantize QuantizedLstm Rank Reduce Reshape Resize
    ReverseV2 ScatterNd Shape Slice Softmax SpaceToBatchNd SpaceToDepth Splitter Stack StridedSlice Subtraction Tile
    Transpose TransposeConvolution2d UnidirectionalSequenceLstm
    """.split()  # noqa: SIM905
)


class FirstRelease(ann.ArrayWorkloadFactory):
    def __init__(self):
        self._kernels = dict.fromkeys(LAYERS, ann.create_factory("CpuRef").run)

    def run(self, descriptor, inputs, info):
        if descriptor.layer_type not in self._kernels:
            raise ann.UnsupportedLayerError(descriptor)
        return self._kernels[descriptor.layer_type](descriptor, inputs, info)


def additions_in(graph):
    """The layers and features that came later."""
    features = {each for node in graph.nodes for each in node.descriptor._features(node.info)}
    return features | {node.descriptor.layer_type for node in graph.nodes} - LAYERS
