"""Matrix scaling: iterative proportional fitting, RAS, or Sinkhorn's problem."""

from __future__ import annotations

from typing import Any, NamedTuple, Unpack

import numpy as np

from ._containers import Floats, States, edge_columns, floats, is_sparse
from ._options import Limits, RunOptions, Solver, check, describing
from ._results import Result
from ._solving import solve


class Scaled(NamedTuple):
    """A scaled matrix, whose entry (i, j) is row_factors[i] · K[i, j] · column_factors[j].

    An entry that no matrix with these sums can use is 0, which no finite factors would give.
    """

    matrix: Any
    row_factors: Any
    """An array, or a Series if the matrix was a frame."""
    column_factors: Any


@describing(Solver, Limits)
def scale(
    matrix: Any, rows: Any, columns: Any, *, adjacency: bool = False, **options: Unpack[RunOptions]
) -> Scaled:
    """Scales the rows and columns of a matrix, which may be rectangular, to the given sums.

    The result is in the container that the matrix came in: an array, a sparse matrix of the same
    format, a frame, an edge list with its values replaced, or a NetworkX DiGraph with its weights
    replaced. A file gives a sparse array. This is `solve` with `prior=True`, `departures=rows` and
    `arrivals=columns`, which also gives the report, and the exceptions are the same.

    Args:
        matrix: Values that are not negative. A 0 stays 0.
        rows: The sum of each row: a sequence, a dict or Series by label, one number, or a file.
        columns: The same for each column. They are scaled to the total of the rows.
        adjacency: The file is a table, not an edge list.
    """
    check(options, RunOptions)
    result = solve(
        matrix, prior=True, departures=rows, arrivals=columns, adjacency=adjacency, **options
    )
    states, factors = result._states, result.scaling_vectors
    assert factors is not None
    if states.origin == "edges":
        scaled = _edge_list(matrix, result)
    elif states.origin == "networkx":
        scaled = _graph(matrix, result)
    else:
        scaled = result.flows.asformat(matrix.format) if is_sparse(matrix) else result.flows
        if states.kind == "frame":
            scaled.index, scaled.columns = matrix.index, matrix.columns
    sides = zip((states, states.destinations), factors, strict=True)
    return Scaled(scaled, *(_labelled(*side) for side in sides))


def _labelled(states: States, factors: Floats) -> Any:
    if states.kind != "frame" and states.origin != "edges":
        return factors
    import pandas

    return pandas.Series(factors, states.index())


def _shared_out(result: Result, starts: Any, ends: Any, values: Floats) -> Floats:
    """The flow of each listed move. The copies of a repeated move share it as their values do."""
    states, flows = result._states, result._sparse_flows()
    rows = np.fromiter(map(states.position, starts), np.int64)
    columns = np.fromiter(map(states.destinations.position, ends), np.int64)
    _, moves = np.unique(rows * flows.shape[1] + columns, return_inverse=True)
    sums = np.bincount(moves, values)[moves]
    shares = np.divide(values, sums, out=np.zeros(len(values)), where=values > 0)
    return floats(flows[rows, columns]).ravel() * floats(shares)


def _edge_list(frame: Any, result: Result) -> Any:
    found = edge_columns(frame, True, None)
    assert found is not None
    starts, ends = (frame.iloc[:, end].tolist() for end in found[0])
    scaled, values = frame.copy(), floats(frame.iloc[:, found[1]].to_numpy())
    scaled.isetitem(found[1], _shared_out(result, starts, ends, values))
    return scaled


def _graph(graph: Any, result: Result) -> Any:
    scaled = graph.to_directed()
    starts, ends, edges = zip(*scaled.edges(data=True), strict=True)
    values = floats([edge.get("weight", 1) for edge in edges])
    for edge, flow in zip(edges, _shared_out(result, starts, ends, values).tolist(), strict=True):
        edge["weight"] = flow
    return scaled
