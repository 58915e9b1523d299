"""Looks for each new brand's store, and lets the brand join once a site confirms it."""

import logging
from typing import TYPE_CHECKING

from index.catalog.changes import change_catalog
from index.catalog.name_forms import core_words
from index.errors import UserError
from index.jobs.claiming import JobWork
from index.jobs.database import writing
from index.models import Brand
from index.text.domains import registrable
from scans.discovery import review
from scans.discovery.links import linked_domains
from scans.discovery.models import Candidate, CandidateQuerySet
from verification.stores import fetcher

if TYPE_CHECKING:
    from scans.discovery.identity import Identity

log = logging.getLogger(__name__)
MOST_LINKS = 3


class StoreSearches(JobWork[Candidate, "list[Identity]"]):
    """Searches for the stores of the candidates that are due: all of them, or only those `among` a given set."""

    kind = "discovery"
    at_once = 4

    def __init__(self, among: CandidateQuerySet | None = None) -> None:
        super().__init__(Candidate.objects.all() if among is None else among)

    def perform(self, job: Candidate) -> "list[Identity]":
        return _search(job)

    def record(self, job: Candidate, result: "list[Identity]") -> None:
        record_search(candidate=job, tried=result)

    def give_up(self, job: Candidate, error: Exception | None) -> None:
        reason = "The search for its store could not be completed."
        job.release(Candidate.State.FAILED, status=Candidate.Status.REVIEW, reason=reason)


def _search(candidate: Candidate) -> "list[Identity]":
    """Try each likely site until one is the brand's, and return what each showed."""
    from scans.discovery.identity import identify  # the HTTP client is slow to import

    tried = []
    for domain in dict.fromkeys(
        filter(None, [*linked_domains(candidate)[:MOST_LINKS], candidate.model_domain])
    ):
        tried.append(identify(domain, candidate.name, fetcher(), industry=candidate.industry.name))
        if tried[-1].confirmed:
            break
    return tried


def record_search(*, candidate: Candidate, tried: "list[Identity]") -> None:
    with writing():
        review.lock(candidate)
        reason = (
            " ".join(attempt.reason for attempt in tried)
            or "No answer links to its store, and the model knew none."
        )
        if not candidate.release(Candidate.State.DONE, status=Candidate.Status.REVIEW, reason=reason):
            return  # staff have decided meanwhile
        row = Candidate.objects.filter(pk=candidate.pk)
        if not tried or not tried[-1].confirmed:
            row.update(domain="")  # otherwise staff might accept a retailer's site along with the name
            return
        row.update(domain=tried[-1].domain, reason=tried[-1].reason)
        try:
            _join(row.get())
        except UserError as refusal:
            row.update(reason=f"{tried[-1].reason} {refusal}", parent=_owner(row.get()))
        log.info("candidate=%s domain=%s %s", candidate.pk, tried[-1].domain, row.get().status)


def _join(candidate: Candidate) -> None:
    if (owner := _owner(candidate)) and not review.listed_as(candidate):
        raise UserError(f"That is the store of {owner}, so this may be an alias.")
    words = core_words(candidate.name)
    for rejected in candidate.industry.candidates.filter(status=Candidate.Status.REJECTED):
        if rejected.domain == candidate.domain or (
            rejected.kind in (Candidate.Kind.BRAND, Candidate.Kind.CARD)
            and all(one == other for one, other in zip(words, core_words(rejected.name), strict=False))
        ):
            raise UserError(f"It may be another name for {rejected.name}, which was rejected.")
    outcome = change_catalog(
        review.Join(candidate, candidate.name, candidate.domain),
        reason=review.ALIAS_REASON,
        only_if=lambda outcome: not outcome.has_consequences,  # those are for staff to weigh
    )
    if not outcome.saved:
        raise UserError(" ".join(outcome.warnings))


def _owner(candidate: Candidate) -> str:
    """Return the listed brand that has the candidate's domain."""
    listed = Brand.objects.listed_in(candidate.industry).exclude(domain="")
    return next((brand.name for brand in listed if registrable(brand.domain) == candidate.domain), "")
