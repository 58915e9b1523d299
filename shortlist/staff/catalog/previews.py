"""How the admin changes the catalog: staff see what a change does, give its reason, and confirm it."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import AdminForm
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from index.catalog.changes import Edit, Outcome, change_catalog, lock_catalog
from index.catalog.edits import Delete
from index.errors import UserError
from index.models import Brand, Industry, audience
from shortlist.site.fields import LineField
from shortlist.staff.base import M, Recorded, StaleCheckedAdmin, answered, carried, owner_of, page

NO_REASON_YET = "(to be given)"  # used only in previews
OUTDATED = "Nothing was saved, because the change is not the one that you previewed. Check it again."


class ReasonForm(forms.Form):
    reason = LineField(label="Why", max_length=300, help_text="In your own words. The public will see it.")


class BrandChoice(forms.ModelChoiceField):  # type: ignore[type-arg]
    def __init__(self, **options: Any) -> None:
        super().__init__(Brand.objects.filter(merged_into=None), **options)

    def label_from_instance(self, obj: Brand) -> str:
        return f"{obj} ({obj.domain or obj.slug})"


class Preview:
    """One request's attempt at a change. It asks for the reason, unless one is given."""

    def __init__(self, request: HttpRequest, *, reason: str = "", ask_always: bool = True) -> None:
        self.request, self.ask_always = request, ask_always
        self.form = None if reason else ReasonForm(answered(request))
        if self.form and self.form.is_valid():
            reason = self.form.cleaned_data["reason"]
        self.reason = reason or NO_REASON_YET

    def attempt(self, edit: Edit, *, about: Iterable[Brand | Industry] = ()) -> Outcome:
        """If the edit is `about` a client's rows, it changes that client's catalog."""
        with audience.of(owner_of(about)):
            return change_catalog(
                edit, reason=self.reason, actor=self.request.user, only_if=self.is_confirmed
            )

    def is_confirmed(self, outcome: Outcome) -> bool:
        if "confirmed" not in self.request.POST:
            return not (self.ask_always or outcome.needs_reason or outcome.has_consequences)
        if self.request.POST.get("shown") != outcome.digest:
            messages.warning(self.request, OUTDATED)
            return False
        return not (outcome.needs_reason and self.form and self.form.errors)

    def page(self, model_admin: admin.ModelAdmin[Any], outcome: Outcome, **context: Any) -> HttpResponse:
        context.setdefault(
            "carried", carried(self.request, "shown", *(self.form.fields if self.form else ()))
        )
        form = self.form if outcome.needs_reason else None
        return page(model_admin, self.request, "admin/preview.html", outcome=outcome, form=form, **context)


def report(request: HttpRequest, outcome: Outcome) -> None:
    for message in outcome.messages:
        messages.success(request, message)
    if "confirmed" not in request.POST:  # otherwise the preview showed them
        for warning in outcome.warnings:
            messages.warning(request, warning)


class CatalogAdmin(Recorded, StaleCheckedAdmin[M]):
    """A plain view in the look of Django's change page. Its form has a method `edit`, and saves nothing."""

    def prompts(self, form: Any) -> list[str]:
        """Return anything that staff must confirm besides the change to the catalog."""
        return []

    def initial_data(self, request: HttpRequest, form: Any) -> dict[str, str]:
        """What the page that adds a row starts with."""
        return {}

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any
    ) -> Any:
        if request.method != "POST":
            return self._form_page(request, object_id, is_sent=False)
        with transaction.atomic():
            lock_catalog()  # so that the form is merged with the latest values
            return self._form_page(request, object_id, is_sent=True)

    def _form_page(self, request: HttpRequest, object_id: str | None, *, is_sent: bool) -> Any:
        row = self.get_object(request, object_id) if object_id else None
        may_edit = self.has_change_permission(request, row) if object_id else self.has_add_permission(request)
        if not may_edit and (is_sent or not object_id or not self.has_view_permission(request, row)):
            raise PermissionDenied
        if object_id and not row:
            messages.warning(request, f"That {self.opts.verbose_name} doesn’t exist. Perhaps it was deleted?")
            return redirect("admin:index")
        kind: Any = self.get_form(request, row, change=bool(row) and may_edit)
        initial = None if row else self.initial_data(request, kind)
        form = kind(request.POST if is_sent else None, instance=row, initial=initial)
        if form.is_valid() and "back" not in request.POST:
            try:
                return self._save(request, form, is_new=not row)
            except UserError as error:
                form.add_error(None, str(error).splitlines())
        for field in form.fields.values():
            field.disabled |= not may_edit
        fieldsets: Any = self.get_fieldsets(request, row)
        shown = AdminForm(form, fieldsets, {}, self.get_readonly_fields(request, row), model_admin=self)
        context = self.admin_site.each_context(request) | {
            "title": f"{'Change' if row else 'Add'} {self.opts.verbose_name}",
            "subtitle": row and str(row),
            "adminform": shown,
            "object_id": object_id,
            "original": row,
            "is_popup": "_popup" in request.GET or "_popup" in request.POST,
            "media": self.media + shown.media,
            "inline_admin_formsets": [],
            "errors": list(form.errors.values()),
            "preserved_filters": self.get_preserved_filters(request),
            "not_saved": "back" in request.POST,
        }
        return self.render_change_form(request, context, add=not row, change=bool(row), obj=row)

    def _save(self, request: HttpRequest, form: Any, *, is_new: bool) -> HttpResponse:
        if not is_new and not form.has_changed():
            return self.report_no_changes(request)
        lines = self.prompts(form)
        preview = Preview(request, ask_always=bool(lines))
        outcome = preview.attempt(form.edit(), about=[form.instance])
        if not outcome.saved:
            title = f"Add {form.instance}?" if is_new else f"Save these changes to {form.instance}?"
            return preview.page(self, outcome, title=title, lines=lines, button="Save", can_go_back=True)
        report(request, outcome)
        saved: Any = outcome.brand or outcome.industries[0]
        return self.response_add(request, saved) if is_new else self.response_change(request, saved)

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        self.delete_queryset(request, self.model._base_manager.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        with audience.of(owner_of(queryset)):
            change_catalog(Delete(list(queryset)), actor=request.user)
