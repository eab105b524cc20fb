"""The process in which an isolated backend lives. See isolation.py for the other end."""

import os
import sys
from typing import Any

from armnn_py.core.discovery import pending_registrations
from armnn_py.core.errors import ArmnnError, BackendError
from armnn_py.executing.line_counts import Counter
from armnn_py.executing.messages import packed, receive, widen
from armnn_py.system.last_words import backends_frames, exit_status
from armnn_py.system.memory import keep_freed_memory
from armnn_py.system.worker_log import END_OF_REQUEST


def serve() -> None:
    """The first request is the backend to start. Each later one is a function to call on its factory."""
    # Move the pipes out of the backend's reach: what it prints goes to the log.
    requests, answers, log = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"), os.dup(2)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    widen(requests)
    widen(answers)
    keep_freed_memory()

    factory, counter = None, None

    def answer(request: Any) -> Any:
        nonlocal factory, counter
        if factory is not None:
            function, args, kwargs = request
            return function(factory, *args, **kwargs)
        backend, layer_loaders, coverage_settings = request
        counter = Counter(coverage_settings) if coverage_settings else None
        pending_registrations.extend(layer_loaders)
        factory = backend.start()
        return None

    while requests.peek(1):
        try:
            message = packed((True, answer(receive(requests).content()), counter and counter.news()))
        except SystemExit as error:  # at once, since Python would wait for the backend's threads and children
            if isinstance(error.code, str):
                print(error.code, file=sys.stderr)
            os._exit(exit_status(error))
        except BaseException as error:
            message = packed((False, portable(error), counter and counter.news()))
        os.write(log, END_OF_REQUEST)
        message.send(answers)
        del message  # it may hold a large case's outputs


def portable(error: BaseException) -> ArmnnError:
    """One of our errors, which needs no import of the backend, and whose notes have no frame of ours."""
    if isinstance(error, ArmnnError) and type(error).__module__ == ArmnnError.__module__:
        made, frames = type(error)(str(error)), ""
    else:
        made, frames = BackendError(f"{type(error).__name__}: {error}"), backends_frames(error)
    for note in filter(None, [frames, *getattr(error, "__notes__", ())]):
        made.add_note(str(note))
    return made
