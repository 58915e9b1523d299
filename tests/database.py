"""Returns the test database to its installed state after a test that commits its rows."""

import sqlite3
from contextlib import closing
from functools import cache
from importlib import import_module

from django.apps import apps
from django.core.management import call_command
from django.db import connection

from index.integrity import guards

SEEDING_MIGRATIONS = {
    "index.migrations.0002_assistants": "add_assistants",
    "index.migrations.0004_small_model": "add_small_models",
    "index.migrations.0015_app_assistants": "add_apps",
    "audits.coding.migrations.0002_signatures": "add_signatures",
}


@cache
def installed_copy():
    """An in-memory copy of the SQLite database, taken before the first test that commits."""
    copy = sqlite3.connect(":memory:", check_same_thread=False)
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as source:
        source.backup(copy)
    return copy


def reset(test_case=None):
    """Stands in for Django's flush, which takes ten times as long on SQLite and drops what migrations add."""
    if connection.vendor == "sqlite":
        with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=60)) as target:
            installed_copy().backup(target)
        return
    guards.remove()
    call_command("flush", verbosity=0, interactive=False)
    for module, function in SEEDING_MIGRATIONS.items():
        getattr(import_module(module), function)(apps, None)
    with connection.cursor() as cursor:  # today's models log their changes, which a migration's do not
        cursor.execute("DELETE FROM django_admin_log; DELETE FROM auth_user")
