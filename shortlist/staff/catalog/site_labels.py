"""The admin page for correcting the kind of a cited site."""

from typing import Any

from django import forms
from django.contrib import admin

from index.models import SiteLabel
from shortlist.site.fields import DomainField
from shortlist.staff.base import StaleCheckedAdmin


class SiteLabelForm(forms.ModelForm[SiteLabel]):
    domain = DomainField(help_text="The label also covers its subdomains. It changes no score or rank.")

    def clean(self) -> dict[str, Any] | None:
        if self.cleaned_data.get("brand") and self.cleaned_data.get("kind") != SiteLabel.Kind.BRAND:
            self.add_error("brand", "Only a brand’s site has a brand.")
        return super().clean()


@admin.register(SiteLabel)
class SiteLabelAdmin(StaleCheckedAdmin[SiteLabel]):
    form = SiteLabelForm
    list_display = ["domain", "kind", "brand"]
    list_filter = ["kind"]
    list_select_related = ["brand"]
    search_fields = ["domain"]
    autocomplete_fields = ["brand"]
