"""Turns stored windows and labels into the input of the analysis."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, timedelta
from typing import NamedTuple

from django.db.models import F

from index.method.matching import BrandRules
from index.method.questions import latest_spellings
from index.method.results import same_rules
from index.models import Answer, Industry, Mention, RosterEntry, Window
from stability.analysis.records import ONE_OF_MANY, SHORTLIST, TOP_CHOICE, Observed, Place
from stability.classifiers import Subject
from stability.models import Classifier, Label
from stability.off_roster import OffRoster, Other

# An industry's report covers a quarter, so that years of windows take no longer to analyze than one.
PERIOD = timedelta(days=91)
FEWEST_WINDOWS, MOST_WINDOWS = 6, 40


class _Label(NamedTuple):
    """The columns of a Label that the analysis needs. The defaults stand for a mention without one."""

    classifier: int = 0
    kind: str = ""
    use_case: str | None = ""
    wording: str = ""
    caution_kind: str = ""
    capped: bool | None = None
    second_kind: str | None = None
    second_use_case: str | None = None


@dataclass
class _Mentions:
    """One answer's mentions in order, with each one's label and where it starts in the text."""

    places: list[Place] = field(default_factory=list)
    labels: list[_Label] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)

    def second_pass(self) -> tuple[Place, ...] | None:
        if not self.labels or self.labels[0].second_kind is None:
            return None
        places = []
        for place, label in zip(self.places, self.labels, strict=True):
            if label.second_kind in SHORTLIST:
                use_case = place.use_case if label.second_use_case is None else label.second_use_case
                places.append(place._replace(label=label.second_kind, use_case=use_case))
            else:  # only a shortlisted brand is "best for" anything
                places.append(Place(place.brand, place.position, label.second_kind or ""))
        return tuple(places)

    def merged_with(self, others: list[Other]) -> dict[str, str | None]:
        """Return these brands and the others, each once, in order of appearance, with their labels."""
        own = [
            Other(start, place.brand, label=place.label)
            for start, place in zip(self.starts, self.places, strict=True)
        ]
        is_capped = any(label.capped for label in self.labels)
        merged: dict[str, str | None] = {}
        for other in sorted(own + others, key=lambda other: other.start):
            merged.setdefault(
                other.brand, ONE_OF_MANY if is_capped and other.label == TOP_CHOICE else other.label
            )
        return merged


def windows_of(subject: Subject) -> list[Window]:
    """Return the windows that the subject's report covers, oldest first."""
    if not isinstance(subject, Industry):
        waves = Window.objects.filter(wave__study=subject, status=Window.Status.PUBLISHED)
        return list(waves.select_related("industry").order_by("date", "id"))
    newest = list(subject.windows.in_use().newest_first()[:MOST_WINDOWS])
    return [
        window
        for number, window in enumerate(newest)
        if number < FEWEST_WINDOWS or newest[0].date - window.date <= PERIOD
    ][::-1]


def observed(windows: Sequence[Window], off_roster: OffRoster | None = None) -> list[Observed]:
    """Return the answers to compare. A brand is left out of the windows that matched it by earlier rules.

    Otherwise a new alias or a merge would look like drift.
    """
    outdated = _outdated_brands(windows)
    return [
        _without(answer, outdated[answer.industry, answer.run])
        for answer in observed_by_answer(windows, off_roster).values()
    ]


def _outdated_brands(windows: Sequence[Window]) -> dict[tuple[str, str], set[str]]:
    """Return, by industry and window, the brands that a later one of these windows has other rules for."""
    latest: dict[tuple[str, str], BrandRules] = {}
    outdated = defaultdict(set)
    entries = RosterEntry.objects.filter(window__in=windows).order_by("-window__date", "-window__sequence")
    for entry in entries.annotate(industry=F("window__industry__slug"), key=F("window__key")):
        rules = entry.rules()
        if not same_rules(latest.setdefault((entry.industry, entry.slug), rules), rules):
            outdated[entry.industry, entry.key].add(entry.slug)
    return outdated


def _without(answer: Observed, brands: set[str]) -> Observed:
    def kept(places: tuple[Place, ...]) -> tuple[Place, ...]:
        return tuple(place for place in places if place.brand not in brands)

    if not brands:
        return answer
    return replace(
        answer,
        places=kept(answer.places),
        second_pass=answer.second_pass and kept(answer.second_pass),
        roster=answer.roster and answer.roster - brands,
    )


