"""The bugs of docs/runtimes/litert.md, shown with LiteRT alone: python examples/findings/litert.py"""

import flatbuffers
import ml_dtypes  # noqa: F401 - gives NumPy the bfloat16 that LiteRT returns
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

BUILTIN, XNNPACK = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES, OpResolverType.BUILTIN
inf, nan = np.inf, np.nan


def tensor(kind, scale=None, offset=0):
    quantization = scale and schema.QuantizationParametersT(scale=[scale], zeroPoint=[offset])
    return schema.TensorT(type=getattr(schema.TensorType, kind), quantization=quantization)


def run(kernels, name, values, source, target, options=None):
    source.shape = target.shape = list(values.shape)  # the operator corrects the output's
    node = schema.OperatorT(inputs=[0], outputs=[1])
    if options:
        node.builtinOptionsType, node.builtinOptions = schema.BuiltinOptions.Pool2DOptions, options
    code = getattr(schema.BuiltinOperator, name)
    model = schema.ModelT(
        version=3,
        operatorCodes=[schema.OperatorCodeT(builtinCode=code, deprecatedBuiltinCode=code)],
        subgraphs=[schema.SubGraphT(tensors=[source, target], inputs=[0], outputs=[1], operators=[node])],
        buffers=[schema.BufferT()],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    interpreter = Interpreter(model_content=bytes(builder.Output()), experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, values)
    interpreter.invoke()
    return interpreter.get_tensor(1).ravel()


def pool(kernels, name, row):
    """One window over the whole row."""
    options = schema.Pool2DOptionsT(schema.Padding.VALID, strideW=1, strideH=1, filterWidth=len(row), filterHeight=1)
    return run(kernels, name, np.float32(row).reshape(1, 1, -1, 1), tensor("FLOAT32"), tensor("FLOAT32"), options)[0]


def show(bug, right, returned):
    returned = returned.item()
    is_right = any(np.array_equal(returned, each, equal_nan=True) for each in right)
    print(f"{'not seen' if is_right else 'BUG'}: {bug}: right {' or '.join(map(str, right))}, got {returned}")


result = run(BUILTIN, "CAST", np.int32([2**24 + 2**16 + 1]), tensor("INT32"), tensor("BFLOAT16"))
show("builtin CAST of 16842753 to bfloat16", [16908288], result[0])
result = run(BUILTIN, "QUANTIZE", np.float32([3e9]), tensor("FLOAT32"), tensor("INT8", 1))
show("builtin QUANTIZE of 3e9", [127], result[0])
result = run(BUILTIN, "QUANTIZE", np.float32([-3e9]), tensor("FLOAT32"), tensor("INT8", 1, -1))
show("builtin QUANTIZE of -3e9 with offset -1", [-128], result[0])
result = run(BUILTIN, "DEQUANTIZE", np.full(8, 254, np.uint8), tensor("UINT8", 0.1, 255), tensor("FLOAT32"))
show("builtin DEQUANTIZE of 254 with scale 0.1, offset 255", [np.float32(-0.1).item()], result[0])
for name in ("MAX_POOL_2D", "AVERAGE_POOL_2D", "L2_POOL_2D"):
    show(f"builtin {name} of [inf, 1]", [inf], pool(BUILTIN, name, [inf, 1]))

show("XNNPACK MAX_POOL_2D of [nan, 5]", [5, nan], pool(XNNPACK, "MAX_POOL_2D", [nan, 5]))
show("XNNPACK AVERAGE_POOL_2D of [nan, 1]", [nan], pool(XNNPACK, "AVERAGE_POOL_2D", [nan, 1]))
result = run(XNNPACK, "QUANTIZE", np.int8([120]), tensor("INT8", 0.5055), tensor("INT8", 1))
show("XNNPACK QUANTIZE of 120 from scale 0.5055 to 1", [61], result[0])
result = run(XNNPACK, "QUANTIZE", np.float16([3.876953125]), tensor("FLOAT16"), tensor("INT8", 0.0371))
show("XNNPACK QUANTIZE of float16 3.876953125 with scale 0.0371", [105], result[0])
result = run(XNNPACK, "DEQUANTIZE", np.int8([48]), tensor("INT8", 0.71), tensor("FLOAT16"))
show("XNNPACK DEQUANTIZE of 48 with scale 0.71 to float16", [34.09375], result[0])
