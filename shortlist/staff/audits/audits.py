"""The admin pages for audits."""

from decimal import Decimal
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.urls import path, reverse
from django.utils.html import format_html

from audits import figures, findings_text, lifecycle
from audits.coding.outcomes import read_again
from audits.models import Audit, Run
from index.errors import UserError
from index.text.phrases import long_date
from scans.calls import money
from shortlist.site.audits.privacy import private
from shortlist.site.audits.report import report_page
from shortlist.staff.audits.spending import BudgetForm, Spending, for_each
from shortlist.staff.base import ReadOnly, answered, confirmation


@admin.register(Audit)
class AuditAdmin(Spending, ReadOnly, admin.ModelAdmin[Audit]):
    list_display = ["__str__", "day", "state", "picked", "cost", "shared_report"]
    list_filter = ["status", "example"]
    list_select_related = ["batch"]
    search_fields = ["product__name", "product__domain"]
    fields = [
        *("product", "started_at", "state", "picked", "cost", "shared_report", "example", "staff_copy"),
        *("disagreements", "failed_runs"),
    ]
    actions = ["revoke", "renew", "list_as_example", "unlist", "read_again", "resume", "abandon"]

    def has_manage_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("audits.change_audit")

    def get_urls(self) -> list[Any]:
        view = self.admin_site.admin_view(private(self.staff_report))
        return [path("<int:pk>/report/", view, name="audits_audit_report"), *super().get_urls()]

    def staff_report(self, request: HttpRequest, pk: int) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return report_page(request, get_object_or_404(Audit, pk=pk), for_staff=True)

    @admin.display(ordering="started_at", description="Date")
    def day(self, audit: Audit) -> str:
        return long_date(audit.started_at)

    def state(self, audit: Audit) -> str:
        if audit.status == Audit.Status.RUNNING and audit.batch.stopped_by:
            return f"Stopped at {audit.batch.get_stopped_by_display()}"
        return (
            f"{audit.get_status_display()}. {audit.failure}" if audit.failure else audit.get_status_display()
        )

    def picked(self, audit: Audit) -> str:
        runs = audit.runs.only("audit", "request", "mode", "status", "picked", "considered")
        return findings_text.brief(figures.rates(runs, audit.subject.product.name)["picked"])

    def cost(self, audit: Audit) -> str:
        return str(money.spent_on([audit.batch]))

    def shared_report(self, audit: Audit) -> str:
        return format_html('<a href="{}">Open</a>', audit.path) if audit.token else "Revoked"

    def staff_copy(self, audit: Audit) -> str:
        return format_html('<a href="{}">The report, with text that is not public</a>', _staff_path(audit))

    @admin.display(description="Where the second reading disagrees")
    def disagreements(self, audit: Audit) -> str:
        if not audit.runs.filter(second_reading__isnull=False).exists():
            return "There was no second reading."
        name = audit.subject.product.name
        runs = [(n, run) for n, run in _numbered(audit) if figures.disagrees(run, name)]
        return render_to_string(
            "admin/audits/disagreements.html", {"runs": runs, "report": _staff_path(audit)}
        )

    def failed_runs(self, audit: Audit) -> str:
        runs = [(n, run) for n, run in _numbered(audit) if run.status == Run.Status.FAILED]
        return render_to_string("admin/audits/failures.html", {"runs": runs, "report": _staff_path(audit)})

    @admin.action(description="Revoke the link", permissions=["manage"])
    def revoke(self, request: HttpRequest, chosen: QuerySet[Audit]) -> None:
        for_each(
            request, chosen, lambda audit: lifecycle.revoke_link(audit=audit), "{} can no longer be opened."
        )

    @admin.action(description="Make a new link, and revoke the old", permissions=["manage"])
    def renew(self, request: HttpRequest, chosen: QuerySet[Audit]) -> None:
        for_each(request, chosen, lambda audit: lifecycle.renew_link(audit=audit), "{} has a new link.")

    @admin.action(description="List publicly as an example", permissions=["manage"])
    def list_as_example(self, request: HttpRequest, chosen: QuerySet[Audit]) -> HttpResponse | None:
        lines = [
            *map(str, chosen),
            "Anyone will be able to read the report, from the site’s page about audits.",
        ]
        if page := confirmation(self, request, title="Publish this link?", lines=lines, button="Publish"):
            return page
        for_each(
            request, chosen, lambda each: lifecycle.list_as_example(audit=each, listed=True), "{} is listed."
        )
        return None

    @admin.action(description="Stop listing as an example", permissions=["manage"])
    def unlist(self, request: HttpRequest, chosen: QuerySet[Audit]) -> None:
        done = "{} is no longer listed. Its link works until you revoke it."
        for_each(request, chosen, lambda each: lifecycle.list_as_example(audit=each, listed=False), done)

    @admin.action(description="Read the coding runs again, with today’s signatures", permissions=["manage"])
    def read_again(self, request: HttpRequest, chosen: QuerySet[Audit]) -> None:
        for audit in chosen:
            outcome = f"{audit} was read again. Runs whose outcome changed: {read_again(audit=audit)}."
            self.log_change(request, audit, outcome)
            self.message_user(request, outcome)

    @admin.action(description="Resume after a cap", permissions=["spend"])
    def resume(self, request: HttpRequest, chosen: QuerySet[Audit]) -> HttpResponse | None:
        form, running = BudgetForm(answered(request)), chosen.filter(status=Audit.Status.RUNNING)
        lines = [f"{audit}: about {lifecycle.cost_to_finish(audit)} to go." for audit in running]
        if lines and (
            page := confirmation(self, request, title="Resume?", lines=lines, button="Resume", form=form)
        ):
            return page
        budget = form.cleaned_data["budget"] if lines else None
        for_each(request, chosen, lambda audit: _resume(request, audit, budget), "{} was resumed.")
        return None

    @admin.action(description="Abandon", permissions=["manage"])
    def abandon(self, request: HttpRequest, chosen: QuerySet[Audit]) -> HttpResponse | None:
        lines = [*map(str, chosen), "An abandoned audit has no report, and cannot be resumed."]
        if page := confirmation(self, request, title="Abandon?", lines=lines, button="Abandon"):
            return page
        for_each(request, chosen, lambda audit: lifecycle.abandon_audit(audit=audit), "{} was abandoned.")
        return None


def _resume(request: HttpRequest, audit: Audit, budget: Decimal | None) -> None:
    left, needed = money.left_this_month(), lifecycle.cost_to_finish(audit)
    cap = f"the monthly cap of {money.in_dollars(money.monthly_cap())}"
    if lifecycle.is_held_by_monthly_cap(audit):
        raise UserError(f"{audit} is still stopped by {cap}. Raise the cap, or wait until next month.")
    lifecycle.resume_audit(audit=audit, budget=budget)
    if needed.known > left:
        messages.warning(
            request,
            f"{audit} needs about {needed}, and only {money.in_dollars(left)} is left under {cap}."
            " It will probably stop again.",
        )


def _staff_path(audit: Audit) -> str:
    return reverse("admin:audits_audit_report", args=[audit.pk])


def _numbered(audit: Audit) -> list[tuple[int, Run]]:
    """Return the audit's runs with the numbers that the report gives them."""
    return list(enumerate(audit.runs.defer("transcript"), 1))
