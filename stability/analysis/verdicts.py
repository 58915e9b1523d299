"""The margin test and the drift test, alone or with Holm's steps across the assistants."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from stability.analysis.bootstrap import ALPHA, Data, Estimate, rounded
from stability.analysis.pairs import Pairs
from stability.analysis.records import FAR_DAYS, LEAST_QUESTIONS, NEAR_DAYS, WEEKLY_NEAR_DAYS

NO_DRIFT, NEGLIGIBLE, REAL_CHANGE, INCONCLUSIVE = "no drift", "negligible", "real change", "inconclusive"
# A 90% interval misses a true zero one time in ten, and weekly intervals are wide enough to leave the band
# when it does. So a real change must also keep zero out of a stricter interval, which leaves this out at each end.
CHANGE_TAIL = 0.01


class Test(ABC):
    @abstractmethod
    def p(self, estimate: Estimate) -> float: ...

    @abstractmethod
    def passes(self, low: float, high: float) -> bool: ...

    def verdict(self, low: float, high: float) -> str:
        return "supported" if self.passes(low, high) else "not supported"

    def deciding_tail(self, estimate: Estimate, tail: float) -> float:
        """That of the interval from which the verdict is read."""
        return tail

    def after_failed_step(self, strictest: str) -> str:
        """What can still be said, given the verdict at the level of the first step."""
        return "not supported"


@dataclass(frozen=True)
class Above(Test):
    margin: float

    def p(self, estimate: Estimate) -> float:
        return float(np.mean(estimate.defined.round(6) <= self.margin))

    def passes(self, low: float, high: float) -> bool:
        return low > self.margin


@dataclass(frozen=True)
class Within(Test):
    band: float

    def p(self, estimate: Estimate) -> float:
        draws = estimate.defined.round(6)
        return float(max(np.mean(draws <= -self.band), np.mean(draws >= self.band)))

    def passes(self, low: float, high: float) -> bool:
        return -self.band < low and high < self.band


class NoDrift(Within):
    def verdict(self, low: float, high: float) -> str:
        if low <= 0 <= high:
            return NO_DRIFT if self.passes(low, high) else INCONCLUSIVE
        return NEGLIGIBLE if self.passes(low, high) else REAL_CHANGE

    def deciding_tail(self, estimate: Estimate, tail: float) -> float:
        strict = _widened(CHANGE_TAIL, estimate.questions)
        verdicts = [self.verdict(*estimate.interval(each)) for each in (tail, strict)]
        return strict if verdicts == [REAL_CHANGE, INCONCLUSIVE] else tail

    def after_failed_step(self, strictest: str) -> str:
        # The first step's level rests on no other step, so one assistant's drift need not hide another's.
        return REAL_CHANGE if strictest == REAL_CHANGE else INCONCLUSIVE


def _widened(tail: float, questions: int) -> float:
    """Draws from few questions vary too little. This makes up for it, by a series for Student's t."""
    normal = NormalDist()
    z = normal.inv_cdf(tail)
    t = z + (z**3 + z) / (4 * (questions - 1))
    return round(normal.cdf(t * (questions / (questions - 1)) ** 0.5), 4)


def alone(test: Test, estimate: Estimate | None, tail: float = ALPHA) -> Data | None:
    return _result(test, estimate, tail) if estimate else None


def _result(test: Test, estimate: Estimate, tail: float) -> Data:
    """With too few questions there is a difference, but no verdict."""
    enough = estimate.questions >= LEAST_QUESTIONS
    tail = test.deciding_tail(estimate, tail) if enough else tail
    return {
        "verdict": test.verdict(*estimate.interval(tail)) if enough else None,
        **estimate.data("difference", tail),
        "level": rounded(1 - 2 * tail),
        "p": rounded(test.p(estimate)) if enough else None,
        "stopped": False,
    }


def holm(test: Test, estimates: Mapping[str, Estimate | None]) -> dict[str, Data | None]:
    family = {name: each for name, each in estimates.items() if each and each.questions >= LEAST_QUESTIONS}
    results = {name: alone(test, each) for name, each in estimates.items() if name not in family}
    failed = False
    for done, name in enumerate(sorted(family, key=lambda name: (test.p(family[name]), name))):
        estimate, tail = family[name], ALPHA / (len(family) - done)
        result = results[name] = _result(test, estimate, tail)
        if failed:
            strictest = _result(test, estimate, ALPHA / len(family))["verdict"]
            # A failed step can only take a claim away.
            verdict = test.after_failed_step(strictest if strictest == result["verdict"] else INCONCLUSIVE)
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
