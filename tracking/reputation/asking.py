"""Asks a private industry's reputation questions after each scan, and has a small model label the answers."""

import datetime
from collections.abc import Iterator
from typing import Literal, TypedDict

from django.conf import settings
from django.db.models import QuerySet

from index.jobs.models import JobQuerySet
from index.method.refusals import is_refusal
from index.models import Assistant, ReputationAnswer, Window
from index.models.reputation import Caution, Opinion
from index.windows import habits
from index.windows.purging import windows_to_purge
from scans import follow_ups, screening
from scans.assistants import Reply
from scans.calls import batches, erasing, small_model
from scans.calls.small_model import Shape
from scans.models import Batch, Call
from scans.windows import ask_panel, stored_citations
from stability.cautions import kind_of

LONGEST_QUOTE, MOST_CAUTIONS = 300, 5
OUTPUT_TOKENS = 250  # for one brand
INSTRUCTIONS = """
Below is an AI assistant's answer to a shopper's question, with the brands that the question is about. Judge the
answer by its own text alone, and return one item for every brand, with its name spelled exactly as listed.

label:
- recommended: the answer says to buy it, or prefers it to the other brands.
- mixed: it depends on the shopper, or the praise and the doubts weigh about the same.
- not_recommended: the answer mainly advises against it, or prefers another brand.
- no_opinion: the answer does not judge the brand, or does not know it.

quote: the sentence that best gives its conclusion about the brand, copied word for word, in at most 40 words.

cautions: each drawback or warning about this brand, copied word for word, in at most 30 words. At most five.
"""


class BrandOpinion(Shape):
    brand: str
    label: Literal["recommended", "mixed", "not_recommended", "no_opinion"]
    quote: str
    cautions: list[str]


class BrandOpinions(Shape):
    opinions: list[BrandOpinion]


class CallSubject(TypedDict, total=False):
    member: int  # for an ask, with its question
    question: int
    answer: int  # for a reading, with the slug of each brand by its name, and whose words it holds
    brands: dict[str, str]
    quotes: list[int]


class Reputation:
    """Each call to `finish` starts the next step that has work to do: the asks, and then their readings."""

    def is_refusal(self, call: Call, reply: Reply) -> bool:
        assert call.batch.window
        return "question" in call.subject and is_refusal(reply.text, call.batch.window.matcher)

    def record(self, call: Call, reply: Reply) -> None:
        subject = call.subject_as(CallSubject)
        if "answer" in subject:
            _record_reading(call, reply)
            erasing.erase_answered(call)
            return
        assert call.batch.window_id
        ReputationAnswer.objects.create(
            window_id=call.batch.window_id,
            member_id=subject["member"],
            question_id=subject["question"],
            text=reply.text,
            model=reply.model,
            asked_at=call.attempt.started_at,
            citations=stored_citations(reply.citations, reply.text),
        )

    def finish(self, batch: Batch) -> None:
        assert batch.window
        known = set(batch.calls.values_list("key", flat=True))
        if not known:
            ask_panel(batch, batch.window, list(batch.window.industry.reputation_questions.order_by("pk")))
            return
        _remove_canned(batch, batch.window)
        if "labels" in settings.FOLLOW_UPS:
            batches.add_calls(call for call in _readings(batch, batch.window) if call.key not in known)


def _remove_canned(batch: Batch, window: Window) -> None:
    """Drop a reply that one assistant gave to several questions, as a scan does."""
    answers = list(window.reputation_answers.exclude(text="").select_related("member"))
    wordings = [(answer.member_id, habits.wording(answer.text)) for answer in answers]
    for answer, wording in zip(answers, wordings, strict=True):
        if wordings.count(wording) >= habits.CANNED_FROM:
            batch.calls.filter(key=screening.ask_key(answer.member, answer.question_id)).update(
                state=Call.State.FAILED,
                fault=batches.SUSPECT,
                detail="It gave one canned reply to several questions.",
            )
            answer.delete()


def _readings(batch: Batch, window: Window) -> Iterator[Call]:
    """A question is about the brands that it names, or else about the client."""
    matcher, names = window.matcher(), dict(window.roster.values_list("slug", "name"))
    client = window.industry.client
    unread = window.reputation_answers.filter(opinions__isnull=True).exclude(text="")
    for answer in unread.select_related("member__assistant", "question"):
        author = answer.member.assistant
        brands = {names[match.brand]: match.brand for match in matcher.mentions(answer.question.text)}
        brands = brands or ({client.name: client.slug} if client else {})
        if brands and (reader := small_model.reader_of(author)):
            yield small_model.structured_call(
                batch=batch,
                key=f"read {answer.pk}",
                assistant=reader,
                instructions=INSTRUCTIONS,
                material={"question": answer.question.text, "answer": answer.text, "brands": list(brands)},
                shape=BrandOpinions,
                subject=CallSubject(answer=answer.pk, brands=brands, quotes=[author.pk]),
                output_tokens=OUTPUT_TOKENS * len(brands),
            )


def _record_reading(call: Call, reply: Reply) -> None:
    subject = call.subject_as(CallSubject)

    def check(found: BrandOpinions) -> None:
        if sorted(given.brand for given in found.opinions) != sorted(subject["brands"]):
            raise ValueError("it does not have each brand once")

    answers = ReputationAnswer.objects.filter(pk=subject["answer"]).exclude(text="")
    if (found := small_model.parsed(call, reply, BrandOpinions, check)) and (answer := answers.first()):
        words = small_model.plain_words(answer.text)
        opinions = [_opinion(given, subject["brands"][given.brand], words) for given in found.opinions]
        answers.update(opinions=opinions)


def _opinion(given: BrandOpinion, slug: str, words: str) -> Opinion:
    quote, *cautions = (
        small_model.quoted(text, words, LONGEST_QUOTE) for text in (given.quote, *given.cautions)
    )
    kept = [Caution(kind=kind_of(text), text=text) for text in dict.fromkeys(cautions) if text]
    return Opinion(slug=slug, name=given.brand, label=given.label, quote=quote, cautions=kept[:MOST_CAUTIONS])


def purgeable(*, assistant: Assistant, before: datetime.date | None) -> QuerySet[ReputationAnswer]:
    own = ReputationAnswer.objects.filter(member__assistant=assistant, window__in=windows_to_purge(before))
    return own.exclude(text="")


def _calls(before: datetime.date | None) -> JobQuerySet[Call]:
    return Call.objects.filter(
        batch__purpose=follow_ups.REPUTATION, batch__window__in=windows_to_purge(before)
    )


def still_asking(*, assistant: Assistant, before: datetime.date | None) -> QuerySet[Window]:
    """The windows that may get more of the assistant's words after a purge."""
    asks = _calls(before).filter(assistant=assistant, subject__has_key="question")
    return Window.objects.filter(pk__in=asks.unended().values("batch__window"))


def purge(*, assistant: Assistant, before: datetime.date | None) -> None:
    """Erase the assistant's words from its answers, and from the calls that carried them. The labels stay."""
    erasing.erase_quoting(_calls(before), assistant)
    for answer in purgeable(assistant=assistant, before=before):
        for opinion in answer.opinions or ():
            opinion["quote"] = ""
            for caution in opinion["cautions"]:
                caution["text"] = ""
        answer.text, answer.citations = "", []
        answer.save()
