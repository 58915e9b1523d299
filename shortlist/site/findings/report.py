"""Gives each finding its sentence, its chart's bars and its data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.conf import settings

from index.method.tally import one_decimal
from index.models import Result, Window
from index.text.phrases import count_of, listed, percent_of
from shortlist.site.findings import figures
from shortlist.site.findings.figures import Share
from shortlist.site.links import window_url

SITES_SHOWN = 10
FEW_MENTIONS = 20  # below this, a share is too shaky to name as the highest or lowest


class Bar(NamedTuple):
    label: str
    detail: str
    percent: float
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
    """The findings of the latest windows. Simulated ones count only where there is no real one."""

    def __init__(self) -> None:
        current = list(Window.objects.current().select_related("industry").order_by("industry__slug"))
        real = [window for window in current if not window.simulated]
        self.windows = real or current
        self.left_out = [window for window in current if window not in self.windows]
        self.simulated = settings.SIMULATED or bool(current and not real)

    @cached_property
    def results(self) -> dict[Window, list[Result]]:
        return figures.results_of(self.windows)


def _pooled(shares: list[Share]) -> str:
    return percent_of(sum(share.count for share in shares), sum(share.total for share in shares))


def _range(shares: list[Share]) -> str:
    """Names the industries at both ends, with any that tie."""
    scope = (
        "That"
        if all(share.total >= FEW_MENTIONS for share in shares)
        else "With enough mentions to judge, that"
    )
    shares = [share for share in shares if share.total >= FEW_MENTIONS]
    if not shares or shares[0].percent == shares[-1].percent:
        return ""
    ends = []
    for end in (shares[-1], shares[0]):
        names = [share.window.industry.name for share in shares if share.percent == end.percent]
        ends.append(f"{end.percent}% in {listed(names, most=3)}")
    return f" {scope} ranges from {' to '.join(ends)}."


def _by_industry(
    shares: list[Share], *, title: str, sentence: str, note: str, heading: str, route: str, columns: list[str]
) -> Finding:
    """`columns` names a share's count and total in the data."""
    return Finding(
        title=title,
        sentence=sentence + _range(shares),
        note=note,
        headings=("Industry", heading),
        bars=[
            Bar(
                share.window.industry.name,
                share.detail,
                share.percent,
                window_url(route, share.window),
                is_shaky=share.total < FEW_MENTIONS,
            )
            for share in shares
        ],
        columns=["industry", "window", "date", *columns, "percent", "simulated"],
        rows=[
            [
                *(share.window.industry.slug, share.window.key, share.window.date),
                *(share.count, share.total, share.percent, share.window.simulated),
            ]
            for share in shares
        ],
    )


def concentration(findings: Findings) -> Finding:
    shares = figures.concentration(findings.results)
    return _by_industry(
        shares,
        title="How much the top brands take",
        sentence=f"An industry’s three most named brands take {_pooled(shares)} of its mentions, on average."
        if shares
        else "No answer names a brand that we track.",
        note="It counts every brand that we track, on Shopify or not, so the share runs higher where we track"
        " fewer. The average is weighted by mentions.",
        heading="Top three’s share, %",
        route="ranking",
        columns=["top_three_mentions", "mentions"],
    )


def disagreement(findings: Findings) -> Finding:
    shares = figures.disagreement(findings.results)
    return _by_industry(
        shares,
        title="Where the assistants disagree",
        sentence=f"When one assistant names a brand, another that got the same question leaves it out"
        f" {_pooled(shares)} of the time."
        if shares
        else "This needs two assistants’ answers to the same question, with a brand in one of them.",
        note="Some of this is chance: one assistant, asked twice, also changes its list. Under each industry is"
        " the brand with the widest gap, and how many answers named it.",
        heading="Left out, %",
        route="questions",
        columns=["unshared_mentions", "paired_mentions"],
    )


def shopify_share(findings: Findings) -> Finding:
    shares = figures.shopify_share(findings.results)
    return _by_industry(
        shares,
        title="Shopify stores’ share",
        sentence=f"Shopify stores get {_pooled(shares)} of all mentions of the brands that we track."
        if shares
        else "We cannot say, because no answer names a brand in an industry whose stores we check.",
        note="This is not market share. Brands that we do not track are not counted, and we look hardest for"
        " Shopify stores. Industries without a store check are left out.",
        heading="Share of mentions, %",
        route="ranking",
        columns=["shopify_mentions", "mentions"],
    )


def own_store(findings: Findings) -> Finding:
    shares = figures.own_store_cards(findings.windows)
    return _by_industry(
        shares,
        title="Where product cards lead",
        sentence=f"When an app shows a brand’s product on a card, it leads to the brand’s own store"
        f" {_pooled(shares)} of the time."
        if shares
        else "No answer that we may show has a product card for a brand that we track.",
        note="It counts the cards with a known seller, for the brands that we track. Ads are left out.",
        heading="To the brand’s store, %",
        route="products",
        columns=["own_store_cards", "cards"],
    )


def cited_sites(findings: Findings) -> Finding:
    sites, answers = figures.most_cited(findings.windows)
    sentence = "No answer that we may show cites a site."
    if sites:
        top = [site.domain for site in sites if site.answers == sites[0].answers]
        share = f"{sites[0].answers:,} of {count_of(answers, 'answer')}"
        sentence = (
            f"The most cited site is {top[0]}, in {share}."
            if len(top) == 1
            else f"The most cited sites are {listed(top, most=3)}, each in {share}."
        )
    as_of = max((window.date for window in findings.windows), default=None)
    bars, rows = [], []
    for domain, count, industries, most_in in sites:
        percent = one_decimal(100 * count, answers)
        name = most_in.industry.name
        detail = f"{industries} industries, such as {name}" if industries > 1 else f"Only in {name}"
        bars.append(Bar(domain, detail, percent, window_url("sources", most_in)))
        rows.append([domain, as_of, count, answers, percent, industries, most_in.simulated])
    return Finding(
        title="The sites that assistants cite",
        sentence=sentence,
        note="An answer counts once for each site. Answers whose text we may not show are left out."
        + f" The data has all {len(sites):,} sites." * (len(sites) > SITES_SHOWN),
        headings=("Site", "Answers that cite it, %"),
        bars=bars[:SITES_SHOWN],
        columns=["site", "date", "citing_answers", "public_answers", "percent", "industries", "simulated"],
        rows=rows,
    )


FINDINGS: dict[str, Callable[[Findings], Finding]] = {
    "concentration": concentration,
    "disagreement": disagreement,
    "cited-sites": cited_sites,
    "shopify-share": shopify_share,
    "own-store": own_store,
}
