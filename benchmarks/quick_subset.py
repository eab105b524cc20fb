"""Chooses the checks of `armnn-py test --quick`, and writes layer_tests/quick.txt.

python benchmarks/quick_subset.py
    Mends the subset in about a minute. It chooses for a new layer, drops the ids that are gone, and adds what a new
    kernel or specimen needs. All else stays.

python benchmarks/quick_subset.py --anew [--layer LAYER]... [--times FILE] MODEL[@SIZE]...
    Chooses again, with the fast paths of these models, which fast_path_models.py builds.

A check is taken if the goals that it adds are worth its time on OpenCL. quick_goals.py lists the goals.
"""

import gc
import heapq
import json
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import median

import click
import numpy as np
import quick_goals
from fast_paths import distinct_layers

import armnn_py as ann
from armnn_py.judging.record import Mismatch
from armnn_py.layer_tests import default_cases, quick, test_contract
from armnn_py.layer_tests.catalogue import Selection, chosen_layers
from armnn_py.layer_tests.samples import every_sample
from armnn_py.layer_tests.sizes import cost, is_sized
from armnn_py.specimens import all_faults, contract_faults
from armnn_py.specimens.call import Call
from armnn_py.specimens.scoring import is_caught

PRICE = 65
"""The worth that a second must bring. It sets the length of the run."""
OVERHEAD = 0.001  # seconds for each check, in pytest and on the way to the worker
ROUNDS = 4
SMALL = 5000
FIRST_GUESS = {"small": 0.001, "element": 3e-8, "clause": 0.004}


class Clock:
    """The CPU seconds of checks. Timing them all would take long, so it times only those that are about to be taken."""

    def __init__(self, file):
        self._file, self._factory = file, ann.create_factory("OpenCL")
        self.known = json.loads(file.read_text()) if file and file.exists() else {}

    def estimates(self, cases, clauses):
        """A case that was not timed is like the timed ones of its layer and type."""
        sizes = {case.name: cost(case.descriptor, case.info) for case in cases}
        timed = [case for case in cases if case.name in self.known]
        small = median([self.known[each.name] for each in timed if sizes[each.name] < SMALL] or [FIRST_GUESS["small"]])

        def rate(some, otherwise):
            large = [each.name for each in some if sizes[each.name] >= SMALL]
            return median([max(self.known[name] - small, 0) / sizes[name] for name in large] or [otherwise])

        usual = rate(timed, FIRST_GUESS["element"])
        rates = {kind: rate([e for e in timed if _type(e) is kind], usual) for kind in set(map(_type, cases))}
        guesses = {case.name: small + rates[_type(case)] * sizes[case.name] for case in cases}
        guesses |= {clause.name: FIRST_GUESS["clause"] for clause in clauses}
        return {name: OVERHEAD + self.known.get(name, guess) for name, guess in guesses.items()}

    def time(self, checks, expected):
        for check in [each for each in checks if each.name not in self.known]:
            seconds = self._once(check)
            if seconds > expected[check.name]:  # a kernel may have been built
                seconds = min(seconds, self._once(check))
            self.known[check.name] = round(seconds, 5)
        if self._file:
            self._file.write_text(json.dumps(self.known))

    def _once(self, check):
        start = time.process_time()
        with suppress(ann.UnsupportedLayerError):
            if isinstance(check, ann.Case):
                case = replace(check)  # a copy, whose data and ranges nobody remembers
                if not ann.run_case(self._factory, case).supported:  # other backends have to wait for the reference
                    case.expectations(ann.Conventions())
            else:
                check.check(self._factory)
        return time.process_time() - start


def _type(case):
    return case.info.input_infos[0].data_type


def cover(seconds, needs, worths, reached, price):
    """Takes the best bargain while there is one, then what is required, and drops what the others made needless."""
    times_reached, taken = np.zeros(len(worths), int), set()

    def worth_of(name, times=0):
        goals = reached[name]
        return worths[goals[times_reached[goals] == times]].sum()

    def take(name):
        taken.add(name)
        times_reached[reached[name]] += 1

    queue = sorted((-worth_of(name) / seconds[name], name) for name in seconds)
    while queue and -queue[0][0] > price:  # a check's worth only falls, so only the best one's is worked out again
        _, name = heapq.heappop(queue)
        if (now := (-worth_of(name) / seconds[name], name)) > (queue[0] if queue else now):
            heapq.heappush(queue, now)
        elif -now[0] > price:
            take(name)
    for need in needs:
        if taken.isdisjoint(need):
            take(max(sorted(need & seconds.keys()), key=lambda name: worth_of(name) - price * seconds[name]))
    for name in sorted(taken, key=lambda name: (-seconds[name], name)):
        if worth_of(name, 1) < price * seconds[name] and all(len(e & taken) > 1 for e in needs if name in e):
            taken.remove(name)
            times_reached[reached[name]] -= 1
    return taken


