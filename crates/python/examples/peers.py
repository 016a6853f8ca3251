"""One problem solved by maxchain, by CVXPY and by POT.

    python peers.py [STATES]

The peers find the flow J(d, e) = π(d) P(d, e) of greatest entropy with both marginals π.
"""

import sys
import time

import cvxpy as cp
import numpy as np
import ot
import scipy.sparse as sp

import maxchain


def instance(states: int) -> tuple[sp.csr_array, np.ndarray]:
    """A ring with random short cuts, on which staying put makes any weights feasible."""
    rng = np.random.default_rng(1)
    own = np.arange(states)
    ends = np.concatenate([own, np.roll(own, 1), rng.integers(states, size=3 * states)])
    graph = sp.csr_array((np.ones(5 * states), (np.tile(own, 5), ends)), shape=(states, states))
    weights = rng.uniform(1, 4, states)
    return graph, weights / weights.sum()


def by_maxchain(graph: sp.csr_array, weights: np.ndarray) -> sp.csr_array:
    return maxchain.solve(graph, weights).matrix


def by_cvxpy(graph: sp.csr_array, weights: np.ndarray) -> sp.csr_array:
    rows, columns = graph.nonzero()
    masses = weights * len(weights)  # of order 1, for the solver's absolute tolerances
    flow = cp.Variable(len(rows))
    identity = sp.eye_array(len(weights), format="csc")
    marginals = [identity[:, ends] @ flow == masses for ends in (rows, columns)]
    cp.Problem(cp.Maximize(cp.sum(cp.entr(flow))), marginals).solve(solver=cp.CLARABEL)
    return sp.csr_array((flow.value / masses[rows], (rows, columns)), shape=graph.shape)


def by_pot(graph: sp.csr_array, weights: np.ndarray) -> sp.csr_array:
    cost = np.where(graph.toarray() > 0, 0, np.inf)
    flow = ot.sinkhorn(weights, weights, cost, reg=1, numItermax=100_000, stopThr=1e-12)
    return sp.csr_array(flow / weights[:, None])


def race(graph: sp.csr_array, weights: np.ndarray) -> list[tuple[str, float, float, float]]:
    """For each: its name, seconds, worst miss of a weight, and distance from maxchain's chain."""
    rows, reference = [], by_maxchain(graph, weights)
    for name, solver in [("maxchain", by_maxchain), ("CVXPY", by_cvxpy), ("POT", by_pot)]:
        start = time.perf_counter()
        chain = solver(graph, weights)
        seconds = time.perf_counter() - start
        miss = np.abs(weights @ chain / weights - 1).max()
        rows.append((name, seconds, miss, abs(chain - reference).max()))
    return rows


if __name__ == "__main__":
    print(f"{'':10}{'seconds':>10}{'residual':>10}{'difference':>12}")
    for name, seconds, miss, difference in race(
        *instance(int(sys.argv[1]) if sys.argv[1:] else 2000)
    ):
        print(f"{name:10}{seconds:10.4f}{miss:10.1e}{difference:12.1e}")
