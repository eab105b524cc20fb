"""Picks an adapter of exactly one API."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

from armnn_py.backends.device_choice import Candidate, choose_device
from armnn_py.core.errors import BackendUnavailableError

DEVICE_VARIABLE = "ARMNN_PY_WGPU_DEVICE"
_INSTALL_DRIVER = "install your GPU's driver, or Mesa's for the CPU"
_REMEDIES = {
    "Vulkan": f"{_INSTALL_DRIVER} (`apt-get install mesa-vulkan-drivers libvulkan1`)",
    "OpenGL": f"{_INSTALL_DRIVER} (`apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri`)",
    "Metal": "wgpu finds none on this Mac" if sys.platform == "darwin" else "Metal needs macOS",
}


def describe(adapter: Any) -> str:
    info = adapter.info
    return f"{info['device']} ({info['backend_type']} {info['description']}".rstrip() + ")"


def pick_adapter(api: str) -> Any:
    """By the variable, else a discrete GPU, else any GPU, else the first."""
    try:
        import wgpu
    except ImportError as error:
        raise BackendUnavailableError(f'{error}; install the extra: pip install ".[wgpu]"') from error

    # Not `request_adapter`: wgpu's own variables steer that, and it may answer with another API.
    with _runtime_folder():
        adapters = [each for each in wgpu.gpu.enumerate_adapters_sync() if each.info["backend_type"] == api]
    if not adapters:
        raise BackendUnavailableError(f"no {api} device: {_REMEDIES[api]}")
    # OpenGL does not say what a card is, so an unknown one comes before the CPU.
    adapters.sort(key=lambda each: {"DiscreteGPU": 0, "CPU": 2}.get(each.info["adapter_type"], 1))
    kinds = ("cpu" if each.info["adapter_type"] == "CPU" else "gpu" for each in adapters)
    return adapters[choose_device(DEVICE_VARIABLE, list(map(Candidate, map(describe, adapters), kinds)))]


@contextmanager
def _runtime_folder() -> Iterator[None]:
    """Drivers look for a Wayland display, and print errors if there is no folder to look in, as in a container."""
    if "XDG_RUNTIME_DIR" in os.environ:
        yield
        return
    with TemporaryDirectory() as os.environ["XDG_RUNTIME_DIR"]:
        try:
            yield
        finally:
            del os.environ["XDG_RUNTIME_DIR"]
