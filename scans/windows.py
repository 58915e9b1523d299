"""A scanned window: opening it, storing its answers, and publishing, holding or abandoning it."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from decimal import Decimal

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from index import hooks
from index.errors import UserError
from index.method.reading import cited_addresses
from index.models import Answer, Assistant, Brand, Industry, PanelMember, QuestionSet, Verdict, Window
from index.windows.publishing import lock_window, publish
from scans import follow_ups
from scans.alerts import alert
from scans.assistants import Citation, Fault, Reply, Request, Turn
from scans.assistants.reply_json import citations
from scans.calls import batches, money
from scans.calls.sending import unpause, usage_data
from scans.models import Batch, Call
from verification.stores import verdicts_for

log = logging.getLogger(__name__)
PURPOSE = "scan"


def questions_to_ask(industry: Industry) -> QuestionSet:
    question_set = industry.current_questions()
    if not question_set:
        raise UserError(f"{industry.slug} has no questions. Add some with `shortlist load`.")
    if not Brand.objects.listed_in(industry).exists():
        raise UserError(f"{industry.slug} has no brands. Add some with `shortlist load`.")
    return question_set


def estimate(industry: Industry, panel: Sequence[Assistant]) -> money.Spend:
    count = questions_to_ask(industry).items.count()
    asks = [money.estimate_ask(each.provider, each.model, each.search) for each in panel] * count
    return money.Spend.of(asks) + follow_ups.estimate(len(asks))


def asks_of(window: Window) -> Batch:
    return window.batches.get(purpose=PURPOSE)


def missing_asks(window: Window) -> QuerySet[Call]:
    """What resuming or retrying the window would ask."""
    batch = asks_of(window)
    left = batch.calls.unended()
    return left | batches.worth_retrying(batch) if window.status == Window.Status.HELD else left


@transaction.atomic
def open_window(*, industry: Industry, panel: Sequence[Assistant], budget: Decimal | None = None) -> Window:
    """Lock a window and make its asks due."""
    question_set = questions_to_ask(industry)
    members = [
        PanelMember(
            assistant=each,
            slug=each.slug,
            name=each.name,
            provider=each.provider,
            model=each.model,
            search=each.search,
        )
        for each in panel
    ]
    window = lock_window(
        industry=industry,
        kind=Window.Kind.SCAN,
        started_at=timezone.now(),
        question_set=question_set,
        panel=members,
        verdicts=verdicts_for(industry),
        simulated=settings.SIMULATED,
    )
    if (
        not window.open
        and not window.roster.filter(verdict__in=[Verdict.SHOPIFY, Verdict.NOT_SHOPIFY]).exists()
    ):
        raise UserError(
            f"No store of {industry.slug} could be checked, so no brand could be ranked and nothing was asked."
            " Mend the domains or the network and run `shortlist stores --all`, or load it with --open."
        )
    add_asks(window, budget)
    log.info("window=%s opened as %s", window.pk, window)
    return window


def add_asks(window: Window, budget: Decimal | None) -> None:
    batch = Batch.objects.create(
        purpose=PURPOSE, window=window, cap=settings.SCAN_CAP if budget is None else budget
    )
    questions = window.question_set.questions()
    for member in window.panel.select_related("assistant"):
        price = money.estimate_ask(member.provider, member.model, bool(member.search))
        batches.add_calls(
            batches.new_call(
                batch=batch,
                key=f"{member.slug} {question.pk}",
                assistant=member.assistant,
                request=Request(member.model, (Turn("user", question.text),), search=bool(member.search)),
                estimate=price,
                subject={"member": member.pk, "question": question.pk},
            )
            for question in questions
        )


def stored_citations(reported: Sequence[Citation], text: str) -> list[dict[str, str]]:
    """The sources that came with an answer, then those that only its text holds."""
    known = {citation.url for citation in reported}
    in_text = citations({"url": url} for url in cited_addresses(text) if url not in known)
    return [asdict(citation) for citation in (*reported, *in_text)]


class Scan:
    """The purpose of a window's asks."""

    def record(self, call: Call, reply: Reply) -> None:
        assert call.batch.window_id
        Answer.objects.create(
            window_id=call.batch.window_id,
            member_id=call.subject["member"],
            question_id=call.subject["question"],
            text=reply.text,
            model=reply.model,
            searched=reply.searched,
            asked_at=timezone.now(),
            citations=stored_citations(reply.citations, reply.text),
            usage=usage_data(reply.usage),
            raw=reply.raw,
        )

    def finish(self, batch: Batch) -> None:
        assert batch.window_id
        window = Window.objects.select_for_update(no_key=True).get(pk=batch.window_id)
        if window.status != Window.Status.RUNNING:
            return
        if shortfall := _shortfall(window):
            _hold(window, shortfall)
        else:
            _publish(window, "")


