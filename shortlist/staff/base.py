"""Base classes and helpers for admin pages."""

from collections.abc import Iterable
from copy import copy
from typing import Any, TypeVar

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import reverse

from index.errors import UserError
from index.models import Brand, Industry
from shortlist.staff.stale_forms import OPENED_WITH, MergingForm

M = TypeVar("M", bound=Model)
Parent = TypeVar("Parent", bound=Model)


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


class StaleCheckedAdmin(admin.ModelAdmin[M]):
    """The base of every admin page that edits a row. It keeps what someone else saved meanwhile."""

    def get_form(
        self, request: HttpRequest, obj: M | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        return type(form.__name__, (MergingForm, form), {}) if obj else form

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.related_model is Brand:
            kwargs.setdefault(
                "queryset", Brand.objects.all()
            )  # no other record may refer to a client's brand
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except PermissionDenied:
            if OPENED_WITH not in request.POST:
                raise
            messages.error(request, "Nothing was saved, because this can no longer be edited.")
            return HttpResponseRedirect(request.get_full_path())

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> M | None:
        row = super().get_object(request, object_id, from_field)
        if row and request.method == "POST" and transaction.get_connection().in_atomic_block:
            # Two saves at the same moment take turns, so that the second one sees the first.
            self.model._base_manager.select_for_update(no_key=True).filter(pk=row.pk).first()
            return super().get_object(request, object_id, from_field)
        return row

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        form.instance.is_unchanged = not any(part.has_changed() for part in (form, *formsets))
        super().save_related(request, form, formsets, change)

    def response_change(self, request: HttpRequest, obj: M) -> HttpResponse:
        if getattr(obj, "is_unchanged", False) and "_popup" not in request.POST:
            return self.report_no_changes(request)
        return super().response_change(request, obj)

    def report_no_changes(self, request: HttpRequest) -> HttpResponse:
        messages.info(request, "There were no changes to save.")
        return HttpResponseRedirect(request.get_full_path())


class CheckedAdmin(StaleCheckedAdmin[M]):
    """Shows a UserError raised while saving as a form error, so that one rule can check a form with its inlines."""

    refusal = ""

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except UserError as error:
            refusing = copy(self)  # other requests share this one
            refusing.refusal = str(error)
            return super(CheckedAdmin, refusing).changeform_view(request, *args, **kwargs)

    def get_form(
        self, request: HttpRequest, obj: M | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        def refuse(form: forms.BaseForm) -> None:
            raise forms.ValidationError(self.refusal.splitlines())

        form = super().get_form(request, obj, change, **kwargs)
        return type(form.__name__, (form,), {"clean": refuse}) if self.refusal else form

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


def owner_of(rows: Iterable[Brand | Industry]) -> Industry | None:
    """The private industry whose catalog holds all these rows, or None for the public's."""
    owners = {row.owner if isinstance(row, Brand) else row if row.private else None for row in rows}
    if len(owners) > 1:
        raise UserError("A client’s brands are its own. Choose among one client’s, or among public ones.")
    return next(iter(owners), None)


def industry_label(industry: Industry) -> str:
    return f"{industry} (private, for {industry.client})" if industry.private else str(industry)


class IndustryFilter(admin.RelatedOnlyFieldListFilter):
    """Tells apart the industries that share a name."""

    def has_output(self) -> bool:
        return bool(self.lookup_val) or super().has_output()  # or Django would drop the filter from a link

    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list[Any]:
        listed = [pk for pk, _ in super().field_choices(field, request, model_admin)]
        industries = Industry.objects.filter(pk__in=listed).select_related("client")
        return [(industry.pk, industry_label(industry)) for industry in industries]


def may_spend(request: HttpRequest) -> bool:
    return request.user.has_perm("scans.spend")


def start_tracking(request: HttpRequest, parameter: str, chosen: QuerySet[Any]) -> HttpResponse | None:
    """Open a new client's form, filled from the chosen brand or audit."""
    if len(chosen) != 1:
        messages.error(request, "Choose one, since each client has its own form.")
        return None
    return HttpResponseRedirect(reverse("admin:shortlist_client_add", query={parameter: chosen[0].pk}))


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
