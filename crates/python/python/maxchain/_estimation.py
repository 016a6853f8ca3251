"""Estimation from observed paths."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._containers import Columns, Floats, Path, States, is_a, is_missing, is_path, matrix, picks
from ._studies import _Described

UNSEEN = -1


@dataclass(frozen=True, eq=False, repr=False)
class Estimate(_Described):
    """A transition table estimated from paths."""

    labels: Sequence[Any]
    table: Any
    """What `complete` takes, with NaN for unknown, in the template's kind of container, or
    sparse if there is none. With `complete=True` it is the whole chain."""
    standard_errors: Any
    steps: int
    visits: Floats
    """Each visible state's share of the steps, and NaN for a hidden one."""
    p_value: float | None
    """Of the test of H1, if the paths allow one."""
    test: dict[str, Any] | None
    """statistic, degrees_of_freedom, p_value, level, rejected and reliable."""
    basis: str | None
    """What a completion rests on: "frequencies", "hypotheses", "exits" or "visits"."""
    stationary: Floats | None
    """The stationary law of a completion with hidden states."""
    stationary_errors: Floats | None
    warnings: list[str]


class _Source(NamedTuple):
    """A file, or the name and the CSV text of a frame."""

    path: Path
    text: str | None


def estimate(
    *paths: Iterable[Any] | Path,
    template: Any = None,
    complete: bool = False,
    level: float = 0.05,
    columns: Columns | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
) -> Estimate:
    """Estimates a transition table from observed paths, and tests H1.

    Args:
        paths: Each is a sequence of labels with None, NaN or "?" for an unseen step; or a file
            or a frame, which may hold several paths.
        template: A table as for `complete`, in which any entry but 0 is an allowed move and a
            state with NaN in its row is hidden. Paths that are seen whole need none.
        complete: Complete the table too, with a standard error for every entry.
        level: H1 is rejected below this p-value. Unless it is, the exits stay unknown.
        columns: A panel's state; subject and state; or subject, time and state.
    """
    given = [_source(path, columns) for path in paths]
    entries = None
    if template is None:
        states = _states(given, columns)
    elif is_path(template):
        names, arrays = _core.read_template(template)
        states = States(names, "csr_array")
        entries, _ = matrix(states.sparse(arrays), needs_values=True)
    else:
        entries, states = matrix(template, needs_values=True)
    numbered = [path for one in given for path in _numbered(one, states, columns)]
    options = _core.Options(time_limit, threads)
    described, table, errors = _core.estimate(
        entries, states.names, numbered, level, complete, options
    )
    found, text, summary = described
    fields = json.loads(found)

    def array(name: str) -> Floats | None:
        return None if fields.get(name) is None else np.array(fields[name], np.float64)

    return Estimate(
        text,
        summary,
        labels=states.labels,
        table=states.labelled(table),
        standard_errors=states.labelled(errors),
        steps=fields["steps"],
        visits=np.array(fields["visits"], np.float64),
        p_value=fields["test"] and fields["test"]["p_value"],
        test=fields["test"],
        basis=fields.get("basis"),
        stationary=array("stationary"),
        stationary_errors=array("stationary_errors"),
        warnings=fields["warnings"],
    )


def _source(path: Any, columns: Columns | None) -> _Source | list[Any]:
    """Where to read some paths, or the labels of one."""
    if is_path(path):
        return _Source(path, None)
    if is_a(path, "pandas", "Series") and (path.index.nlevels > 1 or not path.index.is_unique):
        path = path.to_frame("state")
    if is_a(path, "pandas", "DataFrame"):
        if path.shape[1] == 1 and path.index.nlevels == 1 and path.index.is_unique:
            path = path.iloc[:, 0]
        else:
            # Numbers in `columns` count the frame's own columns, so its index goes last.
            is_counted = path.index.names == [None] and path.index.is_unique
            flat = path.reset_index(drop=is_counted)
            if columns is not None:
                levels = flat.shape[1] - path.shape[1]
                flat = flat.iloc[:, np.roll(np.arange(flat.shape[1]), -levels)]
            return _Source("the frame", flat.to_csv(index=is_counted and columns is None))
    if isinstance(path, Mapping):
        raise TypeError("give each path as an argument of its own: estimate(*paths.values(), ...)")
    labels = path.tolist() if isinstance(path, np.ndarray) else list(path)
    if any(isinstance(label, list | np.ndarray) for label in labels):
        raise TypeError("give each path as an argument of its own: estimate(*paths, ...)")
    return labels


def _is_unseen(label: Any) -> bool:
    return is_missing(label) or label == "?"


def _states(given: list[_Source | list[Any]], columns: Columns | None) -> States:
    """The states that the paths visit, sorted if they can be."""
    lists = (path for path in given if isinstance(path, list))
    seen = dict.fromkeys(label for path in lists for label in path)
    labels = [label for label in seen if not _is_unseen(label)]
    sources = [path for path in given if isinstance(path, _Source)]
    names = {str(label) for label in labels}
    with suppress(TypeError):
        labels = sorted(labels)
    labels += [name for name in _core.path_states(sources, picks(columns)) if name not in names]
    return States(labels, "csr_array")


def _numbered(
    path: _Source | list[Any], states: States, columns: Columns | None
) -> list[NDArray[np.int64]]:
    if isinstance(path, _Source):
        return _core.read_paths(*path, states.all_names(), picks(columns))

    def number(label: Any) -> int:
        if (state := states.positions.get(label)) is not None:
            return state
        return UNSEEN if _is_unseen(label) else states.position(label)

    return [np.fromiter(map(number, path), np.int64)]
