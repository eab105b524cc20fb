"""Our end of a worker's pipes. The worker answers in order, so several requests can be under way."""

import pickle
import time
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import IO, Any, cast

from armnn_py.core.errors import BackendError, ConnectionLostError
from armnn_py.executing import line_counts
from armnn_py.executing.messages import Message, capacity, receive
from armnn_py.executing.processes import Watchdog, kill, new_process, shut_down
from armnn_py.system.last_words import ending, silence
from armnn_py.system.worker_log import WorkerLog


@dataclass(eq=False)
class Request:
    worker: "Worker"
    timeout: float
    limits: int
    """How many times the timeout it may take."""
    room: int
    last_output: Callable[[], list[str]]
    outcome: tuple[bool, Any] | None = None
    """Whether it succeeded, and what it returned or raised."""

    @property
    def is_lost(self) -> bool:
        """Whether the worker has ended without coming to this one."""
        return self.outcome is None and not self.worker.stop.alive

    def wait(self) -> bool:
        """False if it is lost."""
        self.worker.catch_up(self)
        return not self.is_lost

    def answer(self) -> Any:
        """Raises what the backend raised, or BackendError if it crashed or hung in this request."""
        self.wait()
        self.worker.last_output = self.last_output
        assert self.outcome is not None, "a lost request must be sent again"
        succeeded, answer = self.outcome
        if not succeeded:
            raise answer
        return answer


class Worker:
    def __init__(self) -> None:
        self._process, printed = new_process()
        self._requests, self._answers = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        self._log, self._watchdog = WorkerLog(printed), Watchdog(self._process)
        self._unanswered: deque[Request] = deque()
        self._room_taken = 0
        self.stop = weakref.finalize(self, shut_down, self._process)
        self.last_output: Callable[[], list[str]] = list

    @cached_property
    def _capacity(self) -> int:
        """Not before the first answer, since the worker widens the pipe."""
        return capacity(self._requests)

    def has_room_for(self, size: int) -> bool:
        """A busy worker may be waiting for us to read, so we must never wait for it to read."""
        return self.stop.alive and (not self._unanswered or self._room_taken + size <= self._capacity)

    def send(self, message: Message, timeout: float, limits: int = 1) -> Request:
        self._unanswered.append(request := Request(self, timeout, limits, message.room, self._log.next_part()))
        self._room_taken += request.room
        with suppress(OSError):  # it has died, which reading will show
            self._in_time(request, lambda: message.send(self._requests))
        return request

    def catch_up(self, last: Request | None = None) -> None:
        """Reads the answers up to that of this request, or else all."""
        while self._unanswered and self.stop.alive and not (last and last.outcome):
            request = self._unanswered.popleft()
            self._room_taken -= request.room
            request.outcome = self._read_answer(request)

    def _read_answer(self, request: Request) -> tuple[bool, Any]:
        try:
            succeeded, answer, counts = self._in_time(request, lambda: receive(self._answers).content())
        except (EOFError, OSError, pickle.UnpicklingError):
            return False, self._death(request)
        line_counts.add(counts)
        # The answer may have come just as the time ran out. And a board may be slow to start again, which must not
        # come out of the next case's time.
        if self._watchdog.has_fired or isinstance(answer, ConnectionLostError):
            self.stop()
        if not succeeded:
            for line in request.last_output():
                answer.add_note(line)
        return succeeded, answer

    def _in_time(self, request: Request, wait: Callable[[], Any]) -> Any:
        """The time runs only while we wait, since the worker cannot hand over a large answer until then."""
        self._watchdog.deadline = time.monotonic() + request.timeout * request.limits
        try:
            return wait()
        except (EOFError, OSError, pickle.UnpicklingError):
            raise
        except BaseException:  # Ctrl-C: the worker may be deep in a kernel, and its answer is of no use now
            kill(self._process)
            self.stop()
            raise
        finally:
            self._watchdog.deadline = inf

    def _death(self, request: Request) -> BackendError:
        status = self._in_time(request, self._process.wait)
        how = silence(request.timeout) if self._watchdog.has_fired else ending(status)
        if self._watchdog.has_fired and request.limits > 1:  # on its own line, so that hangs of any size have one cause
            how += f"\nnor in the {request.timeout * request.limits:g} s that a case of this size gets"
        self.stop()
        return BackendError("\n".join([f"the backend {how}", *request.last_output()]))
