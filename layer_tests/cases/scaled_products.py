"""FullyConnected and BatchMatMul with block scales: on the weights alone, or on both factors."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from armnn_py.core.data_types import FLOAT_TYPES, Array, DataType, Shape
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.cases import dims, invalid_layers_for
from armnn_py.layer_tests.data import recipes
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.recipes import RECIPES, WORD, Blocked, Recipe, in_order
from armnn_py.layer_tests.data.tensors import small_integers, uniform_values
from armnn_py.layer_tests.families import Picker, Sketch, family
from armnn_py.layer_tests.invalid import InvalidLayer, invalid
from armnn_py.layer_tests.sizes import Answers, at_size
from armnn_py.layer_tests.sizes.sizer import NoSuchCase, Sizer
from armnn_py.layers.block_scales import BlockScaled, Operand, Scaling
from armnn_py.layers.matmul import BatchMatMulDescriptor, FullyConnectedDescriptor

_TILE = 16  # tensor cores take only its multiples
_MOST_EXACT_TERMS = 1024  # of small integers, so that their sum fits the 14 bits of an FP8 tensor core
_SPARSE_TERMS = 4
_FAR = 40
_MIXED_WIDTHS = replace(recipes.MXFP8, name="mxfp8xfp4", weights=DataType.Float4E2M1, real_types=FLOAT_TYPES[::2])


class _Form(NamedTuple):
    rows: int
    terms: int
    columns: int
    block_size: int
    filling: str
    batches: tuple[Shape, Shape] = (), ()


def _plans(recipe: Recipe, real_type: DataType, scales_both: bool) -> list[tuple[str, bool]]:
    """Each filling, with whether the extents are ragged. Those that are not suit any kernel."""
    plans = [(each, False) for each in ("plain", "integers", "sparse", "outlier", "zeroblock")]
    plans += [("plain", True), ("integers", True)]
    if recipe.scales is None:
        return plans + [("negative", False)] * bool(recipe.block_sizes[0])
    plans += [("subnormal", False), *[("onesign", False)] * scales_both]
    if recipe.scales is DataType.Float8E8M0:
        plans += [("nanscale", True), *[("far", False)] * (scales_both or real_type is not DataType.Float16)]
    return plans


def blockscaled(
    pick: Picker, descriptor_class: type[BlockScaled], data_type: DataType, recipe: Recipe, to: DataType | None = None
) -> Sketch:
    """Without `to`, only the weights have scales."""
    filling, is_ragged = pick("plan", _plans(recipe, to or data_type, bool(to)))
    size = pick("block size", recipe.block_sizes)
    terms = pick("blocks", (2, 3) if size > 64 else (2, 3, 4, 5, 8)) * (size or 32)
    rows, columns = pick("rows", (1, 3, 16, 17)), pick("columns", (16, 32, 48))
    if is_ragged:
        terms, columns = terms + pick.between(1, (size or _TILE) - 1), pick("ragged columns", (7, 19, 35))
    if recipe.has_tiles:
        columns += size
    if filling in ("sparse", "nanscale", "zeroblock", "outlier") or (is_ragged and filling == "integers"):
        rows = max(rows, 5)
    batches: tuple[Shape, Shape] = (), ()
    if descriptor_class is BatchMatMulDescriptor:
        batches = pick("batches", [((2,), (2,)), ((3,), ()), ((), ()), ((2, 1), (1, 2)), ((2,), (2,))])
    return _sketch(pick, descriptor_class, recipe, data_type, to, _Form(rows, terms, columns, size, filling, batches))


def _register_recipes() -> None:
    for recipe in (*RECIPES, _MIXED_WIDTHS):
        for real in recipe.real_types:
            if recipe.weights is None:
                _register(FullyConnectedDescriptor, recipe, real, scales_both=False)
            if recipe in (recipes.UINT4, recipes.MXFP4):
                _register(BatchMatMulDescriptor, recipe, real, scales_both=False)
            if recipe.scaling is not Scaling.ScalesAndZeroPoints:
                _register(FullyConnectedDescriptor, recipe, real, scales_both=True)
            if recipe in (recipes.FP8, recipes.MXFP8, recipes.MXFP4, recipes.NVFP4) and real is not DataType.Float16:
                _register(BatchMatMulDescriptor, recipe, real, scales_both=True)


def _register(kind: type[BlockScaled], recipe: Recipe, real: DataType, scales_both: bool) -> None:
    count = len(_plans(recipe, real, scales_both))
    family(kind, cases=count, suite=2, **_kernel(recipe, real, scales_both))(blockscaled)


def _kernel(recipe: Recipe, real: DataType, scales_both: bool) -> dict[str, Any]:
    if scales_both:
        return {"data_type": [recipe.elements], "recipe": [recipe], "to": [real]}
    return {"data_type": [real], "recipe": [recipe]}


def _sketch(
    pick: Picker, kind: type[BlockScaled], recipe: Recipe, data_type: DataType, to: DataType | None, form: _Form
) -> Sketch:
    rows, terms, columns, size, filling, (x_batch, w_batch) = form
    real_type, x_scaling = to or data_type, recipe.scaling if to else Scaling.Absent
    transposes_w = pick("transposes", (True, True, False))
    transposes_x = kind is BatchMatMulDescriptor and pick("transposes x", (False, False, False, True))
    x_shape = (*x_batch, *((terms, rows) if transposes_x else (rows, terms)))
    w_shape = (*w_batch, *((columns, terms) if transposes_w else (terms, columns)))
    x_axes: Shape = (-1 - transposes_x,)
    w_axes: Shape = (-2, -1) if recipe.has_tiles else (-2 + transposes_w,)
    if to and not size and filling not in ("outlier", "zeroblock") and pick("per tensor", (False, True)):
        x_axes, w_axes = tuple(range(len(x_shape))), tuple(range(len(w_shape)))
    x = Blocked(recipe, real_type, x_shape, size, x_axes, recipe.elements)
    w = Blocked.picked(
        pick, replace(recipe, elements=recipe.weights or recipe.elements), real_type, w_shape, size, w_axes
    )

    descriptor: BlockScaled
    biases = []
    if kind is BatchMatMulDescriptor:
        descriptor = BatchMatMulDescriptor(
            transpose_x=transposes_x,
            transpose_y=transposes_w,
            scaling_x=x_scaling,
            scaling_y=recipe.scaling,
            block_size=size,
        )
    else:
        has_bias = filling not in ("sparse", "integers") and pick("bias", (False, True, False))
        biases = [TensorInfo((columns,), real_type)] * has_bias
        descriptor = FullyConnectedDescriptor(
            bias_enabled=bool(biases),
            transpose_weight_matrix=transposes_w,
            input_scaling=x_scaling,
            weights_scaling=recipe.scaling,
            block_size=size,
        )
    plain = TensorInfo(x_shape, data_type)
    inputs = in_order(x.infos if to else Operand(plain), w.infos, bias=biases)
    (shape,) = descriptor.infer_output_shapes([each.shape for each in inputs])

    def data(entropy: Entropy) -> list[Array]:
        shift = _FAR * (filling == "far") * (1, -1)[entropy.integers(0, 1, (1,))[0]]
        if to:
            source = x.filled(entropy, filling if filling != "nanscale" else "plain", -shift)
        else:
            source = Operand(_floats(entropy, plain, filling, 2.0**-shift))
        weights = w.filled(entropy, filling, shift)
        if filling == "sparse":
            source = _thinned(entropy, source, _SPARSE_TERMS, transposes_x)
        if filling == "integers" and to:
            weights = _thinned(entropy, weights, _MOST_EXACT_TERMS, not transposes_w)
        return in_order(source, weights, bias=[_floats(entropy, each, filling, 1.0) for each in biases])

    words = [dims(w_shape), transposes_x and "tx", transposes_w and "tw", *w.words, biases and "bias", filling]
    return Sketch(descriptor, inputs, [TensorInfo(shape, real_type)], data, words)


def _floats(entropy: Entropy, info: TensorInfo, filling: str, size: float) -> Array:
    return small_integers(entropy, info, 3) if filling == "integers" else uniform_values(entropy, info, -size, size)


def _thinned(entropy: Entropy, operand: Operand[Array], kept: int, is_transposed: bool) -> Operand[Array]:
    """Each row keeps about so many evenly spaced terms. Rows take the places in turn, from the last one back."""
    matrices = operand.elements
    rows, terms = matrices.shape[-2:][:: -1 if is_transposed else 1]
    period = max(terms // kept, 1)
    order = np.concatenate([[0], 1 + entropy.uniform((period - 1,)).argsort(kind="stable")])
    is_kept = np.arange(terms)[::-1] % period == np.resize(order, (rows, 1))
    zero = np.zeros((), matrices.dtype)
    return operand._replace(elements=np.where(is_kept.T if is_transposed else is_kept, matrices, zero))


_NAMED: dict[str, list[Answers]] = {
    "llm": [
        {"rows": rows, "terms": terms, "columns": columns}
        for rows, terms, columns in ((1, 4096, 1024), (16, 14336, 256), (256, 1024, 512))
    ],
    "sums": [
        {"rows": 48, "terms": terms, "columns": 80, "filling": filling}
        for terms in (1024, 16384)
        for filling in ("sparse", "integers", "onesign")
    ],
}


def at_any_size(
    pick: Sizer, descriptor_class: type[BlockScaled], data_type: DataType, recipe: Recipe, to: DataType | None = None
) -> Sketch:
    """Terms and columns are whole tiles, which every kernel takes."""
    if pick.seed.startswith("model"):  # those are the floats' own
        raise NoSuchCase
    size, rows = recipe.block_sizes[0], pick.extent("rows")
    terms, columns = (
        -(-pick.extent(name) // tile) * tile for name, tile in (("terms", size or _TILE), ("columns", _TILE))
    )
    batches = ((2,), (2,)) if descriptor_class is BatchMatMulDescriptor else ((), ())
    filling = pick.given.get("filling", "integers" if terms > (_MOST_EXACT_TERMS if to else 4096) else "plain")
    made = _sketch(pick, descriptor_class, recipe, data_type, to, _Form(rows, terms, columns, size, filling, batches))
    return made._replace(words=[WORD, *made.words])


def _register_sizes() -> None:
    for kind, recipe, real, scales_both in (
        (FullyConnectedDescriptor, recipes.INT4, DataType.Float32, False),
        (FullyConnectedDescriptor, recipes.UINT4, DataType.Float16, False),
        (FullyConnectedDescriptor, recipes.MXFP4, DataType.BFloat16, False),
        (FullyConnectedDescriptor, recipes.FP8, DataType.Float32, True),
        (FullyConnectedDescriptor, recipes.FP8, DataType.BFloat16, True),
        (FullyConnectedDescriptor, recipes.FP8_TILES, DataType.BFloat16, True),
        (FullyConnectedDescriptor, recipes.NVFP4, DataType.BFloat16, True),
        (BatchMatMulDescriptor, recipes.MXFP8, DataType.BFloat16, True),
    ):
        at_size(kind, strength=1, named=_NAMED, **_kernel(recipe, real, scales_both))(at_any_size)


_register_recipes()
_register_sizes()


@invalid_layers_for(FullyConnectedDescriptor, BatchMatMulDescriptor)
def invalid_scales(descriptor_class: type[BlockScaled]) -> Iterator[InvalidLayer]:
    x, w, y, scales = (3, 64), TensorInfo((64, 5), DataType.QSymmS4), (3, 5), (2, 5)
    scaled: BlockScaled = FullyConnectedDescriptor(weights_scaling=Scaling.Scales, block_size=32)
    if descriptor_class is BatchMatMulDescriptor:
        scaled = BatchMatMulDescriptor(scaling_y=Scaling.Scales, block_size=32)
        yield invalid("scaling_x", replace(scaled, adjoint_x=True), [x, w, scales], [y])
    yield invalid("inputs", scaled, [x, w], [y])
    yield invalid("inputs[2].shape[0]", scaled, [x, w, scales[::-1]], [y])
    yield invalid("inputs[1].data_type", scaled, [x, w.shape, scales], [y])
    yield invalid("inputs[1]", scaled, [x, replace(w, scale=0.5), scales], [y])
    yield invalid("outputs[0].data_type", scaled, [x, w, scales], [TensorInfo(y, DataType.Float16)])
