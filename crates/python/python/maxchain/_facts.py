"""Facts in users' containers, added to a problem."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._containers import (
    Columns,
    States,
    edge_columns,
    is_a,
    is_missing,
    is_path,
    lists_moves,
    numbers,
)
from ._options import ProblemOptions
from ._values import every_value, is_by_move, values_by_move, values_by_state

# The name of a cost that is given with none.
PLAIN_COST = "cost"
SIDES = ("min", "max")
LABEL_COLUMNS = ("state", "label", "node", "id")


@contextmanager
def _blaming(option: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{option}: {error}") from None


def is_number(value: Any) -> bool:
    """Whether this is one number, which may be text such as "1/3"."""
    if not isinstance(value, str):
        return isinstance(value, Number)
    try:
        return not np.isnan(_core.number(value))
    except ValueError:
        return False


def is_flag(value: Any) -> bool:
    return value is None or isinstance(value, int | np.bool_)


def _kept(found: _core.ByMove, keep: NDArray[np.bool_]) -> _core.ByMove:
    starts, ends, values = found
    if isinstance(values, list):
        return starts[keep], ends[keep], [values[at] for at in np.flatnonzero(keep)]
    return starts[keep], ends[keep], values[keep]


def _equals(found: _core.ByMove, number: float) -> NDArray[np.bool_]:
    values = found[2]
    if isinstance(values, list):
        return np.array([value in (number, f"{number:g}") for value in values], np.bool_)
    return np.asarray(values == number, np.bool_)


@dataclass(frozen=True)
class Subject:
    """A graph or a table, as the library holds it and as the user gave it."""

    problem: _core.Problem
    states: States
    data: Any
    columns: Columns | None = None
    is_undirected: bool = False

    def has_by_state(self, name: Any) -> bool:
        """Whether the graph has a node attribute of this name."""
        if not (isinstance(name, str) and is_a(self.data, "networkx", "Graph")):
            return False
        return any(name in node for node in self.data.nodes.values())

    def has_by_move(self, name: Any) -> bool:
        """Whether the graph has a column or an edge attribute of this name."""
        if not isinstance(name, str) or self.states.origin == "matrix":
            return False
        if self.states.origin == "edges":
            return name in self.data
        return any(name in edge for *_, edge in self.data.edges(data=True))

    def _file(self, path: Any) -> Any:
        if isinstance(path, str) and self.states.origin != "matrix" and not os.path.exists(path):
            raise ValueError(f"{path!r} is no column or attribute of the graph, and no file")
        return path

    def _resolved(self, values: Any) -> Any:
        """`values`, or those of the node attribute that it names."""
        if self.has_by_state(values):
            return dict(self.data.nodes(data=values))
        return self._file(values) if is_path(values) else values

    def by_state(self, values: Any, name: str = "this") -> Any:
        if is_path(values := self._resolved(values)):
            return values
        found = values_by_state(self.states, values, name)
        return np.fromiter(found, np.uint32), numbers(list(found.values()))

    def weights(self, values: Any) -> Any:
        """The stationary weights, or None if they are equal."""
        if isinstance(values, str) and values == "uniform":
            return None
        values = self._resolved(values)
        return values if is_path(values) else every_value(self.states, values)

    def margin(self, values: Any, side: int) -> Any:
        """The departures on `side` 0, or the arrivals on side 1."""
        states = self.states.destinations if side else self.states
        if is_number(values):
            return numbers([values] * len(states.labels))
        if is_path(values := self._resolved(values)):
            return values
        if isinstance(values, Mapping) or is_a(values, "pandas", "Series"):
            # A state that no move touches on this side needs no value, and any may be given 0.
            given = [item for item in values.items() if not is_missing(item[1])]
            given = [(label, value) for label, value in given if states.has(label) or value != 0]
            found = {states.position(label): value for label, value in given}
            if len(found) < len(given):
                raise ValueError("a state has a second value")
            if len(found) < len(states.labels):
                for state in np.unique(self.problem.open_moves()[side]).tolist():
                    if state not in found:
                        label = states.labels[state]
                        raise ValueError(f"the state {label!r} has no value; give 0 for no trips")
            return numbers([found.get(state, 0) for state in range(len(states.labels))])
        return every_value(states, values)

    def by_move(self, values: Any, *, harmless: float | None = None) -> Any:
        """A file, or the values of moves.

        A matrix has cells for moves that are not allowed. They are passed over, if their value is
        the `harmless` one or none is named. In a list such a move is always an error.
        """
        is_own = self.has_by_move(values)
        if is_path(values) and not is_own:
            return self._file(values)
        rows, columns = self.states, self.states.destinations
        found = values_by_move(rows, columns, values, graph=self.data, picked=self.columns)
        if is_own and self.is_undirected:
            found = self._mirrored(found)
        is_list = isinstance(values, Mapping) or is_a(values, "pandas", "Series")
        if is_list or (is_a(values, "pandas", "DataFrame") and lists_moves(values)):
            return found
        keep = self.problem.allows(*found[:2])
        return _kept(found, keep if harmless is None else keep | ~_equals(found, harmless))

    def _mirrored(self, found: _core.ByMove) -> _core.ByMove:
        """Gives each move that `undirected` added the value of the move that it reverses."""
        if self.states.origin == "networkx":
            listed = {(a, b) for a, b in self.data.edges()}
            listed |= set() if self.data.is_directed() else {(b, a) for a, b in listed}
        else:
            listed = set(_ends(self.data, self.columns))
        labels = self.states.labels
        moves = zip(found[0].tolist(), found[1].tolist(), strict=True)
        is_added = np.array([(labels[b], labels[a]) not in listed for a, b in moves], np.bool_)
        ends, starts, values = _kept(found, is_added)
        both = numbers([*found[2], *values])
        return np.concatenate([found[0], starts]), np.concatenate([found[1], ends]), both

    def _limits(self, values: Any, harmless: float | None) -> _core.ByMove:
        """One side of the bounds."""
        if values is None:
            return np.zeros(0, np.uint32), np.zeros(0, np.uint32), np.zeros(0)
        if is_number(values):
            starts, ends = self.problem.open_moves()
            one = numbers([values])
            found = (
                starts,
                ends,
                one * len(ends) if isinstance(one, list) else one.repeat(len(ends)),
            )
        elif is_path(values) and not self.has_by_move(values):
            raise ValueError(f"the graph has no column or edge attribute {values!r}")
        else:
            found = self.by_move(values, harmless=harmless)
        return _kept(found, ~_equals(found, np.inf if harmless is None else -np.inf))

    def bounds(self, bounds: Any) -> Any:
        if is_path(bounds):
            return bounds
        if is_a(bounds, "pandas", "DataFrame"):
            named = {str(name).lower(): name for name in bounds}
            if not named.keys() & set(SIDES):
                raise ValueError('a frame needs a column "min" or "max"')
            sides = [_column(bounds, named[side]) if side in named else None for side in SIDES]
        elif isinstance(bounds, Mapping) and all(np.shape(b) == (2,) for b in bounds.values()):
            sides = [{move: pair[side] for move, pair in bounds.items()} for side in (0, 1)]
        elif isinstance(bounds, tuple | list) and len(bounds) == 2:
            sides = list(bounds)
        else:
            raise ValueError("give (least, greatest), a dict of such pairs, a frame or a file")
        return self._limits(sides[0], 0), self._limits(sides[1], None)

    def cost(self, costs: Any, name: str) -> Any:
        """The values of the cost that a mean names."""
        if costs is None or (costs is self.data and self.has_by_move(name)):
            if not (self.has_by_move(name) or self.has_by_state(name)):
                raise ValueError(f"the graph has no column or attribute {name!r}; give costs")
            return name
        if _has_names(costs):
            if name not in costs:
                raise ValueError(f"no cost is named {name!r}; there are {list(costs)}")
            return costs[name]
        if is_a(costs, "pandas", "DataFrame") and name in costs:
            return _column(costs, name, self.states)
        own = costs if isinstance(costs, str) else getattr(costs, "name", None)
        has_columns = is_a(costs, "pandas", "DataFrame") and (
            lists_moves(costs) or not all(map(self.states.destinations.has, costs))
        )
        if name != PLAIN_COST and (has_columns or isinstance(own, str) and own != name):
            raise ValueError(f"no cost is named {name!r}")
        return costs


def _ends(frame: Any, columns: Columns | None) -> Iterator[tuple[Any, Any]]:
    found = edge_columns(frame.iloc[:0], False, columns)
    assert found is not None
    return zip(*(frame.iloc[:, end].tolist() for end in found[0]), strict=True)


def _has_names(costs: Any) -> bool:
    """Whether this is a dict of costs, as opposed to one cost in a dict."""
    if not isinstance(costs, Mapping):
        return False
    return any(not (is_number(value) or is_missing(value)) for value in costs.values())


def _column(frame: Any, name: Any, states: States | None = None) -> Any:
    """One column with what it is of: an edge list, or else a Series under the frame's labels."""
    if found := lists_moves(frame) and edge_columns(frame.iloc[:0], False, None):
        places = [*found[0], frame.columns.get_loc(name)]
        return frame.iloc[:, places].set_axis(["from", "to", "weight"], axis=1)
    others = [other for other in frame if other != name]
    for other in others:
        if str(other).lower() in LABEL_COLUMNS:
            return frame.set_index(other)[name]
    is_unlabelled = frame.index.names == [None] and frame.index.dtype.kind in "iu"
    if states and is_unlabelled and others and frame.columns[0] != name:
        first = frame.iloc[:, 0]
        if first.is_unique and all(map(states.has, first)) and (first != frame.index).any():
            if first.dtype.kind in "iuf":
                raise ValueError(f'the states may be in the column {first.name!r}: name it "state"')
            return frame.set_index(first.name)[name]
    return frame[name]


