"""Runs a translation in place, if it is a call that PyTorch has in that form."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import torch

from armnn_py.backends.adapters.pytorch.tensors import Tensor
from armnn_py.core.errors import UnsupportedLayerError


class _Recorder(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.calls: list[tuple[object, partial[Any]]] = []

    def __torch_function__(
        self, function: Callable[..., Any], types: object, args: Sequence[Any] = (), kwargs: Mapping[str, Any] = {}
    ) -> Any:
        call = partial(function, *args, **kwargs)
        self.calls.append((result := call(), call))
        return result


def overwrite(target: Tensor, translation: Callable[[], Tensor]) -> None:
    """Find the call that makes the output, and make it again with `out=` or `inplace=`. `target` is an input."""
    with _Recorder() as recorder:
        output = translation()
    for result, call in recorder.calls:
        is_in_torch_ops = hasattr(call.func, "_schema")  # these take neither argument
        if result is output and any(each is target for each in call.args) and not is_in_torch_ops:
            for form in ({"out": target}, {"inplace": True})[: 1 + (call.args[0] is target)]:
                with suppress(TypeError):  # it has no such argument
                    call(**form)
                    return
    raise UnsupportedLayerError("the operator has no form that overwrites this input")
