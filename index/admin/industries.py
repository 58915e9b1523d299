from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from index.admin.base import CheckedAdmin, ReadOnly
from index.catalogue_rules import USUAL_QUESTIONS, breaches_in, set_questions
from index.errors import UserError
from index.files.values import MAX_QUESTION, one_line
from index.models import Industry, QuestionSet


class IndustryForm(forms.ModelForm[Industry]):
    question_lines = forms.CharField(
        label="Questions",
        widget=forms.Textarea({"rows": 31, "cols": 120}),
        required=False,
        help_text="One a line. A change makes a new version of the set, used from the next window.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk and (current := self.instance.current_questions()):
            self.initial["question_lines"] = "\n".join(question.text for question in current.questions())

    def clean_question_lines(self) -> list[str]:
        lines = [line for line in self.cleaned_data["question_lines"].splitlines() if line.strip()]
        if not lines and self.initial.get("question_lines"):
            raise forms.ValidationError("Keep at least one question.")
        try:
            return [one_line(line, "question", limit=MAX_QUESTION) for line in lines]
        except ValueError as error:
            raise forms.ValidationError(f"In one line, {error}") from None


@admin.register(Industry)
class IndustryAdmin(CheckedAdmin[Industry]):
    form = IndustryForm
    list_display = ["name", "brands", "open", "scheduled", "cadence_days"]
    list_filter = ["scheduled", "open"]
    search_fields = ["name", "slug"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Industry]:
        return super().get_queryset(request).annotate(brand_count=Count("listings")).order_by("name")

    @admin.display(ordering="brand_count")
    def brands(self, industry: Any) -> str:
        address = reverse(
            "admin:index_brand_changelist", query={"listings__industry__id__exact": industry.pk}
        )
        return format_html('<a href="{}">{}</a>', address, industry.brand_count)

    def save_model(self, request: HttpRequest, obj: Industry, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        lines = form.cleaned_data["question_lines"]
        version = set_questions(industry=obj, questions=[(line, "") for line in lines]) if lines else None
        if not version:
            return
        if found := [breach for breach in breaches_in(obj) if breach.question]:
            raise UserError("\n".join(f"Not saved: {breach.message}." for breach in found))
        if (count := version.items.count()) != USUAL_QUESTIONS:
            messages.warning(
                request, f"{obj} has {count} questions, not {USUAL_QUESTIONS}. Its pages will say so."
            )


@admin.register(QuestionSet)
class QuestionSetAdmin(ReadOnly, admin.ModelAdmin[QuestionSet]):
    list_display = ["industry", "version", "created_at"]
    list_filter = ["industry"]
    fields = ["industry", "version", "created_at", "asks"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # Only along with its industry, which any window protects.
        deleting_industry = "/industry/" in request.path
        return deleting_industry and request.user.has_perm("index.delete_industry")

    @admin.display(description="Questions")
    def asks(self, question_set: QuestionSet) -> str:
        items = format_html_join("", "<li>{}</li>", ((each.text,) for each in question_set.questions()))
        return format_html("<ol>{}</ol>", items)
