"""Select."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from armnn_py.core.data_types import FLOAT_TYPES, Array, DataType, Shape
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.cases import dims, invalid_layers_for
from armnn_py.layer_tests.data.domains import drawn_from, special_floats
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.tensors import VECTOR_EXTENTS, spanning, telling_values
from armnn_py.layer_tests.families import Picker, Sketch, family
from armnn_py.layer_tests.invalid import InvalidLayer, invalid
from armnn_py.layer_tests.sizes import BY_WIDTH, Answers, at_size
from armnn_py.layer_tests.sizes.sizer import Sizer
from armnn_py.layers.select import SelectDescriptor

_Class = type[SelectDescriptor]
# The axes that an input keeps. It repeats along the others.
_KEPT = {
    "whole": slice(None), "scalar": slice(0), "row": slice(-1, None), "column": slice(-1), "matrix": slice(-2, None),
    "first": slice(1), "even": slice(0, None, 2), "odd": slice(1, None, 2),
}  # fmt: skip
# For the condition, x and y.
_PATTERNS = (
    ("whole", "whole", "whole"), ("matrix", "whole", "scalar"), ("whole", "scalar", "whole"),
    ("column", "whole", "row"), ("whole", "scalar", "scalar"), ("first", "whole", "whole"), ("row", "column", "whole"),
    ("scalar", "row", "column"), ("even", "odd", "row"), ("row", "whole", "even"),
)  # fmt: skip
_MODELS: dict[str, list[Answers]] = {
    "model-mask": [{"shape": (1, 8, 384, 384), "pattern": _PATTERNS[1], "data": "runs", "types": FLOAT_TYPES}],
    "model-logits": [{"shape": (4, 151_936), "pattern": _PATTERNS[2], "types": FLOAT_TYPES}],
}


@family(SelectDescriptor, cases=10, suite=2)
def broadcasts(pick: Picker, _: _Class, data_type: DataType) -> Sketch:
    leading = pick.shuffled((2, 2, 3, 5))[: pick("rank", (2, 3, 4, 4, 5)) - 1]
    shape = (*leading, pick.among("last extent", VECTOR_EXTENTS[1:]))
    return _sketch(pick, shape, pick("pattern", _PATTERNS), data_type, pick("data", ("", "", "runs")))


@family(SelectDescriptor, cases=4, suite=2, data_type=FLOAT_TYPES)
def hard(pick: Picker, _: _Class, data_type: DataType) -> Sketch:
    """Values that arithmetic would change, or would let through from the side that is not chosen."""
    pattern, word = pick("pattern", (_PATTERNS[0], _PATTERNS[3])), pick("data", ("anybits", "specials"))
    return _sketch(pick, (9, 37), pattern, data_type, word)


def _kept(shape: Shape, part: str, drops_axes: bool) -> Shape:
    axes = range(len(shape))[_KEPT[part]]
    kept = tuple(extent if axis in axes else 1 for axis, extent in enumerate(shape))
    return kept[min(axes, default=len(shape)) :] if drops_axes else kept


def _sketch(pick: Picker, shape: Shape, pattern: Sequence[str], data_type: DataType, word: str) -> Sketch:
    drops_axes = pick.flag("drops axes")
    shapes = [_kept(shape, part, drops_axes) for part in pattern]
    target = spanning(np.broadcast_shapes(*shapes), data_type, -3, 5)
    condition, *sides = TensorInfo(shapes[0], DataType.Boolean), *(replace(target, shape=each) for each in shapes[1:])

    def data(entropy: Entropy) -> list[Array]:
        run = 41 if word == "runs" and condition.num_elements > 100 else 1  # whole vectors then go one way
        flags = entropy.integers(0, 1, (condition.num_elements // run + 1,)) == 1
        flags[1:2] = ~flags[0]
        if word == "specials":
            x, y = (drawn_from(entropy, special_floats(data_type), each.shape) for each in sides)
        else:
            x, y = (telling_values(entropy, each, hard=word == "anybits") for each in sides)
        if data_type is DataType.Boolean:  # or few values might all be false
            x.flat[0], y.flat[0] = flags[0], not flags[0]
        return [flags.repeat(run)[: condition.num_elements].reshape(condition.shape), x, y]

    return Sketch(
        SelectDescriptor(), [condition, *sides], [target], data, [f"x{dims(shapes[1])}", f"y{dims(shapes[2])}", word]
    )


@at_size(SelectDescriptor, strength=1, thin=[{"rank": 3}], named=_MODELS, data_type=(*BY_WIDTH, DataType.BFloat16))
def any_size(pick: Sizer, _: _Class, data_type: DataType) -> Sketch:
    return _sketch(pick, pick.shape(), pick("pattern", _PATTERNS), data_type, pick("data", ("", "runs")))


@invalid_layers_for(SelectDescriptor)
def invalid_layers(kind: _Class) -> Iterator[InvalidLayer]:
    shape = (2, 4)
    condition, half, steps = (
        TensorInfo(shape, each) for each in (DataType.Boolean, DataType.Float16, DataType.QAsymmU8)
    )
    yield invalid("inputs", kind(), [condition, shape], [shape])
    yield invalid("inputs", kind(), [condition, shape, (2,)], [shape])
    yield invalid("inputs[0].data_type", kind(), [shape, shape, shape], [shape])
    yield invalid("inputs[2].data_type", kind(), [condition, shape, half], [shape])
    yield invalid("inputs[2]", kind(), [condition, steps, replace(steps, offset=3)], [steps])
    yield invalid("outputs[0].data_type", kind(), [condition, shape, shape], [half])
    yield invalid("outputs[0]", kind(), [condition, steps, steps], [replace(steps, scale=0.5)])
