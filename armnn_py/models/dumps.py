"""A folder with the tensors of one run, named as MNN names them."""

import re
from collections.abc import Sequence
from pathlib import Path

from armnn_py.core.data_types import Array
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Node
from armnn_py.models.executor import Executor
from armnn_py.models.graph import unused_name
from armnn_py.models.values import write_tensor
from armnn_py.system.files import PARTIAL_SUFFIX

ORDER_FILE = ".order"
UNFINISHED_FILE = ".unfinished"
BOOKKEEPING = (ORDER_FILE, UNFINISHED_FILE, ".DS_Store")
_KEPT_AT_EACH_END = 100  # file systems stop at 255 bytes


def harmless(name: str) -> str:
    """As a file's name. A long one loses its middle, since the ends tell a layer's tensors apart."""
    short = name[:_KEPT_AT_EACH_END] + name[_KEPT_AT_EACH_END:][-_KEPT_AT_EACH_END:]
    return re.sub(r"[^A-Za-z0-9_.+-]|^[.-]", "_", short)


def names_in(order: Path) -> list[str]:
    return [line.strip() for line in order.read_text("utf-8-sig", "replace").splitlines() if line.strip()]


class Dump:
    """It replaces an earlier dump, and refuses a folder with anything else, which could pass for part of this one."""

    def __init__(self, folder: Path, suffix: str) -> None:
        self.folder, self._suffix, self._order = folder, suffix, folder / ORDER_FILE
        self._taken: set[str] = set()
        folder.mkdir(exist_ok=True)
        earlier = {*BOOKKEEPING, *(names_in(self._order) if self._order.is_file() else ())}
        present = sorted(folder.iterdir())
        if foreign := [path.name for path in present if path.name not in earlier and path.suffix != PARTIAL_SUFFIX]:
            raise InvalidArgumentError(f"{folder} holds files of no earlier dump, such as {foreign[0]!r}: move them")
        for path in sorted(present, key=lambda path: path == self._order):  # the list last, in case one fails
            path.unlink()
        (folder / UNFINISHED_FILE).touch()

    def finish(self) -> None:
        (self.folder / UNFINISHED_FILE).unlink()

    def __len__(self) -> int:
        return len(self._taken)

    def write(self, name: str, stored: Array) -> None:
        """The name comes from a model, so it is made harmless, and distinct even where letter case does not count."""
        stem = harmless(name)
        self._taken.add(distinct := unused_name(stem.lower(), self._taken))
        file = stem + distinct[len(stem) :] + self._suffix
        with self._order.open("a", encoding="ascii", newline="\n") as order:  # first, in case the run ends here
            print(file, file=order)
        write_tensor(self.folder / file, stored)


def dump_run(dump: Dump, executor: Executor, inputs: Sequence[Array], with_inputs: bool) -> None:
    def write(node: Node, *_: float) -> None:
        for prefix, tensors in (("Input_", node.inputs if with_inputs else ()), ("", node.outputs)):
            for index, tensor in enumerate(tensors):
                if tensor.data is None:  # constants are in the model already
                    dump.write(f"{prefix}{node.name}_{index}", executor.read(tensor))

    executor.run(inputs, write)
    dump.finish()
