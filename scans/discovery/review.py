"""Accepts and rejects candidates. Each change applies from the next window."""

from dataclasses import replace
from typing import Any

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q
from django.utils import timezone

from index.catalog.changelog import Edit
from index.catalog.editing import add_alias, make_strict
from index.catalog.loading import load
from index.catalog.log import change_brands
from index.errors import UserError
from index.files.records import BrandRow, Catalog, brand_row, matchable
from index.method.matching import Alias, BrandRules, Matcher
from index.method.names import fold
from index.models import Brand, Industry, Listing
from index.text.domains import registrable
from scans.discovery.models import Candidate
from scans.discovery.names import key_of
from verification import stores

ACCEPTED = (Candidate.Status.JOINED, Candidate.Status.ALIAS)
ALIAS_REASON = "Assistants use this name for the brand."


def lock(candidate: Candidate) -> None:
    """Lock its industry, then every candidate with its key, so that two industries cannot each create the brand."""
    Industry.objects.select_for_update(no_key=True).get(pk=candidate.industry_id)
    list(Candidate.objects.filter(key=candidate.key).select_for_update(no_key=True).order_by("pk"))


def _lock_undecided(candidate: Candidate) -> Candidate:
    """Lock and reload the candidate. A rejection can be reversed here, but an acceptance only in the catalog."""
    lock(candidate)
    candidate = Candidate.objects.get(pk=candidate.pk)
    require_unaccepted(candidate)
    return candidate


def require_unaccepted(candidate: Candidate) -> None:
    if candidate.status in ACCEPTED:
        raise UserError(f"{candidate.name} has already been accepted.")


def require_rejectable(candidate: Candidate) -> None:
    require_unaccepted(candidate)
    if candidate.status == Candidate.Status.REJECTED:
        raise UserError(f"{candidate.name} has already been rejected.")


def _decide(candidate: Candidate, status: Candidate.Status, brand: Brand | None, by: Any) -> None:
    candidate.status, candidate.brand = status, brand
    candidate.decided_by, candidate.decided_at = by, timezone.now()
    candidate.state, candidate.due_at = Candidate.State.DONE, None
    candidate.save()


@transaction.atomic
def accept(
    *, candidate: Candidate, name: str, domain: str, keep_spelling: bool = True, by: Any = None
) -> Brand:
    """Add the candidate to its industry, reusing another industry's brand if it is the same one.

    With `keep_spelling`, the name as the answers have it becomes an alias if `name` would miss it.
    """
    candidate = _lock_undecided(candidate)
    industry = candidate.industry
    try:
        row = _as_known(brand_row(industry.slug, name, domain, (), (), "It cannot join"))
    except ValueError as error:
        raise UserError(f"It cannot join: {error}") from None
    last_brand = Brand.objects.aggregate(last=Max("pk"))["last"] or 0
    load(catalog=Catalog(brands=[row]))
    brand = _brands_by_name(industry)[fold(row.name)]
    if keep_spelling and brand.pk > last_brand:
        _keep_spelling(candidate, brand)
    elif keep_spelling and not _counts(brand.rules(), candidate):  # a known brand's new alias is public news
        this_brand = Brand.objects.filter(pk=brand.pk)
        change_brands(brands=this_brand, edit=lambda: _keep_spelling(candidate, brand), reason=ALIAS_REASON)
    stores.track(stores.domains_of([industry]) & {brand.domain})
    candidate.domain = brand.domain
    _decide(candidate, Candidate.Status.JOINED, brand, by)
    close_listed(industry=industry)
    return brand


def _counts(rules: BrandRules, candidate: Candidate) -> bool:
    """Whether the brand's names cover the candidate's spelling, wherever the text uses it as a name."""
    lenient = BrandRules(rules.slug, tuple(replace(alias, strict=False) for alias in rules.aliases))
    return bool(Matcher([lenient]).mentions(candidate.name))


def _keep_spelling(candidate: Candidate, brand: Brand, *, strict: bool = False) -> None:
    if not _counts(Brand.objects.get(pk=brand.pk).rules(), candidate):
        _add_alias(brand, candidate.name, strict=strict or candidate.strict)


