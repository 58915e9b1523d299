"""Counts what holds across industries, from the latest window of each."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from django.db.models import Count, Q

from index.method.tally import one_decimal
from index.models import Answer, Mention, NamedProduct, PanelMember, Result, Verdict, Window
from index.sources.pooling import cited_sites
from index.sources.recent import answers_in
from shortlist.site.ties import tied_beyond

TOP_BRANDS = 3


@dataclass(frozen=True)
class Share:
    """`count` out of `total` in one industry. `total` is never zero."""

    window: Window
    count: int
    total: int
    detail: str = ""

    @property
    def percent(self) -> float:
        return one_decimal(100 * self.count, self.total)


class CitedSite(NamedTuple):
    domain: str
    answers: int
    industries: int
    most_in: Window


def results_of(windows: Sequence[Window]) -> dict[Window, list[Result]]:
    """Returns the brands that each window names, on Shopify or not, most named first."""
    by_id = {window.pk: window for window in windows}
    named = Result.objects.filter(window__in=windows, mentions__gt=0).order_by("-mentions", "order")
    found = defaultdict(list)
    for result in named.select_related("entry").defer("entry__aliases"):
        found[by_id[result.window_id]].append(result)
    return found


def own_store_cards(windows: Sequence[Window]) -> list[Share]:
    """Counts the cards that lead to their brand's own store, of those with a known brand and seller."""
    cards = NamedProduct.objects.public().filter(window__in=windows, source="card").exclude(own_store=None)
    counts = cards.values_list("window").annotate(
        own=Count("pk", filter=Q(own_store=True)), total=Count("pk")
    )
    by_id = {window.pk: window for window in windows}
    shares = [
        Share(by_id[pk], own, total, f"{own} of {total}") for pk, own, total in counts.order_by("window")
    ]
    return _largest_first(shares)


def _largest_first(shares: list[Share]) -> list[Share]:
    return sorted(shares, key=lambda share: (-Fraction(share.count, share.total), share.window.industry.slug))


def _mentions(results: Sequence[Result]) -> int:
    return sum(result.mentions for result in results)


def concentration(results: dict[Window, list[Result]]) -> list[Share]:
    """The share of each industry's mentions that its most named brands take."""
    shares = []
    for window, own in results.items():
        top = own[:TOP_BRANDS]
        detail = ", ".join(result.entry.name for result in top)
        if tied := tied_beyond([result.mentions for result in own], TOP_BRANDS):
            detail += f" (tied with {tied} more)"
        shares.append(Share(window, _mentions(top), _mentions(own), detail))
    return _largest_first(shares)


def shopify_share(results: dict[Window, list[Result]]) -> list[Share]:
    """The share of each industry's mentions that name a Shopify store. Open industries have no store check."""
    shares = []
    for window, own in results.items():
        if window.open:
            continue
        stores = [result for result in own if result.entry.verdict == Verdict.SHOPIFY]
        others = [result for result in own if result.entry.verdict == Verdict.NOT_SHOPIFY]
        detail = f"{_mentions(stores):,} of {_mentions(own):,} mentions"
        if unknown := _mentions(own) - _mentions(stores) - _mentions(others):
            detail += f", with {unknown:,} awaiting a store check"
        shares.append(Share(window, _mentions(stores), _mentions(own), detail))
    return _largest_first(shares)


def disagreement(results: dict[Window, list[Result]]) -> list[Share]:
    """Over all pairs of answers to one question, the share of mentions that only one of the two makes.

    This is 100 minus the pooled Dice overlap, which the stability report calls agreement.
    """
    brands = defaultdict(set)
    for answer, entry in Mention.objects.filter(answer__window__in=results).values_list("answer", "entry"):
        brands[answer].add(entry)
    by_question = defaultdict(list)
    answers = Answer.objects.filter(window__in=results)
    for answer, window_id, question in answers.values_list("pk", "window", "question"):
        by_question[window_id, question].append(brands[answer])
    unshared: Counter[int] = Counter()
    total: Counter[int] = Counter()
    for (window_id, _), named in by_question.items():
        for one, other in combinations(named, 2):
            unshared[window_id] += len(one ^ other)
            total[window_id] += len(one) + len(other)
    panels = defaultdict(list)
    for member in PanelMember.objects.filter(window__in=results, answer_count__gt=0):
        panels[member.window_id].append(member)
    return _largest_first(
        [
            Share(window, unshared[window.pk], total[window.pk], _widest_gap(own, panels[window.pk]))
            for window, own in results.items()
            if total[window.pk]
        ]
    )


def _widest_gap(results: list[Result], panel: list[PanelMember]) -> str:
    """Describes the brand on which two assistants are furthest apart."""
    widest, text = Fraction(0), ""
    for result in results:
        counts = {member: result.by_assistant[member.slug]["mentions"] for member in panel}
        rates = {member: Fraction(count, member.answer_count) for member, count in counts.items()}
        most, least = max(rates, key=rates.__getitem__), min(rates, key=rates.__getitem__)
        if rates[most] - rates[least] > widest:
            widest = rates[most] - rates[least]
            sides = (
                f"{counts[member]} of {member.answer_count} by {member.name}" for member in (most, least)
            )
            text = f"{result.entry.name}: {', '.join(sides)}"
    return text


def most_cited(windows: Sequence[Window]) -> tuple[list[CitedSite], int]:
    """Returns the sites that public answers cite, most cited first, and the number of public answers."""
    public = [answer for answer in answers_in(windows) if answer.is_public]
    counts: dict[str, Counter[Window]] = defaultdict(Counter)
    for answer in sorted(public, key=lambda answer: answer.window.industry.slug):
        for site in cited_sites(answer):
            counts[site][answer.window] += 1
    sites = [CitedSite(site, own.total(), len(own), own.most_common(1)[0][0]) for site, own in counts.items()]
    return sorted(sites, key=lambda site: (-site.answers, site.domain)), len(public)
