"""Checks the stores that are due, and records the verdicts."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from index.catalog.changes import change_catalog
from index.catalog.edits import SetDomain
from index.errors import UserError
from index.jobs.claiming import JobWork
from index.jobs.database import lend_connection
from index.jobs.models import JobQuerySet
from index.models import Brand, Industry, Listing, RosterEntry
from index.models.generation import rests_until_changed
from verification import verdicts
from verification.models import Store, StoreCheck
from verification.shared_pause import DatabasePause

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
        shared_pause=DatabasePause(origin),
    )


def domains_of(industries: Iterable[Industry]) -> set[str]:
    checked = [industry for industry in industries if not industry.open]
    brands = Brand.all_objects.filter(listings__industry__in=checked, merged_into=None).exclude(domain="")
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


@rests_until_changed
def track_scheduled() -> bool:
    """Add the stores that the scheduled industries lack. The database finds them, since there are rarely any."""
    untracked = Brand.all_objects.exclude(domain="").exclude(domain__in=Store.objects.values("domain"))
    is_listed = Exists(
        Listing.objects.filter(brand=OuterRef("pk"), industry__scheduled=True, industry__open=False)
    )
    track(new := untracked.filter(is_listed, merged_into=None).order_by().values_list("domain", flat=True))
    return bool(new)


def recheck(*, domains: Iterable[str]) -> JobQuerySet[Store]:
    stores = track(domains)
    stores.exclude(state=Store.State.RUNNING).update(due_at=timezone.now())
    return stores


def unchecked(stores: JobQuerySet[Store]) -> JobQuerySet[Store]:
    """The stores whose check is due or under way."""
    return stores.due() | stores.in_flight()


def standing_checks(domains: Iterable[str]) -> dict[str, StoreCheck]:
    stores = stores_of(domains).select_related("latest", "latest_definite", "change")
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
    if store.change and not detection.throttled_until:
        return verdicts.SECOND_LOOK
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
    industries = verdicts.lock_industries_of(store)
    if not store.release(Store.State.WAITING, now):
        return
    store = Store.objects.get(pk=store.pk)
    if store.doubt and not detection.site_mark and detection.verdict != "unreachable":
        unseen = "The homepage could not be read, so the site may still not be the brand's."
        detection = replace(detection, verdict="unreachable", evidence=(*detection.evidence, unseen))
    check = StoreCheck.objects.create(
        store=store,
        checked_at=now,
        verdict=detection.verdict,
        evidence=list(detection.evidence),
        final_url=detection.final_url,
        shop_host=detection.shop_host,
        is_doubtful=detection.is_doubtful,
        site_mark=detection.site_mark,
    )
    verdicts.weigh(store, check, industries)
    Store.objects.filter(pk=store.pk).update(due_at=now + _wait_after(store, detection))
    log.info("store=%s verdict=%s", store.domain, detection.verdict)


def follow_move(*, store: Store, to: str) -> None:
    """Give the store's brands their new domain, and that domain the verdict just reached there."""
    store = Store.objects.get(pk=store.pk)
    check = store.latest
    if store.change or check is None or check != store.latest_definite:
        return
    # A move would end an override, which is for staff to decide.
    for brand in Brand.objects.filter(domain=store.domain, merged_into=None, verdict_override=""):
        try:
            with transaction.atomic():
                change_catalog(
                    SetDomain(brand, to), reason=f"Its site at {store.domain} now redirects there."
                )
                new = track([to]).get()
                if new.latest is None:
                    check.pk, check.store = None, new
                    check.save()
                    stores_of([to]).update(latest=check, latest_definite=check)
        except UserError as refusal:
            log.warning("store=%s not moved to %s: %s", store.domain, to, refusal)


def _names_at(domain: str) -> list[str]:
    """The names of the domain's brands. Past windows still link to a domain that its brand has left.

    A client's names for a brand do not count, since they could change what the public is told.
    """
    brands = Brand.all_objects.filter(domain=domain, owner=None).prefetch_related("aliases")
    names = [
        name for brand in brands for name in (brand.name, *(alias.text for alias in brand.aliases.all()))
    ]
    past = RosterEntry.objects.filter(domain=domain, brand__owner=None)
    return names or list(past.order_by().values_list("name", flat=True).distinct())


class StoreChecks(JobWork[Store, "Detection"]):
    """Checks the stores that are due: all of them, or only those `among` a given set."""

    kind = "stores"
    at_once = 8

    def __init__(self, among: JobQuerySet[Store] | None = None) -> None:
        super().__init__(Store.objects.all() if among is None else among)

    def perform(self, job: Store) -> "Detection":
        from verification.shopify import check_store

        name, *aliases = _names_at(job.domain) or [""]
        lend_connection()
        return check_store(job.domain, fetcher(), name=name, aliases=aliases, accepted=job.accepted_site)

    def record(self, job: Store, result: "Detection") -> None:
        record_check(store=job, detection=result)
        if result.moved_to:
            follow_move(store=job, to=result.moved_to)

    def give_up(self, job: Store, error: Exception | None) -> None:
        from verification.shopify import Detection

        record_check(
            store=job, detection=Detection("unreachable", ("The check could not be completed.",), "")
        )
