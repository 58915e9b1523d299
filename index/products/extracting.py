"""Finds a published window's products and its citations of brands' own sites, and stores them."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from urllib.parse import quote

from django.db import transaction
from django.utils import timezone

from index.findings.storing import recount_from
from index.jobs.claiming import JobWork
from index.jobs.work import drain
from index.locks import lock_industry
from index.method.products.matching import Found, ProductMatcher
from index.method.products.shelf import Shelf
from index.models import Answer, Extraction, Feed, NamedProduct, OwnCitation, RosterEntry, Verdict, Window
from index.models.generation import rests_until_changed
from index.sources.kinds import is_retailer
from index.sources.pooling import plain_line, site_of_source
from index.text.domains import registrable, site_of

Extracted = tuple[list[NamedProduct], list[OwnCitation]]


def request(windows: Iterable[Window]) -> None:
    """Have these windows' products found anew. A run that is under way loses its claim."""
    for window in windows:
        due = {"state": Extraction.State.WAITING, "due_at": timezone.now()}
        if not Extraction.objects.filter(window=window).update(**due):
            Extraction.objects.get_or_create(window=window, defaults=due)


def window_published(*, window: Window) -> None:
    if window.kind != Window.Kind.STUDY:
        request([window])


@rests_until_changed
def request_missing() -> bool:
    """Catch up on the windows that were published before products were kept."""
    request(missing := Window.objects.published().filter(extraction=None).newest_first())
    return bool(missing)


def extract_due() -> None:
    """Do the due work in this thread, for a command that cannot count on a running server."""
    drain(Extractions(), "all", stop=lambda: False)


def named_stores(window: Window) -> list[RosterEntry]:
    """Return the brands that the window names or links a card to, apart from those known not to be on Shopify."""
    cards = window.answers.values_list("cards", flat=True)
    linked = {registrable(site_of(card["url"])) for shown in cards for card in shown or () if card["url"]}
    entries = window.roster.exclude(domain="").exclude(verdict=Verdict.NOT_SHOPIFY)
    named = set(window.results.exclude(mentions=0).values_list("entry", flat=True))
    return [entry for entry in entries if entry.pk in named or registrable(entry.domain) in linked]


def feed_owner(window: Window) -> int | None:
    return window.industry_id if window.industry.private else None


def extract(window: Window) -> Extracted:
    """Match the window's answers against the feeds as they are now. It only reads."""
    roster = {entry.slug: entry for entry in window.roster.all()}
    stores = named_stores(window)
    own = Feed.objects.filter(owner=feed_owner(window))
    read = own.filter(domain__in=[entry.domain for entry in stores]).exclude(read_at=None)
    by_domain = {feed.domain: feed for feed in read}
    feeds = {entry.slug: by_domain[entry.domain] for entry in stores if entry.domain in by_domain}
    answers = list(window.answers.exclude(text="").defer("raw", "usage"))
    matcher = ProductMatcher(
        window.matcher(),
        {slug: entry.domain for slug, entry in roster.items()},
        {slug: _shelf(feed, roster[slug]) for slug, feed in feeds.items()},
        frozenset(slug for slug, entry in roster.items() if is_retailer(registrable(entry.domain))),
        [card for answer in answers for card in answer.cards or ()],
    )
    products = []
    for answer in answers:
        for found in matcher.products(answer.text, answer.cards or ()):
            products.append(_row(answer, found, roster.get(found.brand)))
            if feed := feeds.get(found.brand):
                _compare(products[-1], found, feed, matcher)
    return products, list(_own_citations(answers, list(roster.values())))


def _shelf(feed: Feed, entry: RosterEntry) -> Shelf:
    names = [alias["text"] for alias in entry.aliases]
    return Shelf(feed.products, names, currency=feed.currency, complete=feed.complete)


