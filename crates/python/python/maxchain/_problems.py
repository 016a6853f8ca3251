"""The arguments of a call, as a problem for the library."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np

from . import _core
from ._containers import Columns, States, is_path, matrix, numbers, picks
from ._values import adopt_labels, every_value, values_by_state

Assume: TypeAlias = Literal["paper", "h1", "none"]


class ProblemOptions(TypedDict, total=False):
    """The options that state a problem. `solve` and `complete` describe them."""

    parry: bool
    soft: float | None
    prior: bool
    undirected: bool
    stay: bool
    adjacency: bool
    header: bool | None
    columns: Columns | None
    assume: Assume
    known_weights: Any


def problem(data: Any, stationary: Any, options: ProblemOptions) -> tuple[_core.Problem, States]:
    """A graph if it comes with weights or `parry`, and otherwise a table."""
    if unknown := options.keys() - ProblemOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    rest: dict[str, Any] = dict(options)
    assume, known_weights = rest.pop("assume", "paper"), rest.pop("known_weights", None)
    if stationary is not None or any(rest.values()):
        if assume != "paper" or known_weights is not None:
            raise ValueError("assume and known_weights are for a table, not for a graph")
        return graph(data, stationary, **rest)
    return table(data, known_weights, assume, may_be_graph=True)


NO_WEIGHTS = 'a graph needs its weights, as stationary=... or "uniform", or parry=True to free them'


def graph(
    data: Any,
    stationary: Any,
    *,
    parry: bool = False,
    soft: float | None = None,
    prior: bool = False,
    undirected: bool = False,
    stay: bool = False,
    adjacency: bool = False,
    header: bool | None = None,
    columns: Columns | None = None,
) -> tuple[_core.Problem, States]:
    if (stationary is None) != bool(parry):
        raise ValueError(
            "parry=True leaves the weights free, so give none" if parry else NO_WEIGHTS
        )
    if isinstance(stationary, str) and stationary == "uniform":
        stationary = None
    if is_path(data):
        file, stationary = (stationary, None) if is_path(stationary) else (None, stationary)
        moves = _core.Graph.read(data, file, prior, adjacency, header, picks(columns))
        states = States(moves.labels(), "csr_array")
    else:
        entries, states = matrix(data, needs_values=prior, columns=columns)
        states = adopt_labels(states, stationary)
        moves = _core.Graph(entries, states.names, prior)
    weights = None if stationary is None else every_value(states, stationary)
    return moves.problem(weights, parry, soft, undirected, stay), states


def table(
    data: Any, known_weights: Any, assume: str, *, may_be_graph: bool = False
) -> tuple[_core.Problem, States]:
    if is_path(data):
        file, known_weights = (
            (known_weights, None) if is_path(known_weights) else (None, known_weights)
        )
        partial = _core.Problem.read(data, file, assume)
        states = States(partial.labels(), "csr_array")
    else:
        entries, states = matrix(data, needs_values=True)
        if (
            may_be_graph
            and not np.isnan(entries[3] if isinstance(entries, tuple) else entries).any()
        ):
            raise ValueError(f"{NO_WEIGHTS}; a table needs NaN for its unknown entries")
        partial = _core.Problem.table(entries, states.names, assume)
    if known_weights is None:
        return partial, states
    known = values_by_state(states, known_weights, "known_weights")
    return partial.with_known_weights(list(known), numbers(list(known.values()))), states
