"""What calling maxchain from Python costs.

    python benchmark.py PROGRAM GRAPH.mtx WEIGHTS.txt

A large problem is timed beside the `seconds` that the release build of the command line, PROGRAM,
reports for the same files. The Python times include converting the input and fetching the matrix.
"""

import json
import logging
import subprocess
import sys
import timeit
from statistics import median

import numpy as np
import scipy.io

import maxchain

ROUNDS = 7


def large(program: str, graph_file: str, weights_file: str) -> bool:
    graph, weights = scipy.io.mmread(graph_file).tocsr(), np.loadtxt(weights_file)
    command = [program, "solve", "--graph", graph_file, "--stationary", weights_file, "--json"]
    rust, python = [], []
    for _ in range(ROUNDS):
        report = subprocess.run(command, capture_output=True, check=True).stdout
        rust.append(json.loads(report)["seconds"])
        python.append(timeit.timeit(lambda: maxchain.solve(graph, weights).matrix, number=1))
    ratio = median(python) / median(rust)
    print(
        f"{len(weights)} states: Rust {median(rust):.3f} s, Python {median(python):.3f} s", end=""
    )
    print(f", ratio {ratio:.3f} (target 1.1)")
    return ratio <= 1.1


def small() -> bool:
    rng = np.random.default_rng(1)
    graph = np.maximum(rng.random((10, 10)) < 0.4, np.eye(10) + np.roll(np.eye(10), 1, axis=1))
    weights = rng.uniform(1, 3, 10)
    times = timeit.repeat(lambda: maxchain.solve(graph, weights).matrix, number=500, repeat=ROUNDS)
    microseconds = median(times) / 500 * 1e6
    print(f"10 states: {microseconds:.0f} µs (target 200)")
    return microseconds < 200


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    logging.getLogger("maxchain").addHandler(logging.NullHandler())
    sys.exit(not all([large(*sys.argv[1:]), small()]))
