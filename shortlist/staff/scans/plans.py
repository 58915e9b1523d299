"""The admin page that shows the plans that fit a budget, and applies one."""

from decimal import Decimal
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse

from index.errors import UserError
from index.integrity import history
from index.models import Industry
from index.text.phrases import count_of
from scans import planning
from scans.calls import money
from shortlist.staff.base import may_spend, page


class WishesForm(forms.Form):
    budget = forms.DecimalField(
        label="Monthly budget, in US dollars", min_value=0, max_value=10**6, decimal_places=2
    )
    first = forms.ModelMultipleChoiceField(
        Industry.objects.active().filter(private=False),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        label="Serve these first",
    )


def choose(model_admin: admin.ModelAdmin[Any], request: HttpRequest) -> HttpResponse:
    if not (may_spend(request) and model_admin.has_change_permission(request)):
        raise PermissionDenied
    cap = money.monthly_cap().quantize(planning.CENT)
    form = WishesForm(request.GET if "budget" in request.GET else {"budget": cap})
    if settings.MONTHLY_CAP_IS_SET:
        form.fields["budget"].help_text = "SHORTLIST_MONTHLY_CAP is set, so a plan does not change the cap."
    industries, options = planning.scannable(), []
    if form.is_valid():
        first, budget = set(form.cleaned_data["first"]), form.cleaned_data["budget"]
        industries.sort(key=lambda industry: (industry not in first, not industry.scheduled))
        options = planning.options(industries, budget)
        if request.method == "POST":
            try:
                _apply(request, options, industries, budget)
            except UserError as error:
                messages.error(request, str(error))
            else:
                return HttpResponseRedirect(reverse("admin:index_industry_changelist"))
    pricer = planning.Pricer()
    return page(
        model_admin,
        request,
        "admin/plans.html",
        title="Choose a plan",
        form=form,
        total=len(industries),
        clients_note=planning.clients_note(),
        scheduled=len(scheduled := planning.scheduled()),
        current_cost=money.in_dollars(pricer.schedule_cost(scheduled)),
        rows=[(option, _signature(option), pricer.first_scans_extra(option.groups)) for option in options],
        panels=dict.fromkeys(group.panel for option in options for group in option.groups),
    )


def _signature(option: planning.Option) -> str:
    """What the page showed of a plan, so that one that has changed since is not applied unseen."""
    return f"{option.name} {option.cadence_days} {[industry.pk for industry in option.industries]}"


@transaction.atomic
def _apply(
    request: HttpRequest, options: list[planning.Option], industries: list[Industry], budget: Decimal
) -> None:
    option = next((option for option in options if _signature(option) == request.POST.get("plan")), None)
    if not option:
        raise UserError("The prices or the industries have changed, so nothing was applied. Choose again.")
    planning.adopt(option=option, among=industries)
    if not settings.MONTHLY_CAP_IS_SET:
        money.set_budget(budget)
    for group in option.groups:
        for industry in group.industries:
            history.note(
                industry, f"A plan scheduled it {option.cadence}, on the panel “{group.panel.name}”."
            )
    for industry in set(industries) - set(option.industries):
        if industry.scheduled:
            history.note(industry, "A plan took it off the schedule.")
    messages.success(
        request,
        f"The schedule now has {count_of(len(planning.scheduled()), 'industry')}, and should cost about"
        f" {money.in_dollars(option.cost)} a month, under a cap of {money.in_dollars(money.monthly_cap())}.",
    )
    if warning := planning.over_cap_warning():
        messages.warning(request, warning)
