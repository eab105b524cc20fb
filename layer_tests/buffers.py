"""A layer that is right on dense tensors must be right on each kind of buffer that the backend declares."""

from collections.abc import Callable, Hashable, Iterator
from itertools import product

import numpy as np

from armnn_py.core.buffer_kinds import STRIDED, declared_kinds
from armnn_py.core.data_types import Shape
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.factory import WorkloadFactory
from armnn_py.core.handles import Placement
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.executing.isolation import call_on
from armnn_py.executing.placing import Arrangement, execute_arranged
from armnn_py.judging.case import Case
from armnn_py.judging.record import Mismatch
from armnn_py.judging.result import LayerTestResult
from armnn_py.layer_tests.samples import Samples, failure, is_valid, judged, kernel_of, passes_alone

_ALIGNMENT = 512  # bytes, which is the most that OpenCL's and CUDA's devices ask for
_FORMS = 2
# Frameworks run these in place. The first can overwrite any input of the output's shape, and the others their data.
_ELEMENTWISE = {
    "Activation", "Addition", "Division", "ElementwiseBinary", "ElementwiseUnary", "FakeQuantization", "Floor",
    "LogicalBinary", "Maximum", "Minimum", "Multiplication", "Select", "Subtraction",
}  # fmt: skip
IN_PLACE_LAYERS = _ELEMENTWISE | {
    "BatchNormalization", "CumSum", "GroupNormalization", "InstanceNormalization", "L2Normalization",
    "LayerNormalization", "LogSoftmax", "Prelu", "Quantize", "RmsNormalization", "RotaryEmbedding", "Softmax",
}  # fmt: skip


def _long_axes(shape: Shape) -> list[int]:
    return [axis for axis, extent in enumerate(shape) if extent > 1]


def _aligned_start(info: TensorInfo) -> int:
    return _ALIGNMENT // info.data_type.dtype.itemsize


def _offset(info: TensorInfo, form: int) -> Placement:
    return Placement.dense(info.shape, _aligned_start(info) * (1 + form))


def _misaligned(info: TensorInfo, form: int) -> Placement:
    return Placement.dense(info.shape, _aligned_start(info) + 1 + 2 * form)