def _shortfall(window: Window) -> str:
    asked = window.question_set.items.count()
    answered = Counter(window.answers.values_list("member", flat=True))
    return " ".join(
        f"{member.name} answered {answered[member.pk]} of {asked} questions."
        for member in window.panel.all()
        if 100 * answered[member.pk] < settings.HOLD_BELOW * asked or not answered
    )


def causes(window: Window) -> list[str]:
    """For each assistant with failed asks, the commonest cause."""
    failed = asks_of(window).calls.filter(state=Call.State.FAILED)
    found = []
    for member in window.panel.select_related("assistant"):
        details = Counter(failed.filter(assistant=member.assistant).values_list("detail", flat=True))
        if details:
            found.append(f"{member.name}: {member.assistant.paused or details.most_common(1)[0][0]}")
    return found


def _hold(window: Window, shortfall: str) -> None:
    window.status, window.held_because = Window.Status.HELD, shortfall
    window.save()
    hooks.window_held(window=window)
    choices = "The previous ranking stays up until you decide: retry, publish as it is, or abandon."
    alert(
        key=f"held {window.pk} {timezone.now().isoformat()}",
        subject=f"{window} is held",
        body="\n\n".join([shortfall, *causes(window), choices]),
    )


def _publish(window: Window, note: str) -> Window:
    failed = Counter(asks_of(window).calls.filter(state=Call.State.FAILED).values_list("assistant", "fault"))
    for member in window.panel.all():
        faults = {
            fault: count for (assistant, fault), count in failed.items() if assistant == member.assistant_id
        }
        member.timeout_count = faults.pop(Fault.TIMEOUT, 0)
        member.error_count = sum(faults.values())
        member.save()
    window = publish(window=window, note=note)
    asks = asks_of(window)
    follow_ups.after_scan(window, budget=asks.cap - asks.committed)
    log.info("window=%s published as %s", window.pk, window)
    return window


def _unfinished(window: Window) -> tuple[Window, Batch]:
    """Both locked, in the order in which workers lock them."""
    if batch := window.batches.filter(purpose=PURPOSE).first():
        batch = batches.lock(batch)
    window = Window.objects.select_for_update(no_key=True).get(pk=window.pk)
    if not batch or window.status not in (Window.Status.RUNNING, Window.Status.HELD):
        raise UserError(f"{window} is already {window.status}.")
    return window, batch


@transaction.atomic
def resume_window(*, window: Window, budget: Decimal | None = None) -> Window:
    """Go on with an interrupted or capped window, or retry a held one. No stored answer is asked again."""
    window, batch = _unfinished(window)
    unpause(assistants=Assistant.objects.filter(memberships__window=window))
    retry = window.status == Window.Status.HELD
    batches.resume(batch=batch, budget=settings.SCAN_CAP if budget is None else budget, retry=retry)
    window.status, window.held_because = Window.Status.RUNNING, ""
    window.save()
    return window


@transaction.atomic
def publish_held(*, window: Window, note: str = "") -> Window:
    """Publish what a held or capped window has, with a notice of what is missing."""
    window, batch = _unfinished(window)
    if window.status != Window.Status.HELD and not batch.stopped_by:
        raise UserError(f"{window} is not held: it has asks to go. Let it finish with `shortlist scan`.")
    batches.cancel(batch=batch, reason="The window was published without it.")
    return _publish(window, " ".join(f"Published incomplete. {_shortfall(window)} {note}".split()))


@transaction.atomic
def abandon(*, window: Window) -> Window:
    """Its answers are kept, and never shown."""
    window, batch = _unfinished(window)
    batches.cancel(batch=batch, reason="The window was abandoned.")
    window.status = Window.Status.ABANDONED
    window.save()
    hooks.window_abandoned(window=window)
    return window
