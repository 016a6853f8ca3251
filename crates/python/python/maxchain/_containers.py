"""Users' containers to plain arrays and text labels, and back.

pandas, NetworkX and SciPy are looked for only if the caller has imported them.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import chain
from numbers import Rational
from typing import Any, Literal, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

from . import _core

Path: TypeAlias = str | os.PathLike[str]
Floats: TypeAlias = NDArray[np.float64]
Kind: TypeAlias = Literal["dense", "frame", "csr_array", "csr_matrix"]
Columns: TypeAlias = str | Sequence[str | int]


def is_path(value: object) -> TypeGuard[Path]:
    return isinstance(value, str | os.PathLike)


def is_a(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_sparse(value: object) -> bool:
    return is_a(value, "scipy.sparse", "sparray") or is_a(value, "scipy.sparse", "spmatrix")


@dataclass(frozen=True)
class States:
    """The states' labels as the user gave them, and the kind of matrix to hand back."""

    labels: Sequence[Any]
    kind: Kind
    columns: Sequence[Any] | None = None
    """The labels of the columns, if they may differ from those of the rows."""
    origin: Literal["matrix", "edges", "networkx"] = "matrix"

    @property
    def destinations(self) -> States:
        """The states that moves lead to."""
        return self if self.columns is None else self._destinations

    @cached_property
    def _destinations(self) -> States:
        return replace(self, labels=self.columns or [], columns=None)

    @cached_property
    def names(self) -> list[str] | None:
        """The labels as distinct text, or None if they only count from 0."""
        if isinstance(self.labels, range):
            return None
        names = [str(label) for label in self.labels]
        if len(set(names)) < len(names) == len(set(self.labels)):
            return [repr(label) for label in self.labels]
        return names

    @cached_property
    def positions(self) -> dict[Hashable, int]:
        return {label: state for state, label in enumerate(self.labels)}

    @cached_property
    def _by_name(self) -> dict[str, int]:
        return {name: state for state, name in enumerate(self.all_names())}

    def position(self, label: Hashable) -> int:
        """The number of a state. Labels read from a file are text, so 7 finds "7"."""
        state = self.positions.get(label)
        if state is None and (state := self._by_name.get(str(label))) is None:
            if isinstance(label, float) and label.is_integer():
                return self.position(int(label))
            raise ValueError(f"there is no state {label!r}")
        return state

    def has(self, label: Hashable) -> bool:
        try:
            return self.position(label) >= 0
        except ValueError:
            return False

    def name(self, label: Hashable) -> str:
        state = self.position(label)
        return self.names[state] if self.names else str(state)

    def all_names(self) -> list[str]:
        return self.names or [str(label) for label in self.labels]

    def named(self, names: Iterable[str]) -> list[Any]:
        """The labels that have these names."""
        return [self.labels[self._by_name[name]] for name in names]

    def sparse(self, arrays: _core.MatrixOut) -> Any:
        import scipy.sparse

        build = scipy.sparse.csr_matrix if self.kind == "csr_matrix" else scipy.sparse.csr_array
        return build(arrays, shape=(len(self.labels), len(self.destinations.labels)))

    def index(self) -> Any:
        import pandas

        # pandas would pad tuples of several lengths with NaN.
        lengths = {len(label) if isinstance(label, tuple) else 0 for label in self.labels}
        return pandas.Index(self.labels, tupleize_cols=len(lengths) == 1)

    def frame(self, dense: Floats) -> Any:
        import pandas

        return pandas.DataFrame(dense, index=self.index(), columns=self.destinations.index())

    def edges(self, sparse: Any) -> tuple[list[Any], list[Any], Floats]:
        """The labels of the two ends of each stored entry, and its value."""
        entries, rows, columns = sparse.tocoo(), self.labels, self.destinations.labels
        starts = [rows[row] for row in entries.row.tolist()]
        return starts, [columns[column] for column in entries.col.tolist()], entries.data

    def as_given(self, arrays: _core.MatrixOut) -> Any:
        """A matrix in the kind of container that the user gave."""
        sparse = self.sparse(arrays)
        if self.kind == "frame":
            return self.frame(sparse.toarray())
        return sparse.toarray() if self.kind == "dense" else sparse

    def labelled(self, arrays: _core.MatrixOut) -> Any:
        """As `as_given`, but a sparse matrix keeps these labels for when it is given back."""
        given = self.as_given(arrays)
        if self.kind == "csr_array" and self.names:
            given.maxchain_labels = self.labels
        return given


