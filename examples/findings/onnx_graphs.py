"""The optimisers' bugs of docs/runtimes/, shown without armnn-py: python examples/findings/onnx_graphs.py RUNTIME

RUNTIME is onnxruntime, mnn or openvino. What is right comes from ONNX's own reference evaluator.
"""

import contextlib
import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

if not sys.flags.safe_path:
    del sys.path[0]  # this folder, whose files would be imported in place of the runtimes
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino.tools.ovc"] = sys.modules["openvino_telemetry"] = None  # no usage event on import

import numpy as np  # noqa: E402
from onnx import helper, numpy_helper, parser, shape_inference  # noqa: E402
from onnx.reference import ReferenceEvaluator  # noqa: E402

f32, i32, i64, u8, i8 = np.float32, np.int32, np.int64, np.uint8, np.int8


def model_of(text, tensors):
    """The nodes are joined by `;`. Names that start with x are inputs, and those that start with y are outputs."""
    nodes = [parser.parse_node(each) for each in text.split(";")]
    used = {name: np.asarray(tensors[name]) for node in nodes for name in node.input if name in tensors}
    fed = {name: array for name, array in used.items() if name[0] == "x"}
    inputs = [
        helper.make_tensor_value_info(n, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape) for n, a in fed.items()
    ]
    outputs = [helper.make_empty_tensor_value_info(name) for node in nodes for name in node.output if name[0] == "y"]
    constants = [numpy_helper.from_array(array, name) for name, array in used.items() if name not in fed]
    graph = helper.make_graph(nodes, "finding", inputs, outputs, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 19)], ir_version=10)
    return shape_inference.infer_shapes(model), fed


def show(run, bug, text, **tensors):
    """In a process of its own, since some of these crash."""
    model, fed = model_of(text, tensors)
    right = ReferenceEvaluator(model).run(None, fed)

    def child():
        with os.fdopen(os.dup(1), "w") as out, Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 1)  # some are talkative
            os.dup2(nowhere.fileno(), 2)
            try:
                pairs = zip(right, run(model, fed), strict=True)
                wrong = [(a, b) for a, b in pairs if a.shape != b.shape or not np.allclose(a, b, 1e-5, 1e-6)]
                said = "".join(f": right {brief(a)}, got {brief(b)}" for a, b in wrong[:1])
            except Exception as error:
                said = f": raised {error!r:.120}"
            print(f"{'BUG' if said else 'not seen'}: {bug}{said}", file=out)

    process = multiprocessing.get_context("fork").Process(target=child)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        process.start()
        process.join()
    if process.exitcode < 0:
        print(f"BUG: {bug}: crashed with signal {-process.exitcode}", flush=True)


def brief(array):
    return f"[{', '.join(f'{each:.6g}' for each in array.ravel()[:8])}] of shape {list(array.shape)}"


def count(*shape):
    return np.arange(1, np.prod(shape) + 1, dtype=f32).reshape(shape)


LAYER_NORM = """m = ReduceMean(x, axes); d = Sub(x, m); p = Pow(d, exponent); v = ReduceMean(p, axes);
    e = Add(v, epsilon); r = Sqrt(e); n = Div(d, r); s = Mul(n, scale); y = Add(s, bias)"""
RMS_NORM = """p = Pow(x, exponent); v = ReduceMean(p, axes); e = Add(v, epsilon); r = Sqrt(e); n = Div(x, r);
    y = Mul(n, scale)"""
NORM = {"x": f32([[[0, 4], [1, 9]]]), "axes": i64([2]), "exponent": f32(2), "epsilon": f32(1e-5)}
NORM |= {"scale": f32([1, 1]), "bias": f32([0, 0])}


