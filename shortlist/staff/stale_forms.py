"""Refuses a form whose rows changed after its page was opened, and keeps what was typed.

The page carries the values that it was opened with. If they are out of date when it is sent, it is shown again
with the newer values under the user's own edits, so that saving a second time keeps both.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from typing import Any, TypeVar

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.utils import unquote
from django.core import signing
from django.db import transaction
from django.db.models import Model
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.template.response import TemplateResponse
from django.utils.text import capfirst

M = TypeVar("M", bound=Model)
FormSet = Any  # an inline formset, whose stubs lack what is used here
Values = dict[str, str]  # by field name
OPENED_WITH = "_opened_with"  # the hidden input in admin/stale_form.html
ALREADY_SAVED = "Those changes are already saved."
UNCHANGED = "shortlist.unchanged"
MAIN = ""  # the key of the main form's values. An inline row's key is its formset's prefix and its id


@dataclass(frozen=True)
class Staleness:
    changes: list[str]  # what someone else did
    is_already_saved: bool  # everything typed is there already, as after a second click


class PageForms:
    """A page's unbound forms, which hold the values that are saved now."""

    def __init__(self, form: forms.BaseForm, formsets: Sequence[FormSet] = ()) -> None:
        self.form, self.formsets = form, formsets
        self.rows = {MAIN: form} | {
            f"{formset.prefix}:{row.instance.pk}": row
            for formset in formsets
            for row in formset.initial_forms
        }
        self.saved = {
            key: {field.name: _text(field, field.value()) for field in _editable(row)}
            for key, row in self.rows.items()
        }

    @property
    def token(self) -> str:
        return signing.dumps(self.saved, salt=OPENED_WITH, compress=True)

    def carry_over(self, sent: QueryDict) -> Staleness | None:
        """If `sent` comes from an outdated page, put its edits into the forms, and say what changed."""
        if OPENED_WITH not in sent:
            return None
        self._opened = _opened_with(sent)
        if self._opened == self.saved:
            return None
        self._sent = sent
        self._edits: list[bool] = []  # for each edit, whether it is saved already
        self._overwritten: set[tuple[str, str]] = set()  # rows and fields that both people changed
        self._keep_edits(MAIN, self.form)
        for formset in self.formsets:
            self._keep_rows(formset)
        return Staleness(list(self._changes()), bool(self._edits) and all(self._edits))

    def _typed(self, form: forms.BaseForm) -> dict[str, Any]:
        return {
            field.name: field.field.widget.value_from_datadict(self._sent, {}, field.html_name)
            for field in _editable(form)
        }

    def _keep_edits(self, key: str, sent_as: forms.BaseForm) -> None:
        for name, value in self._typed(sent_as).items():
            opened, typed, saved = (
                self._opened.get(key, {}).get(name),
                _text(sent_as[name], value),
                self.saved[key][name],
            )
            if typed != opened:
                self.rows[key][name].initial = value
                self._edits.append(typed == saved)
                if saved not in (opened, typed):
                    self._overwritten.add((key, name))

    def _keep_rows(self, formset: FormSet) -> None:
        """Keep the edits to rows that still exist. A row that is new, or was edited but is gone, is added."""
        blank = {field.name: _text(field, field.value()) for field in _editable(formset.empty_form)}
        appeared = [self.saved[key] for key in self.saved.keys() - self._opened.keys()]
        total = self._sent.get(f"{formset.prefix}-TOTAL_FORMS", "")
        added = []
        for number in range(min(int(total), formset.absolute_max) if total.isdecimal() else 0):
            sent_as = formset.empty_form
            sent_as.prefix = formset.add_prefix(str(number))
            key = f"{formset.prefix}:{self._sent.get(sent_as.add_prefix('id'))}"
            typed = self._typed(sent_as)
            texts = {name: _text(sent_as[name], value) for name, value in typed.items()}
            if key in self.saved:
                self._keep_edits(key, sent_as)
            elif typed.get("DELETE"):
                self._edits.append(True)
            elif texts != self._opened.get(key, blank):
                self._edits.append(texts in appeared)
                added += [] if texts in appeared else [typed]
        for typed in added:
            row = formset.empty_form
            row.prefix, row.initial = formset.add_prefix(str(len(formset.forms))), row.initial | typed
            formset.forms.append(row)
        formset.management_form.initial["TOTAL_FORMS"] = len(formset.forms)

    def _changes(self) -> Iterator[str]:
        kinds = {formset.prefix: formset for formset in self.formsets}
        for key in self._opened | self.saved:
            formset = kinds.get(key.partition(":")[0])
            row = self.rows.get(key) or (formset and formset.empty_form)
            if not row or not self._opened:
                continue
            opened, saved = self._opened.get(key), self.saved.get(key)
            which = ""
            if formset:
                first = next(_editable(row))
                name = _shown(first, (opened or saved or {}).get(first.name, ""))
                which = f"{capfirst(formset.model._meta.verbose_name)} {name}"
            if opened is None or saved is None:
                yield f"{which} was {'added' if saved else 'removed'}."
                continue
            for field in _editable(row):
                if opened.get(field.name, saved[field.name]) != saved[field.name]:
                    label = f"{which}, {field.label.lower()}" if which else field.label
                    change = f"{label}: {_difference(field, opened[field.name], saved[field.name])}."
                    if (key, field.name) in self._overwritten:
                        change += " You changed this too. The form has your version, which will replace it."
                    yield change


