"""Gives each finding its sentence, its chart's bars and its data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.conf import settings

from index.findings.storing import counts_of, latest_windows
from index.method.shares import Sums, added
from index.text.phrases import count_of, listed, percent_of
from shortlist.site.findings import figures
from shortlist.site.findings.figures import Share
from shortlist.site.links import window_url
from shortlist.site.weekly.weeks import Week

SITES_SHOWN = 10
INTERVAL = ("interval_low", "interval_high")
FEW_MENTIONS = 20  # below this, a share is too shaky to name as the highest or lowest


class Bar(NamedTuple):
    label: str
    detail: str
    percent: float
    interval: tuple[float, float]
    url: str  # of the evidence
    is_shaky: bool = False


@dataclass(frozen=True)
class Finding:
    title: str
    sentence: str
    note: str
    headings: tuple[str, str]  # of the bars' labels and lengths
    bars: list[Bar]
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]


class Findings:
    """The findings now, or at the end of a week. Simulated windows count only where there is no real one."""

    def __init__(self, week: Week | None = None, *, every_site: bool = False) -> None:
        latest = latest_windows(week.end if week else None)
        real = [window for window in latest if not window.simulated]
        self.pools = counts_of(real or latest)
        self.left_out = [window for window in latest if window not in self.pools]
        self.simulated = settings.SIMULATED or bool(latest and not real)
        self.site_limit = None if every_site else SITES_SHOWN


def _pooled(shares: list[Share]) -> str:
    sums = added(share.sums for share in shares)
    return percent_of(sums.part, sums.total)


def _interval(sums: Sums) -> str:
    return "90% interval: {}% to {}%".format(*sums.interval)


def _range(shares: list[Share]) -> str:
    """Names the industries at both ends, with any that tie."""
    scope = (
        "That"
        if all(share.sums.total >= FEW_MENTIONS for share in shares)
        else "With enough mentions to judge, that"
    )
    shares = [share for share in shares if share.sums.total >= FEW_MENTIONS]
    if not shares or shares[0].sums.percent == shares[-1].sums.percent:
        return ""
    ends = []
    for end in (shares[-1], shares[0]):
        names = [share.window.industry.name for share in shares if share.sums.percent == end.sums.percent]
        ends.append(f"{end.sums.percent}% in {listed(names, most=3)}")
    return f" {scope} ranges from {' to '.join(ends)}."


def _by_industry(
    shares: list[Share], *, title: str, sentence: str, note: str, heading: str, route: str, columns: list[str]
) -> Finding:
    """`sentence` has no period if there are shares. `columns` names a share's part and total in the data."""
    if shares:
        sentence += f" ({_interval(added(share.sums for share in shares))}).{_range(shares)}"
    return Finding(
        title=title,
        sentence=sentence,
        note=note,
        headings=("Industry", heading),
        bars=[
            Bar(
                share.window.industry.name,
                share.detail,
                share.sums.percent,
                share.sums.interval,
                window_url(route, share.window),
                is_shaky=share.sums.total < FEW_MENTIONS,
            )
            for share in shares
        ],
        columns=[
            "industry",
            "window",
            "date",
            *columns,
            "percent",
            "simulated",
            *INTERVAL,
            "windows",
            "first_window",
        ],
        rows=[
            [
                *(share.window.industry.slug, share.window.key, share.window.date),
                *(share.sums.part, share.sums.total, share.sums.percent, share.window.simulated),
                *(*share.sums.interval, share.pool["windows"], share.pool["first_window"]),
            ]
            for share in shares
        ],
    )


def concentration(findings: Findings) -> Finding:
    shares = figures.shares_of("concentration", findings.pools)
    return _by_industry(
        shares,
        title="How much the top brands take",
        sentence=f"An industry’s three most named brands take {_pooled(shares)} of its mentions, on average"
        if shares
        else "No answer names a brand that we track.",
        note="It counts every brand that we track, on Shopify or not, so the share runs higher where we track"
        " fewer. The average is weighted by mentions.",
        heading="Top three’s share, %",
        route="ranking",
        columns=["top_three_mentions", "mentions"],
    )


