"""Completes a partially known stationary Markov chain by maximum entropy, with certified verdicts.

>>> import maxchain
>>> result = maxchain.solve([[0, 1, 1], [1, 0, 1], [1, 1, 0]], [3, 4, 5])
>>> result.matrix.round(3).tolist()
[[0.0, 0.333, 0.667], [0.25, 0.0, 0.75], [0.4, 0.6, 0.0]]
"""

from ._core import __version__
from ._errors import Infeasible, NotVerified, Stopped
from ._estimation import Estimate, estimate
from ._options import ProblemOptions
from ._ranges import Ranges, ranges
from ._results import Certificate, Comparison, Result, System, load
from ._scaling import Scaled, scale
from ._solving import compare, complete, feasibility, solve, solve_many, system, verify
from ._studies import Analysis, analyze, simulate

__all__ = [
    "Analysis",
    "Certificate",
    "Comparison",
    "Estimate",
    "Infeasible",
    "NotVerified",
    "ProblemOptions",
    "Ranges",
    "Result",
    "Scaled",
    "Stopped",
    "System",
    "__version__",
    "analyze",
    "compare",
    "complete",
    "estimate",
    "feasibility",
    "load",
    "ranges",
    "scale",
    "simulate",
    "solve",
    "solve_many",
    "system",
    "verify",
]
