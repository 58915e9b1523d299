"""Estimates, costs and caps, in US dollars. An unknown price is None, and is never shown as zero."""

import datetime
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Count, Q, QuerySet, Sum
from django.utils import timezone

from scans.assistants import prices
from scans.models import Attempt, Batch, Call, Month

# What a call of unknown price takes from a cap, so that caps still stop it.
STAND_IN = Decimal("0.05")
MICRO = Decimal("0.000001")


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
    totals = attempts.aggregate(known=Sum("cost"), unknown=Count("id", filter=Q(cost=None)))
    return Spend(totals["known"] or Decimal(0), totals["unknown"])


def spent_on(batches: Iterable[Batch]) -> Spend:
    return spent(Attempt.objects.filter(call__batch__in=batches))


def spent_this_month() -> Spend:
    start = datetime.datetime.combine(first_day(timezone.now()), datetime.time(), datetime.UTC)
    return spent(Attempt.objects.filter(started_at__gte=start))


def first_day(moment: datetime.datetime) -> datetime.date:
    return moment.astimezone(datetime.UTC).date().replace(day=1)


def left_this_month() -> Decimal:
    month = Month.objects.filter(pk=first_day(timezone.now())).first()
    left: Decimal = settings.MONTHLY_CAP - (month.committed if month else 0)
    return max(left, Decimal(0))


def estimate_ask(provider: str, model: str, search: bool) -> Decimal | None:
    """What such asks cost lately, or else the list price of a typical one."""
    alike = Attempt.objects.filter(
        call__batch__purpose="scan", call__provider=provider, call__model=model, call__request__search=search
    )
    recent = [
        cost for cost in alike.filter(fault="").order_by("-id").values_list("cost", flat=True)[:60] if cost
    ]
    return (
        (sum(recent, Decimal(0)) / len(recent)).quantize(MICRO)
        if recent
        else prices.estimate(provider, model, search)
    )


def reservation(call: Call) -> Decimal:
    return STAND_IN if call.estimate is None else call.estimate


def reserve(call: Call, now: datetime.datetime) -> None:
    """Count the call against both caps before it is sent. The caller's transaction undoes a refusal."""
    amount = reservation(call)
    # SQLite adds in floating point, so a raised cap may lie a hair below its true value.
    if not _commit(Batch, call.batch_id, amount, "AND ROUND(committed + %s, 6) <= ROUND(cap, 6)", amount):
        raise CapReached(Batch.Cap.OWN, call)
    month, within = first_day(now), ("AND committed <= %s", settings.MONTHLY_CAP - amount)
    if not _commit(Month, month, amount, *within):
        Month.objects.get_or_create(pk=month)
        if not _commit(Month, month, amount, *within):
            raise CapReached(Batch.Cap.MONTH, call)


def room_for(call: Call) -> bool:
    """By trying it: a second rule that disagreed would leave a call neither sent nor stopped."""
    try:
        with transaction.atomic():
            reserve(call, timezone.now())
            transaction.set_rollback(True)
    except CapReached:
        return False
    return True


def replace_reservation(attempt: Attempt, cost: Decimal | None) -> None:
    """A call of unknown cost may have been billed, so its reservation stands."""
    if cost is not None and cost != attempt.reserved:
        _commit(Batch, attempt.call.batch_id, cost - attempt.reserved)
        _commit(Month, first_day(attempt.started_at), cost - attempt.reserved)


def _commit(
    model: type[Batch | Month],
    key: int | datetime.date,
    amount: Decimal,
    condition: str = "",
    *values: Decimal,
) -> bool:
    """Add to a running total. In SQL, since building it four times a call took a tenth of a scan's CPU."""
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
