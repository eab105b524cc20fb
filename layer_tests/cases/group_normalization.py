"""GroupNormalization."""

from collections.abc import Iterator
from math import prod

from armnn_py.core.data_types import LAYOUTS_2D, Array, DataLayout, DataType, Shape
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.cases import invalid_layers_for
from armnn_py.layer_tests.cases.layer_normalization import row_values, scale_values
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.rows import HARD_VALUES, Rows
from armnn_py.layer_tests.data.tensors import storing, uniform_values
from armnn_py.layer_tests.families import Picker, Sketch, family
from armnn_py.layer_tests.invalid import InvalidLayer, invalid
from armnn_py.layer_tests.sizes import Answers, at_size
from armnn_py.layer_tests.sizes.sizer import Sizer
from armnn_py.layers.group_normalization import GroupNormalizationDescriptor

_Class = type[GroupNormalizationDescriptor]
_MODELS: dict[str, list[Answers]] = {
    "model-diffusion": [
        {"groups": 32, "members": 10, "height": 64, "width": 64, "types": (DataType.Float16,)},
        {"batch": 2, "groups": 32, "members": 40, "height": 8, "width": 8},
    ],
    "model-resnet": [{"batch": 8, "groups": 32, "members": 8, "height": 7, "width": 7}],
}


@family(GroupNormalizationDescriptor, cases=11, suite=2, layout=LAYOUTS_2D)
def groups(pick: Picker, _: _Class, data_type: DataType, layout: DataLayout) -> Sketch:
    """From one group to one for each channel, on 0 to 3 spatial axes."""
    word = pick("data", (*["plain"] * 4, "neareps", "neareps", "farmean", "constant", "loud", *HARD_VALUES))
    count, members = pick("groups", ((1, 6), (5, 1), (2, 3), (3, 2), (4, 4), (2, 8), (3, 10), (2, 17), (32, 2)))
    extents = pick("extents", ((), (19,), (1, 1), (4, 4), (3, 5), (2, 9), (7, 5), (2, 3, 4)))
    extents = extents if members * prod(extents) > 2 else (3, 7)
    batch = 2 if word in HARD_VALUES else pick("batch", (1, 2, 3))
    return _sketch(pick, (batch, count, members), extents, data_type, layout, word)


def _sketch(pick: Picker, counts: Shape, extents: Shape, data_type: DataType, layout: DataLayout, word: str) -> Sketch:
    (batch, count, members), pixels = counts, prod(extents)
    if layout is DataLayout.NCHW:
        rows = Rows((batch, count, members, pixels), (2, 3))
    else:
        rows = Rows((batch, pixels, count, members), (3, 1))
    word = "constant" if rows.length == 1 else word
    is_flat = word in ("neareps", "constant")
    epsilon = pick("large epsilon", (1e-3, 0.25)) if is_flat else pick("epsilon", (1e-5, 1e-6))
    source = TensorInfo(layout.shape(batch, count * members, extents), data_type)
    by_channel = TensorInfo((count * members,), data_type)

    def data(entropy: Entropy) -> list[Array]:
        real = row_values(entropy, rows, word, epsilon, data_type)
        if not is_flat:  # or a large plane would have the statistics of its whole group
            real = real + entropy.uniform((batch * count, members)).repeat(pixels, axis=1)
        x = storing(rows.laid_out(real).reshape(source.shape), source)
        return [x, scale_values(entropy, by_channel), uniform_values(entropy, by_channel, 0.25, 2)]

    descriptor = GroupNormalizationDescriptor(num_groups=count, epsilon=epsilon, data_layout=layout)
    return Sketch(descriptor, [source, by_channel, by_channel], [source], data, [f"g{count}", f"eps{epsilon:g}", word])


@at_size(GroupNormalizationDescriptor, strength=1, named=_MODELS, layout=LAYOUTS_2D)
def any_size(pick: Sizer, _: _Class, data_type: DataType, layout: DataLayout) -> Sketch:
    counts = pick.batch(), pick.extent("groups", 32), pick.extent("members", 64)
    extents = pick.extent("height", 256), pick.extent("width", 256)
    return _sketch(pick, counts, extents, data_type, layout, pick("data", ("plain", "outliers", "loud")))


@invalid_layers_for(GroupNormalizationDescriptor)
def invalid_layers(kind: _Class) -> Iterator[InvalidLayer]:
    shape, each = (2, 6, 5), (6,)
    yield invalid("inputs", kind(), [shape, each], [shape])
    yield invalid("inputs[0].shape", kind(), [each] * 3, [each])
    yield invalid("num_groups", kind(num_groups=0), [shape, each, each], [shape])
    yield invalid("num_groups", kind(num_groups=4), [shape, each, each], [shape])
    yield invalid("epsilon", kind(epsilon=-1), [shape, each, each], [shape])
    yield invalid("data_layout", kind(data_layout=DataLayout.NCDHW), [shape, each, each], [shape])
    yield invalid("inputs[1].shape", kind(num_groups=2), [shape, (2,), (2,)], [shape])
    yield invalid("inputs[2].data_type", kind(), [shape, each, TensorInfo(each, DataType.Float16)], [shape])
