"""Asks a small model to read a published window for brands that are missing from its roster."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from math import ceil
from typing import Literal, TypedDict

from django.db import transaction

from index.errors import UserError
from index.method.visible_text import VisibleText
from index.models import Answer, Assistant, Window
from index.windows.purging import windows_to_purge
from scans import follow_ups
from scans.assistants import Reply
from scans.calls import batches, erasing, money, small_model
from scans.discovery.models import Candidate
from scans.discovery.proposals import (
    Proposal,
    known_brands,
    propose,
    propose_from_structure,
    propose_near_misses,
    readable_answers,
)
from scans.discovery.review import close_listed
from scans.models import Batch, Call

PURPOSE = "discovery"
ANSWERS_PER_CALL = 30
CHARACTERS_PER_CALL = 45_000
TYPICAL_ANSWER = 2_500  # characters
OUTPUT_TOKENS = 1_500
MAX_NAMES = 150  # taken from one reply

INSTRUCTIONS = """
These are answers that AI assistants gave to shoppers in one industry. List each proper name in them that is
not among the known brands, once, spelled exactly as an answer spells it, and say what it is:

- brand: a company or label that makes this industry's products. Give its name alone, without a model or line.
- product_line: a product or range that an answer names without its brand. Put the brand in `parent`.
- publisher, marketplace (any shop that mostly sells other companies' goods), ingredient (or material,
  technology, certification) or other: none of these is a brand.

