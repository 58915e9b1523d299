"""Estimates, costs and caps, in US dollars. An unknown price is None, and is never shown as zero."""

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Count, F, Q, QuerySet, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from index.models import Industry
from scans.assistants import AskError, Fault, Reply, Usage, prices
from scans.models import Attempt, Batch, Budget, Call, Month

# What a call of unknown price takes from a cap, so that caps still stop it.
STAND_IN = Decimal("0.05")
MICRO = Decimal("0.000001")
ABSURD_COST = 1_000_000  # such a figure comes from a garbled reply, and would overflow the totals
ASKS_IN_A_WINDOW = 30  # of one assistant
# The vendor turned these away before doing any work.
FREE_FAULTS = {
    Fault.RATE_LIMIT,
    Fault.SERVER,
    Fault.BAD_REQUEST,
    Fault.BAD_KEY,
    Fault.NO_CREDIT,
    Fault.NO_MODEL,
}


@dataclass(frozen=True)
class Spend:
    known: Decimal = Decimal(0)
    unknown: int = 0  # calls left out of `known`

    @classmethod
    def of(cls, costs: Iterable[Decimal | None]) -> "Spend":
        costs = list(costs)
        return cls(sum(filter(None, costs), Decimal(0)), costs.count(None))

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(self.known + other.known, self.unknown + other.unknown)

    def __str__(self) -> str:
        if not self.unknown:
            return in_dollars(self.known)
        calls = f"{self.unknown} {'call' if self.unknown == 1 else 'calls'}"
        return (
            f"{in_dollars(self.known)} plus {calls} of unknown cost" if self.known else f"unknown ({calls})"
        )

    @property
    def against_cap(self) -> Decimal:
        return self.known + self.unknown * STAND_IN


def in_dollars(amount: Decimal) -> str:
    return f"${amount:,.4f}" if 0 < amount < Decimal("0.01") else f"${amount:,.2f}"


def spent(attempts: QuerySet[Attempt]) -> Spend:
    """What these attempts cost. One in flight is left out, while one lost in a crash has an unknown cost."""
    is_out = Q(call__state=Call.State.RUNNING, call__due_at__gt=timezone.now()) | Q(call__state=Call.QUEUED)
    in_flight = Q(is_out, ended_at=None, number=F("call__attempts"))
    totals = attempts.aggregate(known=Sum("cost"), unknown=Count("id", filter=Q(cost=None) & ~in_flight))
    return Spend(totals["known"] or Decimal(0), totals["unknown"])


def spent_on(batches: Iterable[Batch]) -> Spend:
    return spent(Attempt.objects.filter(call__batch__in=batches))


def spent_this_month() -> Spend:
    return spent(_attempts_since(timezone.now())) + Spend(_this_month().lost)


def _attempts_since(month: datetime.datetime) -> QuerySet[Attempt]:
    start = datetime.datetime.combine(first_day(month), datetime.time(), datetime.UTC)
    return Attempt.objects.filter(started_at__gte=start)


def _committed(attempts: QuerySet[Attempt]) -> Decimal:
    """Costs, and reservations where the cost is not known, as the caps count them."""
    total = attempts.aggregate(total=Sum(Coalesce("cost", "reserved")))["total"]
    return Decimal(total or 0).quantize(MICRO)


def used_by(client: Industry) -> Decimal:
    """What a private industry has taken from its budget this month."""
    return _committed(_attempts_since(timezone.now()).filter(call__batch__owner=client))


def left_for(industry: Industry) -> Decimal | None:
    """What its own budget has left this month, or None if it has no budget."""
    budget = industry.monthly_budget
    return None if budget is None else max(budget - used_by(industry), Decimal(0))


def keep_spending_of(client: Industry) -> None:
    """Call it before the client's calls are deleted, so that the month's spending still includes them."""
    Month.objects.filter(pk=first_day(timezone.now())).update(lost=F("lost") + used_by(client))


def first_day(moment: datetime.datetime) -> datetime.date:
    return moment.astimezone(datetime.UTC).date().replace(day=1)