def picks(columns: Columns | None) -> list[str] | None:
    if columns is None:
        return None
    return columns.split(",") if isinstance(columns, str) else [str(pick) for pick in columns]


def matrix(
    data: Any,
    *,
    needs_values: bool,
    columns: Columns | None = None,
    is_chain: bool = False,
    is_rectangular: bool = False,
) -> tuple[_core.MatrixIn, States]:
    """A matrix from an array, nested lists, SciPy sparse, pandas or NetworkX.

    The frame of a chain may lack the rows of its end states, or the columns of its first states.
    """
    if is_a(data, "pandas", "DataFrame"):
        if is_rectangular:
            return _rectangular_frame(data, needs_values, columns)
        return _frame(data, needs_values, columns, is_chain)
    if columns is not None:
        raise ValueError("columns is for an edge list in a frame or a file")
    if not isinstance(data, np.ndarray):
        if is_sparse(data):
            if data.ndim != 2 or not (is_rectangular or data.shape[0] == data.shape[1]):
                raise ValueError(f"the matrix has the shape {data.shape}, but it must be square")
            kind: Kind = "csr_matrix" if is_a(data, "scipy.sparse", "spmatrix") else "csr_array"
            states = _counted(data.shape, kind, is_rectangular)
            labels = getattr(data, "maxchain_labels", states.labels)
            return _compressed(data), replace(states, labels=labels)
        if is_a(data, "networkx", "Graph"):
            edges = graph_edges(data, "weight", 1)
            values = [edge[2] if needs_values else edge[2] != 0 for edge in edges]
            starts, ends = ([edge[end] for edge in edges] for end in (0, 1))
            states = States(list(data), "csr_array", origin="networkx")
            return _moves(states, starts, ends, floats(values))
    dense = floats(data)
    if dense.ndim != 2:
        raise ValueError(
            f"a matrix needs 2 dimensions, but this {type(data).__name__} has {dense.ndim}"
        )
    return dense, _counted(dense.shape, "dense", is_rectangular)


def _counted(shape: tuple[int, ...], kind: Kind, is_rectangular: bool) -> States:
    columns = range(shape[1]) if is_rectangular and shape[0] != shape[1] else None
    return States(range(shape[0]), kind, columns)


def graph_edges(graph: Any, attribute: str, default: Any) -> list[tuple[Any, Any, Any]]:
    """The (from, to, value) of a NetworkX graph's moves. An undirected edge is two."""
    edges = list(graph.edges(data=attribute, default=default))
    if not graph.is_directed():
        edges += [(to, start, value) for start, to, value in edges if start != to]
    return edges


def floats(data: Any) -> Floats:
    if is_a(data, "numpy.ma", "MaskedArray"):
        data = data.astype(object).filled(np.nan)
    array = np.asarray(data)
    if array.dtype.kind in "biuf":
        return np.require(array, np.float64, "A")
    if array.dtype.kind not in "OUT":
        raise TypeError(f"expected real numbers, but found {array.dtype}")
    cells = np.asarray(data, dtype=object)
    return np.array([_cell(cell) for cell in cells.flat], np.float64).reshape(cells.shape)


def _cell(cell: Any) -> float:
    if isinstance(cell, str):
        return _core.number(cell)
    return np.nan if is_missing(cell) else float(cell)


def is_missing(value: Any) -> bool:
    is_na = value is getattr(sys.modules.get("pandas"), "NA", None)
    return (
        value is None or is_na or (isinstance(value, float | np.floating) and bool(np.isnan(value)))
    )


