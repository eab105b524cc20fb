"""Picks an OpenCL device that works."""

import shutil
import subprocess
import sys
from functools import cache

import pyopencl as cl

from armnn_py.backends.device_choice import Candidate, choose_device
from armnn_py.backends.opencl.abilities import lacks
from armnn_py.backends.opencl.affinity import noting_threads
from armnn_py.core.errors import BackendUnavailableError

DEVICE_VARIABLE = "ARMNN_PY_OPENCL_DEVICE"
_INSTALL_DRIVER = (
    "install your GPU's OpenCL driver, or PoCL for the CPU "
    "(`pip install pocl-binary-distribution` on Linux x86-64, or your system's pocl-opencl-icd)"
)
_INSTALL_LINKER = "install the system's linker and libgcc (`apt-get install binutils gcc`)"
_INSTALL_NEWER = "this PoCL is too old for the CPU, so install your system's (`apt-get install pocl-opencl-icd`)"
_TRIAL = """
import sys, pyopencl as cl
devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
queue = cl.CommandQueue(cl.Context([devices[int(sys.argv[1])]]))
cl.Program(queue.context, "kernel void trial() {}").build().trial(queue, (1,), (1,)).wait()
"""


def describe(device: cl.Device) -> str:
    return f"{device.name.strip()} ({device.platform.name.strip()} {device.driver_version})"


def pick_device() -> cl.Device:
    """By the variable (an index, `cpu`, `gpu` or part of a name), else the first GPU, else the first."""
    try:
        with noting_threads():
            devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    except cl.Error:
        devices = []
    if not devices:
        raise BackendUnavailableError(f"no OpenCL device: {_INSTALL_DRIVER}")

    device = devices[choose_device(DEVICE_VARIABLE, [Candidate(describe(each), _kind(each)) for each in devices])]
    if lacking := lacks(device):
        remedy = f"pick another device with {DEVICE_VARIABLE}"
        raise BackendUnavailableError(f"the kernels need what {describe(device)} lacks: {', '.join(lacking)}; {remedy}")
    if "PoCL" in device.platform.version and device.type & cl.device_type.CPU:
        _check_linker(devices.index(device))
    return device


def _kind(device: cl.Device) -> str:
    return "gpu" if device.type & cl.device_type.GPU else "cpu" if device.type & cl.device_type.CPU else "other"


@cache
def _check_linker(index: int) -> None:
    """PoCL aborts the process at the first launch if it cannot link, so another process tries first."""
    if not shutil.which("ld"):  # a trial from PoCL's cache would not notice
        raise BackendUnavailableError(f"PoCL finds no `ld`: {_INSTALL_LINKER}")
    trial = subprocess.run([sys.executable, "-P", "-c", _TRIAL, str(index)], capture_output=True, text=True)
    if trial.returncode:
        said = " ".join(trial.stderr.split())[-300:]
        remedy = _INSTALL_NEWER if "unknown target CPU" in trial.stderr else _INSTALL_LINKER
        raise BackendUnavailableError(f"PoCL cannot run a kernel ({said}): {remedy}")
