"""Draws fast paths from the layers of real models, and says what share of them the default cases meet.

A fast path is a layer's kind, types, rank and layout, with three conditions that hold for one real layer.
A case meets it if all of that holds for the case too.

python benchmarks/fast_paths.py [--suite N] [--quick] [--tightest] [--unmet COUNT] MODEL[@SIZE]...
"""

from collections import Counter, defaultdict
from itertools import groupby
from math import prod
from pathlib import Path
from random import Random

import click

import armnn_py as ann
from armnn_py.cli.positionals import sizes
from armnn_py.core.features import LATEST_SUITE
from armnn_py.judging.description import table
from armnn_py.layer_tests import default_cases
from armnn_py.layer_tests.catalogue import Selection
from armnn_py.layers.convolution import ConvolutionDescriptor
from armnn_py.layers.pooling import PoolingDescriptor
from armnn_py.layers.reduce import Reducing
from armnn_py.layers.softmax import SoftmaxLike
from armnn_py.layers.transpose import AxisOrder
from armnn_py.layers.weighted import WeightedDescriptor
from armnn_py.models.importers import load_model

PATHS_FOR_EACH_LAYER = 100
TILES = (4, 8, 16, 32, 64)
EXTENTS = [2**power for power in range(2, 13)]
TOTALS = [2**power for power in range(8, 21)]
OPERATIONS = ("operation", "function", "pool_type", "reduce_operation", "method")
OPTIONS = (
    *("bias_enabled", "transpose_weight_matrix", "transpose_x", "transpose_y", "keep_dims"),
    *("padding_method", "output_shape_rounding", "padding_mode", "align_corners", "half_pixel_centers"),
)


def kind_of(descriptor, info):
    operations = [getattr(descriptor, name) for name in OPERATIONS if hasattr(descriptor, name)]
    types = dict.fromkeys(each.data_type for each in (info.input_infos[0], info.output_infos[0]))
    rank = max(len(each.shape) for each in info.input_infos)
    layouts = [getattr(descriptor, name) for name in ("data_layout", "data_layout_x") if hasattr(descriptor, name)]
    return " ".join([descriptor.layer_type, *operations, " to ".join(types), f"rank {rank}", *layouts])


class Loose(str):
    """A condition that follows from another that holds, as `K >= 8` does from `K >= 512`."""


def tightest_last(conditions):
    return [*map(Loose, conditions[:-1]), *conditions[-1:]]


# These three give the conditions that hold for one quantity.
def equal(name, value):
    return [f"{name} = {value}"]


def size(name, value, thresholds=EXTENTS):
    passed = [f"{name} >= {each}" for each in thresholds if value >= each]
    return tightest_last(passed or [f"{name} < {thresholds[0]}", *equal(name, 1) * (value == 1)])


def extent(name, value):
    whole = [f"{name} % {tile} == 0" for tile in TILES if value % tile == 0]
    ragged = [f"{name} % {tile} != 0" for tile in reversed(TILES) if value % tile]
    return size(name, value) + tightest_last(whole) + tightest_last(ragged)


def capped(values, limit):
    """Kernels are written for each small window or stride, and one serves all the larger ones."""
    return "x".join(str(each) if each < limit else f"{limit}+" for each in values)


def of_planes(layout, source, result):
    yield equal("batched", source[0] > 1)
    yield extent("channels", source[layout.channel_axis])
    for axis in layout.spatial_axes:
        yield extent(f"output {layout[axis]}", result[axis])


def of_windows(windows):
    if all(each.positions == 1 and each.size >= each.extent for each in windows):
        yield equal("window", "whole")
        yield extent("taps", prod(each.extent for each in windows))
        return
    yield equal("window", capped([each.size for each in windows], 8))
    yield equal("stride", capped([each.stride for each in windows], 4))
    pads = [(each.pad_before, each.pad_after) for each in windows]
    yield equal("padding", "none" if not any(map(any, pads)) else "even" if all(a == b for a, b in pads) else "uneven")


