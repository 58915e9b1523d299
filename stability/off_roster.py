"""Finds and labels the brands that answers name and their rosters lack, for the check that counts every brand."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Q, QuerySet

from index.method.matching import Alias, BrandRules, Matcher
from index.models import Answer, Brand, Industry, Window
from index.models.windows import text_hash
from scans.assistants import Reply
from scans.discovery import name_extraction
from scans.discovery.models import Candidate, Sighting
from scans.models import Batch, Call
from stability import classifiers, recommendations
from stability.classifiers import CallSubject
from stability.models import Classifier, OffRosterLabel

STEP = "others"


class Other(NamedTuple):
    start: int  # where it first appears
    brand: str  # a slug or a placeholder
    text: str = ""
    label: str | None = None  # None: not labeled, as in every window but a study's


OffRoster = dict[int, list[Other]]  # by answer; one that was not searched is absent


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
            found[answer].append(Other(start, slug or _placeholder_slug(candidate)))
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
    stored = OffRosterLabel.objects.filter(answer__window__in=waves).values_list("answer", "start", "kind")
    labels = {(answer, start): kind for answer, start, kind in stored}
    for pk, text in Answer.objects.filter(window__in=waves).exclude(text="").values_list("pk", "text"):
        found[pk] = [
            Other(match.start, match.brand, match.text, labels.get((pk, match.start)))
            for match in matcher.mentions(text)
            if match.brand not in roster
        ]
    return found


def label_calls(classifier: Classifier, batch: Batch, window: Window) -> list[Call]:
    """Return the calls that label a study's brands off the roster. They are apart, so the frozen labels stay as planned.

    An industry's latest wave does this for its earlier ones too, since names are discovered as the study goes on.
    """
    published = Window.objects.filter(industry=window.industry_id, status=Window.Status.PUBLISHED)
    waves = (
        list(published.filter(wave__study=classifier.study_id).order_by("id")) if classifier.study_id else []
    )
    if window not in waves[-1:]:
        return []
    unlabeled = {
        pk: names
        for pk, others in _from_matching(window.industry, waves).items()
        if (names := {other.start: other.text for other in others if other.label is None})
    }
    rows = Answer.objects.filter(window__in=waves).order_by("member__assistant", "id")
    answers = [
        recommendations.ToLabel(pk, assistant, question, text, unlabeled[pk])
        for pk, assistant, question, text in rows.values_list(
            "pk", "member__assistant", "question__text", "text"
        )
        if pk in unlabeled
    ]
    calls = []
    for group in recommendations.groups(answers):
        if reader := classifiers.reader_of(classifier, group[0].assistant):
            call = recommendations.label_call(classifier, batch, reader, group)
            subject = call.subject_as(CallSubject)
            subject["step"], call.key = STEP, f"{STEP} {text_hash(repr(subject['answers']))}"
            calls.append(call)
    return calls


def record_labels(call: Call, reply: Reply) -> None:
    if given := recommendations.given_labels(call, reply):
        subject = call.subject_as(CallSubject)
        kinds = {place: label.label for place, label in given.items()}
        labels = [
            OffRosterLabel(
                answer_id=answer,
                classifier_id=subject["classifier"],
                start=start,
                kind=kinds.get((answer, start), ""),
            )
            for answer, starts in subject["answers"]
            for start in starts
        ]
        OffRosterLabel.objects.bulk_create(labels, ignore_conflicts=True)
