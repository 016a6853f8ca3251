"""The outcomes that are not an answer. Bad input raises ValueError, and a failed file OSError."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._results import Certificate, Result


class Infeasible(Exception):
    """No chain meets the constraints. `certificate` proves it, and `result` has the report."""

    __module__ = "maxchain"

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result

    @property
    def certificate(self) -> Certificate:
        """The states at fault, and the proof."""
        assert self.result.certificate is not None
        return self.result.certificate

    def __str__(self) -> str:
        return self.certificate.explanation


class Stopped(Exception):
    """The work ended with nothing proven. If a solver had started, `result` has its report."""

    __module__ = "maxchain"

    def __init__(self, reason: str, result: Result | None = None) -> None:
        super().__init__(reason)
        self.result = result


class NotVerified(Exception):
    """The checker refused a result for the problem given."""

    __module__ = "maxchain"