def _compressed(sparse: Any) -> _core.MatrixIn:
    csr = sparse.tocsr()
    if not csr.has_canonical_format:
        csr = csr.copy()
        csr.sum_duplicates()
    starts, columns = csr.indptr.astype(np.uint32), csr.indices[: csr.nnz].astype(np.uint32)
    return csr.shape[1], starts, columns, np.ascontiguousarray(floats(csr.data[: csr.nnz]))


def _moves(
    states: States, starts: list[Any], ends: list[Any], values: Floats
) -> tuple[_core.MatrixIn, States]:
    import scipy.sparse

    sides = (states, starts), (states.destinations, ends)
    places = [np.fromiter(map(side.positions.get, labels), np.int64) for side, labels in sides]
    if (values < 0).any():
        at = int(np.flatnonzero(values < 0)[0])
        raise ValueError(f"the move from {starts[at]!r} to {ends[at]!r} has a negative value")
    shape = len(states.labels), len(states.destinations.labels)
    moves = scipy.sparse.coo_array((values, tuple(places)), shape=shape)
    return _compressed(moves), states


def _frame(
    frame: Any, needs_values: bool, columns: Columns | None, is_chain: bool
) -> tuple[_core.MatrixIn, States]:
    rows, names = frame.index.tolist(), frame.columns.tolist()
    if columns is None and (order := _column_order(rows, names)) is not None:
        return floats(frame.to_numpy()[:, order]), States(rows, "frame")
    if found := edge_columns(frame, needs_values, columns):
        return _edge_list(frame, *found, needs_values)
    is_unlabelled = frame.index.name is None and rows == list(range(len(rows)))
    if is_unlabelled and len(rows) == len(names) and not set(rows) & set(names):
        if _may_list_moves(frame):
            raise ValueError(
                "this frame may be a matrix or an edge list: give it the index frame.columns "
                "if it is a matrix, and give columns=(FROM, TO) if each row is a move"
            )
        return floats(frame.to_numpy()), States(names, "frame")
    if is_chain and (set(rows) < set(names) or set(names) < set(rows)) and not is_unlabelled:
        labels = list(dict.fromkeys(rows + names))
        whole = frame.reindex(index=labels, columns=labels, fill_value=0)
        return floats(whole.to_numpy()), States(labels, "frame")
    raise ValueError(
        "a frame must have the same labels on its rows and columns (read it with index_col=0, or "
        "reindex both with fill_value=0), or be an edge list with the columns "
        '"from" and "to", or with columns=(FROM, TO)'
    )


def _rectangular_frame(
    frame: Any, needs_values: bool, columns: Columns | None
) -> tuple[_core.MatrixIn, States]:
    if (columns is not None or lists_moves(frame)) and (
        found := edge_columns(frame, needs_values, columns)
    ):
        return _edge_list(frame, *found, needs_values, is_rectangular=True)
    rows, names = frame.index.tolist(), frame.columns.tolist()
    return floats(frame.to_numpy()), States(rows, "frame", None if rows == names else names)


def lists_moves(frame: Any) -> bool:
    """Whether a frame is an edge list, and not a matrix with columns such as 1 and 2."""
    if _column_order(frame.index.tolist(), frame.columns.tolist()) is not None:
        return False
    if (found := edge_columns(frame.iloc[:0], False, None)) is None:
        return False
    ends = frame.iloc[:, found[0]]
    if any(kind.kind not in "biuf" for kind in ends.dtypes):
        return True
    if all(str(name).isdecimal() for name in ends.columns) or (ends % 1 > 0).any(axis=None):
        return False
    # R gives the names V1, V2, V3 to the columns of a matrix and of an edge list alike.
    if len({str(name).rstrip("0123456789") for name in frame.columns}) > 1:
        return True
    if frame.index.dtype.kind in "iu":
        raise ValueError(
            "this frame may be a matrix or an edge list: give its to_numpy() if it is a matrix, "
            'and name two columns "from" and "to" if each row is a move'
        )
    return False