def _add_alias(brand: Brand, text: str, *, strict: bool) -> None:
    add_alias(brand=brand, text=text)
    if strict:
        make_strict(brand=brand, text=text)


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
    *,
    candidate: Candidate,
    brand: Brand,
    text: str,
    strict: bool = False,
    keep_spelling: bool = True,
    by: Any = None,
) -> list[Edit]:
    candidate = _lock_undecided(candidate)
    if not Brand.objects.listed_in(candidate.industry).filter(pk=brand.pk).exists():
        raise UserError(f"{brand} is not listed in {candidate.industry}.")
    try:
        text = matchable(text, "alias")
    except ValueError as error:
        raise UserError(f"Not saved: {error}") from None

    def add() -> None:
        if Alias(text).key not in {alias.key for alias in brand.rules().aliases}:
            _add_alias(brand, text, strict=strict)
        if keep_spelling:
            _keep_spelling(candidate, brand, strict=strict)

    edits = change_brands(brands=Brand.objects.filter(pk=brand.pk), edit=add, reason=ALIAS_REASON)
    _decide(candidate, Candidate.Status.ALIAS, brand, by)
    close_listed(industry=candidate.industry)
    return edits


@transaction.atomic
def reject(*, candidate: Candidate, by: Any = None) -> None:
    candidate = _lock_undecided(candidate)
    require_rejectable(candidate)
    _decide(candidate, Candidate.Status.REJECTED, None, by)


def listed_as(candidate: Candidate) -> Brand | None:
    return _brands_by_name(candidate.industry).get(fold(candidate.name))


@transaction.atomic
def close_listed(*, industry: Industry) -> None:
    """Close the candidates that have been added to the industry in some other way, and reopen any taken out."""
    reopen_unlisted(industry=industry)
    waiting = list(Candidate.objects.filter(industry=industry).awaiting_review())
    brands = _brands_by_name(industry) if waiting else {}
    for candidate in waiting:
        if not (brand := brands.get(fold(candidate.name))):
            continue
        is_name = brand.folded_name == fold(candidate.name)
        if candidate.kind == Candidate.Kind.ALIAS:
            if not _counts(brand.rules(), candidate):
                continue  # the brand has it only in other capitals
            is_name = brand.name == candidate.name
        candidate.reason = "It was added to the catalog in another way."
        _decide(candidate, Candidate.Status.JOINED if is_name else Candidate.Status.ALIAS, brand, None)


def reopen_unlisted(*, industry: Industry | None = None) -> list[str]:
    """Return to review the accepted names whose brands were deleted or left the industry. Returns the names."""
    listing = Listing.objects.filter(
        Q(brand=OuterRef("brand")) | Q(brand=OuterRef("brand__merged_into")), industry=OuterRef("industry")
    )
    unlisted = Candidate.objects.filter(~Exists(listing), status__in=ACCEPTED)
    if industry:
        unlisted = unlisted.filter(industry=industry)
    return _reopen(list(unlisted), "It was accepted, but its brand was later removed.")


def reopen_uncounted(*, brand: Brand, old_rules: BrandRules) -> None:
    """Return to review the accepted names that counted for the brand until its aliases were edited."""
    accepted = Candidate.objects.filter(Q(brand=brand) | Q(brand__merged_into=brand), status__in=ACCEPTED)
    lost = [
        candidate
        for candidate in accepted
        if _counts(old_rules, candidate) and not _counts(brand.rules(), candidate)
    ]
    _reopen(lost, f"It was accepted, but no longer counts for {brand}.")


def _reopen(candidates: list[Candidate], reason: str) -> list[str]:
    """`decided_at` stays set, which keeps a later scan from letting the name join by itself."""
    Candidate.objects.filter(pk__in=[candidate.pk for candidate in candidates]).update(
        status=Candidate.Status.REVIEW, brand=None, decided_by=None, reason=reason
    )
    return [candidate.name for candidate in candidates]


def _brands_by_name(industry: Industry) -> dict[str, Brand]:
    """Map each folded name and alias to its brand, including the names of merged brands."""
    listed = Brand.objects.listed_in(industry).with_rules().prefetch_related("absorbed")
    absorbed = {merged.folded_name: brand for brand in listed for merged in brand.absorbed.all()}
    return absorbed | {fold(alias.text): brand for brand in listed for alias in brand.rules().aliases}
