"""Who may do what. The Editors group is set after each migration, so that it covers every app."""

from typing import Any

from django.apps import apps
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission, User
from django.contrib.contenttypes.models import ContentType
from django.db import connections
from django.db.models import QuerySet

from index.errors import UserError

EDITORS = "Editors"
ADMIN_ONLY_APPS = ("auth", "axes", "contenttypes", "sessions")
# An assistant's settings determine what a scan costs, so editors may not change them.
# Deleting a client cannot be undone, even from the automatic backups.
ADMIN_ONLY_PERMISSIONS = ("spend", "add_assistant", "change_assistant", "delete_assistant", "delete_client")
LOCKOUT = (
    "Nothing was changed, because nobody would be left who can log in and manage accounts."
    " Make someone else a superuser first."
)


def administrators() -> QuerySet[User]:
    """Return the accounts that can log in to the admin and change other accounts."""
    allowed: QuerySet[User] = User.objects.with_perm(
        "auth.change_user", backend="django.contrib.auth.backends.ModelBackend"
    )
    return allowed.filter(is_staff=True).exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX)


def require_administrator() -> None:
    """Refuse a change that leaves no administrator. Call it after saving, in the transaction."""
    # Two administrators who remove each other at the same moment take turns on this row.
    ContentType.objects.select_for_update(no_key=True).get(app_label="auth", model="user")
    if not administrators().exists():
        raise UserError(LOCKOUT)


def has_editors() -> bool:
    return Permission.objects.filter(group__name=EDITORS).exists()


def update_editors(using: str = "default", **kwargs: Any) -> None:
    if Group.permissions.through._meta.db_table not in connections[using].introspection.table_names():
        return
    for app in apps.get_app_configs():  # Django has not created the later apps' permissions yet
        create_permissions(app, verbosity=0, using=using, apps=kwargs.get("apps", apps))
    allowed = Permission.objects.using(using).exclude(content_type__app_label__in=ADMIN_ONLY_APPS)
    group = Group.objects.using(using).get_or_create(name=EDITORS)[0]
    group.permissions.set(allowed.exclude(codename__in=ADMIN_ONLY_PERMISSIONS))
