"""The admin pages for batches, paid calls and alerts."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.contrib import admin, messages
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.formats import localize
from django.utils.html import format_html

from index.errors import UserError
from scans import healing, on_demand
from scans.calls import money
from scans.models import Alert, Attempt, Batch, Call
from shortlist.staff.base import ActionButtons, ReadOnly, confirmation, may_spend


class StalledFilter(admin.SimpleListFilter):
    title = "need"
    parameter_name = "stalled"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "Capped, or recently failed")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Batch]) -> QuerySet[Batch]:
        return queryset.filter(pk__in=on_demand.stalled_batches()) if self.value() else queryset


@admin.register(Batch)
class BatchAdmin(ReadOnly, ActionButtons[Batch]):
    list_display = ["__str__", "state", "its_calls", "cost"]
    list_filter = [StalledFilter, "purpose"]
    list_select_related = ["window__industry"]
    list_per_page = 30
    ordering = ["-id"]
    fields = ["purpose", "window", "state", "its_calls", "cost", "its_cap"]
    actions = ["retry"]

    def has_spend_permission(self, request: HttpRequest) -> bool:
        return may_spend(request)

    @admin.display
    def state(self, batch: Batch) -> str:
        if batch.stopped_by:
            return f"Stopped at {batch.get_stopped_by_display()}"
        if batch.retry_at and batch.window and healing.may_retry(batch, batch.window):
            return "Ended with replies missing, which the schedule retries"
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
    def retry(self, request: HttpRequest, queryset: QuerySet[Batch]) -> HttpResponse | None:
        try:
            lines = list(_estimates(queryset))
            if asking := confirmation(
                self, request, title="Retry these batches?", lines=lines, button="Retry"
            ):
                return asking
            for batch in queryset:
                on_demand.retry_batch(batch=batch)
                self.log_change(request, batch, "Retried.")
                messages.success(request, f"The {batch} is running again.")
        except UserError as error:
            messages.error(request, str(error))
        return None


def _estimates(batches: QuerySet[Batch]) -> Iterator[str]:
    for batch in batches:
        estimates = list(on_demand.calls_to_retry(batch).values_list("estimate", flat=True))
        yield f"The {batch}: {len(estimates)} calls, estimated at {money.Spend.of(estimates)}."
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
        return "unknown" if attempt.cost is None else money.in_dollars(attempt.cost)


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


@admin.register(Alert)
class AlertAdmin(ReadOnly, admin.ModelAdmin[Alert]):
    list_display = ["subject", "recipient", "created_at", "delivery"]
    fields = ["subject", "recipient", "body", "created_at", "delivery"]

    @admin.display(description="To")
    def recipient(self, alert: Alert) -> str:
        return alert.to or "Staff"

    @admin.display
    def delivery(self, alert: Alert) -> str:
        if alert.refusal:
            return f"Refused: {alert.refusal}"
        times = {"Sent": alert.sent_at, "Posted to the webhook": alert.posted_at}
        return ". ".join(f"{how} {localize(at)}" for how, at in times.items() if at) or "Waiting"
