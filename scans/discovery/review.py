"""Accepts and rejects candidates. Each change applies from the next window."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from index.catalog.catalog_rules import check_rules
from index.catalog.changelog import BrandChange
from index.catalog.changes import Outcome, lock_catalog
from index.catalog.edits import AddAlias
from index.catalog.loading import Load
from index.errors import UserError
from index.files.records import BrandRow, Catalog, brand_row, matchable
from index.locks import lock_industry
from index.method.matching import Alias, BrandRules, Matcher
from index.method.names import fold
from index.models import Brand, Industry, Listing
from index.text.domains import registrable
from scans.discovery.models import Candidate, Draft
from scans.discovery.names import key_of
from verification import stores

ACCEPTED = (Candidate.Status.JOINED, Candidate.Status.ALIAS)
ALIAS_REASON = "Assistants use this name for the brand."


def lock(candidate: Candidate) -> None:
    lock_catalog()
    Candidate.objects.select_for_update(no_key=True).get(pk=candidate.pk)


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


@dataclass(frozen=True)
class Join:
    """Add the candidate to its industry, reusing another industry's brand if it is the same one.

    With `keep_spelling`, the name as the answers have it becomes an alias if `name` would miss it.
    """

    candidate: Candidate
    name: str
    domain: str
    keep_spelling: bool = True
    by: Any = None

    def apply(self, outcome: Outcome) -> None:
        candidate = _lock_undecided(self.candidate)
        industry = candidate.industry
        try:
            row = _as_known(brand_row(industry.slug, self.name, self.domain, (), (), "It cannot join"))
        except ValueError as error:
            raise UserError(f"It cannot join: {error}") from None
        listed = set(Brand.objects.listed_in(industry))
        Load(Catalog(brands=[row]), from_model=True).apply(outcome)
        brand, outcome.is_discovery = outcome.brand, True
        assert brand
        if self.keep_spelling:
            _keep_spelling(candidate, brand, outcome)
        stores.track(stores.domains_of([industry]) & {brand.domain})
        candidate.domain = brand.domain
        if brand in listed and brand.folded_name != fold(candidate.name):
            _decide(candidate, Candidate.Status.ALIAS, brand, self.by)
            outcome.messages.append(
                f"“{candidate}” is another name for {brand}, which is already in {industry}."
            )
        else:
            _decide(candidate, Candidate.Status.JOINED, brand, self.by)
            joins = (
                f"is already in {industry}" if brand in listed else f"joins {industry} from the next window"
            )
            outcome.messages.append(f"{brand} ({brand.domain or 'no domain'}) {joins}.")


@dataclass(frozen=True)
class JoinAll:
    """Add each candidate that can join, with its own name and domain."""

    candidates: Sequence[Candidate]
    by: Any = None

    def apply(self, outcome: Outcome) -> None:
        for candidate in self.candidates:
            joined = Outcome(outcome.reason)
            try:
                with transaction.atomic():
                    Join(candidate, candidate.name, candidate.domain, by=self.by).apply(joined)
                    check_rules(brands={joined.brand.slug: []} if joined.brand else {}, questions={})
            except UserError as error:
                outcome.warnings.append(f"{candidate}: {error}")
            else:
                outcome.messages += joined.messages
                outcome.warnings += joined.warnings
        outcome.is_discovery = True


def _counts(rules: BrandRules, candidate: Candidate) -> bool:
    """Whether the brand's names cover the candidate's spelling, wherever the text uses it as a name."""
    lenient = BrandRules(rules.slug, tuple(replace(alias, strict=False) for alias in rules.aliases))
    return bool(Matcher([lenient]).mentions(candidate.name))


def _keep_spelling(candidate: Candidate, brand: Brand, outcome: Outcome, *, strict: bool = False) -> None:
    if not _counts(Brand.objects.get(pk=brand.pk).rules(), candidate):
        AddAlias(brand, candidate.name, strict or candidate.strict).apply(outcome)


def _as_known(row: BrandRow) -> BrandRow:
    """Use the name of a brand at the same site that has this name as an alias, which a load would not find."""
    at_site = Brand.objects.with_rules().filter(domain__endswith=registrable(row.domain), merged_into=None)
    for brand in at_site if row.domain else ():
        names = {key_of(alias.text) for alias in brand.rules().aliases}
        if registrable(brand.domain) == registrable(row.domain) and key_of(row.name) in names:
            return BrandRow(row.industry, brand.name, brand.domain, (), (), row.where)
    return row


@dataclass(frozen=True)
class JoinAsAlias:
    candidate: Candidate
    brand: Brand
    text: str
    strict: bool = False
    keep_spelling: bool = True
    by: Any = None

    def apply(self, outcome: Outcome) -> None:
        candidate, brand = _lock_undecided(self.candidate), self.brand
        if not Brand.objects.listed_in(candidate.industry).filter(pk=brand.pk).exists():
            raise UserError(f"{brand} is not listed in {candidate.industry}.")
        try:
            text = matchable(self.text, "alias")
        except ValueError as error:
            raise UserError(f"Not saved: {error}") from None
        if Alias(text).key not in {alias.key for alias in brand.rules().aliases}:
            AddAlias(brand, text, self.strict).apply(outcome)
        if self.keep_spelling:
            _keep_spelling(candidate, brand, outcome, strict=self.strict)
        _decide(candidate, Candidate.Status.ALIAS, brand, self.by)
        outcome.messages.append(f"“{text}” counts for {brand} from the next window.")


@transaction.atomic
def reject(*, candidate: Candidate, by: Any = None) -> None:
    candidate = _lock_undecided(candidate)
    require_rejectable(candidate)
    if (brand := listed_as(candidate)) and _counts(brand.rules(), candidate):
        raise UserError(f"“{candidate}” already counts for {brand}. To stop that, change the brand.")
    _decide(candidate, Candidate.Status.REJECTED, None, by)


def settle_queues(*, changes: list[BrandChange]) -> None:
    """Bring proposed names and drafts into line with the catalog, after any change to it."""
    _reopen_unlisted()
    for change in changes:
        if change.before and change.before.rules != change.after.rules and not change.after.merged_into:
            _reopen_uncounted(change.brand_id, change.before.rules, change.after.rules)
    for industry in {industry for change in changes for industry in change.after.industries}:
        close_listed(industry=industry)
    Draft.objects.filter(status=Draft.Status.ACCEPTED, industry=None).update(status=Draft.Status.REVIEW)


def listed_as(candidate: Candidate) -> Brand | None:
    return _brands_by_name(candidate.industry).get(fold(candidate.name))


@transaction.atomic
def close_listed(*, industry: Industry) -> None:
    """Close the candidates that have been added to the industry in some other way."""
    lock_industry(industry.pk)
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


def _reopen_unlisted() -> None:
    """Return to review the accepted names whose brands were deleted or left the industry."""
    listing = Listing.objects.filter(
        Q(brand=OuterRef("brand")) | Q(brand=OuterRef("brand__merged_into")), industry=OuterRef("industry")
    )
    unlisted = Candidate.objects.filter(~Exists(listing), status__in=ACCEPTED)
    _reopen(list(unlisted), "It was accepted, but its brand was later removed.")


def _reopen_uncounted(brand: int, old: BrandRules, new: BrandRules) -> None:
    """Return to review the accepted names that counted for the brand until its aliases were edited."""
    accepted = Candidate.objects.filter(Q(brand=brand) | Q(brand__merged_into=brand), status__in=ACCEPTED)
    lost = [candidate for candidate in accepted if _counts(old, candidate) and not _counts(new, candidate)]
    _reopen(lost, f"It was accepted, but no longer counts for {new.aliases[0].text}.")


def _reopen(candidates: list[Candidate], reason: str) -> None:
    """`decided_at` stays set, which keeps a later scan from letting the name join by itself."""
    Candidate.objects.filter(pk__in=[candidate.pk for candidate in candidates]).update(
        status=Candidate.Status.REVIEW, brand=None, decided_by=None, reason=reason
    )


def _brands_by_name(industry: Industry) -> dict[str, Brand]:
    """Map each folded name and alias to its brand, including the names of merged brands."""
    listed = Brand.objects.listed_in(industry).with_rules().prefetch_related("absorbed")
    absorbed = {merged.folded_name: brand for brand in listed for merged in brand.absorbed.all()}
    return absorbed | {fold(alias.text): brand for brand in listed for alias in brand.rules().aliases}
