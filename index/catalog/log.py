"""The public log of changes to brands. A change is logged once the brand's industry has a window."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Max

from index.catalog.changelog import Edit, edits_between, states
from index.catalog.corrections.models import Change, Correction
from index.integrity import history
from index.models import Brand, Industry, RosterEntry, Window
from index.models.catalog import BrandQuerySet
from index.models.windows import WindowQuerySet


@dataclass(frozen=True)
class Entry:
    change: Change
    starts: list[tuple[Industry, Window | None]]  # None until the next window is locked


def _ranking_windows() -> WindowQuerySet:
    return Window.objects.exclude(kind=Window.Kind.STUDY).exclude(status=Window.Status.ABANDONED)


@transaction.atomic
def change_brands(
    *, brands: BrandQuerySet, edit: Callable[[], object], reason: str, correction: Correction | None = None
) -> list[Edit]:
    """Run `edit` and log how it changed `brands`. Returns the logged edits."""
    # Opening a window also locks its industry, so a window gets all of this change or none of it.
    # The lock also makes conflicting edits run one after the other.
    list(Industry.objects.select_for_update(no_key=True).order_by("pk").values_list("pk"))
    before = states(brands.all())
    edit()
    industries_with_windows = set(_ranking_windows().values_list("industry", flat=True).distinct())
    edits = [
        made
        for made in edits_between(before, states(brands.all()))
        if correction or any(industry.pk in industries_with_windows for industry in made.industries)
    ]
    last_window = Window.objects.aggregate(last=Max("pk"))["last"] or 0
    for made in edits:
        change = Change.objects.create(
            brand_id=made.brand_id,
            brand_name=made.after.name,
            lines=made.lines,
            reason=reason,
            correction=correction,
            reported=correction is not None,
            last_window_id=last_window,
        )
        change.industries.set(made.industries)
    return edits


@dataclass(frozen=True)
class Rewording:
    """Where else a reason appeared."""

    brand: Brand | None  # whose page gave it for an override, and now has the new words
    other_entries: int  # which keep the old words
    windows: int  # whose bundles keep the old words


@transaction.atomic
def reword(*, change: Change, reason: str) -> Rewording:
    """Reword an entry's reason, in the log and on the brand's page."""
    change = Change.objects.select_for_update(no_key=True).get(pk=change.pk)
    old, change.reason = change.reason, reason
    change.save(update_fields=["reason"])
    history.note(change, f"Why: “{old}” → “{reason}”.")
    brand = change.brand.merged_into or change.brand
    brands = {brand.pk, change.brand_id}
    is_on_page = brand.verdict_override and brand.override_reason == old
    Brand.objects.filter(pk__in=brands, override_reason=old).update(override_reason=reason)
    copies = RosterEntry.objects.filter(brand__in=brands, override_reason=old)
    return Rewording(
        brand=brand if is_on_page else None,
        other_entries=Change.objects.filter(reason=old).count(),
        windows=Window.objects.filter(pk__in=copies.values("window"))
        .exclude(status=Window.Status.ABANDONED)
        .count(),
    )


def entries(changes: Sequence[Change]) -> list[Entry]:
    """Pair each change with the first window that includes it, for each of its industries."""
    first_windows: dict[tuple[int, int], Window | None] = {}

    def first(industry: Industry, after: int) -> Window | None:
        if (industry.pk, after) not in first_windows:
            later = _ranking_windows().filter(industry=industry, pk__gt=after).select_related("industry")
            first_windows[industry.pk, after] = later.order_by("pk").first()
        return first_windows[industry.pk, after]

    return [
        Entry(
            change,
            [(industry, first(industry, change.last_window_id)) for industry in change.industries.all()],
        )
        for change in changes
    ]
