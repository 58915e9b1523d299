"""The admin pages for industries and their questions."""

from collections.abc import Callable
from typing import Any, TypeVar

from django import forms
from django.conf import settings
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html, format_html_join

from index.catalog import retiring, review_queues
from index.catalog.changes import Edit, change_catalog
from index.catalog.edits import SaveIndustry
from index.errors import UserError
from index.files.values import MAX_QUESTION, one_line, without_list_mark
from index.integrity import history
from index.models import Assistant, Industry, Question, QuestionSet
from index.text.phrases import listed
from scans import on_demand, windows
from scans.assistants import PROVIDERS
from scans.calls import money
from scans.discovery import pilot
from scans.panel import APP_SLUGS, usual_panel
from scans.schedule import uses_queues
from shortlist.staff.actions import ActionButtons, only_if
from shortlist.staff.base import ReadOnly, confirmation, is_deleting_industry, may_spend, page
from shortlist.staff.catalog import uploads
from shortlist.staff.catalog.previews import CatalogAdmin
from shortlist.staff.scans import plans

M = TypeVar("M", bound=Industry)
SPENDING_FIELDS = ["scheduled", "cadence_days", "panel"]


class IndustryForm(forms.ModelForm[Industry]):
    question_lines = forms.CharField(
        label="Questions",
        widget=forms.Textarea({"rows": 31, "cols": 120}),
        required=False,
        help_text="One per line. Changes are saved as a new version, which is used from the next window."
        " To set or change a question’s form, end its line with “| need” (the best product for a need),"
        " “| brand” (which brand makes the best) or “| switch” (what to switch to).",
    )

    class Meta:
        widgets = {"panel": forms.CheckboxSelectMultiple}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if isinstance(panel := self.fields.get("panel"), forms.ModelMultipleChoiceField):
            panel.queryset = Assistant.objects.filter(provider__in=PROVIDERS).exclude(model="")
        if self.instance.pk and (questions := self.instance.all_questions()):
            self.initial["question_lines"] = "\n".join(map(line_of, questions))

    def clean_question_lines(self) -> list[tuple[str, str]]:
        lines = [line for line in self.cleaned_data["question_lines"].splitlines() if line.strip()]
        if not lines and self.initial.get("question_lines"):
            raise forms.ValidationError("Keep at least one question.")
        saved = self.initial.get("question_lines", "").splitlines()
        try:
            return [_text_and_form(line if line in saved else without_list_mark(line)) for line in lines]
        except ValueError as error:
            raise forms.ValidationError(f"In one of the lines, {error}") from None

    def edit(self) -> Edit:
        values = dict(self.cleaned_data)
        questions = values.pop("question_lines")
        return SaveIndustry(self.instance if self.instance.pk else None, values, questions)


def line_of(question: Question) -> str:
    return (
        f"{question.text} | {question.form}".strip()
        if question.form or "|" in question.text
        else question.text
    )


def _text_and_form(line: str) -> tuple[str, str]:
    text, _, form = line.rpartition("|") if "|" in line else (line, "", "")
    if (form := form.strip().lower()) and form not in Question.Form.values:
        raise ValueError(
            f"“{form}” is not a form. Use need, brand, switch or, for a client, reputation. If the question has a"
            " bar, end the line with another."
        )
    if not text.strip():
        raise ValueError("there is a form but no question.")
    return one_line(text, "question", limit=MAX_QUESTION), form


class ScannedAdmin(ActionButtons[M], CatalogAdmin[M]):
    """What the pages for public industries and for clients share."""

    def has_spend_permission(self, request: HttpRequest) -> bool:
        return may_spend(request)

    def prompts(self, form: Any) -> list[str]:
        if form.instance.scheduled and set(form.changed_data) & {*SPENDING_FIELDS, "monthly_budget"}:
            return _schedule(form.instance, list(form.cleaned_data["panel"]))
        return []

    @admin.action(description="Scan now", permissions=["spend"])
    @only_if(on_demand.require_scannable)
    def scan_now(self, request: HttpRequest, queryset: QuerySet[M]) -> HttpResponse | None:
        lines = _estimates(list(queryset))
        if asking := confirmation(self, request, title="Scan now?", lines=lines, button="Scan"):
            return asking
        self.apply_to_each(request, queryset, _request_scan)
        return HttpResponseRedirect(reverse("admin:index"))


