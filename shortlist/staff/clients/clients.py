"""The admin pages for clients, which are the private industries."""

from contextlib import suppress
from tempfile import TemporaryFile
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db import OperationalError
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from index.errors import UserError
from index.models import Brand
from index.text.phrases import long_date
from scans import planning, status
from scans.calls import money
from scans.panel import choose_panel
from scans.windows import questions_to_ask
from shortlist.backups import automatic
from shortlist.clients import costs, deleting, exporting, links
from shortlist.database import erase_freed_pages
from shortlist.models import Client
from shortlist.staff.actions import only_if
from shortlist.staff.base import answered, confirmation, may_spend
from shortlist.staff.catalog.industries import ScannedAdmin
from shortlist.staff.clients.forms import ClientForm, audit_in, suggestions

SPENDING_FIELDS = ["panel", "cadence_days", "monthly_budget"]


def _require_paused(client: Client) -> None:
    if client.scheduled:
        raise UserError(f"{client.slug} is already on the schedule.")
    questions_to_ask(client)
    choose_panel(client)


def _require_scheduled(client: Client) -> None:
    if not client.scheduled:
        raise UserError(f"{client.slug} is already paused.")


class DeleteForm(forms.Form):
    slug = forms.CharField()

    def __init__(self, client: Client, data: Any) -> None:
        super().__init__(data)
        self.client, self.fields["slug"].label = client, f"To go ahead, type {client.slug}"

    def clean_slug(self) -> None:
        if self.cleaned_data["slug"] != self.client.slug:
            raise forms.ValidationError("That is not the same, so nothing was deleted.")


