"""`armnn-py run`, `time-profile` and `backend-test`: MNN's MNNV2Basic, timeProfile and backendTest."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

import click

from armnn_py.cli import options, positionals
from armnn_py.cli.positionals import Count, positional
from armnn_py.core.errors import BackendUnavailableError, InvalidArgumentError, UnsupportedLayerError
from armnn_py.system.files import write_text
from armnn_py.system.supervision import watched

if TYPE_CHECKING:
    from armnn_py.backends.registry import Backend
    from armnn_py.core.conventions import IntegerRules
    from armnn_py.core.data_types import Array, Shape
    from armnn_py.core.factory import WorkloadFactory
    from armnn_py.core.graph import Graph, Node
    from armnn_py.models.executor import Executor
    from armnn_py.models.importers.gaps import Remainder
    from armnn_py.reports.summary import Summary

_PATH = click.Path(path_type=Path)
_DUMP_FOLDER = Path("output")
_OUTPUT_NAME = re.compile(r"output(_\d+)?\.(txt|npy)")
_SLOWEST_SHOWN = 10
# Those of NumPy's BLAS, of OpenMP, of PoCL before and after its version 4, and of llvmpipe.
_THREAD_VARIABLES = (
    "OPENBLAS_NUM_THREADS",
    "OMP_NUM_THREADS",
    "POCL_MAX_PTHREAD_COUNT",
    "POCL_CPU_MAX_CU_COUNT",
    "LP_NUM_THREADS",
)
_FORWARD = "A backend, or MNN's number: 0 CpuRef, 1 Metal, 3 OpenCL, 6 OpenGL, 7 Vulkan."

_model = positional("model", _PATH, "A .mnn, .onnx or .tflite file.", required=True)
_forward = positional("forward", str, _FORWARD, "0", also="--backend")
_size = positional("size", positionals.sizes, "The input's shape, such as 1x3x224x224; commas part several.", ())
_inputs = click.option(
    "--input", "files", type=_PATH, multiple=True, metavar="FILE", help="In place of input_0.txt. One for each input."
)
_cpu_fallback = click.option("--cpu-fallback", is_flag=True, help="Run the layers that the backend lacks on CpuRef.")
_integer_rules = click.option(
    "--integer-rules",
    type=click.Choice(["Real", "TFLite", "TFLiteSingleRounding", "TOSA", "TOSADoubleRounding"], case_sensitive=False),
    callback=lambda context, option, name: name and import_module("armnn_py").IntegerRules(name),
    help="How CpuRef computes quantized layers. Default: as the backend declares.",
)
_timeout = click.option(
    "--timeout",
    type=click.FloatRange(0, 1e6, min_open=True),
    metavar="SECONDS",
    help="Give up if one run of the model takes longer.",
)


def _load(model: Path, size: Sequence["Shape"], files: Sequence[Path], falls_back: bool = False) -> "Remainder":
    from armnn_py.models.importers import load_remainder
    from armnn_py.models.importers.gaps import MissingOperatorsError
    from armnn_py.models.inputs import find_inputs
    from armnn_py.reports.summary import counted

    lines: list[str] | None = None  # until the inputs are looked for

    def feed(graph: "Graph") -> list["Array"]:
        nonlocal lines
        lines = []
        inputs, lines = find_inputs(graph, files)
        return inputs

    try:
        loaded = load_remainder(model, size, feed, falls_back)
    except InvalidArgumentError as error:
        hint = _own_size(model) if size and lines is None else ""
        if isinstance(error, MissingOperatorsError) and model.suffix.lower() != ".mnn":
            hint = hint or ". `backend-test --cpu-fallback` checks the rest"
        raise InvalidArgumentError(f"{error}{hint}") from error
    click.echo("\n".join([f"{model}: {counted(len(loaded.graph.nodes), 'layer')}", *(lines or ())]))
    return loaded


def _own_size(model: Path) -> str:
    """A hint, where it is SIZE that keeps the model from loading."""
    from armnn_py.models.importers import load_model

    with suppress(InvalidArgumentError):
        shapes = ["x".join(map(str, tensor.shape)) for tensor in load_model(model).inputs.values()]
        return f". It loads without SIZE, as {','.join(shapes)}"
    return ""


@contextmanager
def _starting(forward: str) -> Iterator[None]:
    from armnn_py.models.forward import available

    try:
        yield
    except BackendUnavailableError as error:
        raise BackendUnavailableError(f"forward type {forward} is not available: {error}. {available()}") from error


def _prepare(
    model: Path, forward: str, size: Sequence["Shape"], files: Sequence[Path], threads: int
) -> tuple["Backend", "Graph", list["Array"]]:
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(threads)))  # they are read when NumPy or a driver loads
    from armnn_py.models.forward import find_forward

    backend, loaded = find_forward(forward), _load(model, size, files)
    return backend, loaded.graph, loaded.inputs


def _in_later_forms(graph: "Graph", factory: "WorkloadFactory") -> "Graph":
    from armnn_py.models.forms import in_later_forms
    from armnn_py.reports.summary import counted

    merged = in_later_forms(graph, factory)
    if len(merged.nodes) != len(graph.nodes):
        click.echo(f"with its features, {factory.backend_id} takes them as {counted(len(merged.nodes), 'layer')}")
    return merged


def _warmed_up(
    backend: "Backend",
    graph: "Graph",
    inputs: Sequence["Array"],
    cpu_fallback: bool,
    runs: int,
    timeout: float | None,
    rules: "IntegerRules | None",
    dumps: bool = False,
    prebuilt: bool = False,
) -> "Executor":
    from armnn_py.backends.adapters.adapter import Adapter
    from armnn_py.backends.adapters.whole_graphs import GraphAdapter
    from armnn_py.models.executor import Executor
    from armnn_py.models.forward import hold_to
    from armnn_py.models.narrowed import require_int32_suffices
    from armnn_py.models.prebuilt import PrebuiltExecutor

    with watched(f"while {backend.id} prepared the model", timeout):
        with _starting(backend.name):
            factory = backend.start()
        click.echo(f"{factory.backend_id}: {factory.device}")
        hold_to(factory, rules)
        if not dumps:  # any two backends' dumps must hold the same tensors
            graph = _in_later_forms(graph, factory)
        settings = cpu_fallback, runs + 1, timeout, rules
        if prebuilt and isinstance(factory, GraphAdapter):
            executor: Executor = PrebuiltExecutor(graph, factory, *settings)
        else:
            executor = Executor(graph, factory, *settings)
    require_int32_suffices(graph, inputs)
    if isinstance(factory, Adapter) and not isinstance(executor, PrebuiltExecutor):
        click.echo("The times are not the runtime's own: our adapter builds each layer anew whenever it runs.")
    executor.run(inputs, partial(_say_if_without_rule, executor, rules) if rules else None)
    for node, reason in executor.on_cpu.items():
        click.echo(f"on CpuRef: {node.name} ({node.descriptor.layer_type}): {reason}")
    return executor


def _say_if_without_rule(executor: "Executor", rules: "IntegerRules", node: "Node", *times: float) -> None:
    from armnn_py.core.conventions import Conventions
    from armnn_py.reference import evaluate

    if node in executor.on_cpu or executor.factory.backend_id == "CpuRef":
        inputs = list(map(executor.read, node.inputs))
        if reason := evaluate(node.descriptor, inputs, node.info, Conventions(integer_rules=rules))[0].lacks_rule:
            click.echo(f"in real numbers: {node.name} ({node.descriptor.layer_type}): {reason}")


def _output_files(count: int, suffix: str) -> list[Path]:
    return [Path(f"output{f'_{index}' * bool(index)}.{suffix}") for index in range(count)]


@click.command(cls=positionals.Command)
@_model
@positional("loops", Count(min=0), "How many timed runs follow the warm-up.", 1)
@positional("dump", Count(0, 2), "Into output/: 0 nothing, 1 each layer's outputs, 2 its inputs too.", 0)
@_forward
@positional("threads", Count(1, 1024), "On a CPU.", 4)
@_size
@_inputs
@_cpu_fallback
@_integer_rules
@_timeout
@click.option("--npy", is_flag=True, help="Write .npy files, and not text.")
def run(
    loops: int,
    dump: int,
    npy: bool,
    cpu_fallback: bool,
    timeout: float | None,
    integer_rules: "IntegerRules | None",
    **settings: Any,
) -> None:
    """Run a model on input_0.txt, write output.txt and print the time, as MNN's MNNV2Basic does."""
    backend, graph, inputs = _prepare(**settings)
    from armnn_py.models.dumps import Dump, dump_run
    from armnn_py.models.values import write_tensor
    from armnn_py.reports.writing import check_writable

    # Earlier results go before the backend starts, or they would pass for its own if it fails.
    paths = _output_files(len(graph.outputs), "npy" if npy else "txt")
    for path in paths:
        check_writable(path)
    written = Dump(_DUMP_FOLDER, ".npy" * npy) if dump else None
    for path in paths:
        path.unlink(missing_ok=True)
    if others := sorted(path.name for path in Path().iterdir() if _OUTPUT_NAME.fullmatch(path.name)):
        click.echo(f"not from this run: {', '.join(others):.200}")

    executor = _warmed_up(backend, graph, inputs, cpu_fallback, loops, timeout, integer_rules, bool(dump))
    if written is not None:
        dump_run(written, executor, inputs, with_inputs=dump == 2)
        click.echo(f"dumped {len(written)} tensors into {_DUMP_FOLDER}/")
    elif _DUMP_FOLDER.is_dir():
        click.echo(f"{_DUMP_FOLDER}/ is not from this run, which dumps nothing")

    times = []
    for _ in range(loops or 1):
        began = perf_counter()
        outputs = executor.run(inputs)
        times.append(1000 * (perf_counter() - began))
    for index, (name, tensor) in enumerate(graph.outputs.items()):
        write_tensor(paths[index], outputs[index])
        click.echo(f"output {index} {name!r}: {tensor.info}, in {paths[index]}")
    if loops:
        click.echo(f"Avg= {sum(times) / loops:.3f} ms, min= {min(times):.3f} ms, max= {max(times):.3f} ms")


