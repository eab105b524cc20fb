"""Attention: products and a Softmax, or one layer for a backend that has it."""

from dataclasses import replace
from functools import partial, reduce
from math import copysign, inf, sqrt

import numpy as np
import onnx

import armnn_py as ann
from armnn_py.core.data_types import DataType
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor
from armnn_py.layers.attention import scale_of
from armnn_py.models.importers.onnx.operator import Operator, Translation
from armnn_py.models.importers.onnx.steps import activated, compared, counting_along, operand, step, taken
from armnn_py.models.importers.onnx.values import Value, as_tensor, layer_type_of, numpy_type, within_limit

_MASK, _PAST_KEYS, _PAST_VALUES, _LENGTHS = 3, 4, 5, 6
_HEADS_FIRST = (0, 2, 1, 3)


def _in_heads(op: Operator, position: int, attribute: str) -> Tensor:
    """As [batch, heads, sequence, head_size]."""
    x, heads = op[position], op.attribute(attribute, 0)
    if len(x.shape) == 4:
        return x
    if len(x.shape) != 3 or heads < 1 or x.shape[2] % heads:
        raise InvalidArgumentError(f"its input {position} of {list(x.shape)} cannot form {heads} heads")
    return op.aside("Transpose").transpose(op.aside("Reshape").reshape(x, (*x.shape[:2], heads, -1)), _HEADS_FIRST)


def _after_past(op: Operator, x: Tensor, position: int) -> Tensor:
    return op.aside("Concat").concat([op[position], x], 2) if op.has(position) and all(op.shape(position)) else x


def _given_mask(op: Operator, keys: int) -> list[Tensor]:
    """A short one hides the keys that it leaves out."""
    if not op.has(_MASK):
        return []
    mask = op[_MASK]
    if mask.shape and mask.shape[-1] < keys:
        margins = (*[(0, 0)] * (len(mask.shape) - 1), (0, keys - mask.shape[-1]))
        mask = op.aside("Pad").pad(mask, margins, 0 if mask.info.data_type is DataType.Boolean else -inf)
    return [mask]


def _limits(op: Operator, whole: ann.AttentionDescriptor, queries: int, keys: int) -> list[Tensor]:
    """Boolean masks for causality, the window and each sample's length."""
    within_limit((queries, keys))
    key_places = as_tensor(counting_along(1, 2, keys))
    ahead, found = step(op, "Sub", key_places, counting_along(0, 2, queries)), []
    if op.has(_LENGTHS):
        lengths = op.aside("Reshape").reshape(op.indices(op[_LENGTHS]), (-1, 1, 1, 1))
        ahead = step(op, "Sub", ahead, step(op, "Sub", lengths, queries))
        found.append(compared(op.aside("Less"), "Less", key_places, lengths))
    elif op.has(_PAST_KEYS):
        ahead = step(op, "Sub", ahead, op.shape(_PAST_KEYS)[2])
    left, right = whole.left_window_size, 0 if whole.is_causal else whole.right_window_size
    for operation, size, sign in ("GreaterOrEqual", left, -1), ("LessOrEqual", right, 1):
        if size >= 0:
            found.append(compared(op.aside(operation), operation, ahead, sign * min(size, 2**31 - 1)))
    return found


def _as_addend(op: Operator, like: Tensor, mask: Tensor) -> Tensor:
    if mask.info.data_type is DataType.Boolean:
        return op.aside("Mask").select(mask, operand(0, like), operand(-inf, like))
    return op.aside("Cast").cast(mask, like.info.data_type)


def _probabilities(op: Operator, scores: Tensor, addend: Tensor | None) -> Tensor:
    """A row whose keys are all hidden gets zeros."""
    own = working = scores.info.data_type
    if number := op.attribute("softmax_precision"):  # no layer is more exact than float32
        working = DataType.Float32 if number == onnx.TensorProto.DOUBLE else layer_type_of(numpy_type(number))
    cast = op.aside("Cast").cast
    shares = cast(op.extra(ann.SoftmaxDescriptor(axis=-1), cast(scores, working)), own)
    if addend is None:
        return shares
    best = op.aside("Max").reduce(addend, ann.ReduceOperation.Max, [-1] if addend.shape else [], keep=True)
    sees_none = compared(op.aside("Equal"), "Equal", best, -inf)
    if sees_none.data is not None and not sees_none.data.any():
        return shares
    return op.aside("Hidden").select(sees_none, operand(0, shares), shares)


def _attention(op: Operator) -> list[Value]:
    if op.has(_PAST_KEYS) != op.has(_PAST_VALUES) or (op.has(_PAST_KEYS) and op.has(_LENGTHS)):
        raise InvalidArgumentError("past_key and past_value go together, and exclude nonpad_kv_seqlen")
    q = _in_heads(op, 0, "q_num_heads")
    k, v = (_after_past(op, _in_heads(op, n, "kv_num_heads"), past) for n, past in ((1, _PAST_KEYS), (2, _PAST_VALUES)))
    (_, heads, queries, size), keys = q.shape, k.shape[2]
    past = op.shape(_PAST_KEYS)[2] if op.has(_PAST_KEYS) else 0
    unmasked = ann.AttentionDescriptor(scale=op.attribute("scale"), softcap=max(op.attribute("softcap"), 0))
    whole = replace(
        unmasked,
        is_causal=bool(op.attribute("is_causal")),
        left_window_size=op.attribute("left_window_size", -1),
        right_window_size=op.attribute("right_window_size", -1),
        alignment=ann.AttentionAlignment.BottomRight if past else ann.AttentionAlignment.TopLeft,
    )
    masks = _given_mask(op, keys)
    whole.infer_output_shapes([each.shape for each in (q, k, v, *masks)])
    addends = [_as_addend(op, q, each) for each in (*masks, *_limits(op, whole, queries, keys))]
    addend = reduce(partial(step, op, "Add"), addends) if addends else None

    def for_each_head(x: Tensor) -> Tensor:
        return taken(op.aside("Gather"), x, 1, np.arange(heads) // (heads // x.shape[1]))

    # Each factor takes the root of the scale, so that the product does not overflow float16 before it is scaled.
    root = sqrt(abs(scale := scale_of(whole, size)))
    factors = activated(op, "Linear", q, copysign(root, scale)), activated(op, "Linear", for_each_head(k), root)
    scores = op.aside("Scores").layer(ann.BatchMatMulDescriptor(transpose_y=True), *factors)
    capped = activated(op, "TanH", scores, whole.softcap, 1 / whole.softcap) if whole.softcap else scores
    masked = capped if addend is None else step(op, "Add", capped, addend)
    shares = _probabilities(op, masked, addend)
    y = op.layer(ann.BatchMatMulDescriptor(), shares, for_each_head(op.aside("Cast").cast(v, q.info.data_type)))

    if addend and (op.has(_LENGTHS) or past not in (0, keys - queries)):  # neither alignment says where queries lie
        whole, masks = unmasked, [addend]
    op.offer(y, whole, q, k, v, *masks)
    if len(op.shape()) == 3:
        y = op.aside("Reshape").reshape(op.aside("Transpose").transpose(y, _HEADS_FIRST), (*op.shape()[:2], -1))
    return [y, k, v, (scores, capped, masked, shares)[op.choice("qk_matmul_output_mode", 0, 1, 2, 3)]]


TRANSLATIONS: dict[str, Translation] = {"Attention": _attention}
