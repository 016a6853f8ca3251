"""What the solving calls return. Everything here pickles."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, NamedTuple, Self, TypeVar, cast, overload

from . import _core, _display
from ._containers import Floats, Path, States
from ._display import Picture

T = TypeVar("T")

# A notebook shows the picture of a result up to this size unasked.
MOST_STATES_SHOWN = 60


@dataclass(frozen=True, eq=False)
class Certificate:
    """Why no chain exists. The fields of one kind of proof are set, and the others are None."""

    explanation: str = field(repr=False)
    """What is wrong and what would help, for people."""
    overloaded: list[Any] | None = None
    """States that outweigh their `successors`."""
    successors: list[Any] | None = None
    starved: list[Any] | None = None
    """States that outweigh their `predecessors`."""
    predecessors: list[Any] | None = None
    weight: float | None = None
    """The share of the labyrinth's visits that the overloaded or starved states carry."""
    deficit: float | None = None
    """By how much they outweigh their neighbours, or the least that `potential` falls."""
    u: Floats | None = field(default=None, repr=False)
    """With `v` and `w`, the Farkas vector y: Dᵗy ≥ 0 and bᵗy < 0."""
    v: Floats | None = field(default=None, repr=False)
    w: Floats | None = field(default=None, repr=False)
    too_heavy: list[Any] | None = None
    """States whose known weights would have to be lower."""
    too_light: list[Any] | None = None
    potential: Floats | None = field(default=None, repr=False)
    """A function of the state that falls on average however the table is filled in."""
    acyclic: bool = False
    """Whether no path returns to its start."""
    facts: list[dict[str, Any]] | None = None
    """Each fact that the potential uses: its kind, what it is `of`, and how it `should_be`."""
    attainable: dict[str, Any] | None = None
    """How near a mean can come to its limit: the `cost`, its `value`, and whether it `is_least`."""
    contradiction: str | None = None
    """Two facts that rule each other out directly, in words."""

    def __str__(self) -> str:
        return self.explanation


class _Figure(Generic[T]):
    """An attribute of a result that is the report's field of the same name."""

    def __init__(self, doc: str) -> None:
        self.__doc__ = doc

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, result: None, owner: type) -> Self: ...
    @overload
    def __get__(self, result: Result, owner: type) -> T: ...
    def __get__(self, result: Result | None, owner: type) -> Self | T:
        return self if result is None else cast(T, result.report[self.name])


