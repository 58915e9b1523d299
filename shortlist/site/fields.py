"""Form fields that clean their text as a catalog file's is cleaned."""

from typing import Any

from django import forms

from index.files.records import matchable
from index.files.values import MAX_NAME, one_line
from index.text.domains import clean_domain


class LineField(forms.CharField):
    def tidy(self, text: str) -> str:
        return one_line(text, "text", limit=self.max_length or MAX_NAME, required=False)

    def to_python(self, value: Any) -> str:
        text = super().to_python(value)
        try:
            return self.tidy(text) if text else ""
        except ValueError as error:
            cause = str(error).rstrip(".")
            raise forms.ValidationError(f"{cause[:1].upper()}{cause[1:]}.") from None


class PhraseField(LineField):
    """A name, alias or exception."""

    def tidy(self, text: str) -> str:
        return matchable(text, "text")


class DomainField(LineField):
    def tidy(self, text: str) -> str:
        return clean_domain(text)
