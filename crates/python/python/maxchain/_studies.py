"""Analysis and simulation of a finished chain, and estimation from observed paths."""

from __future__ import annotations

import json
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core, _display
from ._containers import Columns, Floats, Path, States, is_a, is_missing, is_path, matrix, picks
from ._results import Result

UNSEEN = -1


@dataclass(frozen=True, eq=False, repr=False)
class _Described:
    _text: str
    _summary: list[tuple[str, str]]

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return _display.block(_display.table(self._summary))


@dataclass(frozen=True, eq=False)
class Class:
    """A communicating class."""

    states: list[Any]
    period: int | None
    stationary: Floats | None
    """The stationary law over `states`, if the class is recurrent."""


@dataclass(frozen=True, eq=False)
class Hitting:
    """From each state, the way to a set of targets."""

    targets: list[Any]
    probabilities: Floats
    times: Floats
    """The mean number of steps, which may be infinite."""


@dataclass(frozen=True, eq=False)
class Sojourn:
    """The stays among the visible states, or among the hidden ones."""

    states: list[Any]
    weight: float
    mean_stay: float
    quasi_stationary: Floats
    exit_law: Floats
    """Where a stay lands, over the other region's states."""
    watched: Floats | None
    """The chain watched only in this region: Q or R."""
    reversed: Floats | None


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(_Described):
    """The properties of a chain. Where one is None, `skipped` says why."""

    labels: Sequence[Any]
    irreducible: bool
    period: int | None
    classes: list[Class]
    stationary: Floats
    reversible: bool
    entropy_rate: float
    parry_bound: float | None
    """The greatest entropy rate of any chain with only these moves."""
    parry_distance: float | None
    spectral_gap: float | None
    kemeny: float | None
    hitting: Hitting | None
    sojourns: dict[str, Sojourn] | None
    """Under "visible" and "hidden", for a completed table that meets H1 and H2."""
    skipped: list[str]


@dataclass(frozen=True, eq=False, repr=False)
class Estimate(_Described):
    """A transition table estimated from paths."""

    labels: Sequence[Any]
    table: Any
    """What `complete` takes, with NaN for unknown, in the template's kind of container."""
    standard_errors: Any
    steps: int
    p_value: float | None
    """Of the test of H1, if the paths allow one."""
    test: dict[str, Any] | None
    """statistic, degrees_of_freedom, p_value, level, rejected and reliable."""
    warnings: list[str]


def _finished(
    chain: Any, header: bool | None, columns: Columns | None
) -> tuple[_core.Chain, States]:
    if isinstance(chain, Result):
        return chain._chain, chain._states
    if is_path(chain):
        read = _core.Chain.read(chain, header, picks(columns))
        return read, States(read.labels(), "csr_array")
    entries, states = matrix(chain, needs_values=True, columns=columns, is_chain=True)
    return _core.Chain(entries, states.names), states


def _typed(fields: dict[str, Any], states: States) -> dict[str, Any]:
    """The same fields with labels for names and arrays for lists, in which null is infinite."""

    def typed(name: str, value: Any) -> Any:
        if name in ("states", "targets"):
            return states.named(value)
        if isinstance(value, list):
            return np.array([np.inf if item is None else item for item in value], np.float64)
        return value

    return {name: typed(name, value) for name, value in fields.items()}


