"""Writes tiny.tflite, a small convolutional network with seeded weights. It needs the litert extra."""

from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

random = np.random.default_rng(0)
main = schema.SubGraphT(tensors=[], operators=[])
model = schema.ModelT(version=3, operatorCodes=[], subgraphs=[main], buffers=[schema.BufferT()])


def tensor(name, shape, buffer=0):
    main.tensors.append(schema.TensorT(name=name, shape=shape, type=schema.TensorType.FLOAT32, buffer=buffer))
    return len(main.tensors) - 1


def weights(*shape):
    model.buffers.append(schema.BufferT(data=random.uniform(-0.4, 0.4, shape).astype("<f4").ravel().view(np.uint8)))
    return tensor(f"weights{len(model.buffers)}", shape, len(model.buffers) - 1)


def layer(name, shape, operator, inputs, table, **options):
    code = getattr(schema.BuiltinOperator, operator)
    node = schema.OperatorT(opcodeIndex=len(model.operatorCodes), inputs=inputs, outputs=[tensor(name, shape)])
    node.builtinOptionsType = getattr(schema.BuiltinOptions, table)
    node.builtinOptions = getattr(schema, f"{table}T")(**options)
    model.operatorCodes.append(schema.OperatorCodeT(builtinCode=code, deprecatedBuiltinCode=code))
    main.operators.append(node)
    return node.outputs[0]


SAME = {"padding": schema.Padding.SAME, "strideH": 1, "strideW": 1}
HALVING = {"padding": schema.Padding.SAME, "strideH": 2, "strideW": 2, "filterHeight": 3, "filterWidth": 3}
RELU = {"fusedActivationFunction": schema.ActivationFunctionType.RELU}
WIDE = (1, 16, 16, 8)

image = tensor("image", (1, 16, 16, 3))
stem = layer("stem", WIDE, "CONV_2D", [image, weights(8, 3, 3, 3), weights(8)], "Conv2DOptions", **SAME, **RELU)
inputs = [stem, weights(1, 3, 3, 8), weights(8)]
branch = layer("branch", WIDE, "DEPTHWISE_CONV_2D", inputs, "DepthwiseConv2DOptions", **SAME, depthMultiplier=1)
x = layer("residual", WIDE, "ADD", [stem, branch], "AddOptions")
x = layer("max_pool", (1, 8, 8, 8), "MAX_POOL_2D", [x], "Pool2DOptions", **HALVING)
x = layer("average_pool", (1, 4, 4, 8), "AVERAGE_POOL_2D", [x], "Pool2DOptions", **HALVING)
x = layer("logits", (1, 4), "FULLY_CONNECTED", [x, weights(4, 128), weights(4)], "FullyConnectedOptions")
main.inputs, main.outputs = [image], [layer("classes", (1, 4), "SOFTMAX", [x], "SoftmaxOptions", beta=1.0)]

builder = flatbuffers.Builder()
builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
Path(__file__).with_name("tiny.tflite").write_bytes(builder.Output())
