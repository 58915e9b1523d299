"""What the admin's pages share."""

from collections.abc import Iterable
from typing import Any, TypeVar

from django import forms
from django.contrib import admin
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from index.errors import UserError

M = TypeVar("M", bound=Model)


class ReadOnly:
    """For records, which only the product's own functions write."""

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class CheckedAdmin(admin.ModelAdmin[M]):
    """A UserError while saving undoes the save and shows on the form, so a rule can span the inlines."""

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except UserError as error:
            request.META["shortlist.refusal"] = str(error).splitlines()
            return super().changeform_view(request, *args, **kwargs)

    def get_form(
        self, request: HttpRequest, obj: M | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        if not (refusal := request.META.get("shortlist.refusal")):
            return form

        def clean(self: forms.BaseForm) -> None:
            raise forms.ValidationError(refusal)

        return type(form.__name__, (form,), {"clean": clean})

    def get_readonly_fields(self, request: HttpRequest, obj: M | None = None) -> list[str]:
        return [*super().get_readonly_fields(request, obj), *(["slug"] if obj else [])]


def confirmation(
    model_admin: admin.ModelAdmin[Any],
    request: HttpRequest,
    *,
    title: str,
    lines: Iterable[str],
    button: str,
    form: forms.BaseForm | None = None,
) -> HttpResponse | None:
    """For an action: the page that asks first, or None once that page has been sent back."""
    if "confirmed" in request.POST and (form is None or form.is_valid()):
        return None
    own = {"csrfmiddlewaretoken", "confirmed", *(form.fields if form else ())}
    context = {
        **model_admin.admin_site.each_context(request),
        "opts": model_admin.opts,
        "title": title,
        "lines": list(lines),
        "button": button,
        "form": form,
        "carried": [
            (name, value) for name, values in request.POST.lists() if name not in own for value in values
        ],
    }
    return TemplateResponse(request, "admin/confirm.html", context)


def answered(request: HttpRequest) -> Any:
    """The data for a confirmation page's form: none until that page has been sent back."""
    return request.POST if "confirmed" in request.POST else None
