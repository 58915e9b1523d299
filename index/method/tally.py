"""From mentions to figures. Plain counting, with no weights."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from index.method.names import fold


@dataclass(frozen=True)
class Named:
    """The brands that one answer names, as slugs in order of first appearance."""

    question: str
    assistant: str
    brands: tuple[str, ...]


@dataclass(frozen=True)
class Figures:
    mentions: int
    score: float | None  # None without answers, and for a brand that is not scored
    rank: int | None
    average_position: float | None
    questions_hit: int


def round_half_up(value: Fraction | float, places: int = 0) -> float:
    """Rounds a figure for display, with halves going away from zero. `round` would take 6.25 to 6.2.

    Pass a Fraction where the counts are known. A float is read to nine places, so 100 * 0.285 is 28.5.
    """
    exact = Fraction(f"{value:.9f}") if isinstance(value, float) else value
    scale: int = 10**places
    units = (2 * abs(exact.numerator) * scale + exact.denominator) // (2 * exact.denominator)
    return (-units if exact < 0 else units) / scale


def one_decimal(numerator: int, denominator: int) -> float:
    """Returns a ratio of counts as the index publishes it."""
    return round_half_up(Fraction(numerator, denominator), 1)


def tally(answers: Sequence[Named], names: Mapping[str, str], scored: Collection[str]) -> dict[str, Figures]:
    """The figures of every brand in `names` (slug to name), in the order of the published table."""
    places: dict[str, list[int]] = defaultdict(list)
    questions: dict[str, set[str]] = defaultdict(set)
    for answer in answers:
        for position, slug in enumerate(answer.brands, 1):
            places[slug].append(position)
            questions[slug].add(answer.question)

    def listing_order(slug: str) -> tuple[bool, int, int, str, str]:
        # Tied brands have as many mentions, so their sums of places compare as their exact averages do.
        return slug not in scored, -len(places[slug]), sum(places[slug]), fold(names[slug]), slug

    figures = {}
    ranks: dict[int, int] = {}
    for row, slug in enumerate(sorted(names, key=listing_order), 1):
        mentions = len(places[slug])
        figures[slug] = Figures(
            mentions=mentions,
            score=one_decimal(100 * mentions, len(answers)) if answers and slug in scored else None,
            rank=ranks.setdefault(mentions, row) if mentions and slug in scored else None,
            average_position=one_decimal(sum(places[slug]), mentions) if mentions else None,
            questions_hit=len(questions[slug]),
        )
    return figures


def best_rank(ranks: Mapping[str, int | None], slugs: Iterable[str]) -> int | None:
    """Where a brand's movement starts: the better of its own rank and those of brands merged into it."""
    return min((rank for slug in slugs if (rank := ranks.get(slug))), default=None)
