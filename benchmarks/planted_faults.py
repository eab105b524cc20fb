"""Changes to examples/triton_kernels/kernels.py, for tolerances.py. Each replaces some text in one kernel."""

from typing import NamedTuple

FLOATS = "Float32", "Float16", "BFloat16"
HALVES = FLOATS[1:]


class Change(NamedTuple):
    kernel: str
    name: str
    old: str = ""
    new: str = ""
    types: tuple[str, ...] = FLOATS
    """Those in which it changes the arithmetic."""


def _narrowed(value: str) -> str:
    return f"({value}).to(out.dtype.element_ty).to(tl.float32)"


_SUM = "total * tl.exp(largest - risen) + tl.sum(tl.exp(logits - risen))"
_FACTOR = "tl.rsqrt(tl.sum(squares) / length + epsilon)"
_PRODUCT = 'tl.dot(left, right, sums, input_precision="ieee")'
_SCALED = "part * a_scale[:, None] * b_scale[None, :]"
_SCORES = 'tl.dot(asking, tl.trans(asked), input_precision="ieee")'
_WEIGHTED = 'tl.dot(weights.to(values.dtype), values, weighted * kept[:, None], input_precision="ieee")'
_EXPONENTIALS = "tl.exp(scores - risen[:, None]), tl.exp(largest - risen)"
_LAST_TILE = "(first + TILE >= queries).to(tl.int32)"

CORRECT = [
    *(Change(kernel, "as it is") for kernel in ("softmax", "rms_norm", "matmul", "scaled_matmul", "attention")),
    Change("softmax", "multiplies by the reciprocal", "largest) / total", "largest) * (1 / total)"),
    Change("rms_norm", "divides by the root", _FACTOR, "1 / tl.sqrt(tl.sum(squares) / length + epsilon)"),
    Change("rms_norm", "rounds before the weight", "normal * tl.load", f"{_narrowed('normal')} * tl.load", HALVES),
    Change("matmul", "sums each step apart", _PRODUCT, 'sums + tl.dot(left, right, input_precision="ieee")'),
    Change("scaled_matmul", "joins the scales", _SCALED, "part * (a_scale[:, None] * b_scale[None, :])"),
    Change(
        "attention",
        "works in base 2",
        _EXPONENTIALS,
        "tl.exp2((scores - risen[:, None]) * 1.44269504), tl.exp2((largest - risen) * 1.44269504)",
    ),
    Change("attention", "sums the rounded weights", "tl.sum(weights, 1)", f"tl.sum({_narrowed('weights')}, 1)", HALVES),
]

