"""The .mnn importer gives what MNN gives, on models that MNN's converter writes from ONNX or from JSON."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from first_release import FirstRelease, additions_in

import armnn_py as ann
from armnn_py.models.executor import Executor
from armnn_py.models.forms import in_later_forms
from armnn_py.models.importers import load_model
from armnn_py.models.importers.flatbuffer import Table
from armnn_py.models.importers.mnn import TRANSLATIONS
from armnn_py.models.importers.mnn.kinds import kind_of

pytest.importorskip("MNN")
onnx = pytest.importorskip("onnx")

ROOT = Path(__file__).parents[2]
BENCHMARK = runpy.run_path(str(ROOT / "benchmarks/importers.py"))
IMAGE, VOLUME = (2, 6, 7, 8), (1, 3, 5, 6, 7)


def noise(*shape):
    return np.random.default_rng([0, *shape]).uniform(-2, 2, shape).astype("f4")


def listed(*shape):
    return noise(*shape).ravel().tolist()


def ints(*values):
    return np.array(values, "i4")


def op(kind, *inputs, outputs=1, default_format="NHWC", **options):
    """An input is a constant, or an earlier result's number. Without any, it is the last one. The keyword, if there
    is one, is the name of the options' table."""
    fields = {"type": kind, "defaultDimentionFormat": default_format}
    for table, values in options.items():
        fields |= {"main_type": table, "main": values}
    return fields, inputs or (-1,), outputs


def written(folder, *ops, shape=IMAGE, format="NC4HW4", **net):
    """The input is result 0. What nothing reads is an output."""
    tables, results, names = [], [], []

    def add(fields, inputs=(), count=1):
        made = list(range(len(names), len(names) + count))
        names.extend(f"t{index}" for index in made)
        tables.append({**fields, "name": names[made[0]], "inputIndexes": inputs, "outputIndexes": made})
        return made

    def index_of(operand):
        if isinstance(operand, int):
            return results[operand]
        kind, field = ("DT_FLOAT", "float32s") if operand.dtype.kind == "f" else ("DT_INT32", "int32s")
        blob = {"dims": operand.shape, "dataFormat": "NCHW", "dataType": kind, field: operand.ravel().tolist()}
        return add({"type": "Const", "main_type": "Blob", "main": blob})[0]

    results += add({"type": "Input", "main_type": "Input", "main": {"dims": shape, "dformat": format}})
    for fields, inputs, count in ops:
        results += add(fields, list(map(index_of, inputs)), count)
    source = folder / "model.json"
    source.write_text(json.dumps({"bizCode": "test", "oplists": tables, "tensorName": names, **net}))
    return BENCHMARK["as_mnn"](source, folder)


def converted(folder, operator, *constants, shape=IMAGE, flags=(), **attributes):
    helper, names = onnx.helper, [f"c{n}" if each is not None else "" for n, each in enumerate(constants)]
    graph = helper.make_graph(
        [helper.make_node(operator, ["x", *names], ["y"], **attributes)],
        "test",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)],
        [onnx.numpy_helper.from_array(each, name) for each, name in zip(constants, names, strict=True) if name],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), folder / "model.onnx")
    return BENCHMARK["as_mnn"](folder / "model.onnx", folder, *flags)


def direct(*ops, **keywords):
    return lambda folder: written(folder, *ops, **keywords)


def plain(*ops, **keywords):
    return direct(*ops, format="NCHW", **keywords)


def from_onnx(*arguments, **keywords):
    return lambda folder: converted(folder, *arguments, **keywords)


def quantized_product(bits, *flags):
    weights = noise(64, 16)
    weights[:32, 1], weights[32:, 2] = 0, 0.75  # blocks without a step
    return from_onnx("MatMul", weights, shape=(3, 64), flags=["--weightQuantBits", str(bits), *flags])


def convolution(kind="Convolution", *inputs, outputs=4, depth=6, **common):
    common = {"kernelY": 3, "kernelX": 2, "outputCount": outputs, **common}
    weights = listed(outputs, depth, common["kernelY"], common["kernelX"])
    return op(kind, *inputs, Convolution2D={"common": common, "weight": weights, "bias": listed(outputs)})


