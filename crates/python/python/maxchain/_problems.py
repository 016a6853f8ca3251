"""The arguments of a call, as a problem for the library."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np

from . import _core
from ._containers import States, is_a, is_missing, is_path, matrix, numbers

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
) -> tuple[_core.Problem, States]:
    if (stationary is None) != bool(parry):
        raise ValueError(
            "parry=True leaves the weights free, so give none" if parry else NO_WEIGHTS
        )
    if isinstance(stationary, str) and stationary == "uniform":
        stationary = None
    if is_path(data):
        file, stationary = (stationary, None) if is_path(stationary) else (None, stationary)
        moves = _core.Graph.read(data, file, prior, adjacency, header)
        states = States(moves.labels(), "csr_array")
    else:
        entries, states = matrix(data, needs_values=prior)
        states = _adopt_labels(states, stationary)
        moves = _core.Graph(entries, states.names, prior)
    weights = None
    if _is_labelled(stationary):
        by_state = _by_state(states, stationary)
        for state, label in enumerate(states.labels):
            if state not in by_state:
                raise ValueError(f"the state {label!r} has no weight")
        weights = numbers([by_state[state] for state in range(len(by_state))])
    elif stationary is not None:
        weights = numbers(_in_memory(stationary))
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
    if _is_labelled(known_weights):
        by_state = _by_state(states, known_weights)
    else:
        by_state = dict(enumerate(_in_memory(known_weights)))
        if len(by_state) != len(states.labels):
            raise ValueError(
                "known_weights needs labels, or a value for each state, NaN if unknown"
            )
    known = {state: weight for state, weight in by_state.items() if not is_missing(weight)}
    return partial.with_known_weights(list(known), numbers(list(known.values()))), states


def _in_memory(weights: Any) -> Any:
    if is_path(weights):
        raise TypeError("weights may be the name of a file only if the matrix is one too")
    return weights


def _is_labelled(weights: Any) -> bool:
    return isinstance(weights, Mapping) or is_a(weights, "pandas", "Series")


def _adopt_labels(states: States, weights: Any) -> States:
    """A bare matrix takes the labels of its weights, in their order, unless they are numbers."""
    if isinstance(states.labels, range) and _is_labelled(weights):
        labels = list(weights.keys())
        if len(labels) == len(states.labels) and set(labels) != set(states.labels):
            return States(labels, states.kind)
    return states


def _by_state(states: States, weights: Any) -> dict[int, Any]:
    by_state: dict[int, Any] = {}
    for label, weight in weights.items():
        if (state := states.position(label)) in by_state:
            raise ValueError(f"the state {label!r} has a second weight")
        by_state[state] = weight
    return by_state
