"""The public log of changes to brands. A change is logged once the brand's industry has a window."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.db.models import Max

from index.catalog.changelog import SETS_VERDICT, BrandChange
from index.catalog.corrections.models import Change, Correction
from index.models import Brand, Industry, Window
from index.models.windows import WindowQuerySet


@dataclass(frozen=True)
class Entry:
    change: Change
    starts: list[tuple[Industry, Window | None]]  # None until the next window is locked


def _ranking_windows() -> WindowQuerySet:
    return Window.objects.exclude(kind=Window.Kind.STUDY).exclude(status=Window.Status.ABANDONED)


def public_changes(changes: list[BrandChange], *, is_reported: bool, is_discovery: bool) -> list[BrandChange]:
    """Return what the log says of these changes. It names only the industries that have a window."""
    known = frozenset(Industry.objects.filter(private=False, pk__in=_ranking_windows().values("industry")))
    public = []
    for change in changes:
        if change.industries & known:
            change = change.within(known)
        elif not is_reported:
            continue
        if is_discovery:
            joined = change.before or change.after
            change = replace(change, before=replace(joined, industries=change.after.industries))
        if change.lines:
            public.append(change)
    return public


def write(changes: list[BrandChange], *, reason: str, correction: Correction | None) -> None:
    last_window = Window.objects.aggregate(last=Max("pk"))["last"] or 0
    for change in changes:
        entry = Change.objects.create(
            brand_id=change.brand_id,
            brand_name=change.after.name,
            lines=change.lines,
            reason=reason,
            correction=correction,
            reported=correction is not None,
            last_window_id=last_window,
        )
        entry.industries.set(change.industries)


def entry_of_override(brand: Brand) -> Change | None:
    """Return the entry that set the brand's override, if it has one and it was logged."""
    logged = brand.changes.all() if brand.verdict_override else []
    return next((entry for entry in logged if any(SETS_VERDICT in line for line in entry.lines)), None)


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
