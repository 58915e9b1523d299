"""Drift: whether answers that are far apart in time have less in common than answers that are close."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from stability.analysis.bootstrap import ALPHA, Estimate, rounded
from stability.analysis.pairs import Pairs
from stability.analysis.records import (
    CURVE,
    FAR_DAYS,
    LEAST_QUESTIONS,
    NEAR_DAYS,
    REAL_CHANGE,
    WEEKLY_NEAR_DAYS,
)
from stability.analysis.report_types import Curve, CurvePoint, DriftTest, Interval, Test
from stability.analysis.verdicts import NoDrift, alone

# A 90% interval misses a true zero one time in ten. So a real change is marked as weak evidence unless
# a stricter interval, which leaves this share out at each end, excludes zero too.
STRICT_TAIL = 0.01


@dataclass(frozen=True)
class Drift:
    near_days: int
    near: Estimate
    far: Estimate

    @cached_property
    def difference(self) -> Estimate:
        return self.far - self.near


def drift_of(pairs: Pairs, measure: str) -> Drift | None:
    """Compare far pairs with near ones, on the questions that have both."""
    question, gap, usable = pairs["question"], pairs["gap"], pairs.usable(measure)
    is_far = usable & (gap >= FAR_DAYS)
    if not is_far.any():
        return None
    size = question.max() + 1
    has_far = np.bincount(question[is_far], minlength=size) > 0
    found = []
    for days in (NEAR_DAYS, WEEKLY_NEAR_DAYS):
        is_near = usable & (gap >= 1) & (gap <= days)
        has_near = np.bincount(question[is_near], minlength=size) > 0
        both = (has_near & has_far)[question]
        near, far = pairs.rate(measure, is_near & both), pairs.rate(measure, is_far & both)
        if near and far:
            found.append(Drift(days, near, far))
    # The closer pairs are preferred, unless too few questions have them.
    return max(found, key=lambda test: min(test.difference.questions, LEAST_QUESTIONS), default=None)


def main_drift(pairs: Pairs) -> tuple[str, Drift | None]:
    """Return the measure and drift of the shortlist, or of the names where labels do not go back far enough."""
    for measure in ("shortlist", "named"):
        if drift := drift_of(pairs, measure):
            return measure, drift
    return "shortlist" if pairs.rate("shortlist") else "named", None


def difference_of(drift: Drift | None) -> Estimate | None:
    return drift.difference if drift else None


def drift_test(pairs: Pairs, measure: str, drift: Drift | None, test: Test | None) -> DriftTest | None:
    """Add both rates to the test. With far pairs but no near ones, there is only the far rate."""
    if drift and test:
        strict = _strict_interval(drift.difference) if test["verdict"] == REAL_CHANGE else None
        return {
            **test,
            "measure": measure,
            "near_days": drift.near_days,
            "near": drift.near.as_rate(),
            "far": drift.far.as_rate(),
            "strict": strict,
            "weak": bool(strict and strict["low"] <= 0 <= strict["high"]),
        }
    if not (far := pairs.rate(measure, pairs["gap"] >= FAR_DAYS)):
        return None
    return {
        "verdict": None,
        "difference": None,
        "low": None,
        "high": None,
        "questions": 0,
        "level": rounded(1 - 2 * ALPHA),
        "p": None,
        "stopped": False,
        "measure": measure,
        "near_days": None,
        "near": None,
        "far": far.as_rate(),
        "strict": None,
        "weak": False,
    }


def unadjusted_drift_test(pairs: Pairs, measure: str, drift: Drift | None, band: float) -> DriftTest | None:
    return drift_test(pairs, measure, drift, alone(NoDrift(band), difference_of(drift)))


def _strict_interval(estimate: Estimate) -> Interval:
    """Return the 98% interval, widened by a series for Student's t, since few questions vary too little."""
    normal, count = NormalDist(), estimate.questions
    z = normal.inv_cdf(STRICT_TAIL)
    t = z + (z**3 + z) / (4 * (count - 1))
    tail = round(normal.cdf(t * (count / (count - 1)) ** 0.5), 4)
    low, high = estimate.interval(tail)
    return {"low": low, "high": high, "level": rounded(1 - 2 * tail)}


def curve(pairs: Pairs, measure: str) -> Curve:
    """Return the repeat rate by the number of days between two answers."""
    points: list[CurvePoint] = []
    for least, most in CURVE:
        within = (pairs["gap"] >= least) & (pairs["gap"] <= (most or np.inf)) & pairs.usable(measure)
        if rate := pairs.rate(measure, within):
            points.append({"from": least, "to": most, **rate.as_rate(), "pairs": int(within.sum())})
    return {"measure": measure, "points": points}
