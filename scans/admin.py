from django.contrib import admin

from index.admin.base import ReadOnly
from scans import money
from scans.models import Alert, Attempt, Call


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
    list_display = ["subject", "created_at", "sent_at"]
    fields = ["subject", "body", "created_at", "sent_at"]
