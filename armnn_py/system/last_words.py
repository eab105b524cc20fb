"""How a process ended, and what it said last."""

import re
import signal
import traceback
from contextlib import suppress
from pathlib import Path

MOST_BYTES = 8192
_MOST_LINES = 25
_OUR_FOLDER = re.escape(str(Path(__file__).parents[1]))
# Of a stack, only a backend's own frames tell its author anything.
_NOT_THE_BACKENDS = re.compile(
    rf"{_OUR_FOLDER}/(?!backends/(?!registry|native)|specimens/)|<string>|<frozen "
    r"|/(_pytest|pytest|pluggy|click|execnet)/|/contextlib\.py|/bin/(armnn-py|pytest)"
)


def ending(status: int) -> str:
    """Of a process with this exit status, or with this signal if it is negative."""
    if status >= 0:
        return f"ended its process with status {status}"
    with suppress(ValueError):
        return f"crashed with {signal.Signals(-status).name}"
    return f"crashed with signal {-status}"


def exit_status(request: SystemExit) -> int:
    return request.code % 256 if isinstance(request.code, int) else int(request.code is not None)


def exiting(request: SystemExit) -> str:
    """What a call of sys.exit would have done."""
    return f"called sys.exit({'' if request.code is None else repr(request.code)})"


def silence(seconds: float) -> str:
    return f"gave no answer in {seconds:g} s (see --timeout)"


def is_ending(text: str) -> bool:
    """Whether an error's text holds what `ending` gives."""
    return bool(re.search(r"\b(ended its process with status|crashed with (SIG|signal))", text))


def is_silence(text: str) -> bool:
    return bool(re.search(r"\bgave no answer in \S+ s \(see --timeout", text))


def last_lines(output: bytes) -> list[str]:
    """Under a heading, or nothing. The output may end in the stack that Python prints when it crashes."""
    lines = [
        line
        for line in output[-MOST_BYTES:].decode(errors="replace").replace("\0", "").splitlines()
        if line.strip()
        and not line.startswith("Extension modules: ")
        and not (line.startswith('  File "') and _NOT_THE_BACKENDS.search(line))
    ]
    return ["its last output:", *lines[-_MOST_LINES:]] if lines else []


def backends_frames(error: BaseException) -> str:
    frames = [each for each in traceback.extract_tb(error.__traceback__) if not _NOT_THE_BACKENDS.search(each.filename)]
    return "".join(traceback.format_list(frames[-4:])).rstrip()