def _column_order(rows: list[Any], names: list[Any]) -> slice | list[int] | None:
    """The column of each row, if the two have the same labels."""
    if names == rows:
        return slice(None)
    places = {str(name): at for at, name in enumerate(names)}
    places |= {name: at for at, name in enumerate(names)}
    order = [places.get(row, places.get(str(row), -1)) for row in rows]
    return order if sorted(order) == list(range(len(names))) else None


def _may_list_moves(frame: Any) -> bool:
    """Whether the first two columns of a small square frame could be the ends of moves."""
    if len(frame) not in (2, 3):
        return False
    ends = frame.iloc[:, :2]
    return all(kind.kind in "iu" for kind in ends.dtypes) and bool(ends.to_numpy().max() > 1)


def edge_columns(
    frame: Any, needs_values: bool, columns: Columns | None
) -> tuple[list[int], int | None, list[int]] | None:
    """The places of an edge list's ends, of its values, and of their rivals, as for a file."""
    names = [str(name) for name in frame.columns]
    picked = picks(columns)
    if picked and not isinstance(columns, str) and all(pick in frame for pick in columns or ()):
        # A frame's own labels come first, even if they are numbers.
        picked = [str(names.index(pick) + 1) for pick in picked]
    has_numbers = [_has_numbers(frame.iloc[:40, at]) for at in range(len(names))]
    return _core.edge_columns(names, has_numbers, needs_values, picked)


def _has_numbers(column: Any) -> bool:
    try:
        return not np.isnan(floats(column.to_numpy())).all()
    except (TypeError, ValueError):
        return False


def _edge_list(
    frame: Any,
    ends: list[int],
    column: int | None,
    rivals: list[int],
    needs_values: bool,
    *,
    is_rectangular: bool = False,
) -> tuple[_core.MatrixIn, States]:
    if frame.iloc[:, ends].isna().any(axis=None):
        raise ValueError("a move in the edge list lacks one of its states")
    if column is None and needs_values:
        raise ValueError('the edge list needs its values in a column "weight"')
    values = np.ones(len(frame)) if column is None else floats(frame.iloc[:, column].to_numpy())
    for rival in rivals:
        if ((frame.iloc[:, rival] == 0).to_numpy(bool, na_value=False) != (values == 0)).any():
            start, end, name = (frame.columns[at] for at in (*ends, rival))
            raise ValueError(
                f"a 0 in the column {name!r} may or may not mean that there is no move: give "
                f"columns={(start, end, name)} if it does, or columns={(start, end)} if not"
            )
    starts, arrivals = (frame.iloc[:, end].tolist() for end in ends)
    labels = list(dict.fromkeys(chain.from_iterable(zip(starts, arrivals, strict=True))))
    states = States(labels, "csr_array", origin="edges")
    if is_rectangular and (left := set(starts)) != (entered := set(arrivals)):
        rows, columns = ([label for label in labels if label in side] for side in (left, entered))
        states = replace(states, labels=rows, columns=columns)
    return _moves(states, starts, arrivals, values if needs_values else floats(values != 0))


def numbers(values: Any) -> _core.NumbersIn:
    """Weights, kept exact: whole numbers, Fraction, Decimal and text are not rounded to floats."""
    if is_a(values, "numpy.ma", "MaskedArray"):
        values = floats(values)
    array = np.asarray(values)
    if array.ndim == 2 and 1 in array.shape:
        values = array = array.ravel()
    if array.ndim != 1:
        raise ValueError(f"weights need 1 dimension, but these have {array.ndim}")
    # NumPy rounds the large integers of a list to floats.
    is_mixed = isinstance(values, list | tuple) and not all(isinstance(v, float) for v in values)
    if array.dtype.kind == "f" and not is_mixed:
        return np.require(array, np.float64, "A")
    if np.can_cast(array.dtype, np.int64):
        return np.require(array, np.int64, "A")
    exact = str | Rational | Decimal
    return [str(value) if isinstance(value, exact) else _cell(value) for value in values]
