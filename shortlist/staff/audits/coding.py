"""The admin pages for signatures and trials."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from audits.coding.models import Signature, Trial
from index.text.domains import clean_domain
from shortlist.staff.base import StaleCheckedAdmin

MIN_ATTRIBUTE_LENGTH = 5


class SignatureForm(forms.ModelForm[Signature]):
    def clean_hosts(self) -> str:
        try:
            return "\n".join(
                clean_domain(host.removeprefix("*.")) for host in self.cleaned_data["hosts"].split()
            )
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None

    def clean_packages(self) -> str:
        return "\n".join(self.cleaned_data["packages"].lower().replace(",", " ").split())

    def clean_attributes(self) -> str:
        lines = [line.strip() for line in self.cleaned_data["attributes"].splitlines() if line.strip()]
        for line in lines:
            if len(line) < MIN_ATTRIBUTE_LENGTH:
                raise forms.ValidationError(f"“{line}” is so short that ordinary code would match it.")
        return "\n".join(lines)


@admin.register(Signature)
class SignatureAdmin(StaleCheckedAdmin[Signature]):
    form = SignatureForm
    list_display = ["name", "role", "hosts", "packages", "attributes"]
    list_filter = ["role"]
    search_fields = ["name", "hosts", "packages"]


@admin.register(Trial)
class TrialAdmin(StaleCheckedAdmin[Trial]):
    list_display = ["product", "tool", "date", "result", "recorded_by"]

    def save_model(self, request: HttpRequest, obj: Trial, form: Any, change: bool) -> None:
        obj.recorded_by = obj.recorded_by or request.user.get_username()
        super().save_model(request, obj, form, change)