def of_axes(shape, axes):
    axes = sorted(axis % len(shape) for axis in axes)
    yield equal("axes", axes)
    yield size("outer", prod(shape[: min(axes, default=0)]))
    yield extent("along", prod(shape[axis] for axis in axes))
    if axes and axes[-1] < len(shape) - 1:
        yield extent("inner", prod(shape[axes[-1] + 1 :]))


def of_rows(shape):
    yield size("rows", prod(shape[:-1]))
    yield extent("last axis", prod(shape[-1:]))
    if len(shape) > 2:
        yield extent("axis 1", shape[1])


def of_product(rows, depth, columns, count=1):
    yield from (extent("M", rows), extent("K", depth), extent("N", columns))
    yield size("products", count * rows * depth * columns, TOTALS)


def broadcast(*shapes):
    """Which inputs vary along each run of axes. Kernels drop the axes of extent 1, and merge like neighbours."""
    rank = max(map(len, shapes))
    axes = zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True)
    varying = ("".join(name for name, each in zip("xy", axis, strict=True) if each > 1) for axis in axes)
    return equal("varying", "|".join(run for run, _ in groupby(filter(None, varying))))


def of_geometry(descriptor, shapes, result):
    source = shapes[0]
    match descriptor:
        case ConvolutionDescriptor(data_layout=layout):
            yield from of_planes(layout, source, result)
            yield from of_windows(descriptor.windows(source, shapes[1]))
            yield equal("dilated", max(descriptor.dilations) > 1)
            if isinstance(descriptor, ann.DepthwiseConvolution2dDescriptor):
                yield equal("multiplies channels", result[layout.channel_axis] > source[layout.channel_axis])
            else:
                yield extent("filters", result[layout.channel_axis])
        case PoolingDescriptor():
            yield from of_planes(descriptor.data_layout, source, result)
            yield from of_windows(descriptor.windows(source))
        case ann.ResizeDescriptor(data_layout=layout):
            yield from of_planes(layout, source, result)
            factors = [result[axis] / source[axis] for axis in layout.spatial_axes]
            whole = all(each.is_integer() for each in factors)
            yield equal("factor", capped(map(int, factors), 4) if whole else "fractional")
        case ann.FullyConnectedDescriptor():
            yield from of_product(result[0], prod(source[1:]), result[1])
        case ann.BatchMatMulDescriptor(matrix_axes=(rows, columns)):
            count = prod(result) // (result[rows] * result[columns])
            depth = source[rows if descriptor.transpose_x else columns]
            yield from of_product(result[rows], depth, result[columns], count)
            yield size("matrices", count)
            yield broadcast(*(shape[:rows] for shape in shapes))
        case Reducing():
            yield from of_axes(source, descriptor.reduced_axes(len(source)))
        case SoftmaxLike() | ann.ArgMinMaxDescriptor():
            yield from of_axes(source, [descriptor.axis])
        case ann.GatherDescriptor():
            yield from of_axes(source, [descriptor.axis])
            yield size("indices", prod(shapes[1]))
        case ann.ConcatDescriptor() | ann.SplitterDescriptor() | ann.SliceDescriptor() | ann.StridedSliceDescriptor():
            yield from of_rows(result)
            yield equal("inputs", capped([len(shapes)], 4)) if len(shapes) > 1 else extent("row", prod(source[-1:]))
            yield changed_axes(source, result)
        case ann.PadDescriptor():
            yield from of_rows(source)
            yield changed_axes(source, result)
            yield equal("pads before", any(before for before, _ in descriptor.pad_list))
        case AxisOrder():
            yield from of_rows(source)
            yield equal("permutation", descriptor.source_axes)
            yield extent("output's last axis", prod(result[-1:]))
        case _ if hasattr(descriptor, "data_layout") and len(source) == len(result) == len(descriptor.data_layout):
            yield from of_planes(descriptor.data_layout, source, result)
        case _:
            yield from of_rows(result)
            if len(shapes) == 2:
                yield broadcast(*shapes)


