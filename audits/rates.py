"""Shares of runs, and differences between them. Runs that share a request are not independent."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from math import sqrt
from statistics import NormalDist

from index.method.noise import sign_flip_p

Z = NormalDist().inv_cdf(0.95)  # for the middle 90%, as in the index
SMALL_BELOW = 10  # requests
# With fewer requests, not even a change in every one of them passes the sign-flip test at 10%.
FEWEST_TO_COMPARE = 5
LEVEL = Fraction(1, 10)


@dataclass(frozen=True)
class Rate:
    count: int
    runs: int
    requests: int
    rate: float | None  # None without runs, as are the ends of its interval
    low: float | None
    high: float | None
    small: bool


def rate_of(outcomes: Iterable[tuple[int, bool]]) -> Rate:
    """From each run's request and outcome.

    The interval is Wilson's, with each request worth one observation however many runs it had. That is
    the worst case, of agents that always agree; unlike a bootstrap, it does not shrink to nothing at 0 of n.
    """
    outcomes = list(outcomes)
    count, runs, sizes = sum(hit for _, hit in outcomes), len(outcomes), Counter(key for key, _ in outcomes)
    if not runs:
        return Rate(0, 0, 0, None, None, None, small=True)
    share, worth = count / runs, runs**2 / sum(size**2 for size in sizes.values())
    center = share + Z**2 / (2 * worth)
    spread = Z * sqrt(share * (1 - share) / worth + Z**2 / (4 * worth**2))
    low, high = (abs(round((center + side * spread) / (1 + Z**2 / worth), 4)) for side in (-1, 1))
    return Rate(count, runs, len(sizes), share, low, high, small=len(sizes) < SMALL_BELOW)


@dataclass(frozen=True)
class Paired:
    first: Rate
    second: Rate
    p: Fraction

    @property
    def enough(self) -> bool:
        return self.first.requests >= FEWEST_TO_COMPARE

    @property
    def rose(self) -> bool:
        return self.second.count > self.first.count


def paired(pairs: Iterable[tuple[int, bool, bool]]) -> Paired:
    """From each pair's request and its two outcomes. Gains and losses are summed by request."""
    pairs = list(pairs)
    gains: Counter[int] = Counter()
    for request, first, second in pairs:
        gains[request] += second - first
    return Paired(
        rate_of((request, first) for request, first, _ in pairs),
        rate_of((request, second) for request, _, second in pairs),
        sign_flip_p(gains.values()),
    )
