from collections import defaultdict
from fnmatch import fnmatch

import pytest
from onnx_forms import TRANSLATED
from onnx_models import onnx
from onnx_node_tests import node_tests, outcome
from onnx_quantized_forms import QUANTIZED

from armnn_py.models.importers.onnx.dispatch import TRANSLATIONS
from armnn_py.models.importers.onnx.operator import kind_of

pytestmark = pytest.mark.skipif(onnx.__version__ != "1.24.0", reason="each release of onnx has other tests")

RIGHT = 1592
# docs/importers/onnx.md explains each.
WRONG = {
    "logsoftmax_small_log_probability_*_expanded": 6,
    "logsoftmax_small_log_probability_*_expanded_ver18": 6,
    "cast*_FLOAT*_to_INT4*": 6,
    "attention_4d_causal_fp16*": 2,
}


@pytest.fixture(scope="module")
def tests_by_verdict(tmp_path_factory):
    """A traceback in any of them is an error here."""
    folder, found = tmp_path_factory.mktemp("node_tests"), defaultdict(dict)
    for name, test in node_tests().items():
        found[outcome(test, folder).verdict][name] = test
    return found


def test_so_many_are_right(tests_by_verdict):
    assert len(tests_by_verdict["right"]) >= RIGHT


def test_each_wrong_one_is_explained(tests_by_verdict):
    wrong = list(tests_by_verdict["wrong"])
    assert [name for name in wrong if not any(fnmatch(name, pattern) for pattern in WRONG)] == []
    assert {pattern: sum(fnmatch(name, pattern) for name in wrong) for pattern in WRONG} == WRONG


def test_every_operator_is_right_in_one_of_them_or_has_a_form(tests_by_verdict):
    models = [each.model for each in tests_by_verdict["right"].values()]
    models += [each.proto for each in (*TRANSLATED, *QUANTIZED)]
    assert TRANSLATIONS.keys() - {kind_of(node) for model in models for node in model.graph.node} == set()
