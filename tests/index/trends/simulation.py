"""A seeded industry with a known truth: 25 brands, 30 questions, 3 assistants. benchmarks/trends.py runs it too."""

from typing import NamedTuple

import numpy as np

from index.method import noise, trends
from index.method.tally import Named

BRANDS = [f"brand-{number:02}" for number in range(25)]
QUESTIONS, ASSISTANTS = 30, ("a", "b", "c")
CELLS = [(f"q{number:02}", assistant) for number in range(QUESTIONS) for assistant in ASSISTANTS]
OTHER_SCORES = np.geomspace(60, 2, 24)


class Rates(NamedTuple):
    found: float  # of trials in which the first brand is called up
    flagged: float  # of unchanged brands called up or down
    covered: float  # of intervals that hold the true difference
    detectable: float  # the median of what the page would say that it could have shown


def leanings(rng, questions=QUESTIONS, brands=25):
    """On the logit scale: a brand suits some questions far better than others, and assistants have favorites."""
    return (
        rng.normal(0, 1.5, (questions, 1, brands))
        + rng.normal(0, 0.5, (1, 3, brands))
        + rng.normal(0, 0.5, (questions, 3, brands))
    )


def chance(logits):
    return 1 / (1 + np.exp(-logits))


def with_scores(logits, scores):
    """Shifts each brand's leanings until its chances average its score."""
    low, high = np.full(len(scores), -20.0), np.full(len(scores), 20.0)
    for _ in range(20):
        shift = (low + high) / 2
        over = 100 * chance(logits + shift).mean(axis=(0, 1)) > scores
        low, high = np.where(over, low, shift), np.where(over, shift, high)
    return logits + shift


def window(rng, logits, shock=0.0):
    """`shock` is the deviation of a shift that all of one assistant's answers share, for each brand."""
    named = rng.random_sample(logits.shape) < chance(logits + rng.normal(0, shock, (1, 3, 25)))
    return trends.WindowAnswers(
        [
            Named(*cell, tuple([slug for slug, hit in zip(BRANDS, row, strict=True) if hit]))
            for cell, row in zip(CELLS, named.reshape(len(CELLS), -1).tolist(), strict=True)
        ]
    )


def detection(start, end, *, per_side, trials, shock=0.0):
    """The first brand goes from `start` to `end` between two periods, and no other brand changes."""
    rng = np.random.RandomState(2026)
    found = flagged = covered = 0
    detectable = []
    for _ in range(trials):
        logits = leanings(rng)
        periods = [with_scores(logits, np.array([score, *OTHER_SCORES])) for score in (start, end)]
        before, after = ([window(rng, period, shock) for _ in range(per_side)] for period in periods)
        comparison = trends.Comparison(before, after, BRANDS)
        first, *others = comparison.differences().values()
        found += first.change == "up"
        flagged += sum(other.change != "noise" for other in others)
        covered += first.interval[0] <= end - start <= first.interval[1]
        covered += sum(other.interval[0] <= 0 <= other.interval[1] for other in others)
        detectable.append(comparison.detectable_gain())
    return Rates(found / trials, flagged / (24 * trials), covered / (25 * trials), np.median(detectable))


def flagged_in_a_year(*, trials, shock=0.0):
    """The share of unchanged brands flagged at least once in 52 windows, by each test and by any of them."""
    rng = np.random.RandomState(2026)
    counts = dict.fromkeys(("change", "trend", "long_trend", "any"), 0)
    for _ in range(trials):
        logits = with_scores(leanings(rng), np.array([10, *OTHER_SCORES]))
        history = [window(rng, logits, shock) for _ in range(25 + 52)]
        ever = set()
        for name, per_side in (("change", 1), ("trend", 4), ("long_trend", 13)):
            flagged = set()
            for end in range(26, len(history) + 1):
                differences = trends.latest(history[:end], per_side, BRANDS).differences()
                flagged |= {slug for slug, difference in differences.items() if difference.change != "noise"}
            counts[name] += len(flagged)
            ever |= flagged
        counts["any"] += len(ever)
    return {name: count / (25 * trials) for name, count in counts.items()}


def score_intervals(score, *, trials, method=noise.METHOD_VERSION):
    """Intervals from windows whose 30 questions are drawn from 2,000 on which the brand has this true score."""
    rng = np.random.RandomState(2026)
    population = chance(with_scores(leanings(rng, 2000, 1), np.array([score])))[:, :, 0]
    for _ in range(trials):
        named = rng.random_sample((QUESTIONS, 3)) < population[rng.randint(2000, size=QUESTIONS)]
        if method > 1:
            yield noise.score_interval(named.sum(axis=1).tolist(), [3] * QUESTIONS)
        else:
            answers = [Named(*cell, ("x",) * int(hit)) for cell, hit in zip(CELLS, named.flat, strict=True)]
            yield noise.intervals(answers, ["x"], method)["x"].score


def coverage(score, **options):
    return np.mean([low <= score <= high for low, high in score_intervals(score, **options)])
