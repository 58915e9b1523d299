"""The overlap between answers to different questions. There are too many pairs to list, so sums are used."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from stability.analysis.bootstrap import Bootstrap, Estimate, estimate, weighted_sums
from stability.analysis.frames import Floats, Frames, Ints
from stability.analysis.records import Observed

MARKET = ["assistant", "industry", "day", "roster"]


def baselines(frames: Frames, bootstrap: Bootstrap, measure: str) -> dict[int, Estimate | None]:
    """Return each assistant's repeat rate between different questions of one industry on one day."""
    counted, markets = frames.answers_of(measure), frames.groups(MARKET, measure)
    answer, brand = frames.places_of(measure)
    all_asked = frames.answers["question"].to_numpy()
    assistant, asked = frames.answers["assistant"].to_numpy()[counted], all_asked[counted]
    answer_market, place_market, question = markets[counted], markets[answer], all_asked[answer]
    weights = bootstrap.weights.astype(np.float32)  # half the memory to read, and exact for such counts
    squares = bootstrap.weights**2

    found = {}
    for code in np.unique(assistant):
        numerator, denominator = np.zeros((2, weights.shape[1]))
        # A question drawn twice must not be paired with itself, so those pairs are taken out again.
        self_numerator, self_denominator = np.zeros((2, bootstrap.questions))
        for market in np.unique(answer_market[assistant == code]):
            in_market = place_market == market
            runs = np.bincount(asked[answer_market == market], minlength=bootstrap.questions)
            sizes = np.bincount(question[in_market], minlength=bootstrap.questions)
            present = np.flatnonzero(runs)
            denominator += np.prod(
                weighted_sums(np.array([runs[present], sizes[present]]), weights[present]), axis=0
            )
            self_denominator += runs * sizes
            shared, with_itself = _shared(question[in_market], brand[in_market], weights)
            numerator += shared
            self_numerator += with_itself
        questions = len(np.unique(asked[assistant == code]))
        numerator, denominator = (
            numerator - weighted_sums(self_numerator, squares),
            denominator - weighted_sums(self_denominator, squares),
        )
        found[int(code)] = estimate(numerator, denominator, questions)
    return found


def _shared(question: Ints, brand: Ints, weights: NDArray[np.float32]) -> tuple[Floats, Floats]:
    """Return Σ (a brand's weighted count)² per draw, and the part that pairs each question with itself."""
    keys, times = np.unique(brand * len(weights) + question, return_counts=True)
    brand, question = np.divmod(keys, len(weights))
    _, starts, question_counts = np.unique(brand, return_index=True, return_counts=True)
    total = np.zeros(weights.shape[1])
    for start, count in zip(starts[question_counts > 1], question_counts[question_counts > 1], strict=True):
        rows = slice(start, start + count)
        total += weighted_sums(times[rows], weights[question[rows]]) ** 2
    is_shared = np.repeat(question_counts > 1, question_counts)
    return total, np.bincount(question[is_shared], times[is_shared] ** 2, len(weights)).astype(float)


def industry_overlap(answers: Sequence[Observed], elsewhere: Sequence[Observed]) -> float | None:
    """Return the repeat rate of names between `answers` and the same assistant's in other industries."""
    own, everyone = _tallies(answers), _tallies([*answers, *elsewhere])
    numerator = denominator = 0
    for (assistant, industry), (count, brands) in own.items():
        for (other_assistant, other_industry), (other_count, other_brands) in everyone.items():
            if other_assistant == assistant and other_industry != industry:
                numerator += 2 * sum(times * other_brands[brand] for brand, times in brands.items())
                denominator += brands.total() * other_count + other_brands.total() * count
    return numerator / denominator if denominator else None


def _tallies(answers: Sequence[Observed]) -> dict[tuple[str, str], tuple[int, Counter[str]]]:
    groups = defaultdict(list)
    for answer in answers:
        groups[answer.assistant, answer.industry].append(answer)
    return {
        key: (len(group), Counter(place.brand for answer in group for place in answer.places))
        for key, group in groups.items()
    }