def _sliced(info: TensorInfo, form: int) -> Placement:
    """From longer rows, or from a tensor that is larger along every axis and has rows of whole vectors."""
    *outer, last = info.shape
    return Placement.dense((*(each + 1 for each in outer), last // 16 * 16 + 16) if form else (*outer, last + 3))


def _stepped(info: TensorInfo, form: int) -> Placement:
    axis, step = _long_axes(info.shape)[form - 1], 2 + form
    whole = Placement.dense(tuple(extent * step if at == axis else extent for at, extent in enumerate(info.shape)))
    return Placement(0, tuple(stride * step if at == axis else stride for at, stride in enumerate(whole.strides)))


def _transposed(info: TensorInfo, form: int) -> Placement:
    """With the last two axes swapped, or with the second last in memory as channels often are."""
    order, axes = list(range(len(info.shape))), _long_axes(info.shape)
    order.append(order.pop(axes[-2:][0] if not form else 1 if 1 in axes[:-1] else axes[0]))
    strides = Placement.dense(tuple(info.shape[axis] for axis in order)).strides
    return Placement(0, tuple(strides[order.index(axis)] for axis in range(len(order))))


def _broadcast(info: TensorInfo, form: int) -> Placement:
    axis = _long_axes(info.shape)[-form]
    single = Placement.dense(tuple(1 if at == axis else extent for at, extent in enumerate(info.shape)))
    return Placement(0, tuple(0 if at == axis else stride for at, stride in enumerate(single.strides)))


def _reversed(info: TensorInfo, form: int) -> Placement:
    axis, dense = _long_axes(info.shape)[form - 1], Placement.dense(info.shape).strides
    strides = tuple(-stride if at == axis else stride for at, stride in enumerate(dense))
    return Placement((info.shape[axis] - 1) * dense[axis], strides)


# Each with the number of axes longer than 1 that it needs, and the words for such an input.
_KINDS: dict[str, tuple[Callable[[TensorInfo, int], Placement], int, str]] = {
    "offset": (_offset, 0, "an input at an offset"),
    "misaligned": (_misaligned, 0, "a misaligned input"),
    "sliced": (_sliced, 2, "an input that is sliced from a wider one"),
    "stepped": (_stepped, 1, "an input that is sliced with a step"),
    "transposed": (_transposed, 2, "a transposed input"),
    "broadcast": (_broadcast, 1, "a broadcast input"),
    "reversed": (_reversed, 1, "a reversed input"),
}


def _in_place(case: Case) -> Iterator[tuple[Case, Arrangement]]:
    target = case.info.output_infos[0]
    for index, source in enumerate(case.info.input_infos[: None if case.layer_type in _ELEMENTWISE else 1]):
        if (source.shape, source.data_type) == (target.shape, target.data_type) and source.data_type.bits >= 8:
            yield case, Arrangement(aliased_input=index)


def _placed(case: Case, kind: str, done: int, takes_offsets: bool) -> Iterator[tuple[Case, Arrangement]]:
    """The first sample also mixes dense inputs with placed ones, since a fast path may look at only one of them."""
    place, axes_needed, _ = _KINDS[kind]
    infos = case.info.input_infos
    # Types of less than a byte may be packed, so that no stride can name their elements.
    able = [
        at for at, each in enumerate(infos) if len(_long_axes(each.shape)) >= axes_needed and each.data_type.bits >= 8
    ]
    choices = dict.fromkeys(map(tuple, [able] if done else [able, able[:1], able[1:]]))
    for chosen, form in product(choices, [done % _FORMS] if done else range(_FORMS)):
        placements, inputs = {}, list(case.inputs)
        for index in chosen:
            start, strides = place(infos[index], (form + index) % _FORMS)
            if kind == "broadcast":  # every element along that axis is the first
                first = inputs[index].take([0], strides.index(0))
                inputs[index] = np.broadcast_to(first, infos[index].shape)
                if not is_valid(case, inputs):
                    inputs[index] = case.inputs[index]
                    continue
            shift = _aligned_start(infos[index]) * (kind in STRIDED and takes_offsets and form)
            placements[index] = Placement(start + shift, strides)
        if placements:
            sample = Case(case.name, case.descriptor, case.info, inputs) if kind == "broadcast" else case
            yield sample, Arrangement(placements, poisons_with_nan=bool(form))


def buffers_are_taken(factory: WorkloadFactory, samples: Samples, kind: str) -> Mismatch | None:
    """It goes on until it has met each type, algorithm, layout and feature. Each kind meets them in other mixtures."""
    if kind not in (declared := declared_kinds(factory.buffer_kinds)):
        raise UnsupportedLayerError("the backend has not opted in to this kind of buffer with buffer_kinds")
    met: set[Hashable] = set()
    done, why_not = 0, "no supported and right sample of the layer can have this kind of buffer"
    for sample in samples.candidates(factory, seed=kind):
        if met.issuperset(traits := [("input", sample.info.input_infos[0].data_type), *kernel_of(sample)]):
            continue
        trials = _in_place(sample) if kind == "aliased" else _placed(sample, kind, done, "offset" in declared)
        has_passed = False
        for case, arrangement in trials:
            outcome = _attempt(factory, case, arrangement)
            if isinstance(outcome, LayerTestResult) and outcome.passed:
                has_passed = True
            elif not samples.is_right(factory, sample):
                break
            elif isinstance(outcome, LayerTestResult) and not outcome.supported:
                why_not = str(outcome.execution.unsupported)
            elif case is sample or passes_alone(factory, case):
                words = _KINDS[kind][2] if kind in _KINDS else "an output that aliases an input"
                return failure(
                    f"fails with {words}, although the dense form passes", case, outcome, arrangement.lines()
                )
        if has_passed:
            met.update(traits)
            done += 1
    if not done:
        raise UnsupportedLayerError(why_not)
    return None


def _attempt(factory: WorkloadFactory, case: Case, arrangement: Arrangement) -> LayerTestResult | Exception:
    inputs = case.inputs
    try:
        execution = call_on(factory, execute_arranged, case.descriptor, case.info, inputs, arrangement)
    except Exception as error:
        return error
    return judged(factory, case, execution)