def chosen_anew(cases, clauses, real_layers, clock, price):
    needs, goals = list(quick_goals.required(cases, clauses)), quick_goals.wanted(cases, clauses, real_layers)
    for _ in range(ROUNDS):
        seconds = clock.estimates(cases, clauses)
        taken = cover(seconds, needs, *goals, price)
        if taken <= clock.known.keys():
            return taken
        clock.time([each for each in (*cases, *clauses) if each.name in taken], seconds)
    timed = {name: each for name, each in clock.estimates(cases, clauses).items() if name in clock.known}
    return cover(timed, needs, *goals, price)


def mended(ids, cases, clauses):
    sizes = {case.name: cost(case.descriptor, case.info) for case in cases}
    kept = {each.name for each in (*cases, *clauses) if each.name in ids}
    for need in quick_goals.required(cases, clauses):
        if kept.isdisjoint(need):
            kept.add(min(sorted(need), key=lambda name: sizes.get(name, 0)))
    return kept


def catches(specimen, check, call):
    if call:
        return specimen.applies(call) and is_caught(specimen(), check, "strict")
    try:
        return isinstance(check.check(specimen()), Mismatch)
    except (ann.UnsupportedLayerError, ann.BackendError):
        return False


def add_catchers(subset, specimens, checks, seconds, recorded):
    """Notes a catcher for each specimen: one of the subset if there is any, and else the quickest of all.

    `checks` are pairs of a layer and a case or clause. Gives the number of specimens that needed a further check.
    """
    ranked = sorted(checks, key=lambda pair: (seconds[pair[1].name], pair[1].name))
    calls = {e.name: Call.of(e.descriptor, e.info) for _, e in ranked if isinstance(e, ann.Case)}
    first = {name for ids in subset.values() for name in ids}
    inside, missed = [pair for pair in ranked if pair[1].name in first], 0
    for specimen in specimens:
        before = [pair for pair in inside if pair[1].name == recorded.get(specimen.__name__)]
        for layer, check in (*before, *inside, *ranked):
            if catches(specimen, check, calls.get(check.name)):
                if check.name not in subset[layer]:
                    inside.append((layer, check))
                    print(f"{specimen.__name__} needs {check.name}", flush=True)
                subset[layer].setdefault(check.name, []).append(specimen.__name__)
                missed += check.name not in first
                break
        else:
            raise click.ClickException(f"no check of the whole suite catches {specimen.__name__}")
    return missed


@click.command(help=__doc__)
@click.option("--anew", is_flag=True, help="Choose again, and do not just mend.")
@click.option("--layer", "layers", multiple=True, help="With --anew, only for this layer. Repeatable.")
@click.option("--price", default=PRICE, type=click.FloatRange(0, min_open=True), help="A lower one takes more checks.")
@click.option("--times", type=click.Path(dir_okay=False, path_type=Path), help="Keep the timings in this file.")
@click.argument("models", nargs=-1)
def main(anew, layers, price, times, models):
    if anew != bool(models) or (layers and not anew):
        raise click.UsageError("--anew needs the models, and they and --layer need it")
    try:
        real, again = distinct_layers(models), chosen_layers(layers, with_graphs=True) * anew
    except (ann.InvalidArgumentError, OSError) as error:
        raise click.UsageError(str(error)) from None
    clock, before = Clock(times), quick.subset()
    subset, samples, seconds, every_case, every_clause = {}, {}, {}, [], []
    for layer in chosen_layers((), with_graphs=True):
        cases, clauses = default_cases(layer, features=ann.ALL_FEATURES), test_contract.subjects(Selection([layer]))
        gc.freeze()  # a collection would walk every case, and be charged to some check
        if layer in again or layer not in before:
            ids = chosen_anew(cases, clauses, [each for each in real if each[0] == layer], clock, price)
            print(f"{layer}: {len(ids)} checks, {sum(OVERHEAD + clock.known[name] for name in ids):.2f} s", flush=True)
        else:
            ids = mended(before[layer], cases, clauses)
        subset[layer] = {name: [] for name in ids}
        if clauses and (
            needed := [each.name for each in every_sample(cases) if is_sized(each) and each.name not in ids]
        ):
            samples[f"{layer}/samples"] = dict.fromkeys(needed, ())
        seconds |= clock.estimates(cases, clauses)
        every_case += [(layer, each) for each in cases]
        every_clause += [(layer, each) for each in clauses]

    recorded = {each: name for ids in before.values() for name, caught in ids.items() for each in caught}
    for specimens, checks in (all_faults(), every_case), (contract_faults(), every_clause):
        missed = add_catchers(subset, specimens, checks, seconds, recorded)
        print(f"{len(specimens) - missed} of {len(specimens)} specimens were caught without a further check.")
    quick.FILE.write_text("".join(f"{line}\n" for line in quick.lines_of(subset | samples)), "utf-8")
    print(f"Wrote {sum(map(len, subset.values()))} checks to {quick.FILE}.")


if __name__ == "__main__":
    main()
