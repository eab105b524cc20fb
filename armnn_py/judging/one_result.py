"""Judges an output that the caller computed from their own inputs, with no backend."""

import warnings
from typing import Any

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.frameworks import to_numpy
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.executing.execution import Execution
from armnn_py.judging.case import Case
from armnn_py.judging.comparison import Tolerance
from armnn_py.judging.result import LayerTestResult
from armnn_py.judging.runner import judge
from armnn_py.reference.expectation import ordinal

# int8 stores two types. The asymmetric one is that of data, and with an offset of 0 the two mean the same.
_TYPE_OF = {each.dtype: each for each in DataType if each is not DataType.QSymmS8}
_NAME = "assert_correct"
_Tensor = tuple[Array, TensorInfo]


def assert_correct(actual: Any, descriptor: Descriptor, *inputs: Any, conventions: Conventions | None = None) -> None:
    """Raise AssertionError unless `actual` is what this layer may give for these inputs. Warn if they are too weak.

    Each array is NumPy's, PyTorch's or JAX's, on any device. For a layer with several outputs, `actual` is a list.
    A quantized tensor is a pair of its stored values and its TensorInfo.
    """
    __tracebackhide__ = True
    if not isinstance(descriptor, Descriptor):
        example = "such as ann.SoftmaxDescriptor()"
        raise InvalidArgumentError(f"the second argument must be a descriptor, {example}, not {descriptor!r:.80}")
    if not isinstance(conventions, Conventions | None):
        raise InvalidArgumentError(f"conventions must be a Conventions, not {conventions!r:.80}")
    results = actual if isinstance(actual, list | tuple) and not _is_pair(actual) else [actual]
    outputs = [_tensor(f"output {index}", each, narrows=True) for index, each in enumerate(results)]
    sources = [_tensor(f"input {index}", each) for index, each in enumerate(inputs)]
    conventions = conventions or Conventions()
    if _fault(descriptor, sources, outputs) and {each.data_type for _, each in outputs} == {DataType.Float32}:
        widened = list(map(_in_float32, sources))
        if not _fault(descriptor, widened, outputs):
            sources, conventions = widened, _with_operands_of(sources, conventions)
    if fault := _fault(descriptor, sources, outputs):
        is_of_result = str(fault).partition(": ")[2].startswith("outputs")  # a wrong shape or type is a wrong result
        raise AssertionError(f"{_NAME}: {fault}") if is_of_result else fault

    case = Case(str(descriptor.layer_type), descriptor, _info(sources, outputs), [array for array, _ in sources])
    result = judge(case, Execution([tuple(array for array, _ in outputs)]), _NAME, conventions, Tolerance.strict)
    result.assert_passed()
    if weakness := _weakness(result):
        warnings.warn(f"{_NAME}: this data is too weak to judge {case.layer_type}: {weakness}", stacklevel=2)


def _info(sources: list[_Tensor], outputs: list[_Tensor]) -> WorkloadInfo:
    return WorkloadInfo(tuple(each for _, each in sources), tuple(each for _, each in outputs))


def _fault(descriptor: Descriptor, sources: list[_Tensor], outputs: list[_Tensor]) -> InvalidArgumentError | None:
    try:
        descriptor.validate(_info(sources, outputs))
    except InvalidArgumentError as error:
        return error.with_traceback(None)
    return None


def _in_float32(tensor: _Tensor) -> _Tensor:
    array, info = tensor
    return (array.astype(np.float32), TensorInfo(info.shape, DataType.Float32)) if info.data_type.is_float else tensor


def _with_operands_of(sources: list[_Tensor], conventions: Conventions) -> Conventions:
    """A kernel on 16-bit inputs multiplies in that type, whatever its result's. The inputs lose nothing by that."""
    match list({each.data_type for _, each in sources if each.data_type.is_float}):
        case [DataType.Float16 | DataType.BFloat16 as half]:
            return conventions.where(operands=str(half))
    return conventions


def _is_pair(given: Any) -> bool:
    return isinstance(given, list | tuple) and len(given) == 2 and isinstance(given[1], TensorInfo)


def _tensor(name: str, given: Any, narrows: bool = False) -> _Tensor:
    if _is_pair(given):
        if misfit := given[1].misfit(array := to_numpy(given[0])):
            raise InvalidArgumentError(f"{name} {misfit}")
        return array, given[1]
    if getattr(given, "is_quantized", False):
        raise InvalidArgumentError(f"{name} is quantized, so give it as a pair with its TensorInfo")
    array = to_numpy(given)
    if narrows and array.dtype == np.float64:  # NumPy widens a result as soon as it meets np.sqrt(64)
        with np.errstate(over="ignore"):
            array = array.astype(np.float32)
    if array.dtype not in _TYPE_OF:
        advice = "; convert it to float32 before the kernel gets it" * (array.dtype == np.float64)
        raise InvalidArgumentError(f"{name} is {type(given).__name__} of {array.dtype}, which no layer takes{advice}")
    try:
        return np.asarray(array, order="C"), TensorInfo(array.shape, _TYPE_OF[array.dtype])
    except InvalidArgumentError as error:
        raise InvalidArgumentError(f"{name}: {error}") from None


def _weakness(result: LayerTestResult) -> str | None:
    """A plainly wrong first output that would have passed too."""
    comparison, sources = result.comparisons[0], result.case.inputs
    actual, accepted = comparison.actual, comparison.expected.accepted
    if 2 * comparison.unspecified_count > actual.size:
        return f"any value would pass in {comparison.unspecified_count} of the {actual.size} elements"
    if result.zeros_would_pass:
        return "an output of zeros would pass"
    zero = np.full(actual.shape, result.case.info.output_infos[0].offset).astype(actual.dtype)
    nonzero = (comparison.expected.value != zero) & ~accepted.unspecified
    if 2 * (blunt := np.count_nonzero(accepted.contains(zero) & nonzero)) > np.count_nonzero(nonzero):
        return f"zero would pass in {blunt} of the {np.count_nonzero(nonzero)} elements that are not zero"
    if (
        actual.size > 1
        and accepted.contains(np.full_like(actual, accepted.low.flat[ordinal(accepted.low).argmax()])).all()
    ):
        return "one value would pass in every element, so a wrong index cannot show"
    if sources and (sources[0].shape, sources[0].dtype) == (actual.shape, actual.dtype):
        return "a copy of the first input would pass" if accepted.contains(sources[0]).all() else None
    return None
