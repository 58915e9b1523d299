"""Adds up the industries' pooled counts."""

from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from index.findings.counting import Counts
from index.method.shares import Sums, added
from index.models import Window


class Share(NamedTuple):
    """One industry's share. Its total is never zero."""

    window: Window  # the newest in the pool
    pool: Counts
    sums: Sums
    detail: str


class CitedSite(NamedTuple):
    domain: str
    sums: Sums
    industries: int
    most_in: Window


def shares_of(name: str, pools: Mapping[Window, Counts]) -> list[Share]:
    """Returns a finding's share in each industry that has one, largest first."""
    shares = [
        Share(window, pool, Sums(*pool["shares"][name]["sums"]), pool["shares"][name]["detail"])
        for window, pool in pools.items()
    ]
    counted = [share for share in shares if share.sums.total]
    return sorted(counted, key=lambda share: -Fraction(share.sums.part, share.sums.total))


def most_cited(pools: Mapping[Window, Counts], limit: int | None) -> tuple[list[CitedSite], int]:
    """Returns the sites that public answers cite, most cited first, and how many there are without the limit."""
    public = added(Sums(*pool["public_answers"]) for pool in pools.values())
    answers: dict[str, int] = defaultdict(int)
    cited_in = defaultdict(list)
    for window, pool in pools.items():
        for domain, (count, _, _) in pool["sites"].items():
            answers[domain] += count
            cited_in[domain].append(window)
    sites = []
    for domain in sorted(answers, key=lambda domain: (-answers[domain], domain))[:limit]:
        own = {window: pools[window]["sites"][domain] for window in cited_in[domain]}
        part, squares, products = map(sum, zip(*own.values(), strict=True))
        sums = public._replace(part=part, part_squares=squares, products=products)
        sites.append(CitedSite(domain, sums, len(own), max(own, key=lambda window: own[window][0])))
    return sites, len(answers)
