"""How far a figure could move by chance, and whether a change is more than that."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from index.method.tally import Named, one_decimal

DRAWS = 2000
SEED = 1
TAIL = DRAWS // 20  # draws left out at each end of a 90% interval
FALSE_DISCOVERY_RATE = Fraction(1, 10)


@dataclass(frozen=True)
class Intervals:
    score: tuple[float, float]
    rank: tuple[int, int] | None  # None for a brand with no mention


def draw_questions(count: int, draws: int = DRAWS, seed: int = SEED) -> NDArray[np.int64]:
    """How many times each question (a column) comes up in each draw with replacement (a row)."""
    # NumPy promises that RandomState's stream never changes, so old windows can be recomputed.
    picks = np.random.RandomState(seed).randint(count, size=(draws, count), dtype=np.int64)
    picks += np.arange(draws)[:, None] * count
    return np.bincount(picks.ravel(), minlength=draws * count).reshape(draws, count).astype(np.int64)


def intervals(answers: Sequence[Named], scored: Sequence[str]) -> dict[str, Intervals]:
    """The middle 90% of each scored brand's score and rank, over draws of the answered questions."""
    rows = {question: row for row, question in enumerate(sorted({answer.question for answer in answers}))}
    columns = {slug: column for column, slug in enumerate(scored)}
    asked = np.zeros(len(rows), dtype=np.int64)
    hits = np.zeros((len(rows), len(columns)), dtype=np.int64)
    for answer in answers:
        asked[rows[answer.question]] += 1
        hits[rows[answer.question], [columns[slug] for slug in answer.brands if slug in columns]] += 1

    draws = draw_questions(len(rows))
    named = hits.sum(axis=0) > 0
    totals, mentions = draws @ asked, draws @ hits[:, named]
    found = dict.fromkeys(scored, Intervals((0.0, 0.0), None))
    for column, slug in enumerate(slug for slug in scored if named[columns[slug]]):
        own = mentions[:, column]
        by_score = np.argsort(own / totals, kind="stable")
        low, high = (one_decimal(100 * int(own[i]), int(totals[i])) for i in by_score[[TAIL, -TAIL - 1]])
        ranks = np.sort(1 + (mentions > own[:, None]).sum(axis=1))
        found[slug] = Intervals((low, high), (int(ranks[TAIL]), int(ranks[-TAIL - 1])))
    return found


def sign_flip_p(differences: Iterable[int]) -> Fraction:
    """Exactly, the share of all ways to flip the signs whose sum is at least as far from zero."""
    moved = [difference for difference in differences if difference]
    ways = Counter({0: 1})
    for difference in moved:
        following: Counter[int] = Counter()
        for total, count in ways.items():
            following[total + difference] += count
            following[total - difference] += count
        ways = following
    seen = abs(sum(moved))
    return Fraction(sum(count for total, count in ways.items() if abs(total) >= seen), 2 ** len(moved))


def discoveries(p_values: Mapping[str, Fraction]) -> set[str]:
    """Benjamini–Hochberg."""
    ordered = sorted(p_values, key=p_values.__getitem__)
    passing = (
        k for k, slug in enumerate(ordered, 1) if p_values[slug] * len(ordered) <= FALSE_DISCOVERY_RATE * k
    )
    return set(ordered[: max(passing, default=0)])


def changes(before: Sequence[Named], now: Sequence[Named], comparable: Sequence[str]) -> dict[str, str]:
    """ "up", "down" or "noise" for each comparable brand; nothing if the windows share no ask."""
    earlier = {(answer.question, answer.assistant): answer for answer in before}
    pairs = [
        (earlier[ask], answer) for answer in now if (ask := (answer.question, answer.assistant)) in earlier
    ]
    if not pairs:
        return {}
    gains: dict[str, Counter[str]] = defaultdict(Counter)
    for old, new in pairs:
        for slug in new.brands:
            gains[slug][new.question] += 1
        for slug in old.brands:
            gains[slug][old.question] -= 1
    real = discoveries({slug: sign_flip_p(gains[slug].values()) for slug in comparable})
    return {
        slug: "noise" if slug not in real else "up" if gains[slug].total() > 0 else "down"
        for slug in comparable
    }
