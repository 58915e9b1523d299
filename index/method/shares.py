"""A share that is counted question by question, kept as the sums that its interval needs."""

from collections.abc import Iterable
from typing import NamedTuple

from index.method.noise import wilson_interval
from index.method.tally import one_decimal


class Sums(NamedTuple):
    """`part` out of `total`. The sums of different questions add up, so industries can be pooled."""

    questions: int
    part: int
    total: int
    part_squares: int
    products: int
    total_squares: int

    @property
    def percent(self) -> float:
        return one_decimal(100 * self.part, self.total)

    @property
    def interval(self) -> tuple[float, float]:
        """The 90% interval, worked out as a score's is."""
        share = self.part / self.total
        spread = self.part_squares - 2 * share * self.products + share**2 * self.total_squares
        return wilson_interval(self.part, self.total, self.questions, spread, self.total_squares)


def sums_of(questions: Iterable[tuple[int, int]]) -> Sums:
    """Takes each question's part and total."""
    return added(
        Sums(1, part, total, part * part, part * total, total * total) for part, total in questions if total
    )


def added(sums: Iterable[Sums]) -> Sums:
    return Sums(*map(sum, zip((0,) * len(Sums._fields), *sums, strict=True)))
