"""The margin test and the drift test, alone or with Holm's steps across the assistants."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from stability.analysis.bootstrap import ALPHA, Estimate, rounded
from stability.analysis.records import INCONCLUSIVE, LEAST_QUESTIONS, NEGLIGIBLE, NO_DRIFT, REAL_CHANGE
from stability.analysis.report_types import Test


class Hypothesis(ABC):
    @abstractmethod
    def p(self, estimate: Estimate) -> float: ...

    @abstractmethod
    def passes(self, low: float, high: float) -> bool: ...

    def verdict(self, low: float, high: float) -> str:
        return "supported" if self.passes(low, high) else "not supported"

    def after_failed_step(self, own: str, at_first_step: str) -> str:
        """Return what can still be claimed, given the verdicts at this step's level and at the first step's."""
        return "not supported"


@dataclass(frozen=True)
class Above(Hypothesis):
    margin: float

    def p(self, estimate: Estimate) -> float:
        return float(np.mean(estimate.sorted_draws.round(6) <= self.margin))

    def passes(self, low: float, high: float) -> bool:
        return low > self.margin


@dataclass(frozen=True)
class Within(Hypothesis):
    band: float

    def p(self, estimate: Estimate) -> float:
        draws = estimate.sorted_draws.round(6)
        return float(max(np.mean(draws <= -self.band), np.mean(draws >= self.band)))

    def passes(self, low: float, high: float) -> bool:
        return -self.band < low and high < self.band


class NoDrift(Within):
    def verdict(self, low: float, high: float) -> str:
        if low <= 0 <= high:
            return NO_DRIFT if self.passes(low, high) else INCONCLUSIVE
        return NEGLIGIBLE if self.passes(low, high) else REAL_CHANGE

    def after_failed_step(self, own: str, at_first_step: str) -> str:
        # The first step's level depends on no other step, so one assistant's drift need not hide another's.
        return REAL_CHANGE if own == at_first_step == REAL_CHANGE else INCONCLUSIVE


def alone(hypothesis: Hypothesis, estimate: Estimate | None) -> Test | None:
    """Test one estimate on its 90% interval, without Holm's steps."""
    return _test(hypothesis, estimate, ALPHA) if estimate else None


def _test(hypothesis: Hypothesis, estimate: Estimate, tail: float) -> Test:
    enough = estimate.questions >= LEAST_QUESTIONS
    low, high = estimate.reported_interval(tail)
    return {
        "verdict": hypothesis.verdict(*estimate.interval(tail)) if enough else None,
        "difference": rounded(estimate.value),
        "low": low,
        "high": high,
        "questions": estimate.questions,
        "level": rounded(1 - 2 * tail),
        "p": rounded(hypothesis.p(estimate)) if enough else None,
        "stopped": False,
    }


def holm(hypothesis: Hypothesis, estimates: Mapping[str, Estimate | None]) -> dict[str, Test | None]:
    """Test each estimate, smallest p first. Estimates with too few questions for a verdict are skipped."""
    family = {
        name: estimate
        for name, estimate in estimates.items()
        if estimate and estimate.questions >= LEAST_QUESTIONS
    }
    results = {
        name: alone(hypothesis, estimate) for name, estimate in estimates.items() if name not in family
    }
    failed = False
    for done, name in enumerate(sorted(family, key=lambda name: (hypothesis.p(family[name]), name))):
        estimate, tail = family[name], ALPHA / (len(family) - done)
        result = results[name] = _test(hypothesis, estimate, tail)
        if failed:
            own = hypothesis.verdict(*estimate.interval(tail))
            at_first_step = hypothesis.verdict(*estimate.interval(ALPHA / len(family)))
            result["verdict"] = hypothesis.after_failed_step(own, at_first_step)
            result["stopped"] = result["verdict"] != own
        failed = failed or not hypothesis.passes(*estimate.interval(tail))
    return results
