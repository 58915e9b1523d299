from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html

from index.models import Answer, Mention, PanelMember, Result, RosterEntry, Window
from index.text.phrases import count_of
from index.windows import withdrawing
from scans import on_demand, screening, settling, status, windows
from scans.assistants import Fault
from scans.calls import batches, money
from scans.models import Batch, Call
from shortlist.staff import dashboard
from shortlist.staff.actions import ActionButtons, only_if
from shortlist.staff.base import IndustryFilter, ReadOnly, ReadOnlyTable, answered, confirmation, may_spend
from shortlist.staff.refreshing import Refreshing


class NoticeForm(forms.Form):
    note = forms.CharField(
        label="Add to the notice", max_length=300, required=False, widget=forms.TextInput({"size": 80})
    )


class SuspectForm(NoticeForm):
    leave_out = forms.BooleanField(label="Leave out the suspect replies", required=False)


class WithdrawalForm(forms.Form):
    reason = forms.CharField(
        label="Reason, for the public",
        max_length=withdrawing.LONGEST_REASON,
        widget=forms.TextInput({"size": 80}),
    )


class PanelInline(ReadOnlyTable[PanelMember, Window]):
    model = PanelMember
    readonly_fields = ["answers_so_far"]
    verbose_name_plural = "panel"

    def get_fields(self, request: HttpRequest, obj: Window | None = None) -> list[Any]:
        if obj and obj.published_at:  # the counts are set at publishing
            counts = ["reported_models", "answer_count", "error_count", "timeout_count", "not_asked_count"]
        else:
            counts = ["answers_so_far"]
        return ["name", "model", "search", *counts]

    @admin.display
    def answers_so_far(self, member: PanelMember) -> int:
        return member.answers.count()


class RosterInline(ReadOnlyTable[RosterEntry, Window]):
    model = RosterEntry
    fields = ["name", "domain", "verdict", "aliases", "exceptions"]
    classes = ["collapse"]


class ResultInline(ReadOnlyTable[Result, Window]):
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


def _calls_to_retry(window: Window) -> QuerySet[Call]:
    settling.require_unfinished(window)
    return on_demand.calls_to_retry(windows.asks_of(window))


