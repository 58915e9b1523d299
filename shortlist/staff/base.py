"""Base classes and helpers for admin pages."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from index.errors import UserError
from shortlist.staff.stale_forms import StaleCheckedAdmin

M = TypeVar("M", bound=Model)
Parent = TypeVar("Parent", bound=Model)
NOT_SAVED = "Nothing has been saved yet."


class ReadOnly:
    """Makes an admin page read-only, for rows that only application code writes."""

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class ReadOnlyTable(ReadOnly, admin.TabularInline[M, Parent]):
    """Shows related rows on a read-only page, as a table that fits a phone."""

    template = "admin/read_only_table.html"


class Recorded:
    """Turns off Django's own log entries, for models that index.integrity.history already logs."""

    def log_addition(self, *args: Any, **kwargs: Any) -> Any:
        pass

    log_change = log_deletions = log_addition


class Interruption(Exception):
    """Rolls back a save and shows another page instead."""

    def __init__(self, show: Callable[[], HttpResponse]) -> None:
        self.show = show


class CheckedAdmin(StaleCheckedAdmin[M]):
    """Turns a UserError raised while saving into a form error, and rolls back the save.

    This lets one rule check the form and its inlines together.
    """

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if "back" in request.POST:  # from a preview: show the form as it was filled in
            request.META["shortlist.refusal"] = [NOT_SAVED]
        try:
            return super().changeform_view(request, *args, **kwargs)
        except Interruption as interruption:
            return interruption.show()
        except UserError as error:
            request.META["shortlist.refusal"] = str(error).splitlines()
            return super().changeform_view(request, *args, **kwargs)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        if "back" in request.POST:  # the refusal only prevents the save, so it is not shown as an error
            context.update(errors=[], not_saved=NOT_SAVED)
        return super().render_change_form(request, context, *args, **kwargs)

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
    can_go_back: bool = False,
) -> HttpResponse | None:
    """Return a confirmation page for an action, or None once the user has confirmed."""
    if "confirmed" in request.POST and (form is None or form.is_valid()):
        return None
    return page(
        model_admin,
        request,
        "admin/confirm.html",
        title=title,
        lines=list(lines),
        button=button,
        form=form,
        can_go_back=can_go_back,
        carried=carried(request, *(form.fields if form else ())),
    )


def page(
    model_admin: admin.ModelAdmin[Any], request: HttpRequest, template: str, **context: Any
) -> HttpResponse:
    shared = model_admin.admin_site.each_context(request)
    return TemplateResponse(request, template, {**shared, "opts": model_admin.opts, **context})


def carried(request: HttpRequest, *own: str) -> list[tuple[str, str]]:
    """Return the POST data that the next page must resubmit, without that page's `own` fields."""
    left_out = {"csrfmiddlewaretoken", "confirmed", *own}
    return [
        (name, value) for name, values in request.POST.lists() if name not in left_out for value in values
    ]


def may_spend(request: HttpRequest) -> bool:
    return request.user.has_perm("scans.spend")


def is_deleting_industry(request: HttpRequest) -> bool:
    """Whether this is one of the pages that delete industries, and the user is allowed to."""
    route = request.resolver_match.url_name if request.resolver_match else None
    deletes = route in ("index_industry_delete", "index_industry_changelist")
    return deletes and request.user.has_perm("index.delete_industry")


def answered(request: HttpRequest) -> Any:
    """Return the data for a confirmation page's form, or None until that page is submitted."""
    return request.POST if "confirmed" in request.POST else None


def newest_id(rows: QuerySet[Any]) -> int:
    """Return the value for an add page's hidden input `newest`, which `added_meanwhile` reads."""
    return rows.order_by("-pk").values_list("pk", flat=True).first() or 0


def added_meanwhile(request: HttpRequest, rows: QuerySet[M]) -> M | None:
    """Return a row that was added after the page was opened, by a second click or by someone else.

    Call it in the transaction that adds the row. It locks the user, so that two clicks take turns.
    """
    User.objects.select_for_update(no_key=True).filter(username=request.user.get_username()).first()
    newest = request.POST.get("newest", "")
    return rows.filter(pk__gt=newest[:18]).order_by("pk").first() if newest.isdecimal() else None
