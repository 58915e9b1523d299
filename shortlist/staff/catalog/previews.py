"""Previews a change to brands by making it and rolling it back. It is saved once staff confirm the preview."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse

from index.catalog import mention_previews
from index.catalog.changelog import Edit
from index.catalog.consequences import Consequences
from index.models import Brand
from shortlist.site.fields import LineField
from shortlist.staff.base import carried, page

NO_REASON_YET = "(to be given)"  # used only in previews, which are rolled back
OUTDATED = "Nothing was saved, because the change is not the one that you previewed. Check it again."


class ReasonForm(forms.Form):
    reason = LineField(label="Why", max_length=300, help_text="In your own words. The public log shows it.")


class BrandChoice(forms.ModelChoiceField):  # type: ignore[type-arg]
    def __init__(self, **options: Any) -> None:
        super().__init__(Brand.objects.filter(merged_into=None), **options)

    def label_from_instance(self, obj: Brand) -> str:
        return f"{obj} ({obj.domain or obj.slug})"


@dataclass
class PreviewedChange:
    edits: list[Edit]
    warnings: list[str]
    saved: bool = False

    @property
    def digest(self) -> str:
        """Hash the previewed change. If the hash differs when staff confirm, they see a new preview."""
        shown = [(edit.after.rules.slug, edit.lines) for edit in self.edits]
        return hashlib.sha256(repr((shown, self.warnings)).encode()).hexdigest()

    @cached_property
    def previews(self) -> list[mention_previews.Preview]:
        return mention_previews.preview(self.edits)


def attempt(
    request: HttpRequest, change: Callable[[], list[Edit]], *, ready: bool = True, ask_always: bool = False
) -> PreviewedChange:
    """Run a change, and roll it back unless staff have confirmed it and it is `ready`.

    A change with no edits to show and no warnings needs no confirmation, unless `ask_always` is set.
    """
    with transaction.atomic():
        consequences = Consequences()
        tried = PreviewedChange(change(), consequences.warnings())
        confirmed = "confirmed" in request.POST and request.POST.get("shown") == tried.digest
        tried.saved = (
            (confirmed and ready) if tried.edits else (confirmed or not (ask_always or tried.warnings))
        )
        transaction.set_rollback(not tried.saved)
    if "confirmed" in request.POST and not confirmed and not tried.saved:
        messages.warning(request, OUTDATED)
    return tried


class ChangeWithReason:
    """A change that asks for its public reason on the page that previews it."""

    def __init__(self, request: HttpRequest, suggestion: str = "") -> None:
        self.request = request
        sent = request.POST if "confirmed" in request.POST else None
        self.form = ReasonForm(sent, initial={"reason": suggestion})

    def attempt(self, change: Callable[[str], list[Edit]], *, ask_always: bool = False) -> PreviewedChange:
        ready = self.form.is_valid()
        reason = self.form.cleaned_data["reason"] if ready else NO_REASON_YET
        self.tried = attempt(self.request, lambda: change(reason), ready=ready, ask_always=ask_always)
        return self.tried

    def ask(
        self, model_admin: admin.ModelAdmin[Any], *, title: str, button: str, **context: Any
    ) -> HttpResponse:
        context.setdefault("carried", carried(self.request, "reason", "shown"))
        form = self.form if self.tried.edits else None
        return page(
            model_admin,
            self.request,
            "admin/preview.html",
            title=title,
            button=button,
            tried=self.tried,
            form=form,
            **context,
        )
