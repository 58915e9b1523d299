"""The admin pages for assistants."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from index.errors import UserError
from index.integrity import history
from index.models import Assistant
from scans.assistants import ALL_PROVIDERS
from scans.calls.keys import missing_setting
from scans.calls.pauses import unpause
from scans.calls.withholding import is_googles
from shortlist.staff.actions import ActionButtons, only_if
from shortlist.staff.base import CheckedAdmin, Recorded, may_spend


class AssistantForm(forms.ModelForm[Assistant]):
    provider = forms.ChoiceField(
        choices=[
            ("", "None: known only from imports"),
            *((key, provider.label) for key, provider in ALL_PROVIDERS.items()),
        ],
        required=False,
    )


def _require_paused(assistant: Assistant) -> None:
    if not assistant.paused:
        raise UserError(f"{assistant} is not paused.")


def _resume(assistant: Assistant) -> str:
    unpause(assistants=Assistant.objects.filter(pk=assistant.pk))
    history.note(assistant, f"Resumed. It was paused: {assistant.paused}")
    if assistant.provider in ALL_PROVIDERS and (setting := missing_setting(assistant.provider)):
        return f"{assistant} is no longer paused, but cannot be asked until {setting} is set."
    return f"{assistant} is no longer paused, and the schedule will retry what it missed."


@admin.register(Assistant)
class AssistantAdmin(Recorded, ActionButtons[Assistant], CheckedAdmin[Assistant]):
    form = AssistantForm
    list_display = ["name", "provider", "model", "enabled", "search", "public", "state"]
    readonly_fields = ["state"]
    actions = ["resume"]

    # What an assistant is and does decides what a scan costs.
    def has_add_permission(self, request: HttpRequest) -> bool:
        return may_spend(request) and super().has_add_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may_spend(request) and super().has_change_permission(request, obj)

    def save_model(self, request: HttpRequest, obj: Assistant, form: Any, change: bool) -> None:
        """Google's text starts withheld. Showing it takes a save of its own."""
        facts = ("slug", "name", "provider", "model")
        was_googles = change and is_googles(*Assistant.objects.values_list(*facts).get(pk=obj.pk))
        if obj.public and not was_googles and is_googles(*(getattr(obj, fact) for fact in facts)):
            obj.public = False
            messages.warning(
                request,
                f"The text of {obj} is counted but not shown, because Google’s terms forbid showing it."
                " Its “public” switch changes that.",
            )
        super().save_model(request, obj, form, change)

    @admin.action(description="Resume asking", permissions=["change"])
    @only_if(_require_paused)
    def resume(self, request: HttpRequest, chosen: QuerySet[Assistant]) -> None:
        self.apply_to_each(request, chosen, _resume)

    @admin.display
    def state(self, assistant: Assistant) -> str:
        if assistant.provider not in ALL_PROVIDERS:
            return "Cannot be asked"
        if assistant.paused:
            return f"Paused: {assistant.paused}"
        setting = missing_setting(assistant.provider)
        return f"{setting} is not set" if setting else "Ready"
