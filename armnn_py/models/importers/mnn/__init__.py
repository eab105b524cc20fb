"""MNN's format, float only. The file is read directly, so MNN need not be installed."""

from functools import partial

from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Graph, Tensor
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.models.graph import DeclaredShape, GraphBuilder, unused_name
from armnn_py.models.importers import by_distinct_names
from armnn_py.models.importers.flatbuffer import Table
from armnn_py.models.importers.gaps import Gaps, Source, Step
from armnn_py.models.importers.lowering import translating
from armnn_py.models.importers.mnn import along_axes, elementwise, pooling, rearranging, resize, shapes, weighted
from armnn_py.models.importers.mnn.kinds import kind_of
from armnn_py.models.importers.mnn.operator import Format, Operator, Translation, Value, data_type, refuse_if

TRANSLATIONS: dict[str, Translation] = {
    kind: translation
    for module in (along_axes, elementwise, pooling, rearranging, resize, shapes, weighted)
    for kind, translation in module.TRANSLATIONS.items()
}
_READS, _WRITES = 0, 4  # an operator's lists of tensor indices


def load(content: bytes, builder: GraphBuilder, gaps: Gaps) -> Graph:
    net = Table.root(content)
    net.text(0)  # unused, but it comes last in the file, so reading it notices a cut
    operators, names = [(kind_of(table), table) for table in net.tables(3)], net.texts(7)
    if not (operators and names):
        raise InvalidArgumentError("is not a .mnn model: it has no operators or no tensors")
    refuse_if(any(description.has(4) for description in net.tables(1)), "a quantized model")

    values = _inputs(builder, [table for kind, table in operators if kind == "Input"], names)

    def translate(kind: str, name: str, table: Table) -> None:
        op = Operator(builder, name, table, [values[index] for index in table.integers(_READS)])
        values.update(zip(table.integers(_WRITES), _results(TRANSLATIONS[kind], op), strict=True))

    def step(kind: str, table: Table) -> Step:
        writes = table.integers(_WRITES)
        name = table.text(3) or (writes and names[writes[0]]) or kind
        translation = partial(translate, kind, name, table) if kind in TRANSLATIONS else None
        return Step(kind, name, table.integers(_READS), writes, translation)

    # MNN loads the constants first, wherever they are listed.
    steps = [step(*each) for each in sorted(operators, key=lambda each: each[0] != "Const") if each[0] != "Input"]
    indices = {name: index for index, name in enumerate(names)}
    unread = {index for each in steps for index in each.writes}.union(values).difference(
        *(each.reads for each in steps)
    )
    outputs = [indices[name] for name in net.texts(4)] or sorted(unread)
    return gaps.translate(steps, _Source(values), by_distinct_names(outputs, names.__getitem__))


class _Source(Source):
    """The file holds no shapes of results, so nothing stands in for those of a gap."""

    def __init__(self, values: dict[int, Value]) -> None:
        self._values = values

    def tensor(self, key: int) -> Tensor:
        if (tensor := self._values[key].tensor) is None:
            raise InvalidArgumentError("it is empty")
        return tensor


def _inputs(builder: GraphBuilder, tables: list[Table], names: list[str]) -> dict[int, Value]:
    declared: dict[str, tuple[DeclaredShape, TensorInfo]] = {}
    formats: dict[int, Format] = {}
    for table in tables:
        (index,), options = table.integers(_WRITES), table.table(2)
        with translating("Input", name := unused_name(names[index], declared)):
            shape = tuple(extent if extent > 0 else None for extent in options.integers(0))
            declared[name] = shape, TensorInfo((), data_type(options.integer(1, 1)))
        formats[index] = Format(options.byte(2, Format.NC4HW4))
    tensors = builder.add_inputs(declared).values()
    return {index: Value(tensor, formats[index]) for index, tensor in zip(formats, tensors, strict=True)}


def _results(translation: Translation, op: Operator) -> list[Value]:
    if isinstance(made := translation(op), Value):
        results = [made]
    else:
        results = [Value(each, op.inputs[0].format) for each in ([made] if isinstance(made, Tensor) else made)]
    refuse_if(len(results) != op.output_count, f"the form with {op.output_count} outputs")
    return results