@admin.register(Client)
class ClientAdmin(ScannedAdmin[Client]):
    form: Any = ClientForm
    list_display = ["client_brand", "name", "scans", "a_month", "budget", "spent"]
    search_fields = ["name", "slug", "client__name"]
    actions = ["resume", "pause", "scan_now", "replace_link", "export"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Client]:
        clients = super().get_queryset(request).filter(private=True).select_related("client")
        return clients.order_by("client__folded_name", "name")

    def get_actions(self, request: HttpRequest, action_location: Any = None) -> dict[str, Any]:
        actions = super().get_actions(request, action_location)
        return {name: action for name, action in actions.items() if name != "delete_selected"}

    def get_fields(self, request: HttpRequest, obj: Client | None = None) -> list[Any]:
        about = ["link", "slug", "state", "brands", "records"] if obj else ["brand"]
        terms = SPENDING_FIELDS if obj or may_spend(request) else []
        return [*about, "name", "description", "competitor_lines", "question_lines", *terms]

    def get_readonly_fields(self, request: HttpRequest, obj: Client | None = None) -> list[str]:
        return [
            "link",
            "slug",
            "state",
            "brands",
            "records",
            *([] if may_spend(request) else SPENDING_FIELDS),
        ]

    def get_form(
        self, request: HttpRequest, obj: Client | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        if not obj:
            form.audit = audit_in(request.GET) if request.user.has_perm("audits.view_audit") else None
        return form

    def initial_data(self, request: HttpRequest, form: Any) -> dict[str, str]:
        return suggestions(request.GET, form.audit)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        shows_costs = request.method == "GET" and self.has_view_permission(request)
        context = {"title": "Clients", "summary": costs.summary() if shows_costs else []}
        return super().changelist_view(request, context | (extra_context or {}))

    def response_add(
        self, request: HttpRequest, obj: Any, post_url_continue: str | None = None
    ) -> HttpResponse:
        messages.success(request, f"{obj.client} is added, and paused. Nothing is spent until you resume it.")
        if "_addanother" in request.POST:
            return redirect("admin:shortlist_client_add")
        return redirect("admin:shortlist_client_change", obj.pk)

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        return redirect("admin:index_industry_history", object_id)

    def prompts(self, form: Any) -> list[str]:
        lines = super().prompts(form)
        if form.instance.pk and "competitor_lines" in form.changed_data:
            lines.append("A competitor that is left out keeps its past results.")
        return lines

    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        for warning in costs.summary()[1:] if obj.scheduled else planning.over_budget_warnings([obj]):
            messages.warning(request, warning)
        return super().response_change(request, obj)

    @admin.display(description="Client", ordering="client__folded_name")
    def client_brand(self, client: Client) -> str:
        return str(client.client)

    def scans(self, client: Client) -> str:
        return f"Every {client.cadence_days} days" if client.scheduled else "Paused"

    def a_month(self, client: Client) -> str:
        return money.in_dollars(planning.Pricer().full_cost(client))

    def budget(self, client: Client) -> str:
        return costs.budget_text(client)

    @admin.display(description="Spent this month")
    def spent(self, client: Client) -> str:
        return money.in_dollars(money.used_by(client))

    @admin.display(description="Secret link")
    def link(self, client: Client) -> str:
        return format_html(
            '<a href="{0}" rel="noreferrer">{0}</a><br>Anyone who has it can read this client’s pages.',
            links.url(client),
        )

    @admin.display(description="Scans")
    def state(self, client: Client) -> str:
        now = status.of_industry(client)
        when = f"The next is due on {long_date(now.next_scan)}." if now.next_scan else "Paused."
        return (
            f"{f'Waiting. {now.waiting_for}' if now.waiting_for else when} A month of scans should cost about"
            f" {self.a_month(client)}, and {self.spent(client)} has been spent this month."
        )

    @admin.display(description="Names and aliases")
    def brands(self, client: Client) -> str:
        brands = sorted(Brand.objects.listed_in(client), key=lambda brand: brand != client.client)
        pages = ((reverse("admin:index_brand_change", args=[brand.pk]), brand) for brand in brands)
        return format_html_join(", ", '<a href="{}">{}</a>', pages)

    def records(self, client: Client) -> str:
        return render_to_string("admin/shortlist/client/records.html", {"client": client})

    @admin.action(description="Resume", permissions=["spend"])
    @only_if(_require_paused)
    def resume(self, request: HttpRequest, chosen: QuerySet[Client]) -> HttpResponse | None:
        lines = costs.resuming(list(chosen))
        if asking := confirmation(self, request, title="Resume the scans?", lines=lines, button="Resume"):
            return asking
        self.apply_to_each(request, chosen, costs.resume)
        return None

    @admin.action(description="Pause", permissions=["change"])
    @only_if(_require_scheduled)
    def pause(self, request: HttpRequest, chosen: QuerySet[Client]) -> None:
        self.apply_to_each(request, chosen, costs.pause)

    @admin.action(description="Replace the link", permissions=["change"])
    def replace_link(self, request: HttpRequest, chosen: QuerySet[Client]) -> HttpResponse | None:
        lines = [
            f"The link of {client.slug} will stop working, also in the reports already emailed."
            for client in chosen
        ]
        if asking := confirmation(self, request, title="Replace the link?", lines=lines, button="Replace"):
            return asking
        self.apply_to_each(request, chosen, lambda client: f"{links.replace(client).slug} has a new link.")
        return redirect("admin:shortlist_client_change", chosen[0].pk) if len(chosen) == 1 else None

    @admin.action(description="Export", permissions=["view"])
    def export(self, request: HttpRequest, chosen: QuerySet[Client]) -> Any:
        if len(chosen) != 1:
            messages.error(request, "Choose one client, so that the file holds nothing of another’s.")
            return None
        file = TemporaryFile()  # noqa: SIM115 (the response closes it)
        exporting.write(chosen[0], file)
        file.seek(0)
        return FileResponse(file, as_attachment=True, filename=exporting.filename(chosen[0]))

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        if not self.has_delete_permission(request):
            raise PermissionDenied
        if not (client := self.get_object(request, object_id)):
            messages.warning(request, "That client doesn’t exist. Perhaps it was deleted?")
            return redirect("admin:shortlist_client_changelist")
        form, lines = DeleteForm(client, answered(request)), deleting.consequences(client)
        title = f"Delete all of {client.client}’s data?"
        if asking := confirmation(self, request, title=title, lines=lines, button="Delete", form=form):
            return asking
        try:
            deleting.delete(client)
        except UserError as error:
            messages.error(request, str(error))
        else:
            automatic.record_retractions()
            with suppress(OperationalError):  # the database is busy, and the client is deleted all the same
                erase_freed_pages()
            messages.success(
                request, "The client is deleted. The schedule now replaces the automatic backups."
            )
        return redirect("admin:shortlist_client_changelist")
