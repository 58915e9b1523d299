"""Form fields that clean a product's facts as its file's reader does, and the public form."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms

from audits.models import AuditRequest, Kind
from index.files.records import matchable
from index.method.names import fold
from index.text.domains import clean_domain

MAX_COMPETITORS = 5


class CleanedField(forms.CharField):
    """A text field that is cleaned by a function, which rejects a value by raising ValueError."""

    def __init__(self, cleaner: Callable[[str], Any], **options: Any) -> None:
        super().__init__(**options)
        self.cleaner = cleaner

    def clean(self, value: Any) -> Any:
        try:
            return self.cleaned(super().clean(value))
        except ValueError as error:
            raise forms.ValidationError(str(error)[0].upper() + str(error)[1:]) from None

    def cleaned(self, text: str) -> Any:
        value = text and self.cleaner(text)
        if self.required and not value:
            raise forms.ValidationError(self.error_messages["required"])
        return value


class LinesField(CleanedField):
    """A list with one item per line."""

    def __init__(self, cleaner: Callable[[str], Any], rows: int = 2, **options: Any) -> None:
        options = {"required": False, "help_text": "One per line.", "max_length": 2000} | options
        super().__init__(cleaner, widget=forms.Textarea({"rows": rows, "cols": 22}), **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return (initial or []) != (data or "").splitlines()

    def cleaned(self, text: str) -> list[Any]:
        return [self.cleaner(line) for line in text.splitlines() if line.strip()]


def named(what: str) -> Callable[[str], str]:
    return partial(matchable, what=what)


def _competitor(line: str) -> dict[str, str]:
    """Parses "name, domain". The domain is optional, so "Acme, Inc." is just a name."""
    name, _, last = line.rpartition(",")
    if not name or "." not in last.strip(". "):
        return {"name": matchable(line, "name"), "domain": ""}
    return {"name": matchable(name, "name"), "domain": clean_domain(last)}


class AuditRequestForm(forms.ModelForm[AuditRequest]):
    name = CleanedField(named("name"), label="Brand or product", max_length=100)
    domain = CleanedField(clean_domain, label="Its website", max_length=300)
    kind = forms.ChoiceField(choices=Kind.choices, label="It is")
    category = CleanedField(
        named("category"),
        label="What a buyer would ask for",
        max_length=100,
        help_text="Such as “coffee beans” or “live chat widget”.",
    )
    competitors = LinesField(
        _competitor,
        rows=3,
        label="Competitors (optional)",
        help_text=f"Up to {MAX_COMPETITORS}, one per line: a name, a comma and its website.",
    )
    email = forms.EmailField(label="Your email address", max_length=254, help_text="Only our staff see it.")
    # People never see this field, so only a program fills it in.
    fax = forms.CharField(required=False, widget=forms.TextInput({"autocomplete": "off"}))

    class Meta:
        model = AuditRequest
        fields = ["name", "domain", "kind", "category", "competitors", "email"]

    def clean_competitors(self) -> list[dict[str, str]]:
        competitors: list[dict[str, str]] = self.cleaned_data["competitors"]
        if len(competitors) > MAX_COMPETITORS:
            raise forms.ValidationError(f"Name at most {MAX_COMPETITORS}.")
        names = [fold(self.cleaned_data.get("name", "")), *(fold(each["name"]) for each in competitors)]
        if len(set(names)) < len(names):
            raise forms.ValidationError("Name each competitor once, and not the product itself.")
        return competitors
