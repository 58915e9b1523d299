"""The first classifier: labels how an answer describes each brand that the matcher found in it."""

from collections.abc import Iterator, Sequence
from itertools import count, groupby
from typing import NamedTuple

from django.db.models import QuerySet

from index.models import Answer, Assistant, Mention
from index.models.windows import text_hash
from scans.assistants import Reply
from scans.calls import small_model
from scans.models import Batch, Call
from stability import cautions, classifiers
from stability.analysis.records import CAUTIONED, SHORTLIST, settle_top_choices
from stability.classifiers import CallSubject
from stability.models import Classifier, Label
from stability.prompts import MentionLabel, MentionLabels

MENTIONS_PER_CALL = 200
CHARACTERS_PER_CALL = 80_000
TOKENS_PER_LABEL = 40
LONGEST_PHRASE, LONGEST_CAUTION = 120, 300


class ToLabel(NamedTuple):
    pk: int
    assistant: int
    question: str
    text: str
    mentions: dict[int, str]  # each as the answer spells it


def labelable(answers: QuerySet[Answer]) -> list[ToLabel]:
    columns = ("pk", "member__assistant", "question__text", "text")
    rows = answers.exclude(text="").order_by("member__assistant", "id").values_list(*columns)
    found = {pk: ToLabel(pk, assistant, question, text, {}) for pk, assistant, question, text in rows}
    for answer, pk, text in Mention.objects.filter(answer__in=found).values_list("answer", "pk", "text"):
        found[answer].mentions[pk] = text
    return [answer for answer in found.values() if answer.mentions]


def groups(answers: Sequence[ToLabel]) -> Iterator[list[ToLabel]]:
    """Split the answers into groups of one call each. A group has one assistant, so a purge can find it."""
    for _, own in groupby(answers, key=lambda answer: answer.assistant):
        group: list[ToLabel] = []
        mentions = characters = 0
        for answer in own:
            mentions, characters = mentions + len(answer.mentions), characters + len(answer.text)
            if group and (mentions > MENTIONS_PER_CALL or characters > CHARACTERS_PER_CALL):
                yield group
                group, mentions, characters = [], len(answer.mentions), len(answer.text)
            group.append(answer)
        yield group


def label_calls(classifier: Classifier, batch: Batch, answers: QuerySet[Answer]) -> list[Call]:
    """Return the calls that label these answers, apart from withheld ones whose vendor has no small model here."""
    return [
        label_call(classifier, batch, reader, group)
        for group in groups(labelable(answers))
        if (reader := classifiers.reader_of(classifier, group[0].assistant))
    ]


def label_call(classifier: Classifier, batch: Batch, reader: Assistant, answers: Sequence[ToLabel]) -> Call:
    numbers = count(1)
    material = [
        {
            "question": answer.question,
            "text": answer.text,
            "mentions": [{"mention": next(numbers), "brand": name} for name in answer.mentions.values()],
        }
        for answer in answers
    ]
    mentions = [(answer.pk, list(answer.mentions)) for answer in answers]
    return classifiers.call(
        classifier,
        batch,
        "label",
        reader=reader,
        key=f"label {classifier.pk} {answers[0].pk}",
        material={"answers": material},
        shape=MentionLabels,
        subject={"answers": mentions, "quotes": [answers[0].assistant]},
        output_tokens=TOKENS_PER_LABEL * (next(numbers) - 1),
    )


def given_labels(call: Call, reply: Reply) -> dict[tuple[int, int], MentionLabel] | None:
    """Return what the model gave, by answer and mention, or None if the reply is invalid."""
    answers = call.subject_as(CallSubject)["answers"]
    numbered = dict(enumerate(((answer, key) for answer, mentions in answers for key in mentions), 1))

    def check(found: MentionLabels) -> None:
        numbers = [label.mention for label in found.labels]
        if unknown := set(numbers) - set(numbered):
            raise ValueError(f"there is no mention {min(unknown)}")
        if len(set(numbers)) < len(numbers):
            raise ValueError("a mention is labeled twice")
        # Otherwise a skipped answer would look like one that shortlists nobody.
        if len({numbered[number][0] for number in numbers}) < len(answers):
            raise ValueError("an answer has no label at all")

    found = small_model.parsed(call, reply, MentionLabels, check)
    return {numbered[label.mention]: label for label in found.labels} if found else None


def labels_in(call: Call, reply: Reply) -> list[Label]:
    """Return unsaved labels for all the call's mentions, or none if the reply is invalid."""
    if not (found := given_labels(call, reply)):
        return []
    answers: dict[int, list[int]] = dict(call.subject_as(CallSubject)["answers"])
    given = {pk: label for (_, pk), label in found.items()}
    labels = []
    for answer, text in Answer.objects.filter(pk__in=answers).values_list("pk", "text"):
        words, mentions = small_model.plain_words(text), answers[answer]
        uncapped = [given[pk].label if pk in given else "" for pk in mentions]
        kinds = settle_top_choices(uncapped)
        for pk, kind in zip(mentions, kinds, strict=True):
            phrase = (
                small_model.quoted(given[pk].best_for, words, LONGEST_PHRASE) if kind in SHORTLIST else ""
            )
            caution = (
                small_model.quoted(given[pk].caution, words, LONGEST_CAUTION) if kind == CAUTIONED else ""
            )
            labels.append(
                Label(
                    mention_id=pk,
                    classifier_id=call.subject_as(CallSubject)["classifier"],
                    model=reply.model,
                    kind=kind,
                    phrase=phrase,
                    caution=caution,
                    caution_kind=cautions.kind_of(caution),
                    capped=kinds != uncapped,
                    wording=text_hash(small_model.plain_words(phrase))[:16] if phrase else "",
                    use_case=None if phrase else "",
                )
            )
    return labels
