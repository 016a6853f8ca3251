"""The arguments of a call, as a problem for the library."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._containers import States, is_path, matrix, picks
from ._facts import Subject, is_flag, with_facts
from ._options import GraphOptions, ProblemOptions, check, only
from ._values import adopt_labels, adopt_margins

Stated: TypeAlias = tuple[_core.Problem, States]

NO_WEIGHTS = (
    'a graph needs its weights, as stationary=... or "uniform", or some as known_weights; counts '
    "or link_counts; departures and arrivals; or parry=True to leave them free"
)


def _is_set(value: Any) -> bool:
    return not is_flag(value) or bool(value)


def problem(data: Any, stationary: Any, options: ProblemOptions) -> Stated:
    """A table if it has unknown entries and no option of a graph, and otherwise a graph."""
    check(options, ProblemOptions)
    of_graph = only(options, GraphOptions) | {"prior": _takes_values(options)}
    if stationary is not None or any(map(_is_set, of_graph.values())):
        return graph(data, stationary, options)
    if options.get("assume", "paper") != "paper":
        return table(data, options)
    # The paper's hypotheses leave no place for counts or softness.
    if any(options.get(name) is not None for name in ("counts", "link_counts", "soft")):
        return graph(data, None, options)
    if not is_path(data):
        entries, _ = matrix(data, needs_values=True)
        if np.isnan(entries[3] if isinstance(entries, tuple) else entries).any():
            return table(data, options)
        if options.get("known_weights") is None:
            raise ValueError(f"{NO_WEIGHTS}; a table needs NaN for its unknown entries")
        return graph(data, None, options)
    try:
        return table(data, options)
    except ValueError as as_table:
        if options.get("known_weights") is None:
            raise
        try:
            return graph(data, None, options)
        except ValueError as as_graph:
            raise ValueError(f"as a table: {as_table}; as a graph: {as_graph}") from None


def _takes_values(options: ProblemOptions) -> bool:
    return is_flag(prior := options.get("prior")) and bool(prior)


def _check_visits(stationary: Any, options: ProblemOptions) -> None:
    if (options.get("departures") is None) != (options.get("arrivals") is None):
        raise ValueError("departures and arrivals go together")
    kinds = ("known_weights", "counts", "link_counts", "departures")
    has_weights = stationary is not None or any(options.get(kind) is not None for kind in kinds)
    if has_weights == bool(options.get("parry")):
        raise ValueError(
            "parry=True leaves the weights free, so give none" if has_weights else NO_WEIGHTS
        )
    if _takes_values(options) and options.get("prior_from") is not None:
        raise ValueError("prior=True and prior_from are two priors; give one of them")


def graph(data: Any, stationary: Any, options: ProblemOptions) -> Stated:
    if options.get("assume", "paper") != "paper":
        raise ValueError("assume is for a table, not for a graph")
    _check_visits(stationary, options)
    prior, columns = _takes_values(options), options.get("columns")
    undirected, stay = bool(options.get("undirected")), bool(options.get("stay"))
    is_rectangular = options.get("departures") is not None and not (undirected or stay)
    if is_path(data):
        # A file of weights may name states that have no move, so the two are read together.
        file = stationary if is_path(stationary) and stationary != "uniform" else None
        stated = _core.Problem.read_graph(
            data,
            file,
            is_rectangular=is_rectangular,
            prior=prior,
            adjacency=bool(options.get("adjacency")),
            header=options.get("header"),
            columns=picks(columns),
            undirected=undirected,
            stay=stay,
        )
        states = States(stated.labels(), "csr_array", stated.destinations())
        stationary = stationary if file is None else None
    else:
        entries, states = matrix(
            data, needs_values=prior, columns=columns, is_rectangular=is_rectangular
        )
        if is_rectangular:
            states = adopt_margins(states, options["departures"], options["arrivals"])
        else:
            by_state = (stationary, *map(options.get, ("known_weights", "counts", "departures")))
            states = adopt_labels(states, next((v for v in by_state if v is not None), None))
        destinations = None if states.columns is None else (states.destinations.names,)
        stated = _core.Problem.graph(entries, states.names, destinations, prior)
        if undirected or stay:
            stated = stated.widened(undirected, stay)
    subject = Subject(stated, states, data, columns, undirected)
    if stationary is not None:
        subject = replace(subject, problem=stated.stationary(subject.weights(stationary)))
    return with_facts(subject, options), states


def table(data: Any, options: ProblemOptions) -> Stated:
    if _takes_values(options):
        raise ValueError("a table's values are no prior; give one as prior_from")
    assume, weights = options.get("assume", "paper"), options.get("known_weights")
    if is_path(data):
        stated = _core.Problem.read_table(data, weights if is_path(weights) else None, assume)
        states = States(stated.labels(), "csr_array")
        if is_path(weights):
            options = options | ProblemOptions(known_weights=None)
    else:
        entries, states = matrix(data, needs_values=True)
        stated = _core.Problem.table(entries, states.names, assume)
    return with_facts(Subject(stated, states, data), options), states
