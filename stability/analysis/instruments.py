"""Checks of the instruments: a classifier against itself, and the matcher against people."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from index.method.noise import SEED

LEAST_AGREEMENT, LEAST_PRECISION, LEAST_RECALL = 0.90, 0.95, 0.90
T = TypeVar("T")


def seeded_order(items: Iterable[T], seed: object = SEED) -> list[T]:
    """Shuffled. Adding items leaves the others in the same order, on any machine."""
    return sorted(items, key=lambda item: hashlib.sha256(repr((seed, item)).encode()).digest())


def retest(pairs: Sequence[tuple[str, str]]) -> dict[str, Any] | None:
    """Agreement and Cohen's kappa between first and second labels. Kappa is undefined with one label in all."""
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
