"""The admin page that looks for new brands in a window's answers."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse

from discovery import name_extraction
from discovery.models import ReadableWindow, Sighting
from index.errors import UserError
from index.models import Window
from scans.calls import small_model
from scans.models import Call
from shortlist.staff.base import ReadOnly, confirmation, may_spend


@admin.register(ReadableWindow)
class ReadableWindowAdmin(ReadOnly, admin.ModelAdmin[ReadableWindow]):
    list_display = ["__str__", "kind", "answer_count", "names", "model_calls"]
    list_display_links = None
    list_filter = ["kind", "industry"]
    list_select_related = ["industry"]
    list_per_page = 30
    ordering = ["-started_at"]
    fields = ["industry", "key"]
    actions = ["read_with_model", "read_structure"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[ReadableWindow]:
        sightings = Sighting.objects.filter(answer__window=OuterRef("pk")).values("answer__window")
        names = Subquery(sightings.annotate(names=Count("candidate", distinct=True)).values("names"))
        return super().get_queryset(request).filter(pk__in=Window.objects.public()).annotate(name_count=names)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(
            request, {"title": "Look for new brands in a window", **(extra_context or {})}
        )

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("discovery.view_candidate") or self.has_review_permission(request)

    def has_review_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("discovery.change_candidate")

    def has_spend_permission(self, request: HttpRequest) -> bool:
        return may_spend(request)

    @admin.display(description="New names")
    def names(self, window: Any) -> int:
        return window.name_count or 0

    @admin.display
    def model_calls(self, window: Window) -> str:
        calls = Call.objects.filter(batch__window=window, batch__purpose=name_extraction.PURPOSE)
        states = calls.values_list("state").annotate(Count("id")).order_by("state")
        return ", ".join(f"{count} {state}" for state, count in states) or "None"

    @admin.action(description="Find brands with a model", permissions=["spend"])
    def read_with_model(
        self, request: HttpRequest, queryset: QuerySet[ReadableWindow]
    ) -> HttpResponse | None:
        if not small_model.readers():
            messages.error(request, "No assistant has both a key and a small model.")
            return None
        lines = [f"{window}: estimated at {name_extraction.estimate(window)}." for window in queryset]
        lines.append("A brand whose store is confirmed joins the next window automatically.")
        if page := confirmation(self, request, title="Read these windows?", lines=lines, button="Read"):
            return page
        self._each(request, queryset, name_extraction.read_with_model, "is being read")
        return None

    @admin.action(description="Propose names without a model (free)", permissions=["review"])
    def read_structure(self, request: HttpRequest, queryset: QuerySet[ReadableWindow]) -> None:
        self._each(request, queryset, name_extraction.read_structure, "was read")

    def _each(self, request: HttpRequest, windows: QuerySet[ReadableWindow], read: Any, outcome: str) -> None:
        for window in windows:
            try:
                read(window=window)
            except UserError as error:
                messages.error(request, str(error))
            else:
                self.log_change(request, window, "Read for new brands.")
                messages.success(request, f"{window} {outcome}. See Proposed names.")
