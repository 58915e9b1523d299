"""Admin pages for staff accounts and the history of their changes."""

from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest

from index.integrity.history import NOBODY
from shortlist.staff.base import ReadOnly
from shortlist.staff.stale_forms import StaleCheckedAdmin

admin.site.unregister([User, Group])


@admin.register(Group)
class StaffGroupAdmin(GroupAdmin, StaleCheckedAdmin[Group]):
    pass


@admin.register(User)
class StaffAdmin(UserAdmin[User], StaleCheckedAdmin[User]):
    readonly_fields = ["last_login", "date_joined"]
    add_fieldsets = (
        *UserAdmin.add_fieldsets,
        ("Access", {"fields": ("email", "is_staff", "groups")}),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return super().get_queryset(request).exclude(username=NOBODY)

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, str | list[str]]:
        return {"is_staff": "on"}  # accounts exist only to use the admin


@admin.register(LogEntry)
class HistoryAdmin(ReadOnly, admin.ModelAdmin[LogEntry]):
    """The change history. It is read-only, which also prevents deleting an account that has entries."""

    list_display = fields = ("action_time", "user", "content_type", "object_repr", "what_changed")
    list_filter = ["user", ("content_type", admin.RelatedOnlyFieldListFilter)]
    list_select_related = ["user", "content_type"]
    search_fields = ["object_repr", "change_message"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[LogEntry]:
        entries = super().get_queryset(request)
        if request.user.has_perm("auth.view_user"):
            return entries
        return entries.exclude(content_type__app_label__in=["auth", "axes"])

    @admin.display
    def what_changed(self, entry: LogEntry) -> str:
        return entry.get_change_message() or entry.get_action_flag_display()