def _say_building(executor: "Executor", inputs: Sequence["Array"], runs: int) -> dict[str, object]:
    """What it costs an adapter's runtime to build the model, and to run it whole. Returns the same for JSON."""
    from armnn_py.backends.adapters.adapter import Adapter
    from armnn_py.models.prebuilt import PrebuiltExecutor

    if not isinstance(executor, PrebuiltExecutor):
        return {"includes_building": True} if isinstance(executor.factory, Adapter) else {}
    figures: dict[str, object] = {"building_milliseconds": executor.building_milliseconds}
    click.echo(f"building the layers, which the times above leave out : {executor.building_milliseconds:.3f} ms")
    try:
        whole = executor.time_whole(inputs, runs)
    except UnsupportedLayerError as error:
        click.echo(f"the whole model is not timed: {error}")
        return figures
    click.echo(f"whole model : {whole.milliseconds:.3f} ms a run, after {whole.building_milliseconds:.3f} ms to build")
    return figures | {"whole": whole._asdict()}


@click.command("time-profile", cls=positionals.Command)
@_model
@positional("runs", Count(min=1), "How many timed runs follow the warm-up.", 100)
@_forward
@_size
@click.option("--threads", type=Count(1, 1024), default=4, show_default=True, help="On a CPU.")
@_inputs
@_cpu_fallback
@_integer_rules
@_timeout
@click.option("--json", "json_file", type=_PATH, metavar="FILE", help="Write the figures as JSON.")
@click.option("--trace", type=_PATH, metavar="FILE", help="Write every layer of every run as a trace for Perfetto.")
def time_profile(
    runs: int,
    json_file: Path | None,
    trace: Path | None,
    cpu_fallback: bool,
    timeout: float | None,
    integer_rules: "IntegerRules | None",
    **settings: Any,
) -> None:
    """Time each layer of a model, as MNN's timeProfile does."""
    backend, graph, inputs = _prepare(**settings)
    from tqdm import trange

    from armnn_py.judging.description import table
    from armnn_py.models.profile import Cost, Profile, total
    from armnn_py.reports.writing import check_writable

    for path in filter(None, (json_file, trace)):
        check_writable(path)
        if path.exists() and path.samefile(settings["model"]):
            raise click.UsageError(f"{path}: is the model, which would be overwritten")
    if json_file and trace and json_file.resolve() == trace.resolve():
        raise click.UsageError(f"{trace}: cannot hold both --json and --trace")
    for path in filter(os.path.isfile, filter(None, (json_file, trace))):
        path.unlink()  # or it would pass for this run's, if that fails
    executor = _warmed_up(backend, graph, inputs, cpu_fallback, runs, timeout, integer_rules, prebuilt=True)
    profile = Profile(executor, inputs, trange(runs, unit=" runs", leave=False, disable=None))
    whole = total("", profile.by_layer())

    def times(cost: Cost) -> tuple[str, str]:
        return f"{cost.milliseconds:.3f}", f"{100 * cost.milliseconds / whole.milliseconds:.2f}"

    slowest = sorted(profile.by_layer(), key=lambda cost: -cost.milliseconds)[:_SLOWEST_SHOWN]
    layers = [(cost.type, *times(cost), f"{cost.mflops:.3f}", cost.name) for cost in slowest]
    types = [(cost.type, *times(cost), cost.calls, f"{cost.mflops:.3f}") for cost in profile.by_type()]
    click.echo("\n".join(["", *table(layers, ("Slowest layers", "Avg(ms)", "%", "mflops", "Name"))]))
    click.echo("\n".join(["", *table(types, ("Node Type", "Avg(ms)", "%", "Called times", "mflops"))]))
    click.echo(f"total time : {whole.milliseconds:.3f} ms, total mflops : {whole.mflops:.3f}")
    building = _say_building(executor, inputs, runs)
    if json_file:
        about = {
            "model": str(settings["model"]),
            "backend": executor.factory.backend_id,
            "device": executor.factory.device,
            **building,
        }
        write_text(json_file, json.dumps(profile.as_json(**about), indent=1))
    if trace:
        write_text(trace, json.dumps(profile.as_trace()))


