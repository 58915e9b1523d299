"""The public form."""

from typing import Any

from django import forms

from index.catalog.corrections.models import Correction
from index.catalog.lookup import matching_brands
from index.catalog.search import find_brands
from index.files.values import MAX_NAME
from index.method.names import fold
from index.models import Industry
from index.text.phrases import listed
from shortlist.site.fields import DomainField, PhraseField

Kind = Correction.Kind
# The required fields for each kind of report, with their error messages. Other kinds' fields are ignored.
NEEDS: dict[str, dict[str, str]] = {
    Kind.ALIAS: {"text": "Enter the other name."},
    Kind.NAME: {"text": "Enter the correct name."},
    Kind.BRAND: {"industry": "Choose its industry.", "domain": "Enter the domain of its store."},
    Kind.VERDICT: {"details": "Say what the store runs on, and how we can tell."},
    Kind.DOMAIN: {"domain": "Enter the correct domain."},
    Kind.EXCEPTION: {"text": "Enter the words that we mistook for the brand."},
    Kind.OTHER: {"details": "Say what is wrong."},
}


class ReportForm(forms.ModelForm[Correction]):
    kind = forms.ChoiceField(
        label="What is wrong?",
        choices=Kind.choices,
        widget=forms.RadioSelect,
        error_messages={"required": "Choose what is wrong."},
    )
    brand_name = PhraseField(label="Brand", max_length=MAX_NAME, required=False)
    text = PhraseField(label="The name or words", max_length=MAX_NAME, required=False)
    industry = forms.ModelChoiceField(
        Industry.objects.filter(private=False).active(), to_field_name="slug", required=False, empty_label=""
    )
    domain = DomainField(label="The store’s domain", required=False)
    details = forms.CharField(
        max_length=2000,
        required=False,
        widget=forms.Textarea({"rows": 4}),
        help_text="How can we check it? A link to an answer or a page helps.",
    )
    email = forms.EmailField(
        label="Your email address",
        max_length=254,
        required=False,
        widget=forms.EmailInput({"autocomplete": "email"}),
        help_text="Optional. We use it once, to tell you what we decided.",
    )
    # The spam trap: no person sees it, and no browser has a value to fill it with.
    subject_line = forms.CharField(
        label="Leave this empty",
        required=False,
        widget=forms.TextInput({"autocomplete": "off", "tabindex": -1}),
    )

    class Meta:
        model = Correction
        fields = ["kind", "brand_name", "text", "industry", "domain", "details", "email"]

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if not (kind := data.get("kind")):
            return data
        for name, empty in (("text", ""), ("industry", None), ("domain", "")):
            if name not in NEEDS[kind]:
                self.errors.pop(name, None)
                data[name] = empty
        for name, message in (
            NEEDS[kind] | ({} if kind == Kind.OTHER else {"brand_name": "Name the brand."})
        ).items():
            if name not in self.errors and not data.get(name):
                self.add_error(name, message)
        if data.get("brand_name"):
            self.find_brand(kind, data["brand_name"])
        return data

    def find_brand(self, kind: str, name: str) -> None:
        brands = matching_brands(name)
        if kind == Kind.BRAND:
            industry = self.cleaned_data.get("industry")
            brands = matching_brands(name, self.cleaned_data.get("domain", "")) or [
                brand
                for brand in brands
                if fold(name) in (fold(alias.text) for alias in brand.rules().aliases)
            ]
            if known := [brand for brand in brands if brand.listings.filter(industry=industry).exists()]:
                self.add_error(
                    "brand_name",
                    f"{industry} already has that brand, as {known[0]}. Search for it to see its status.",
                )
        elif len(brands) == 1:  # if several brands share the name, staff choose
            self.instance.brand = brands.pop()
        elif not brands and kind != Kind.OTHER:
            similar = listed([brand.name for brand in find_brands(name)[0][:3]], joint="or")
            advice = f"Did you mean {similar}? If not," if similar else "Spell it as we do, or"
            self.add_error(
                "brand_name", f"We do not list a brand with that name. {advice} report it as missing."
            )
