"""The bugs in whole graphs of docs/runtimes/litert.md, shown with LiteRT alone."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from tflite_models import floats, integers, show, tensor


def run(kernels, steps, **tensors):
    """Each step is an operator, its inputs and its output. The input is x. Gives the output y, of y and z."""
    names, buffers = list(tensors), [schema.BufferT()]
    for written, values, constant in tensors.values():
        if constant:
            written.buffer = len(buffers)
            buffers.append(schema.BufferT(data=values.reshape(-1).view(np.uint8)))
    codes, nodes = [], []
    for operator, *inputs, output in map(str.split, steps):
        nodes.append(schema.OperatorT(len(codes), list(map(names.index, inputs)), [names.index(output)]))
        number = getattr(schema.BuiltinOperator, operator)
        codes.append(schema.OperatorCodeT(builtinCode=number, deprecatedBuiltinCode=number))
    x, y, z = map(names.index, "xyz")
    graph = schema.SubGraphT([each[0] for each in tensors.values()], [x], [y, z], nodes)
    builder = flatbuffers.Builder()
    model = schema.ModelT(version=3, operatorCodes=codes, subgraphs=[graph], buffers=buffers)
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    interpreter = Interpreter(model_content=bytes(builder.Output()), experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    interpreter.set_tensor(x, tensors["x"][1])
    interpreter.invoke()
    return interpreter.get_tensor(y).ravel()[0]


# b is made in place, and then so is m, although b is still needed.
steps = ["ADD x x a", "ADD a ten b", "RESHAPE b shape view", "MUL view ten m", "NEG m z", "NEG b y"]
squares = {name: floats(np.ones((2, 2))) for name in ("x", "a", "b", "y")}
rows = {name: floats(np.ones(4)) for name in ("view", "m", "z")}
constants = {"ten": floats(10, constant=True), "shape": integers([4])}
returned = run(OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES, steps, **squares, **rows, **constants)
show("builtin: a reshaped tensor is overwritten in place", [-12], returned)

rows = {name: floats(np.ones(4)) for name in "xyz"}
weights = tensor("int8", [3] * 4, 1.0, constant=True)
returned = run(OpResolverType.BUILTIN, ["DEQUANTIZE weights y", "ADD x y z"], weights=weights, **rows)
show("XNNPACK: a dequantized constant that is an output is never written", [3], returned)