def names_only(windows: Sequence[Window]) -> list[Observed]:
    """Return each answer with only its assistant, industry and brands, which is all that the overlap control uses."""
    places = defaultdict(list)
    mentions = Mention.objects.filter(answer__window__in=windows)
    for answer, slug, position in mentions.values_list("answer", "entry__slug", "position"):
        places[answer].append(Place(slug, position))
    by_pk = {window.pk: window for window in windows}
    answers = Answer.objects.filter(window__in=windows)
    return [
        Observed(assistant, "", by_pk[window].date, tuple(places[pk]), industry=industry)
        for pk, window, assistant, industry in answers.values_list(
            "pk", "window", "member__slug", "window__industry__slug"
        )
    ]


def observed_by_answer(windows: Sequence[Window], off_roster: OffRoster | None = None) -> dict[int, Observed]:
    """Return each answer by its primary key, with the labels of the newest classifier that has read it."""
    slugs, roster_slugs = {}, defaultdict(set)
    entries = RosterEntry.objects.filter(window__in=windows)
    for pk, window_id, slug in entries.values_list("pk", "window", "slug"):
        slugs[pk] = slug
        roster_slugs[window_id].add(slug)
    rosters = {window_id: frozenset(brands) for window_id, brands in roster_slugs.items()}
    mentions = _mentions(windows, slugs)

    columns = ("member__slug", "question__text", "question__form", "question__industry__slug", "model")
    answers = Answer.objects.filter(window__in=windows).order_by("id")
    rows = list(answers.values_list("pk", "member", "window", "asked_at", *columns))

    # An answer that names no brand needs no call. It counts as labeled, and as not capped, when the
    # same assistant's other answers in its window are.
    default_labels: dict[int, _Label] = defaultdict(_Label)
    for pk, member, *_ in rows:
        for label in mentions[pk].labels[:1]:
            if label.classifier > default_labels[member].classifier:
                default_labels[member] = _Label(
                    label.classifier, capped=None if label.capped is None else False
                )
    used = Classifier.objects.filter(
        pk__in={own.labels[0].classifier for own in mentions.values() if own.labels}
    )
    classifier_names = {classifier.pk: str(classifier) for classifier in used}

    spellings = latest_spellings(question for *_, question, _form, _industry, _model in rows)
    windows_by_pk, off_roster, found = {window.pk: window for window in windows}, off_roster or {}, {}
    for pk, member, window_id, asked_at, assistant, question, form, industry, model in rows:
        own, window = mentions[pk], windows_by_pk[window_id]
        label = own.labels[0] if own.labels else default_labels[member]
        everyone = own.merged_with(off_roster[pk]) if pk in off_roster else None
        labels = [kind for kind in (everyone or {}).values() if kind is not None]
        found[pk] = Observed(
            assistant=assistant,
            question=spellings[question],
            date=asked_at.astimezone(UTC).date() if asked_at else window.date,
            places=tuple(own.places),
            classifier=classifier_names.get(label.classifier, ""),
            industry=industry,
            form=form,
            run=window.key,
            model=model,
            roster=rosters.get(window_id, frozenset()),
            use_cases_known=all(label.use_case is not None for label in own.labels),
            capped=label.capped,
            second_pass=own.second_pass(),
            all_brands=None if everyone is None else tuple(everyone),
            all_labels=tuple(labels) if everyone is not None and len(labels) == len(everyone) else None,
        )
    return found


def _mentions(windows: Sequence[Window], slugs: dict[int, str]) -> dict[int, _Mentions]:
    stored = Label.objects.filter(mention__answer__window__in=windows).order_by("classifier_id")
    labels = {row[0]: _Label._make(row[1:]) for row in stored.values_list("mention", *_Label._fields)}
    found: dict[int, _Mentions] = defaultdict(_Mentions)
    no_label = _Label()
    rows = Mention.objects.filter(answer__window__in=windows).order_by("answer_id", "position")
    for pk, answer, entry, position, start in rows.values_list("pk", "answer", "entry", "position", "start"):
        label, own = labels.get(pk, no_label), found[answer]
        own.places.append(
            Place(slugs[entry], position, label.kind, label.use_case or "", label.wording, label.caution_kind)
        )
        own.labels.append(label)
        own.starts.append(start)
    return found
