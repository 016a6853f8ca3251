"""Analysis and simulation of a finished chain."""

from __future__ import annotations

import json
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core, _display
from ._containers import Columns, Floats, States, is_path, matrix, numbers, picks
from ._results import Result
from ._values import is_by_move, values_by_move, values_by_state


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
    recurrent: bool
    stationary: Floats | None
    """The stationary law over `states`, if the class is recurrent."""


@dataclass(frozen=True, eq=False)
class Hitting:
    """From each state, the way to a set of targets."""

    targets: list[Any]
    probabilities: Floats
    times: Floats
    """The mean number of steps, which may be infinite."""
    costs: dict[str, Floats]
    """The same in each named cost."""


@dataclass(frozen=True, eq=False)
class End:
    """One of several sets at which a path ends."""

    states: list[Any]
    probabilities: Floats
    """From each state, the chance of reaching this set before the others."""


@dataclass(frozen=True, eq=False)
class WorstTimes:
    """For each state, the mean time to reach it from the worst start."""

    times: Floats
    costs: dict[str, Floats]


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
    """The properties of a chain. One is None if `only` left it out, or `skipped` says why."""

    labels: Sequence[Any]
    irreducible: bool
    period: int | None
    classes: list[Class]
    stationary: Floats | None
    reversible: bool | None
    entropy_rate: float | None
    parry_bound: float | None
    """The greatest entropy rate of any chain with only these moves."""
    parry_distance: float | None
    spectral_gap: float | None
    time_scales: Floats | None
    """The steps in which the slowest modes die out by a factor e."""
    kemeny: float | None
    hitting: Hitting | None
    ends: list[End] | None
    worst: WorstTimes | None
    sojourns: dict[str, Sojourn] | None
    """Under "visible" and "hidden", for a completed table that meets H1 and H2."""
    skipped: list[str]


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
        if name == "costs":
            return {cost: typed("", means) for cost, means in value.items()}
        if isinstance(value, list):
            return np.array([np.inf if item is None else item for item in value], np.float64)
        return value

    return {name: typed(name, value) for name, value in fields.items()}


def _names(states: States, labels: Any) -> list[str]:
    """The names of some states, or of one."""
    is_one = isinstance(labels, str) or not isinstance(labels, Iterable)
    if is_one or (isinstance(labels, tuple) and labels in states.positions):
        return [states.name(labels)]
    return [states.name(label) for label in labels]


def _cost(states: States, values: Any, chain: Any) -> _core.ByState | _core.ByMove:
    if is_by_move(states, values):
        return values_by_move(states, states, values, graph=chain)
    found = values_by_state(states, values, "a cost")
    return np.fromiter(found, np.uint32), numbers(list(found.values()))


def analyze(
    chain: Any,
    *,
    targets: Iterable[Hashable] = (),
    ends: Iterable[Any] = (),
    costs: Mapping[str, Any] | None = None,
    only: Iterable[str] | str = (),
    time_scales: int = 3,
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
        ends: Several states or lists of states, for the chance of reaching each before the others.
        costs: By name, a value for each state or for each move, in which to give the times too.
        only: The figures to work out, even where they take long: "classes", "stationary",
            "reversible", "entropy", "parry", "gap", "time_scales", "kemeny", "hitting", "ends",
            "worst_times" or "sojourns".
        time_scales: How many of the slowest to find.
        dense_limit: The most states for Q and R, and for dense work on the eigenvalues.
        header, columns: As for `solve`, if the chain is an edge list.
    """
    finished, states = _finished(chain, header, columns)
    found, text, summary = finished.analyze(
        [states.name(target) for target in ([targets] if isinstance(targets, str) else targets)],
        [_names(states, end) for end in ([ends] if isinstance(ends, str) else ends)],
        [(name, _cost(states, values, chain)) for name, values in (costs or {}).items()],
        only.split(",") if isinstance(only, str) else list(only),
        time_scales,
        dense_limit,
        _core.Options(time_limit, threads),
    )
    fields = json.loads(found)
    del fields["states"]
    fields |= _typed({name: fields[name] for name in ("stationary", "time_scales")}, states)
    fields["classes"] = [Class(**_typed(one, states)) for one in fields["classes"]]
    fields["ends"] = fields["ends"] and [End(**_typed(one, states)) for one in fields["ends"]]
    for name, kind in ("hitting", Hitting), ("worst", WorstTimes):
        fields[name] = fields[name] and kind(**_typed(fields[name], states))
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
