"""How far each unknown entry can vary."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

from . import _core, _display, _problems
from ._containers import Floats, Path
from ._display import Picture
from ._errors import Infeasible
from ._options import ProblemOptions
from ._results import Result, _picture
from ._solving import _decided


@dataclass(frozen=True, eq=False, repr=False)
class Ranges:
    """The extremes of some entries. `ranges[a, b]` is the (least, greatest) of one move."""

    result: Result
    """The completion of greatest entropy."""
    moves: list[tuple[Any, Any]]
    """The (from, to) of each entry, in the order of the arrays."""
    probability: Floats
    """Each entry's value in the result."""
    least: Floats
    greatest: Floats
    determined: int
    """How many entries have one value in every completion."""
    exact: bool
    """Whether every end was found in exact arithmetic. Otherwise they hold to 1e-9."""
    _text: str
    _svg: str | None

    @cached_property
    def _places(self) -> dict[tuple[Any, Any], int]:
        return {move: place for place, move in enumerate(self.moves)}

    def __getitem__(self, move: tuple[Hashable, Hashable]) -> tuple[float, float]:
        place = self._places[move]
        return float(self.least[place]), float(self.greatest[place])

    def frame(self) -> Any:
        """A pandas frame with the columns from, to, probability, least and greatest."""
        import pandas as pd

        ends = {"from": [move[0] for move in self.moves], "to": [move[1] for move in self.moves]}
        values = {"probability": self.probability, "least": self.least, "greatest": self.greatest}
        return pd.DataFrame(ends | values)

    def plot(self, path: Path | None = None) -> Picture:
        """Draws the widest ranges as SVG, and writes it to `path` if given."""
        if self._svg is None:
            raise ValueError("there is no entry to draw")
        return _picture(self._svg, path)

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return _display.block(_display.paragraphs(self._text.splitlines()[:1]), self._svg or "")


def ranges(
    graph: Any,
    stationary: Any = None,
    *,
    moves: Iterable[tuple[Hashable, Hashable]] | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
    **problem: Unpack[ProblemOptions],
) -> Ranges:
    """The least and greatest value of each unknown entry, over all chains that meet the hard facts.

    The problem is a graph with weights, as for `solve`, or a table alone, as for `complete`.
    `moves` asks for some (from, to) only. The exceptions are those of `solve`.

    >>> ranges([[1, 1], [1, 1]], [4, 1])[0, 1]
    (0.0, 0.25)
    """
    stated, states = _problems.problem(graph, stationary, problem)
    onto = states.destinations
    asked = None if moves is None else [(states.position(a), onto.position(b)) for a, b in moves]
    answer, fields = _core.ranges(stated, asked, _core.Options(time_limit, threads))
    result = _decided(answer, states)
    if not result:
        raise Infeasible(result)
    ends = zip(fields.pop("rows").tolist(), fields.pop("columns").tolist(), strict=True)
    return Ranges(result, [(states.labels[a], onto.labels[b]) for a, b in ends], **fields)
