"""Values by state and by move, from users' containers."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._containers import (
    Columns,
    States,
    edge_columns,
    graph_edges,
    is_a,
    is_missing,
    is_sparse,
    lists_moves,
    numbers,
)


def _by_label(values: Any, states: States) -> Any:
    """`values` as a dict or a Series, or None if they are in the order of the states."""
    if isinstance(values, Mapping) or is_a(values, "pandas", "Series"):
        return values
    if not is_a(values, "pandas", "DataFrame"):
        return None
    if values.shape[1] == 1:
        return values.iloc[:, 0]
    if len(values) == 1 and all(str(name) in states.all_names() for name in values.columns):
        return values.iloc[0]
    # The index is one more column, as in the file that pandas would write.
    flat = values.set_axis(values.index.to_flat_index())
    label, value = _core.weight_columns(flat.head(40).to_csv(), states.all_names())
    columns = [flat.index, *(flat.iloc[:, at] for at in range(flat.shape[1]))]
    return sys.modules["pandas"].Series(columns[value].to_numpy(), index=columns[label].to_numpy())


def adopt_labels(states: States, weights: Any) -> States:
    """A bare matrix takes the labels of its weights: numbers in their own order, and others in the
    order given."""
    is_frame = is_a(weights, "pandas", "DataFrame")
    if not isinstance(states.labels, range) or (is_frame and weights.shape[1] != 1):
        return states
    if isinstance(weights, np.ndarray) or (weights := _by_label(weights, states)) is None:
        return states
    labels, count = list(weights.keys()), len(states.labels)
    ranks = [_whole(label) for label in labels]
    if len(labels) != count or set(ranks) == set(range(count)):
        return states
    if set(ranks) == set(range(1, count + 1)):
        return States(sorted(labels, key=lambda label: _whole(label) or 0), states.kind)
    is_tally = getattr(weights, "name", None) in ("count", "proportion")
    is_tally = is_tally and weights.is_monotonic_decreasing
    keys = [str(label) for label in labels] if None in ranks else [rank or 0 for rank in ranks]
    if (is_tally or None not in ranks) and keys != sorted(keys):
        raise ValueError(
            "the matrix has no labels, and those of the weights may not be in the order of its "
            "rows: give the matrix as a frame with labels, or the weights as a list"
        )
    return States(labels, states.kind)


def adopt_margins(states: States, departures: Any, arrivals: Any) -> States:
    """A bare matrix takes the labels of its rows from the departures, and of its columns from the
    arrivals."""
    if not isinstance(states.labels, range):
        return states
    rows = adopt_labels(replace(states, columns=None), departures).labels
    columns = adopt_labels(states.destinations, arrivals).labels
    if list(rows) == list(columns):
        return States(rows, states.kind)
    if set(rows) == set(columns):
        raise ValueError(
            "the matrix has no labels, and the departures and arrivals have theirs in two orders: "
            "give the matrix as a frame with labels, or the sums as lists"
        )
    return States(rows, states.kind, columns)


def _whole(label: Any) -> int | None:
    text = str(label).removesuffix(".0")
    return int(text) if text.isdecimal() else None


def values_by_state(states: States, values: Any, name: str = "the weights") -> dict[int, Any]:
    """The value of each state that has one.

    They are a dict, a Series or a frame by label, or a sequence with NaN or None for no value.
    """
    if (labelled := _by_label(values, states)) is None:
        found = dict(enumerate(values))
        if len(found) != len(states.labels):
            raise ValueError(f"{name} needs labels, or a value for each state, NaN if unknown")
    else:
        found = {}
        for label, value in labelled.items():
            if (state := states.position(label)) in found:
                raise ValueError(f"the state {label!r} has a second value")
            found[state] = value
    return {state: value for state, value in found.items() if not _is_absent(value)}


def _is_absent(value: Any) -> bool:
    return is_missing(value) or is_a(value, "numpy.ma.core", "MaskedConstant")


def every_value(states: States, values: Any) -> _core.NumbersIn:
    """The values of all states, in their order."""
    if _by_label(values, states) is None:
        return numbers(values)
    found = values_by_state(states, values)
    for state, label in enumerate(states.labels):
        if state not in found:
            raise ValueError(f"the state {label!r} has no weight")
    return numbers([found[state] for state in range(len(found))])


def is_by_move(states: States, values: Any) -> bool:
    """Whether these are values by move, as opposed to values by state."""
    if isinstance(values, Mapping) or is_a(values, "pandas", "Series"):
        keys = values.keys()
        return any(isinstance(key, tuple) and key not in states.positions for key in keys)
    if is_a(values, "pandas", "DataFrame"):
        if lists_moves(values) or values.shape[1] == 1:
            return bool(values.shape[1] > 1)
        return all(map(states.destinations.has, values))
    return isinstance(values, str) or np.ndim(values) == 2


def values_by_move(
    rows: States, columns: States, values: Any, *, graph: Any = None, picked: Columns | None = None
) -> _core.ByMove:
    """The row, the column and the value of each move that has one. NaN and None are no value.

    They are a dict or a Series by (from, to), an edge list in a frame, a matrix of any kind, or the
    name of a column or an edge attribute of `graph`. A sparse matrix gives its stored entries.
    `picked` are the columns of the ends in `graph`.
    """
    if isinstance(values, str):
        if is_a(graph, "networkx", "Graph"):
            found = _by_ends(rows, columns, graph_edges(graph, values, None))
        elif is_a(graph, "pandas", "DataFrame") and values in graph:
            found = _listed(rows, columns, graph, graph[values], picked)
        else:
            raise ValueError(f"the graph has no column or edge attribute {values!r}")
        if len(found[0]) == 0:
            raise ValueError(f"no move has a value under {values!r}")
        return found
    if isinstance(values, Mapping) or is_a(values, "pandas", "Series"):
        if not all(isinstance(move, tuple) and len(move) == 2 for move, _ in values.items()):
            raise ValueError("values by move need keys that are (from, to)")
        return _by_ends(rows, columns, ((*move, value) for move, value in values.items()))
    if is_a(values, "pandas", "DataFrame"):
        if lists_moves(values):
            return _listed(rows, columns, values, None, None)
        if (
            values.shape[1] == 1
            and values.index.nlevels == 2
            and not columns.has(values.columns[0])
        ):
            return values_by_move(rows, columns, values.iloc[:, 0])
        cells = zip(values.index, values.to_numpy(), strict=True)
        moves = ((row, *cell) for row, line in cells for cell in zip(values, line, strict=True))
        return _by_ends(rows, columns, moves)
    if not is_sparse(values):
        values = np.ma.filled(np.ma.asarray(values, np.float64), np.nan)
    if values.shape != (shape := (len(rows.labels), len(columns.labels))):
        raise ValueError(f"the values have the shape {values.shape}, but the graph has {shape}")
    if is_sparse(values):
        stored = values.tocoo(copy=True)
        stored.sum_duplicates()
        starts, ends, entries = stored.row, stored.col, stored.data
    else:
        (starts, ends), entries = np.indices(shape).reshape(2, -1), values.ravel()
    known = ~np.isnan(entries)
    return starts[known].astype(np.uint32), ends[known].astype(np.uint32), numbers(entries[known])


def _listed(
    rows: States, columns: States, frame: Any, values: Any, picked: Columns | None
) -> _core.ByMove:
    if values is None and list(frame) == ["from", "to", "weight"]:
        values = frame["weight"]  # It may hold no number at all.
    found = edge_columns(frame if values is None else frame.iloc[:0], values is None, picked)
    if found is None or (values is None and found[1] is None):
        raise ValueError('values by move need the columns "from", "to" and one of numbers')
    values = frame.iloc[:, found[1]] if values is None else values
    is_given = values.notna().to_numpy()
    sides = [frame.iloc[is_given, end] for end in found[0]]
    starts, ends = _positions(rows, sides[0]), _positions(columns, sides[1])
    is_repeat = sys.modules["pandas"].Index(starts.astype(np.int64) << 32 | ends).duplicated()
    if is_repeat.any():
        start, end = (side[is_repeat].tolist()[0] for side in sides)
        raise ValueError(f"the move from {start!r} to {end!r} has a second value")
    return starts, ends, numbers(values[is_given].to_numpy())


def _positions(states: States, labels: Any) -> NDArray[np.uint32]:
    """The states in a column, with each distinct label looked up once."""
    codes, distinct = labels.factorize(use_na_sentinel=False)
    return np.fromiter(map(states.position, distinct.tolist()), np.uint32).take(np.asarray(codes))


def _by_ends(rows: States, columns: States, moves: Iterable[tuple[Any, ...]]) -> _core.ByMove:
    found: dict[tuple[int, int], Any] = {}
    for start, end, value in moves:
        if is_missing(value):
            continue
        if (move := (rows.position(start), columns.position(end))) in found:
            raise ValueError(f"the move from {start!r} to {end!r} has a second value")
        found[move] = value
    starts, ends = np.array(list(found), np.uint32).reshape(-1, 2).T.copy()
    return starts, ends, numbers(list(found.values()))
