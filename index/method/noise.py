"""How far a figure could move by chance, and whether a change is more than that."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from index.method.tally import Named, one_decimal, round_half_up

# Any change that can alter a figure needs a new version. Published windows are verified under theirs.
# Version 2 added trends, Wilson score intervals and like-for-like changes.
METHOD_VERSION = 2

DRAWS = 2000
SEED = 1
TAIL = DRAWS // 20  # draws left out at each end of a 90% interval
Z = 1.6448536269514722  # standard errors on each side of a 90% interval
FALSE_DISCOVERY_RATE = Fraction(1, 10)
PRIOR_MENTIONS = 2  # how many mentions the default design effect is worth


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


def intervals(
    answers: Sequence[Named], scored: Sequence[str], method: int = METHOD_VERSION
) -> dict[str, Intervals]:
    """Returns 90% intervals for each scored brand's score and rank, with the question as the unit."""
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
    drawn = dict(zip((slug for slug in scored if named[columns[slug]]), mentions.T, strict=True))
    found = {}
    for slug, column in columns.items():
        own = drawn.get(slug)
        if method > 1:
            score = score_interval(hits[:, column].tolist(), asked.tolist())
        else:
            score = (0.0, 0.0) if own is None else _bootstrap_scores(own, totals)
        found[slug] = Intervals(score, None if own is None else _bootstrap_ranks(own, mentions))
    return found


def score_interval(hits: Sequence[int], asked: Sequence[int]) -> tuple[float, float]:
    """Returns Wilson's interval for a score, given each question's mentions and answers.

    Assistants tend to agree on a question, so its answers are worth fewer independent ones. The design effect says
    how many times fewer. A few mentions cannot show it, so it is pulled toward the middle of its range.
    """
    share = sum(hits) / sum(asked)
    spread = math.fsum((hit - share * count) ** 2 for hit, count in zip(hits, asked, strict=True))
    return wilson_interval(sum(hits), sum(asked), len(asked), spread, sum(count * count for count in asked))


def wilson_interval(
    hits: int, answers: int, questions: int, spread: float, squares: int
) -> tuple[float, float]:
    """`spread` sums each question's squared distance from its expected hits, and `squares` its answers squared."""
    share = hits / answers
    largest_effect = squares / answers
    observed = spread * questions / max(1, questions - 1) + PRIOR_MENTIONS * (1 + largest_effect) / 2
    independent = answers * share * (1 - share) + PRIOR_MENTIONS
    size = answers / min(max(observed / independent, 1), largest_effect)

    middle = (share * size + Z**2 / 2) / (size + Z**2)
    margin = Z * math.sqrt(size * share * (1 - share) + Z**2 / 4) / (size + Z**2)
    return round_half_up(100 * (middle - margin), 1), round_half_up(100 * (middle + margin), 1)


def _bootstrap_scores(own: NDArray[np.int64], totals: NDArray[np.int64]) -> tuple[float, float]:
    """Method 1's score interval, which is too narrow for a rarely named brand."""
    by_score = np.argsort(own / totals, kind="stable")
    low, high = (one_decimal(100 * int(own[i]), int(totals[i])) for i in by_score[[TAIL, -TAIL - 1]])
    return low, high


def _bootstrap_ranks(own: NDArray[np.int64], mentions: NDArray[np.int64]) -> tuple[int, int]:
    ranks = np.sort(1 + (mentions > own[:, None]).sum(axis=1))
    return int(ranks[TAIL]), int(ranks[-TAIL - 1])


def sign_flip_p(differences: Iterable[int]) -> Fraction:
    """Returns the exact share of all ways to flip the signs whose sum is at least as far from zero."""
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


def discoveries(p_values: Mapping[str, Fraction | float]) -> set[str]:
    """Returns the keys that stay significant under the Benjamini–Hochberg correction."""
    ordered = sorted(p_values, key=p_values.__getitem__)
    passing = (
        k for k, slug in enumerate(ordered, 1) if p_values[slug] * len(ordered) <= FALSE_DISCOVERY_RATE * k
    )
    return set(ordered[: max(passing, default=0)])


def named_brands(answers: Iterable[Named]) -> set[str]:
    return {slug for answer in answers for slug in answer.brands}


def changes(before: Sequence[Named], now: Sequence[Named], comparable: Sequence[str]) -> dict[str, str]:
    """Method 1's `change` for each comparable brand. Later methods use index.method.trends."""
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
