"""The .tflite importer on forms that no single layer has: mixed types, narrow weights, int64 and others."""

from contextlib import suppress

import numpy as np
import pytest
from first_release import FirstRelease, additions_in
from tflite_models import RANDOM, Model, const, fed, floats, integers, op, result

import armnn_py as ann
from armnn_py.models.forms import in_later_forms
from armnn_py.models.inputs import find_inputs

LIMITS = {"INT8": 128, "INT4": 8, "INT2": 2}
LARGE = [2**62 + 1, -(2**53) - 1, 2**32, 7]


def weights(kind, *shape, axis=None):
    scales = RANDOM.uniform(0.5, 1, 1 if axis is None else shape[axis]) / LIMITS[kind]
    return const(RANDOM.integers(-LIMITS[kind] + (kind == "INT8"), LIMITS[kind], shape), kind, scales, 0, axis or 0)


def in_blocks(scales=(4, 2), **details):
    scales = const(RANDOM.uniform(0.1, 0.2, scales), "FLOAT16")
    return const(RANDOM.integers(-8, 8, (4, 64)), "INT4", blocks={"scales": scales, "blockSize": 32, **details})


def steps(*shape, lowest=-127):
    """Floats that LiteRT's hybrid kernels quantize exactly, since each row is whole steps from `lowest` to 127."""
    values = integers(128, *shape)
    values[..., :2] = lowest, 127
    return fed(values / 64, "FLOAT32")


def real(*shape):
    return result("FLOAT32", shape)


def product(x, w, y, bias=None, **options):
    return op("FULLY_CONNECTED", [x, w, bias], [y], FullyConnectedOptions=options)


def batched(x, w, y, **options):
    return op("BATCH_MATMUL", [x, w], [y], BatchMatMulOptions=options)


def weight_only(w):
    return [op("DEQUANTIZE", [w], [whole := real(4, 64)]), product(fed(floats(2, 64)), whole, real(2, 4))]


def narrow(kind, *shape, scale=0.02):
    offset = {"UINT8": 131, "INT8": -3}.get(kind, 0)
    return fed(integers(120, *shape) + offset, kind, scale, offset)


def int64(name, *operands, shape=(4,), **table):
    kind = "BOOL" if name in ("LESS", "EQUAL", "GREATER_EQUAL") else "INT64"
    return op(name, [fed(each, "INT64") for each in operands], [result(kind, shape)], **table)


def nearest(height, width):
    options = {"alignCorners": True, "halfPixelCenters": True}
    operands = [fed(floats(1, 5, 6, 2)), const([height, width], "INT32")]
    return op("RESIZE_NEAREST_NEIGHBOR", operands, [real(1, height, width, 2)], ResizeNearestNeighborOptions=options)


def q15(*shape):
    return fed(integers(2**15, *shape), "INT16", 2**-15)