def _row(answer: Answer, found: Found, entry: RosterEntry | None) -> NamedProduct:
    return NamedProduct(
        window=answer.window,
        answer=answer,
        start=found.start,
        source=found.source,
        title=plain_line(found.title),
        entry=entry,
        price=found.quote.price if found.quote else None,
        currency=found.quote.currency if found.quote else "",
        seller=plain_line(found.seller),
        own_store=found.own_store,
    )


def _compare(row: NamedProduct, found: Found, feed: Feed, matcher: ProductMatcher) -> None:
    assert feed.read_at
    row.feed_read_at = feed.read_at
    if found.product:
        row.product = found.product["title"]
        row.store_url = f"https://{feed.host}/products/{quote(found.product['handles'][0], safe='')}"
        row.store_currency = feed.currency
        row.store_price, row.problem = matcher.compare(found, feed.read_at - _asked_at(row.answer))


def _asked_at(answer: Answer) -> datetime:
    return answer.asked_at or answer.window.started_at


def _own_citations(answers: Sequence[Answer], roster: Sequence[RosterEntry]) -> Iterator[OwnCitation]:
    owners = [(registrable(entry.domain), entry) for entry in roster if entry.domain]
    for answer in answers:
        sites = {site_of_source(source) for source in answer.citations if not source.get("retrieved")}
        yield from (OwnCitation(answer=answer, entry=entry) for site, entry in owners if site in sites)


@transaction.atomic
def record_extraction(*, job: Extraction, products: list[NamedProduct], citations: list[OwnCitation]) -> None:
    """Replace the window's rows, except those that were compared with a feed nearer in time to their answer."""
    lock_industry(job.window.industry_id)
    if not job.release(Extraction.State.DONE, done_at=timezone.now()):
        return
    stored = NamedProduct.objects.filter(window=job.window_id)
    # An answer may have been purged meanwhile.
    unpurged = Answer.objects.filter(window=job.window_id).exclude(text="")
    answers = {answer.pk: answer for answer in unpurged.defer("text", "raw", "citations", "cards")}
    feeds = Feed.objects.filter(owner=feed_owner(job.window), domain__in=stored.values("entry__domain"))
    read_now = dict(feeds.values_list("domain", "read_at"))
    kept = []
    for row in stored.filter(feed_read_at__isnull=False).select_related("entry"):
        assert row.entry and row.feed_read_at
        asked_at, latest = _asked_at(answers[row.answer_id]), read_now.get(row.entry.domain)
        if not latest or abs(row.feed_read_at - asked_at) < abs(latest - asked_at):
            kept.append(row)
    brands = {(row.answer_id, row.entry_id) for row in kept}
    places = {(row.answer_id, row.start) for row in kept}
    stored.exclude(pk__in=[row.pk for row in kept]).delete()
    NamedProduct.objects.bulk_create(
        row
        for row in products
        if row.answer_id in answers
        and (row.answer_id, row.entry_id) not in brands
        and (row.answer_id, row.start) not in places
    )
    OwnCitation.objects.filter(answer__window=job.window_id).delete()
    OwnCitation.objects.bulk_create(row for row in citations if row.answer_id in answers)
    if any(product.source == NamedProduct.Source.CARD for product in products):
        recount_from(window=job.window)


class Extractions(JobWork[Extraction, Extracted]):
    kind = "products"

    def __init__(self) -> None:
        super().__init__(Extraction.objects.all())

    def wanted(self) -> dict[str, int]:
        """Each feed that is read asks for another run, so wait for them. A throttled one is not due."""
        is_reading = (Feed.objects.due() | Feed.objects.in_flight()).exists()
        return {"all": 0} if is_reading else super().wanted()

    def perform(self, job: Extraction) -> Extracted:
        return extract(job.window)

    def record(self, job: Extraction, result: Extracted) -> None:
        record_extraction(job=job, products=result[0], citations=result[1])

    def give_up(self, job: Extraction, error: Exception | None) -> None:
        job.release(Extraction.State.FAILED)
