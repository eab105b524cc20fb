"""A small backend: Float32 max pooling in NumPy.

armnn-py test -k Pooling3d --backend examples/max_pool.py:MaxPool
"""

import numpy as np

import armnn_py as ann


class MaxPool(ann.ArrayWorkloadFactory):
    def run(self, descriptor, inputs, info):
        if not isinstance(descriptor, ann.Pooling3dDescriptor) or descriptor.pool_type != ann.PoolingAlgorithm.Max:
            raise ann.UnsupportedLayerError("only 3-D max pooling")
        if info.input_infos[0].data_type != ann.DataType.Float32:
            raise ann.UnsupportedLayerError("only Float32")
        x, shape = inputs[0], info.output_infos[0].shape
        axes = descriptor.data_layout.spatial_axes
        empty = np.zeros(shape, bool)
        for axis, size, stride, pad in zip(
            axes, descriptor.window, descriptor.strides, descriptor.pads_before, strict=True
        ):
            starts = np.arange(shape[axis]) * stride - pad
            spans = [np.arange(max(start, 0), min(start + size, x.shape[axis])) for start in starts]
            x = np.stack([x.take(span, axis).max(axis, initial=-np.inf) for span in spans], axis)
            empty.swapaxes(0, axis)[[len(span) == 0 for span in spans]] = True
        return [np.where(empty, np.float32(0), x)]  # a window wholly in padding gives 0
