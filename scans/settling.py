"""Stores a scanned window's answers, and then publishes, holds, resumes or abandons it."""

import logging
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from index import hooks
from index.errors import UserError
from index.method.refusals import is_refusal
from index.models import Answer, Assistant, Searches, Window
from index.text.phrases import long_date
from index.windows.notices import notice
from index.windows.publishing import publish
from scans import clock, follow_ups, retired_models, screening
from scans.alerts import alert
from scans.assistants import Fault, Reply
from scans.calls import batches, retries
from scans.calls.pauses import unpause
from scans.calls.recording import usage_data
from scans.models import Batch, Call
from scans.windows import HOURS, PURPOSE, AskSubject, asks_of, missing_asks, stored_citations

log = logging.getLogger(__name__)


class Scan:
    """The purpose of a window's asks."""

    def is_refusal(self, call: Call, reply: Reply) -> bool:
        assert call.batch.window
        return is_refusal(reply.text, call.batch.window.matcher)

    def record(self, call: Call, reply: Reply) -> None:
        assert call.batch.window_id
        answer = Answer.objects.create(
            window_id=call.batch.window_id,
            member_id=call.subject_as(AskSubject)["member"],
            question_id=call.subject_as(AskSubject)["question"],
            text=reply.text,
            model=reply.model,
            searched=reply.searched,
            asked_at=call.attempt.started_at,
            citations=stored_citations(reply.citations, reply.text, reply.retrieved),
            cards=list(reply.cards),
            usage=usage_data(reply.usage),
            raw=reply.raw,
        )
        if reply.queries:
            Searches.objects.create(answer=answer, queries=list(reply.queries))

    def finish(self, batch: Batch) -> None:
        assert batch.window_id
        window = Window.objects.unfinished().select_for_update(no_key=True).filter(pk=batch.window_id).first()
        if not window:
            return
        if told := clock.vendors_date(window, batch):
            _abandon_misdated(window, told)
            return
        screening.remove_canned(window, batch)
        if batch.calls.unended().exists():
            return
        if window.kind == Window.Kind.PILOT:
            _end_pilot(window, batch)
            return
        shortfall, suspects = _shortfall(window), screening.suspects(window)
        is_lacking = shortfall or suspects or batch.calls.filter(fault=batches.EXPIRED).exists()
        if batch.is_past_deadline and is_lacking:
            _settle_expired(window, batch, suspects)
        elif suspects:
            _hold_suspect(window, suspects, shortfall)
        elif shortfall:
            _hold(window, shortfall)
        elif batch.is_past_deadline or not retries.use_spare_round(batch):
            _publish(window, "")


def _end_pilot(window: Window, batch: Batch) -> None:
    window.held_because = "A pilot only finds brands, and is never published."
    _mark_abandoned(window)
    follow_ups.start(window=window, purpose="discovery", budget=max(batch.cap - batch.committed, Decimal(0)))


def is_half_answered(batch: Batch) -> bool:
    """Whether the window would be published, not abandoned, if it ran out of time now."""
    assert batch.window
    suspect = [found.member for found in screening.suspects(batch.window)]
    return 2 * batch.window.answers.exclude(member__in=suspect).count() >= max(batch.calls.count(), 1)


def _abandon_misdated(window: Window, told: datetime) -> None:
    """A window's date is permanent, so one that a wrong clock dated cannot be saved by waiting."""
    window.held_because = (
        f"It is dated {long_date(window.date)}, but the vendors’ replies are dated {long_date(told)}."
        " Set this machine’s clock."
    )
    _mark_abandoned(window)
    alert(
        key=f"misdated {window.pk}",
        about=window,
        subject=f"The clock is wrong, so {window} was not published",
        body=f"{window.held_because}\n\nThe previous ranking stays up. The schedule goes on once the clock is right.",
    )


