"""The question bootstrap. Every figure is a ratio of sums per question, so a draw only reweights those sums."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from index.method.noise import draw_questions
from stability.analysis.frames import Floats, Ints
from stability.analysis.report_types import Rate

ALPHA = 0.05  # left out at each end of a 90% interval


def rounded(value: float) -> float:
    return round(float(value), 6) + 0.0  # adding zero turns -0.0 into 0.0


@dataclass(frozen=True)
class Estimate:
    value: float
    draws: Floats  # NaN in a draw that includes none of its questions
    questions: int

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.value - other.value, self.draws - other.draws, min(self.questions, other.questions)
        )

    @cached_property
    def sorted_draws(self) -> Floats:
        return np.sort(self.draws[~np.isnan(self.draws)])

    def interval(self, tail: float = ALPHA) -> tuple[float, float]:
        cut = math.floor(len(self.sorted_draws) * tail + 1e-9)
        return rounded(self.sorted_draws[cut]), rounded(self.sorted_draws[-cut - 1])

    def reported_interval(self, tail: float = ALPHA) -> tuple[float, float] | tuple[None, None]:
        """Return the interval, or None for one question: its draws are all equal, which would imply certainty."""
        return self.interval(tail) if self.questions > 1 else (None, None)

    def as_rate(self) -> Rate:
        low, high = self.reported_interval()
        return {"rate": rounded(self.value), "low": low, "high": high, "questions": self.questions}


def as_rate(estimate: Estimate | None) -> Rate | None:
    return estimate.as_rate() if estimate else None


class Bootstrap:
    """One set of draws for a whole report, so that differences can be taken draw by draw."""

    def __init__(self, questions: int) -> None:
        self.questions = questions
        # A row per question. The first column is the data itself, and each other column is a draw.
        self.weights = np.ascontiguousarray(np.vstack([np.ones(questions), draw_questions(questions)]).T)

    def ratio(self, question: Ints, numerator: NDArray[Any], denominator: NDArray[Any]) -> Estimate | None:
        """Estimate Σ numerator ÷ Σ denominator, where each item belongs to a question."""
        if not denominator.any():
            return None
        sums = np.array(
            [np.bincount(question, counts, self.questions) for counts in (numerator, denominator)]
        )
        numerator, denominator = weighted_sums(sums, self.weights)
        return estimate(numerator, denominator, int(np.count_nonzero(sums[1])))

    def share(self, question: Ints, is_counted: NDArray[np.bool_]) -> Rate | None:
        """Estimate the share of the items that are counted."""
        return as_rate(self.ratio(question, is_counted, np.ones(len(question))))


class IndustryBootstrap(Bootstrap):
    """Resamples whole industries, since the questions of one industry share its brands."""

    def __init__(self, industry_of_question: Ints) -> None:
        super().__init__(int(industry_of_question.max()) + 1)
        self.industry_of_question = industry_of_question

    def ratio(self, question: Ints, numerator: NDArray[Any], denominator: NDArray[Any]) -> Estimate | None:
        return super().ratio(self.industry_of_question[question], numerator, denominator)


def weighted_sums(sums: NDArray[Any], weights: NDArray[Any]) -> Floats:
    """Return sums @ weights. For matrices this thin, the threads that @ starts cost more than they save."""
    product = np.einsum("...q,qd->...d", sums.astype(weights.dtype), weights)
    return np.asarray(product, dtype=float)


def estimate(numerator: Floats, denominator: Floats, questions: int) -> Estimate | None:
    if not denominator[0]:
        return None
    ratios = np.divide(numerator, denominator, out=np.full(len(denominator), np.nan), where=denominator > 0)
    return Estimate(float(ratios[0]), ratios[1:], questions)
