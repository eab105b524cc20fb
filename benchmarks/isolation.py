"""What a worker process costs: the same 5,000 tiny cases, isolated and in process, and a restart.

./dev python benchmarks/isolation.py [BACKEND]
"""

import sys
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import armnn_py as ann
from armnn_py.backends.registry import find_backend
from armnn_py.executing.isolation import IsolatedFactory
from armnn_py.layer_tests import default_cases


def main(name="OpenCL"):
    tiny = [case for case in default_cases("Cast") if case.info.input_infos[0].num_elements <= 64]
    for label, start in (
        ("isolated", lambda: IsolatedFactory(find_backend(name))),
        ("in process", find_backend(name).start),
    ):
        began = time.perf_counter()
        factory = start()
        for case in islice(cycle(tiny), 5000):
            ann.run_case(factory, case).assert_passed()
        print(f"{label}: {time.perf_counter() - began:.1f} s")
    print(f"restart of an empty worker: {restart_seconds() * 1000:.0f} ms")


def restart_seconds(rounds=20):
    """From a crash to the next worker's crash. The backend imports nothing and has no device to open."""
    factory = IsolatedFactory(find_backend(f"{Path(__file__).parent}/crashing.py:Crashing"))
    case, began = default_cases("Cast")[0], time.perf_counter()
    for _ in range(rounds + 1):
        with suppress(ann.BackendError):
            ann.run_case(factory, case)
    return (time.perf_counter() - began) / rounds


if __name__ == "__main__":
    main(*sys.argv[1:])
