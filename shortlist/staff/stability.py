"""The admin pages for studies."""

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from index.errors import UserError
from shortlist.staff.base import ReadOnly, StaleCheckedAdmin, answered, confirmation
from stability import deviations
from stability.models import Deviation, Study, Wave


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
class StudyAdmin(StaleCheckedAdmin[Study]):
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
