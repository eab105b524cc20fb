"""TensorFlow Lite's format, float and quantized."""

from typing import Any

import tflite

from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Graph, Tensor
from armnn_py.models.graph import GraphBuilder, unused_name
from armnn_py.models.importers import by_distinct_names, require_operators
from armnn_py.models.importers.lowering import translating
from armnn_py.models.importers.tflite.operator import Operator, Tensors, listed
from armnn_py.models.importers.tflite.translations import TRANSLATIONS


def load(content: bytes, builder: GraphBuilder) -> Graph:
    if content[4:8] != b"TFL3":
        raise InvalidArgumentError("is not a .tflite model: it lacks the mark TFL3")
    model = tflite.Model.GetRootAs(content)
    main, kinds = model.Subgraphs(0), list(map(_operator_name, listed(model, "OperatorCodes")))
    operators = [(kinds[table.OpcodeIndex()], table) for table in listed(main, "Operators")]
    require_operators((kind for kind, _ in operators), TRANSLATIONS)

    tensors = Tensors(content, listed(main, "Tensors"), listed(model, "Buffers"))
    inputs, outputs = (by_distinct_names(listed(main, side), tensors.name) for side in ("Inputs", "Outputs"))
    declared = {name: (tensors.declared_shape(index), tensors.info(index)) for name, index in inputs.items()}
    tensors.computed.update(zip(inputs.values(), builder.add_inputs(declared).values(), strict=True))
    for kind, table in operators:
        operator = Operator.of(builder, table, tensors)
        with translating(kind, operator.name):
            made = TRANSLATIONS[kind](operator)
        tensors.computed.update(zip(operator.outputs, [made] if isinstance(made, Tensor) else made, strict=True))
    return builder.finish({name: tensors[index] for name, index in outputs.items()})


def _operator_name(code: Any) -> str:
    number, custom = code.BuiltinCode(), (code.CustomCode() or b"").decode(errors="replace")
    return custom or tflite.BUILTIN_OPCODE2NAME.get(number, f"builtin {number}")
