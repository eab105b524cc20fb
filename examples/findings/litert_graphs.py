"""The memory planner's bug of docs/runtimes/litert.md, shown with LiteRT alone."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

X, SHAPE, TEN, A, B, VIEW, M, Y1, Y2 = range(9)
STEPS = [
    ("ADD", [X, X], A),
    ("ADD", [A, TEN], B),  # in place
    ("RESHAPE", [B, SHAPE], VIEW),
    ("MUL", [VIEW, TEN], M),  # in place too, although B is still needed
    ("NEG", [M], Y1),
    ("NEG", [B], Y2),
]

shapes = [[2, 2], [1], [], [2, 2], [2, 2], [4], [4], [4], [2, 2]]
tensors = [schema.TensorT(shape=shape, type=schema.TensorType.FLOAT32) for shape in shapes]
tensors[SHAPE].type, tensors[SHAPE].buffer, tensors[TEN].buffer = schema.TensorType.INT32, 1, 2
buffers = [schema.BufferT(), *(schema.BufferT(data=each.view(np.uint8)) for each in (np.int32([4]), np.float32([10])))]
numbers = [getattr(schema.BuiltinOperator, name) for name, _, _ in STEPS]
codes = [schema.OperatorCodeT(builtinCode=number, deprecatedBuiltinCode=number) for number in numbers]
nodes = [schema.OperatorT(opcodeIndex=i, inputs=inputs, outputs=[out]) for i, (_, inputs, out) in enumerate(STEPS)]
graph = schema.SubGraphT(tensors=tensors, inputs=[X], outputs=[Y1, Y2], operators=nodes)
model = schema.ModelT(version=3, operatorCodes=codes, subgraphs=[graph], buffers=buffers)
builder = flatbuffers.Builder()
builder.Finish(model.Pack(builder), file_identifier=b"TFL3")

kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
interpreter = Interpreter(model_content=bytes(builder.Output()), experimental_op_resolver_type=kernels)
interpreter.allocate_tensors()
interpreter.set_tensor(X, np.ones((2, 2), np.float32))
interpreter.invoke()
got = interpreter.get_tensor(Y2)[0, 0]
print(f"{'not seen' if got == -12 else 'BUG'}: a reshaped tensor is overwritten in place: right -12.0, got {got}")
