"""Gives a backend a model's layers in the later forms that it takes, such as a convolution with its activation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.factory import WorkloadFactory
from armnn_py.core.features import feature_names, lacking
from armnn_py.core.graph import Graph, Int64Operator, Node, needed_nodes
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.executing.execution import prepare, refusal
from armnn_py.executing.isolation import call_on

# Each adds one thing to a layer. No backend has all that the other features bring, and a new layer needs no feature.
_NARROW_FEATURES = {"FusedClamp", "GroupedConvolution", "Signed64Indices"}


def in_later_forms(graph: Graph, factory: WorkloadFactory) -> Graph:
    """The layers whose work a later form takes over are dropped."""
    answers: dict[tuple[Descriptor, WorkloadInfo], bool] = {}

    def takes(node: Node, plain: Node) -> bool:
        if (key := (node.descriptor, node.info)) not in answers:
            answers[key] = _takes(factory, node, plain)
        return answers[key]

    def best_form(plain: Node) -> Sequence[Node]:
        forms: list[Sequence[Node]] = [[each] for each in plain._in_each_later_form()]
        if plain._int64 and plain._int64.steps and not lacking({Int64Operator.FEATURE}, factory.features):
            forms.append(plain._int64.steps)
        return next((form for form in forms if all(takes(node, plain) for node in form)), [plain])

    nodes = [node for plain in graph.nodes for node in best_form(plain)]
    return replace(graph, nodes=needed_nodes(nodes, graph.outputs.values()))


def _takes(factory: WorkloadFactory, node: Node, plain: Node) -> bool:
    needed = node.descriptor._features(node.info)
    if lacking(needed, factory.features):
        return False
    added = needed - plain.descriptor._features(plain.info)
    try:
        if call_on(factory, refusal, node.descriptor, node.info) is not None:
            return False
        if added and added <= _NARROW_FEATURES:
            return True
        return call_on(factory, _runs, node.descriptor, node.info, [each.data for each in node.inputs])
    except (Exception, SystemExit):
        # It fails again for the layer, and is reported there. But a backend from before features cannot know the form.
        return bool(feature_names(factory.features))


def _runs(
    factory: WorkloadFactory, descriptor: Descriptor, info: WorkloadInfo, constants: Sequence[Array | None]
) -> bool:
    """By default a backend says yes to every layer, and declines one only when it runs. So it gets a trial on zeros."""
    try:
        workload, queue = prepare(factory, descriptor, info)
        for handle, tensor, data in zip(queue.inputs, info.input_infos, constants, strict=True):
            handle.write(np.zeros(tensor.shape, tensor.data_type.dtype) if data is None else data.copy())
        workload.execute()
    except UnsupportedLayerError:
        return False
    return True
