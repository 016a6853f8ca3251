"""The options that the calls share, each stated and described once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from inspect import cleandoc
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar

from ._containers import Columns
from ._results import Result

Assume: TypeAlias = Literal["paper", "h1", "none"]
Method: TypeAlias = Literal["auto", "newton", "alpha-beta", "conic"]
Call = TypeVar("Call", bound=Callable[..., Any])


class Facts(TypedDict, total=False):
    """Facts of a graph or a table.

    Values by state are a dict, Series or frame by label, a sequence with NaN for none, the name of
    a node attribute, or a file. Values by move are a dict or Series by (from, to), an edge list in
    a frame, a matrix with NaN for none, a sparse matrix, the name of one of the graph's columns or
    edge attributes, or a file.

    known_weights: Stationary probabilities of some states, as they are.
    counts: Visits counted at some states, in any one unit.
    link_counts: Traffic counted on some moves, in the same unit.
    soft: Only come near the weights, counts or arrivals: at a strength λ > 0, or at the one that
        cross-validation picks, with "auto".
    prior: True takes the graph's values as a prior, and finds the nearest chain in relative
        entropy. Anything but True or False stands for `prior_from`.
    prior_from: A prior, as values by move. A move with none is forbidden.
    bounds: Limits on probabilities: a pair (least, greatest), each None, one number or values by
        move; a dict of such pairs by (from, to); or from, to, min and max in a frame or a file.
    floor: The least probability of each move of a graph, or each unknown entry of a table.
    costs: Values by state or by move; a dict of them by name; or a frame or a file with a column
        for each name. By default they are the graph's own columns or attributes.
    mean: A limit on a mean cost, as "NAME<=V", "NAME=V" or "NAME>=V", or a list of them. A cost
        that has no name takes "<=V".
    reversible: Make each move as often as its reverse (detailed balance).
    """

    known_weights: Any
    counts: Any
    link_counts: Any
    soft: float | Literal["auto"] | None
    prior: Any
    prior_from: Any
    bounds: Any
    floor: Any
    costs: Any
    mean: str | Iterable[str] | None
    reversible: bool


class GraphOptions(TypedDict, total=False):
    """Options of a graph.

    parry: Leave every weight free.
    departures, arrivals: The flow out of each row and into each column, in place of stationarity,
        as values by state or one number for all. The graph may be rectangular.
    undirected: Add the reverse of each move.
    stay: Let each state stay put.
    adjacency: The file is a table, not an edge list.
    header: Whether the first row of an edge-list file names its columns.
    columns: An edge list's (from, to) or (from, to, value), by name or by number from 1.
    """

    parry: bool
    departures: Any
    arrivals: Any
    undirected: bool
    stay: bool
    adjacency: bool
    header: bool | None
    columns: Columns | None


class TableOptions(TypedDict, total=False):
    """Options of a table.

    assume: The hypotheses: "paper" for H1 and H2, which is the default, "h1" or "none".
    """

    assume: Assume


class Limits(TypedDict, total=False):
    """Limits on the work.

    time_limit: In seconds.
    threads: The most threads to use. The answer does not depend on it.
    """

    time_limit: float | None
    threads: int | None


class Solver(TypedDict, total=False):
    """Options of the solver.

    method: "auto", which is the default, "newton", "alpha-beta" or "conic".
    tolerance: The residual and gap to meet: 1e-10 by default, or 1e-6 for "conic".
    max_iterations: Stop after this many sweeps and steps.
    warm_start: The result of a nearby problem, to start from.
    """

    method: Method
    tolerance: float | None
    max_iterations: int | None
    warm_start: Result | None


class ProblemOptions(Facts, GraphOptions, TableOptions, total=False):
    """The options that state a problem. `solve` and `complete` describe them."""


class StatedOptions(ProblemOptions, Limits, total=False):
    """A problem, and the limits on work with it."""


class RunOptions(Solver, Limits, total=False):
    """How to solve a problem."""


class SolveOptions(Facts, GraphOptions, RunOptions, total=False):
    """The options of `solve`."""


class CompleteOptions(Facts, TableOptions, RunOptions, total=False):
    """The options of `complete`."""


class ManyOptions(ProblemOptions, RunOptions, total=False):
    """The options of `solve_many`."""


def only(options: Mapping[str, Any], group: type) -> dict[str, Any]:
    """Those of the `options` that are in a group."""
    return {name: value for name, value in options.items() if name in group.__annotations__}


def check(options: Mapping[str, Any], group: type) -> None:
    """Refuses an option that is not in a group, as Python refuses an unknown keyword."""
    if unknown := options.keys() - group.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")


def describing(*groups: type) -> Callable[[Call], Call]:
    """Adds the descriptions of some groups of options to the help of a call."""

    def describe(call: Call) -> Call:
        call.__doc__ = "\n\n".join(cleandoc(part.__doc__ or "") for part in (call, *groups))
        return call

    return describe
