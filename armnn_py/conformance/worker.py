"""The process in which an isolated backend lives. See isolation.py for the other end."""

import ctypes
import os
import pickle
import signal
import sys
import traceback
from typing import Any

from armnn_py.core.errors import ArmnnError, BackendError

_PR_SET_PDEATHSIG = 1


def serve() -> None:
    """The first request is the backend to start. Each later one is a function to call on its factory."""
    if sys.platform == "linux":  # even a worker that hangs must not outlive a parent that was killed
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    # Move the pipes out of the backend's reach: what it prints goes to the log.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    factory = None
    while requests.peek(1):
        answer: tuple[bool, Any]
        try:
            request = pickle.loads(pickle.load(requests))
            if factory is None:
                factory, answer = request.start(), (True, None)
            else:
                function, args, kwargs = request
                answer = True, function(factory, *args, **kwargs)
            message = pickle.dumps(answer, pickle.HIGHEST_PROTOCOL)
        except Exception as error:
            message = pickle.dumps((False, _portable(error)))
        answers.write(message)
        answers.flush()


def _portable(error: Exception) -> ArmnnError:
    """An error that the parent can load without importing the backend."""
    if isinstance(error, ArmnnError) and type(error).__module__ == ArmnnError.__module__:
        return type(error)(str(error))
    portable = BackendError(f"{type(error).__name__}: {error}")
    portable.add_note("".join(traceback.format_exception(error, limit=-4)).rstrip())
    return portable
