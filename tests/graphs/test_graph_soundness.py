"""Every correct way to run a graph lies in its range."""

from dataclasses import replace

import numpy as np

import armnn_py as ann
from armnn_py.core.graph import constant
from armnn_py.layer_tests import default_cases
from armnn_py.reference import evaluate
from armnn_py.specimens.float32 import Float32Backend

CONVENTIONS = [
    ann.Conventions(),
    ann.Conventions(flush_subnormals=True, fixed_point_requantization=True, nan_in_max="Ignore", operands="TFloat32"),
    ann.Conventions(integer_rules="TFLite", rounds_each_step=True, convolution="Winograd"),
    ann.Conventions(integer_rules="TOSA", accumulator="Float16", approximate_activations=True, cast_saturates=False),
]


class AtTheEdges(ann.ArrayWorkloadFactory):
    """Gives either end of each layer's own range."""

    features = ann.ALL_FEATURES

    def __init__(self, conventions, share_of_high_ends):
        super().__init__()
        self.conventions, self.share, self.random = conventions, share_of_high_ends, np.random.default_rng(0)

    def run(self, descriptor, inputs, info):
        ends = list(map(self.an_end, evaluate(descriptor, inputs, info, self.conventions)))
        if getattr(descriptor, "pool_type", "") == "L2" and info.data_types[0].is_float:
            return [np.abs(*ends)]  # where squares underflow its range reaches below 0, which no root does
        return ends

    def an_end(self, expected):
        accepted = expected.accepted
        end = np.where(self.random.random(accepted.low.shape) < self.share, accepted.high, accepted.low)
        return np.where(accepted.unspecified, expected.value, end)


def assert_chains_pass(case, conventions, shares=(0, 0.5, 1)):
    expected, inputs = case.expectations(conventions), case.inputs[: len(case.graph.inputs)]
    runs = [ann.run_graph(AtTheEdges(conventions, share), case.graph, inputs) for share in shares]
    for outputs in [each.value for each in expected], *runs:
        for each, output in zip(expected, outputs, strict=True):
            wrong, low, high = ~each.accepted.contains(output), each.accepted.low, each.accepted.high
            assert not wrong.any(), f"{case.name}: {output[wrong][0]} is not from {low[wrong][0]} to {high[wrong][0]}"


def in_doubt(case, conventions):
    """The layer as a graph, in which its inputs come from a rough division, or from quantizing ties."""
    nodes, operands = [], []
    for index, (info, array) in enumerate(zip(case.info.input_infos, case.inputs, strict=True)):
        operands.append(ann.Tensor(info))
        if info.data_type.is_float and info.data_type.bits > 8:
            one = constant(np.array(1.01, array.dtype))
            descriptor, sources = ann.DivisionDescriptor(), (ann.Tensor(info, array), one)
        elif info.data_type.is_quantized and info.data_type.bits > 4:
            steps = array.astype(float) - info.offset + 0.5 * (np.arange(array.size).reshape(array.shape) % 5 == 0)
            descriptor, sources = ann.QuantizeDescriptor(), (constant(np.float32(steps * info.scale_array)),)
        else:
            operands[-1] = ann.Tensor(info, array)
            continue
        nodes.append(ann.Node(f"doubt{index}", descriptor, sources, (operands[-1],)))
    outputs = tuple(map(ann.Tensor, case.info.output_infos))
    nodes.append(ann.Node("layer", case.descriptor, tuple(operands), outputs))
    graph = ann.Graph({}, {f"y{index}": each for index, each in enumerate(outputs)}, tuple(nodes))
    rough = conventions.where(layers="Division", accumulator="BFloat16").where(
        layers="Quantize", quantize_ties="Either"
    )
    return ann.Case.of_graph(case.name, graph, []), rough


def test_a_layer_carries_the_doubt_of_its_inputs(each_layer):
    cases = default_cases(each_layer, features=ann.ALL_FEATURES, max_bytes="8kB")
    for index, case in enumerate(cases[:: len(cases) // 6 + 1]):
        assert_chains_pass(*in_doubt(case, CONVENTIONS[index % len(CONVENTIONS)]), shares=[0.5])


def kept_in_float32(graph):
    """Every Float16 tensor but those that a Cast makes, and the outputs, which the caller rounds."""

    def widened(tensor):
        if tensor not in tensors and tensor.info.data_type is ann.DataType.Float16:
            data = None if tensor.data is None else tensor.data.astype(np.float32)
            tensors[tensor] = ann.Tensor(replace(tensor.info, data_type="Float32"), data)
        return tensors.setdefault(tensor, tensor)

    tensors, nodes = {}, []
    for node in graph.nodes:
        inputs, outputs = (tuple(map(widened, side)) for side in (node.inputs, node.outputs))
        if node.descriptor.layer_type == "Cast":
            nodes.append(replace(node, name=f"{node.name} as written", inputs=inputs))
            inputs = node.outputs
        if inputs != outputs:
            nodes.append(replace(node, inputs=inputs, outputs=outputs))
    inputs, outputs = ({name: widened(each) for name, each in side.items()} for side in (graph.inputs, graph.outputs))
    return ann.Graph(inputs, outputs, tuple(nodes))


def test_the_suites_graphs_admit_any_chain_of_right_layers():
    for index, case in enumerate(default_cases("Graph", features=ann.ALL_FEATURES)[::23]):
        assert_chains_pass(case, CONVENTIONS[index % len(CONVENTIONS)])


def test_the_suites_graphs_admit_intermediates_in_float32():
    cases = [case for case in default_cases("Graph", features=ann.ALL_FEATURES) if "-Float16-" in case.name]
    assert cases
    for case in cases[::3]:
        graph = kept_in_float32(case.graph)
        inputs = [
            x.astype(each.info.data_type.dtype) for each, x in zip(graph.inputs.values(), case.inputs, strict=False)
        ]
        outputs = ann.run_graph(Float32Backend(), graph, inputs)
        for each, output in zip(case.expectations(Float32Backend.conventions), outputs, strict=True):
            assert each.accepted.contains(output.astype(each.accepted.low.dtype)).all(), case.name
