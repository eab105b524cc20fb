"""A few small cases of a layer that a backend gets right, on which its buffers and its state can be checked."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from enum import Enum
from functools import cached_property
from hashlib import sha256
from itertools import chain

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.errors import BackendError, InvalidArgumentError
from armnn_py.core.factory import WorkloadFactory
from armnn_py.core.features import lacking
from armnn_py.executing.execution import Execution
from armnn_py.executing.worker import portable
from armnn_py.judging.case import Case
from armnn_py.judging.comparison import Tolerance
from armnn_py.judging.description import describe_case, indented
from armnn_py.judging.diagnosis.evidence import EXPLAINS
from armnn_py.judging.record import Mismatch
from armnn_py.judging.result import LayerTestResult
from armnn_py.judging.runner import judge, run_case

_FOR_EACH_KERNEL = 3  # since a backend may decline some
_MOST_BYTES = 2**14
_MOST_ERRORS = 2  # each may cost a new worker, or a whole time limit


def kernel_of(case: Case) -> tuple[Hashable, ...]:
    """Its types, algorithm, layout and features."""
    choices = [value for value in vars(case.descriptor).values() if isinstance(value, Enum)]
    return *case.info.data_types, *choices[:1], getattr(case.descriptor, "data_layout", None), case.features


def first_of_each_kernel(cases: Iterable[Case]) -> list[Case]:
    """The first that is of modest size."""
    samples: dict[Hashable, Case] = {}
    for case in cases:
        if 8 <= max(case.info.input_infos[0].num_elements, case.info.output_infos[0].num_elements) <= 2048:
            samples.setdefault(kernel_of(case), case)
    return list(samples.values())


def every_sample(cases: Sequence[Case]) -> list[Case]:
    """Those on which the contract's checks may run, and those that set their order. No others bear on the checks."""
    firsts = [found[0] for found in _small_by_kernel(cases).values()]
    return [*first_of_each_kernel(cases), *firsts, *chain(*Samples(lambda: cases)._by_kernel.values())]


def _small_by_kernel(cases: Iterable[Case]) -> dict[Hashable, list[Case]]:
    found: dict[Hashable, list[Case]] = defaultdict(list)
    for case in cases:
        if case.info.num_bytes <= _MOST_BYTES:
            found[kernel_of(case)].append(case)
    return found


def _fitness(case: Case) -> tuple[int, ...]:
    """The best has axes enough to be transposed, elements enough to fill a vector, and every optional input."""
    sources = case.info.input_infos
    long_axes = [sum(extent > 1 for extent in each.shape) for each in sources]
    is_long = max(sources[0].num_elements, case.info.output_infos[0].num_elements) >= 48
    return min(long_axes[0], 2), is_long, min(len(sources), 3), min(sum(long_axes[1:]), 2), min(long_axes[0], 3)


class Samples:
    """A layer's clauses share one, so that no backend is asked about a case twice."""

    def __init__(self, cases: Callable[[], Iterable[Case]]) -> None:
        self._cases = cases
        self._verdicts: defaultdict[str, dict[Case, bool]] = defaultdict(dict)
        self._errors: defaultdict[str, int] = defaultdict(int)

    @cached_property
    def _by_kernel(self) -> dict[Hashable, list[Case]]:
        found = _small_by_kernel(self._cases())
        return {key: sorted(cases, key=_fitness, reverse=True)[:_FOR_EACH_KERNEL] for key, cases in found.items()}

    def candidates(self, factory: WorkloadFactory, seed: str = "") -> Iterator[Case]:
        """Each kernel's best, and then each one's next best. With a seed, the kernels are shuffled."""
        kernels = list(self._by_kernel.values())
        if seed:
            kernels.sort(key=lambda cases: sha256(f"{seed} {cases[0].name}".encode()).digest())
        for rank in range(_FOR_EACH_KERNEL):
            for case in (cases[rank] for cases in kernels if rank < len(cases)):
                if self._errors[factory.backend_id] >= _MOST_ERRORS:
                    return
                if self._verdicts[factory.backend_id].get(case, True) and not lacking(case.features, factory.features):
                    yield case

    def neighbours(self, case: Case) -> list[Case]:
        """The others of its kernel."""
        return [each for each in self._by_kernel[kernel_of(case)] if each is not case]

    def is_right(self, factory: WorkloadFactory, case: Case) -> bool:
        verdicts = self._verdicts[factory.backend_id]
        if case not in verdicts:
            verdict = passes_alone(factory, case)
            verdicts[case] = bool(verdict)
            self._errors[factory.backend_id] += verdict is None
        return verdicts[case]


def passes_alone(factory: WorkloadFactory, case: Case) -> bool | None:
    """None for an error or a crash, which like a wrong value is for the layer's own cases to report."""
    try:
        return run_case(factory, case).passed
    except Exception:
        return None


def is_valid(case: Case, inputs: Sequence[Array]) -> bool:
    """Whether the case's layer can take these inputs. Some hold indices or extents, and not just any will do."""
    try:
        case.descriptor.validate_values(inputs, case.info)
    except InvalidArgumentError:
        return False
    return True


def judged(factory: WorkloadFactory, case: Case, execution: Execution) -> LayerTestResult:
    return judge(case, execution, factory.backend_id, factory.conventions, Tolerance.strict)


def failure(cause: str, case: Case, outcome: LayerTestResult | Exception, details: Sequence[str] = ()) -> Mismatch:
    """If the outcome is an error, this raises."""
    if isinstance(outcome, Exception):
        error, about = portable(outcome), describe_case(case, Conventions())
        lines = [f"{cause}: {error}", *getattr(error, "__notes__", ()), *indented(details), *about]
        raise BackendError("\n".join(lines)) from outcome
    headline, (_, *about) = f"{cause}: {outcome.headline}", outcome.message.splitlines()
    message = "\n".join([f"{outcome.backend_id}: {headline}", *indented(details), *about])
    return Mismatch(headline, message, [(cause, EXPLAINS)])