SCALED, INT4 = {"BlockScales"}, {"BlockScales", "Int4"}
# Each has its operators, and the later layers and features in which CpuRef takes them.
FORMS = {
    "hybrid": ([product(steps(2, 32), weights("INT8", 4, 32), real(2, 4), const(floats(4)))], SCALED),
    "hybrid relu": (
        [product(steps(2, 32), weights("INT8", 4, 32, axis=0), real(2, 4), fusedActivationFunction=1)],
        {"BlockScales", "FusedClamp"},
    ),
    "hybrid int4": ([product(steps(2, 32), weights("INT4", 4, 32, axis=0), real(2, 4))], INT4),
    "hybrid int2": ([product(steps(2, 32), weights("INT2", 4, 32), real(2, 4))], INT4),
    "hybrid batched": ([batched(steps(2, 3, 8), weights("INT8", 8, 5), real(2, 3, 5))], SCALED),
    "hybrid adjoint": ([batched(steps(2, 3, 8), weights("INT8", 2, 5, 8), real(2, 3, 5), adjY=True)], SCALED),
    "hybrid blocks": ([product(steps(2, 64, lowest=-128), in_blocks(), real(2, 4))], INT4),
    "weight only": (weight_only(weights("INT4", 4, 64, axis=0)), INT4),
    "weight only, uneven": (weight_only(const(integers(99, 4, 64), "INT8", [0.1, 0.2, 1, 2], [1, -5, 0, 9])), SCALED),
    "weight only, unsigned": (weight_only(const(integers(8, 4, 64) + 8, "UINT4", 0.1, 6)), INT4),
    "weight only, float16": (weight_only(const(floats(4, 64), "FLOAT16")), set()),
    "embedding": ([op("EMBEDDING_LOOKUP", [fed([3, 0, 3], "INT32"), in_blocks()], [real(3, 64)])], set()),
    "embedding int8": (
        [op("EMBEDDING_LOOKUP", [fed([1, 0], "INT32"), weights("INT8", 3, 5, axis=0)], [real(2, 5)])],
        set(),
    ),
    "int8 by int4": ([product(narrow("INT8", 2, 7), weights("INT4", 3, 7), result("INT8", (2, 3), 0.05, 2))], set()),
    "8 to 16": (
        [
            product(
                narrow("UINT8", 2, 4),
                const(integers(128, 3, 4) + 128, "UINT8", 0.01, 120),
                result("INT16", (2, 3), 0.001),
                const([5000, -7000, 1], "INT32", 0.0002),
            )
        ],
        set(),
    ),
    "16 by 8": ([batched(narrow("INT16", 2, 3, 8), weights("INT8", 8, 5), result("INT16", (2, 3, 5), 0.01))], set()),
    "16 to 8": ([op("MUL", [q15(16), q15(16)], [result("INT8", (16,), 2**-7, 3)], MulOptions={})], set()),
    **{f"nearest {size}": ([nearest(*size)], set()) for size in ((7, 9), (1, 3), (9, 11))},
    "select": ([op("SELECT", [fed([True, False]), fed(floats(2, 2)), fed(floats(2, 2))], [real(2, 2)])], {"Select"}),
    "select v2": (
        [op("SELECT_V2", [fed([True, False]), fed(floats(2, 2)), const(-np.inf, "FLOAT32")], [real(2, 2)])],
        {"Select"},
    ),
    "select int8": (
        [op("SELECT_V2", [fed([True, False]), narrow("INT8", 2), narrow("INT8", 2)], [result("INT8", (2,), 0.02, -3)])],
        {"Select"},
    ),
    "add n": ([op("ADD_N", [fed(floats(5)) for _ in range(3)], [real(5)])], set()),
    "gelu": ([op("GELU", [fed(floats(9))], [real(9)], GeluOptions={"approximate": True})], set()),
    "gelu int8": (
        [op("GELU", [narrow("INT8", 32)], [result("INT8", (32,), 0.011, -90)], GeluOptions={"approximate": True})],
        set(),
    ),
}
WIDE = {"Signed64Reductions"}
WITHOUT_PLAIN_LAYERS = {
    "add": ([int64("ADD", LARGE, [3], AddOptions={})], WIDE),
    "add relu6": ([int64("ADD", LARGE, [-4], AddOptions={"fusedActivationFunction": 3})], WIDE),
    "sub": ([int64("SUB", 5, np.reshape(LARGE, (1, 2, 1, 2)), shape=(1, 2, 1, 2), SubOptions={})], WIDE),
    "mul": ([int64("MUL", LARGE, [1, 3, 2**29 + 1, -2], MulOptions={})], WIDE),
    "neg": ([int64("NEG", LARGE)], WIDE),
    **{
        name: ([int64(name, LARGE, [2**62, -(2**53), 0, 7])], WIDE)
        for name in ("MAXIMUM", "MINIMUM", "LESS", "EQUAL", "GREATER_EQUAL")
    },
    "cumsum": (
        [op("CUMSUM", [fed(floats(3, 4)), const(-2, "INT32")], [real(3, 4)], CumsumOptions={"exclusive": True})],
        {"CumSum"},
    ),
    "cumsum back": (
        [op("CUMSUM", [fed(floats(3, 4)), const(1, "INT32")], [real(3, 4)], CumsumOptions={"reverse": True})],
        {"CumSum"},
    ),
    "top k": (
        [op("TOPK_V2", [fed(integers(2, 2, 9), "FLOAT32"), const(4, "INT32")], [real(2, 4), result("INT32", (2, 4))])],
        {"TopK"},
    ),
}