def pool(**options):
    return op("Pooling", Pool={"kernelY": 3, "kernelX": 4, "strideY": 2, "strideX": 3, "type": "AVEPOOL", **options})


def pool_3d(**options):
    defaults = {"kernels": [2, 3, 4], "strides": [1, 2, 3], "pads": [0, 0, 0], "type": "AVEPOOL"}
    return direct(op("Pooling3D", Pool3D=defaults | options), shape=VOLUME)


def interp(*inputs, **options):
    return direct(op("Interp", 0, *inputs, Interp={"resizeType": 2, **options}))


def unary(name):
    return op("UnaryOp", UnaryOp={"opType": name})


def binary(name, *inputs, **options):
    return op("BinaryOp", *inputs, BinaryOp={"opType": name, **options})


def cast(name):
    return op("Cast", CastParam={"dstT": name})


def convert(name):
    return op("ConvertTensor", TensorConvertInfo={"dest": name})


def strided(*inputs, **options):
    return op("StridedSlice", -1, *inputs, StridedSliceParam=options)


WHOLE = [binary("MUL", 0, np.array(4.0)), cast("DT_INT32")]
LAYER_NORM = {"epsilon": 0.01, "gamma": listed(7, 8), "beta": listed(56)}
CONVOLUTION_3D = {
    "common": {
        "kernels": [2, 3, 2],
        "strides": [1, 2, 3],
        "dilates": [2, 1, 1],
        "pads": [1, 0, 1, 0, 1, 1],
        "outputCount": 4,
        "relu": True,
    },
    "weight": listed(4, 3, 12),
    "bias": listed(4),
}
MODELS = {
    "conv pads": direct(convolution(pads=[1, 0, 2, 3], strideY=2, dilateX=2, relu=True)),
    "conv padX": direct(convolution(padX=2, padY=1, strideX=3, dilateY=2, relu6=True)),
    "conv same": direct(convolution(padMode="SAME", strideX=2, strideY=2, dilateX=3)),
    "conv valid": direct(convolution(padMode="VALID", strideX=4)),
    "conv groups": direct(convolution(group=2, depth=3)),
    "conv multiplier": direct(convolution(group=6, depth=1, outputs=12)),
    "conv inputs": direct(convolution("Convolution", 0, noise(4, 6, 3, 2) / 2, noise(4) / 2)),
    "conv input without bias": direct(convolution("Convolution", 0, noise(4, 6, 3, 2) / 2)),
    "depthwise": direct(convolution("ConvolutionDepthwise", outputs=6, depth=1, group=6, padMode="SAME", relu6=True)),
    "deconv": direct(convolution("Deconvolution", strideY=2, strideX=3, pads=[1, 0, 0, 1], outPads=[1, 2], relu=True)),
    "deconv same": direct(convolution("Deconvolution", strideY=2, strideX=3, kernelY=5, padMode="SAME")),
    "deconv shape": direct(
        convolution("Deconvolution", 0, ints(2, 13, 16, 4), strideY=2, strideX=2, padMode="SAME", hasOutputShape=True)
    ),
    "deconv depthwise": direct(convolution("DeconvolutionDepthwise", outputs=6, depth=1, group=6, strideX=2, padY=1)),
    "deconv inputs": direct(convolution("Deconvolution", 0, noise(6, 4, 3, 2) / 2, noise(4) / 2)),
    "conv3d": direct(op("Convolution3D", Convolution3D=CONVOLUTION_3D), shape=VOLUME),
    "inner product": plain(
        op("InnerProduct", InnerProduct={"outputCount": 3, "weight": listed(3, 5), "bias": listed(3)}), shape=(1, 5)
    ),
    "matmul": plain(op("MatMul", 0, noise(4, 5), noise(4), MatMul={"transposeB": True}), shape=(3, 5)),
    "matmul transposeA": plain(op("MatMul", 0, noise(7, 3), MatMul={"transposeA": True})),
    "batch matmul": plain(op("BatchMatMul", 0, noise(6, 3, 7), BatchMatMulParam={"adjX": True, "adjY": True})),
    "batch matmul adjY": plain(op("BatchMatMul", 0, 0, BatchMatMulParam={"adjY": True})),
    **{
        f"pool {kind} {name}": direct(pool(type=kind, **options))
        for kind in ("MAXPOOL", "AVEPOOL")
        for name, options in {
            "caffe": {"padX": 1, "padY": 1},
            "caffe overhang": {"padX": 2, "strideX": 4, "kernelX": 5},
            "floor": {"padX": 1, "padY": 2, "ceilModel": False},
            "exclude": {"padX": 1, "padY": 1, "countType": "EXCLUDE_PADDING"},
            "pads": {"pads": [1, 0, 2, 3], "ceilModel": False},
            "pads include": {"pads": [2, 1, 1, 1], "countType": "INCLUDE_PADDING"},
            "same": {"padType": "SAME"},
            "same include": {"padType": "SAME", "kernelX": 5, "countType": "INCLUDE_PADDING"},
            "valid": {"padType": "VALID"},
            "oversized": {"kernelX": 11, "padType": "VALID"},
            "global": {"isGlobal": True},
        }.items()
    },
    "pool3d max": pool_3d(type="MAXPOOL", pads=[1, 1, 2]),
    **{f"pool3d {pads}": pool_3d(pads=pads) for pads in ([1, 0, 0], [0, 1, 2], [1, 1, 1])},
    **{f"pool3d {mode}": pool_3d(padType=mode) for mode in ("SAME", "VALID")},
    "pool3d global": pool_3d(isGlobal=True),
    **{
        f"interp {method} {mode} {size}": interp(resizeType=method, ctm=mode, outputHeight=size[0], outputWidth=size[1])
        for method in (1, 2, 4)
        for mode in ("AlignCorners", "HalfPixels", "PytorchHalfPixels", "Asymmetric")
        for size in ((14, 16), (10, 5))
    },
    "interp tf": interp(ints(9, 3), resizeType=1, ctm="TensorflowHalfPixels"),
    "interp corners flag": interp(ints(2, 6, 9, 1), alignCorners=True),
    "interp centres flag": interp(heightScale=2, widthScale=1.5, halfPixelCenters=True),
    "interp nearest centres flag": interp(ints(9, 11), resizeType=1, halfPixelCenters=True),
    "interp factors": interp(np.array([1, 1, 1.5, 0.7]), resizeType=1),
    "resize": direct(op("Resize", Resize={"xScale": 2, "yScale": 1.5})),
    **{f"unary {name}": plain(unary(name)) for name in ("ABS", "NEG", "FLOOR", "CEIL", "SQUARE", "EXP", "RECIPROCAL")},
    **{f"unary {name}": plain(unary(name)) for name in ("SIN", "SIGMOID", "TANH", "HARDSWISH", "SILU")},
    **{f"unary {name}": plain(unary(name)) for name in ("GELU", "GELU_STANDARD", "COS", "ERF", "SIGN")},
    **{f"unary {name}": plain(unary("ABS"), unary(name)) for name in ("SQRT", "RSQRT", "LOG")},
    **{
        f"binary {name}": plain(binary(name, 0, noise(6, 1, 8)))
        for name in ["ADD", "SUB", "MUL", "REALDIV", "MINIMUM", "MAXIMUM", "FLOORDIV", "FLOORMOD", "SquaredDifference"]
    },
    **{
        f"integer {name}": plain(*WHOLE, binary(name, -1, ints(3, -3, 1, 2, 5, -2, 4, 7)))
        for name in [
            "REALDIV",
            "FLOORDIV",
            "MOD",
            "GREATER",
            "GREATER_EQUAL",
            "LESS",
            "LESS_EQUAL",
            "EQUAL",
            "NOTEQUAL",
        ]
    },
    "binary POW": plain(unary("ABS"), binary("POW", -1, noise(8))),
    "binary relu": direct(binary("SUB", noise(6, 1, 1), 0, activationType=1)),
    "cast bool": plain(*WHOLE, cast("DT_BOOL"), cast("DT_FLOAT")),
    **{
        f"eltwise {name}": direct(unary("SIN"), unary("EXP"), op("Eltwise", 0, 1, 2, Eltwise={"type": name}))
        for name in ("PROD", "SUM", "MAXIMUM", "SUB")
    },
    **{name: direct(op(name)) for name in ("ReLU", "Sigmoid", "TanH", "Identity")},
    "relu6": direct(unary("EXP"), op("ReLU6")),
    "clip": direct(op("ReLU6", Relu6={"minValue": -1, "maxValue": 0.5})),
    "leaky": direct(op("ReLU", Relu={"slope": 0.1})),
    "elu": plain(op("ELU", ELU={"alpha": 0.5})),
    **{f"prelu {n}": direct(op("PReLU", PRelu={"slopeCount": n, "slope": listed(n)})) for n in (1, 6)},
    "scale": direct(op("Scale", Scale={"channels": 6, "scaleData": listed(6), "biasData": listed(2, 3)})),
    "scale alone": direct(op("Scale", Scale={"channels": 6, "scaleData": listed(6)})),
    **{f"softmax {axis}": direct(op("Softmax", Axis={"axis": axis})) for axis in (1, -1)},
    "layer norm": plain(op("LayerNorm", LayerNorm={"axis": [-2, -1], **LAYER_NORM})),
    "layer norm bare": plain(op("LayerNorm", LayerNorm={"axis": [-1], "epsilon": 0.1})),
    "rms norm": plain(op("LayerNorm", LayerNorm={"axis": [-2, -1], "useRMSNorm": True, **LAYER_NORM})),
    "rms norm bare": plain(op("LayerNorm", LayerNorm={"axis": [-1], "useRMSNorm": True, "epsilon": 0.1})),
    "cum sum": plain(op("CumSum", 0, ints(-2), CumSum={"reverse": True})),
    "cum sum exclusive": plain(op("CumSum", 0, ints(1), CumSum={"exclusive": True})),
    "top k": plain(op("TopKV2", 0, ints(3), outputs=2)),
    "top k axis": plain(op("TopKV2", 0, ints(2), ints(1), TopKV2={"largest": False}, outputs=2)),
    "layer norm inside": plain(op("LayerNorm", LayerNorm={"axis": [1], "gamma": listed(6), "beta": listed(2, 3)})),
    "layer norm groups": plain(op("LayerNorm", LayerNorm={"group": 3, "epsilon": 0.1})),
    **{
        f"reduce {name}": plain(op("Reduction", ReductionParam={"operation": name, "dim": [1, -1], "keepDims": True}))
        for name in ("SUM", "MEAN", "MAXIMUM", "MINIMUM", "PROD")
    },
    "lrn": direct(op("LRN", LRN={"localSize": 3, "alpha": 0.5, "beta": 0.6, "bias": 2})),
    "reduce input": plain(op("Reduction", 0, ints(2), ReductionParam={})),
    "reduce all": plain(op("Reduction", ReductionParam={"operation": "MAXIMUM"})),
    **{name: plain(op(name, ArgMax={"axis": 2})) for name in ("ArgMax", "ArgMin")},
    "from NHWC": direct(convert("NC4HW4"), convolution(depth=8), format="NHWC"),
    "to NHWC": direct(convert("NHWC"), op("Softmax", Axis={"axis": 1})),
    "reshape": direct(op("Reshape", Reshape={"dims": [0, -1, 4]})),
    "reshape through NHWC": direct(op("Reshape", Reshape={"dims": [0, 4, -1, 3], "dimType": "NHWC"})),
    "reshape through NHWC input": direct(op("Reshape", 0, ints(2, -1, 3, 4), Reshape={"dimType": "NHWC"})),
    "flatten": direct(op("Flatten", Flatten={"axis": 2})),
    "flatten torch": direct(op("Flatten", Flatten={"axis": 2, "endAxis": -1})),
    "squeeze": plain(op("Squeeze", SqueezeParam={"squeezeDims": [-2]}), shape=(1, 3, 1, 2)),
    "squeeze all": plain(op("Squeeze", SqueezeParam={}), shape=(1, 3, 1, 2)),
    "unsqueeze": plain(op("Unsqueeze", 0, ints(-1, 1), SqueezeParam={}), shape=(3, 2)),
    "expand dims": plain(op("ExpandDims", ExpandDims={"axis": -2})),
    **{f"shape {name}": direct(op("Shape", default_format=name)) for name in ("NCHW", "NHWC")},
    "shape part": plain(op("Shape", ShapeParam={"hasStart": True, "start": 1, "hasEnd": True, "end": -1})),
    "range": plain(op("Rank"), op("Size", 0), op("Range", 1, 2, np.array(50, "i4"))),
    "fill": plain(op("Shape"), op("Fill", -1, np.array(1.5)), binary("ADD", 0, -1)),
    "select": plain(op("Select", ints(1, 0), noise(2), noise(2) * 3), binary("ADD", 0, -1), shape=(3, 2)),
    "select by input": plain(binary("LESS", 0, np.array(0.5)), op("Select", 1, 0, np.array(-3.0))),
    "empty list": plain(op("Shape"), op("SliceTf", 1, ints(4), ints(0)), op("Concat", 2, 1, Axis={})),
    "concat": direct(unary("SIN"), op("Concat", 0, 1, Axis={"axis": -3})),
    "split caffe": direct(op("Slice", Slice={"axis": 1, "slicePoints": [1, 4]}, outputs=3)),
    "split even": plain(op("Slice", Slice={"axis": -1, "sourceType": "ONNX"}, outputs=2)),
    "split count": plain(op("Slice", Slice={"axis": 1, "sourceType": "TENSORFLOW", "slicePoints": [3]}, outputs=3)),
    "split torch": plain(op("Slice", Slice={"axis": 1, "sourceType": "TORCH", "slicePoints": [3]}, outputs=2)),
    "split sizes": plain(op("Slice", Slice={"axis": 2, "sourceType": "ONNX", "slicePoints": [2, -1]}, outputs=2)),
    "slice": direct(op("SliceTf", 0, ints(0, 1, -3, 2), ints(1, -1, 2, 3))),
    "strided": plain(strided(ints(1, 1, 2), ints(2, 0, -1), ints(1, 2, 3), endMask=2, shrinkAxisMask=1)),
    "strided new axis": plain(strided(ints(0, 1), ints(0, 2), ints(1, 1), newAxisMask=1, beginMask=2)),
    "strided ellipsis": plain(strided(ints(0, 1), ints(0, 5), ints(1, 2), ellipsisMask=1)),
    **{
        f"pad {mode}": direct(op("Padding", 0, ints(0, 0, 1, 2, 3, 0, 2, 1), PadParam={"mode": mode}))
        for mode in ("CONSTANT", "REFLECT", "SYMMETRIC")
    },
    "pack": plain(unary("SIN"), op("Pack", 0, 1, PackParam={"axis": -2})),
    "unpack": plain(op("Unpack", Axis={"axis": 0}, outputs=2)),
    "gather": plain(op("Gather", 0, ints(1, 1, 0))),
    "gather axis": plain(op("GatherV2", 0, ints(1, 4, 0), Axis={"axis": 2})),
    "gather input": plain(op("GatherV2", 0, ints(1, 4, 0, 2).reshape(2, 2), np.array(-1, "i4"))),
    "broadcast": plain(op("BroadcastTo", 0, ints(2, 1, 4)), shape=(3, 1)),
    "tile": direct(op("Tile", 0, ints(1, 2, 1, 3))),
    "transpose": direct(op("Transpose", 0, ints(3, 0, 2, 1), Transpose={})),
    "permute": direct(op("Permute", Permute={"dims": [1, 3, 0, 2]})),
    "permute reversed": plain(op("Permute", Permute={})),
    **{
        f"{kind} {mode} {name}": direct(
            op(kind, DepthSpaceParam={"blockSize": 2, "mode": mode}), shape=(2, 12, 4, 8), format=name
        )
        for kind, mode in (("DepthToSpace", "DCR"), ("DepthToSpace", "CRD"), ("SpaceToDepth", "DCR"))
        for name in ("NCHW", "NHWC")
    },
    "onnx float16": from_onnx("Conv", noise(4, 6, 3, 3), noise(4), flags=["--fp16"]),
    "onnx float16 constant": from_onnx("Mul", noise(6, 7, 8), flags=["--fp16"]),
    "weights 8": from_onnx("Conv", noise(16, 6, 3, 3), flags=["--weightQuantBits", "8"]),
    "weights 3": from_onnx("Conv", noise(16, 6, 3, 3), flags=["--weightQuantBits", "3"]),
    "weights depthwise": from_onnx("Conv", noise(6, 1, 3, 3), group=6, flags=["--weightQuantBits", "8"]),
    "weights deconv": from_onnx("ConvTranspose", noise(6, 16, 3, 3), flags=["--weightQuantBits", "8"]),
    "weights in blocks": quantized_product(4, "--weightQuantBlock", "32", "--weightQuantAsymmetric=1"),
    "weights symmetric": quantized_product(4, "--weightQuantBlock", "32", "--weightQuantAsymmetric=0"),
    "weights in rows": quantized_product(8),
    "onnx groups": from_onnx("Conv", noise(9, 2, 3, 3), group=3, pads=[1, 0, 0, 2]),
    "onnx conv1d": from_onnx("Conv", noise(4, 6, 3), shape=(2, 6, 9), pads=[1, 2], strides=[2]),
    "onnx conv3d": from_onnx(
        "Conv",
        noise(4, 3, 3, 2, 2),
        shape=(2, *VOLUME[1:]),
        kernel_shape=[3, 2, 2],
        pads=[2, 0, 1, 1, 1, 0],
        strides=[2, 1, 2],
        dilations=[1, 2, 1],
    ),
    "onnx deconv groups": from_onnx("ConvTranspose", noise(6, 2, 3, 3), group=2, strides=[2, 2], output_padding=[1, 0]),
    "onnx pool1d": from_onnx("AveragePool", shape=(2, 6, 9), kernel_shape=[3], strides=[2], pads=[1, 2]),
    "onnx global1d": from_onnx("GlobalMaxPool", shape=(2, 6, 9)),
    "onnx gemm": from_onnx("Gemm", noise(4, 5), noise(4), shape=(3, 5), transB=1),
    "onnx batch norm": from_onnx("BatchNormalization", noise(6), noise(6) / 2, -noise(6), abs(noise(6))),
    "onnx instance norm": from_onnx("InstanceNormalization", noise(6), noise(6) / 2),
    "onnx layer norm": from_onnx("LayerNormalization", noise(8), noise(8) / 2),
    "onnx log softmax": from_onnx("LogSoftmax", axis=1),
    "onnx hard sigmoid": from_onnx("HardSigmoid"),
    "onnx pad": from_onnx("Pad", np.array([0, 0, 1, 2, 0, 1, 0, 3]), np.array(1.5, "f4")),
    "onnx slice": from_onnx("Slice", *map(np.array, ([1, -5], [2**62, -1], [1, -1], [2, 1]))),
    "tflite": lambda folder: BENCHMARK["as_mnn"](ROOT / "examples/tiny.tflite", folder),
    "onnx upsample": from_onnx("Resize", None, np.array([1, 1, 2, 2], "f4"), mode="linear"),
}


