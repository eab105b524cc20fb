"""Finds a backend by its id, as `module:Class`, as `file.py:Class`, as a library or as a command, and starts it."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any, Literal, TypeVar

from armnn_py.backends.native.factory import factory_class_for
from armnn_py.backends.native.files import library_id, names_a_library
from armnn_py.core.buffer_kinds import declared_kinds
from armnn_py.core.conventions import Conventions
from armnn_py.core.discovery import import_file, pending_registrations, register_pending
from armnn_py.core.errors import BackendUnavailableError, InvalidArgumentError, unknown_name
from armnn_py.core.factory import WorkloadFactory
from armnn_py.system.last_words import exiting
from armnn_py.system.supervision import watched

ENTRY_POINT_GROUP = "armnn_py.backends"
_F = TypeVar("_F", bound=type[WorkloadFactory])


@dataclass(frozen=True)
class Backend:
    """A backend that is known, but not started."""

    id: str
    name: str
    """What selects it on a command line."""
    load: Callable[[], Any]
    origin: Literal["built-in", "extra", "adapter", "user"] = "user"
    """Our extras, and our adapters for other runtimes, need optional packages and run only by name."""

    def start(self) -> WorkloadFactory:
        try:
            with running_users_code(self.id, "started"):
                factory = _checked(self.load(), self.name)()
            declared_kinds(factory.buffer_kinds)
        except BackendUnavailableError:
            raise
        except Exception as error:
            raise BackendUnavailableError(f"{type(error).__name__}: {error}") from error
        if not isinstance(factory.conventions, Conventions):
            raise BackendUnavailableError(f"conventions must be a Conventions, not {factory.conventions!r}")
        factory.backend_id = self.id
        return factory


@contextmanager
def running_users_code(who: str, task: str) -> Iterator[None]:
    try:
        with watched(f"while {who} {task}"):
            yield
    except SystemExit as error:
        raise BackendUnavailableError(f"{who} {exiting(error)} while it {task}") from error


@dataclass(frozen=True)
class _Registered:
    factory_class: type[WorkloadFactory]
    file: str
    """Noted at once, because the next conftest.py takes this one's place in `sys.modules`."""

    def __call__(self) -> type[WorkloadFactory]:
        return self.factory_class

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker cannot import a conftest.py by name, since there may be many, so it is told the file."""
        name = self.factory_class.__qualname__
        if Path(self.file).name == "conftest.py" and name.isidentifier():
            return partial, (_load_class, f"{self.file}:{name}")
        return _Registered, (self.factory_class, self.file)


def _ours(backend_id: str, path: str, origin: Literal["built-in", "extra", "adapter"]) -> Backend:
    return Backend(backend_id, backend_id, partial(resolve_name, f"armnn_py.backends.{path}"), origin)


_OURS = (
    _ours("CpuRef", "cpu_ref:CpuRef", "built-in"),
    _ours("OpenCL", "opencl.factory:OpenCL", "built-in"),
    _ours("Vulkan", "webgpu.factory:Vulkan", "extra"),
    _ours("Metal", "webgpu.factory:Metal", "extra"),
    _ours("OpenGL", "webgpu.factory:OpenGL", "extra"),
    _ours("OnnxRuntime", "adapters.onnx_runtime.factory:OnnxRuntime", "adapter"),
    _ours("OpenVINO", "adapters.open_vino:OpenVINO", "adapter"),
    _ours("LiteRT", "adapters.lite_rt.factory:LiteRT", "adapter"),
    _ours("XNNPACK", "adapters.lite_rt.factory:XNNPACK", "adapter"),
    _ours("TFLiteMicro", "adapters.tflite_micro:TFLiteMicro", "adapter"),
    _ours("MNN", "adapters.mnn:MNN", "adapter"),
    _ours("ncnn", "adapters.ncnn.factory:Ncnn", "adapter"),
    _ours("Torch", "adapters.pytorch.factory:Torch", "adapter"),
    _ours("TorchCuda", "adapters.pytorch.factory:TorchCuda", "adapter"),
    _ours("JAX", "adapters.jax.factory:JAX", "adapter"),
)
_ALIASES = {"gpuacc": "opencl"}
_registered: dict[str, Backend] = {}


def register_backend(factory_class: _F) -> _F:
    """Make a factory class known by its `backend_id`, and part of every run that names no backend.

    It can be used as a decorator. Registering an id again replaces the earlier class.
    """
    backend_id = _checked(factory_class, repr(factory_class)).backend_id
    refuse_built_in_id(backend_id)
    file = getattr(sys.modules.get(factory_class.__module__), "__file__", None) or ""
    _registered[backend_id.lower()] = Backend(backend_id, backend_id, _Registered(factory_class, file))
    return factory_class


def refuse_built_in_id(backend_id: str) -> None:
    if backend_id.lower() in {*_ALIASES, *(backend.id.lower() for backend in _OURS)}:
        raise InvalidArgumentError(f"the backend id {backend_id!r} belongs to a built-in backend")


def create_factory(name: str) -> WorkloadFactory:
    """Start a backend in this process. Raises BackendUnavailableError, with the reason, if it cannot."""
    return find_backend(name).start()


def known_backends() -> list[Backend]:
    """Ours first. Where an id occurs twice, ours wins, then `register_backend`, then an entry point."""
    register_pending()
    known: dict[str, Backend] = {}
    for backend in (*_OURS, *_registered.values(), *_installed()):
        known.setdefault(backend.id.lower(), backend)
    return list(known.values())


def choose_backends(names: list[str] | tuple[str, ...]) -> list[Backend]:
    """The named backends or, with none named, the built-in ones and the user's."""
    if not names:
        return [backend for backend in known_backends() if backend.origin in ("built-in", "user")]
    chosen: dict[str, Backend] = {}
    for backend in map(find_backend, names):
        if chosen.setdefault(backend.id, backend).name != backend.name:
            raise InvalidArgumentError(f"{chosen[backend.id].name} and {backend.name} share the id {backend.id}")
    return list(chosen.values())


