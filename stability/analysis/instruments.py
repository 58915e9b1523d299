"""Measures how often a classifier repeats its labels, and sets the targets for that and for the matcher."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeVar

from index.method.noise import SEED
from stability.analysis.records import SHORTLIST, TOP_CHOICE
from stability.analysis.report_types import AnswerRetest, LabelRetest

LEAST_AGREEMENT, LEAST_PRECISION, LEAST_RECALL = 0.90, 0.95, 0.90
T = TypeVar("T")


def seeded_order(items: Iterable[T], seed: object = SEED) -> list[T]:
    """Shuffle the items. Adding items leaves the others in the same order, on any machine."""
    return sorted(items, key=lambda item: hashlib.sha256(repr((seed, item)).encode()).digest())


def retest(pairs: Sequence[tuple[str, str]]) -> LabelRetest | None:
    """Return the agreement and Cohen's kappa of first and second labels. A single label has no kappa."""
    if not pairs:
        return None
    agreement = sum(first == second for first, second in pairs) / len(pairs)
    firsts, seconds = (Counter(labels) for labels in zip(*pairs, strict=True))
    chance = sum(times * seconds[label] for label, times in firsts.items()) / len(pairs) ** 2
    return {
        "items": len(pairs),
        "agreement": round(agreement, 6),
        "kappa": round((agreement - chance) / (1 - chance), 6) if chance < 1 else None,
        "passes": agreement >= LEAST_AGREEMENT,
    }


def answer_retest(answers: Sequence[Sequence[tuple[str, str]]]) -> AnswerRetest | None:
    """Return how often a shortlist and a top choice came back the same, given each mention's two labels."""
    if not answers:
        return None

    def share_unchanged(wanted: tuple[str, ...]) -> float:
        unchanged = 0
        for mentions in answers:
            unchanged += all((first in wanted) == (second in wanted) for first, second in mentions)
        return round(unchanged / len(answers), 6)

    return {
        "items": len(answers),
        "same_shortlist": share_unchanged(SHORTLIST),
        "same_top_choice": share_unchanged((TOP_CHOICE,)),
    }