def _settle_expired(window: Window, batch: Batch, suspects: Sequence[screening.Suspect]) -> None:
    """Publish or abandon a window that has run out of time, or hold it for staff if the settings say so."""
    Batch.objects.filter(pk=batch.pk).update(expired=True)
    doubts = _findings(suspects) if settings.HOLD_EXPIRED else screening.remove_suspect(batch, suspects)
    came = f"{window.answers.count()} of {batch.calls.count()} answers came within {HOURS} hours."
    facts = " ".join(filter(None, [came, _shortfall(window), doubts]))
    if settings.HOLD_EXPIRED:
        _mark_held(window, facts)
        outcome, advice = "needs a decision", "Nothing more is asked. Publish it as it is, or abandon it."
    elif is_half_answered(batch):
        _publish(window, f"Published incomplete. {facts}")
        outcome, advice = "was published incomplete", "Its page has a notice that says so."
    else:
        _mark_abandoned(window)
        outcome, advice = "was abandoned", "That is under half, so the previous ranking stays up."
    alert(
        key=f"expired {window.pk} {outcome}",
        about=window,
        subject=f"{window} ran out of time and {outcome}",
        body="\n\n".join([facts, advice, *causes(window)]),
    )


def _shortfall(window: Window) -> str:
    asked = window.question_set.items.count()
    answered = Counter(window.answers.values_list("member", flat=True))
    return " ".join(
        f"{member.name} answered {answered[member.pk]} of {asked} questions."
        for member in window.panel.all()
        if 100 * answered[member.pk] < settings.HOLD_BELOW * asked or not answered
    )


def causes(window: Window) -> list[str]:
    """For each assistant with failed asks, the most common cause."""
    failed = asks_of(window).calls.filter(state=Call.State.FAILED)
    found = []
    for member in window.panel.select_related("assistant"):
        details = Counter(failed.filter(assistant=member.assistant).values_list("detail", flat=True))
        if details:
            found.append(f"{member.name}: {member.assistant.paused or details.most_common(1)[0][0]}")
    return found


def _hold(window: Window, shortfall: str) -> None:
    _mark_held(window, shortfall)
    plan = (
        f"The previous ranking stays up. The schedule retries what got no reply for up to {HOURS} hours."
        " You can also retry, publish or abandon it now."
    )
    alert(
        key=f"held {window.pk}",
        about=window,
        subject=f"{window} is held",
        body="\n\n".join([shortfall, *causes(window), plan]),
    )


def _findings(suspects: Sequence[screening.Suspect]) -> str:
    return " ".join(suspect.finding for suspect in suspects)


def _hold_suspect(window: Window, suspects: Sequence[screening.Suspect], shortfall: str) -> None:
    why = (
        f"{_findings(suspects)} Publishing it now accepts those replies as real answers. {shortfall}".strip()
    )
    _mark_held(window, why)
    plan = (
        "The previous ranking stays up. Read the replies in the admin, and publish the window if they are real."
        f" If nobody does within {HOURS} hours of its start, they are not counted."
    )
    alert(
        key=f"suspect {window.pk}",
        about=window,
        subject=f"{window} is held, because some replies may not be answers",
        body="\n\n".join([why, *causes(window), plan]),
    )


def _mark_held(window: Window, why: str) -> None:
    window.status, window.held_because = Window.Status.HELD, why
    window.save()
    hooks.window_held(window=window)


def mark_running(window: Window) -> None:
    """For a locked window whose asks have been made due again."""
    window.status, window.held_because = Window.Status.RUNNING, ""
    window.save()


def _mark_abandoned(window: Window) -> None:
    window.status = Window.Status.ABANDONED
    window.save()
    hooks.window_abandoned(window=window)


def failed_asks(window: Window) -> QuerySet[Call]:
    """The asks that were tried and gave no answer. One that was never sent has not failed."""
    asks = Call.objects.filter(batch__window=window, batch__purpose=PURPOSE)
    return asks.filter(state=Call.State.FAILED).exclude(log=None)


def _publish(window: Window, note: str, notices: Sequence[dict[str, str]] = ()) -> Window:
    failed = Counter(failed_asks(window).values_list("assistant", "fault"))
    for member in window.panel.all():
        faults = {
            fault: count for (assistant, fault), count in failed.items() if assistant == member.assistant_id
        }
        member.timeout_count = faults.pop(Fault.TIMEOUT, 0)
        member.error_count = sum(faults.values())
        member.save()
    window = publish(window=window, note=note, notices=notices)
    if unsearched := [found["text"] for found in window.notices if found["kind"] == "search"]:
        alert(
            key=f"unsearched {window.pk}",
            about=window,
            subject=f"An assistant searched far less than usual in {window}",
            body=" ".join(
                [*unsearched, "The ranking has a notice. Check the account’s access to web search."]
            ),
        )
    asks = asks_of(window)
    follow_ups.after_scan(window, budget=asks.cap - asks.committed, economy=asks.economy)
    log.info("window=%s published as %s", window.pk, window)
    return window


