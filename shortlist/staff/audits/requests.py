from typing import Any

from django.conf import settings
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from audits import approvals
from audits.models import AuditRequest, DailyAllowance
from index.errors import UserError
from scans.calls import money
from shortlist.staff.audits.spending import Spending, estimate_lines, for_each
from shortlist.staff.base import ReadOnly, confirmation


@admin.register(AuditRequest)
class AuditRequestAdmin(Spending, ReadOnly, admin.ModelAdmin[AuditRequest]):
    list_display = ["name", "domain", "status", "email", "created_at"]
    list_filter = ["status"]
    search_fields = ["name", "domain", "email"]
    fields = [
        "name",
        "domain",
        "kind",
        "category",
        "rivals",
        "email",
        "created_at",
        "status",
        "decider",
        "audit",
    ]
    actions = ["approve", "decline"]

    def has_decide_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("audits.change_auditrequest")

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Allow deletion, because a request contains someone's email address."""
        return request.user.has_perm("audits.delete_auditrequest")

    @admin.display(description="Competitors")
    def rivals(self, sent: AuditRequest) -> str:
        return "; ".join(f"{each['name']} {each['domain']}".strip() for each in sent.competitors)

    @admin.display(description="Decided by")
    def decider(self, sent: AuditRequest) -> str:
        return sent.decided_by or ("The daily allowance" if sent.decided_at else "")

    @admin.action(description="Approve and audit", permissions=["spend"])
    def approve(self, request: HttpRequest, chosen: QuerySet[AuditRequest]) -> HttpResponse | None:
        try:
            lines = estimate_lines(approvals.plan_for(each) for each in chosen)
        except UserError as error:
            messages.error(request, str(error))
            return None
        lines.append(f"Each audit stops at {money.in_dollars(settings.AUDIT_CAP)}.")
        if page := confirmation(self, request, title="Approve and audit?", lines=lines, button="Approve"):
            return page
        by = request.user.get_username()
        for_each(
            request,
            chosen,
            lambda each: approvals.approve(request=each, by=by),
            "The audit of {} has started.",
        )
        return None

    @admin.action(description="Decline", permissions=["decide"])
    def decline(self, request: HttpRequest, chosen: QuerySet[AuditRequest]) -> None:
        by = request.user.get_username()
        for_each(request, chosen, lambda each: approvals.decline(request=each, by=by), "{} was declined.")


@admin.register(DailyAllowance)
class DailyAllowanceAdmin(Spending, admin.ModelAdmin[DailyAllowance]):
    readonly_fields = ["most_it_can_cost"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_spend_permission(request) and not DailyAllowance.objects.exists()

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_spend_permission(request)

    def most_it_can_cost(self, allowance: DailyAllowance) -> str:
        each, month = money.in_dollars(settings.AUDIT_CAP), money.in_dollars(money.monthly_cap())
        return f"{each} per audit. Audits and scans share the monthly cap of {month}."
