"""Counts what the findings need from one industry's recent windows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import combinations
from typing import TypedDict

from django.db.models import Count, Q

from index.method.shares import sums_of
from index.models import Answer, Mention, NamedProduct, RosterEntry, Verdict, Window
from index.models.catalog import lasting_id_of
from index.sources.pooling import site_of_source
from index.sources.recent import recent_windows

TOP_BRANDS = 3


class ShareData(TypedDict):
    sums: Sequence[int]  # the fields of index.method.shares.Sums
    detail: str


class Counts(TypedDict):
    windows: int
    first_window: str
    first_date: str
    answers: int
    has_imports: bool
    shares: dict[str, ShareData]  # by the finding's name
    public_answers: Sequence[int]  # Sums, with no part
    sites: dict[str, Sequence[int]]  # the part, part_squares and products of each site's Sums


@dataclass
class _Answer:
    window: Window
    question: int  # its lasting id
    assistant: str
    sites: set[str] | None  # None unless it is public
    brands: dict[str, str] = field(default_factory=dict)  # each one's verdict, by slug


@dataclass
class _Pool:
    answers: list[_Answer]
    brand_names: dict[str, str]
    assistant_names: dict[str, str]
    tracked_in: dict[str, set[int]]  # the ids of the windows, by brand


def count_pool(last: Window) -> Counts:
    """Pools `last` with the public windows just before it. Real and simulated ones are never mixed."""
    windows = [window for window in recent_windows(last) if window.simulated == last.simulated]
    pool = _load(windows)
    public = Counter(answer.question for answer in pool.answers if answer.sites is not None)
    return {
        "windows": len(windows),
        "first_window": windows[0].key,
        "first_date": windows[0].date.isoformat(),
        "answers": sum(window.answer_count for window in windows),
        "has_imports": any(window.kind == Window.Kind.IMPORT for window in windows),
        "shares": {
            "concentration": _concentration(pool),
            "disagreement": _disagreement(pool),
            "shopify-share": _shopify_share([] if last.open else pool.answers),
            "own-store": _own_store(windows),
        },
        "public_answers": sums_of((0, total) for total in public.values()),
        "sites": _sites(pool.answers, public),
    }


def _load(windows: Sequence[Window]) -> _Pool:
    """Names and merges are those of the windows themselves, so a later edit of the catalog changes nothing."""
    by_id = {window.pk: window for window in windows}
    pool = _Pool([], {}, {}, defaultdict(set))
    survivors: dict[str, str] = {}
    entries = {}
    roster = RosterEntry.objects.filter(window__in=windows).order_by("-window__date", "-window__sequence")
    for pk, window, own_slug, name, verdict, absorbed in roster.values_list(
        "pk", "window", "slug", "name", "verdict", "absorbed"
    ):
        slug = survivors.setdefault(own_slug, own_slug)
        for merged in absorbed:
            survivors.setdefault(merged, slug)
        pool.brand_names.setdefault(slug, name)
        pool.tracked_in[slug].add(window)
        entries[pk] = slug, verdict

    answers = {}
    stored = Answer.objects.filter(window__in=windows).order_by("window", "member", "pk")
    for pk, window, question, assistant, name, is_public, citations in stored.annotate(
        is_shown=Q(member__assistant__public=True) & ~Q(text="")
    ).values_list(
        "pk", "window", lasting_id_of("question"), "member__slug", "member__name", "is_shown", "citations"
    ):
        cited = (site_of_source(source) for source in citations if not source.get("retrieved"))
        answers[pk] = _Answer(by_id[window], question, assistant, set(cited) - {""} if is_public else None)
        pool.assistant_names[assistant] = name
    for answer, entry in Mention.objects.filter(answer__window__in=windows).values_list("answer", "entry"):
        answers[answer].brands.setdefault(*entries[entry])
    pool.answers = list(answers.values())
    return pool


def _share(counts: Iterable[tuple[int, int, int]], detail: str) -> ShareData:
    """Takes a question, a part and a total, any number of times for each question."""
    parts: Counter[int] = Counter()
    totals: Counter[int] = Counter()
    for question, part, total in counts:
        parts[question] += part
        totals[question] += total
    return {"sums": sums_of((parts[question], totals[question]) for question in totals), "detail": detail}


def _concentration(pool: _Pool) -> ShareData:
    """The share of mentions that the most named brands take."""
    mentions = Counter(slug for answer in pool.answers for slug in answer.brands)
    ordered = sorted(mentions, key=lambda slug: (-mentions[slug], slug))
    top = ordered[:TOP_BRANDS]
    detail = ", ".join(pool.brand_names[slug] for slug in top)
    if tied := sum(mentions[slug] == mentions[top[-1]] for slug in ordered[TOP_BRANDS:]):
        detail += f" (tied with {tied} more)"
    return _share(
        ((answer.question, len(answer.brands.keys() & top), len(answer.brands)) for answer in pool.answers),
        detail,
    )


def _shopify_share(answers: Sequence[_Answer]) -> ShareData:
    """The share of mentions that name a Shopify store. Open windows have no store check."""
    named = [
        (answer.question, verdict)
        for answer in answers
        if not answer.window.open
        for verdict in answer.brands.values()
    ]
    verdicts = Counter(verdict for _, verdict in named)
    detail = f"{verdicts[Verdict.SHOPIFY]:,} of {len(named):,} mentions"
    if unknown := len(named) - verdicts[Verdict.SHOPIFY] - verdicts[Verdict.NOT_SHOPIFY]:
        detail += f", with {unknown:,} awaiting a store check"
    return _share(((question, verdict == Verdict.SHOPIFY, 1) for question, verdict in named), detail)


def _disagreement(pool: _Pool) -> ShareData:
    """Over all pairs of one window's answers to a question, the share of mentions that only one of them makes.

    This is 100 minus the pooled Dice overlap, which the stability report calls agreement.
    """
    side_by_side = defaultdict(list)
    for answer in pool.answers:
        side_by_side[answer.window.pk, answer.question].append(set(answer.brands))
    pairs = (
        (question, len(one ^ other), len(one) + len(other))
        for (_, question), named in side_by_side.items()
        for one, other in combinations(named, 2)
    )
    return _share(pairs, _widest_gap(pool))


def _widest_gap(pool: _Pool) -> str:
    """Describes the brand on which two assistants are furthest apart, in the windows that tracked it."""
    answered = Counter((answer.window.pk, answer.assistant) for answer in pool.answers)
    named = Counter((slug, answer.assistant) for answer in pool.answers for slug in answer.brands)
    widest, text = Fraction(0), ""
    for slug in sorted({slug for slug, _ in named}):
        totals = {
            assistant: sum(answered[window, assistant] for window in pool.tracked_in[slug])
            for assistant in pool.assistant_names
        }
        rates = {
            assistant: Fraction(named[slug, assistant], total) for assistant, total in totals.items() if total
        }
        most, least = max(rates, key=rates.__getitem__), min(rates, key=rates.__getitem__)
        if rates[most] - rates[least] > widest:
            widest = rates[most] - rates[least]
            sides = (
                f"{named[slug, assistant]} of {totals[assistant]} by {pool.assistant_names[assistant]}"
                for assistant in (most, least)
            )
            text = f"{pool.brand_names[slug]}: {', '.join(sides)}"
    return text


def _own_store(windows: Sequence[Window]) -> ShareData:
    """The cards that lead to their brand's own store, of those with a known brand and seller."""
    cards = NamedProduct.objects.public().filter(window__in=windows, source="card").exclude(own_store=None)
    counts = list(
        cards.values_list(lasting_id_of("answer__question")).annotate(
            own=Count("pk", filter=Q(own_store=True)), total=Count("pk")
        )
    )
    return _share(counts, f"{sum(own for _, own, _ in counts):,} of {sum(total for *_, total in counts):,}")


def _sites(answers: Sequence[_Answer], public: Counter[int]) -> dict[str, Sequence[int]]:
    citing: dict[str, Counter[int]] = defaultdict(Counter)
    for answer in answers:
        for site in answer.sites or ():
            citing[site][answer.question] += 1
    sums = {
        site: sums_of((count, public[question]) for question, count in citing[site].items())
        for site in sorted(citing)
    }
    return {site: (own.part, own.part_squares, own.products) for site, own in sums.items()}