@admin.register(Industry)
class IndustryAdmin(ScannedAdmin[Industry]):
    form = IndustryForm
    exclude = ["client", "monthly_budget"]
    list_display = ["name", "brands", "open", "scheduled", "cadence_days", "asks", "retired_on"]
    list_filter = ["scheduled", "open"]
    search_fields = ["name", "slug"]
    actions = ["scan_now", "run_pilot", "retire", "bring_back"]

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view
        return [
            path("upload/", view(lambda request: uploads.upload(self, request)), name="upload_catalog"),
            path("plans/", view(lambda request: plans.choose(self, request)), name="plans"),
            path("barren/", view(self.questions_without_brands), name="questions_without_brands"),
            *super().get_urls(),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Industry | None = None) -> list[str]:
        may_schedule = may_spend(request) and not (obj and obj.retired_on)
        return (["slug"] if obj else []) + ([] if may_schedule else SPENDING_FIELDS)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Industry]:
        industries = super().get_queryset(request).prefetch_related("panel")
        if not (request.resolver_match and request.resolver_match.url_name == "index_industry_history"):
            industries = industries.filter(private=False)  # the others are under Clients
        return industries.annotate(brand_count=Count("listings")).order_by("name")

    @admin.display(description="Panel")
    def asks(self, industry: Industry) -> str:
        panel = industry.panel.all()
        if {assistant.slug for assistant in panel} == set(APP_SLUGS):
            return "Apps"
        return ", ".join(map(str, panel)) or "Default"

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        # The usual title is too long to share a line with this page's buttons.
        return super().changelist_view(request, {"title": "Industries", **(extra_context or {})})

    @admin.display(ordering="brand_count")
    def brands(self, industry: Any) -> str:
        url = reverse("admin:index_brand_changelist", query={"listings__industry__id__exact": industry.pk})
        return format_html('<a href="{}">{}</a>', url, industry.brand_count)

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any
    ) -> Any:
        if (
            object_id
            and object_id.isdecimal()
            and Industry.objects.filter(pk=object_id, private=True).exists()
        ):
            return redirect("admin:shortlist_client_change", object_id)
        return super().changeform_view(request, object_id, *args, **kwargs)

    def questions_without_brands(self, request: HttpRequest) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        found = review_queues.questions_without_brands()
        return page(
            self,
            request,
            "admin/questions_without_brands.html",
            title="Questions that yield no brands",
            found=found,
        )

    @admin.action(description="Retire", permissions=["change"])
    @only_if(retiring.require_retirable)
    def retire(self, request: HttpRequest, queryset: QuerySet[Industry]) -> HttpResponse | None:
        lines = [f"{industry} will leave the home page, search and the schedule." for industry in queryset]
        lines.append("Published pages and files stay, and the pages get a notice. You can undo this.")
        if asking := confirmation(self, request, title="Retire?", lines=lines, button="Retire"):
            return asking
        self._edit_each(request, queryset, retiring.Retire)
        return None

    @admin.action(description="Bring back", permissions=["change"])
    @only_if(retiring.require_retired)
    def bring_back(self, request: HttpRequest, queryset: QuerySet[Industry]) -> None:
        self._edit_each(request, queryset, retiring.BringBack)

    def _edit_each(
        self, request: HttpRequest, industries: QuerySet[Industry], edit: Callable[[Industry], Edit]
    ) -> None:
        self.apply_to_each(
            request,
            industries,
            lambda industry: change_catalog(edit(industry), actor=request.user).messages[0],
        )

    @admin.action(description="Run a pilot", permissions=["spend"])
    @only_if(pilot.require_possible)
    def run_pilot(self, request: HttpRequest, queryset: QuerySet[Industry]) -> HttpResponse | None:
        lines = [pilot.describe(list(queryset))]
        if asking := confirmation(self, request, title="Run a pilot?", lines=lines, button="Run"):
            return asking
        self.apply_to_each(request, queryset, _start_pilot)
        return None


def _start_pilot(industry: Industry) -> str:
    pilot.start(industry=industry)
    history.note(industry, "A pilot was started.")
    return f"The pilot of {industry} has started. Its finds will be under Proposed names."


def _request_scan(industry: Industry) -> str:
    on_demand.request_scan(industry=industry)
    history.note(industry, "A scan was requested.")
    return f"The scan of {industry} starts {'now' if industry.private else 'once its stores are checked'}."


def _budget_left() -> str:
    return f"{money.in_dollars(money.left_this_month())} is left under this month’s cap."


def _schedule(industry: Industry, panel: list[Assistant]) -> list[str]:
    try:
        if not industry.pk:
            raise UserError("It has no brands.")
        estimate = windows.estimate(industry, panel or usual_panel(industry), economy=uses_queues(industry))
        cost = f"Each scan should cost about {estimate}."
    except UserError as error:
        cost = f"There is no cost estimate, because a scan cannot start yet. {error}"
    return [
        f"{industry} will be scanned when it is due, and then every {industry.cadence_days} days.",
        cost,
        _budget_left(),
    ]


def _estimates(industries: list[Industry]) -> list[str]:
    lines, costs = [], []
    for industry in industries:
        panel = on_demand.panel_for(industry)
        count = windows.questions_to_ask(industry).items.count() * len(panel)
        costs.append(windows.estimate(industry, panel))
        lines.append(
            f"{industry}: {count} requests to {', '.join(map(str, panel))}, estimated at {costs[-1]}."
        )
    lines.append(f"Stores that are due are checked first. {_budget_left()}")
    if new := [str(industry) for industry in industries if pilot.is_offered(industry)]:
        lines.append(
            f"To look for missing brands before the first ranking of {listed(new)}, go back and run a pilot."
        )
    amounts = [cost.against_cap for cost in costs]
    if sum(amounts) > money.left_this_month() or max(amounts, default=0) > settings.SCAN_CAP:
        lines.append("That is more than the caps allow. A scan will stop there, and can be resumed.")
    return lines


@admin.register(QuestionSet)
class QuestionSetAdmin(ReadOnly, admin.ModelAdmin[QuestionSet]):
    list_display = ["industry", "version", "created_at"]
    list_filter = ["industry"]
    fields = ["industry", "version", "created_at", "question_list"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # A question set is deleted only with its industry, and an industry with a window cannot be deleted.
        return is_deleting_industry(request)

    @admin.display(description="Questions")
    def question_list(self, question_set: QuestionSet) -> str:
        items = format_html_join(
            "", "<li>{}</li>", ((question.text,) for question in question_set.questions())
        )
        return format_html("<ol>{}</ol>", items)