def monthly_cap() -> Decimal:
    """SHORTLIST_MONTHLY_CAP if it is set, or else the budget given to `shortlist up`, or else the default."""
    budget = None if settings.MONTHLY_CAP_IS_SET else Budget.objects.first()
    return budget.monthly_cap if budget else Decimal(settings.MONTHLY_CAP)


def set_budget(amount: Decimal) -> None:
    Budget.objects.update_or_create(pk=1, defaults={"monthly_cap": amount})


def _this_month() -> Month:
    return Month.objects.filter(pk=first_day(timezone.now())).first() or Month()


def left_this_month() -> Decimal:
    return max(monthly_cap() - _this_month().committed, Decimal(0))


def has_free_searches(provider: str, model: str) -> bool:
    """Whether the model's searches count toward Google's monthly allowance, which began with Gemini 3."""
    older = model.lower().removeprefix("models/").startswith(("gemini-1", "gemini-2"))
    return provider == "gemini" and not older


@dataclass(frozen=True)
class TypicalAsk:
    price: Decimal | None  # with every search paid for
    searches: Decimal = Decimal(0)  # those that the free allowance can cover
    search_price: Decimal = Decimal(0)  # of each


def typical_ask(provider: str, model: str, search: bool, *, queued: bool = False) -> TypicalAsk:
    """What such asks cost lately, or else the list price of a typical one."""
    alike = Attempt.objects.filter(
        call__batch__purpose="scan", call__provider=provider, call__model=model, call__request__search=search
    )
    recent = list(alike.filter(fault="", cost__gt=0).order_by("-id").values_list("cost", "usage")[:60])
    usages = [usage for _, usage in recent if usage]
    if search and has_free_searches(provider, model):
        # Some recent searches were free and some were not, so the price is worked out from usage.
        assumed = [asdict(prices.TYPICAL_WITH_SEARCH[provider])]
        if typical := _priced_by_usage(provider, model, usages or assumed, queued):
            return typical
    if costs := [cost or 0 for cost, usage in recent if (usage or {}).get("queued", False) == queued]:
        return TypicalAsk(_mean(costs))
    if usages and (
        typical := _priced_by_usage(provider, model, usages, queued)
    ):  # all were at the other price
        return TypicalAsk(typical.price)
    return TypicalAsk(prices.estimate(provider, model, search, queued=queued))


def _priced_by_usage(
    provider: str, model: str, usages: list[dict[str, Any]], queued: bool
) -> TypicalAsk | None:
    tokens = Usage(
        input_tokens=round(_mean([usage["input_tokens"] for usage in usages])),
        output_tokens=round(_mean([usage["output_tokens"] for usage in usages])),
        queued=queued,
    )
    without = prices.cost(provider, model, tokens, timezone.now())
    with_one = prices.cost(provider, model, replace(tokens, searches=1), timezone.now())
    if without is None or with_one is None:
        return None
    searches, search_price = _mean([usage["searches"] for usage in usages]), with_one - without
    return TypicalAsk((without + searches * search_price).quantize(MICRO), searches, search_price)


def _mean(values: Sequence[Decimal | int]) -> Decimal:
    return (Decimal(sum(values)) / len(values)).quantize(MICRO)


def estimate_ask(provider: str, model: str, search: bool, *, queued: bool = False) -> Decimal | None:
    """What one ask should cost now. Its searches are free if the month's allowance covers a window of them."""
    ask = typical_ask(provider, model, search, queued=queued)
    if ask.price is not None and ask.searches:
        free = settings.GEMINI_FREE_SEARCHES - _this_month().gemini_searches
        if free >= ask.searches * ASKS_IN_A_WINDOW:
            return (ask.price - ask.searches * ask.search_price).quantize(MICRO)
    return ask.price


def reservation(call: Call) -> Decimal:
    return STAND_IN if call.estimate is None else call.estimate


