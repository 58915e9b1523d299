"""The admin page that looks for new brands in a window's answers."""

from typing import Any

from django.contrib import admin
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse

from index.errors import UserError
from index.models import Window
from scans.calls import batches, small_model
from scans.discovery import coverage, name_extraction
from scans.discovery.models import Candidate, ReadableWindow, Sighting
from scans.models import Batch, Call
from shortlist.staff.actions import ActionButtons, only_if
from shortlist.staff.base import IndustryFilter, ReadOnly, confirmation, may_spend
from shortlist.staff.refreshing import Refreshing


def _being_read(windows: list[ReadableWindow]) -> bool:
    return batches.under_way(
        Batch.objects.filter(window__in=windows, purpose=name_extraction.PURPOSE)
    ).exists()


def _require_unread(window: ReadableWindow) -> None:
    name_extraction.check_readable(window)
    if not small_model.readers():
        raise UserError("No assistant has both a key and a small model.")
    if _being_read([window]):
        raise UserError(f"{window} is already being read.")
    if not name_extraction.unread(window):
        raise UserError(f"A model has already read every answer of {window}.")


@admin.register(ReadableWindow)
class ReadableWindowAdmin(ReadOnly, Refreshing[ReadableWindow], ActionButtons[ReadableWindow]):
    list_display = ["__str__", "kind", "answer_count", "names", "roster_held", "model_calls"]
    list_display_links = None
    list_filter = ["kind", ("industry", IndustryFilter)]
    list_select_related = ["industry"]
    list_per_page = 30
    ordering = ["-started_at"]
    fields = ["industry", "key"]
    actions = ["read_with_model", "read_structure"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[ReadableWindow]:
        sightings = Sighting.objects.filter(answer__window=OuterRef("pk")).values("answer__window")
        names = Subquery(sightings.annotate(names=Count("candidate", distinct=True)).values("names"))
        return super().get_queryset(request).filter(pk__in=Window.objects.in_use()).annotate(name_count=names)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(
            request, {"title": "Look for new brands in a window", **(extra_context or {})}
        )

    def is_waiting(self, rows: list[ReadableWindow]) -> bool:
        return _being_read(rows)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("discovery.view_candidate") or self.has_review_permission(request)

    def has_review_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("discovery.change_candidate")

    def has_spend_permission(self, request: HttpRequest) -> bool:
        return may_spend(request)

    @admin.display(description="New names")
    def names(self, window: Any) -> int:
        return window.name_count or 0

    @admin.display(description="Roster held")
    def roster_held(self, window: Window) -> str:
        return coverage.describe(window) or "Not known"

    @admin.display
    def model_calls(self, window: Window) -> str:
        calls = Call.objects.filter(batch__window=window, batch__purpose=name_extraction.PURPOSE)
        states = calls.values_list("state").annotate(Count("id")).order_by("state")
        return ", ".join(f"{count} {state}" for state, count in states) or "None"

    @admin.action(description="Find brands with a model", permissions=["spend"])
    @only_if(_require_unread)
    def read_with_model(
        self, request: HttpRequest, queryset: QuerySet[ReadableWindow]
    ) -> HttpResponse | None:
        lines = [f"{window}: estimated at {name_extraction.estimate(window)}." for window in queryset]
        lines.append(
            "A brand whose store is confirmed joins the next window automatically, unless the industry is private."
        )
        if page := confirmation(self, request, title="Read these windows?", lines=lines, button="Read"):
            return page
        self.apply_to_each(request, queryset, _read_with_model)
        return None

    @admin.action(description="Propose names without a model (free)", permissions=["review"])
    @only_if(name_extraction.check_readable)
    def read_structure(self, request: HttpRequest, queryset: QuerySet[ReadableWindow]) -> None:
        self.apply_to_each(request, queryset, _read_structure)


def _read_with_model(window: Window) -> str:
    name_extraction.read_with_model(window=window)
    return f"{window} is being read. Any new names will be under Proposed names."


def _read_structure(window: Window) -> str:
    waiting = Candidate.objects.filter(industry=window.industry).awaiting_review()
    before = list(waiting.values_list("pk", flat=True))
    name_extraction.read_structure(window=window)
    return f"{window} was read. Names added to Proposed names: {waiting.exclude(pk__in=before).count()}."
