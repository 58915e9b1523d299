"""Finds the brands that answers name and their rosters lack, for the check that counts every brand."""

from collections.abc import Sequence

from django.db.models import Q, QuerySet

from index.method.matching import Alias, BrandRules, Matcher
from index.models import Answer, Brand, Industry, Window
from scans.discovery import name_extraction
from scans.discovery.models import Candidate, Sighting
from scans.models import Batch, Call

# By answer: where each brand first appears, and its slug or a placeholder. An answer that was not searched is absent.
OffRoster = dict[int, list[tuple[int, str]]]


def brands_in(windows: Sequence[Window]) -> OffRoster:
    found = _from_discovery([window for window in windows if window.kind != Window.Kind.STUDY])
    waves = [window for window in windows if window.kind == Window.Kind.STUDY]
    for industry in {wave.industry for wave in waves}:
        found |= _from_matching(industry, [wave for wave in waves if wave.industry == industry])
    return found


def _credible_candidates() -> QuerySet[Candidate]:
    """Return the names that became a brand or an alias, or that a model called a brand and nobody rejected."""
    credible = Q(brand__isnull=False) | Q(kind=Candidate.Kind.BRAND, parent="")
    return Candidate.objects.filter(credible).exclude(status=Candidate.Status.REJECTED)


def _placeholder_slug(candidate: int) -> str:
    return f"candidate {candidate}"  # no slug has a space


def _from_discovery(windows: Sequence[Window]) -> OffRoster:
    """Use what discovery saw, in the windows that its model read completely."""
    finished = Batch.objects.filter(
        window__in=windows, purpose=name_extraction.PURPOSE, settled=True, stopped_by=""
    )
    read = (
        finished.filter(calls__state=Call.State.DONE).exclude(calls__state=Call.State.FAILED).values("window")
    )
    found: OffRoster = {pk: [] for pk in Answer.objects.filter(window__in=read).values_list("pk", flat=True)}
    sightings = Sighting.objects.filter(answer__window__in=read, candidate__in=_credible_candidates())
    columns = ("answer", "start", "candidate", "candidate__brand__slug")
    for answer, start, candidate, slug in sightings.values_list(*columns):
        if answer in found:  # a batch may have settled between the two queries
            found[answer].append((start, slug or _placeholder_slug(candidate)))
    return found


def _from_matching(industry: Industry, waves: Sequence[Window]) -> OffRoster:
    """Search a study's answers for the other names that its industry knows, since discovery skips waves."""
    roster = {entry.slug: entry.rules() for entry in waves[0].roster.all()}
    listed = Brand.objects.listed_in(industry).exclude(slug__in=roster).with_rules()
    others = [brand.rules() for brand in listed]
    for candidate in _credible_candidates().filter(industry=industry, brand=None):
        others.append(BrandRules(_placeholder_slug(candidate.pk), (Alias(candidate.name),)))
    if not others:
        return {}
    matcher, found = Matcher([*roster.values(), *others]), {}
    for pk, text in Answer.objects.filter(window__in=waves).exclude(text="").values_list("pk", "text"):
        found[pk] = [
            (match.start, match.brand) for match in matcher.mentions(text) if match.brand not in roster
        ]
    return found
