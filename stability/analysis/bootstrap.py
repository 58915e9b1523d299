"""The question bootstrap. Every figure is a ratio of sums per question, so a draw only reweighs those sums."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from index.method.noise import draw_questions
from stability.analysis.frames import Floats, Ints

ALPHA = 0.05  # left out at each end of a 90% interval
Data = dict[str, Any]


def rounded(value: float) -> float:
    return round(float(value), 6) + 0.0  # which also turns -0.0 into 0.0


@dataclass(frozen=True)
class Estimate:
    value: float
    draws: Floats  # NaN in a draw that held none of its questions
    questions: int

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.value - other.value, self.draws - other.draws, min(self.questions, other.questions)
        )

    @property
    def defined(self) -> Floats:
        return self.draws[~np.isnan(self.draws)]

    def interval(self, tail: float = ALPHA) -> tuple[float, float]:
        ordered = np.sort(self.defined)
        cut = math.floor(len(ordered) * tail + 1e-9)
        return rounded(ordered[cut]), rounded(ordered[-cut - 1])

    def data(self, name: str = "rate", tail: float = ALPHA) -> Data:
        # One question is the same in every draw, which would pass for certainty.
        low, high = self.interval(tail) if self.questions > 1 else (None, None)
        return {name: rounded(self.value), "low": low, "high": high, "questions": self.questions}


def data_of(estimate: Estimate | None) -> Data | None:
    return estimate.data() if estimate else None


class Bootstrap:
    """One set of draws for a whole report, so that differences can be taken draw by draw."""

    def __init__(self, questions: int) -> None:
        self.questions = questions
        # A row per question. The first column is the data itself, and each other one a draw.
        self.weights = np.ascontiguousarray(np.vstack([np.ones(questions), draw_questions(questions)]).T)

    def ratio(self, question: Ints, above: NDArray[Any], below: NDArray[Any]) -> Estimate | None:
        """Σ above ÷ Σ below, where each item belongs to a question."""
        if not below.any():
            return None
        sums = np.array([np.bincount(question, each, self.questions) for each in (above, below)])
        above, below = weighed(sums, self.weights)
        return estimate(above, below, int(np.count_nonzero(sums[1])))


def weighed(sums: NDArray[Any], weights: NDArray[Any]) -> Floats:
    """sums @ weights. For products this thin, the threads that @ would start cost more than they save."""
    product = np.einsum("...q,qd->...d", sums.astype(weights.dtype), weights)
    return np.asarray(product, dtype=float)


def estimate(above: Floats, below: Floats, questions: int) -> Estimate | None:
    if not below[0]:
        return None
    ratios = np.divide(above, below, out=np.full(len(below), np.nan), where=below > 0)
    return Estimate(float(ratios[0]), ratios[1:], questions)
