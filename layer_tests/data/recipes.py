"""The ways in which models store a tensor as narrow elements and scales, and data for them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np

from armnn_py.core.data_types import FLOAT_TYPES, Array, DataType, Shape
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.hard_values import every_value, nearest
from armnn_py.layer_tests.data.tensors import repeating
from armnn_py.layer_tests.families import Picker
from armnn_py.layers.block_scales import Operand, Scaling
from armnn_py.layers.quantize import ScaleRule
from armnn_py.reference.block_quantize import block_maxima
from armnn_py.reference.rounding import to_float64

_T = TypeVar("_T")
WORD = "blockscaled"
"""In the id of every case whose scales are tensors."""
_F32, _F16, _BF16 = FLOAT_TYPES


@dataclass(frozen=True)
class Recipe:
    name: str
    elements: DataType
    scales: DataType | None
    """None for the type of the real values."""
    block_sizes: tuple[int, ...]
    """The usual one comes first. With 0, a scale covers a row or the whole tensor."""
    real_types: tuple[DataType, ...] = FLOAT_TYPES
    scaling: Scaling = Scaling.Scales
    rules: tuple[ScaleRule, ...] = (ScaleRule.Ratio,)
    weights: DataType | None = None
    """Those that it is multiplied by, if they have other elements."""
    has_tiles: bool = False
    """Whether a block may span two axes."""

    def __str__(self) -> str:
        return self.name


def _mx(name: str, elements: DataType, *real_types: DataType, weights: DataType | None = None) -> Recipe:
    rules = ScaleRule.Floor, ScaleRule.RatioCeil, ScaleRule.Ceil, ScaleRule.Even
    return Recipe(name, elements, DataType.Float8E8M0, (32,), real_types or FLOAT_TYPES, rules=rules, weights=weights)


_GROUPS = (128, 32, 64, 16, 256)
MXFP8 = _mx("mxfp8e4m3", DataType.Float8E4M3FN)
MXFP4 = _mx("mxfp4", DataType.Float4E2M1)
NVFP4 = Recipe("nvfp4", DataType.Float4E2M1, DataType.Float8E4M3FN, (16,), scaling=Scaling.ScalesAndTensorScale)
INT4 = Recipe("int4", DataType.QSymmS4, None, _GROUPS)
UINT4 = Recipe("uint4", DataType.QAsymmU4, None, _GROUPS, scaling=Scaling.ScalesAndZeroPoints, rules=())
FP8 = Recipe("fp8e4m3", DataType.Float8E4M3FN, _F32, (0,))
FP8_TILES = Recipe("fp8tiles", DataType.Float8E4M3FN, _F32, (128,), (_F32, _BF16), has_tiles=True)
RECIPES = (
    MXFP8,
    _mx("mxfp8e5m2", DataType.Float8E5M2, _F32, _BF16, weights=DataType.Float8E4M3FN),
    _mx("mxfp6e2m3", DataType.Float6E2M3, _F32, _BF16),
    _mx("mxfp6e3m2", DataType.Float6E3M2, _F32, _BF16),
    MXFP4,
    NVFP4,
    INT4,
    UINT4,
    replace(UINT4, name="uint8", elements=DataType.QAsymmU8, real_types=(_F32, _F16)),
    Recipe("int8", DataType.QSymmS8, None, (0,)),
    FP8,
    replace(FP8, name="fp8e5m2", elements=DataType.Float8E5M2, weights=DataType.Float8E4M3FN),
    replace(FP8, name="fp8e4m3fnuz", elements=DataType.Float8E4M3FNUZ, real_types=(_F32, _BF16)),
    Recipe("fp8e5m2fnuz", DataType.Float8E5M2FNUZ, _F32, (0,), (_F32,), weights=DataType.Float8E4M3FNUZ),
    FP8_TILES,
)


def finite_values(data_type: DataType) -> Array:
    """Ascending, in float64."""
    values = to_float64(every_value(data_type))
    return np.unique(values[np.isfinite(values)])


def signs(entropy: Entropy, shape: Shape) -> Array:
    return np.asarray(2.0 * entropy.integers(0, 1, shape) - 1)


@dataclass(frozen=True)
class Blocked:
    """One tensor in a recipe."""

    recipe: Recipe
    real_type: DataType
    shape: Shape
    block_size: int
    axes: tuple[int, ...]
    """Those along which elements share a scale."""
    zero_type: DataType

    @classmethod
    def picked(
        cls, pick: Picker, recipe: Recipe, real_type: DataType, shape: Shape, size: int, axes: tuple[int, ...]
    ) -> Self:
        """Zero points are mostly stored as the elements are."""
        has_float_zeros = recipe.scaling is Scaling.ScalesAndZeroPoints and pick("float zeros", (False, False, True))
        return cls(recipe, real_type, shape, size, axes, real_type if has_float_zeros else recipe.elements)

    @property
    def runs(self) -> Shape:
        """The shape of a whole block."""
        along = [axis % len(self.shape) for axis in self.axes]
        return tuple(self.block_size or size if axis in along else 1 for axis, size in enumerate(self.shape))

    @property
    def counts(self) -> Shape:
        return tuple(-(-size // run) for size, run in zip(self.shape, self.runs, strict=True))

    @property
    def infos(self) -> Operand[TensorInfo]:
        every = {
            "scales": TensorInfo(self.counts, self.scale_type),
            "zero_points": TensorInfo(self.counts, self.zero_type),
            "tensor_scale": TensorInfo((1,), _F32),
        }
        further = {name: every[name] for name in self.recipe.scaling._inputs}
        return Operand(TensorInfo(self.shape, self.recipe.elements), **further)

    @property
    def scale_type(self) -> DataType:
        return self.recipe.scales or self.real_type

    @property
    def words(self) -> list[str]:
        """For the id."""
        is_partial = any(size % run for size, run in zip(self.shape, self.runs, strict=True))
        blocks = "x".join(map(str, self.runs)) if self.block_size else "row" if len(self.axes) == 1 else "tensor"
        return [f"per{blocks}", "partial" * is_partial, "floatzeros" * (self.zero_type is not self.recipe.elements)]

    @property
    def top(self) -> float:
        """The most steps from 0 that an element has on either side, if its zero point lies in the middle."""
        lowest, highest = self.recipe.elements.limits
        return float(highest if lowest else highest // 2)

    def spread(self, of_blocks: Array) -> Array:
        for axis, (size, run) in enumerate(zip(self.shape, self.runs, strict=True)):
            of_blocks = of_blocks.take(np.arange(size) // run, axis) if run > 1 else of_blocks
        return of_blocks

    def some_blocks(self, entropy: Entropy) -> Array:
        """About a third, and never the first."""
        chosen = entropy.uniform(self.counts) < 0.3
        chosen.flat[-1], chosen.flat[0] = True, False
        return chosen

    def spots(self, entropy: Entropy) -> Array:
        """One element of each block. The very last element is among them."""
        ranks = entropy.uniform(self.shape).astype(np.float32)
        ranks.flat[-1] = 2
        return np.asarray(ranks == self.spread(block_maxima(ranks, self.runs)))

    def units(self, entropy: Entropy, exact: bool = False) -> Array:
        """Real scales that differ from block to block, under which the values lie around 1."""
        fractions = 1.0 if exact else 1 + entropy.uniform(self.counts)
        return np.asarray(np.ldexp(fractions, entropy.integers(-2, 1, self.counts) - int(np.log2(self.top))))

    def scales(self, entropy: Entropy, units: Array, exact: bool = False) -> Operand[Array]:
        """Stored, with all else that comes with the elements. Those are left empty."""
        found = Operand(np.empty(0), nearest(units, self.scale_type))
        if self.recipe.scaling is Scaling.ScalesAndTensorScale:
            # As in NVFP4, it takes the largest scale to near the top of the scales' type.
            common = np.ldexp(1.0 if exact else 1 + entropy.uniform((1,)), np.frexp([np.abs(units).max()])[1] - 8)
            stored = nearest(common, _F32)
            return found._replace(scales=nearest(units / stored.item(), self.scale_type), tensor_scale=stored)
        if self.recipe.scaling is Scaling.ScalesAndZeroPoints:
            fractions = entropy.uniform(self.counts) - 0.5 if self.zero_type.is_float and not exact else 0.0
            zeros = entropy.integers(3, self.recipe.elements.limits[1] - 3, self.counts) + fractions
            return found._replace(zero_points=nearest(zeros, self.zero_type))
        return found

    def any_elements(self, entropy: Entropy, positive: bool = False) -> Array:
        """Evenly spread over the type's range."""
        lowest, highest = self.recipe.elements.limits
        lowest = 0 if positive else lowest - 0.49 * (not self.recipe.elements.is_float)

        def values(run: TensorInfo) -> Array:
            return nearest(lowest + (highest - lowest) * entropy.uniform(run.shape), run.data_type)

        return repeating(entropy, self.infos.elements, values)

    def holding(self, steps: Array, scales: Operand[Array]) -> Array:
        """The elements that lie so many steps from their zero points."""
        if scales.zero_points is not None:
            steps = steps + self.spread(to_float64(scales.zero_points))
        return nearest(steps, self.recipe.elements)

    def filled(self, entropy: Entropy, filling: str, shift: int = 0) -> Operand[Array]:
        """docs/layers/block-scales.md explains the fillings. `shift` is added to the scales' exponents."""
        units, some = np.ldexp(self.units(entropy), shift), self.some_blocks(entropy)
        element_type, in_some = self.recipe.elements, self.spread(some)
        if filling == "integers":
            scales = self.scales(entropy, np.ldexp(1.0, entropy.integers(0, 1, self.counts)), exact=True)
            steps = entropy.integers(1, 3, self.shape) * signs(entropy, self.shape)
            return scales._replace(elements=self.holding(steps, scales))
        factors = {
            "outlier": np.where(some, 32.0, 1.0),
            "negative": signs(entropy, self.counts),
            "zeroblock": np.where(some & (entropy.uniform(self.counts) < 0.6), 2.0**-200, 1.0),
            "subnormal": 2.0 ** int(np.log2(self.top / _least_normal(element_type))),
        }
        scales = self.scales(entropy, units * factors.get(filling, 1.0))
        elements = self.any_elements(entropy, positive=filling == "onesign")
        if filling in ("outlier", "subnormal"):
            # Subnormals have one sign, so that their sum stays above what a tensor core may lose.
            small = entropy.uniform(self.shape) * signs(entropy, self.shape if filling == "outlier" else (1,))
            small *= _least_normal(element_type)
            steps = np.where(self.spots(entropy) & (filling == "outlier"), signs(entropy, self.shape) * self.top, small)
            elements = np.where(in_some | (filling == "subnormal"), self.holding(steps, scales), elements)
        if filling == "zeroblock":
            elements = np.where(in_some, self.holding(np.zeros(self.shape), scales), elements)
        if filling == "nanscale" and scales.scales is not None and some.size > 1:
            scales.scales.flat[-1] = np.nan
        return scales._replace(elements=elements)


def _least_normal(data_type: DataType) -> float:
    return data_type.format.smallest_normal if data_type.is_float else 1.0


def in_order(*operands: Operand[_T], bias: Sequence[_T] = ()) -> list[_T]:
    """As a layer takes them."""
    further = [each for operand in operands for each in operand[1:] if each is not None]
    return [*(operand.elements for operand in operands), *bias, *further]