def _with_means(problem: _core.Problem, subject: Subject, costs: Any, mean: Any) -> _core.Problem:
    limits = [mean] if isinstance(mean, str) else list(mean)
    if not all(isinstance(limit, str) for limit in limits):
        raise TypeError('mean takes text such as "minutes<=2", or a list of such texts')
    with _blaming("mean"):
        names = [_core.cost_name(limit) or PLAIN_COST for limit in limits]
    is_own = subject.has_by_move(costs) or subject.has_by_state(costs)
    with _blaming("costs"):
        if is_path(costs) and not is_own:
            problem = problem.read_costs(costs)
        else:
            found = {name: subject.cost(costs, name) for name in names}
            if len(found) > 1 and any(values is costs for values in found.values()):
                raise ValueError(f"there is one cost, but the means name {list(found)}")
            for name, values in found.items():
                problem = _with_cost(problem, subject, name, values)
    with _blaming("mean"):
        for name, limit in zip(names, limits, strict=True):
            problem = problem.mean(name, limit)
    return problem


def _with_cost(problem: _core.Problem, subject: Subject, name: str, values: Any) -> _core.Problem:
    if subject.has_by_state(values) and subject.has_by_move(values):
        raise ValueError(f"both the nodes and the edges have the attribute {values!r}")
    if is_path(values) and not (subject.has_by_state(values) or subject.has_by_move(values)):
        raise ValueError(f"the graph has no column or attribute {values!r}")
    if subject.has_by_state(values) or not is_by_move(subject.states, values):
        return problem.state_costs(name, subject.by_state(values, "a cost"))
    return problem.move_costs(name, subject.by_move(values))


