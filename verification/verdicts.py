"""Decides when a check changes a store's verdict. One odd reply, or one odd day, must not unrank a brand."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from index import hooks
from index.errors import UserError
from index.jobs.models import JobQuerySet
from index.locks import lock_industries
from index.models import Brand, Industry, Verdict
from verification.models import Store, StoreCheck

SECOND_LOOK = timedelta(days=1)
MASS_CHANGE = 3  # stores, if they are also more than a fifth of their industry's


def lock_industries_of(store: Store) -> list[Industry]:
    """Checks of one industry take turns, so that each counts the changes before it."""
    listed = Brand.all_objects.filter(domain=store.domain, merged_into=None).values("listings__industry")
    return lock_industries(Industry.objects.filter(pk__in=listed, open=False).values_list("pk", flat=True))


def weigh(store: Store, check: StoreCheck, industries: list[Industry]) -> None:
    """Add the check to the store, and apply it or hold it back. Call it in a transaction."""
    standing = store.standing
    before = standing if standing and standing.verdict != Verdict.UNREACHABLE else None
    if before and before == store.latest and _only_repeats(store, before, check):
        # The page cache ignores these two columns, and watches the others that `_save` writes.
        store.latest = store.latest_definite = check
        store.save(update_fields=["latest", "latest_definite"])
        return
    store.latest = check
    if check.verdict == Verdict.UNREACHABLE and not check.is_doubtful:
        _save(store)
        return

    store.doubt = check if check.is_doubtful else None
    if before is None or before.verdict == check.verdict:
        _apply(store, check)
        return
    if (
        store.change is None
        or store.change.verdict != check.verdict
        or store.change.checked_at > check.checked_at
    ):
        store.change = check
    _save(store)
    is_confirmed = (
        check.verdict == Verdict.SHOPIFY or check.checked_at - store.change.checked_at >= SECOND_LOOK
    )
    # A list, so that every industry is looked at.
    if any([_hold_mass_change(industry) for industry in industries]):  # noqa: C419
        return
    if is_confirmed:
        _apply(store, check, replacing=before)


def _only_repeats(store: Store, before: StoreCheck, check: StoreCheck) -> bool:
    is_settled = not (store.change_id or store.doubt_id or store.is_held)
    return is_settled and check.verdict == before.verdict and not check.is_doubtful


def _apply(store: Store, check: StoreCheck, *, replacing: StoreCheck | None = None) -> None:
    store.latest_definite = None if check.is_doubtful else check
    store.change, store.is_held = None, False
    if replacing:
        store.replaced, store.changed_at = replacing, check.checked_at
    _save(store)


def _save(store: Store) -> None:
    store.save(
        update_fields=["latest", "latest_definite", "change", "is_held", "doubt", "replaced", "changed_at"]
    )


def _hold_mass_change(industry: Industry) -> bool:
    """If too many of the industry's stores are changing at once, hold them all, and undo those already applied."""
    domains = Brand.objects.listed_in(industry).values("domain")
    stores = Store.objects.filter(domain__in=domains)
    just_changed = Q(changed_at__range=(timezone.now() - SECOND_LOOK, timezone.now()))
    changing = list(stores.filter(Q(change__isnull=False) | just_changed).order_by("pk"))
    if len(changing) < MASS_CHANGE or 5 * len(changing) <= stores.count():
        return False
    is_news = not any(store.is_held for store in changing)
    for store in changing:
        if store.change is None:
            store.change, store.latest_definite = store.doubt or store.latest_definite, store.replaced
            store.replaced = store.changed_at = None
        store.is_held = True
        _save(store)
    if is_news:
        hooks.alert_staff(
            key=f"stores changed {industry.pk} {timezone.now():%Y-%m-%d}",
            subject=f"Many stores of {industry} changed at once",
            body="Their earlier verdicts stand, since the cause may be a filter on this machine's network. They are"
            " checked again daily. If the changes are real, apply them under Stores in the admin.",
        )
    return True


def waiting_for_staff() -> JobQuerySet[Store]:
    """Stores of listed brands whose site may not be the brand's, or whose change is held."""
    brands = Brand.all_objects.filter(listings__industry__open=False, merged_into=None)
    undecided = brands.exclude(verdict_override=Verdict.NOT_SHOPIFY)
    unsettled = Store.objects.filter(Q(doubt__isnull=False) | Q(is_held=True))
    return unsettled.filter(Exists(undecided.filter(domain=OuterRef("domain"))))


def doubtful_domains() -> "QuerySet[Store, str]":
    """The domains that no page may link to."""
    return Store.objects.filter(doubt__isnull=False).order_by().values_list("domain", flat=True)


def require_doubt(store: Store) -> None:
    if store.doubt is None:
        raise UserError(f"There is no doubt that {store} is its brand’s site.")


def require_change(store: Store) -> None:
    if store.change is None:
        raise UserError(f"No change of verdict is waiting for {store}.")


@transaction.atomic
def accept_site(*, store: Store) -> None:
    """Staff vouch for the site as it was last seen. It is doubted again if its domain or its own name changes."""
    store = Store.objects.select_for_update(no_key=True).get(pk=store.pk)
    require_doubt(store)
    assert store.doubt
    store.accepted_site, store.doubt, store.change, store.is_held = store.doubt.site_mark, None, None, False
    store.save(update_fields=["accepted_site", "doubt", "change", "is_held"])
    Store.objects.filter(pk=store.pk).exclude(state=Store.State.RUNNING).update(due_at=timezone.now())


@transaction.atomic
def apply_change(*, store: Store) -> None:
    """Staff confirm a change of verdict, which then waits for no second check."""
    store = Store.objects.select_for_update(no_key=True).get(pk=store.pk)
    require_change(store)
    assert store.change
    _apply(store, store.change)
