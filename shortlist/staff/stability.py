"""The admin pages for studies, classifiers, use cases and blind samples."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Count, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from index.errors import UserError
from shortlist.site import markdown
from shortlist.staff.base import ReadOnly, answered, confirmation, page
from stability import deviations, samples
from stability.models import Classifier, Deviation, Marking, Sample, Study, UseCases, Wave


class WaveInline(ReadOnly, admin.TabularInline[Wave, Study]):
    model = Wave
    fields = ["planned", "state", "window", "obstacle"]
    readonly_fields = ["state"]


class DeviationInline(ReadOnly, admin.TabularInline[Deviation, Study]):
    model = Deviation
    fields = ["at", "text"]


class DeviationForm(forms.Form):
    text = forms.CharField(
        label="What changed, and why", max_length=deviations.LONGEST_NOTE, widget=forms.Textarea({"rows": 4})
    )


@admin.register(Study)
class StudyAdmin(admin.ModelAdmin[Study]):
    """Studies are created with `shortlist study freeze`. Only their visibility can be edited here."""

    list_display = ["name", "frozen_at", "public"]
    fields = ["name", "slug", "frozen_at", "sha256", "public"]
    readonly_fields = ["name", "slug", "frozen_at", "sha256"]
    inlines = [WaveInline, DeviationInline]
    actions = ["deviate"]
    has_add_permission = ReadOnly.has_add_permission
    has_delete_permission = ReadOnly.has_delete_permission

    def get_view_on_site_url(self, obj: Study | None = None) -> str | None:
        return obj.get_absolute_url() if obj else None

    @admin.action(description="Add to the deviation log", permissions=["change"])
    def deviate(self, request: HttpRequest, queryset: QuerySet[Study]) -> HttpResponse | None:
        form = DeviationForm(answered(request))
        lines = [*map(str, queryset), "An entry is shown with the report, and cannot be removed."]
        if asking := confirmation(
            self, request, title="Log a deviation", lines=lines, button="Log it", form=form
        ):
            return asking
        try:
            for study in queryset:
                self.log_change(
                    request, study, deviations.note(study=study, text=form.cleaned_data["text"]).text
                )
        except UserError as error:
            messages.error(request, str(error))
        else:
            messages.success(request, "The deviation was logged.")
        return None


@admin.register(Classifier)
class ClassifierAdmin(ReadOnly, admin.ModelAdmin[Classifier]):
    list_display = ["model", "prompt_version", "industry", "study", "pinned_at"]
    list_select_related = ["industry", "study"]


@admin.register(UseCases)
class UseCasesAdmin(ReadOnly, admin.ModelAdmin[UseCases]):
    list_display = ["industry", "names", "drafted_by", "frozen_at"]


class DrawForm(forms.Form):
    size = forms.IntegerField(label="Answers", min_value=1, max_value=1000, initial=samples.USUAL_SIZE)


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
        brands.choices = [(each.slug, " / ".join(alias["text"] for alias in each.aliases)) for each in roster]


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
                sample = samples.draw(size=form.cleaned_data["size"])
            except UserError as error:
                form.add_error("size", str(error))
            else:
                self.log_addition(request, sample, "Drawn.")
                return redirect("admin:stability_sample_change", sample.pk)
        return self.page(request, "draw", "Draw a blind sample", form=form)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_view_or_change_permission(request):
            raise PermissionDenied
        if not (sample := self.get_object(request, object_id)):
            raise Http404
        marking = sample.markings.filter(marked_at=None).first()
        if request.method == "POST":
            sent = request.POST.get("marking", "")
            marking = get_object_or_404(
                sample.markings, pk=sent if sent.isdecimal() and len(sent) < 18 else 0
            )
        if not marking:
            found = samples.accuracy(sample)
            lists = found and [
                ("Found, but not marked", found.extra),
                ("Marked, but not found", found.missed),
            ]
            return self.page(request, "result", str(sample), accuracy=found, disagreements=lists)
        if not self.has_change_permission(request):
            raise PermissionDenied
        return self.mark(request, sample, marking)

    def mark(self, request: HttpRequest, sample: Sample, marking: Marking) -> HttpResponse:
        user = request.user
        assert isinstance(user, User)
        last = Marking.objects.filter(marker=user).order_by("marked_at").last()
        initial = {"marking": marking.pk, "credit": last.credit if last else user.get_full_name()}
        form = MarkForm(marking, request.POST or None, initial=initial)
        if form.is_valid():
            given = form.cleaned_data
            try:
                samples.mark(marking=marking, brands=given["brands"], marker=user, credit=given["credit"])
            except UserError as error:
                messages.warning(request, str(error))
            return redirect(request.path)
        return self.page(
            request,
            "mark",
            f"{sample}: {self.progress(sample)} marked",
            form=form,
            answer=marking.answer,
            text=markdown.highlighted(marking.answer.text, []),
        )