def analyze(
    chain: Any,
    *,
    targets: Iterable[Hashable] = (),
    dense_limit: int | None = None,
    header: bool | None = None,
    columns: Columns | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
) -> Analysis:
    """Finds the classes, stationary laws, entropy rate, mixing and sojourn laws of a chain.

    Args:
        chain: A `Result`, a transition matrix in any container, or the name of a saved chain.
        targets: The states to find hitting times to, as one set.
        dense_limit: The most states for the spectral gap, Kemeny's constant, Q and R.
        header, columns: As for `solve`, if the chain is an edge list.
    """
    finished, states = _finished(chain, header, columns)
    names = [states.name(target) for target in ([targets] if isinstance(targets, str) else targets)]
    found, text, summary = finished.analyze(names, dense_limit, _core.Options(time_limit, threads))
    fields = json.loads(found)
    del fields["states"]
    fields["stationary"] = np.array(fields["stationary"])
    fields["classes"] = [Class(**_typed(one, states)) for one in fields["classes"]]
    if fields["hitting"]:
        fields["hitting"] = Hitting(**_typed(fields["hitting"], states))
    for region, sojourn in (fields["sojourns"] or {}).items():
        fields["sojourns"][region] = Sojourn(**_typed(sojourn, states))
    return Analysis(text, summary, states.labels, **fields)


def simulate(
    chain: Any,
    steps: int,
    *,
    seed: int = 0,
    construction: Literal["direct", "restart"] = "direct",
    start: Hashable | None = None,
    observed: bool = False,
    header: bool | None = None,
    columns: Columns | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
) -> NDArray[Any]:
    """Draws a path of `steps` states, as an array of labels. The same seed gives the same path.

    Args:
        chain, header, columns: As for `analyze`.
        construction: Step by step, or by alternating visible and hidden stays.
        start: The first state. By default it is drawn from the stationary law.
        observed: Put None for each step that an observer of the visible states would miss.
    """
    if steps < 0 or not 0 <= seed < 2**64:
        raise ValueError("steps must not be negative, and the seed must be from 0 to 2**64 - 1")
    finished, states = _finished(chain, header, columns)
    first = None if start is None else states.name(start)
    options = _core.Options(time_limit, threads)
    path = finished.simulate(steps, seed, construction, first, observed, options)
    if isinstance(states.labels, range) and not observed:
        return path
    labels: NDArray[Any] = np.fromiter([*states.labels, None], dtype=object)
    return labels[path]


def estimate(
    *paths: Iterable[Any] | Path, template: Any, level: float = 0.05, columns: Columns | None = None
) -> Estimate:
    """Estimates a transition table from observed paths, and tests H1.

    Args:
        paths: Each is a sequence of labels with None, NaN or "?" for an unseen step; or a file
            or a frame, which may hold several paths.
        template: A table as for `complete`, in which any entry but 0 is an allowed move and a
            state with NaN in its row is hidden.
        level: H1 is rejected below this p-value. Unless it is, the exits stay unknown.
        columns: A panel's state; subject and state; or subject, time and state.
    """
    if is_path(template):
        names, arrays = _core.read_template(template)
        states = States(names, "csr_array")
        entries, _ = matrix(states.sparse(arrays), needs_values=True)
    else:
        entries, states = matrix(template, needs_values=True)
    numbered = [path for given in paths for path in _numbered(given, states, columns)]
    (found, text, summary), table, errors = _core.estimate(entries, states.names, numbered, level)
    fields = json.loads(found)
    return Estimate(
        text,
        summary,
        labels=states.labels,
        table=states.labelled(table),
        standard_errors=states.labelled(errors),
        steps=fields["steps"],
        p_value=fields["test"] and fields["test"]["p_value"],
        test=fields["test"],
        warnings=fields["warnings"],
    )


def _numbered(path: Any, states: States, columns: Columns | None) -> list[NDArray[np.int64]]:
    if is_path(path):
        return _core.read_paths(path, None, states.all_names(), picks(columns))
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
            text = flat.to_csv(index=is_counted and columns is None)
            return _core.read_paths("the frame", text, states.all_names(), picks(columns))
    if isinstance(path, Mapping):
        raise TypeError("give each path as an argument of its own: estimate(*paths.values(), ...)")

    def number(label: Any) -> int:
        if isinstance(label, list | np.ndarray):
            raise TypeError("give each path as an argument of its own: estimate(*paths, ...)")
        if (state := states.positions.get(label)) is not None:
            return state
        return UNSEEN if is_missing(label) or label == "?" else states.position(label)

    return [np.fromiter(map(number, path), np.int64)]