def find_backend(name: str) -> Backend:
    if name.startswith("exec:"):
        from armnn_py.backends.remote import factory as remote

        command = name.removeprefix("exec:"), Path.cwd()
        return Backend(remote.runner_id(*command), name, partial(remote.factory_class_for, *command))
    if names_a_library(name):
        return Backend(library_id(Path(name)), name, partial(factory_class_for, Path(name).absolute()))
    if ":" in name:
        return Backend(_checked(_load_class(name), name).backend_id, name, partial(_load_class, name))
    if name.endswith(".py"):
        raise InvalidArgumentError(f"backend {name!r} needs its class too, as in {name}:MyFactory")
    wanted = _ALIASES.get(name.lower(), name.lower())
    known = _OURS if any(backend.id.lower() == wanted for backend in _OURS) else known_backends()
    for backend in known:
        if backend.id.lower() == wanted:
            return backend
    raise unknown_name("backend", name, [backend.id for backend in known])


@cache
def _installed() -> list[Backend]:
    return [Backend(point.name, point.name, point.load) for point in entry_points(group=ENTRY_POINT_GROUP)]


def _checked(candidate: object, name: str) -> type[WorkloadFactory]:
    if not (isinstance(candidate, type) and issubclass(candidate, WorkloadFactory)):
        raise InvalidArgumentError(f"backend {name} is not a subclass of WorkloadFactory")
    if inspect.isabstract(candidate):
        raise InvalidArgumentError(f"backend {name} must define {', '.join(candidate.__abstractmethods__)}()")
    return candidate


def _load_class(name: str) -> object:
    place, _, class_name = name.rpartition(":")
    try:
        with running_users_code(name, "was imported"):
            module = import_file(Path(place).resolve()) if place.endswith(".py") else _import_module(place)
    except BackendUnavailableError:
        raise
    except Exception as error:
        if isinstance(error, ImportError) and pending_registrations:  # pytest's set-up may add to the path
            register_pending()
            return _load_class(name)
        raise InvalidArgumentError(f"backend {name}: {type(error).__name__}: {error}") from error
    if not hasattr(module, class_name):
        classes = [key for key, value in vars(module).items() if isinstance(value, type)]
        raise InvalidArgumentError(f"backend {name}: {unknown_name('class', class_name, classes)}")
    return getattr(module, class_name)


def _import_module(name: str) -> ModuleType:
    if str(Path.cwd()) not in sys.path:  # a console script does not look there by itself
        sys.path.append(str(Path.cwd()))
    return import_module(name)