def run(path, sizes=()):
    graph = load_model(path, sizes)
    inputs = {name: noise(*tensor.shape) for name, tensor in graph.inputs.items()}
    outputs = Executor(graph, ann.create_factory("CpuRef")).run(list(inputs.values()))
    return inputs, dict(zip(graph.outputs, outputs, strict=True))


def check(path, sizes=(), theirs=None):
    inputs, outputs = run(path, sizes)
    for ours, expected in zip(outputs.values(), BENCHMARK["by_mnn"](theirs or path, inputs, outputs), strict=True):
        assert (ours.shape, ours.dtype) == (expected.shape, expected.dtype)
        assert expected.any()
        np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-4 * np.abs(expected).max())


@pytest.mark.parametrize("name", MODELS)
def test_it_agrees_with_mnn(name, tmp_path):
    check(path := MODELS[name](tmp_path))
    if not name.startswith(("cum sum", "top k", "unary COS", "unary ERF", "unary SIGN")):  # which came later
        assert not additions_in(in_later_forms(load_model(path), FirstRelease()))


@pytest.mark.parametrize(
    ("name", "later"),
    {
        "select by input": "Select",
        "layer norm": "LayerNormalization",
        "layer norm bare": "LayerNormalization",
        "rms norm": "RmsNormalization",
        "rms norm bare": "RmsNormalization",
        "unary RECIPROCAL": "OnnxElementwise",
        "integer MOD": "OnnxElementwise",
        "weights in blocks": "Int4",
        "weights symmetric": "Int4",
        "weights in rows": "BlockScales",
    }.items(),
)
def test_a_later_form_gives_the_same_and_goes_only_to_a_backend_that_has_it(name, later, tmp_path):
    inputs, expected = run(path := MODELS[name](tmp_path))
    for factory, has_it in (ann.create_factory("CpuRef"), True), (FirstRelease(), False):
        graph = in_later_forms(load_model(path), factory)
        assert (later in additions_in(graph)) == has_it
        np.testing.assert_allclose(*Executor(graph, factory).run([*inputs.values()]), *expected.values(), 1e-5, 1e-5)


