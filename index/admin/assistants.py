from django import forms
from django.contrib import admin

from index.admin.base import CheckedAdmin
from index.models import Assistant
from scans.assistants import PROVIDERS
from scans.panel import missing_setting


class AssistantForm(forms.ModelForm[Assistant]):
    provider = forms.ChoiceField(
        choices=[
            ("", "None: known only from imports"),
            *((key, each.label) for key, each in PROVIDERS.items()),
        ],
        required=False,
    )


@admin.register(Assistant)
class AssistantAdmin(CheckedAdmin[Assistant]):
    form = AssistantForm
    list_display = ["name", "provider", "model", "enabled", "search", "public", "state"]
    readonly_fields = ["state"]

    @admin.display
    def state(self, assistant: Assistant) -> str:
        if assistant.provider not in PROVIDERS:
            return "Cannot be asked"
        if assistant.paused:
            return f"Paused: {assistant.paused}"
        setting = missing_setting(assistant.provider)
        return f"{setting} is not set" if setting else "Ready"
