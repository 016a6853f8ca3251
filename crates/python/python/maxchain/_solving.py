"""The calls that take a problem."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias, Unpack

from . import _core, _problems
from ._containers import Columns, States
from ._errors import Infeasible, Stopped
from ._problems import Assume, ProblemOptions
from ._results import Comparison, Result, System

Method: TypeAlias = Literal["auto", "newton", "alpha-beta", "conic"]


def solve(
    graph: Any,
    stationary: Any = None,
    *,
    parry: bool = False,
    soft: float | None = None,
    prior: bool = False,
    undirected: bool = False,
    stay: bool = False,
    adjacency: bool = False,
    header: bool | None = None,
    columns: Columns | None = None,
    method: Method = "auto",
    tolerance: float | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
    warm_start: Result | None = None,
) -> Result:
    """Finds the chain of greatest entropy rate with the given moves and stationary weights.

        maximise    −Σ π(d) P(d,e) log P(d,e)
        subject to  P·1 = 1,  πᵗ·P = πᵗ,  P ≥ 0,  and P(d,e) = 0 where graph(d,e) = 0.

    Args:
        graph: An array, nested lists, a SciPy sparse matrix, a pandas frame (square, or an edge
            list), a NetworkX graph, or the name of a file. Each entry other than 0 is a move.
        stationary: The weights π up to scale: a sequence in the order of the states, a dict or
            Series by label, "uniform", or the name of a file. Integers, Fraction, Decimal and text
            are exact; a float is the binary number it is.
        parry: Leave the weights free.
        soft: λ > 1. Maximise the entropy rate less λ·KL(law ‖ π) instead of meeting π.
        prior: Take the graph's values as a prior, and find the nearest chain in relative entropy.
        undirected: Add the reverse of each move.
        stay: Let each state stay put.
        adjacency: The file is a square table, not an edge list.
        header: Whether the first row of an edge-list file names its columns.
        columns: An edge list's (from, to) or (from, to, value), by name or by number from 1.
        method: How to find the chain.
        tolerance: The residual and gap to meet: 1e-10 by default, or 1e-6 for "conic".
        time_limit: In seconds.
        threads: The most threads to use. The answer does not depend on it.
        warm_start: The result of a nearby problem, to start from.

    Raises:
        Infeasible: No chain has these weights. The exception carries the certificate.
        Stopped: Neither an optimum nor a certificate was found.
        ValueError: The input is bad.
    """
    problem = _problems.graph(
        graph,
        stationary,
        parry=parry,
        soft=soft,
        prior=prior,
        undirected=undirected,
        stay=stay,
        adjacency=adjacency,
        header=header,
        columns=columns,
    )
    return _optimum(*problem, method, tolerance, time_limit, threads, warm_start)


def complete(
    table: Any,
    *,
    known_weights: Any = None,
    assume: Assume = "paper",
    method: Method = "auto",
    tolerance: float | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
    warm_start: Result | None = None,
) -> Result:
    """Fills in the unknown entries of a transition table, for the greatest entropy rate.

    Args:
        table: A square matrix in any container that `solve` takes, in which NaN, None or "?" is
            unknown and 0 is forbidden; or the name of a table or a JSON problem.
        known_weights: Stationary probabilities of some states, as they are: a dict or Series by
            label, a sequence with NaN for unknown, or the name of a file.
        assume: The hypotheses: "paper" for H1 and H2, "h1" for H1 alone, or "none".

    The other options and the exceptions are those of `solve`.
    """
    problem = _problems.table(table, known_weights, assume)
    return _optimum(*problem, method, tolerance, time_limit, threads, warm_start)


def _optimum(
    problem: _core.Problem,
    states: States,
    method: str,
    tolerance: float | None,
    time_limit: float | None,
    threads: int | None,
    warm_start: Result | None,
) -> Result:
    start = None if warm_start is None else warm_start._answer
    options = _core.Options(
        time_limit, threads, method=method, tolerance=tolerance, warm_start=start
    )
    result = _decided(_core.solve(problem, options), states)
    if not result:
        raise Infeasible(result)
    return result


def _decided(answer: _core.Answer, states: States) -> Result:
    result = Result(answer, states)
    if result.status == "stopped":
        raise Stopped(answer.explanation() or "", result)
    return result


def feasibility(
    graph: Any,
    stationary: Any = None,
    *,
    method: Literal["auto", "flow", "lp", "farkas"] = "auto",
    backend: str | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
    **problem: Unpack[ProblemOptions],
) -> Result:
    """Decides whether any chain meets the constraints. The result is true if one does.

    The problem is a graph with weights, as for `solve`, or a table alone, as for `complete`. If it
    is infeasible the result has a `certificate`; if it cannot be decided, `Stopped` is raised.
    `backend` is the solver for "lp" and "farkas": "clarabel" or "microlp".
    """
    stated, states = _problems.problem(graph, stationary, problem)
    options = _core.Options(time_limit, threads, test=method, backend=backend)
    return _decided(_core.feasibility(stated, options), states)


def compare(
    graph: Any,
    stationary: Any = None,
    *,
    tolerance: float | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
    **problem: Unpack[ProblemOptions],
) -> Comparison:
    """Runs every method that applies to a graph with weights or a table, each for `time_limit`."""
    stated, states = _problems.problem(graph, stationary, problem)
    fields = _core.compare(stated, _core.Options(time_limit, threads, tolerance=tolerance))
    runs = {method: Result(answer, states) for method, answer in fields.pop("runs").items()}
    return Comparison(runs=runs, **fields)


def verify(
    result: Result,
    graph: Any,
    stationary: Any = None,
    *,
    tolerance: float | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
    **problem: Unpack[ProblemOptions],
) -> None:
    """Rechecks `result` against a graph with weights or a table, or raises `NotVerified`."""
    stated, _ = _problems.problem(graph, stationary, problem)
    result._answer.verify(stated, _core.Options(time_limit, threads, tolerance=tolerance))


def system(
    graph: Any,
    stationary: Any = None,
    *,
    time_limit: float | None = None,
    threads: int | None = None,
    **problem: Unpack[ProblemOptions],
) -> System:
    """The linear system D·p = b of a graph with weights or a table, as the paper indexes it."""
    import scipy.sparse

    stated, _ = _problems.problem(graph, stationary, problem)
    blocks, rhs = _core.system(stated, _core.Options(time_limit, threads))
    columns = (len(rhs) // 3) ** 2
    a, b, c, d = (
        scipy.sparse.csr_array(block, shape=(len(block[2]) - 1, columns)) for block in blocks
    )
    return System(a, b, c, d, rhs)
