"""Users' containers to plain arrays and text labels, and back.

pandas, NetworkX and SciPy are looked for only if the caller has imported them.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from numbers import Rational
from typing import Any, Literal, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

from . import _core

Path: TypeAlias = str | os.PathLike[str]
Floats: TypeAlias = NDArray[np.float64]
Kind: TypeAlias = Literal["dense", "frame", "csr_array", "csr_matrix"]

EDGE_COLUMNS = [("from", "to"), ("source", "target")]


def is_path(value: object) -> TypeGuard[Path]:
    return isinstance(value, str | os.PathLike)


def is_a(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


@dataclass(frozen=True)
class States:
    """The states' labels as the user gave them, and the kind of matrix to hand back."""

    labels: Sequence[Any]
    kind: Kind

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
        return {name: state for state, name in enumerate(self.names or map(str, self.labels))}

    def position(self, label: Hashable) -> int:
        """The number of a state. Labels read from a file are text, so 7 finds "7"."""
        state = self.positions.get(label)
        if state is None and (state := self._by_name.get(str(label))) is None:
            raise ValueError(f"there is no state {label!r}")
        return state

    def name(self, label: Hashable) -> str:
        state = self.position(label)
        return self.names[state] if self.names else str(state)

    def named(self, names: Iterable[str]) -> list[Any]:
        """The labels that have these names."""
        return [self.labels[self._by_name[name]] for name in names]

    def sparse(self, arrays: _core.MatrixOut) -> Any:
        import scipy.sparse

        build = scipy.sparse.csr_matrix if self.kind == "csr_matrix" else scipy.sparse.csr_array
        return build(arrays, shape=(len(self.labels),) * 2)

    def frame(self, dense: Floats) -> Any:
        import pandas

        index = pandas.Index(self.labels)
        return pandas.DataFrame(dense, index=index, columns=index)

    def as_given(self, arrays: _core.MatrixOut) -> Any:
        """A matrix in the kind of container that the user gave."""
        sparse = self.sparse(arrays)
        if self.kind == "frame":
            return self.frame(sparse.toarray())
        return sparse.toarray() if self.kind == "dense" else sparse


def matrix(data: Any, *, needs_values: bool) -> tuple[_core.MatrixIn, States]:
    """A square matrix from an array, nested lists, SciPy sparse, pandas or NetworkX."""
    if not isinstance(data, np.ndarray):
        if is_a(data, "scipy.sparse", "spmatrix"):
            return _compressed(data), States(range(data.shape[0]), "csr_matrix")
        if is_a(data, "scipy.sparse", "sparray"):
            return _compressed(data), States(range(data.shape[0]), "csr_array")
        if is_a(data, "pandas", "DataFrame"):
            return _frame(data, needs_values)
        if is_a(data, "networkx", "Graph"):
            edges = data.edges(data="weight", default=1)
            moves = [(start, to, value if needs_values else 1) for start, to, value in edges]
            if not data.is_directed():
                moves += [(to, start, value) for start, to, value in moves if start != to]
            return _moves(list(data), moves)
    dense = _floats(data)
    if dense.ndim != 2:
        raise ValueError(
            f"a matrix needs 2 dimensions, but this {type(data).__name__} has {dense.ndim}"
        )
    return dense, States(range(len(dense)), "dense")


def _floats(data: Any) -> Floats:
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
    if sparse.ndim != 2 or sparse.shape[0] != sparse.shape[1]:
        raise ValueError(f"the matrix has the shape {sparse.shape}, but it must be square")
    csr = sparse.tocsr()
    if not csr.has_canonical_format:
        csr = csr.copy()
        csr.sum_duplicates()
    starts, columns = csr.indptr.astype(np.uint32), csr.indices[: csr.nnz].astype(np.uint32)
    return csr.shape[1], starts, columns, np.ascontiguousarray(_floats(csr.data[: csr.nnz]))


def _moves(labels: list[Any], moves: list[tuple[Any, Any, Any]]) -> tuple[_core.MatrixIn, States]:
    import scipy.sparse

    states = States(labels, "csr_array")
    ends = [np.array([states.positions[move[end]] for move in moves], np.int64) for end in (0, 1)]
    values = _floats([move[2] for move in moves])
    if (values < 0).any():
        raise ValueError(f"the move {moves[int(values.argmin())]} has a negative value")
    return _compressed(
        scipy.sparse.coo_array((values, tuple(ends)), shape=(len(labels),) * 2)
    ), states


def _frame(frame: Any, needs_values: bool) -> tuple[_core.MatrixIn, States]:
    labels = frame.index.tolist()
    columns = {str(name): at for at, name in enumerate(frame.columns)}
    is_square = frame.shape[0] == frame.shape[1]
    if is_square and frame.columns.tolist() == labels:
        return _floats(frame.to_numpy()), States(labels, "frame")
    if is_square and len(columns) == len(labels) and set(columns) == set(map(str, labels)):
        order = [columns[str(label)] for label in labels]
        return _floats(frame.to_numpy()[:, order]), States(labels, "frame")
    lowered = {name.lower(): frame.iloc[:, at] for name, at in columns.items()}
    for pair in EDGE_COLUMNS:
        if all(name in lowered for name in pair):
            return _edge_list([lowered.pop(name) for name in pair], lowered, needs_values)
    if is_square and labels == list(range(len(labels))):
        return _floats(frame.to_numpy()), States(frame.columns.tolist(), "frame")
    raise ValueError(
        "a frame must have the same labels on its rows and columns (read it with index_col=0), "
        'or be an edge list with the columns "from" and "to"'
    )


def _edge_list(
    ends: list[Any], others: dict[str, Any], needs_values: bool
) -> tuple[_core.MatrixIn, States]:
    if any(end.isna().any() for end in ends):
        raise ValueError("a move in the edge list lacks one of its states")
    values = next((others[name] for name in ("weight", "probability") if name in others), None)
    if values is None and needs_values:
        if len(others) != 1:
            raise ValueError('the edge list needs its values in a column "weight"')
        [values] = others.values()
    if values is None:
        values = [1] * len(ends[0])
    elif not needs_values:
        values = _floats(values) != 0
    moves = list(zip(ends[0].tolist(), ends[1].tolist(), values, strict=True))
    return _moves(list(dict.fromkeys(label for move in moves for label in move[:2])), moves)


def numbers(values: Any) -> _core.NumbersIn:
    """Weights, kept exact: whole numbers, Fraction, Decimal and text are not rounded to floats."""
    if is_a(values, "numpy.ma", "MaskedArray"):
        values = _floats(values)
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