class Result:
    """A checked answer. It is true if its status is "optimal" or "feasible".

    Entropies are in nats, and a figure that does not apply is None.
    """

    method = _Figure[str]("The method that ran.")
    model = _Figure[str]("The kind of problem, such as labyrinth, counts, margins, parry or paper.")
    reason = _Figure[str | None]("Why the work stopped, if it did.")
    entropy_rate = _Figure[float | None]("h(X), the entropy rate of the chain.")
    h_z = _Figure[float | None]("h(Z), the entropy rate of the labyrinth's own chain.")
    h_prime = _Figure[float | None]("H′, the part of h(X) that moves between hidden states make.")
    gamma = _Figure[float | None]("γ, the weight of the hidden states.")
    objective = _Figure[float | None]("Σ π P log(P/K), the distance from the prior for each step.")
    total = _Figure[float | None]("With counts or departures, the sum of all visits in their unit.")
    prior = _Figure[bool]("Whether the moves had a prior.")
    soft = _Figure[float | None]("λ, as given or as chosen, if the weights were soft.")
    reversible = _Figure[bool]("Whether detailed balance was asked for.")
    error = _Figure[float | None]("A bound on the error of any entry or weight, beside its size.")
    exact = _Figure[bool | None]("Whether the verdict is exact, or else holds to the tolerance.")
    residual = _Figure[float | None]("The worst relative miss of a constraint at one state.")
    gap = _Figure[float | None]("The distance between the objective and its dual bound.")
    tolerance = _Figure[float | None]("The residual and gap that were asked for.")
    forced_zeros = _Figure[int | None]("How many allowed moves no feasible chain uses.")
    reducible = _Figure[bool | None]("Whether some state never reaches some other.")
    rounded = _Figure[bool]("Whether the weights balance only up to one part in 10¹².")
    zero_weight = _Figure[list[Any]]("The states of weight 0.")
    unreached = _Figure[list[Any]]("The states that no count reaches. They are given no traffic.")
    rescaled = _Figure[list[Any]]("The rows that missed 1 by rounding, and were rescaled.")
    ties = _Figure[int | None]("How many parts share the greatest entropy rate, if several do.")
    perron_root = _Figure[list[float] | None]("Bounds on the Perron root of a Parry chain's graph.")
    achieved = _Figure[dict[str, Any] | None]("For soft weights: weights, divergence, moved_most.")
    validation = _Figure[dict[str, Any] | None]('For soft="auto": held_out, error, error_of_mean.')
    means = _Figure[list[dict[str, Any]]]("Each mean: cost, relation, limit, achieved, multiplier.")
    binding = _Figure[dict[str, Any] | None]("The moves at a bound, as at_least and at_greatest.")
    iterations = _Figure[int]("The method's steps.")
    seconds = _Figure[float]("The time from the converted input to the checked answer.")

    def __init__(self, answer: _core.Answer, states: States) -> None:
        self._answer = answer
        self._states = states

    def __reduce__(self) -> tuple[Any, ...]:
        return Result, (self._answer, replace(self._states))

    @property
    def status(self) -> str:
        """One of optimal, feasible, infeasible and stopped."""
        return self._answer.status()

    def __bool__(self) -> bool:
        return self.status in ("optimal", "feasible")

    @cached_property
    def report(self) -> dict[str, Any]:
        """The object that the command line prints with --json, with the states as labelled."""
        return _relabelled(json.loads(self._answer.report()), self._states)

    @property
    def labels(self) -> Sequence[Any]:
        """The states, in the order of the rows and columns."""
        return self._states.labels

    @property
    def destinations(self) -> Sequence[Any]:
        """The labels of the columns, which are the `labels` unless the graph is rectangular."""
        return self._states.destinations.labels

    @property
    def _chain(self) -> _core.Chain:
        if (chain := _core.Chain.of(self._answer)) is None:
            raise ValueError(f"the status is {self.status}, so there is no chain")
        return chain

    @cached_property
    def matrix(self) -> Any:
        """The chain: an array for an array or lists, a frame for a square frame, else sparse."""
        if self._states.kind == "dense":
            return self.to_numpy()
        return self.to_pandas() if self._states.kind == "frame" else self.to_scipy()

    def to_numpy(self) -> Floats:
        """The chain as a dense array."""
        return self._chain.dense()

    def to_scipy(self) -> Any:
        """The chain in SciPy's compressed rows."""
        return self._states.sparse(self._chain.sparse())

    def to_pandas(self) -> Any:
        """The chain as a labelled frame."""
        return self._states.frame(self.to_numpy())

    def to_networkx(self) -> Any:
        """The chain as a DiGraph, with each move's probability as its `weight`."""
        return self._graph(self.to_scipy(), "weight")

    def _graph(self, sparse: Any, attribute: str) -> Any:
        import networkx

        graph, (starts, ends, values) = networkx.DiGraph(), self._states.edges(sparse)
        graph.add_nodes_from([*self.labels, *self.destinations])
        graph.add_weighted_edges_from(zip(starts, ends, values.tolist(), strict=True), attribute)
        return graph

    def _flows(self) -> _core.MatrixOut:
        if (flows := self._answer.flows()) is None:
            raise ValueError(f"the status is {self.status}, so there are no flows")
        return flows

    def _sparse_flows(self) -> Any:
        return self._states.sparse(self._flows())

    @cached_property
    def flows(self) -> Any:
        """The traffic on each move, in the unit of the counts or departures, or summing to 1.

        An edge list gives `flow_table()`, a NetworkX graph a DiGraph with the edge attribute
        `flow`, and any other graph the container of `matrix`.
        """
        if self._states.origin == "edges":
            return self.flow_table()
        if self._states.origin == "networkx":
            return self._graph(self._sparse_flows(), "flow")
        return self._states.as_given(self._flows())

    def flow_table(self) -> Any:
        """A frame with the columns from, to and flow, for each move that carries any."""
        import pandas

        columns = self._states.edges(self._sparse_flows())
        return pandas.DataFrame(dict(zip(("from", "to", "flow"), columns, strict=True)))

    @property
    def visits(self) -> Floats | None:
        """How often each state is left, in the unit of the `flows`."""
        return self._answer.visits()

    @property
    def scaling_vectors(self) -> tuple[Floats, Floats] | None:
        """u and v, where the flow is u(d) K(d, e) v(e), if a graph's every sum was given."""
        found = self._answer.scaling_vectors()
        return None if found is None else (found[0], found[1])

    @property
    def stationary(self) -> Floats | None:
        """The stationary law that the chain was made for."""
        return self._chain.stationary()

    @property
    def hidden(self) -> list[Any]:
        """The hidden states of a completed table."""
        return [self.labels[state] for state in self._chain.hidden()]

    @property
    def log_alpha(self) -> Floats | None:
        """log α, where P̂(d, e) = α(d) L(d, e) β(e) over the hidden states."""
        return self._answer.evidence().get("log_alpha")

    @property
    def log_beta(self) -> Floats | None:
        """log β, in the same form."""
        return self._answer.evidence().get("log_beta")

    @property
    def forced_moves(self) -> list[tuple[Any, Any]]:
        """The (from, to) of the moves forced to zero."""
        moves = self._answer.forced_moves()
        return [(self.labels[start], self.destinations[to]) for start, to in moves]

    @property
    def history(self) -> list[tuple[float, float]]:
        """The (seconds, residual) of the method's steps."""
        return self._answer.history()

    @property
    def notes(self) -> list[str]:
        """What there is to know beyond the figures."""
        return self._answer.notes()

    @cached_property
    def certificate(self) -> Certificate | None:
        """The proof, if the status is infeasible."""
        if (sets := self.report["certificate"]) is None:
            return None
        return Certificate(self._answer.explanation() or "", **(sets | self._answer.evidence()))

    def save(self, path: Path) -> None:
        """Writes the chain (.mtx, .csv, .tsv, .dot) or the result with its evidence (.json)."""
        self._answer.save(path)

    def save_flows(self, path: Path) -> None:
        """Writes the flows, as from,to,flow rows (.csv, .tsv) or a matrix (.mtx)."""
        self._answer.save_flows(path)

    def plot(self, path: Path | None = None) -> Picture:
        """Draws the heat map, or the obstruction, as SVG, and writes it to `path` if given."""
        if (svg := self._answer.plot()) is None:
            raise ValueError("this result has neither a chain nor an obstruction to draw")
        return _picture(svg, path)

    def __repr__(self) -> str:
        return str(self._answer)

    def _repr_html_(self) -> str:
        is_drawn = self.status == "infeasible" or len(self.labels) <= MOST_STATES_SHOWN
        return _display.block(
            _display.table(self._answer.summary()),
            _display.paragraphs([*self.notes, self._answer.explanation() or ""]),
            (self._answer.plot() if is_drawn else None) or "",
        )


