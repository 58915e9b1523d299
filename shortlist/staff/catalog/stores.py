"""The admin pages for stores and their Shopify checks."""

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from index.text.phrases import long_date
from shortlist.staff.actions import ActionButtons
from shortlist.staff.base import ReadOnly, ReadOnlyTable
from shortlist.staff.refreshing import Refreshing
from verification.models import Store, StoreCheck
from verification.stores import recheck, stores_of, unchecked


class CheckInline(ReadOnlyTable[StoreCheck, Store]):
    model = StoreCheck
    fields = ["checked_at", "verdict", "evidence", "final_url"]


@admin.register(Store)
class StoreAdmin(ReadOnly, Refreshing[Store], ActionButtons[Store]):
    list_display = fields = ("domain", "verdict", "latest_check", "due_at")
    list_filter = ["latest__verdict"]
    list_select_related = ["latest", "latest_definite"]
    search_fields = ["domain"]
    inlines = [CheckInline]
    actions = ["check_again"]

    def has_recheck_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("verification.change_store")

    def is_waiting(self, rows: list[Store]) -> bool:
        return unchecked(stores_of(row.domain for row in rows)).exists()

    @admin.display
    def verdict(self, store: Store) -> str:
        return store.standing.get_verdict_display() if store.standing else "Not checked yet"

    @admin.display
    def latest_check(self, store: Store) -> str:
        check = store.latest
        return f"{long_date(check.checked_at)}: {' '.join(check.evidence)}" if check else ""

    @admin.action(description="Check again now", permissions=["recheck"])
    def check_again(self, request: HttpRequest, queryset: QuerySet[Store]) -> None:
        stores = recheck(domains=queryset.values_list("domain", flat=True))
        messages.success(request, f"Stores now due for a check: {stores.count()}.")
