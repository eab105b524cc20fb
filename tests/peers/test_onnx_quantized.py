import pytest
from onnx_quantized_forms import IN_INTEGERS, ON_SCALED_WEIGHTS, QUANTIZED

import armnn_py as ann
from armnn_py.layers.block_scales import is_scaled
from armnn_py.models.forms import in_later_forms


@pytest.mark.parametrize("model", QUANTIZED, ids=lambda model: model.proto.graph.node[0].op_type + "-")
def test_each_quantized_form_agrees_with_onnx_runtime(model, tmp_path):
    model.assert_agrees(model.load(tmp_path))


@pytest.mark.parametrize("layer_type", IN_INTEGERS)
def test_a_quantized_product_is_a_quantized_layer(layer_type, tmp_path):
    for model in IN_INTEGERS[layer_type]:
        nodes = model.load(tmp_path).nodes
        assert layer_type in [node.descriptor.layer_type for node in nodes]
        assert not any(each.is_float for node in nodes for each in node.info.data_types)


def test_low_bit_weights_reach_only_a_backend_with_block_scales(tmp_path):
    for model in ON_SCALED_WEIGHTS:
        graph = model.load(tmp_path)
        assert not any(node.descriptor._features(node.info) for node in graph.nodes)
        assert is_scaled(in_later_forms(graph, ann.create_factory("CpuRef")).nodes[0].descriptor)
