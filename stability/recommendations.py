"""The first classifier: how an answer speaks of each brand that the matcher found in it."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import count, groupby

from django.db.models import Prefetch, QuerySet

from index.models import Answer, Mention
from index.models.windows import text_hash
from scans import small_model
from scans.assistants import Reply
from scans.models import Batch, Call
from stability import classifiers
from stability.analysis.records import CAUTIONED, SHORTLIST, settle_top_choices
from stability.models import Classifier, Label
from stability.prompts import MentionLabels

MENTIONS_PER_CALL = 200
CHARACTERS_PER_CALL = 80_000
TOKENS_PER_LABEL = 40
LONGEST_PHRASE, LONGEST_CAUTION = 120, 300


def labellable(answers: QuerySet[Answer]) -> list[Answer]:
    mentions = Prefetch("mentions", Mention.objects.only("answer", "text"))
    found = answers.exclude(text="").defer("raw", "citations", "usage").select_related("question", "member")
    ordered = found.prefetch_related(mentions).order_by("member__assistant", "id")
    return [answer for answer in ordered if answer.mentions.all()]


def groups(answers: Sequence[Answer]) -> Iterator[list[Answer]]:
    """As many as one call can take. Each group has one assistant's words, so that a purge can find them."""
    for _, own in groupby(answers, key=lambda answer: answer.member.assistant_id):
        group: list[Answer] = []
        mentions = characters = 0
        for answer in own:
            mentions, characters = mentions + len(answer.mentions.all()), characters + len(answer.text)
            if group and (mentions > MENTIONS_PER_CALL or characters > CHARACTERS_PER_CALL):
                yield group
                group, mentions, characters = [], len(answer.mentions.all()), len(answer.text)
            group.append(answer)
        yield group


def label_call(classifier: Classifier, batch: Batch, answers: Sequence[Answer]) -> Call:
    numbers = count(1)
    material = [
        {
            "question": answer.question.text,
            "text": answer.text,
            "mentions": [{"mention": next(numbers), "brand": each.text} for each in answer.mentions.all()],
        }
        for answer in answers
    ]
    mentions = [[answer.pk, [each.pk for each in answer.mentions.all()]] for answer in answers]
    return classifiers.call(
        classifier,
        batch,
        "label",
        key=f"label {classifier.pk} {answers[0].pk}",
        material={"answers": material},
        shape=MentionLabels,
        subject={"answers": mentions, "quotes": [answers[0].member.assistant_id]},
        output_tokens=TOKENS_PER_LABEL * (next(numbers) - 1),
    )


def labels_in(call: Call, reply: Reply) -> list[Label]:
    """Unsaved labels for all the call's mentions; none if the reply is invalid."""
    answers: dict[int, list[int]] = dict(call.subject["answers"])
    numbered = dict(enumerate((pk for mentions in answers.values() for pk in mentions), 1))

    def check(found: MentionLabels) -> None:
        numbers = [each.mention for each in found.labels]
        if unknown := set(numbers) - set(numbered):
            raise ValueError(f"there is no mention {min(unknown)}")
        if len(set(numbers)) < len(numbers):
            raise ValueError("a mention is labelled twice")
        # Taken as it is, a skipped answer would look like one that shortlists nobody.
        labelled = {numbered[number] for number in numbers}
        if any(labelled.isdisjoint(mentions) for mentions in answers.values()):
            raise ValueError("an answer has no label at all")

    if not (found := small_model.parsed(call, reply, MentionLabels, check)):
        return []
    given = {numbered[each.mention]: each for each in found.labels}
    labels = []
    for answer, text in Answer.objects.filter(pk__in=answers).values_list("pk", "text"):
        words, mentions = _words(text), answers[answer]
        kinds = settle_top_choices([given[pk].label if pk in given else "" for pk in mentions])
        for pk, kind in zip(mentions, kinds, strict=True):
            phrase = _quoted(given[pk].best_for, words, LONGEST_PHRASE) if kind in SHORTLIST else ""
            labels.append(
                Label(
                    mention_id=pk,
                    classifier_id=call.subject["classifier"],
                    model=reply.model,
                    kind=kind,
                    phrase=phrase,
                    caution=_quoted(given[pk].caution, words, LONGEST_CAUTION) if kind == CAUTIONED else "",
                    wording=text_hash(_words(phrase))[:16] if phrase else "",
                    use_case=None if phrase else "",
                )
            )
    return labels


def _words(text: str) -> str:
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())
    return f" {' '.join(words)} "


def _quoted(text: str, answer_words: str, limit: int) -> str:
    """Pages show these as the assistant's words, so they are kept only if the answer really has them."""
    text = " ".join("".join(c for c in text if c.isspace() or (c.isprintable() and c != "*")).split())
    words = _words(text)
    return text.strip(" .,;:") if len(text) <= limit and words.strip() and words in answer_words else ""