FAULTS = [
    Change("softmax", "pads with 0", 'other=float("-inf")', "other=0.0"),
    Change("softmax", "the maximum starts at 0", "LOWEST", "0.0"),
    Change("softmax", "the maximum starts at -inf", "LOWEST", 'float("-inf")'),
    Change("softmax", "no rescale", "total * tl.exp(largest - risen)", "total"),
    Change("softmax", "the sum loses the last logit", "at < length, other", "at < tl.maximum(length - 1, 1), other"),
    Change("softmax", "an epsilon in the divisor", "/ total", "/ (total + 1e-3)", FLOATS[:2]),
    Change("softmax", "the sum in 16 bits", _SUM, _narrowed(_SUM), HALVES),
    Change("rms_norm", "divides by the padded length", "/ length", "/ (tl.cdiv(length, BLOCK) * BLOCK)"),
    Change("rms_norm", "divides by length - 1", "/ length", "/ tl.maximum(length - 1, 1)"),
    Change("rms_norm", "epsilon outside the root", _FACTOR, "1 / (tl.sqrt(tl.sum(squares) / length) + epsilon)"),
    Change("rms_norm", "a fixed epsilon", "+ epsilon)", "+ 1e-6)"),
    Change("rms_norm", "keeps only the last block", "squares += ", "squares = "),
    Change("rms_norm", "squares in Float16", "values * values", _narrowed("values * values"), ("Float16",)),
    Change("rms_norm", "every block takes the first weights", "weight + at,", "weight + at - start,"),
    Change("matmul", "loses the last partial step", "range(0, K, STEP)", "range(0, tl.maximum(K - STEP + 1, 1), STEP)"),
    Change("matmul", "loses the last term", "inner, columns, K, N", "inner, columns, tl.maximum(K - 1, 1), N"),
    Change("matmul", "sums in 16 bits", _PRODUCT, _narrowed(_PRODUCT), HALVES),
    Change("matmul", "TF32, which is Triton's default", ', input_precision="ieee"', "", ("Float32",)),
    Change("matmul", "every batch takes the first b", "b + matrix * K * N", "b"),
    Change("matmul", "the result by way of Float16", "N, sums)", "N, sums.to(tl.float16))", ("Float32", "BFloat16")),
    Change("scaled_matmul", "loses the partial block", "range(0, blocks)", "range(0, tl.maximum(K // BLOCK, 1))"),
    Change("scaled_matmul", "the first block's scale", "rows * blocks + block", "rows * blocks"),
    Change("scaled_matmul", "scales in the wrong order", "block * N + columns", "columns * blocks + block"),
    Change("scaled_matmul", "a row's scales are K // BLOCK apart", "rows * blocks", "rows * (K // BLOCK)"),
    Change("scaled_matmul", "a block's sum in Float16", _SCALED, _SCALED.replace("part", "part.to(tl.float16)")),
    Change("scaled_matmul", "scales in Float16", "a_scale[:, None]", "a_scale.to(tl.float16)[:, None]"),
    Change("attention", "sees one key ahead", "distance <= ahead", "distance <= ahead + 1"),
    Change("attention", "sees ahead in the last tile", "distance <= ahead", f"distance <= ahead + {_LAST_TILE}"),
    Change("attention", "the window is one short", "distance >= -behind", "distance > -behind"),
    Change("attention", "sees the padding", " & (at[None, :] < keys)", ""),
    Change("attention", "loses the last key", "at[None, :] < keys", "at[None, :] < tl.maximum(keys - 1, 1)"),
    Change("attention", "stops a tile early", "first + TILE + ahead, keys)", "first + ahead + 1, keys)"),
    Change(
        "attention",
        "starts a tile late",
        "tl.maximum(first - behind, 0) // TILE",
        "tl.cdiv(tl.maximum(first - behind, 0), TILE)",
    ),
    Change("attention", "no rescale of the sum", "total * kept", "total"),
    Change(
        "attention",
        "no rescale in the last of many tiles",
        "weighted * kept[:, None]",
        "weighted * tl.where((start >= 1024) & (start + TILE >= keys), 1.0, kept)[:, None]",
    ),
    Change("attention", "the maximum starts at 0", "[TILE], LOWEST", "[TILE], 0.0"),
    Change("attention", "the maximum starts at -inf", "[TILE], LOWEST", '[TILE], float("-inf")'),
    Change("attention", "masks with -50", 'scores, float("-inf"))', "scores, -50.0)"),
    Change("attention", "the wrong key head", "head // group", "head % (tl.num_programs(0) // tiles // group)"),
    Change("attention", "scales by the padded size", "size**-0.5", "padded**-0.5"),
    Change("attention", "ignores the cache", "cached if is_causal", "cached * (queries == 1) if is_causal"),
    Change("attention", "scores in 16 bits", _SCORES, _narrowed(_SCORES), HALVES),
    Change("attention", "sums in 16 bits", _WEIGHTED, _narrowed(_WEIGHTED), HALVES),
    Change("attention", "weights by way of BFloat16", "weights.to(", "weights.to(tl.bfloat16).to(", FLOATS[:2]),
    Change(
        "attention", "TF32, which is Triton's default", ', input_precision="ieee") * scale', ") * scale", FLOATS[:1]
    ),
]
