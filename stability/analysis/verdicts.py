"""The margin test and the drift test, alone or with Holm's steps across the assistants."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from stability.analysis.bootstrap import ALPHA, Data, Estimate, rounded
from stability.analysis.pairs import Pairs
from stability.analysis.records import FAR_DAYS, LEAST_QUESTIONS, NEAR_DAYS, WEEKLY_NEAR_DAYS

NO_DRIFT, NEGLIGIBLE, REAL_CHANGE, INCONCLUSIVE = "no drift", "negligible", "real change", "inconclusive"


class Test(Protocol):
    def p(self, estimate: Estimate) -> float: ...

    def passes(self, low: float, high: float) -> bool: ...

    def verdict(self, low: float, high: float) -> str: ...

    def after_failed_step(self, low: float, high: float) -> str:
        """What can still be said, given the interval of the first and strictest step."""


@dataclass(frozen=True)
class Above:
    margin: float

    def p(self, estimate: Estimate) -> float:
        return float(np.mean(estimate.defined.round(6) <= self.margin))

    def passes(self, low: float, high: float) -> bool:
        return low > self.margin

    def verdict(self, low: float, high: float) -> str:
        return "supported" if self.passes(low, high) else "not supported"

    def after_failed_step(self, low: float, high: float) -> str:
        return "not supported"


@dataclass(frozen=True)
class Within:
    band: float

    def p(self, estimate: Estimate) -> float:
        draws = estimate.defined.round(6)
        return float(max(np.mean(draws <= -self.band), np.mean(draws >= self.band)))

    def passes(self, low: float, high: float) -> bool:
        return -self.band < low and high < self.band

    def verdict(self, low: float, high: float) -> str:
        return "supported" if self.passes(low, high) else "not supported"

    def after_failed_step(self, low: float, high: float) -> str:
        return "not supported"


class NoDrift(Within):
    def verdict(self, low: float, high: float) -> str:
        if low <= 0 <= high:
            return NO_DRIFT if self.passes(low, high) else INCONCLUSIVE
        return NEGLIGIBLE if self.passes(low, high) else REAL_CHANGE

    def after_failed_step(self, low: float, high: float) -> str:
        # The strictest level rests on no earlier step, so one assistant's drift need not hide another's.
        return REAL_CHANGE if self.verdict(low, high) == REAL_CHANGE else INCONCLUSIVE


def alone(test: Test, estimate: Estimate | None, tail: float = ALPHA) -> Data | None:
    """With too few questions there is a difference, but no verdict."""
    if not estimate:
        return None
    enough = estimate.questions >= LEAST_QUESTIONS
    return {
        "verdict": test.verdict(*estimate.interval(tail)) if enough else None,
        **estimate.data("difference", tail),
        "level": rounded(1 - 2 * tail),
        "p": rounded(test.p(estimate)) if enough else None,
        "stopped": False,
    }


def holm(test: Test, estimates: Mapping[str, Estimate | None]) -> dict[str, Data | None]:
    results = {name: alone(test, estimate) for name, estimate in estimates.items()}
    family = {name: each for name, each in estimates.items() if each and each.questions >= LEAST_QUESTIONS}
    failed = False
    for done, name in enumerate(sorted(family, key=lambda name: (test.p(family[name]), name))):
        estimate, tail = family[name], ALPHA / (len(family) - done)
        result = results[name] = alone(test, estimate, tail)
        assert result
        if failed:
            verdict = test.after_failed_step(*estimate.interval(ALPHA / len(family)))
            result |= {"verdict": verdict, "stopped": verdict != result["verdict"]}
        failed = failed or not test.passes(*estimate.interval(tail))
    return results


@dataclass(frozen=True)
class Drift:
    near_days: int
    near: Estimate
    far: Estimate

    @property
    def difference(self) -> Estimate:
        return self.far - self.near


def drift_of(pairs: Pairs, measure: str) -> Drift | None:
    """Far pairs against near ones, on the questions that have both."""
    question, gap, usable = pairs["question"], pairs["gap"], pairs.usable(measure)
    is_far = usable & (gap >= FAR_DAYS)
    found = []
    for days in (NEAR_DAYS, WEEKLY_NEAR_DAYS) if is_far.any() else ():
        is_near = usable & (gap >= 1) & (gap <= days)
        both = np.isin(question, np.intersect1d(question[is_near], question[is_far]))
        near, far = pairs.rate(measure, is_near & both), pairs.rate(measure, is_far & both)
        if near and far:
            found.append(Drift(days, near, far))
    # The closer pairs are preferred, unless too few questions have them.
    return max(found, key=lambda each: min(each.difference.questions, LEAST_QUESTIONS), default=None)