def assert_close(ours, theirs):
    for mine, expected in zip(ours, theirs, strict=True):
        assert (mine.dtype, mine.shape) == (expected.dtype, expected.shape)
        if mine.dtype.kind == "f":
            np.testing.assert_allclose(mine, expected, 1e-5, 1e-5)
        else:  # LiteRT requantizes in fixed point
            assert np.abs(mine.astype(np.int64) - expected).max() <= (mine.dtype.kind != "b" and mine.itemsize < 4)


@pytest.mark.parametrize("name", FORMS | WITHOUT_PLAIN_LAYERS)
def test_each_form_gives_what_litert_gives(name, tmp_path):
    operators, additions = (FORMS | WITHOUT_PLAIN_LAYERS)[name]
    model = Model(*operators)
    plain, expected = model.load(tmp_path), model.in_litert()
    later = in_later_forms(plain, ann.create_factory("CpuRef"))
    assert additions_in(later) == additions
    assert_close(model.run(plain), expected)
    assert_close(model.run(later), expected)
    if name in FORMS:
        assert_close(ann.run_graph(FirstRelease(), plain, model.inputs), expected)


def test_a_scalar_gets_an_array_as_its_random_input(tmp_path):
    graph = Model(*WITHOUT_PLAIN_LAYERS["sub"][0]).load(tmp_path)
    (x, y), _ = find_inputs(graph)
    np.testing.assert_array_equal(*ann.run_graph(ann.create_factory("CpuRef"), graph, [x, y]), x - y)


def test_only_a_hybrid_file_is_kept_from_backends(tmp_path):
    files = [Model(*FORMS[name][0]).load(tmp_path).file for name in ("hybrid", "weight only")]
    assert files == [None, tmp_path / "model.tflite"]


@pytest.mark.parametrize(
    ("operator", "message"),
    [
        (product(steps(2, 64), in_blocks((4, 3)), real(2, 4)), "has 8 blocks, but 12 scales"),
        (product(steps(2, 64), in_blocks(zeroPoints=0), real(2, 4)), "blocks with zero points"),
        (product(steps(2, 64), in_blocks(blockShape=[2, 32]), real(2, 4)), "along its last axis"),
        (product(narrow("INT8", 2, 64), in_blocks(), result("INT8", (2, 4), 1)), "has blockwise or custom"),
        (op("QUANTIZE", [fed(floats(4))], [result("INT4", (4,), 1)]), "only a constant may"),
        (int64("FLOOR_MOD", LARGE, [3]), "int64 is not supported"),
    ],
)
def test_other_forms_are_refused_by_name(operator, message, tmp_path):
    with pytest.raises(ann.InvalidArgumentError, match=message):
        Model(operator).load(tmp_path)


def test_damaged_blocks_raise_nothing_else(tmp_path):
    small = const(integers(8, 1, 4), "INT4", blocks={"scales": const([[1, 2]], "FLOAT16"), "blockSize": 2})
    path = Model(product(steps(1, 4), small, real(1, 1))).save(tmp_path)
    content = path.read_bytes()
    for place in range(0, len(content), 2):
        path.write_bytes(content[:place] + bytes([content[place] ^ 0x15]) + content[place + 1 :])
        with suppress(ann.InvalidArgumentError):
            ann.load_model(path)
