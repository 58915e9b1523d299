"""Reports on the installed product as JSON, from a process of its own.

It asks only through Django's and Celery's interfaces, so it works wherever the modules live.
"""

import argparse
import hashlib
import inspect
import io
import json
import os
import shlex
import sys
from contextlib import redirect_stdout
from decimal import Decimal
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import django
from celery.app.utils import find_app
from django.apps import apps
from django.conf import Settings
from django.contrib import admin
from django.contrib.admin.utils import quote
from django.contrib.auth import get_user_model
from django.core.management import call_command, get_commands, load_command_class
from django.db.migrations.loader import MigrationLoader
from django.test import Client
from django.urls import reverse

SETTINGS = "shortlist.settings"
MANY = 99  # stands for any number of arguments
DJANGOS_OWN = ("version", "verbosity", "settings", "pythonpath", "traceback", "no_color", "force_color")
COUNTS = {None: (1, 1), "?": (0, 1), "*": (0, MANY), "+": (1, MANY)}


def run_commands(lines):
    printed = {}
    for line in lines:
        out = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline="", write_through=True)
        with redirect_stdout(out):
            call_command(*shlex.split(line))
        printed[line] = out.buffer.getvalue().decode()
    return printed


def open_admin(most_rows):
    """Returns the status of every list in the admin, and of the pages of its first rows."""
    client = Client(raise_request_exception=False, SERVER_NAME="127.0.0.1")
    client.force_login(get_user_model().objects.create_superuser("probe"))
    home = client.get("/admin/")
    urls = []
    for model, pages in admin.site._registry.items():
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        urls.append(reverse(f"{name}_changelist"))
        for row in pages.get_queryset(home.wsgi_request)[:most_rows]:
            urls.append(reverse(f"{name}_change", args=[quote(row.pk)]))
    return {"/admin/": home.status_code} | {url: client.get(url, follow=True).status_code for url in urls}


def describe(values):
    celery = find_app("shortlist")
    own = [app for app in apps.get_app_configs() if not app.name.startswith(("django", "axes"))]
    models = [model for app in own for model in app.get_models(include_auto_created=True)]
    return {
        "commands": dict(commands()),
        "app_labels": sorted(app.label for app in own),
        "tables": sorted({model._meta.db_table for model in models}),
        "migrations": migrations({app.label for app in own}),
        "celery_tasks": sorted(name for name in celery.tasks if not name.startswith("celery.")),
        "celery_queues": sorted(celery.amqp.queues),
        # Commit 63dc3b4 had `jobs` at the top level.
        "work_kinds": sorted((sys.modules.get("jobs.work") or import_module("index.jobs.work")).KINDS),
        "batch_purposes": sorted(import_module("scans.calls.batches").PURPOSES),
        "default_settings": (defaults := settings_with({})),
        "settings": {name: effect_of(name, value, defaults) for name, value in values.items()},
    }


def commands():
    for name, app in sorted(get_commands().items()):
        if not app.startswith(("django", "axes")) or name == "createsuperuser":
            yield from usage(name, load_command_class(app, name).create_parser("shortlist", name))


def usage(name, parser):
    """Yields what a command takes, and what each of its subcommands takes."""
    flags, least, most = {}, 0, 0
    for action in parser._actions:
        low, high = COUNTS.get(action.nargs, (action.nargs, action.nargs))
        if isinstance(action, argparse._SubParsersAction):
            for word, inner in action.choices.items():
                yield from usage(f"{name} {word}", inner)
        elif not action.option_strings:
            least, most = least + low, most + high
        elif action.help != argparse.SUPPRESS or action.dest not in DJANGOS_OWN:
            for flag in action.option_strings:
                choices = list(action.choices) if action.choices else None
                flags[flag] = {"values": [low, high], "choices": choices, "required": action.required}
    yield name, {"arguments": [least, most], "flags": flags}


def migrations(labels):
    return {
        f"{label}.{name}": hashlib.sha256(Path(inspect.getfile(type(migration))).read_bytes()).hexdigest()
        for (label, name), migration in sorted(MigrationLoader(None).disk_migrations.items())
        if label in labels
    }


def effect_of(name, value, defaults):
    changed = settings_with({name: value})
    gained = [each for each in changed if each not in defaults]
    lost = [default for default in defaults if default not in changed]
    return {"value": value, "sets": gained, "removes": [] if gained else lost}


def settings_with(environment):
    """Reads the settings afresh, and lists them as pairs of a dotted name and a plain value."""
    for name in [name for name in sys.modules if name.startswith(SETTINGS)]:
        del sys.modules[name]
    with patch.dict(os.environ, environment):
        read = Settings(SETTINGS)
    own = sorted(name for name in vars(read) if read.is_overridden(name))
    return [pair for name in own for pair in leaves(name, vars(read)[name])]


def leaves(name, value):
    kind = type(value)  # isinstance would evaluate a lazy secret key, and so write it
    if issubclass(kind, dict):
        for key, inner in value.items():
            yield from leaves(f"{name}.{key}", inner)
    elif issubclass(kind, list | tuple | set | frozenset):
        for inner in value:
            yield from leaves(name, inner)
    elif issubclass(kind, bool | str | Path):
        yield [name, str(value)]
    elif issubclass(kind, int | float | Decimal):
        yield [name, f"{float(value):g}"]


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS
    django.setup()
    task = {"commands": run_commands, "describe": describe, "admin": open_admin}[sys.argv[1]]
    print(json.dumps(task(json.loads(sys.argv[2]))))