def _editable(form: forms.BaseForm) -> Iterator[forms.BoundField]:
    return (field for field in form.visible_fields() if not field.field.disabled)


def _text(field: forms.BoundField, value: Any) -> str:
    """Write a field's value the same way, whether it came from the database or from a browser."""
    if isinstance(field.field, forms.BooleanField):
        return str(bool(value))
    if isinstance(value, list | tuple):
        return "\n".join(sorted(map(str, value)))
    return "" if value is None else str(value).replace("\r\n", "\n")


def _shown(field: forms.BoundField, text: str) -> str:
    kind = field.field
    if isinstance(kind, forms.BooleanField):
        return "yes" if text == "True" else "no"
    if isinstance(kind, forms.ModelChoiceField) and kind.queryset is not None:
        text = text and str(kind.queryset.filter(pk=text).first() or "deleted")
    elif isinstance(kind, forms.ChoiceField):
        with suppress(KeyError):
            text = {_text(field, value): str(label) for value, label in kind.choices}[text] if text else ""  # type: ignore[union-attr,misc]
    return f"“{text}”" if text else "empty"


def _difference(field: forms.BoundField, before: str, now: str) -> str:
    if "\n" not in before + now:
        return f"changed from {_shown(field, before)} to {_shown(field, now)}"
    old, new = before.splitlines(), now.splitlines()
    changes = [
        *(f"added {_shown(field, line)}" for line in new if line not in old),
        *(f"removed {_shown(field, line)}" for line in old if line not in new),
    ]
    return "; ".join(changes) or "the order changed"


class StaleCheckedAdmin(admin.ModelAdmin[M]):
    """The base of every admin page that edits a row."""

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        view = super().changeform_view
        if not object_id:
            return view(request, object_id, *args, **kwargs)
        if request.method != "POST":
            return _with_token(view(request, object_id, *args, **kwargs))
        with transaction.atomic():
            if row := self.get_object(request, unquote(object_id)):
                # Two saves at the same moment take turns, so that the second one sees the first.
                self.model._base_manager.select_for_update(no_key=True).filter(pk=row.pk).first()
            if row and OPENED_WITH in request.POST:
                reopened = copy(request)
                reopened.method = "GET"
                if refusal := _refusal(request, view(reopened, object_id, *args, **kwargs)):
                    return refusal
            response = view(request, object_id, *args, **kwargs)
        if isinstance(response, TemplateResponse) and response.context_data:  # shown again, with errors
            response.context_data["opened_with"] = request.POST.get(OPENED_WITH)
        return response

    def response_change(self, request: HttpRequest, obj: M) -> HttpResponse:
        """Note a save that changed nothing, which Django would report as "changed successfully"."""
        if OPENED_WITH in request.POST:
            reopened = copy(request)
            reopened.method = "GET"
            context = getattr(super().changeform_view(reopened, str(obj.pk)), "context_data", None)
            request.META[UNCHANGED] = context and _forms_of(context).saved == _opened_with(request.POST)
        return super().response_change(request, obj)

    def message_user(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        if request.META.get(UNCHANGED):
            messages.info(request, "There were no changes to save.")
        else:
            super().message_user(request, *args, **kwargs)


def _opened_with(sent: QueryDict) -> dict[str, Values]:
    try:
        opened: dict[str, Values] = signing.loads(str(sent[OPENED_WITH]), salt=OPENED_WITH)
    except signing.BadSignature:
        return {}
    return opened


def _forms_of(context: dict[str, Any]) -> PageForms:
    inlines = [
        formset.formset for formset in context["inline_admin_formsets"] if formset.has_change_permission
    ]
    return PageForms(context["adminform"].form, inlines)


def _with_token(page: HttpResponse) -> HttpResponse:
    if (
        isinstance(page, TemplateResponse)
        and page.context_data
        and page.context_data["has_change_permission"]
    ):
        page.context_data["opened_with"] = _forms_of(page.context_data).token
    return page


def _refusal(request: HttpRequest, page: Any) -> HttpResponse | None:
    """Return what to show instead of saving, if anything. `page` is the form as it would open now."""
    context = page.context_data
    if not context["has_change_permission"]:
        messages.error(request, "Nothing was saved, because this can no longer be edited.")
        return HttpResponseRedirect(request.get_full_path())
    current = _forms_of(context)
    if not (stale := current.carry_over(request.POST)):
        return None
    if stale.is_already_saved:
        messages.info(request, ALREADY_SAVED)
        return HttpResponseRedirect(request.get_full_path())
    context.update(opened_with=current.token, stale=stale)
    return page  # type: ignore[no-any-return]
