"""The admin pages for stores and their Shopify checks."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from index.integrity import history
from index.models import Brand
from index.text.phrases import long_date
from shortlist.staff.actions import ActionButtons, only_if
from shortlist.staff.base import ReadOnly, ReadOnlyTable
from shortlist.staff.refreshing import Refreshing
from verification import verdicts
from verification.models import Store, StoreCheck
from verification.stores import recheck, stores_of, unchecked


class CheckInline(ReadOnlyTable[StoreCheck, Store]):
    model = StoreCheck
    fields = ["checked_at", "verdict", "evidence", "final_url"]


class WaitingFilter(admin.SimpleListFilter):
    title, parameter_name = "review", "waiting"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "Waiting for staff")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Store]) -> QuerySet[Store]:
        return queryset.filter(pk__in=verdicts.waiting_for_staff()) if self.value() else queryset


@admin.register(Store)
class StoreAdmin(ReadOnly, Refreshing[Store], ActionButtons[Store]):
    list_display = ("domain", "verdict", "latest_check", "due_at")
    fields = ("site", "brands", "verdict", "latest_check", "next_step", "due_at")
    list_filter = [WaitingFilter, "latest__verdict"]
    list_select_related = ["latest", "latest_definite", "change"]
    search_fields = ["domain"]
    inlines = [CheckInline]
    actions = ["check_again", "accept_site", "apply_change"]

    def has_recheck_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("verification.change_store")

    def is_waiting(self, rows: list[Store]) -> bool:
        return unchecked(stores_of(row.domain for row in rows)).exists()

    @admin.display
    def verdict(self, store: Store) -> str:
        verdict = store.standing.get_verdict_display() if store.standing else "Not checked yet"
        if store.change:
            return f"{verdict}, {'with a change on hold' if store.is_held else 'until a second check'}"
        return verdict

    @admin.display
    def site(self, store: Store) -> str:
        return format_html('<a href="https://{0}/" rel="noopener noreferrer">{0}</a>', store.domain)

    @admin.display
    def brands(self, store: Store) -> str:
        brands = Brand.all_objects.filter(domain=store.domain, merged_into=None)
        links = ((reverse("admin:index_brand_change", args=[brand.pk]), brand) for brand in brands)
        return format_html_join(", ", '<a href="{}">{}</a>', links) or "None"

    @admin.display
    def next_step(self, store: Store) -> str:
        if store.doubt_id:
            return (
                "No page links to this site for now. Look at it. If it is the brand’s own, say so here. If not, open"
                " the brand, and change its domain or override its verdict."
            )
        if store.is_held:
            return (
                "Many stores changed at once, so the earlier verdict stands. If the change is real, apply it."
            )
        return "None"

    @admin.display
    def latest_check(self, store: Store) -> str:
        check = store.latest
        return f"{long_date(check.checked_at)}: {' '.join(check.evidence)}" if check else ""

    @admin.action(description="Check again now", permissions=["recheck"])
    def check_again(self, request: HttpRequest, queryset: QuerySet[Store]) -> None:
        stores = recheck(domains=queryset.values_list("domain", flat=True))
        messages.success(request, f"Stores now due for a check: {stores.count()}.")

    @admin.action(description="This is the brand’s own site", permissions=["recheck"])
    @only_if(verdicts.require_doubt)
    def accept_site(self, request: HttpRequest, queryset: QuerySet[Store]) -> None:
        self._decide(request, queryset, verdicts.accept_site, "Accepted as the brand’s own site.")

    @admin.action(description="Apply the change of verdict", permissions=["recheck"])
    @only_if(verdicts.require_change)
    def apply_change(self, request: HttpRequest, queryset: QuerySet[Store]) -> None:
        self._decide(
            request, queryset, verdicts.apply_change, "The change of verdict applies from the next window."
        )

    def _decide(
        self, request: HttpRequest, stores: QuerySet[Store], decide: Callable[..., None], outcome: str
    ) -> None:
        def change(store: Store) -> str:
            decide(store=store)
            history.note(store, outcome)
            return f"{store}: {outcome}"

        self.apply_to_each(request, stores, change, is_logged=True)
