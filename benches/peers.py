"""What a user would run in place of maxchain: `peers.py PEER DIR` prints seconds and residual.

Imports and reading are not timed. No solver here decides feasibility or checks its answer.
"""

import json
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from numpy.typing import NDArray

Matrix = Any
Vector = NDArray[np.float64]
TOLERANCE = 1e-10


def read(folder: Path) -> tuple[Matrix, Vector]:
    graph = sp.csr_array(scipy.io.mmread(folder / "graph.mtx"), dtype=float)
    return graph, np.loadtxt(folder / "weights.txt")


def residual(chain: Matrix, law: Vector) -> float:
    """The worst relative miss of a row sum or of a stationary weight."""
    misses = np.r_[chain @ np.ones(len(law)) - 1, chain.T @ law / law - 1]
    return float(np.nan_to_num(np.abs(misses), nan=np.inf).max())


def rows_of(kernel: Matrix, beta: Vector) -> Matrix:
    """Equation (9): the stochastic matrix proportional to the kernel times beta."""
    chain = kernel.copy()
    chain.data *= beta[kernel.indices] / np.repeat(kernel @ beta, np.diff(kernel.indptr))
    return chain


def sinkhorn(graph: Matrix, law: Vector) -> Matrix:
    reverse, beta = graph.T, np.ones(len(law))
    while np.abs(beta * (pull := reverse @ (law / (graph @ beta))) / law - 1).max() > TOLERANCE:
        beta = law / pull
    return rows_of(graph, beta)


def symmetric(graph: Matrix, law: Vector) -> Matrix:
    """One scaling vector, which suits a two-way graph only."""
    x = np.sqrt(law)
    for _ in range(5000):
        ratio = x * (graph @ x) / law
        if not np.abs(ratio - 1).max() > TOLERANCE / 2:
            break
        x /= np.sqrt(ratio)
    return rows_of(graph, x)


def lu_step(chain: Matrix, law: Vector, diagonal: Vector, gradient: Vector) -> Any:
    flow = sp.diags_array(law) @ chain
    blocks = [[sp.diags_array(law), -flow], [-flow.T, sp.diags_array(diagonal)]]
    factor = sla.splu(
        sp.block_array(blocks, format="csc"),
        permc_spec="MMD_AT_PLUS_A",
        diag_pivot_thresh=0,
        options={"SymmetricMode": True},
    )
    return factor.solve(np.r_[np.zeros(len(law)), gradient])[len(law) :]


def cg_step(chain: Matrix, law: Vector, diagonal: Vector, gradient: Vector) -> Any:
    hessian = sla.LinearOperator(
        chain.shape, lambda v: diagonal * v - chain.T @ (law * (chain @ v)), dtype=float
    )
    jacobi = sp.diags_array(1 / (diagonal - chain.power(2).T @ law))
    accuracy = np.clip(np.abs(gradient / law).max() ** 0.5, 1e-4, 0.1)
    return sla.cg(hessian, gradient, rtol=accuracy, maxiter=5000, M=jacobi)[0]


def newton(solve: Callable[..., Any], graph: Matrix, law: Vector) -> Matrix:
    """Damped Newton on the dual, with a sweep before each step."""
    chain, ones = graph, np.ones(len(law))
    for count in range(300):
        for _ in range(1 if count else 10):
            chain = rows_of(chain, law / (chain.T @ (law / (chain @ ones))))
        inflow = chain.T @ law
        gradient = law - inflow
        if not np.abs(gradient / law).max() > TOLERANCE:
            break
        step = solve(chain, law, inflow * (1 + 1e-13), gradient)
        step -= np.median(step)
        for _ in range(60):
            change = law @ (np.log1p(chain @ np.expm1(step)) - step)
            if np.abs(step).max() < 300 and change <= 1e-18 - 1e-4 * (gradient @ step):
                break
            step /= 2
        chain = rows_of(chain, np.exp(step))
    return chain


def conic(solver: str, graph: Matrix, law: Vector) -> Matrix:
    import cvxpy as cp

    (rows, cols), n = graph.nonzero(), len(law)
    moves = np.arange(len(rows))
    values = np.r_[np.ones(len(rows)), law[rows] / law[cols]]
    sums = sp.csr_array((values, (np.r_[rows, n + cols], np.r_[moves, moves])))
    p = cp.Variable(len(rows))
    cp.Problem(cp.Maximize((n * law[rows]) @ cp.entr(p)), [sums @ p == 1]).solve(solver=solver)
    return sp.csr_array((p.value, (rows, cols)), shape=graph.shape)


def transport(package: str, graph: Matrix, law: Vector) -> Matrix:
    """Entropic optimal transport, with a forbidden move as a prohibitive cost."""
    costs, goal = np.where(graph.toarray() > 0, 0, 1e3), TOLERANCE * law.min()
    if package == "pot":
        import ot

        plan = ot.sinkhorn(law, law, costs, 1.0, numItermax=10**7, stopThr=goal)
    else:
        import regot

        costs = np.asfortranarray(costs)
        plan = regot.sinkhorn_ssns(costs, law, law, 1.0, tol=goal, max_iter=1000).plan
    return sp.csr_array(plan / law[:, None])


def ortools(graph: Matrix, weights: Vector) -> bool:
    from ortools.graph.python import max_flow

    whole = np.ceil(weights * 2.0 ** np.floor(np.log2(2**58 / weights.sum()))).astype(np.int64)
    (rows, cols), n = graph.nonzero(), len(weights)
    states, source, sink = np.arange(n), 2 * n, 2 * n + 1
    network = max_flow.SimpleMaxFlow()
    network.add_arcs_with_capacity(
        np.r_[rows, np.full(n, source), n + states],
        np.r_[n + cols, states, np.full(n, sink)],
        np.r_[whole[rows], whole, whole],
    )
    network.solve(source, sink)
    return bool(network.optimal_flow() == whole.sum())


LEAGUES: dict[str, dict[str, Callable[[Matrix, Vector], Any]]] = {
    "scripts": {
        "symmetric": symmetric,
        "newton-cg": partial(newton, cg_step),
        "newton-lu": partial(newton, lu_step),
        "sinkhorn": sinkhorn,
    },
    "packaged": {
        "cvxpy-clarabel": partial(conic, "CLARABEL"),
        "cvxpy-ecos": partial(conic, "ECOS"),
        "pot": partial(transport, "pot"),
        "regot": partial(transport, "regot"),
    },
    "verdicts": {"ortools": ortools},
}


def main(name: str, folder: str) -> None:
    warnings.simplefilter("ignore")
    peer = next(league[name] for league in LEAGUES.values() if name in league)
    peer(sp.csr_array(np.ones((3, 3))), np.full(3, 1 / 3))  # pays for the imports
    graph, weights = read(Path(folder))
    if name != "ortools":
        weights /= weights.sum()
    print("ready", flush=True)
    times: list[float] = []
    while len(times) < 5 and sum(times) < 0.5:
        start = time.perf_counter()
        answer = peer(graph, weights)
        times.append(time.perf_counter() - start)
    miss = 0.0 if name == "ortools" else residual(answer, weights)
    print(json.dumps({"seconds": float(np.median(times)), "residual": miss}))


if __name__ == "__main__":
    main(*sys.argv[1:])