def with_facts(subject: Subject, options: ProblemOptions) -> _core.Problem:
    """The problem of `subject`, with each fact among the `options`."""
    problem, prior = subject.problem, options.get("prior_from")
    if not is_flag(options.get("prior")):
        if prior is not None:
            raise ValueError("prior and prior_from are two priors; give one of them")
        prior = options["prior"]
    if (weights := options.get("known_weights")) is not None:
        with _blaming("known_weights"):
            problem = problem.known_weights(subject.by_state(weights))
    if (counts := options.get("counts")) is not None:
        with _blaming("counts"):
            problem = problem.counts(subject.by_state(counts))
    if (counts := options.get("link_counts")) is not None:
        with _blaming("link_counts"):
            problem = problem.link_counts(subject.by_move(counts, harmless=0))
    if options.get("departures") is not None:
        with _blaming("departures"):
            departures = subject.margin(options["departures"], 0)
        with _blaming("arrivals"):
            arrivals = subject.margin(options["arrivals"], 1)
        problem = problem.margins(departures, arrivals)
    if (bounds := options.get("bounds")) is not None:
        with _blaming("bounds"):
            problem = problem.bounds(subject.bounds(bounds))
    if (floor := options.get("floor")) is not None:
        problem = problem.floor(floor if isinstance(floor, float) else str(floor))
    if (mean := options.get("mean")) is not None:
        problem = _with_means(problem, subject, options.get("costs"), mean)
    elif options.get("costs") is not None:
        logging.getLogger("maxchain").warning("costs change nothing unless mean limits them")
    if prior is not None:
        with _blaming("prior"):
            problem = problem.prior(subject.by_move(prior))
    if (soft := options.get("soft")) is not None:
        if isinstance(soft, str) and soft != "auto":
            raise ValueError('soft must be a number above 0, or "auto"')
        problem = problem.soft(None if isinstance(soft, str) else soft)
    return problem.reversible() if options.get("reversible") else problem
