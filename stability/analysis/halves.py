"""The split-half control: two halves of the questions should give the same margin and the same drift."""

import numpy as np

from stability.analysis.bootstrap import Estimate, rounded
from stability.analysis.drift import difference_of, drift_of
from stability.analysis.frames import Bools, Frames
from stability.analysis.instruments import seeded_order
from stability.analysis.pairs import Pairs
from stability.analysis.records import AGREE, DISAGREE, INCONCLUSIVE, LEAST_QUESTIONS
from stability.analysis.report_types import Halves, SplitHalves
from stability.analysis.verdicts import Within

MARGIN_TOLERANCE, DRIFT_TOLERANCE = 0.10, 0.05


def first_half(frames: Frames) -> Bools:
    """Mark the questions of the first half. Each form's questions are shuffled, then split alternately."""
    forms = dict(zip(frames.questions, frames.forms, strict=True))
    shuffled = sorted(seeded_order(frames.questions), key=lambda question: (forms[question], question[0]))
    first = set(shuffled[::2])
    return np.array([question in first for question in frames.questions])


def split_halves(pairs: Pairs, in_first_half: Bools, drift_measure: str) -> SplitHalves:
    is_first = in_first_half[pairs["question"]]
    first, second = pairs.where(is_first), pairs.where(~is_first)
    drifts = [difference_of(drift_of(half, drift_measure)) for half in (first, second)]
    return {
        "margin": compare_halves(first.margin(), second.margin(), MARGIN_TOLERANCE),
        "drift": compare_halves(drifts[0], drifts[1], DRIFT_TOLERANCE),
    }


def compare_halves(first: Estimate | None, second: Estimate | None, tolerance: float) -> Halves | None:
    """Run an equivalence test on the 90% interval of the difference between the halves.

    They agree if the interval is inside the tolerance, and disagree if it is entirely outside. An interval
    that crosses the tolerance shows neither.
    """
    if not (first and second):
        return None
    difference = first - second
    verdict = None
    if difference.questions >= LEAST_QUESTIONS / 2:
        lowest, highest = difference.interval()
        if Within(tolerance).passes(lowest, highest):
            verdict = AGREE
        elif lowest > tolerance or highest < -tolerance:
            verdict = DISAGREE
        else:
            verdict = INCONCLUSIVE
    low, high = difference.reported_interval()
    return {
        "first": rounded(first.value),
        "second": rounded(second.value),
        "within": tolerance,
        "low": low,
        "high": high,
        "verdict": verdict,
        "agree": verdict == AGREE if verdict in (AGREE, DISAGREE) else None,
    }
