from collections.abc import Iterable

from django import forms
from django.conf import settings
from django.http import HttpRequest

from audits import findings_text
from audits.lifecycle import Plan
from scans.calls import money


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