def onnxruntime_bugs(show):
    wider = {"x": f32([[[0, 1, 5]]]), "scale": f32([1, 1, 1]), "bias": f32([0, 0, 0])}
    show("LayerNorm takes any exponent", LAYER_NORM, **NORM | {"exponent": f32(4)})
    show("LayerNorm takes mean - x", LAYER_NORM.replace("Sub(x, m)", "Sub(m, x)"), **NORM)
    show("LayerNorm takes the quotient upside down", LAYER_NORM.replace("Div(d, r)", "Div(r, d)"), **NORM | wider)
    skip = "a = Add(x, x2); y = LayerNormalization<axis=1>(a, scale, bias)"
    show("SkipLayerNorm ignores the axis", skip, **NORM, x2=np.zeros((1, 2, 2), f32))
    show("1 / x * x in integers", "r = Div(one, x); m = Mul(r, x2); y = Neg(m)", x=i32([7]), x2=i32([21]), one=i32(1))
    show("1 / x * x loses an axis", "r = Div(one, x); y = Mul(r, x2)", x=f32([2]), x2=f32([6]), one=f32([[1]]))
    halves = "h = Cast<to=10>(x); a = Add(h, h); y = Cast<to=1>(a)"
    show("a Cast to Float16 is dropped", halves, x=f32([2049]))
    pairs = """q = QuantizeLinear(x, one, zero); d = DequantizeLinear(q, one, zero); r = QuantizeLinear(d, five, zero);
        e = DequantizeLinear(r, five, zero); y = Neg(e)"""
    show("two roundings become one", pairs, x=f32([7]), one=f32(1), five=f32(5), zero=u8(0))
    scaled = """q = QuantizeLinear(x, one, zero); d = DequantizeLinear(q, one, zero);
        k = DequantizeLinear<axis=1>(w, scales, zeros); c = Conv(d, k); r = QuantizeLinear(c, one, zero);
        y = DequantizeLinear(r, one, zero)"""
    weights = {"w": np.ones((2, 2, 1, 1), i8), "scales": f32([1, 3]), "zeros": i8([0, 0])}
    show("QLinearConv ignores the scales' axis", scaled, x=count(1, 2, 1, 1), one=f32(1), zero=u8(0), **weights)
    folded = "p = MatMul(x, w); y1 = Reshape(p, shape); y2 = BatchNormalization(y1, ones, ones, ones, ones)"
    shapes = {"x": count(2, 2), "w": count(2, 2), "shape": i64([2, 2, 1, 1]), "ones": f32([1, 1])}
    show("MatMul and BatchNormalization lose an output", folded, **shapes)


def run_onnxruntime(model, fed):
    import onnxruntime

    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, fed)


def mnn_bugs(show):
    ones = {"x": np.ones((1, 2, 2, 2), f32), "w": np.ones((2, 2, 1, 1), f32)}
    show("a row becomes Conv's bias", "c = Conv<kernel_shape=[1,1]>(x, w); y = Add(c, b)", **ones, b=f32([10, 20]))
    product, square = "p = MatMul(x, w); y = Add(p, b)", {"x": np.ones((2, 2), f32), "w": np.ones((2, 2), f32)}
    show("a column becomes MatMul's bias", product, **square, b=f32([[10], [20]]))
    show("a bias loses an axis", product, **square, b=f32([[[10, 20]]]))
    inner = {"axes": i64([1]), "scale": f32([1, 3])}
    show("LayerNorm over an inner axis", LAYER_NORM, **NORM | inner)
    show("LayerNorm with a column for its scale", LAYER_NORM, **NORM | {"scale": f32([[1], [3]])})
    show("LayerNorm with a row of epsilons", LAYER_NORM, **NORM | {"epsilon": f32([0, 12])})
    show("RMSNorm over an inner axis", RMS_NORM, **NORM | inner)
    show("RMSNorm over two axes reads past its scale", RMS_NORM, **NORM | {"axes": i64([1, 2])})
    show("RMSNorm with a column for its scale", RMS_NORM, **NORM | {"scale": f32([[1], [3]])})
    whole = "y = LayerNormalization(x, scale, bias)"
    show("LayerNormalization with a scale for each row", whole, **NORM | {"scale": count(2, 2), "bias": count(2, 2)})
    gelu = "d = Div(x, root); e = Erf(d); a = Add(e, one); m = Mul(x, a); y = Mul(m, half)"
    show("Gelu becomes its approximation", gelu, x=f32([-2.75] * 8), root=f32(2**0.5), one=f32(1), half=f32(0.5))
    show("a fused ReLU loses an output", "y1 = Add(x, x2); y2 = Relu(y1)", x=f32([-1, 1]), x2=f32([-1, 1]))
    bias = "p = MatMul(x, w); y1 = Add(p, b); y2 = Relu(y1)"
    show("MatMul's output keeps a convolution's shape", bias, **square, b=f32([10, 20]))
    reshapes = "a = Add(x, x); y1 = Reshape(a, flat); r = Reshape(y1, back); y2 = Neg(r)"
    show("merged reshapes change an output", reshapes, x=count(2, 2), flat=i64([4]), back=i64([2, 2]))
    show("a Cast to bool keeps the value", "b = Cast<to=9>(x); y = Cast<to=1>(b)", x=f32([5]))
    batch = "y = BatchNormalization(x, x2, ones, ones, ones)"
    show("BatchNormalization with a scale that is fed", batch, x=count(1, 2, 1, 1), x2=f32([1, 1]), ones=f32([1, 1]))
    twins = "a = Mul(x, c); b = Mul(four, a); d = Mul(x, c); y = Add(b, d)"
    show("two equal products, one of them scaled", twins, x=count(1, 2, 2, 2), c=f32([2, 3]), four=f32(4))
    gemm = """d = DequantizeLinear(q, one, zero); k = DequantizeLinear(w, one, zero); g = Gemm<transB=1>(d, k);
        r = QuantizeLinear(g, one, zero); y = DequantizeLinear(r, one, zero)"""
    steps = {"w": np.ones((2, 2), i8), "one": f32(1), "zero": i8(0)}
    show("a quantized Gemm", f"q = QuantizeLinear(x, one, zero); {gemm}", x=count(1, 2), **steps)