def test_batch_norm_agrees_with_the_scale_that_mnn_makes_of_it(tmp_path):
    statistics = {"meanData": listed(2, 3), "varData": [0.001, 0.1, 1, 2, 3, 4], "biasData": listed(3, 2)}
    path = written(tmp_path, op("BatchNorm", BatchNorm={"channels": 6, "slopeData": listed(6), **statistics}))
    (again := tmp_path / "again").mkdir()
    check(path, theirs=BENCHMARK["as_mnn"](path, again, "--optimizeLevel", "2"))


def test_a_backward_slice_is_right_although_mnn_overruns_its_buffer(tmp_path):
    inputs, outputs = run(converted(tmp_path, "Slice", *map(np.array, ([-2], [-(2**62)], [2], [-2]))))
    np.testing.assert_array_equal(outputs["y"], inputs["x"][:, :, -2::-2])


@pytest.mark.parametrize(
    "make",
    [
        from_onnx("Pad", np.array([0, 0, 1, 2, 0, 1, 0, 3]), np.array(-np.inf, "f4")),
        plain(*WHOLE, op("Padding", -1, ints(0, 0, 1, 2, 3, 0, 2, 1), ints(2**24 + 1), PadParam={})),
    ],
    ids=["infinity", "past 24 bits"],
)
def test_a_pad_value_need_not_be_a_finite_float32(make, tmp_path):
    inputs, outputs = run(path := make(tmp_path))
    np.testing.assert_array_equal(*outputs.values(), *BENCHMARK["by_mnn"](path, inputs, outputs), strict=True)


