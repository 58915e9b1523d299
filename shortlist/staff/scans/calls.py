"""The admin pages for batches and paid calls."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.contrib import admin
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html

from index.text.phrases import count_of
from scans import healing, on_demand
from scans.calls import batches, money
from scans.models import Attempt, Batch, Call
from shortlist.staff.actions import ActionButtons, only_if
from shortlist.staff.base import ReadOnly, confirmation, may_spend
from shortlist.staff.refreshing import Refreshing


class StalledFilter(admin.SimpleListFilter):
    title = "need"
    parameter_name = "stalled"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "Capped, or recently failed")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Batch]) -> QuerySet[Batch]:
        return queryset.filter(pk__in=on_demand.stalled_batches()) if self.value() else queryset


@admin.register(Batch)
class BatchAdmin(ReadOnly, Refreshing[Batch], ActionButtons[Batch]):
    list_display = ["__str__", "state", "its_calls", "cost"]
    list_filter = [StalledFilter, "purpose"]
    list_select_related = ["window__industry"]
    list_per_page = 30
    ordering = ["-id"]
    fields = ["purpose", "window", "state", "its_calls", "cost", "its_cap"]
    actions = ["retry"]

    def has_spend_permission(self, request: HttpRequest) -> bool:
        return may_spend(request)

    def is_waiting(self, rows: list[Batch]) -> bool:
        return batches.under_way(Batch.objects.filter(pk__in=[row.pk for row in rows])).exists()

    @admin.display
    def state(self, batch: Batch) -> str:
        if batch.stopped_by:
            return f"Stopped at {batch.get_stopped_by_display()}"
        if batch.retry_at and batch.window and healing.may_retry(batch, batch.window):
            return "Ended with replies missing, which the schedule retries"
        if not batch.settled and batch.finish_errors >= batches.FINISH_TRIES:
            return "Could not be finished. The log has the cause"
        return "Ended" if batch.settled else "Running"

    @admin.display(description="Calls")
    def its_calls(self, batch: Batch) -> str:
        counts = batch.calls.aggregate(
            all=Count("id"),
            done=Count("id", filter=Q(state=Call.State.DONE)),
            failed=Count("id", filter=Q(state=Call.State.FAILED)),
        )
        url = reverse("admin:scans_call_changelist", query={"batch": batch.pk})
        return format_html('<a href="{}">{done} of {all} answered, {failed} failed</a>', url, **counts)

    @admin.display
    def cost(self, batch: Batch) -> str:
        return str(money.spent_on([batch]))

    @admin.display(description="Cap")
    def its_cap(self, batch: Batch) -> str:
        return money.in_dollars(batch.cap)

    @admin.action(description="Retry: send only what is missing", permissions=["spend"])
    @only_if(on_demand.calls_to_retry)
    def retry(self, request: HttpRequest, chosen: QuerySet[Batch]) -> HttpResponse | None:
        lines = _estimates(chosen)
        if asking := confirmation(self, request, title="Retry these batches?", lines=lines, button="Retry"):
            return asking
        self.apply_to_each(request, chosen, _retry)
        return None


def _retry(batch: Batch) -> str:
    on_demand.retry_batch(batch=batch)
    return f"The {batch} is running again."


def _estimates(chosen: QuerySet[Batch]) -> Iterator[str]:
    for batch in chosen:
        estimates = list(on_demand.calls_to_retry(batch).values_list("estimate", flat=True))
        yield f"The {batch}: {count_of(len(estimates), 'call')}, estimated at {money.Spend.of(estimates)}."
    yield (
        f"Each may spend up to {money.in_dollars(settings.SCAN_CAP)} more."
        f" {money.in_dollars(money.left_this_month())} is left under this month’s cap."
    )


class AttemptInline(ReadOnly, admin.StackedInline[Attempt, Call]):
    model = Attempt
    fields = ["started_at", "ended_at", "price", "usage", "fault", "detail", "raw"]
    readonly_fields = ["price"]

    @admin.display(description="Cost")
    def price(self, attempt: Attempt) -> str:
        if attempt.cost is not None:
            return money.in_dollars(attempt.cost)
        return (
            "unknown" if money.spent(Attempt.objects.filter(pk=attempt.pk)).unknown else "Awaiting the reply"
        )


@admin.register(Call)
class CallAdmin(ReadOnly, admin.ModelAdmin[Call]):
    list_display = ["id", "batch", "assistant", "model", "state", "attempts", "fault", "cost"]
    list_filter = ["state", "fault", "assistant", "batch__purpose"]
    list_select_related = ["batch__window__industry", "assistant"]
    list_per_page = 50
    fields = [
        "batch",
        "assistant",
        "model",
        "request",
        "state",
        "attempts",
        "due_at",
        "fault",
        "detail",
        "cost",
    ]
    inlines = [AttemptInline]

    @admin.display
    def cost(self, call: Call) -> str:
        return str(money.spent(call.log.all()))
