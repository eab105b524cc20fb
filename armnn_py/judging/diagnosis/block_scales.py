"""Hints for the layers whose scales are tensors."""

from collections.abc import Iterator
from dataclasses import replace
from typing import cast

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.judging.case import Case
from armnn_py.judging.diagnosis.hints import Hints
from armnn_py.layers.block_scales import BlockScaled
from armnn_py.layers.quantize import Recoding


class BlockScaleHints(Hints):
    def lookalikes(self) -> Iterator[tuple[str, Case]]:
        inputs, infos = self.case.inputs, self.case.info.input_infos
        for elements, scales, _, tensor_scale in cast(BlockScaled, self.case.descriptor).operands(range(len(inputs))):
            if infos[elements].data_type.bits == 4 and not inputs[elements].size % 2:
                swapped = inputs[elements].reshape(-1, 2)[:, ::-1]
                yield self._with(f"swaps the two elements in each byte of input {elements}", elements, swapped)
            if tensor_scale:
                yield self._with(f"ignores the tensor scale of input {elements}", tensor_scale, np.ones(1, np.float32))
            if scales and (stored := inputs[scales]).size > 1:
                first = np.repeat(stored.ravel()[:1], stored.size)
                yield self._with(f"uses only the first scale of input {elements}", scales, first)
                if stored.ndim > 1:
                    *others, rows, columns = stored.shape
                    for misread in (stored.swapaxes(-2, -1), stored.reshape(*others, columns, rows).swapaxes(-2, -1)):
                        yield self._with(f"reads the scales of input {elements} transposed", scales, misread)
        yield from super().lookalikes()

    def _with(self, cause: str, index: int, values: Array) -> tuple[str, Case]:
        inputs = list(self.case.inputs)
        inputs[index] = values.reshape(inputs[index].shape)
        return cause, replace(self.case, data=inputs)

    def regions(self) -> dict[str, Array]:
        descriptor, info, shape = self.case.descriptor, self.case.info, self.target.shape
        if not isinstance(descriptor, Recoding):
            return {}
        scales = (*info.output_infos, *info.input_infos[1:])[1]
        places = zip(np.indices(shape, sparse=True), shape, descriptor.block_shape(shape, scales.shape), strict=True)
        is_partial = sum((place >= extent - extent % run for place, extent, run in places), np.zeros((), bool))
        return {"in a last partial block": is_partial}