def changed_axes(source, result):
    pairs = enumerate(zip(source, result, strict=False))
    return equal("changed axes", [axis for axis, (a, b) in pairs if a != b] if len(source) == len(result) else "rank")


def quantities(descriptor, info):
    """For each quantity on which a kernel may branch, the conditions that hold."""
    inputs, result = info.input_infos, info.output_infos[0]
    yield from of_geometry(descriptor, [each.shape for each in inputs], result.shape)
    yield size("elements", max(inputs[0].num_elements, result.num_elements), TOTALS)
    yield from (equal(name, getattr(descriptor, name)) for name in OPTIONS if hasattr(descriptor, name))
    if inputs[0].data_type.is_quantized:
        yield equal("has offset", inputs[0].offset != 0)
        if isinstance(descriptor, WeightedDescriptor):
            yield equal("weights", "per axis" if inputs[1].scales else "offset" if inputs[1].offset else "symmetric")
        elif result.data_type.is_quantized:
            yield equal("requantizes", (inputs[0].scale, inputs[0].offset) != (result.scale, result.offset))


def distinct_layers(models):
    """Layers count as one if no condition tells them apart."""
    found = set()
    for file, _, given in (each.partition("@") for each in models):
        for node in load_model(Path(file), sizes(given) if given else ()).nodes:
            found.add(described(node.descriptor, node.info))
    return sorted(found)


def described(descriptor, info):
    return descriptor.layer_type, kind_of(descriptor, info), tuple(map(tuple, quantities(descriptor, info)))


def drawn_paths(kind, held, seed, tightest, count=PATHS_FOR_EACH_LAYER):
    random = Random(f"{seed} {kind} {held}")  # so that one model's paths do not depend on the other models
    choices = [[each for each in conditions if not (tightest and isinstance(each, Loose))] for conditions in held]
    return [tuple(sorted(map(random.choice, random.sample(choices, 3)))) for _ in range(count)]


def cases_by_condition(cases):
    found = defaultdict(set)
    for case in cases:
        kind = kind_of(case.descriptor, case.info)
        for conditions in quantities(case.descriptor, case.info):
            for condition in conditions:
                found[kind, condition].add(case.name)
    return found


@click.command(help=__doc__)
@click.option("--suite", type=click.IntRange(1, LATEST_SUITE), help="Only the cases of this version of the suite.")
@click.option("--quick", is_flag=True, help="Only the cases of the quick subset.")
@click.option("--tightest", is_flag=True, help="Draw no condition that follows from another that holds.")
@click.option("--seed", default=0, help="Draw other paths.")
@click.option("--unmet", "listed", default=0, help="List this many of the commonest paths that no case meets.")
@click.argument("models", nargs=-1, required=True)
def main(suite, quick, tightest, seed, listed, models):
    try:
        real = distinct_layers(models)
    except (ann.InvalidArgumentError, OSError) as error:
        raise click.UsageError(str(error)) from None
    layers, met, unmet = Counter(layer for layer, _, _ in real), Counter(), Counter()
    keeps = Selection(list(layers), is_quick=quick).keeps
    cases = cases_by_condition(
        each for each in default_cases(*layers, suite=suite) if keeps(each.layer_type, each.name)
    )
    for layer, kind, held in real:
        for path in drawn_paths(kind, held, seed, tightest):
            if set.intersection(*(cases[kind, condition] for condition in path)):
                met[layer] += 1
            else:
                unmet[kind, ", ".join(path)] += 1

    rows = []
    for name, count, hits in [*((each, layers[each], met[each]) for each in layers), ("all", len(real), met.total())]:
        drawn = count * PATHS_FOR_EACH_LAYER
        rows.append((name, count, drawn, f"{hits / drawn:.1%}"))
    print("\n".join(table(rows, ("layer", "real layers", "paths drawn", "met"))))
    if listed:
        commonest = [(count, *path) for path, count in unmet.most_common(listed)]
        print("", *table(commonest, ("drawn", "unmet", "conditions")), sep="\n")


if __name__ == "__main__":
    main()