def _relabelled(report: dict[str, Any], rows: States) -> dict[str, Any]:
    """The report, with each state under the user's label in place of its name."""
    columns = rows.destinations

    def move(ends: list[str]) -> tuple[Any, ...]:
        return (*rows.named(ends[:1]), *columns.named(ends[1:]))

    for name in ("zero_weight", "rescaled", "unreached"):
        report[name] = rows.named(report[name])
    proof = report["certificate"] or {}
    for name in proof.keys() & {"overloaded", "predecessors", "too_heavy", "too_light"}:
        proof[name] = rows.named(proof[name])
    for name in proof.keys() & {"starved", "successors"}:
        proof[name] = columns.named(proof[name])
    for fact in proof.get("facts", []):
        if fact["fact"] != "mean":
            of = fact["of"]
            fact["of"] = columns.named(of) if fact["fact"] == "arrivals" else list(move(of))
    for side, moves in (report["binding"] or {}).items():
        report["binding"][side] = [move(ends) for ends in moves]
    for shift in report["achieved"]["moved_most"] if report["achieved"] else []:
        # With departures it is the arrivals that are soft.
        [shift["state"]] = (columns if report["model"] == "margins" else rows).named(
            [shift["state"]]
        )
        if shift["to"] is not None:
            [shift["to"]] = columns.named([shift["to"]])
    return report


def _picture(svg: str, path: Path | None) -> Picture:
    if path is not None:
        _core.write_text(path, svg)
    return Picture(svg)


def load(path: Path) -> Result:
    """Reads a saved .json result. It is only a claim until `verify` accepts it."""
    answer = _core.Answer.load(path)
    return Result(answer, States(answer.labels(), "csr_array", answer.destinations()))


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Every method on one problem."""

    status: str
    """The common verdict; "stopped" if no method finished or two disagree."""
    reason: str | None
    greatest_difference: float | None
    """The greatest difference in one entry between two optimal chains."""
    runs: dict[str, Result]
    """The result of each method that started, stopped ones included."""
    skipped: dict[str, str]
    """Why each other method cannot cope with the size."""
    _text: str
    _table: list[list[str]]
    _svg: str

    def plot(self, path: Path | None = None) -> Picture:
        """Draws each method's residual against time as SVG, and writes it to `path` if given."""
        return _picture(self._svg, path)

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        reasons = [self.reason or "", *self.skipped.values()]
        return _display.block(_display.table(self._table), _display.paragraphs(reasons), self._svg)


class System(NamedTuple):
    """D·p = b, where D is A above B above C, and p stacks the columns of P̂. Matrices are sparse."""

    A: Any
    B: Any
    C: Any
    D: Any
    b: Floats