For a brand, `domain` is the bare domain of its own store if you are sure of it. Leave unknown fields empty.
"""


class ReadSubject(TypedDict):
    answers: list[int]
    quotes: list[int]  # the assistants that wrote them


class NewName(small_model.Shape):
    name: str
    kind: Literal["brand", "product_line", "publisher", "marketplace", "ingredient", "other"]
    parent: str
    domain: str


class NewNames(small_model.Shape):
    names: list[NewName]


_PROPOSED = {"brand": Candidate.Kind.BRAND, "product_line": Candidate.Kind.LINE}


class Discovery:
    """Plans and records the discovery calls that follow every scan."""

    def estimate(self, reader: Assistant, answers: int) -> money.Spend:
        calls = ceil(answers * TYPICAL_ANSWER / CHARACTERS_PER_CALL)
        return money.Spend.of([_price(reader, answers * TYPICAL_ANSWER // calls)] * calls)

    def lock_ahead(self, batch: Batch) -> None:
        batches.lock_industry_of(batch)

    def record(self, call: Call, reply: Reply) -> None:
        assert call.batch.window
        if not (found := small_model.parsed(call, reply, NewNames)):
            return
        proposals = [
            Proposal(name.name, _PROPOSED[name.kind], name.domain, name.parent[:100])
            for name in found.names[:MAX_NAMES]
            if name.kind in _PROPOSED
        ]
        propose(window=call.batch.window, proposals=proposals, read=call.subject_as(ReadSubject)["answers"])
        # The request quotes the answers, so it is erased once it has been answered.
        erasing.erase_requests(Call.objects.filter(pk=call.pk))

    def finish(self, batch: Batch) -> None:
        window = batch.window
        assert window
        propose_near_misses(window=window)
        if left := unread(window):
            # A second round adds calls only if another model has become the best, as when a key was refused.
            for reader, answers in _by_reader(window, left).items():
                if calls := list(_calls(batch, window, reader, answers)):
                    _withdraw_replaced(batch, reader, answers)
                    batches.add_calls(calls)
            if batch.calls.unended().exists():
                return
            propose_from_structure(window=window, only=[answer.pk for answer in left])
        close_listed(industry=window.industry)


def estimate(window: Window) -> money.Spend:
    """Estimate the cost of reading the answers that no model has read yet."""
    return money.Spend.of(
        _price(reader, sum(len(text) for text in group.values()))
        for reader, answers in _by_reader(window, unread(window)).items()
        for group in _groups(answers)
    )


def _by_reader(window: Window, answers: Sequence[Answer]) -> dict[Assistant, list[Answer]]:
    """Give each answer to the best model that may be sent it. An answer that none may read is left out."""
    readers = {
        member.pk: small_model.reader_of(member.assistant)
        for member in window.panel.select_related("assistant")
    }
    shares = defaultdict(list)
    for answer in answers:
        if reader := readers[answer.member_id]:
            shares[reader].append(answer)
    return shares


def _withdraw_replaced(batch: Batch, reader: Assistant, answers: Sequence[Answer]) -> None:
    """Otherwise a retry would pay an earlier model to read the same answers."""
    taken = {answer.pk for answer in answers}
    others = batches.worth_retrying(batch).exclude(assistant=reader, model=reader.small_model)
    replaced = [call.pk for call in others if taken.intersection(call.subject_as(ReadSubject)["answers"])]
    batches.withdraw(batch.calls.filter(pk__in=replaced), reason="Another model was asked instead.")
    erasing.free_keys(batch.calls.all())


def check_readable(window: Window) -> None:
    if not Window.objects.in_use().filter(pk=window.pk).exists():
        raise UserError(f"{window} is not published.")
    if not window.answers.exclude(text="").exists():
        raise UserError(f"The answers of {window} were purged, so there is nothing to read.")


@transaction.atomic
def read_with_model(*, window: Window) -> Batch:
    """Queue the calls that read the window. Answers that a model has read are not paid for again."""
    check_readable(window)
    return follow_ups.start(window=window, purpose=PURPOSE)


@transaction.atomic
def read_structure(*, window: Window) -> None:
    check_readable(window)
    propose_near_misses(window=window)
    propose_from_structure(window=window)
    close_listed(industry=window.industry)


def purge(*, assistant: Assistant, before: datetime.date | None) -> None:
    """Erase the calls that got no reply, since they still quote answers. A later run adds new calls."""
    windows = windows_to_purge(before).filter(panel__assistant=assistant)
    calls = Call.objects.filter(batch__purpose=PURPOSE, batch__window__in=windows)
    erasing.erase(calls)
    erasing.free_keys(calls)


def unread(window: Window) -> list[Answer]:
    done = Call.objects.filter(batch__window=window, batch__purpose=PURPOSE, state=Call.State.DONE)
    read = {pk for subject in done.values_list("subject", flat=True) for pk in subject["answers"]}
    return [answer for answer in readable_answers(window) if answer.pk not in read]


def _visible(markdown: str) -> str:
    """Return the text without URLs and markup, which cost tokens and can hide instructions."""
    visible = VisibleText(markdown)
    text = visible.quote(0, len(visible.text))[0] if visible.text else ""
    return re.sub(r"\x00[\x00 ]*", "\n", text.replace("\x02", "")).strip()[:CHARACTERS_PER_CALL]


def _groups(answers: Sequence[Answer]) -> Iterator[dict[int, str]]:
    group: dict[int, str] = {}
    for answer in answers:
        text = _visible(answer.text)
        if len(group) == ANSWERS_PER_CALL or sum(map(len, [*group.values(), text])) > CHARACTERS_PER_CALL:
            yield group
            group = {}
        group[answer.pk] = text
    if group:
        yield group


def _price(reader: Assistant, characters: int) -> Decimal | None:
    return small_model.price(reader, characters=characters + len(INSTRUCTIONS), output_tokens=OUTPUT_TOKENS)


def _calls(batch: Batch, window: Window, reader: Assistant, answers: Sequence[Answer]) -> Iterator[Call]:
    tried = batch.calls.filter(assistant=reader, model=reader.small_model).exclude(fault=batches.WITHDRAWN)
    asked = {pk for subject in tried.values_list("subject", flat=True) for pk in subject["answers"]}
    known = sorted({alias.text for brand in known_brands(window) for alias in brand.aliases})
    authors = dict(window.answers.values_list("pk", "member__assistant"))
    for group in _groups([answer for answer in answers if answer.pk not in asked]):
        yield small_model.structured_call(
            batch=batch,
            key=f"{min(group)} {reader.pk} {reader.small_model}"[:200],
            assistant=reader,
            instructions=INSTRUCTIONS,
            material={"industry": window.industry.name, "known": known, "answers": list(group.values())},
            shape=NewNames,
            subject=ReadSubject(answers=list(group), quotes=sorted({authors[pk] for pk in group})),
            output_tokens=OUTPUT_TOKENS,
        )
