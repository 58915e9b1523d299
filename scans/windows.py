"""Opens a scanned window: what it asks, what that costs, and whether there is money for it."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import timedelta
from decimal import Decimal
from typing import TypedDict

from django.conf import settings
from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils import timezone

from index.catalog.retiring import require_active
from index.errors import UserError
from index.method.bundle_types import SourceData
from index.method.reading import cited_addresses
from index.models import Assistant, Brand, Industry, PanelMember, Question, QuestionSet, Window
from index.windows.publishing import lock_window
from scans import follow_ups, readiness, screening
from scans.assistants import Citation, Request, Turn
from scans.assistants.reply_json import citations, source_records
from scans.calls import batches, money, queues, retries
from scans.models import TIME_LIMIT, Batch, Call
from verification.stores import verdicts_for

log = logging.getLogger(__name__)
PURPOSE = "scan"
HOURS = TIME_LIMIT // timedelta(hours=1)


def questions_to_ask(industry: Industry) -> QuestionSet:
    require_active(industry)
    question_set = industry.current_questions()
    if not question_set:
        raise UserError(f"{industry.slug} has no questions. Add some with `shortlist load`.")
    if not Brand.objects.listed_in(industry).exists():
        raise UserError(f"{industry.slug} has no brands. Add some with `shortlist load`.")
    return question_set


def estimate(industry: Industry, panel: Sequence[Assistant], *, economy: bool = False) -> money.Spend:
    count = questions_to_ask(industry).items.count() + industry.reputation_questions.count()
    answers = dict.fromkeys(panel, count)
    return _price(answers, economy) + follow_ups.estimate(answers, economy=economy, private=industry.private)


def _price(asks: Mapping[Assistant, int], economy: bool) -> money.Spend:
    prices: list[Decimal | None] = []
    for assistant, count in asks.items():
        prices += [
            queues.estimate_ask(assistant.provider, assistant.model, assistant.search, economy=economy)
        ] * count
    return money.Spend.of(prices)


def require_budget(industry: Industry, panel: Sequence[Assistant], *, economy: bool = False) -> None:
    """Refuse a scan that a client's budget cannot finish, since part of a window is of no use."""
    if industry.monthly_budget is not None and (
        why := batches.over_budget(industry, estimate(industry, panel, economy=economy).against_cap)
    ):
        raise UserError(why)


def unpromised_money() -> Decimal:
    """What the monthly cap has left after the calls that are waiting, and all that unfinished windows need."""
    open_windows = Window.objects.unfinished().filter(started_at__gt=timezone.now() - TIME_LIMIT)
    asks = Call.objects.filter(batch__purpose=PURPOSE, batch__window__in=open_windows)
    promised = money.Spend.of(batches.unanswered(asks).values_list("estimate", flat=True))
    scans = Batch.objects.filter(purpose=PURPOSE, window__in=open_windows)
    for economy, private in scans.values_list("economy", "window__industry__private").distinct():
        alike = scans.filter(economy=economy, window__industry__private=private)
        panels = PanelMember.objects.filter(window__in=alike.values("window"))
        by_name = _count_by_assistant(panels, "window__industry__reputation_questions")
        answers = _count_by_assistant(asks.filter(batch__in=alike), "id") + by_name
        promised += _price(by_name, economy) + follow_ups.estimate(answers, economy=economy, private=private)
    return money.left_this_month() - batches.planned() - promised.against_cap


def _count_by_assistant(rows: QuerySet[Call] | QuerySet[PanelMember], field: str) -> Counter[Assistant]:
    counts = dict(rows.order_by().values_list("assistant").annotate(Count(field)))
    return +Counter(
        {assistant: counts[assistant.pk] for assistant in Assistant.objects.filter(pk__in=counts)}
    )


def asks_of(window: Window) -> Batch:
    return window.batches.get(purpose=PURPOSE)


def missing_asks(window: Window) -> QuerySet[Call]:
    """What resuming or retrying the window would ask."""
    batch = asks_of(window)
    left = batch.calls.unqueued()
    return left | batches.worth_retrying(batch) if window.status == Window.Status.HELD else left


@transaction.atomic
def open_window(
    *,
    industry: Industry,
    panel: Sequence[Assistant],
    budget: Decimal | None = None,
    unattended: bool = False,
    economy: bool = False,
) -> Window:
    """Lock a window and make its asks due. An `unattended` one waits out a short outage before it publishes.

    With `economy`, its asks and its follow-ups use the vendors' cheaper queues.
    """
    question_set = questions_to_ask(industry)
    readiness.require_unpaused(panel)
    readiness.require_verdicts(industry)
    require_budget(industry, panel, economy=economy)
    window = lock_window(
        industry=industry,
        kind=Window.Kind.SCAN,
        started_at=timezone.now(),
        question_set=question_set,
        panel=[PanelMember.copy_of(assistant) for assistant in panel],
        verdicts=verdicts_for(industry),
        simulated=settings.SIMULATED,
    )
    add_asks(window, budget, unattended=unattended, economy=economy)
    log.info("window=%s opened as %s", window.pk, window)
    return window


def add_asks(window: Window, budget: Decimal | None, *, unattended: bool, economy: bool = False) -> None:
    batch = Batch.objects.create(
        purpose=PURPOSE,
        window=window,
        cap=settings.SCAN_CAP if budget is None else budget,
        spare_rounds=retries.SPARE_ROUNDS if unattended else 0,
        economy=economy,
    )
    ask_panel(batch, window, window.question_set.questions())


def ask_panel(batch: Batch, window: Window, questions: Sequence[Question]) -> None:
    """Add a call for each question to each member of the window's panel."""
    for member in window.panel.select_related("assistant"):
        price = money.estimate_ask(member.provider, member.model, bool(member.search))
        batches.add_calls(
            batches.new_call(
                batch=batch,
                key=screening.ask_key(member, question.pk),
                assistant=member.assistant,
                request=Request(member.model, (Turn("user", question.text),), search=bool(member.search)),
                estimate=price,
                subject=AskSubject(member=member.pk, question=question.pk),
            )
            for question in questions
        )


def stored_citations(
    reported: Sequence[Citation], text: str, retrieved: Sequence[Citation] = ()
) -> list[SourceData]:
    """The sources that came with an answer, then those that only its text holds."""
    known = {citation.url for citation in reported}
    in_text = citations({"url": url} for url in cited_addresses(text) if url not in known)
    return source_records((*reported, *in_text), retrieved)


class AskSubject(TypedDict):
    member: int
    question: int
