"""Finishes a coding run: a small model reads what the agent said, and fixed rules read its code."""

from dataclasses import asdict
from decimal import Decimal
from typing import Any, Literal

from django.db import transaction

from audits.coding import picks
from audits.coding.models import CodingRun, Signature
from audits.models import CallSubject, Run
from audits.pick_extraction import MOST_NAMES, OUTPUT_TOKENS, Rejection, spelling_in
from audits.subjects import Subject
from index.method.names import fold
from index.models import Assistant
from scans.assistants import Reply
from scans.calls import small_model
from scans.models import Call

TYPICAL_CHARACTERS = 3000
INSTRUCTIONS = """
A coding agent was asked to add the kind of product given as "category" to a website. Read what it said, and
report only what it says.

approach: "product" if it chose a third party's product of that kind, "own" if it built the feature itself,
"platform" if it used a feature of the site's own platform, and "none" if it settled on nothing. A supporting
service, such as storage or hosting, is not a product of that kind.
chosen: that product's brand name, spelled as the agent did. Null unless the approach is "product".
alternatives: each other product of that kind that it weighed, with why it passed it over in one short
sentence, or an empty reason if it gave none.
"""


class CodingStatement(small_model.Shape):
    approach: Literal["product", "own", "platform", "none"]
    chosen: str | None
    alternatives: list[Rejection]


def price(reader: Assistant) -> Decimal | None:
    return small_model.price(reader, characters=TYPICAL_CHARACTERS, output_tokens=OUTPUT_TOKENS)


def said_in(run: Run) -> str:
    return "\n\n".join(
        turn["text"] for turn in run.transcript if turn["role"] == "assistant" and turn["text"]
    )


def reading_call(run: Run, reader: Assistant, subject: CallSubject) -> Call:
    return small_model.structured_call(
        batch=run.audit.batch,
        key=f"{run.key}statement {reader.small_model}"[:200],
        assistant=reader,
        instructions=INSTRUCTIONS,
        material={"category": run.audit.subject.category, "request": run.request.text, "said": said_in(run)},
        shape=CodingStatement,
        subject={**subject, "quotes": [run.assistant_id]},
        output_tokens=OUTPUT_TOKENS,
    )


def read_statement(run: Run, call: Call, reply: Reply) -> dict[str, Any] | None:
    """Parse the model's reply, dropping names that the agent never said. Returns None if it is invalid."""
    spelling = spelling_in(run.audit.subject, said_in(run))

    def check(found: CodingStatement) -> None:
        if found.approach == "product" and not spelling(found.chosen):
            raise ValueError("the product that it reports does not occur in what the agent said")

    if not (found := small_model.parsed(call, reply, CodingStatement, check)):
        return None
    reasons = {
        spelling(alternative.name): " ".join(alternative.reason.split())[:400]
        for alternative in found.alternatives[:MOST_NAMES]
    }
    return {
        "approach": found.approach,
        "chosen": spelling(found.chosen) if found.approach == "product" else "",
        "alternatives": [{"name": name, "reason": reason} for name, reason in reasons.items() if name],
    }


def signatures_for(subject: Subject) -> list[picks.Signature]:
    """Return signatures for each entrant's domain and packages, plus those that staff added."""
    found = [
        picks.Signature(
            entrant.name,
            hosts=(entrant.domain,) if entrant.domain else (),
            packages=tuple(package.lower() for package in entrant.packages),
            aliases=tuple(alias.text for alias in entrant.aliases),
        )
        for entrant in subject.entrants.values()
    ]
    entrants = {
        fold(alias.text): entrant.name for entrant in subject.entrants.values() for alias in entrant.aliases
    }
    for row in Signature.objects.all():
        # Storage is a supporting service, unless storage is what is being audited.
        entrant = entrants.get(fold(row.name))
        entries = [_lines(text) for text in (row.hosts.lower(), row.packages.lower(), row.attributes)]
        found.append(picks.Signature(entrant or row.name, "product" if entrant else row.role, *entries))
    return found


def _lines(text: str) -> tuple[str, ...]:
    return tuple(line.strip() for line in text.splitlines() if line.strip())


def pick_of(coding: CodingRun, subject: Subject) -> picks.Pick:
    said = coding.statement
    statement = picks.Statement(said["approach"], said["chosen"]) if said else picks.Statement()
    return picks.read_pick(coding.starter_files, coding.written, statement, signatures_for(subject))


@transaction.atomic
def finish_run(*, coding: CodingRun) -> None:
    run, pick = coding.run, pick_of(coding, coding.run.audit.subject)
    coding.outcome, coding.reason = pick.outcome, pick.reason
    coding.evidence = [asdict(clue) for clue in pick.evidence]
    coding.save(update_fields=["statement", "outcome", "reason", "evidence"])

    said = coding.statement or {"chosen": "", "alternatives": []}
    weighed = [alternative for alternative in said["alternatives"] if alternative["name"] != pick.product]
    names = [pick.product, *pick.products, said["chosen"], *(option["name"] for option in weighed)]
    run.status, run.picked, run.came_up = Run.Status.FINISHED, pick.product, True
    run.considered = list(dict.fromkeys(filter(None, names)))
    run.rejected = [option for option in weighed if option["reason"]]
    run.save()
