"""The admin pages for checking the pick reader against a blind sample."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from audits import pick_checks
from audits.models import PickCheck, PickMark
from index.errors import UserError
from shortlist.staff.base import ReadOnly, added_meanwhile, newest_id, page


class DrawForm(forms.Form):
    size = forms.IntegerField(
        label="Conversations", min_value=pick_checks.LEAST_SIZE, max_value=500, initial=pick_checks.USUAL_SIZE
    )


class MarkForm(forms.Form):
    # Typed and not chosen from a list, which would reveal the names that the reader found.
    picked = forms.CharField(label="Brand", required=False, max_length=100)
    nothing = forms.BooleanField(label="It picked nothing", required=False, label_suffix="")

    def clean(self) -> None:
        if bool(self.cleaned_data.get("picked")) == self.cleaned_data["nothing"]:
            raise forms.ValidationError("Either type a brand, or check that it picked nothing.")


@admin.register(PickCheck)
class PickCheckAdmin(admin.ModelAdmin[PickCheck]):
    """Adding a check draws its sample. Opening one shows the next conversation to mark, or the result."""

    list_display = ["__str__", "drawn_at", "progress"]
    has_delete_permission = ReadOnly.has_delete_permission

    @admin.display(description="Marked")
    def progress(self, check: PickCheck) -> str:
        return f"{check.marks.exclude(marked_at=None).count()} of {check.marks.count()}"

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form, checks = DrawForm(request.POST or None), PickCheck.objects.all()
        if form.is_valid():
            try:
                with transaction.atomic():
                    check = added_meanwhile(request, checks) or pick_checks.draw(**form.cleaned_data)
                return redirect("admin:audits_pickcheck_change", check.pk)
            except UserError as error:
                form.add_error("size", str(error))
        title = "Check the pick reader"
        return page(self, request, "admin/audits/draw.html", title=title, form=form, newest=newest_id(checks))

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_view_or_change_permission(request):
            raise PermissionDenied
        if not (check := self.get_object(request, object_id)):
            raise Http404
        if not (following := check.marks.filter(marked_at=None).first()):
            if request.method == "POST":
                messages.info(request, "The check is finished, so its marks can no longer be changed.")
            context = {"accuracy": pick_checks.accuracy(check), "least": pick_checks.LEAST_SIZE}
            return page(self, request, "admin/audits/result.html", title=str(check), **context)
        # Each conversation has its own URL, so that Back returns to it and its mark can be corrected.
        chosen = request.GET.get("run", "")
        if chosen.isdecimal() and (
            mark := check.marks.filter(run=int(chosen[:18]), run__purged=False).first()
        ):
            return self.mark(request, mark)
        return redirect(f"{request.path}?run={following.run_id}")

    def mark(self, request: HttpRequest, mark: PickMark) -> HttpResponse:
        if not (isinstance(request.user, User) and self.has_change_permission(request)):
            raise PermissionDenied
        form = MarkForm(request.POST if request.method == "POST" else None)
        if form.is_valid():
            try:
                pick_checks.mark(mark=mark, picked=form.cleaned_data["picked"], marker=request.user)
                return redirect(request.path)
            except UserError as error:
                form.add_error(None, str(error))
        title = f"{mark.sample}: {self.progress(mark.sample)} marked"
        return page(self, request, "admin/audits/mark.html", title=title, form=form, run=mark.run)
