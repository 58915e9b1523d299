"""The second classifier: it drafts an industry's use cases once, and then sorts "best for" phrases into them."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from django.db.models import QuerySet

from index.files.values import one_line
from index.models import Assistant, Industry
from index.models.windows import text_hash
from scans.assistants import Reply
from scans.calls import small_model
from scans.models import Batch, Call
from stability import classifiers
from stability.classifiers import CallSubject
from stability.models import Classifier, Label, UseCases
from stability.prompts import DraftedUseCases, SortedPhrases

LEAST_PHRASES = 12  # distinct phrases needed for a draft
PHRASES_PER_CALL = 200
TOKENS_PER_PHRASE = 20
LONGEST_NAME = 60
AUTHOR = "mention__answer__member__assistant"
IN_INDUSTRY = "mention__answer__window__industry"


def names_of(industry: Industry) -> list[str]:
    return UseCases.objects.filter(industry=industry).values_list("names", flat=True).first() or []


def _by_reader(
    classifier: Classifier, labels: QuerySet[Label]
) -> Iterator[tuple[Assistant, QuerySet[Label]]]:
    """Split the labels by the model that may be sent their phrases."""
    authors = defaultdict(list)
    for author in labels.exclude(phrase="").order_by(AUTHOR).values_list(AUTHOR, flat=True).distinct():
        if reader := classifiers.reader_of(classifier, author):
            authors[reader].append(author)
    for reader, own in authors.items():
        yield reader, labels.filter(**{f"{AUTHOR}__in": own})


def _phrases(labels: QuerySet[Label]) -> tuple[dict[str, str], list[int]]:
    """Return each wording's phrase, the most common first, and the assistants that are quoted."""
    columns = ("wording", "phrase", AUTHOR)
    rows = list(labels.exclude(phrase="").order_by("id").values_list(*columns))
    phrases = {wording: phrase for wording, phrase, _ in rows}
    by_frequency = Counter(wording for wording, _, _ in rows).most_common()
    return {wording: phrases[wording] for wording, _ in by_frequency}, sorted({row[2] for row in rows})


def draft_calls(classifier: Classifier, batch: Batch, industry: Industry) -> Iterator[Call]:
    """Draft from the most phrases that one model may be sent."""
    labels = classifier.labels.filter(**{IN_INDUSTRY: industry})
    shares = [(reader, *_phrases(own)) for reader, own in _by_reader(classifier, labels)]
    reader, phrases, quotes = max(shares, key=lambda share: len(share[1]), default=(None, {}, []))
    if reader and len(phrases) >= LEAST_PHRASES:
        yield classifiers.call(
            classifier,
            batch,
            "draft",
            reader=reader,
            key=f"draft {classifier.pk}",
            material={"industry": industry.name, "phrases": list(phrases.values())[:PHRASES_PER_CALL]},
            shape=DraftedUseCases,
            subject={"industry": industry.pk, "quotes": quotes},
        )


def record_draft(call: Call, reply: Reply) -> None:
    def names(drafted: DraftedUseCases) -> list[str]:
        return [one_line(name, "use case", limit=LONGEST_NAME) for name in drafted.use_cases]

    def check(drafted: DraftedUseCases) -> None:
        different = {name.casefold() for name in names(drafted)}
        if len(different) not in (7, 8) or len(different) < len(drafted.use_cases):
            raise ValueError("there must be seven or eight different use cases")

    if drafted := small_model.parsed(call, reply, DraftedUseCases, check):
        classifier = Classifier.objects.get(pk=call.subject_as(CallSubject)["classifier"])
        UseCases.objects.get_or_create(  # of two windows that draft at once, the first counts
            industry_id=call.subject_as(CallSubject)["industry"],
            defaults={"names": names(drafted), "drafted_by": str(classifier)},
        )


def sort_calls(
    classifier: Classifier, batch: Batch, industry: Industry, labels: QuerySet[Label]
) -> Iterator[Call]:
    taken: set[str] = set()  # a wording is sorted once, whoever used it
    for reader, own in _by_reader(classifier, labels):
        phrases, quotes = _phrases(own)
        new = {wording: phrase for wording, phrase in phrases.items() if wording not in taken}
        taken.update(new)
        yield from _sort_calls(classifier, batch, industry, reader, new, quotes)


def _sort_calls(
    classifier: Classifier,
    batch: Batch,
    industry: Industry,
    reader: Assistant,
    phrases: dict[str, str],
    quotes: list[int],
) -> Iterator[Call]:
    wordings, names = sorted(phrases), names_of(industry)
    for start in range(0, len(wordings), PHRASES_PER_CALL):
        part = wordings[start : start + PHRASES_PER_CALL]
        numbered = [{"phrase": number, "text": phrases[phrase]} for number, phrase in enumerate(part, 1)]
        yield classifiers.call(
            classifier,
            batch,
            "sort",
            reader=reader,
            key=f"sort {classifier.pk} {industry.pk} {text_hash(' '.join(part))}",
            material={"industry": industry.name, "use_cases": names, "phrases": numbered},
            shape=SortedPhrases,
            subject={"industry": industry.pk, "wordings": part, "quotes": quotes},
            output_tokens=TOKENS_PER_PHRASE * len(part),
        )


def record_sorting(call: Call, reply: Reply, field: str, labels: QuerySet[Label]) -> None:
    """Fill `field`, where it is still null, in those of `labels` that have one of the call's wordings."""
    industry = Industry.objects.get(pk=call.subject_as(CallSubject)["industry"])
    wordings = call.subject_as(CallSubject)["wordings"]
    known = {name.casefold(): name for name in ("", *names_of(industry))}

    def check(found: SortedPhrases) -> None:
        if sorted(phrase.phrase for phrase in found.phrases) != list(range(1, len(wordings) + 1)):
            raise ValueError("each phrase must be sorted once")
        if any(phrase.use_case.strip().casefold() not in known for phrase in found.phrases):
            raise ValueError("a use case is not on the list")

    if found := small_model.parsed(call, reply, SortedPhrases, check):
        names = {
            wordings[phrase.phrase - 1]: known[phrase.use_case.strip().casefold()] for phrase in found.phrases
        }
        _fill(
            labels.filter(classifier=call.subject_as(CallSubject)["classifier"], **{IN_INDUSTRY: industry}),
            field,
            names,
        )


def reuse_sorting(classifier: Classifier, industry: Industry) -> None:
    """Copy use cases to new labels with a known wording, so that each wording is sorted and paid for once."""
    own = classifier.labels.filter(**{IN_INDUSTRY: industry})
    waiting = classifier.labels.filter(use_case=None).values("wording")
    earlier = own.filter(wording__in=waiting, use_case__isnull=False).values_list("wording", "use_case")
    _fill(own, "use_case", {wording: name or "" for wording, name in earlier.distinct()})


def _fill(labels: QuerySet[Label], field: str, names: dict[str, str]) -> None:
    rows = defaultdict(list)
    for pk, wording in labels.filter(**{field: None}, wording__in=names).values_list("pk", "wording"):
        rows[names[wording]].append(pk)
    for name, pks in rows.items():
        Label.objects.filter(pk__in=pks, **{field: None}).update(**{field: name})