@admin.register(Window)
class WindowAdmin(ReadOnly, Refreshing[Window], ActionButtons[Window]):
    list_display = ["__str__", "kind", "state", "answered", "errors", "timeouts", "cost"]
    list_filter = ["status", "kind", ("industry", IndustryFilter)]
    list_select_related = ["industry", "withdrawal"]
    list_per_page = 30
    ordering = ["-started_at"]
    inlines = [PanelInline, ResultInline, RosterInline]
    fields = [
        *(
            "industry",
            "key",
            "kind",
            "state",
            "problems",
            "simulated",
            "open",
            "question_set",
            "matcher_version",
        ),
        *("started_at", "published_at", "previous", "its_answers", "cost", "its_notices"),
    ]
    actions = ["retry", "publish", "abandon", "withdraw"]

    def get_urls(self) -> list[URLPattern]:
        return [
            path("progress/", self.admin_site.admin_view(self.progress), name="progress"),
            *super().get_urls(),
        ]

    def progress(self, request: HttpRequest) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return TemplateResponse(request, "admin/progress.html", dashboard.progress())

    def is_waiting(self, rows: list[Window]) -> bool:
        return batches.under_way(Batch.objects.filter(window__in=rows, purpose=windows.PURPOSE)).exists()

    def get_view_on_site_url(self, obj: Window | None = None) -> str | None:
        return (
            obj.get_absolute_url() if obj and Window.objects.published().filter(pk=obj.pk).exists() else None
        )

    def has_spend_permission(self, request: HttpRequest) -> bool:
        return may_spend(request)

    def has_decide_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("index.change_window")

    @admin.display(description="Status", ordering="status")
    def state(self, window: Window) -> str:
        state = "Withdrawn" if window.withdrawn else window.get_status_display()
        return state + " (private)" * window.industry.private

    # A window's own counts are set at publishing, and are zero until then.

    @admin.display(description="Answers", ordering="answer_count")
    def answered(self, window: Window) -> int:
        return window.answer_count if window.published_at else window.answers.count()

    @admin.display(ordering="error_count")
    def errors(self, window: Window) -> int:
        if window.published_at:
            return window.error_count
        return settling.failed_asks(window).exclude(fault=Fault.TIMEOUT).count()

    @admin.display(ordering="timeout_count")
    def timeouts(self, window: Window) -> int:
        if window.published_at:
            return window.timeout_count
        return settling.failed_asks(window).filter(fault=Fault.TIMEOUT).count()

    @admin.display
    def cost(self, window: Window) -> str:
        return str(money.spent_on(window.batches.all()))

    @admin.display
    def problems(self, window: Window) -> str:
        lines = [window.withdrawn.reason if window.withdrawn else window.held_because]
        if batch := window.batches.filter(purpose=windows.PURPOSE).first():
            lines += settling.causes(window)
            if Window.objects.unfinished().filter(pk=window.pk).exists():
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
    @only_if(_calls_to_retry)
    def retry(self, request: HttpRequest, chosen: QuerySet[Window]) -> HttpResponse | None:
        def retry_one(window: Window) -> str:
            on_demand.retry_batch(batch=windows.asks_of(window))
            return f"{window} is now running."

        lines = []
        for window in chosen:
            estimates = list(windows.missing_asks(window).values_list("estimate", flat=True))
            requests = count_of(len(estimates), "request")
            lines.append(f"{window}: {requests}, estimated at {money.Spend.of(estimates)}.")
        if asking := confirmation(self, request, title="Retry these windows?", lines=lines, button="Retry"):
            return asking
        self.apply_to_each(request, chosen, retry_one)
        return None

    @admin.action(description="Publish as it is, with a notice", permissions=["decide"])
    @only_if(settling.require_publishable)
    def publish(self, request: HttpRequest, chosen: QuerySet[Window]) -> HttpResponse | None:
        form = (SuspectForm if any(map(screening.suspects, chosen)) else NoticeForm)(answered(request))
        lines = [
            *(
                f"{window} has {count_of(window.answers.count(), 'answer')}. {window.held_because}"
                for window in chosen
            ),
            "A published window never changes.",
        ]
        if asking := confirmation(
            self, request, title="Publish these windows?", lines=lines, button="Publish", form=form
        ):
            return asking
        note, accept = form.cleaned_data["note"], not form.cleaned_data.get("leave_out")

        def publish_one(held: Window) -> str:
            return f"{settling.publish_held(window=held, note=note, accept_suspect=accept)} is now published."

        self.apply_to_each(request, chosen, publish_one)
        return None

    @admin.action(description="Abandon", permissions=["decide"])
    @only_if(settling.require_unfinished)
    def abandon(self, request: HttpRequest, chosen: QuerySet[Window]) -> HttpResponse | None:
        lines = [*map(str, chosen), "Their answers are kept, and never shown."]
        if asking := confirmation(
            self, request, title="Abandon these windows?", lines=lines, button="Abandon"
        ):
            return asking
        self.apply_to_each(request, chosen, lambda held: f"{settling.abandon(window=held)} is now abandoned.")
        return None

    @admin.action(description="Withdraw, with a public reason", permissions=["decide"])
    @only_if(withdrawing.require_withdrawable)
    def withdraw(self, request: HttpRequest, chosen: QuerySet[Window]) -> HttpResponse | None:
        def withdraw_one(window: Window) -> str:
            withdrawing.withdraw(window=window, reason=form.cleaned_data["reason"])
            return f"{window} is now withdrawn."

        form = WithdrawalForm(answered(request))
        lines = [line for window in chosen for line in withdrawing.consequences(window)]
        if asking := confirmation(
            self, request, title="Withdraw these windows?", lines=lines, button="Withdraw", form=form
        ):
            return asking
        self.apply_to_each(request, chosen, withdraw_one)
        return None


class MentionInline(ReadOnlyTable[Mention, Answer]):
    model = Mention
    fields = ["position", "entry", "text", "doubtful"]


@admin.register(Answer)
class AnswerAdmin(ReadOnly, admin.ModelAdmin[Answer]):
    list_display = ["question", "member", "window", "model", "searched"]
    list_filter = [("window__industry", IndustryFilter), "member__assistant"]
    list_select_related = ["question", "member", "window__industry"]
    inlines = [MentionInline]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Answer]:
        return super().get_queryset(request).defer("raw", "text", "citations")
