"""What a worker prints, cut into requests. Only the end of each is kept, so a flood costs no memory."""

import os
import threading
from collections import deque
from collections.abc import Callable
from functools import partial

from armnn_py.system.last_words import MOST_BYTES, last_lines

END_OF_REQUEST = b"\0armnn-py has answered\0"
"""The worker prints this before each answer."""
_PATIENCE_SECONDS = 5


class WorkerLog:
    def __init__(self, pipe: int) -> None:
        self._awaited: deque[list[bytes]] = deque()
        """For each unanswered request, the place for its part."""
        self._last_words: bytes | None = None
        self._changed = threading.Condition()
        threading.Thread(target=self._read, args=(pipe,), daemon=True).start()

    def _read(self, pipe: int) -> None:
        rest = b""
        while chunk := os.read(pipe, 2**16):
            *parts, rest = (rest[-MOST_BYTES:] + chunk).split(END_OF_REQUEST)
            if parts:
                with self._changed:
                    for part in parts[: len(self._awaited)]:
                        self._awaited.popleft().append(part)
                    self._changed.notify_all()
        os.close(pipe)
        with self._changed:
            self._last_words = rest
            self._changed.notify_all()

    def next_part(self) -> Callable[[], list[str]]:
        """Call this before each request. The function gives its last lines, once it is answered or the worker dead."""
        self._awaited.append(place := list[bytes]())
        return partial(self._last_lines, place)

    def _last_lines(self, place: list[bytes]) -> list[str]:
        with self._changed:
            self._changed.wait_for(lambda: place or self._last_words is not None, _PATIENCE_SECONDS)
            return last_lines(place[0] if place else self._last_words or b"")