def test_every_operator_is_tested(tmp_path):
    models = (make(tmp_path).read_bytes() for make in MODELS.values())
    kinds = {kind_of(table) for content in models for table in Table.root(content).tables(3)}
    assert set(TRANSLATIONS) - kinds == {"BatchNorm"}


def test_the_size_can_be_changed_and_layers_keep_their_names(tmp_path):
    path = written(
        tmp_path, convolution(padMode="SAME", strideX=2, relu=True), pool(isGlobal=True), shape=(1, 6, -1, -1)
    )
    check(path, [(3, 6, 9, 5)])
    assert [node.name for node in load_model(path, [IMAGE]).nodes] == ["t1:Convolution2d", "t1", "t2"]
    with pytest.raises(ann.InvalidArgumentError, match="give its size"):
        load_model(path)


REFUSALS = {
    "'UnaryOp ROUND', 'Where', 'number 153'": direct(unary("ROUND"), op("Svd"), op("Where")),
    "'Where'; Eltwise 't2': .*; the form of 1 more": direct(op("Where"), op("Eltwise", 0, Eltwise={}), unary("SIN")),
    "compression of the weights": direct(
        op("Convolution", Convolution2D={"common": {"outputCount": 1}, "quanParameter": {"type": 2}})
    ),
    "a quantized model": direct(op("ReLU"), extraTensorDescribe=[{"index": 1, "quantInfo": {"scale": 0.1}}]),
    "external weight file": from_onnx("Conv", noise(64, 6, 3, 3), flags=["--saveExternalData"]),
    "Convolution 't1': an NHWC input": direct(convolution(), format="NHWC"),
    "kernel of 120 values": direct(convolution(depth=5)),
    "stride so far beyond": direct(convolution(kernelX=1, strideX=4, padMode="SAME")),
    "dilation is not": direct(convolution("Deconvolution", dilateX=2)),
    "last window": direct(pool(kernelX=2, strideX=5, padX=1)),
    "wholly in the padding": direct(pool(padY=3)),
    "with 2 outputs": direct(op("Pooling", Pool={"isGlobal": True}, outputs=2)),
    "cubic": interp(ints(9, 9), resizeType=3),
    "ratio of the extents": interp(np.array([1, 1, 1.5, 1.5])),
    "batch or the channels": interp(ints(2, 12, 7, 8)),
    "coefficients": direct(op("Eltwise", 0, 0, Eltwise={"type": "SUM", "coeff": [1, -1]})),
    "MOD 't2': an input of Float32": plain(binary("MOD", 0, noise(8))),
    "type number 4": plain(cast("DT_UINT8")),
    "rank 3": direct(convert("NCHW"), shape=(2, 3, 4), format="NHWC"),
    "repeating the edge": plain(op("Padding", 0, ints(*[1] * 8), PadParam={"mode": "EDGE"})),
    "must be constant": plain(cast("DT_INT32"), op("Tile", 0, 1)),
    "reduction number 2": plain(op("Reduction", ReductionParam={"operation": "SUMSQ"})),
    "useRMSNorm": plain(op("LayerNorm", LayerNorm={"axis": [1], "useRMSNorm": True})),
    "more than": plain(op("Range", np.array(0.0), np.array(1e12), np.array(1.0))),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_what_is_not_translated_is_named(message, tmp_path):
    with pytest.raises(ann.InvalidArgumentError, match=message):
        load_model(REFUSALS[message](tmp_path))


def test_a_cut_or_foreign_file_is_refused_and_a_corrupt_one_raises_nothing_else(tmp_path):
    path = written(tmp_path, convolution(), pool(), op("Shape"), op("Reshape", 2, 3, Reshape={}))
    content, rng = path.read_bytes(), np.random.default_rng(0)
    foreign = (ROOT / "examples/tiny.tflite").read_bytes(), b"text\n" * 99, bytes(99)
    for damaged in (*foreign, *(content[:length] for length in range(0, len(content) - 4, 7))):
        path.write_bytes(damaged)
        with pytest.raises(ann.InvalidArgumentError):
            load_model(path)
    refused = []
    for place in range(0, len(content), 2):
        path.write_bytes(content[:place] + rng.bytes(2) + content[place + 2 :])
        try:
            load_model(path)
        except ann.InvalidArgumentError as error:
            refused.append(str(error))
    assert refused
    assert not any("\n" in message for message in refused)


def test_it_needs_no_mnn(tmp_path):
    script = "import sys; sys.modules['MNN'] = sys.modules['_tools'] = None; from armnn_py.cli import main; main()"
    path = written(tmp_path, convolution())
    subprocess.run([sys.executable, "-c", script, "run", path, "1", "0", "0", "1", "1x6x9x9"], cwd=tmp_path, check=True)
    assert len((tmp_path / "output.txt").read_text().split()) == 4 * 7 * 8
