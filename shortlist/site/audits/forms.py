"""Form fields that clean a product's facts as its file's reader does, and the public form."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms

from audits.competitors import check_distinct, check_website, read_competitor
from audits.models import AuditRequest, Kind
from index.catalog.lookup import match_brand
from index.files.records import matchable
from index.models import Brand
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

    def __init__(
        self, cleaner: Callable[[str], Any], rows: int = 2, most: int | None = None, **options: Any
    ) -> None:
        self.most = most
        options = {"required": False, "help_text": "One per line.", "max_length": 2000} | options
        super().__init__(cleaner, widget=forms.Textarea({"rows": rows, "cols": 22}), **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return (initial or []) != (data or "").splitlines()

    def cleaned(self, text: str) -> list[Any]:
        lines = [line for line in text.splitlines() if line.strip()]
        if self.most and len(lines) > self.most:
            raise ValueError(f"Name at most {self.most}.")
        return list(map(self.cleaner, lines))


def named(what: str) -> Callable[[str], str]:
    return partial(matchable, what=what)


class RequestFacts(forms.ModelForm[AuditRequest]):
    """What a request says about the product. The sender fills it in, and staff may correct it."""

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
        read_competitor,
        rows=3,
        most=MAX_COMPETITORS,
        label="Competitors (optional)",
        help_text=f"Up to {MAX_COMPETITORS}, one per line: a name, a comma and its website.",
    )

    def chosen_brand(self) -> Brand | None:
        return match_brand(self.cleaned_data.get("name", ""), self.cleaned_data.get("domain", ""))

    def clean(self) -> dict[str, Any]:
        name, kind = self.cleaned_data.get("name", ""), self.cleaned_data.get("kind", "")
        competitors = self.cleaned_data.get("competitors", [])
        try:
            check_website(name, self.cleaned_data.get("domain", ""))
        except ValueError as error:
            self.add_error("domain", str(error))
        try:
            check_distinct(
                name, self.chosen_brand(), kind, self.cleaned_data.get("category", ""), competitors
            )
        except ValueError as error:
            self.add_error("competitors", str(error))
        return self.cleaned_data


class AuditRequestForm(RequestFacts):
    email = forms.EmailField(
        label="Your email address",
        max_length=254,
        help_text="Only our staff see it, and use it to contact you about this audit.",
    )
    # People never see this field, so only a program fills it in.
    fax = forms.CharField(required=False, widget=forms.TextInput({"autocomplete": "off"}))

    class Meta:
        model = AuditRequest
        fields = ["name", "domain", "kind", "category", "competitors", "email"]
