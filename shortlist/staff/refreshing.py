"""Admin pages that update themselves while they wait for background work."""

from typing import Any, TypeVar

from django.contrib import admin
from django.db.models import Model
from django.http import HttpRequest, HttpResponse

M = TypeVar("M", bound=Model)


class Refreshing(admin.ModelAdmin[M]):
    """Sets `is_waiting` for a row's page and for the list, which admin-extra/refresh.js then keeps current."""

    refreshes_list = True

    def is_waiting(self, rows: list[M]) -> bool:
        """Whether background work is about to change what is shown for any of these rows."""
        raise NotImplementedError

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        if context["original"]:
            context["is_waiting"] = self.is_waiting([context["original"]])
        return super().render_change_form(request, context, *args, **kwargs)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        response = super().changelist_view(request, extra_context)
        context = getattr(response, "context_data", None) or {}
        if self.refreshes_list and "cl" in context:
            context["is_waiting"] = self.is_waiting(list(context["cl"].result_list))
        return response
