"""Small generated TFLite models, with tensors of any type and quantization, and their outputs here and in LiteRT."""

from dataclasses import dataclass

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.models.executor import Executor

pytest.importorskip("ai_edge_litert")
import flatbuffers
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

RANDOM = np.random.default_rng(0)
_PACKED_BITS = {"INT2": 2, "INT4": 4, "UINT4": 4}


@dataclass(eq=False)
class T:
    """A tensor. With data it is a constant or, if it is fed, an input."""

    type: str
    shape: tuple
    data: np.ndarray | None = None
    scale: object = None
    offset: int = 0
    axis: int = 0
    is_fed: bool = False
    blocks: dict | None = None
    """BlockwiseQuantization's fields, where a tensor stands for its index."""

    def stored(self):
        if not (bits := _PACKED_BITS.get(self.type)):
            return np.ascontiguousarray(self.data).reshape(-1).view(np.uint8)
        return np.packbits(self.data.reshape(-1, 1) >> np.arange(bits) & 1, bitorder="little")


def const(values, type=None, *quantization, **more):
    data = np.asarray(values, None if type is None else "int8" if type in _PACKED_BITS else type.lower())
    return T(type or data.dtype.name.upper(), data.shape, data, *quantization, **more)


def fed(*arguments):
    return const(*arguments, is_fed=True)


def result(type, shape, *quantization):
    return T(type, shape, None, *quantization)


def floats(*shape):
    return RANDOM.uniform(-2, 2, shape).astype(np.float32)


def integers(limit, *shape):
    return RANDOM.integers(1 - limit, limit, shape)


def op(name, inputs, outputs, **table):
    """The keyword, if there is one, is the name of the options' table."""
    return name, inputs, outputs, table


class Model:
    """What no operator reads is an output."""

    def __init__(self, *operators):
        self.operators = operators
        read = [each for _, inputs, _, _ in operators for each in inputs if each]
        made = [each for _, _, outputs, _ in operators for each in outputs]
        scales = [part for each in read for part in (each.blocks or {}).values() if isinstance(part, T)]
        self.tensors = list(dict.fromkeys(read + made + scales))
        self.fed, self.outputs = [each for each in self.tensors if each.is_fed], [t for t in made if t not in read]
        self.inputs = [each.data for each in self.fed]

    def content(self):
        buffers, tables, nodes, codes = [schema.BufferT()], [], [], []
        for number, each in enumerate(self.tensors):
            tables.append(schema.TensorT(list(each.shape), getattr(schema.TensorType, each.type), name=f"t{number}"))
            tables[-1].quantization = self._quantization(each)
            if each.data is not None and not each.is_fed:
                tables[-1].buffer = len(buffers)
                buffers.append(schema.BufferT(each.stored()))
        for name, inputs, outputs, table in self.operators:
            nodes.append(node := schema.OperatorT(len(codes), self._indices(inputs), self._indices(outputs)))
            for kind, options in table.items():
                node.builtinOptionsType = getattr(schema.BuiltinOptions, kind)
                node.builtinOptions = getattr(schema, f"{kind}T")(**options)
            code = getattr(schema.BuiltinOperator, name)
            codes.append(schema.OperatorCodeT(deprecatedBuiltinCode=min(code, 127), builtinCode=code))
        main = schema.SubGraphT(tables, self._indices(self.fed), self._indices(self.outputs), nodes)
        builder = flatbuffers.Builder()
        builder.Finish(schema.ModelT(3, codes, [main], buffers=buffers).Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())

    def _indices(self, tensors):
        return [self.tensors.index(each) if each else -1 for each in tensors]

    def _quantization(self, tensor):
        if tensor.blocks:
            given = {name: self.tensors.index(x) if isinstance(x, T) else x for name, x in tensor.blocks.items()}
            details = schema.BlockwiseQuantizationT(**{"zeroPoints": -1, **given})
            return schema.QuantizationParametersT(detailsType=2, details=details, quantizedDimension=tensor.axis)
        if tensor.scale is None:
            return None
        scales = np.ravel(tensor.scale).tolist()
        offsets = np.broadcast_to(tensor.offset, len(scales)).tolist()
        return schema.QuantizationParametersT(scale=scales, zeroPoint=offsets, quantizedDimension=tensor.axis)

    def save(self, folder):
        (path := folder / "model.tflite").write_bytes(self.content())
        return path

    def load(self, folder):
        return ann.load_model(self.save(folder))

    def run(self, graph, backend="CpuRef"):
        return Executor(graph, ann.create_factory(backend)).run(self.inputs)

    def in_litert(self, resolver=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES):
        interpreter = Interpreter(model_content=self.content(), experimental_op_resolver_type=resolver)
        interpreter.allocate_tensors()
        for index, array in zip(self._indices(self.fed), self.inputs, strict=True):
            interpreter.set_tensor(index, array)
        interpreter.invoke()
        return list(map(interpreter.get_tensor, self._indices(self.outputs)))
