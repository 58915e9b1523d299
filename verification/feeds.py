"""Reads the product feeds of the Shopify stores that a published window names."""

import json
import logging
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from index.jobs.claiming import JobWork
from index.jobs.database import lend_connection
from index.jobs.models import JobQuerySet
from index.locks import lock_rows
from index.method.products.feed import Product, listing_of, merge_colors
from index.method.products.matching import FRESH
from index.models import Brand, Feed, Industry, Verdict, Window
from index.products import extracting
from index.sources.recent import RECENT
from index.text.domains import registrable, site_of
from verification import stores
from verification.verdicts import doubtful_domains

if TYPE_CHECKING:
    from verification.fetcher import FetchedPage, Fetcher

log = logging.getLogger(__name__)
PAGE_SIZE = 250  # the most that Shopify gives
MAX_PAGES = 12
MAX_PAGE_BYTES = 10_000_000
MAX_BYTES = 50_000_000
FIRST_RETRY = timedelta(minutes=5)

_ACTIVE_CURRENCY = re.compile(r'Shopify\.currency\s*=\s*\{\s*"active"\s*:\s*"([A-Z]{3})"')


@dataclass(frozen=True)
class FeedReading:
    failure: str = ""
    retry_at: datetime | None = None  # for a failure that may pass
    products: list[Product] = field(default_factory=list)
    host: str = ""
    currency: str = ""
    complete: bool = False


def read_feed(host: str, fetcher: "Fetcher") -> FeedReading:
    from verification.fetcher import FetchError
    from verification.signs import feed_items, is_product

    listings: dict[object, Product | None] = {}
    received, complete = 0, False
    try:
        for number in range(1, MAX_PAGES + 1):
            limit = min(MAX_PAGE_BYTES, MAX_BYTES - received)
            url = f"https://{host}/products.json?limit={PAGE_SIZE}&page={number}"
            page = fetcher.get(url, max_bytes=limit, timeout=30)
            received += len(page.body)
            if page.throttled_until or page.status in (429, 430) or page.status >= 500:
                retry_at = page.throttled_until or timezone.now()
                return FeedReading(f"The store answered with HTTP {page.status}.", retry_at)
            landed = site_of(page.url)
            if registrable(landed) != registrable(host) and not landed.endswith(".myshopify.com"):
                return FeedReading("The feed redirects to another site.")
            if (items := feed_items(page)) is None or (items and not any(map(is_product, items))):
                if listings:
                    break
                return FeedReading("The feed is too large." if page.truncated else "The store has no feed.")
            known = len(listings)
            listings |= {item["id"]: listing_of(item) for item in filter(is_product, items)}
            complete = len(items) < PAGE_SIZE or len(listings) == known
            if complete or received >= MAX_BYTES:
                break
    except FetchError as error:
        may_pass = error.kind in ("throttled", "timeout", "connection")
        return FeedReading(error.cause, (error.throttled_until or timezone.now()) if may_pass else None)
    products = merge_colors(filter(None, listings.values()))
    return FeedReading(products=products, host=host, currency=_currency(host, fetcher), complete=complete)


def _currency(host: str, fetcher: "Fetcher") -> str:
    """A feed has no currency. The one shown to this visitor comes first, since a store may convert its prices."""
    from verification.fetcher import FetchError

    for path in ("/cart.js", "/", "/meta.json"):
        with suppress(FetchError):
            page = fetcher.get(f"https://{host}{path}")
            if page.ok and (currency := _currency_in(page)):
                return currency
    return ""


def _currency_in(page: "FetchedPage") -> str:
    with suppress(ValueError, RecursionError):
        match json.loads(page.text):
            case {"currency": str(code)} if re.fullmatch("[A-Z]{3}", code):
                return code
    found = _ACTIVE_CURRENCY.search(page.text)
    return found[1] if found else ""


