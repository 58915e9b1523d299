"""The admin pages for drawing and marking blind samples."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from index.errors import UserError
from shortlist.site import markdown
from shortlist.staff.base import ReadOnly, added_meanwhile, newest_id, page
from stability import samples
from stability.models import Marking, Sample


class DrawForm(forms.Form):
    size = forms.IntegerField(
        label="Answers", min_value=samples.LEAST_SIZE, max_value=1000, initial=samples.USUAL_SIZE
    )


class MarkForm(forms.Form):
    marking = forms.IntegerField(widget=forms.HiddenInput)
    brands = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    credit = forms.CharField(label="Your name, as the public will see it", max_length=100)

    def __init__(self, marking: Marking, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # List the whole roster alphabetically, so that the form does not reveal what the matcher found.
        roster = sorted(marking.answer.window.roster.all(), key=lambda entry: entry.name.casefold())
        brands = self.fields["brands"]
        assert isinstance(brands, forms.MultipleChoiceField)
        brands.choices = [
            (entry.slug, " / ".join(alias["text"] for alias in entry.aliases)) for entry in roster
        ]


@admin.register(Sample)
class SampleAdmin(admin.ModelAdmin[Sample]):
    """Adding a sample draws it. Opening one shows the next answer to mark, or the result when done."""

    list_display = ["__str__", "drawn_at", "matcher_version", "progress"]
    has_delete_permission = ReadOnly.has_delete_permission

    def get_queryset(self, request: HttpRequest) -> QuerySet[Sample]:
        marked = Count("markings", filter=Q(markings__marked_at__isnull=False))
        return super().get_queryset(request).annotate(size=Count("markings"), marked=marked)

    @admin.display(description="Marked")
    def progress(self, sample: Any) -> str:
        return f"{sample.marked} of {sample.size}"

    def page(self, request: HttpRequest, name: str, title: str, **context: Any) -> HttpResponse:
        return page(self, request, f"admin/stability/{name}.html", title=title, **context)

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = DrawForm(request.POST or None)
        if form.is_valid():
            try:
                sample = self.draw_once(request, form.cleaned_data["size"])
                return redirect("admin:stability_sample_change", sample.pk)
            except UserError as error:
                form.add_error("size", str(error))
        newest = newest_id(Sample.objects.all())
        return self.page(request, "draw", "Draw a blind sample", form=form, newest=newest)

    @transaction.atomic
    def draw_once(self, request: HttpRequest, size: int) -> Sample:
        if sample := added_meanwhile(request, Sample.objects.all()):
            messages.info(request, f"{sample} was just drawn, so no other was.")
            return sample
        sample = samples.draw(size=size)
        self.log_addition(request, sample, "Drawn.")
        return sample

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_view_or_change_permission(request):
            raise PermissionDenied
        if not (sample := self.get_object(request, object_id)):
            raise Http404
        # Each answer has its own URL, so that Back returns to the same answer.
        chosen = request.POST.get("marking") or request.GET.get("answer", "")
        if chosen.isdecimal() and (marking := sample.markings.filter(pk=chosen[:18]).first()):
            return self.mark(request, sample, marking)
        if chosen:
            messages.warning(request, "That answer is not in this sample. It may have been purged.")
        if marking := sample.markings.filter(marked_at=None).first():
            if not self.has_change_permission(request):
                raise PermissionDenied
            return redirect(f"{request.path}?answer={marking.pk}")
        found = samples.accuracy(sample)
        lists = found and [("Found, but not marked", found.extra), ("Marked, but not found", found.missed)]
        return self.page(
            request, "result", str(sample), accuracy=found, disagreements=lists, least=samples.LEAST_SIZE
        )

    def mark(self, request: HttpRequest, sample: Any, marking: Marking) -> HttpResponse:
        user = request.user
        if not (isinstance(user, User) and self.has_change_permission(request)):
            raise PermissionDenied
        last = Marking.objects.filter(marker=user).order_by("marked_at").last()
        credit = last.credit if last else user.get_full_name()
        initial = {"marking": marking.pk, "brands": marking.brands, "credit": credit}
        form = MarkForm(marking, request.POST or None, initial=initial)
        if form.is_valid():
            given = form.cleaned_data
            try:
                samples.mark(marking=marking, brands=given["brands"], marker=user, credit=given["credit"])
            except UserError as error:
                messages.warning(request, str(error))
            return redirect(request.path)
        if why := samples.why_closed(marking, user):
            messages.info(request, why)
            return redirect(request.path)
        own = sample.markings.filter(marker=user, pk__lt=marking.pk).exclude(answer__text="")
        return self.page(
            request,
            "mark",
            f"{sample}: {self.progress(sample)} marked",
            form=form,
            marking=marking,
            previous=own.last(),
            is_last=not marking.marked_at and sample.marked == sample.size - 1,
            text=markdown.highlighted(marking.answer.text, []),
        )
