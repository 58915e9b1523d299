"""The admin pages for assistants."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from index.integrity import history
from index.models import Assistant
from scans.assistants import ALL_PROVIDERS
from scans.calls.keys import missing_setting
from scans.calls.pauses import unpause
from shortlist.staff.base import ActionButtons, CheckedAdmin, Recorded, may_spend


class AssistantForm(forms.ModelForm[Assistant]):
    provider = forms.ChoiceField(
        choices=[
            ("", "None: known only from imports"),
            *((key, each.label) for key, each in ALL_PROVIDERS.items()),
        ],
        required=False,
    )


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

    def offers_actions(self, row: Assistant) -> bool:
        return bool(row.paused)

    @admin.action(description="Resume asking", permissions=["change"])
    def resume(self, request: HttpRequest, queryset: QuerySet[Assistant]) -> None:
        paused = list(queryset.exclude(paused=""))
        unpause(assistants=queryset)
        for assistant in paused:
            history.note(assistant, f"Resumed. It was paused: {assistant.paused}")
            messages.success(
                request, f"{assistant} will be asked again, and the schedule will retry what it missed."
            )
        if not paused:
            messages.info(request, "None of these is paused.")

    @admin.display
    def state(self, assistant: Assistant) -> str:
        if assistant.provider not in ALL_PROVIDERS:
            return "Cannot be asked"
        if assistant.paused:
            return f"Paused: {assistant.paused}"
        setting = missing_setting(assistant.provider)
        return f"{setting} is not set" if setting else "Ready"
