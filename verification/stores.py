"""Checks the stores that are due, and records the verdicts."""

import logging
import zlib
from collections.abc import Iterable
from datetime import timedelta
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from index.jobs.claiming import JobWork
from index.jobs.database import lend_connection
from index.jobs.models import JobQuerySet
from index.models import Brand, Industry
from verification.models import Store, StoreCheck

if TYPE_CHECKING:
    from verification.fetcher import Fetcher
    from verification.shopify import Detection

log = logging.getLogger(__name__)
# An hour short, so that a weekly scan finds last week's checks due.
RECHECK = timedelta(days=7, hours=-1)
RECHECK_UNREACHABLE = timedelta(days=1)
FIRST_RECHECK = timedelta(minutes=5)  # of a store without a verdict
LONGEST_THROTTLE_BACKOFF = timedelta(hours=1)


def fetcher() -> "Fetcher":
    """The one fetcher of this process, so that its pacing covers every request."""
    return _fetcher(settings.SITE_URL, settings.FETCH_ORIGIN)


@cache
def _fetcher(site_url: str, origin: str) -> "Fetcher":
    from verification.bot_auth import site_signer
    from verification.fetcher import Fetcher

    signer = site_signer()
    return Fetcher(
        user_agent=f"ShortlistBot/1.0 (+{site_url}/methodology/)",
        origin=origin,
        sign=signer.request_headers if signer else None,
        # Named by origin, so that a simulator's pause never holds back real requests.
        pause_file=settings.HOME / f"shopify-pause-{zlib.crc32(origin.encode()):x}",
    )


def domains_of(industries: Iterable[Industry]) -> set[str]:
    checked = [industry for industry in industries if not industry.open]
    brands = Brand.objects.filter(listings__industry__in=checked, merged_into=None).exclude(domain="")
    return set(brands.values_list("domain", flat=True))


def stores_of(domains: Iterable[str]) -> JobQuerySet[Store]:
    return Store.objects.filter(domain__in=set(domains))


def track(domains: Iterable[str]) -> JobQuerySet[Store]:
    """Return the stores of these domains, adding any that are new. A new store is due at once."""
    domains = set(domains)
    stores = stores_of(domains)
    new = sorted(domains - set(stores.values_list("domain", flat=True)))
    Store.objects.bulk_create(
        [Store(domain=domain, due_at=timezone.now()) for domain in new], ignore_conflicts=True
    )
    return stores


def recheck(*, domains: Iterable[str]) -> JobQuerySet[Store]:
    stores = track(domains)
    stores.exclude(state=Store.State.RUNNING).update(due_at=timezone.now())
    return stores


def unchecked(stores: JobQuerySet[Store]) -> JobQuerySet[Store]:
    """The stores whose check is due or under way."""
    return stores.due() | stores.in_flight()


def standing_checks(domains: Iterable[str]) -> dict[str, StoreCheck]:
    stores = stores_of(domains).select_related("latest", "latest_definite")
    return {store.domain: store.standing for store in stores if store.standing}


def standing_verdicts(domains: Iterable[str]) -> dict[str, str]:
    return {domain: check.verdict for domain, check in standing_checks(domains).items()}


def verdicts_for(industry: Industry) -> dict[str, str]:
    return standing_verdicts(domains_of([industry]))


def _wait_after(store: Store, detection: "Detection") -> timedelta:
    """How long until the store's next check.

    A throttled store is rechecked when the pause ends. One without a verdict is rechecked soon, since a scan may be
    waiting and the fault may be our own connection. The longer either lasts, the longer the wait, so that we do not
    keep knocking.
    """
    if detection.verdict != "unreachable":
        return RECHECK
    now = timezone.now()
    first_failure = store.checks.filter(pk__gt=store.latest_definite_id or 0).order_by("pk").first()
    failing_for = now - first_failure.checked_at if first_failure else timedelta(0)
    if detection.throttled_until:
        backoff = min(failing_for / 4, LONGEST_THROTTLE_BACKOFF)
        return max(detection.throttled_until - now, backoff, timedelta(seconds=1))
    if store.standing and store.standing.verdict != "unreachable":
        return RECHECK_UNREACHABLE
    return min(max(3 * failing_for, FIRST_RECHECK), RECHECK_UNREACHABLE)


@transaction.atomic
def record_check(*, store: Store, detection: "Detection") -> None:
    now = timezone.now()
    definite = detection.verdict != "unreachable"
    if not store.release(Store.State.WAITING, now + _wait_after(store, detection)):
        return
    check = StoreCheck.objects.create(
        store=store,
        checked_at=now,
        verdict=detection.verdict,
        evidence=list(detection.evidence),
        final_url=detection.final_url,
        shop_host=detection.shop_host,
    )
    Store.objects.filter(pk=store.pk).update(latest=check, **({"latest_definite": check} if definite else {}))
    log.info("store=%s verdict=%s", store.domain, detection.verdict)


class StoreChecks(JobWork[Store, "Detection"]):
    """Checks the stores that are due: all of them, or only those `among` a given set."""

    kind = "stores"
    at_once = 8

    def __init__(self, among: JobQuerySet[Store] | None = None) -> None:
        super().__init__(Store.objects.all() if among is None else among)

    def perform(self, job: Store) -> "Detection":
        from verification.shopify import check_store

        name = Brand.objects.filter(domain=job.domain).values_list("name", flat=True).first()
        lend_connection()
        return check_store(job.domain, fetcher(), name=name or "")

    def record(self, job: Store, result: "Detection") -> None:
        record_check(store=job, detection=result)

    def give_up(self, job: Store, error: Exception | None) -> None:
        from verification.shopify import Detection

        record_check(
            store=job, detection=Detection("unreachable", ("The check could not be completed.",), "")
        )
