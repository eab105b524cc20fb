"""An ArmNN-style layer conformance suite for inference backends.

The names here, and those of `armnn_py.layer_tests`, are the public interface: what is released stays.
They load on first use, because pytest imports this package in every run on a machine that has it.

PYTEST_DONT_REWRITE, since `armnn-py test` has imported it before pytest starts.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

_EXPORTS = {
    "backends.native.factory": ["NativeWorkloadFactory"],
    "backends.registry": ["create_factory", "register_backend"],
    "core.conventions": [
        "CastRounding",
        "Conventions",
        "ConvolutionAlgorithm",
        "IntegerRules",
        "NanInMax",
        "OperandPrecision",
        "QuantizeTies",
    ],
    "core.data_types": ["DataLayout", "DataType"],
    "core.descriptor": ["Descriptor"],
    "core.errors": [
        "ArmnnError",
        "BackendError",
        "BackendUnavailableError",
        "InvalidArgumentError",
        "MemoryValidationError",
        "UnsupportedLayerError",
    ],
    "core.features": ["ALL_FEATURES"],
    "core.factory": ["ArrayWorkloadFactory", "LayerSupport", "WorkloadFactory"],
    "core.graph": ["Graph", "Node", "Tensor"],
    "core.handles": ["MemoryManager", "TensorHandle", "TensorHandleFactory"],
    "core.layer_type": ["LayerType"],
    "core.tensor_info": ["TensorInfo", "WorkloadInfo"],
    "core.workload": ["QueueDescriptor", "Workload"],
    "files.case_files": ["load_cases", "save_cases"],
    "judging.case": ["Case"],
    "judging.one_result": ["assert_correct"],
    "judging.result": ["LayerTestResult"],
    "judging.runner": ["run_case"],
    "layers.registration": ["register_layer"],
    "models.executor": ["run_graph"],
    "models.importers": ["load_model"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}

if TYPE_CHECKING:
    from armnn_py.backends.native.factory import NativeWorkloadFactory
    from armnn_py.backends.registry import create_factory, register_backend
    from armnn_py.core.conventions import (
        CastRounding,
        Conventions,
        ConvolutionAlgorithm,
        IntegerRules,
        NanInMax,
        OperandPrecision,
        QuantizeTies,
    )
    from armnn_py.core.data_types import DataLayout, DataType
    from armnn_py.core.descriptor import Descriptor
    from armnn_py.core.errors import *
    from armnn_py.core.factory import ArrayWorkloadFactory, LayerSupport, WorkloadFactory
    from armnn_py.core.features import ALL_FEATURES
    from armnn_py.core.graph import Graph, Node, Tensor
    from armnn_py.core.handles import MemoryManager, TensorHandle, TensorHandleFactory
    from armnn_py.core.layer_type import LayerType
    from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
    from armnn_py.core.workload import QueueDescriptor, Workload
    from armnn_py.files.case_files import load_cases, save_cases
    from armnn_py.judging.case import Case
    from armnn_py.judging.one_result import assert_correct
    from armnn_py.judging.result import LayerTestResult
    from armnn_py.judging.runner import run_case
    from armnn_py.layers.activation import *
    from armnn_py.layers.attention import *
    from armnn_py.layers.binary import *
    from armnn_py.layers.block_scales import *
    from armnn_py.layers.blocks import *
    from armnn_py.layers.cast import *
    from armnn_py.layers.convolution import *
    from armnn_py.layers.copying import *
    from armnn_py.layers.cum_sum import *
    from armnn_py.layers.detection import *
    from armnn_py.layers.fused import *
    from armnn_py.layers.gated_activation import *
    from armnn_py.layers.group_normalization import *
    from armnn_py.layers.indexing import *
    from armnn_py.layers.joining import *
    from armnn_py.layers.layer_normalization import *
    from armnn_py.layers.lstm import *
    from armnn_py.layers.matmul import *
    from armnn_py.layers.normalization import *
    from armnn_py.layers.padding import *
    from armnn_py.layers.pooling import *
    from armnn_py.layers.quantize import *
    from armnn_py.layers.quantized_lstm import *
    from armnn_py.layers.reduce import *
    from armnn_py.layers.registration import register_layer
    from armnn_py.layers.resize import *
    from armnn_py.layers.rms_normalization import *
    from armnn_py.layers.rotary_embedding import *
    from armnn_py.layers.select import *
    from armnn_py.layers.shapes import *
    from armnn_py.layers.slicing import *
    from armnn_py.layers.softmax import *
    from armnn_py.layers.tiling import *
    from armnn_py.layers.top_k import *
    from armnn_py.layers.transpose import *
    from armnn_py.layers.unary import *
    from armnn_py.models.executor import run_graph
    from armnn_py.models.importers import load_model


def _layer_names() -> dict[str, Any]:
    return dict(import_module("armnn_py.layers").public_names())


def __dir__() -> list[str]:
    return sorted([*_MODULE_OF, *_layer_names()])


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return __dir__()
    if name in _MODULE_OF:
        globals()[name] = getattr(import_module(f"armnn_py.{_MODULE_OF[name]}"), name)
    elif name[:1].isupper():
        globals().update(_layer_names())
    if name not in globals():
        raise AttributeError(f"module 'armnn_py' has no attribute {name!r}")
    return globals()[name]
