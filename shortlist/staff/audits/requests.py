"""The admin pages for the public's audit requests and the daily allowance."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html_join
from django.utils.http import content_disposition_header

from audits import approvals, leads, lifecycle
from audits.models import AuditRequest, DailyAllowance
from audits.product_file import package_name
from audits.products import competitor_brands, industry_of
from index.catalog.lookup import matching_brands
from index.errors import UserError
from index.models import Brand
from scans.calls import money
from shortlist import senders
from shortlist.site.audits.forms import LinesField, RequestFacts, named
from shortlist.site.data.files import CSV
from shortlist.staff.actions import ActionButtons, only_if
from shortlist.staff.audits.spending import Spending, estimate_lines
from shortlist.staff.base import StaleCheckedAdmin, answered, confirmation

FACTS = ["name", "domain", "brand", "kind", "category", "aliases", "packages", "competitors"]


class MatchForm(RequestFacts):
    aliases = LinesField(named("alias"), help_text="Other names that assistants use for it, one per line.")
    packages = LinesField(package_name, label="npm packages")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if field := self.fields.get("brand"):
            widget: Any = field.widget
            widget.can_delete_related = False  # that button looks like "clear", but deletes the brand
        if field := self.fields.get("competitors"):
            field.widget.attrs.update(rows=5, cols=50)
        brand = self.instance.matched_brand()
        self.initial.update(brand=brand and brand.pk, competitors=self.instance.competitor_lines)

    def chosen_brand(self) -> Brand | None:
        return self.cleaned_data.get("brand")


class ApprovalForm(forms.Form):
    separate = forms.BooleanField(
        label="Keep it apart from the earlier audits",
        required=False,
        help_text="Check this if the sender should not see their figures, competitors or trials.",
    )


def _require_approvable(sent: AuditRequest) -> None:
    approvals.require_waiting(sent)
    lifecycle.require_agents()


@admin.register(AuditRequest)
class AuditRequestAdmin(Spending, ActionButtons[AuditRequest], StaleCheckedAdmin[AuditRequest]):
    form = MatchForm
    list_display = ["name", "domain", "match", "status", "email", "created_at"]
    list_filter = ["status"]
    list_select_related = ["brand"]
    search_fields = ["name", "domain", "email"]
    autocomplete_fields = ["brand"]
    readonly_fields = ["email", "created_at", "status", "decided", "audit"]
    actions = ["approve", "decline", "export"]

    def get_fields(self, request: HttpRequest, obj: AuditRequest | None = None) -> list[Any]:
        if self.has_change_permission(request, obj):
            return [*FACTS, "rivals", *self.readonly_fields]
        return ["name", "domain", "match", "kind", "category", "rivals", *self.readonly_fields]

    def get_readonly_fields(self, request: HttpRequest, obj: AuditRequest | None = None) -> list[str]:
        return ["match", "rivals", *self.readonly_fields]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: AuditRequest | None = None) -> bool:
        """Allow edits until the request is decided."""
        return self.has_decide_permission(request) and (not obj or obj.status == AuditRequest.Status.WAITING)

    def save_model(self, request: HttpRequest, obj: AuditRequest, form: Any, change: bool) -> None:
        obj.brand_settled = True
        obj.save(update_fields=[*FACTS, "brand_settled"])

    def delete_model(self, request: HttpRequest, obj: AuditRequest) -> None:
        senders.delete_request(request=obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[AuditRequest]) -> None:
        for sent in queryset:
            self.delete_model(request, sent)

    def has_decide_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("audits.change_auditrequest")

    @admin.display(description="Brand in the index")
    def match(self, sent: AuditRequest) -> str:
        return str(sent.matched_brand() or "No match")

    @admin.display(description="Competitors, as matched")
    def rivals(self, sent: AuditRequest) -> str:
        matches = competitor_brands(sent.matched_brand(), sent.kind, sent.category, sent.competitors)
        notes = (f"{brand} in the index" if brand else "no match" for brand in matches)
        return format_html_join("", "<div>{} ({})</div>", zip(sent.competitor_lines, notes, strict=True))

    @admin.display(description="Decided by")
    def decided(self, sent: AuditRequest) -> str:
        return sent.decider

    @admin.action(description="Approve and audit", permissions=["spend"])
    @only_if(_require_approvable)
    def approve(self, request: HttpRequest, chosen: QuerySet[AuditRequest]) -> HttpResponse | None:
        form = ApprovalForm(answered(request)) if any(map(approvals.known_product, chosen)) else None
        separate = bool(form and form.is_valid() and form.cleaned_data["separate"])
        try:
            lines = estimate_lines(approvals.plan_for(sent, separate=separate) for sent in chosen)
        except UserError as error:
            messages.error(request, str(error))
            return None
        lines[:0] = map(_match_line, chosen)
        lines.append(f"Each audit stops at {money.in_dollars(settings.AUDIT_CAP)}.")
        if page := confirmation(
            self, request, title="Approve and audit?", lines=lines, button="Approve", form=form
        ):
            return page

        def approve_one(sent: AuditRequest) -> str:
            approvals.approve(request=sent, by=request.user.get_username(), separate=separate)
            return f"The audit of {sent} has started."

        self.apply_to_each(request, chosen, approve_one)
        return None

    @admin.action(description="Decline", permissions=["decide"])
    @only_if(approvals.require_waiting)
    def decline(self, request: HttpRequest, chosen: QuerySet[AuditRequest]) -> HttpResponse | None:
        lines = [*map(str, chosen), "A declined request cannot be approved later. No email is sent."]
        if page := confirmation(self, request, title="Decline?", lines=lines, button="Decline"):
            return page

        def decline_one(sent: AuditRequest) -> str:
            approvals.decline(request=sent, by=request.user.get_username())
            return f"{sent} was declined."

        self.apply_to_each(request, chosen, decline_one)
        return None

    @admin.action(description="Export as CSV", permissions=["view"])
    def export(self, request: HttpRequest, chosen: QuerySet[AuditRequest]) -> HttpResponse:
        text = leads.requests_csv(chosen.select_related("audit", "brand"))
        disposition = content_disposition_header(True, "audit-requests.csv")
        return HttpResponse(text, CSV, headers={"Content-Disposition": disposition})


def _match_line(sent: AuditRequest) -> str:
    brand = sent.matched_brand()
    match = f"is {brand} in the index" if brand else "matches no brand in the index"
    if not brand and (namesake := next(iter(matching_brands(sent.name)), None)):
        match += f", though {namesake} is listed with {namesake.domain or 'no domain'}"
    if brand and brand.listings.count() > 1 and not industry_of(brand, sent.category):
        match += ", but its category does not say which of that brand’s industries is meant"
    known = approvals.known_product(sent)
    history = f" It continues the audits of the product {known.slug}." if known else ""
    return f"{sent} {match}. To change that, or to add aliases or packages, edit the request first.{history}"


@admin.register(DailyAllowance)
class DailyAllowanceAdmin(Spending, StaleCheckedAdmin[DailyAllowance]):
    readonly_fields = ["most_it_can_cost"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_spend_permission(request) and not DailyAllowance.objects.exists()

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_spend_permission(request)

    def most_it_can_cost(self, allowance: DailyAllowance) -> str:
        per_audit, month = money.in_dollars(settings.AUDIT_CAP), money.in_dollars(money.monthly_cap())
        return f"{per_audit} per audit. Audits and scans share the monthly cap of {month}."