def disagreement(findings: Findings) -> Finding:
    shares = figures.shares_of("disagreement", findings.pools)
    return _by_industry(
        shares,
        title="Where the assistants disagree",
        sentence=f"When one assistant names a brand, another that got the same question leaves it out"
        f" {_pooled(shares)} of the time"
        if shares
        else "This needs two assistants’ answers to the same question, with a brand in one of them.",
        note="Some of this is chance: one assistant, asked twice, also changes its list. Under each industry is"
        " the brand with the widest gap, and how many answers named it.",
        heading="Left out, %",
        route="questions",
        columns=["unshared_mentions", "paired_mentions"],
    )


def shopify_share(findings: Findings) -> Finding:
    shares = figures.shares_of("shopify-share", findings.pools)
    return _by_industry(
        shares,
        title="Shopify stores’ share",
        sentence=f"Shopify stores get {_pooled(shares)} of all mentions of the brands that we track"
        if shares
        else "We cannot say, because no answer names a brand in an industry whose stores we check.",
        note="This is not market share. Brands that we do not track are not counted, and we look hardest for"
        " Shopify stores. Industries without a store check are left out.",
        heading="Share of mentions, %",
        route="ranking",
        columns=["shopify_mentions", "mentions"],
    )


def own_store(findings: Findings) -> Finding:
    shares = figures.shares_of("own-store", findings.pools)
    return _by_industry(
        shares,
        title="Where product cards lead",
        sentence=f"When an app shows a brand’s product on a card, it leads to the brand’s own store"
        f" {_pooled(shares)} of the time"
        if shares
        else "No answer that we may show has a product card for a brand that we track.",
        note="It counts the cards with a known seller, for the brands that we track. Ads are left out.",
        heading="To the brand’s store, %",
        route="products",
        columns=["own_store_cards", "cards"],
    )


def _most_cited(sites: list[figures.CitedSite]) -> str:
    first = sites[0].sums
    top = [site.domain for site in sites if site.sums.part == first.part]
    share = f"{first.part:,} of {count_of(first.total, 'answer')}"
    if len(top) > 1:
        others = ", among others" * (len(top) >= SITES_SHOWN)
        names = ", ".join(top[:3]) + others if others else listed(top, most=3)
        return f"The most cited sites are {names}, each in {share}."
    sentence = f"The most cited site is {top[0]}, in {share} ({_interval(first)})."
    if sites[1:] and sites[1].sums.interval[1] >= first.interval[0]:
        sentence += f" The interval of {sites[1].domain} overlaps with that, so the order is not certain."
    return sentence


def cited_sites(findings: Findings) -> Finding:
    sites, site_count = figures.most_cited(findings.pools, findings.site_limit)
    as_of = max((window.date for window in findings.pools), default=None)
    bars, rows = [], []
    for domain, sums, industries, most_in in sites[:SITES_SHOWN]:
        name = most_in.industry.name
        detail = f"{industries} industries, such as {name}" if industries > 1 else f"Only in {name}"
        bars.append(Bar(domain, detail, sums.percent, sums.interval, window_url("sources", most_in)))
    for domain, sums, industries, most_in in sites:
        rows.append(
            [
                domain,
                as_of,
                sums.part,
                sums.total,
                sums.percent,
                industries,
                most_in.simulated,
                *sums.interval,
            ]
        )
    return Finding(
        title="The sites that assistants cite",
        sentence=_most_cited(sites) if sites else "No answer that we may show cites a site.",
        note="An answer counts once for each site. Answers whose text we may not show are left out."
        + f" The data has all {site_count:,} sites." * (site_count > SITES_SHOWN),
        headings=("Site", "Answers that cite it, %"),
        bars=bars,
        columns=[
            *("site", "date", "citing_answers", "public_answers", "percent", "industries", "simulated"),
            *INTERVAL,
        ],
        rows=rows,
    )


FINDINGS: dict[str, Callable[[Findings], Finding]] = {
    "concentration": concentration,
    "disagreement": disagreement,
    "cited-sites": cited_sites,
    "shopify-share": shopify_share,
    "own-store": own_store,
}
