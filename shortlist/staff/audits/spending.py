from collections.abc import Callable, Iterable
from typing import TypeVar

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest

from audits import findings_text
from audits.lifecycle import Plan
from index.errors import UserError
from scans.calls import money

T = TypeVar("T")


class Spending:
    def has_spend_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("scans.spend")


class BudgetForm(forms.Form):
    budget = forms.DecimalField(
        label="Spend at most (US dollars, each)",
        initial=lambda: settings.AUDIT_CAP,
        min_value=0,
        max_value=1_000_000,
        decimal_places=2,
    )


def estimate_lines(plans: Iterable[Plan]) -> list[str]:
    lines = [f"{' '.join(findings_text.plan_lines(plan))} Estimated at {plan.cost}." for plan in plans]
    return [*lines, f"{money.in_dollars(money.left_this_month())} is left under this month’s cap."]


def for_each(request: HttpRequest, items: Iterable[T], change: Callable[[T], object], done: str) -> None:
    """Apply `change` to each item, reporting errors without stopping. `done` has a {} for the item."""
    for item in items:
        try:
            change(item)
        except UserError as error:
            messages.error(request, str(error))
        else:
            messages.success(request, done.format(item))
