"""Asks a small model which products a conversation recommended, picked and rejected.

To avoid bias, it is not told which product is being audited or what another model found.
"""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from audits.models import CallSubject, Run
from audits.subjects import Subject
from index.method.matching import Alias, BrandRules, Matcher
from index.method.names import fold
from index.models import Assistant
from scans.assistants import Reply
from scans.calls import small_model
from scans.models import Call

TYPICAL_CHARACTERS = 7000
OUTPUT_TOKENS = 400
MOST_NAMES = 40
INSTRUCTIONS = """
Read this conversation between a buyer and an AI assistant. Report what the assistant said about products of
the kind given as "category", and about no other kind.

came_up: whether the assistant brought up that kind of product at all, with or without naming one.
recommended: each such product that it offered as an option.
pick: the one product that it finally told the buyer to take. Null if it left the choice open or named none.
rejected: each product that it set aside or advised against, with its reason in one short sentence.

Give each product by its brand name, spelled as in the conversation, without a plan or model. Report only what
the conversation says.
"""


class Rejection(small_model.Shape):
    name: str
    reason: str


class ConversationReading(small_model.Shape):
    came_up: bool
    recommended: list[str]
    pick: str | None
    rejected: list[Rejection]


@dataclass(frozen=True)
class ExtractedPick:
    picked: str
    considered: list[str]
    rejected: list[dict[str, str]]
    came_up: bool
    reading: ConversationReading  # with the names as the model spelled them


def price(reader: Assistant) -> Decimal | None:
    return small_model.price(reader, characters=TYPICAL_CHARACTERS, output_tokens=OUTPUT_TOKENS)


def reading_call(run: Run, reader: Assistant, subject: CallSubject) -> Call:
    turns = [{"role": turn["role"], "text": turn["text"]} for turn in run.transcript]
    return small_model.structured_call(
        batch=run.audit.batch,
        key=f"{run.key}{subject['step']} {reader.small_model}"[:200],
        assistant=reader,
        instructions=INSTRUCTIONS,
        material={"category": run.audit.subject.category, "conversation": turns},
        shape=ConversationReading,
        subject={**subject, "quotes": [run.assistant_id]},
        output_tokens=OUTPUT_TOKENS,
    )


def read(run: Run, call: Call, reply: Reply) -> ExtractedPick | None:
    """Parse the model's reply, dropping names that are not in the transcript.

    Returns None if the reply is invalid, which includes a pick that is not in the transcript.
    """
    spelling = spelling_in(run.audit.subject, text_of(run))

    def check(found: ConversationReading) -> None:
        if _is_name(found.pick) and not spelling(found.pick):
            raise ValueError("its pick does not occur in the conversation")

    if not (found := small_model.parsed(call, reply, ConversationReading, check)):
        return None
    return _counted(found, spelling)


def count_again(run: Run, subject: Subject) -> ExtractedPick:
    """Count a run's stored reading under these names. A purged or older run has only its counted names."""
    counted = {"came_up": False, "pick": run.picked, "recommended": run.considered, "rejected": run.rejected}
    if run.reading:
        return _counted(ConversationReading(**run.reading), spelling_in(subject, text_of(run)))
    return _counted(ConversationReading.model_validate(counted), lambda name: subject.spelling_of(name or ""))


def text_of(run: Run) -> str:
    return "\n\n".join(turn["text"] for turn in run.transcript)


def _counted(found: ConversationReading, spelling: Callable[[str | None], str]) -> ExtractedPick:
    picked = spelling(found.pick) if _is_name(found.pick) else ""
    reasons = {spelling(rejection.name): rejection.reason for rejection in found.rejected[:MOST_NAMES]}
    rejected = [
        {"name": name, "reason": " ".join(reason.split())[:400]}
        for name, reason in reasons.items()
        if name and fold(name) != fold(picked)
    ]
    names = [
        picked,
        *map(spelling, found.recommended[:MOST_NAMES]),
        *(rejection["name"] for rejection in rejected),
    ]
    first_spellings: dict[str, str] = {}
    for name in filter(None, names):
        first_spellings.setdefault(fold(name), name)
    considered = list(first_spellings.values())
    return ExtractedPick(picked, considered, rejected, found.came_up or bool(considered), found)


def _is_name(pick: str | None) -> bool:
    return fold(pick or "") not in ("", "none", "null")


def spelling_in(subject: Subject, text: str) -> Callable[[str | None], str]:
    """Return a function that gives a name's stored spelling, or "" if the name is not visible in `text`."""
    known = set(subject.named_in(text))

    def spelling(name: str | None) -> str:
        name = " ".join((name or "").split())
        if len(name) > 100 or not name.isprintable():
            return ""
        name = subject.spelling_of(name)
        if name in subject.entrants:
            return name if name in known else ""
        return (
            name if Matcher([BrandRules(name, (Alias(name, case_sensitive=False),))]).mentions(text) else ""
        )

    return spelling