def require_unfinished(window: Window) -> None:
    if window.status not in (Window.Status.RUNNING, Window.Status.HELD):
        raise UserError(f"{window} is already {window.status}.")


def _unfinished(window: Window) -> tuple[Window, Batch]:
    """Lock an unfinished window and its batch, in the order in which workers lock them."""
    if batch := window.batches.filter(purpose=PURPOSE).first():
        batch = batches.lock(batch)
    window = Window.objects.select_for_update(no_key=True).get(pk=window.pk)
    if not batch or window.status not in (Window.Status.RUNNING, Window.Status.HELD):
        raise UserError(f"{window} is already {window.status}.")
    return window, batch


@transaction.atomic
def resume_window(*, window: Window, budget: Decimal | None = None) -> Window:
    """Continue an interrupted or capped window, or retry a held one. No stored answer is asked again."""
    window, batch = _unfinished(window)
    require_resumable(window)
    retired_models.take_new_models(window, batch)
    unpause(assistants=Assistant.objects.filter(memberships__window=window))
    retry = window.status == Window.Status.HELD
    batches.resume(batch=batch, budget=settings.SCAN_CAP if budget is None else budget, retry=retry)
    mark_running(window)
    return window


def require_resumable(window: Window) -> None:
    batch = asks_of(window)
    if batch.is_past_deadline:
        raise UserError(
            f"{window} opened more than {HOURS} hours ago, so nothing more can be asked for it."
            " Publish it as it is, or abandon it."
        )
    stranded = retired_models.stranded(window, batch)
    if stranded and not missing_asks(window).exclude(assistant__memberships__in=stranded).exists():
        raise UserError(retired_models.fresh_window_advice(window, stranded[0]))


def require_publishable(window: Window) -> None:
    require_unfinished(window)
    batch = asks_of(window)
    # A held window is running again during each of the schedule's retries, which can take many minutes.
    is_held = window.status == Window.Status.HELD or (batch.retries and _shortfall(window))
    if not is_held and not batch.stopped_by and not batch.is_past_deadline:
        raise UserError(
            f"{window} is not held: it still has requests to send."
            " Let it finish, or run `shortlist scan` if nothing is sending them."
        )
    if not window.answers.exists():
        raise UserError(f"{window} has no answers to publish. Retry or abandon it.")


@transaction.atomic
def publish_held(*, window: Window, note: str = "", accept_suspect: bool = True) -> Window:
    """Publish what a held or capped window has, with a notice of what is missing.

    Suspect answers count only if they are accepted, and only those that the hold told staff about can be.
    """
    window, batch = _unfinished(window)
    require_publishable(window)
    if told := clock.vendors_date(window, batch):
        raise UserError(
            f"The vendors dated {window} {long_date(told)}. Abandon it, and set this machine’s clock."
        )
    screening.remove_canned(window, batch)
    batches.cancel(batch=batch, reason="The window was published without it.")
    suspects = screening.suspects(window)
    accepted = [found for found in suspects if accept_suspect and found.finding in window.held_because]
    left_out = screening.remove_suspect(batch, [found for found in suspects if found not in accepted])
    if not window.answers.exists():
        raise UserError(f"{window} has only canned or suspect replies. Retry or abandon it.")
    if accepted and not batch.calls.exclude(state=Call.State.DONE).exists():
        incomplete, remark = "", note
    else:
        incomplete, remark = (
            " ".join(f"Published incomplete. {_shortfall(window)} {left_out} {note}".split()),
            "",
        )
    acceptance = f"{_findings(accepted)} We accepted those replies as real answers. {remark}".strip()
    return _publish(window, incomplete, [notice("accepted", acceptance)] if accepted else [])


@transaction.atomic
def abandon(*, window: Window) -> Window:
    """Give up an unfinished window. Its answers are kept, but never shown."""
    window, batch = _unfinished(window)
    batches.cancel(batch=batch, reason="The window was abandoned.")
    _mark_abandoned(window)
    return window
