"""Admin pages for staff accounts and the history of their changes."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.models import LogEntry
from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.contrib.auth.forms import AdminPasswordChangeForm
from django.contrib.auth.models import Group, User
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse

from index.errors import UserError
from index.integrity.history import NOBODY
from index.integrity.permissions import LOCKOUT, administrators, require_administrator
from shortlist.staff.base import CheckedAdmin, M, ReadOnly

admin.site.unregister([User, Group])


class AccessAdmin(CheckedAdmin[M]):
    """Refuses any save or deletion that would leave nobody to manage the accounts."""

    def take_away_access(self, ids: list[int]) -> None:
        """Do to access what deleting these rows would."""
        raise NotImplementedError

    def get_readonly_fields(self, request: HttpRequest, obj: M | None = None) -> list[str]:
        return list(self.readonly_fields)  # accounts have no slug

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        require_administrator()

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Try the deletion first. Django calls this before it asks, and again before it deletes."""
        with transaction.atomic():
            self.take_away_access([obj.pk for obj in objs])
            require_administrator()
            transaction.set_rollback(True)
        return super().get_deleted_objects(objs, request)

    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().delete_view(request, *args, **kwargs)
        except UserError as error:
            return self.refuse(request, error)

    def response_action(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().response_action(request, *args, **kwargs)
        except UserError as error:
            return self.refuse(request, error)

    def refuse(self, request: HttpRequest, error: UserError) -> HttpResponse:
        messages.error(request, str(error))
        return HttpResponseRedirect(reverse(f"admin:auth_{self.opts.model_name}_changelist"))


class PasswordForm(AdminPasswordChangeForm):  # type: ignore[type-arg]
    def clean(self) -> Any:
        data = super().clean() or {}
        if not data.get("set_usable_password") and not administrators().exclude(pk=self.user.pk).exists():
            self.add_error("usable_password", LOCKOUT)
        return data


@admin.register(Group)
class StaffGroupAdmin(GroupAdmin, AccessAdmin[Group]):
    def take_away_access(self, ids: list[int]) -> None:
        Group.permissions.through.objects.filter(group__in=ids).delete()


@admin.register(User)
class StaffAdmin(UserAdmin[User], AccessAdmin[User]):  # type: ignore[misc]  # the stubs of get_form differ
    change_password_form = PasswordForm
    readonly_fields = ["last_login", "date_joined"]
    add_fieldsets = (
        *UserAdmin.add_fieldsets,
        ("Access", {"fields": ("email", "is_staff", "groups")}),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return super().get_queryset(request).exclude(username=NOBODY)

    def take_away_access(self, ids: list[int]) -> None:
        User.objects.filter(pk__in=ids).update(is_active=False)

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, str | list[str]]:
        return {"is_staff": "on"}  # accounts exist only to use the admin


@admin.register(LogEntry)
class HistoryAdmin(ReadOnly, admin.ModelAdmin[LogEntry]):
    """The change history. It is read-only, which also prevents deleting an account that has entries."""

    list_display = fields = ("action_time", "username", "content_type", "object_repr", "what_changed")
    list_filter = ["user", ("content_type", admin.RelatedOnlyFieldListFilter)]
    list_select_related = ["user", "content_type"]
    search_fields = ["object_repr", "change_message"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[LogEntry]:
        entries = super().get_queryset(request)
        if request.user.has_perm("auth.view_user"):
            return entries
        return entries.exclude(content_type__app_label__in=["auth", "axes"])

    @admin.display(description="user", ordering="user__username")
    def username(self, entry: LogEntry) -> str:
        """Plain text, since Django would link to an account page that editors may not open."""
        return entry.user.get_username()

    @admin.display
    def what_changed(self, entry: LogEntry) -> str:
        return entry.get_change_message() or entry.get_action_flag_display()
