"""Admin actions that offer only what can be done, check before they confirm, and report only what happened."""

from collections.abc import Callable, Collection, Iterable
from copy import copy
from functools import wraps
from typing import Any, TypeVar

from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse

from index.errors import UserError

M = TypeVar("M", bound=Model)
Action = Callable[[Any, HttpRequest, Any], HttpResponse | None]
MOST_REFUSALS = 5


def only_if(check: Callable[[Any], object]) -> Callable[[Action], Action]:
    """Limit an action to the rows for which `check` raises no UserError. The check must change nothing.

    It runs before the action is offered, before its confirmation page, and again when that page is submitted.
    """

    def decorate(action: Action) -> Action:
        @wraps(action)
        def checked(model_admin: Any, request: HttpRequest, chosen: QuerySet[Any]) -> HttpResponse | None:
            refusals = {row.pk: _refusal(checked, row) for row in chosen}
            allowed = [pk for pk, why in refusals.items() if not why]
            if not refusals:
                messages.error(request, "What you selected is no longer in this list, so nothing was done.")
            elif len(allowed) < len(refusals):
                _report_refusals(request, refusals.values())
                _narrow_selection(request, allowed)
            return action(model_admin, request, chosen.filter(pk__in=allowed)) if allowed else None

        checked.__dict__["check"] = check
        return checked

    return decorate


def _refusal(action: object, row: Model) -> str:
    """Return why the action cannot be applied to the row, or ""."""
    try:
        if check := getattr(action, "check", None):
            check(row)
    except UserError as error:
        return str(error)
    return ""


def _report_refusals(request: HttpRequest, refusals: Iterable[str]) -> None:
    distinct = list(dict.fromkeys(filter(None, refusals)))
    for why in distinct[:MOST_REFUSALS]:
        messages.error(request, why)
    if more := len(distinct[MOST_REFUSALS:]):
        messages.error(request, f"Others that were left out: {more}.")


def _narrow_selection(request: HttpRequest, allowed: list[Any]) -> None:
    """Have a confirmation page resubmit only the rows that it lists."""
    data: Any = request.POST.copy()
    data.setlist(ACTION_CHECKBOX_NAME, [str(pk) for pk in allowed])
    data["select_across"] = "0"
    request.POST = data


class ActionButtons(admin.ModelAdmin[M]):
    """Offers the actions that can be done: as buttons on a row's page, and in the menu of a list."""

    impossible: Collection[str] = ()  # actions that no listed row allows; set only on one request's copy

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        if shown := context["original"]:
            row = self.get_queryset(request).get(pk=shown.pk)  # the form's copy may hold unsaved edits
            offered, withheld = [], []
            for name, label in self.get_action_choices(request, default_choices=[]):
                if why := _refusal(getattr(self, name, None), row):
                    withheld.append((label, why))
                elif name != "delete_selected":
                    offered.append((name, label))
            context.update(row_actions=offered, withheld_actions=withheld)
        return super().render_change_form(request, context, *args, **kwargs)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        response = super().changelist_view(request, extra_context)
        listing = (getattr(response, "context_data", None) or {}).get("cl")
        if request.method != "GET" or not listing:
            return response
        narrowed = copy(self)  # other requests share this one
        narrowed.impossible = [
            name
            for name in self.get_actions(request)
            if all(_refusal(getattr(self, name, None), row) for row in listing.result_list)
        ]
        if not narrowed.impossible:
            return response
        # Django chooses the menu and the checkboxes before it knows the rows, so the page is built again.
        return super(ActionButtons, narrowed).changelist_view(request, extra_context)

    def get_actions(self, request: HttpRequest, action_location: Any = None) -> dict[str, Any]:
        location = {"action_location": action_location} if action_location else {}  # new in Django 6.1
        actions = super().get_actions(request, **location)
        return {name: action for name, action in actions.items() if name not in self.impossible}

    def apply_to_each(
        self, request: HttpRequest, rows: Iterable[M], change: Callable[[M], str], *, is_logged: bool = False
    ) -> None:
        """Change each row, and report the sentence that `change` returns. An error stops only its own row.

        The sentence also goes in the row's history, unless `is_logged` says that `change` writes that itself.
        """
        for row in rows:
            try:
                outcome = change(row)
            except UserError as error:
                messages.error(request, str(error))
            else:
                if not is_logged:
                    self.log_change(request, row, outcome)
                messages.success(request, outcome)
