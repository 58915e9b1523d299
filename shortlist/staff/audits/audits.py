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

from audits import figures, findings_text, holds, lifecycle, recounting
from audits.models import Audit, Run
from index.errors import UserError
from index.text.phrases import long_date
from scans.calls import batches, money
from scans.models import Batch
from shortlist.site.audits.report import report_page
from shortlist.site.security import private
from shortlist.staff.actions import ActionButtons, only_if
from shortlist.staff.audits.spending import BudgetForm, Spending
from shortlist.staff.base import ReadOnly, answered, confirmation, start_tracking
from shortlist.staff.refreshing import Refreshing

LINK_ENDS = "The current link will stop working for everyone who has it, and will no longer be listed."


def _require_link(audit: Audit) -> None:
    if not audit.token:
        raise UserError(f"{audit} has no link.")


def _require_listable(audit: Audit) -> None:
    _require_link(audit)
    if audit.example:
        raise UserError(f"{audit} is already listed.")
    if audit.status not in (Audit.Status.RUNNING, Audit.Status.FINISHED):
        raise UserError(f"{audit} has no report to list.")


def _require_finished(audit: Audit) -> None:
    if audit.status != Audit.Status.FINISHED:
        raise UserError(f"{audit} has not finished.")


def _require_listed(audit: Audit) -> None:
    if not audit.example:
        raise UserError(f"{audit} is not listed.")


def _require_resumable(audit: Audit) -> None:
    calls = lifecycle.calls_to_resume(audit)
    if not (audit.hold or audit.batch.stopped_by or batches.stuck(Batch.objects.filter(pk=audit.batch_id))):
        raise UserError(f"{audit} has not stopped.")
    if calls and money.reservation(calls[0]) > money.left_this_month():
        raise UserError(f"{audit} is still stopped by {_cap()}. Raise the cap, or wait until next month.")


class HeldFilter(admin.SimpleListFilter):
    title, parameter_name = "hold", "held"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "Held")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Audit]) -> QuerySet[Audit]:
        return queryset.exclude(hold="") if self.value() else queryset