def all_published(*, windows: Sequence[Window]) -> None:
    """Ask for the feeds of their Shopify brands. One that was read within a week waits for the week to end.

    A private industry has no store check, so all of its named brands are tried.
    """
    if not settings.READ_FEEDS:
        return
    now = timezone.now()
    named = {
        (extracting.feed_owner(window), entry.domain)
        for window in windows
        if window.kind != Window.Kind.STUDY
        for entry in extracting.named_stores(window)
        if entry.verdict == Verdict.SHOPIFY or window.industry.private
    }
    for feed in lock_rows(_tracked(named).filter(due_at=None).defer("products")):
        last = feed.requested_at if feed.failure else feed.read_at
        due_at = max(now, last + stores.RECHECK) if last else now
        if due_at < now + FRESH:
            feed.release(Feed.State.WAITING, due_at, requested_at=due_at)


@transaction.atomic
def refresh(windows: Iterable[Window]) -> JobQuerySet[Feed]:
    """Make the feeds of these windows' brands due now, with those whose stores were never checked."""
    feeds = _tracked(
        {
            (extracting.feed_owner(window), entry.domain)
            for window in windows
            for entry in extracting.named_stores(window)
        }
    )
    now = timezone.now()
    lock_rows(feeds.only("pk"))
    feeds.exclude(state=Feed.State.RUNNING).update(state=Feed.State.WAITING, due_at=now, requested_at=now)
    return feeds


def _tracked(named: set[tuple[int | None, str]]) -> JobQuerySet[Feed]:
    """Return the feed of each owner and domain, adding any that are new."""
    doubtful = set(doubtful_domains())
    wanted = {(owner, domain) for owner, domain in named if domain not in doubtful}

    def ids() -> dict[tuple[int | None, str], int]:
        rows = Feed.objects.filter(domain__in={domain for _, domain in wanted})
        return {(owner, domain): pk for owner, domain, pk in rows.values_list("owner", "domain", "pk")}

    new = sorted(wanted - ids().keys(), key=str)
    Feed.objects.bulk_create(
        [Feed(owner_id=owner, domain=domain, requested_at=timezone.now()) for owner, domain in new],
        ignore_conflicts=True,
    )
    return Feed.objects.filter(pk__in=[pk for key, pk in ids().items() if key in wanted])


@transaction.atomic
def record_feed(*, feed: Feed, reading: FeedReading, at: datetime | None = None) -> None:
    now = at or timezone.now()
    if reading.failure:
        log.info("feed=%s not read: %s", feed.domain, reading.failure)
        # Each wait is as long as all before it, and the tries end when a feed would be too late to compare.
        waited = now - feed.requested_at
        due_at = reading.retry_at and max(reading.retry_at, now + max(waited, FIRST_RETRY))
        due_at = due_at if due_at and due_at < feed.requested_at + FRESH else None
        state = Feed.State.WAITING if due_at else Feed.State.FAILED
        feed.release(state, due_at, failure=reading.failure)
    elif feed.release(
        Feed.State.DONE,
        failure="",
        read_at=now,
        host=reading.host,
        currency=reading.currency,
        complete=reading.complete,
        products=reading.products,
    ):
        extracting.request(_nearer_windows(feed, now))


def _nearer_windows(feed: Feed, now: datetime) -> list[Window]:
    """The recent windows of the store's brands that are nearer in time to this read than to the last."""
    windows: list[Window] = []
    listing = Industry.objects.filter(
        listings__brand__in=Brand.all_objects.filter(owner=feed.owner_id, domain=feed.domain)
    )
    for industry in listing.distinct().order_by("pk"):
        windows += industry.windows.in_use().newest_first()[:RECENT]
    last = feed.read_at
    return [window for window in windows if not last or now - window.started_at < window.started_at - last]


class FeedReads(JobWork[Feed, FeedReading]):
    kind = "feeds"
    at_once = 2  # they share Shopify's limit with the store checks

    def __init__(self, among: JobQuerySet[Feed] | None = None) -> None:
        super().__init__((Feed.objects.all() if among is None else among).defer("products"))

    def perform(self, job: Feed) -> FeedReading:
        check = stores.standing_checks([job.domain]).get(job.domain)
        lend_connection()
        return read_feed((check and check.shop_host) or job.domain, stores.fetcher())

    def record(self, job: Feed, result: FeedReading) -> None:
        record_feed(feed=job, reading=result)

    def give_up(self, job: Feed, error: Exception | None) -> None:
        record_feed(feed=job, reading=FeedReading("The feed could not be read."))
