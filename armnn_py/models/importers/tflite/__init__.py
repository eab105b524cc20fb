"""TensorFlow Lite's format, float and quantized."""

from functools import partial
from typing import Any

import tflite

from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Graph, Tensor
from armnn_py.models.graph import GraphBuilder, unused_name
from armnn_py.models.importers import by_distinct_names
from armnn_py.models.importers.gaps import Gaps, Step
from armnn_py.models.importers.tflite.operator import Operator
from armnn_py.models.importers.tflite.source import TfliteSource
from armnn_py.models.importers.tflite.tensors import Tensors, listed
from armnn_py.models.importers.tflite.translations import TRANSLATIONS


def load(content: bytes, builder: GraphBuilder, gaps: Gaps) -> Graph:
    if content[4:8] != b"TFL3":
        raise InvalidArgumentError("is not a .tflite model: it lacks the mark TFL3")
    model = tflite.Model.GetRootAs(content)
    main, kinds = model.Subgraphs(0), list(map(_operator_name, listed(model, "OperatorCodes")))
    tensors = Tensors(content, listed(main, "Tensors"), listed(model, "Buffers"))
    inputs, outputs = (by_distinct_names(listed(main, side), tensors.name) for side in ("Inputs", "Outputs"))
    declared = {name: (tensors.declared_shape(index), tensors.info(index)) for name, index in inputs.items()}
    tensors.computed.update(zip(inputs.values(), builder.add_inputs(declared).values(), strict=True))

    def translate(kind: str, table: Any) -> None:
        operator = Operator.of(builder, table, tensors)
        made = TRANSLATIONS[kind](operator)
        tensors.computed.update(zip(operator.outputs, [made] if isinstance(made, Tensor) else made, strict=True))

    def step(table: Any) -> Step:
        kind, writes = kinds[table.OpcodeIndex()], listed(table, "Outputs")
        reads, name = [index for index in listed(table, "Inputs") if index >= 0], next(map(tensors.name, writes), kind)
        return Step(kind, name, reads, writes, partial(translate, kind, table) if kind in TRANSLATIONS else None)

    source = TfliteSource(content, tensors, list(inputs.values()))
    return gaps.translate(map(step, listed(main, "Operators")), source, outputs)


def _operator_name(code: Any) -> str:
    number, custom = code.BuiltinCode(), (code.CustomCode() or b"").decode(errors="replace")
    return custom or tflite.BUILTIN_OPCODE2NAME.get(number, f"builtin {number}")
