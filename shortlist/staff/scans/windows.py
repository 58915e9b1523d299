from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html

from index.errors import UserError
from index.models import Answer, Mention, PanelMember, Result, RosterEntry, Window
from index.text.phrases import count_of
from scans import status, windows
from scans.calls import money
from shortlist.staff import dashboard
from shortlist.staff.base import ActionButtons, ReadOnly, answered, confirmation, may_spend


class NoticeForm(forms.Form):
    note = forms.CharField(
        label="Add to the notice", max_length=300, required=False, widget=forms.TextInput({"size": 80})
    )


class PanelInline(ReadOnly, admin.TabularInline[PanelMember, Window]):
    model = PanelMember
    readonly_fields = ["answers_so_far"]
    verbose_name_plural = "panel"

    def get_fields(self, request: HttpRequest, obj: Window | None = None) -> list[Any]:
        if obj and obj.published_at:  # the counts are set at publishing
            counts = ["reported_models", "answer_count", "error_count", "timeout_count"]
        else:
            counts = ["answers_so_far"]
        return ["name", "model", "search", *counts]

    @admin.display
    def answers_so_far(self, member: PanelMember) -> int:
        return member.answers.count()


class RosterInline(ReadOnly, admin.TabularInline[RosterEntry, Window]):
    model = RosterEntry
    fields = ["name", "domain", "verdict", "aliases", "exceptions"]
    classes = ["collapse"]


class ResultInline(ReadOnly, admin.TabularInline[Result, Window]):
    model = Result
    fields = [
        "rank",
        "entry",
        "score",
        "mentions",
        "average_position",
        "questions_hit",
        "previous_rank",
        "change",
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Result]:
        return super().get_queryset(request).select_related("entry", "window__industry")


@admin.register(Window)
class WindowAdmin(ReadOnly, ActionButtons[Window]):
    list_display = ["__str__", "kind", "status", "answer_count", "error_count", "timeout_count", "cost"]
    list_filter = ["status", "kind", "industry"]
    list_select_related = ["industry"]
    list_per_page = 30
    ordering = ["-started_at"]
    inlines = [PanelInline, ResultInline, RosterInline]
    fields = [
        *(
            "industry",
            "key",
            "kind",
            "status",
            "problems",
            "simulated",
            "open",
            "question_set",
            "matcher_version",
        ),
        *("started_at", "published_at", "previous", "its_answers", "cost", "its_notices"),
    ]
    actions = ["retry", "publish", "abandon"]

    def get_urls(self) -> list[URLPattern]:
        return [
            path("progress/", self.admin_site.admin_view(self.progress), name="progress"),
            *super().get_urls(),
        ]

    def progress(self, request: HttpRequest) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return TemplateResponse(request, "admin/progress.html", dashboard.progress())

    def offers_actions(self, row: Window) -> bool:
        return Window.objects.unfinished().filter(pk=row.pk).exists()

    def get_view_on_site_url(self, obj: Window | None = None) -> str | None:
        return obj.get_absolute_url() if obj and Window.objects.public().filter(pk=obj.pk).exists() else None

    def has_spend_permission(self, request: HttpRequest) -> bool:
        return may_spend(request)

    def has_decide_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("index.change_window")

    @admin.display
    def cost(self, window: Window) -> str:
        return str(money.spent_on(window.batches.all()))

    @admin.display
    def problems(self, window: Window) -> str:
        lines = [window.held_because]
        if batch := window.batches.filter(purpose=windows.PURPOSE).first():
            lines += windows.causes(window)
            if self.offers_actions(window):
                lines += status.next_steps(batch)
        return "\n".join(filter(None, lines)) or "None"

    @admin.display(description="Notices")
    def its_notices(self, window: Window) -> str:
        return "\n".join(notice["text"] for notice in window.notices) or "None"

    @admin.display(description="Answers")
    def its_answers(self, window: Window) -> str:
        url = reverse("admin:index_answer_changelist", query={"window": window.pk})
        return format_html('<a href="{}">{}</a>', url, window.answers.count())

    @admin.action(description="Retry: ask only what is missing", permissions=["spend"])
    def retry(self, request: HttpRequest, queryset: QuerySet[Window]) -> HttpResponse | None:
        if not (chosen := self.undecided(request, queryset)):
            return None
        lines = [
            f"{window}: {count_of(len(estimates), 'request')}, estimated at {money.Spend.of(estimates)}."
            for window in chosen
            for estimates in [list(windows.missing_asks(window).values_list("estimate", flat=True))]
        ]
        return confirmation(
            self, request, title="Retry these windows?", lines=lines, button="Retry"
        ) or self.each(request, chosen, lambda window: windows.resume_window(window=window))

    @admin.action(description="Publish as it is, with a notice", permissions=["decide"])
    def publish(self, request: HttpRequest, queryset: QuerySet[Window]) -> HttpResponse | None:
        if not (chosen := self.undecided(request, queryset)):
            return None
        form = NoticeForm(answered(request))
        lines = [
            *(
                f"{window} has {count_of(window.answers.count(), 'answer')}. {window.held_because}"
                for window in chosen
            ),
            "A published window never changes.",
        ]
        return confirmation(
            self, request, title="Publish these windows?", lines=lines, button="Publish", form=form
        ) or self.each(
            request,
            chosen,
            lambda window: windows.publish_held(window=window, note=form.cleaned_data["note"]),
        )

    @admin.action(description="Abandon", permissions=["decide"])
    def abandon(self, request: HttpRequest, queryset: QuerySet[Window]) -> HttpResponse | None:
        if not (chosen := self.undecided(request, queryset)):
            return None
        lines = [*map(str, chosen), "Their answers are kept, and never shown."]
        return confirmation(
            self, request, title="Abandon these windows?", lines=lines, button="Abandon"
        ) or self.each(request, chosen, lambda window: windows.abandon(window=window))

    def undecided(self, request: HttpRequest, queryset: QuerySet[Window]) -> list[Window]:
        """Return the unfinished windows, and report the others. The schedule or a colleague may have been first."""
        chosen = []
        for window in queryset:
            if self.offers_actions(window):
                chosen.append(window)
            else:
                messages.error(request, f"{window} is already {window.status}.")
        return chosen

    def each(self, request: HttpRequest, chosen: list[Window], change: Callable[[Window], Window]) -> Any:
        for window in chosen:
            try:
                outcome = f"{window} is now {change(window).status}."
            except UserError as error:
                messages.error(request, str(error))
            else:
                self.log_change(request, window, outcome)
                messages.success(request, outcome)


class MentionInline(ReadOnly, admin.TabularInline[Mention, Answer]):
    model = Mention
    fields = ["position", "entry", "text", "doubtful"]


@admin.register(Answer)
class AnswerAdmin(ReadOnly, admin.ModelAdmin[Answer]):
    list_display = ["question", "member", "window", "model", "searched"]
    list_filter = ["window__industry", "member__assistant"]
    list_select_related = ["question", "member", "window__industry"]
    inlines = [MentionInline]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Answer]:
        return super().get_queryset(request).defer("raw", "text", "citations")
