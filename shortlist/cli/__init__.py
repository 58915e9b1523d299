"""The `shortlist` command, which `manage.py` also runs."""

import io
import os
import sys
from importlib.metadata import version

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, find_commands, load_command_class
from django.db import OperationalError

from index.errors import UserError
from index.jobs.database import sqlstate
from shortlist import management
from shortlist.environment import make_home

# Django's own commands that need the tables to exist.
NEED_DATABASE = ("createsuperuser", "changepassword", "runserver")
DEADLOCK = "40P01"  # PostgreSQL's error code


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        _run(sys.argv[1:])
        sys.stdout.flush()
    except (UserError, ImproperlyConfigured) as error:
        sys.exit(f"Error: {error}")
    except OperationalError as error:
        if sqlstate(error) == DEADLOCK:
            sys.exit(
                "Error: this command and other work waited for each other, so PostgreSQL undid the command’s last"
                " step. Nothing is lost. Run the command again."
            )
        cause = str(error).strip().splitlines()[0]
        sys.exit(f"Error: the database cannot be used ({cause}). Check DATABASE_URL or SHORTLIST_HOME.")
    except KeyboardInterrupt:
        print("\nStopped. Your progress is saved. Run the command again to continue.", file=sys.stderr)
        sys.exit(130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # avoids a second error at exit
        sys.exit(141)


def _run(arguments: list[str]) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "shortlist.settings"
    if "--demo" in arguments:
        from shortlist import demo

        # The demo is a set of settings, so it must come before Django reads them.
        demo.enter()
        arguments = [argument for argument in arguments if argument != "--demo"]
    elif arguments[:1] == ["up"]:
        from shortlist.cli.up_options import become_demo_if_new

        become_demo_if_new(arguments[1:])

    django.setup()
    if arguments in ([], ["help"], ["--help"], ["-h"]):
        print(_overview())
    elif arguments == ["--version"]:
        print(version("shortlist"))
    else:
        if arguments[0] in NEED_DATABASE:
            from shortlist.database import ensure_database

            ensure_database()
        elif arguments[0] == "migrate" and not settings.DATABASE_URL:
            make_home(settings.HOME)
        execute_from_command_line(["shortlist", *arguments])


def _overview() -> str:
    names = sorted(find_commands(management.__path__[0]))
    lines = [
        f"  {name:<10} {load_command_class('shortlist', name).help.split('. ')[0].rstrip('.')}"
        for name in names
    ]
    return "\n".join(
        [
            "usage: shortlist COMMAND [--demo] …\n",
            *lines,
            "\n`shortlist COMMAND --help` gives details. Django’s commands, such as createsuperuser, work too.",
        ]
    )
