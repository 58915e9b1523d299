"""Accepts and rejects candidates. Each change applies from the next window."""

from dataclasses import replace
from typing import Any

from django.db import transaction
from django.utils import timezone

from corrections.log import change_brands
from discovery.models import Candidate
from discovery.names import key_of
from index.brands.changelog import Edit
from index.brands.editing import add_alias, make_strict
from index.brands.loading import load
from index.errors import UserError
from index.files.records import BrandRow, Catalog, brand_row, matchable
from index.method.matching import Alias, BrandRules, Matcher
from index.method.names import fold
from index.models import Brand, Industry
from index.text.domains import registrable
from verification import stores


def lock(candidate: Candidate) -> None:
    """Lock its industry, then every candidate with its key, so that two industries cannot each create the brand."""
    Industry.objects.select_for_update(no_key=True).get(pk=candidate.industry_id)
    list(Candidate.objects.filter(key=candidate.key).select_for_update(no_key=True).order_by("pk"))


def _lock_undecided(candidate: Candidate) -> Candidate:
    """Lock and reload the candidate. A rejection can be reversed here, but an acceptance only in the catalog."""
    lock(candidate)
    candidate = Candidate.objects.get(pk=candidate.pk)
    if candidate.status in (Candidate.Status.JOINED, Candidate.Status.ALIAS):
        raise UserError(f"{candidate.name} has already been accepted.")
    return candidate


def _decide(candidate: Candidate, status: Candidate.Status, brand: Brand | None, by: Any) -> None:
    candidate.status, candidate.brand = status, brand
    candidate.decided_by, candidate.decided_at = by, timezone.now()
    candidate.state, candidate.due_at = Candidate.State.DONE, None
    candidate.save()


@transaction.atomic
def accept(*, candidate: Candidate, name: str, domain: str, by: Any = None) -> Brand:
    """Add the candidate to its industry, reusing another industry's brand if it is the same one."""
    candidate = _lock_undecided(candidate)
    industry = candidate.industry
    try:
        row = _as_known(brand_row(industry.slug, name, domain, (), (), "It cannot join"))
    except ValueError as error:
        raise UserError(f"It cannot join: {error}") from None
    load(catalog=Catalog(brands=[row]))
    brand = _brands_by_name(industry)[fold(row.name)]
    stores.track(stores.domains_of([industry]) & {brand.domain})
    candidate.domain = brand.domain
    _decide(candidate, Candidate.Status.JOINED, brand, by)
    close_listed(industry=industry)
    return brand


def _as_known(row: BrandRow) -> BrandRow:
    """Use the name of a brand at the same site that has this name as an alias, which a load would not find."""
    at_site = Brand.objects.filter(domain__endswith=registrable(row.domain), merged_into=None).with_rules()
    for brand in at_site if row.domain else ():
        names = {key_of(alias.text) for alias in brand.rules().aliases}
        if registrable(brand.domain) == registrable(row.domain) and key_of(row.name) in names:
            return BrandRow(row.industry, brand.name, brand.domain, (row.name,), (), row.where)
    return row


@transaction.atomic
def accept_as_alias(
    *, candidate: Candidate, brand: Brand, text: str, strict: bool = False, by: Any = None
) -> list[Edit]:
    candidate = _lock_undecided(candidate)
    if not Brand.objects.listed_in(candidate.industry).filter(pk=brand.pk).exists():
        raise UserError(f"{brand} is not listed in {candidate.industry}.")
    try:
        text = matchable(text, "alias")
    except ValueError as error:
        raise UserError(f"Not saved: {error}") from None

    def add() -> None:
        add_alias(brand=brand, text=text)
        if strict:
            make_strict(brand=brand, text=text)

    edits = []
    if Alias(text).key not in {alias.key for alias in brand.rules().aliases}:
        edits = change_brands(
            brands=Brand.objects.filter(pk=brand.pk),
            edit=add,
            reason="Assistants use this name for the brand.",
        )
    _decide(candidate, Candidate.Status.ALIAS, brand, by)
    close_listed(industry=candidate.industry)
    return edits


@transaction.atomic
def reject(*, candidate: Candidate, by: Any = None) -> None:
    _decide(_lock_undecided(candidate), Candidate.Status.REJECTED, None, by)


def listed_as(candidate: Candidate) -> Brand | None:
    return _brands_by_name(candidate.industry).get(fold(candidate.name))


@transaction.atomic
def close_listed(*, industry: Industry) -> None:
    """Close the candidates that have been added to the industry in some other way."""
    waiting = list(Candidate.objects.filter(industry=industry).awaiting_review())
    brands = _brands_by_name(industry) if waiting else {}
    for candidate in waiting:
        if not (brand := brands.get(fold(candidate.name))):
            continue
        is_name = brand.folded_name == fold(candidate.name)
        if candidate.kind == Candidate.Kind.ALIAS:
            if not Matcher([_without_strictness(brand)]).mentions(candidate.name):
                continue  # the brand has it only in other capitals
            is_name = brand.name == candidate.name
        candidate.reason = "It was added to the catalog in another way."
        _decide(candidate, Candidate.Status.JOINED if is_name else Candidate.Status.ALIAS, brand, None)


def _without_strictness(brand: Brand) -> BrandRules:
    return BrandRules(brand.slug, tuple(replace(alias, strict=False) for alias in brand.rules().aliases))


def _brands_by_name(industry: Industry) -> dict[str, Brand]:
    """Map each folded name and alias to its brand, including the names of merged brands."""
    listed = Brand.objects.listed_in(industry).with_rules().prefetch_related("absorbed")
    absorbed = {merged.folded_name: brand for brand in listed for merged in brand.absorbed.all()}
    return absorbed | {fold(alias.text): brand for brand in listed for alias in brand.rules().aliases}