@admin.register(Audit)
class AuditAdmin(Spending, ReadOnly, Refreshing[Audit], ActionButtons[Audit]):
    list_display = ["__str__", "day", "state", "picked", "cost", "shared_report"]
    list_filter = ["status", HeldFilter, "example"]
    list_select_related = ["batch"]
    search_fields = ["product__name", "product__domain"]
    fields = [
        *("product", "started_at", "state", "picked", "cost", "shared_report", "example", "staff_copy"),
        *("disagreements", "failed_runs"),
    ]
    actions = [
        "track",
        "revoke",
        "renew",
        "list_as_example",
        "unlist",
        "recount",
        "resume",
        "finish",
        "abandon",
    ]

    def has_manage_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("audits.change_audit")

    def is_waiting(self, rows: list[Audit]) -> bool:
        running = [row.batch_id for row in rows if row.status == Audit.Status.RUNNING and not row.hold]
        return Batch.objects.filter(pk__in=running, stopped_by="").exists()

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
        if audit.hold:
            return f"{audit.get_hold_display()}. {audit.failure} {holds.ADVICE[Audit.Hold(audit.hold)]}"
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

    def has_track_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("shortlist.add_client")

    @admin.action(description="Track this brand", permissions=["track"])
    @only_if(_require_finished)
    def track(self, request: HttpRequest, chosen: QuerySet[Audit]) -> HttpResponse | None:
        return start_tracking(request, "audit", chosen)

    @admin.action(description="Revoke the link", permissions=["manage"])
    @only_if(_require_link)
    def revoke(self, request: HttpRequest, chosen: QuerySet[Audit]) -> HttpResponse | None:
        lines = [*map(str, chosen), LINK_ENDS]
        if page := confirmation(self, request, title="Revoke the link?", lines=lines, button="Revoke"):
            return page
        self.apply_to_each(request, chosen, _revoke)
        return None

    @admin.action(description="Make a new link, and revoke the old", permissions=["manage"])
    def renew(self, request: HttpRequest, chosen: QuerySet[Audit]) -> HttpResponse | None:
        lines = [*map(str, chosen), LINK_ENDS, "Whoever asked for the audit will be emailed the new one."]
        if any(audit.token for audit in chosen) and (
            page := confirmation(self, request, title="Replace the link?", lines=lines, button="Replace")
        ):
            return page
        self.apply_to_each(request, chosen, _renew)
        return None

    @admin.action(description="List publicly as an example", permissions=["manage"])
    @only_if(_require_listable)
    def list_as_example(self, request: HttpRequest, chosen: QuerySet[Audit]) -> HttpResponse | None:
        lines = [
            *map(str, chosen),
            "Anyone will be able to read the report, from the site’s page about audits.",
        ]
        if page := confirmation(self, request, title="Publish this link?", lines=lines, button="Publish"):
            return page
        self.apply_to_each(request, chosen, _list)
        return None

    @admin.action(description="Stop listing as an example", permissions=["manage"])
    @only_if(_require_listed)
    def unlist(self, request: HttpRequest, chosen: QuerySet[Audit]) -> None:
        self.apply_to_each(request, chosen, _unlist)

    @admin.action(description="Recount with today’s aliases and signatures", permissions=["manage"])
    @only_if(recounting.require_countable)
    def recount(self, request: HttpRequest, chosen: QuerySet[Audit]) -> None:
        self.apply_to_each(request, chosen, _recount)

    @admin.action(description="Finish as it is", permissions=["manage"])
    @only_if(lifecycle.require_finishable)
    def finish(self, request: HttpRequest, chosen: QuerySet[Audit]) -> HttpResponse | None:
        lines = [f"{audit}: {audit.failure}" for audit in chosen]
        lines.append("The report will be shown, and emailed to whoever asked for it.")
        if page := confirmation(self, request, title="Finish as it is?", lines=lines, button="Finish"):
            return page
        self.apply_to_each(request, chosen, _finish)
        return None

    @admin.action(description="Resume", permissions=["spend"])
    @only_if(_require_resumable)
    def resume(self, request: HttpRequest, chosen: QuerySet[Audit]) -> HttpResponse | None:
        form = BudgetForm(answered(request))
        lines = [f"{audit}: about {lifecycle.cost_to_finish(audit)} to go." for audit in chosen]
        if page := confirmation(self, request, title="Resume?", lines=lines, button="Resume", form=form):
            return page
        self.apply_to_each(
            request, chosen, lambda selected: _resume(request, selected, form.cleaned_data["budget"])
        )
        return None

    @admin.action(description="Abandon", permissions=["manage"])
    @only_if(lifecycle.require_running)
    def abandon(self, request: HttpRequest, chosen: QuerySet[Audit]) -> HttpResponse | None:
        lines = [*map(str, chosen), "An abandoned audit has no report, and cannot be resumed."]
        if page := confirmation(self, request, title="Abandon?", lines=lines, button="Abandon"):
            return page
        self.apply_to_each(request, chosen, _abandon)
        return None


def _revoke(audit: Audit) -> str:
    lifecycle.revoke_link(audit=audit)
    return f"{audit} can no longer be opened."


def _renew(audit: Audit) -> str:
    lifecycle.renew_link(audit=audit)
    return f"{audit} has a new link."


def _list(audit: Audit) -> str:
    lifecycle.list_as_example(audit=audit, listed=True)
    return f"{audit} is listed."


def _unlist(audit: Audit) -> str:
    lifecycle.list_as_example(audit=audit, listed=False)
    return f"{audit} is no longer listed. Its link works until you revoke it."


def _recount(audit: Audit) -> str:
    changed = recounting.recount(audit=audit)
    after = Audit.objects.get(pk=audit.pk)
    news = f" It is still held. {after.failure}" if after.hold else " It has finished." if audit.hold else ""
    return f"{audit} was recounted. Runs that changed: {changed}.{news}"


def _finish(audit: Audit) -> str:
    lifecycle.finish_as_it_is(audit=audit)
    return f"{audit} is no longer held."


def _abandon(audit: Audit) -> str:
    lifecycle.abandon_audit(audit=audit)
    return f"{audit} was abandoned."


def _resume(request: HttpRequest, audit: Audit, budget: Decimal) -> str:
    left, needed = money.left_this_month(), lifecycle.cost_to_finish(audit)
    lifecycle.resume_audit(audit=audit, budget=budget)
    if needed.known > left:
        messages.warning(
            request,
            f"{audit} needs about {needed}, and only {money.in_dollars(left)} is left under {_cap()}."
            " It will probably stop again.",
        )
    return f"{audit} was resumed."


def _cap() -> str:
    return f"the monthly cap of {money.in_dollars(money.monthly_cap())}"


def _staff_path(audit: Audit) -> str:
    return reverse("admin:audits_audit_report", args=[audit.pk])


def _numbered(audit: Audit) -> list[tuple[int, Run]]:
    """Return the audit's runs with the numbers that the report gives them."""
    return list(enumerate(audit.runs.defer("transcript"), 1))