@click.command("backend-test", cls=positionals.Command)
@_model
@positional("forward", str, _FORWARD, required=True, also="--backend")
@positional("tolerance", positionals.tolerance, "A share of each tensor's largest value. Default: the accepted ranges.")
@click.option("--size", type=positionals.sizes, metavar="SIZE", help="The input's shape, such as 1x3x224x224.")
@_inputs
@_cpu_fallback
@_integer_rules
@click.option(
    "--save", type=_PATH, default="armnn-failures", show_default=True, metavar="DIR", help="For the cases that fail."
)
@options.timeout
@options.in_process
@options.reports
def backend_test(
    model: Path,
    forward: str,
    tolerance: float | None,
    size: Sequence["Shape"] | None,
    files: Sequence[Path],
    cpu_fallback: bool,
    integer_rules: "IntegerRules | None",
    save: Path,
    **settings: Any,
) -> "Summary":
    """Compare a backend with the reference on each layer of a model, as MNN's backendTest does, and on the whole."""
    from tqdm import tqdm

    from armnn_py.models.forward import find_forward, hold_to
    from armnn_py.models.layer_check import ModelCheck
    from armnn_py.models.narrowed import require_int32_suffices
    from armnn_py.running.run import Run

    checking = Run(tolerance="strict" if tolerance is None else "mnn", **settings)
    checking.name_backends([find_forward(forward).name])  # only now that earlier reports are withdrawn
    loaded = _load(model, size or (), files, cpu_fallback)
    with _starting(forward):
        checking.start_named()
    hold_to(factory := checking.factory(*checking.backends), integer_rules)
    graph = _in_later_forms(loaded.graph, factory)
    require_int32_suffices(graph, loaded.inputs)
    check = ModelCheck(checking, graph, loaded.inputs, tolerance, cpu_fallback, integer_rules)
    progress = partial(tqdm, total=len(graph.nodes), unit=" layers", leave=False, disable=None)
    for record in progress(check.layers(save)):
        if record.failed:
            tqdm.write(f"\nlayer {record.case!r} on {record.message}\n  repeat: {record.command}")
    click.echo()
    return check.conclude(str(model), save, loaded)


COMMANDS = [run, time_profile, backend_test]
