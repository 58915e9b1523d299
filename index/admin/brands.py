from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from index.admin.base import CheckedAdmin
from index.catalogue_rules import check_brand, free_brand_slug
from index.domains import clean_domain
from index.files.records import matchable
from index.models import Alias, Brand, ExceptionPhrase, Listing
from verification.stores import standing_checks


def _matchable(text: str, what: str) -> str:
    try:
        return matchable(text, what)
    except ValueError as error:
        raise forms.ValidationError(f"Here, {error}") from None


class PhraseForm(forms.ModelForm[Any]):
    def clean_text(self) -> str:
        return _matchable(self.cleaned_data["text"], "text")


class BrandForm(forms.ModelForm[Brand]):
    def clean_name(self) -> str:
        return _matchable(self.cleaned_data["name"], "name")

    def clean_domain(self) -> str:
        try:
            return clean_domain(self.cleaned_data["domain"])
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None


class AliasInline(admin.TabularInline[Alias, Brand]):
    model = Alias
    form = PhraseForm
    extra = 1


class ExceptionInline(admin.TabularInline[ExceptionPhrase, Brand]):
    model = ExceptionPhrase
    form = PhraseForm
    extra = 1


class ListingInline(admin.TabularInline[Listing, Brand]):
    model = Listing
    extra = 1
    verbose_name, verbose_name_plural = "industry", "industries"


@admin.register(Brand)
class BrandAdmin(CheckedAdmin[Brand]):
    form = BrandForm
    inlines = [AliasInline, ExceptionInline, ListingInline]
    fields = ["name", "slug", "case_sensitive", "domain", "store", "verdict_override", "override_reason"]
    readonly_fields = ["slug", "store"]
    list_display = ["name", "domain", "known_as", "verdict_override"]
    list_filter = ["listings__industry"]
    search_fields = ["name", "aliases__text", "domain"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Brand]:
        return super().get_queryset(request).filter(merged_into=None).prefetch_related("aliases")

    @admin.display(description="Aliases")
    def known_as(self, brand: Brand) -> str:
        return ", ".join(alias.text for alias in brand.aliases.all())

    @admin.display(description="Store check")
    def store(self, brand: Brand) -> str:
        check = standing_checks([brand.domain]).get(brand.domain)
        if not check:
            return "Not checked yet."
        return f"{check.get_verdict_display()}, {check.checked_at:%Y-%m-%d}. {' '.join(check.evidence)}"

    def save_model(self, request: HttpRequest, obj: Brand, form: Any, change: bool) -> None:
        obj.slug = obj.slug or free_brand_slug(obj.name)
        super().save_model(request, obj, form, change)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        check_brand(form.instance)
