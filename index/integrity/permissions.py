"""Sets the permissions of the Editors group after each migration, so that they cover every app."""

from typing import Any

from django.apps import apps
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission
from django.db import connections

EDITORS = "Editors"
ADMIN_ONLY_APPS = ("auth", "axes", "contenttypes", "sessions")
# An assistant's settings determine what a scan costs, so editors may not change them.
ADMIN_ONLY_PERMISSIONS = ("spend", "add_assistant", "change_assistant", "delete_assistant")


def update_editors(using: str = "default", **kwargs: Any) -> None:
    if Group.permissions.through._meta.db_table not in connections[using].introspection.table_names():
        return
    for app in apps.get_app_configs():  # Django has not created the later apps' permissions yet
        create_permissions(app, verbosity=0, using=using, apps=kwargs.get("apps", apps))
    allowed = Permission.objects.using(using).exclude(content_type__app_label__in=ADMIN_ONLY_APPS)
    group = Group.objects.using(using).get_or_create(name=EDITORS)[0]
    group.permissions.set(allowed.exclude(codename__in=ADMIN_ONLY_PERMISSIONS))
