"""The admin pages for drafting an industry."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from index.catalog.changes import lock_catalog
from index.errors import UserError
from index.files.records import FORMS
from scans.discovery import drafting
from scans.discovery.models import Draft
from shortlist.staff.base import added_meanwhile, may_spend, newest_id, page
from shortlist.staff.refreshing import Refreshing
from shortlist.staff.stale_forms import MergingForm

_QUESTIONS = [f"{form}_questions" for form in FORMS]


class StartForm(forms.ModelForm[Draft]):
    class Meta:
        model = Draft
        fields = ["name", "description"]


class DraftForm(MergingForm, forms.ModelForm[Draft]):
    class Meta:
        model = Draft
        fields = ["name", "description", *_QUESTIONS, "brands"]
        # No wrapping, so that line numbers in error messages match the lines on screen.
        widgets = {name: forms.Textarea({"rows": 11, "wrap": "off"}) for name in _QUESTIONS} | {
            "brands": forms.Textarea({"rows": 20, "wrap": "off"})
        }
        help_texts = dict.fromkeys(_QUESTIONS, "One question per line.")


@admin.register(Draft)
class DraftAdmin(Refreshing[Draft]):
    list_display = ["name", "description", "status", "created_at"]
    list_filter = ["status"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return may_spend(request)

    def is_waiting(self, rows: list[Draft]) -> bool:
        return any(row.status == Draft.Status.WRITING and not row.batch.stopped_by for row in rows)

    def _page(self, request: HttpRequest, template: str, **context: Any) -> HttpResponse:
        return page(self, request, f"admin/discovery/draft/{template}.html", **context)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form, estimate, refusal = StartForm(request.POST or None), None, ""
        try:
            estimate = drafting.estimate()
            if form.is_valid():
                draft = self._start_once(request, **form.cleaned_data)
                return redirect("admin:discovery_draft_change", draft.pk)
        except UserError as error:
            refusal = str(error)
        return self._page(
            request,
            "start",
            title="Draft an industry",
            form=form,
            estimate=estimate,
            refusal=refusal,
            newest=newest_id(Draft.objects.all()),
        )

    @transaction.atomic
    def _start_once(self, request: HttpRequest, name: str, description: str) -> Draft:
        if draft := added_meanwhile(request, Draft.objects.filter(name__iexact=" ".join(name.split()))):
            messages.info(request, f"A draft of {draft.name} was just started, so no other was.")
            return draft
        draft = drafting.start_draft(name=name, description=description)
        self.log_addition(request, draft, "Asked a model for a draft.")
        return draft

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        may_edit = self.has_change_permission(request)
        if not (may_edit if request.method == "POST" else self.has_view_permission(request)):
            raise PermissionDenied
        with transaction.atomic():
            if "accept" in request.POST:
                lock_catalog()
            drafts = Draft.objects.select_for_update(no_key=True)
            draft = get_object_or_404(drafts, pk=object_id if object_id.isdecimal() else None)
            is_open = draft.status == Draft.Status.REVIEW
            form = DraftForm(request.POST if request.method == "POST" else None, instance=draft)
            if form.is_bound and not is_open:
                messages.warning(request, "Nothing was saved, because this draft is not open for editing.")
            elif form.is_valid():
                return self._save(request, form)
        draft.refresh_from_db()  # a refused form leaves its values in the row
        return self._page(
            request,
            "edit",
            title=draft.name,
            draft=draft,
            form=form,
            findings=drafting.check(draft) if is_open else None,
            may_edit=may_edit,
            is_waiting=self.is_waiting([draft]),
            may_spend=may_spend(request),
        )

    def _save(self, request: HttpRequest, form: DraftForm) -> HttpResponse:
        """Save the edits, even if the draft cannot be accepted."""
        draft = form.save()
        if form.changed_data:
            self.log_change(request, draft, self.construct_change_message(request, form, []))
        try:
            if "again" in request.POST:
                if not may_spend(request):
                    raise PermissionDenied
                drafting.try_again(draft=draft)
                self.log_change(request, draft, "Asked a model for the draft again.")
            elif "accept" not in request.POST:
                messages.success(request, "The draft is saved and checked.")
            elif form.is_stale:
                messages.warning(
                    request, "The draft is saved, but not accepted: someone else edited it too. Check it."
                )
            else:
                industry = drafting.accept_draft(draft=draft, actor=request.user)
                self.log_change(request, draft, f"Accepted as {industry.slug}.")
        except UserError as error:
            why = str(error) if "again" in request.POST else "It is not accepted. Fix its problems first."
            messages.error(request, f"The draft is saved. {why}")
        return redirect("admin:discovery_draft_change", draft.pk)