def run_mnn(model, fed):
    import _tools  # the converter itself: its wrapper, MNN.tools.mnnconvert, uploads usage data
    import MNN

    Path("m.onnx").write_bytes(model.SerializeToString())
    _tools.mnnconvert(["mnnconvert", "-f", "ONNX", "--modelFile", "m.onnx", "--MNNModel", "m.mnn"])
    interpreter = MNN.Interpreter("m.mnn")
    session = interpreter.createSession({"backend": "CPU", "precision": "high"})
    for name, array in fed.items():
        source = MNN.Tensor(array.shape, MNN.Halide_Type_Float, array, MNN.Tensor_DimensionType_Caffe)
        interpreter.getSessionInput(session, name).copyFrom(source)
    interpreter.runSession(session)
    outputs, results = interpreter.getSessionOutputAll(session), []
    for each in model.graph.output:
        outputs[each.name].copyToHostTensor(host := MNN.Tensor(outputs[each.name], MNN.Tensor_DimensionType_Caffe))
        results.append(f32(host.getData()).reshape(host.getShape()))
    return results


def openvino_bugs(show):
    heads = """r = Reshape(x, shape); q = Transpose<perm=[0,2,1,3]>(r); s = MatMul(q, x2);
        p = Softmax(s); y = MatMul(p, x3)"""
    eye = np.tile(np.eye(2, dtype=f32), (1, 2, 1, 1))
    tensors = {"x": f32([[[0, 0, 0, 9], [9, 0, 0, 0]]]), "shape": i64([1, 2, 2, 2]), "x2": eye, "x3": eye}
    show("attention misreads transposed queries", heads, **tensors)
    leaky = "p = Relu(x); n = Neg(x); r = Relu(n); m = Mul(r, slope); y = Sub(p, m)"
    show("a row of slopes goes to the channels", leaky, x=-np.ones((1, 2, 1, 2), f32), slope=f32([2, 3]))
    l2 = "p = Pow(x, two); s = ReduceSum<keepdims=0>(p, axes); a = Add(s, epsilon); r = Sqrt(a); y = Div(x, r)"
    show("NormalizeL2 ignores keepdims", l2, x=f32([[3, 4], [6, 8]]), two=f32(2), axes=i64([1]), epsilon=f32(1e-6))
    between = """q = QuantizeLinear(x, step, zero); d = DequantizeLinear(q, step, zero); l = {};
        r = QuantizeLinear(l, step, zero); y = DequantizeLinear(r, step, zero)"""
    steps = {"x": np.full((1, 2, 2, 2), 3, f32), "step": f32(0.75), "zero": u8(128)}
    show("a quantized sum miscounts the offset", between.format("ReduceSum(d, axes)"), **steps, axes=i64([3]))
    pads = {"pads": i64([0, 0, 1, 0, 0, 0, 0, 0]), "value": f32(0)}
    show("a quantized Pad has the wrong value", between.format("Pad(d, pads, value)"), **steps, **pads)
    show("RMSNorm loses an axis", RMS_NORM, **NORM | {"scale": f32([[[[2, 3]]]])})
    show("a Cast to Float16 is dropped", "h = Cast<to=10>(x); y = Cast<to=1>(h)", x=f32([2049]))
    whole = "y = LayerNormalization<axis=1>(x, scale, bias)"
    show("LayerNormalization with a scale that broadcasts", whole, **NORM)


def run_openvino(model, fed):
    import openvino

    core = openvino.Core()
    compiled = core.compile_model(
        core.read_model(model.SerializeToString()), "CPU", {"INFERENCE_PRECISION_HINT": "f32"}
    )
    results = compiled(fed)
    return [results[each.name] for each in model.graph.output]


if __name__ == "__main__":
    runtimes = {
        "onnxruntime": (onnxruntime_bugs, run_onnxruntime),
        "mnn": (mnn_bugs, run_mnn),
        "openvino": (openvino_bugs, run_openvino),
    }
    if len(sys.argv) != 2 or sys.argv[1] not in runtimes:
        sys.exit(__doc__)
    bugs, run = runtimes[sys.argv[1]]
    bugs(lambda *words, **tensors: show(run, *words, **tensors))
