"""The calls that take a problem."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Literal, Unpack, cast

from . import _core, _problems
from ._containers import States
from ._errors import Infeasible, Stopped
from ._options import (
    CompleteOptions,
    Facts,
    GraphOptions,
    Limits,
    ManyOptions,
    Method,
    ProblemOptions,
    RunOptions,
    SolveOptions,
    Solver,
    StatedOptions,
    TableOptions,
    check,
    describing,
    only,
)
from ._results import Comparison, Result, System


@describing(Facts, GraphOptions, Solver, Limits)
def solve(graph: Any, stationary: Any = None, **options: Unpack[SolveOptions]) -> Result:
    """Finds the least committed chain with the given moves that agrees with the facts.

    With every weight π known, and no other fact, this is

        maximise    −Σ π(d) P(d,e) log P(d,e)
        subject to  P·1 = 1,  πᵗ·P = πᵗ,  P ≥ 0,  and P(d,e) = 0 where graph(d,e) = 0.

    Args:
        graph: An array, nested lists, a SciPy sparse matrix, a pandas frame (a matrix, or an edge
            list), a NetworkX graph, or the name of a file. Each entry other than 0 is a move.
        stationary: The weights π up to scale, as values by state, or "uniform". Integers,
            Fraction, Decimal and text are exact; a float is the binary number it is. In its place
            give `known_weights`, counts, `departures` and `arrivals`, or `parry`.

    Raises:
        Infeasible: The facts conflict. The exception carries the certificate.
        Stopped: Neither an optimum nor a certificate was found.
        ValueError: The input is bad.
    """
    check(options, SolveOptions)
    return _optimum(*_problems.graph(graph, stationary, _stating(options)), options)


@describing(Facts, TableOptions, Solver, Limits)
def complete(table: Any, **options: Unpack[CompleteOptions]) -> Result:
    """Fills in the unknown entries of a transition table, for the greatest entropy rate.

    The exceptions are those of `solve`.

    Args:
        table: A square matrix in any container that `solve` takes, in which NaN, None or "?" is
            unknown and 0 is forbidden; or the name of a table or a JSON problem.
    """
    check(options, CompleteOptions)
    return _optimum(*_problems.table(table, _stating(options)), options)


def solve_many(
    problems: Iterable[Mapping[str, Any]],
    graph: Any = None,
    stationary: Any = None,
    *,
    table: Any = None,
    **options: Unpack[ManyOptions],
) -> list[Result]:
    """Solves many problems side by side on all threads, and returns their results in order.

    Each problem is a dict of the arguments that state one for `solve` or `complete`, such as
    `graph`, `table`, `stationary` or `mean`. What is given here holds for each that does not say
    otherwise. A result may be infeasible or stopped, and is then false: neither is raised. The
    time limit is for all of them together.

    >>> caps = [{"mean": f"<={cap}"} for cap in (0.1, -1)]
    >>> found = solve_many(caps, [[1, 1], [1, 0]], parry=True, costs=[0, 1])
    >>> [result.status for result in found]
    ['optimal', 'infeasible']
    """
    check(options, ManyOptions)
    shared = {"graph": graph, "stationary": stationary, "table": table, **_stating(options)}
    stated = []
    for at, own in enumerate(problems):
        try:
            stated.append(_one_of_many(**{**shared, **own}))
        except (TypeError, ValueError) as error:
            error.add_note(f"in problem {at}")
            raise
    answers = _core.solve_many([problem for problem, _ in stated], _settings(options))
    results = []
    for at, (answer, (_, states)) in enumerate(zip(answers, stated, strict=True)):
        if isinstance(answer, Exception):
            answer.add_note(f"in problem {at}")
            raise answer
        results.append(Result(answer, states))
    return results


def _one_of_many(graph: Any, stationary: Any, table: Any, **options: Any) -> _problems.Stated:
    if (graph is None) == (table is None) or not (table is None or stationary is None):
        raise ValueError("each problem needs either a graph and its weights, or a table")
    check(options, ProblemOptions)
    if table is None:
        return _problems.graph(graph, stationary, _stating(options))
    check(options, CompleteOptions)
    return _problems.table(table, _stating(options))


def _stating(options: Mapping[str, Any]) -> ProblemOptions:
    return cast(ProblemOptions, only(options, ProblemOptions))


def _settings(options: Mapping[str, Any], **more: Any) -> _core.Options:
    given: dict[str, Any] = {"time_limit": None, "threads": None}
    given |= only(options, RunOptions) | more
    if (start := given.get("warm_start")) is not None:
        if not isinstance(start, Result):
            raise TypeError("warm_start takes a Result")
        given["warm_start"] = start._answer.warm_start()
    return _core.Options(**given)


def _optimum(problem: _core.Problem, states: States, options: Mapping[str, Any]) -> Result:
    result = _decided(_core.solve(problem, _settings(options)), states)
    if not result:
        raise Infeasible(result)
    return result


def _decided(answer: _core.Answer, states: States) -> Result:
    result = Result(answer, states)
    if result.status == "stopped":
        raise Stopped(answer.explanation() or "", result)
    return result


def _stated(graph: Any, stationary: Any, options: StatedOptions) -> _problems.Stated:
    check(options, StatedOptions)
    return _problems.problem(graph, stationary, _stating(options))


def feasibility(
    graph: Any,
    stationary: Any = None,
    *,
    method: Literal["auto", "flow", "lp", "farkas"] = "auto",
    backend: str | None = None,
    **options: Unpack[StatedOptions],
) -> Result:
    """Decides whether any chain meets the hard facts. The result is true if one does.

    The problem is a graph and its facts, as for `solve`, or a table, as for `complete`. If it is
    infeasible the result has a `certificate`; if it cannot be decided, `Stopped` is raised.
    `backend` is the solver for "lp" and "farkas": "clarabel" or "microlp".
    """
    stated, states = _stated(graph, stationary, options)
    settings = _settings(options, test=method, backend=backend)
    return _decided(_core.feasibility(stated, settings), states)


def compare(
    graph: Any,
    stationary: Any = None,
    *,
    methods: Iterable[Method] | str = (),
    tolerance: float | None = None,
    max_iterations: int | None = None,
    **options: Unpack[StatedOptions],
) -> Comparison:
    """Runs the `methods`, or each that applies, on a graph or a table, each for `time_limit`."""
    stated, states = _stated(graph, stationary, options)
    asked = methods.split(",") if isinstance(methods, str) else list(methods)
    settings = _settings(options, methods=asked, tolerance=tolerance, max_iterations=max_iterations)
    fields = _core.compare(stated, settings)
    runs = {method: Result(answer, states) for method, answer in fields.pop("runs").items()}
    return Comparison(runs=runs, **fields)


def verify(
    result: Result,
    graph: Any,
    stationary: Any = None,
    *,
    tolerance: float | None = None,
    **options: Unpack[StatedOptions],
) -> None:
    """Rechecks `result` against a graph or a table and its facts, or raises `NotVerified`."""
    stated, _ = _stated(graph, stationary, options)
    result._answer.verify(stated, _settings(options, tolerance=tolerance))


def system(graph: Any, stationary: Any = None, **options: Unpack[StatedOptions]) -> System:
    """The linear system D·p = b of a graph with weights or a table, as the paper indexes it."""
    import scipy.sparse

    stated, _ = _stated(graph, stationary, options)
    blocks, rhs = _core.system(stated, _settings(options))
    columns = (len(rhs) // 3) ** 2
    a, b, c, d = (
        scipy.sparse.csr_array(block, shape=(len(block[2]) - 1, columns)) for block in blocks
    )
    return System(a, b, c, d, rhs)