def reserve(call: Call, now: datetime.datetime) -> None:
    """Count the call against every cap before it is sent. The caller's transaction undoes a refusal."""
    amount = reservation(call)
    # SQLite adds in floating point, so a raised cap may lie slightly below its true value.
    if not _commit(Batch, call.batch_id, amount, "AND ROUND(committed + %s, 6) <= ROUND(cap, 6)", amount):
        raise CapReached(Batch.Cap.OWN, call)
    month, within = first_day(now), ("AND committed <= %s", monthly_cap() - amount)
    if not _commit(Month, month, amount, *within):
        Month.objects.get_or_create(pk=month)
        if not _commit(Month, month, amount, *within):
            raise CapReached(Batch.Cap.MONTH, call)
    # The month's row is locked now, so no other reservation is under way.
    if (client := call.batch.owner_id) is not None:
        budget = Industry.objects.filter(pk=client).values_list("monthly_budget", flat=True).first()
        others = (
            _attempts_since(now).filter(call__batch__owner=client).exclude(call=call, number=call.attempts)
        )
        if budget is not None and _committed(others) + amount > budget:
            raise CapReached(Batch.Cap.OWNER, call)


def room_for(call: Call) -> bool:
    """Whether all caps have room for the call. It tries `reserve`, so that the two can never disagree."""
    try:
        with transaction.atomic():
            reserve(call, timezone.now())
            transaction.set_rollback(True)
    except CapReached:
        return False
    return True


def charge(attempt: Attempt, outcome: Reply | AskError, cost: Decimal | None) -> Decimal | None:
    """Replace the attempt's reservation with its `list_cost`, less any free searches. Returns what was charged.

    Call it once, in a transaction. A call of unknown cost may have been billed, so its reservation stands.
    """
    if cost is None:
        return None
    batch, month = attempt.call.batch_id, first_day(attempt.started_at)
    if usage := _without_free_searches(attempt, outcome.usage):
        cost = list_cost(attempt, outcome, usage) or cost
        Attempt.objects.filter(pk=attempt.pk).update(cost=cost)
    if cost != attempt.reserved:
        _commit(Batch, batch, cost - attempt.reserved)
        _commit(Month, month, cost - attempt.reserved)
    return cost


def list_cost(attempt: Attempt, outcome: Reply | AskError, usage: Usage | None) -> Decimal | None:
    """What the attempt cost at list prices with this usage, or None if that is unknown."""
    if isinstance(outcome, AskError) and usage is None:
        return Decimal(0) if not outcome.sent or outcome.fault in FREE_FAULTS else None
    # The reported model is what was billed, but a dated name may not be on the price list yet.
    for model in filter(None, (outcome.model, attempt.call.model)):
        cost = prices.cost(attempt.call.provider, model, usage, attempt.started_at)
        if cost is not None and 0 <= cost < ABSURD_COST:
            return cost.quantize(MICRO)
    return None


def _without_free_searches(attempt: Attempt, usage: Usage | None) -> Usage | None:
    """Count the searches against the month's allowance. Returns what is billed, or None if none was free."""
    call = attempt.call
    if not (usage and usage.searches and has_free_searches(call.provider, call.model)):
        return None
    _commit(Batch, call.batch_id, Decimal(0))  # locks it, which must come before the month
    month = Month.objects.select_for_update().get(pk=first_day(attempt.started_at))
    free = min(usage.searches, settings.GEMINI_FREE_SEARCHES - month.gemini_searches)
    if free <= 0:
        return None
    Month.objects.filter(pk=month.pk).update(gemini_searches=month.gemini_searches + free)
    return replace(usage, searches=usage.searches - free)


def _commit(
    model: type[Batch | Month],
    key: int | datetime.date,
    amount: Decimal,
    condition: str = "",
    *values: Decimal,
) -> bool:
    """Add to a running total. It is raw SQL because building the query in the ORM took a tenth of a scan's CPU."""
    table, column = model._meta.db_table, model._meta.pk.column
    with connection.cursor() as cursor:
        cursor.execute(
            f"UPDATE {table} SET committed = ROUND(committed + %s, 6) WHERE {column} = %s {condition}",
            [amount, key, *values],
        )
        return bool(cursor.rowcount)


class CapReached(Exception):
    def __init__(self, cap: Batch.Cap, call: Call) -> None:
        self.cap, self.call = cap, call
