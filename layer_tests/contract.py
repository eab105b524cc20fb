"""What any factory must do, whatever its kernels compute. Each check raises BackendError if it is not so."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from armnn_py.core.data_types import Array, DataType, bits_of
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import (
    BackendError,
    InvalidArgumentError,
    MemoryValidationError,
    UnsupportedLayerError,
    WrongOutputError,
)
from armnn_py.core.factory import WorkloadFactory
from armnn_py.core.features import lacking
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.core.workload import QueueDescriptor, Workload
from armnn_py.executing.execution import junk, prepare
from armnn_py.judging.case import Case
from armnn_py.judging.comparison import compared
from armnn_py.layer_tests.cases import own_invalid_layers
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.hard_values import aimed
from armnn_py.layer_tests.invalid import spoilt
from armnn_py.layer_tests.samples import is_valid

# A kernel that gives the wrong shape is for the layer's own cases to report, as is one with wrong values.
_NOT_THE_CONTRACTS_CONCERN = (UnsupportedLayerError, WrongOutputError)


def _require(condition: object, complaint: str) -> None:
    if not condition:
        raise BackendError(complaint)


def _identical(one: Array, other: Array) -> bool:
    return one.dtype == other.dtype and np.array_equal(bits_of(one), bits_of(other))


def _must_raise(expected: type[Exception], action: Callable[[], object], what: str) -> None:
    try:
        action()
    except expected:
        return
    except UnsupportedLayerError:
        raise
    except Exception as error:
        raise BackendError(f"{what} must raise {expected.__name__}, not {type(error).__name__}: {error}") from error
    raise BackendError(f"{what} must raise {expected.__name__}, but nothing was raised")


def handles_round_trip(factory: WorkloadFactory, data_type: DataType) -> None:
    for shape in ((), (1,), (3, 7), (2, 1, 3, 5, 17)):
        info = TensorInfo(shape, data_type)
        handles = [factory.create_tensor_handle(info) for _ in range(2)]
        words = Entropy(str(info)).words(2 * info.num_elements)
        contents = [part.reshape(shape) for part in np.split(aimed(data_type, data_type, words), 2)]
        for handle, content in zip(handles, contents, strict=True):
            handle.allocate()
            handle.write(given := np.array(content, order="F"))  # its order in memory must not matter
            given[...] = junk(info, 0)
        for handle, content in zip(handles, contents, strict=True):
            _require(
                _identical(read := handle.read(), content), f"a handle of {info} did not keep the bits written to it"
            )
            if read.flags.writeable:
                read[...] = junk(info, 1)
            _require(_identical(handle.read(), content), "read() must give a copy, not the handle's own memory")


def unallocated_handles_are_refused(factory: WorkloadFactory) -> None:
    info = TensorInfo((4,), DataType.Float32)
    handle = factory.create_tensor_handle(info)
    _must_raise(MemoryValidationError, handle.read, "reading a handle that is not allocated")
    _must_raise(MemoryValidationError, lambda: handle.write(junk(info, 0)), "writing a handle that is not allocated")


def _create(factory: WorkloadFactory, descriptor: Descriptor, info: WorkloadInfo) -> Workload:
    inputs, outputs = (
        tuple(map(factory.create_tensor_handle, infos)) for infos in (info.input_infos, info.output_infos)
    )
    return factory.create_workload(QueueDescriptor(descriptor, inputs, outputs), info)


def support_agrees_with_creation(factory: WorkloadFactory, cases: Sequence[Case]) -> None:
    for case in cases:
        claimed = bool(factory.is_layer_supported(case.descriptor, case.info))
        created = False
        with suppress(UnsupportedLayerError):
            _create(factory, case.descriptor, case.info)
            created = True
        deed = "accepts" if created else "refuses"
        _require(claimed == created, f"is_layer_supported says {claimed}, but create_workload {deed}\n{case.name}")


def invalid_layers_are_refused(factory: WorkloadFactory, cases: Sequence[Case]) -> None:
    case = _first_that_runs(factory, cases)
    for layer in spoilt(case):
        create = partial(_create, factory, layer.descriptor, layer.info)
        _must_raise(InvalidArgumentError, create, f"creating a workload with a wrong {layer.culprit}")
    for layer in own_invalid_layers(case.layer_type):
        if lacking(layer.descriptor._features(layer.info), factory.features):
            continue
        with suppress(UnsupportedLayerError):  # the backend may lack this one's type
            create = partial(_create, factory, layer.descriptor, layer.info)
            _must_raise(InvalidArgumentError, create, f"creating a workload with a wrong {layer.culprit}")


def unallocated_workloads_are_refused(factory: WorkloadFactory, cases: Sequence[Case]) -> None:
    case = _first_that_runs(factory, cases)
    _must_raise(
        MemoryValidationError, _create(factory, case.descriptor, case.info).execute, "executing on unallocated handles"
    )


def workloads_can_be_reused(factory: WorkloadFactory, cases: Sequence[Case]) -> None:
    """With new data, and while another workload lives, a workload must give what a fresh one gives."""
    checked = 0
    for case in cases:
        with suppress(*_NOT_THE_CONTRACTS_CONCERN):
            old, old_queue = prepare(factory, case.descriptor, case.info)
            _execute(old, old_queue, case.inputs)
            new_inputs = _rolled(case)
            fresh = _execute(*prepare(factory, case.descriptor, case.info), new_inputs)
            if _passes(factory, case, new_inputs, fresh):
                reused = _execute(old, old_queue, new_inputs)
                _require(
                    _passes(factory, case, new_inputs, reused),
                    f"a workload is wrong when reused with new data\n{case.name}",
                )
                checked += 1
    if not checked:
        raise UnsupportedLayerError("none of the layer's sample cases is supported and right")


def _rolled(case: Case) -> list[Array]:
    """Other valid inputs. Only the first changes, since a workload may take its weights to be constant."""
    inputs = [np.roll(case.inputs[0], 1), *case.inputs[1:]]
    return inputs if is_valid(case, inputs) else list(case.inputs)


def _passes(factory: WorkloadFactory, case: Case, inputs: Sequence[Array], outputs: Sequence[Array]) -> bool:
    expectations = Case(case.name, case.descriptor, case.info, inputs).expectations(factory.conventions)
    return not any(each.wrong_count for each in compared(outputs, expectations))


def _execute(workload: Workload, queue: QueueDescriptor, inputs: Sequence[Array]) -> list[Array]:
    for handle, array in zip(queue.inputs, inputs, strict=True):
        handle.write(array.copy())
    workload.execute()
    return [np.array(handle.read()) for handle in queue.outputs]


def _first_that_runs(factory: WorkloadFactory, cases: Sequence[Case]) -> Case:
    for case in cases:
        with suppress(*_NOT_THE_CONTRACTS_CONCERN):
            _execute(*prepare(factory, case.descriptor, case.info), case.inputs)
            return case
    raise UnsupportedLayerError("none of the layer's sample cases is supported")
