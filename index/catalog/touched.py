"""Notes each brand's rows just before an edit first writes to them, so that a change need not read every brand.

It sees `save`, `delete` and a brand queryset's `update`. An edit must not write these tables in any other way.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from django.db.models import Q, QuerySet
from django.db.models.signals import post_save, pre_delete, pre_save

from index.catalog.changelog import BrandRows, CatalogRows
from index.models import Alias, Brand, ExceptionPhrase, Listing
from index.models.recorded import updating

MOST_NAMED = 500  # brands in one query; a larger change reads them all

# The rows of the touched brands, by id, for each change that is under way. One change may run inside another.
Touched = dict[int, BrandRows]
_changes: ContextVar[tuple[Touched, ...]] = ContextVar("catalog changes", default=())


@contextmanager
def noting() -> Iterator[Touched]:
    token = _changes.set((*_changes.get(), {}))
    try:
        yield _changes.get()[-1]
    finally:
        _changes.reset(token)


def before_and_after(start: CatalogRows, touched: Touched) -> tuple[CatalogRows, CatalogRows]:
    """Both catalogs, with at least the brands that `snapshots` keeps. `start` was read without brands."""
    old = BrandRows.joined(touched.values()).of_reader()
    after = CatalogRows.read(_near(list(touched), old) if len(touched) <= MOST_NAMED else Q())
    untouched = after.rows.without(touched.keys())
    return replace(start, rows=BrandRows.joined([old, untouched])), after


def _near(touched: list[int], old: BrandRows) -> Q:
    own = Brand.all_objects.filter(pk__in=touched)
    names = {row.folded_name for row in old.brands} | set(own.values_list("folded_name", flat=True))
    industries = {industry for _, industry in old.listings}
    industries |= set(Listing.objects.filter(brand__in=touched).values_list("industry", flat=True))
    merged = Brand.all_objects.exclude(merged_into=None).order_by()
    ways: list[QuerySet[Any, Any]] = [
        Brand.all_objects.filter(folded_name__in=names).order_by().values("pk"),
        Listing.objects.filter(industry__in=industries).values("brand"),
        merged.values("merged_into"),
    ]
    known = [*touched, *(row.merged_into_id for row in old.brands if row.merged_into_id)]
    return Q(pk__in=known) | Q(pk__in=merged.values("pk").union(*ways))


def _touch(brand: int, *, is_new: bool = False) -> None:
    if unaware := [touched for touched in _changes.get() if brand not in touched]:
        rows = BrandRows([], [], [], []) if is_new else BrandRows.read(Brand.all_objects.filter(pk=brand))
        for touched in unaware:
            touched[brand] = rows


def _writing(sender: type, instance: Any, **kwargs: Any) -> None:
    if brand := instance.pk if sender is Brand else instance.brand_id:
        _touch(brand)


def _saved(instance: Brand, created: bool, **kwargs: Any) -> None:
    _touch(instance.pk, is_new=created)


def _updating(rows: QuerySet[Brand], **kwargs: Any) -> None:
    for brand in rows.values_list("pk", flat=True) if _changes.get() else ():
        _touch(brand)


for _model in (Brand, Alias, ExceptionPhrase, Listing):
    pre_save.connect(_writing, sender=_model)
    pre_delete.connect(_writing, sender=_model)
post_save.connect(_saved, sender=Brand)
updating.connect(_updating, sender=Brand)
