"""Counts an audit again under today's names and signatures. No model is asked, so it is free."""

from dataclasses import replace

from django.db import transaction

from audits import lifecycle, pick_extraction
from audits.coding.models import CodingRun
from audits.coding.outcomes import finish_run
from audits.models import Audit, Mode, Run
from audits.products import subject_of
from audits.subjects import Subject
from index.errors import UserError


def require_countable(audit: Audit) -> None:
    if audit.status != Audit.Status.FINISHED and audit.hold != Audit.Hold.NAMES:
        raise UserError(f"{audit} has no report to recount.")


@transaction.atomic
def recount(*, audit: Audit) -> int:
    """Return how many runs changed. An audit that was held for a name finishes, if that is now settled."""
    audit = Audit.objects.select_for_update(no_key=True).get(pk=audit.pk)
    require_countable(audit)
    audit.subject = _with_todays_names(audit.subject, subject_of(audit.product))
    audit.snapshot = audit.subject.as_data()
    audit.save(update_fields=["snapshot"])
    changed = 0
    for run in audit.runs.filter(status=Run.Status.FINISHED):
        before = run.picked, run.considered
        _recount_run(run, audit.subject)
        changed += before != (run.picked, run.considered)
    if audit.hold:
        lifecycle.conclude(audit)
    return changed


def _with_todays_names(asked: Subject, today: Subject) -> Subject:
    """Keep who was asked about, and under what name, and take the rules for recognizing them from today."""
    aliases = tuple(dict.fromkeys((asked.product.aliases[0], *today.product.aliases)))
    product = replace(today.product, name=asked.product.name, aliases=aliases)
    alone = Subject(product, asked.kind, asked.category)
    competitors = tuple(today.entrants.get(rival.name, rival) for rival in asked.competitors)
    for rival in competitors:
        if rival is today.product or (rival.name not in today.entrants and alone.named_in(rival.name)):
            raise UserError(f"Its head-to-heads set {product.name} against {rival.name}. Start a new audit.")
    listed = {product.name, *(rival.name for rival in competitors)}
    others = tuple(other for other in (*today.competitors, *today.others) if other.name not in listed)
    return replace(asked, product=product, competitors=competitors, others=others)


def _recount_run(run: Run, subject: Subject) -> None:
    if not run.purged:
        said = [turn["text"] for turn in run.transcript if turn["role"] == "assistant"]
        run.mentioned = any(subject.product.name in subject.named_in(text) for text in said)
    if run.mode == Mode.CODING and not run.purged:
        coding = CodingRun.objects.get(run=run)
        coding.run = run
        if statement := coding.statement:
            statement["chosen"] = subject.spelling_of(statement["chosen"])
            for alternative in statement["alternatives"]:
                alternative["name"] = subject.spelling_of(alternative["name"])
        finish_run(coding=coding)
        return
    found = pick_extraction.count_again(run, subject)
    run.picked, run.considered, run.rejected = found.picked, found.considered, found.rejected
    if second := run.second_reading:
        second["picked"] = subject.spelling_of(second["picked"])
        second["considered"] = list(dict.fromkeys(map(subject.spelling_of, second["considered"])))
    run.save()
