from argparse import ArgumentTypeError
from decimal import Decimal, InvalidOperation
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from shortlist import demo
from shortlist.database import ensure_database

# A site that is run from cron has no schedule to back it up, so these commands do.
ADD_DATA = ("scan", "ingest", "audit", "discover", "label", "study", "withdraw")


class ShortlistCommand(BaseCommand):
    requires_system_checks = ()
    suppressed_base_arguments = {
        *(
            "--version",
            "--verbosity",
            "--settings",
            "--pythonpath",
            "--traceback",
            "--no-color",
            "--force-color",
        )
    }
    needs_database = True
    is_from_shell = False

    def run_from_argv(self, argv: list[str]) -> None:
        self.is_from_shell = True
        super().run_from_argv(argv)

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, allow_abbrev=False, **kwargs)
        # Declared only for --help. shortlist.cli handles it before the settings are read.
        parser.add_argument("--demo", action="store_true", help="use the demo’s data and simulator")
        return parser

    def execute(self, *args: Any, **options: Any) -> str | None:
        if self.needs_database:
            ensure_database()
            if self.needs_demo_history(options):
                demo.fill()
        if not (self.is_from_shell and self.__module__.rpartition(".")[2] in ADD_DATA):
            return super().execute(*args, **options)
        from shortlist.backups.automatic import keep_up_or_alert  # it needs the models

        try:
            output = super().execute(*args, **options)
        except SystemExit:  # such as after a scan whose window is held
            keep_up_or_alert()
            raise
        keep_up_or_alert()
        return output

    def needs_demo_history(self, options: dict[str, Any]) -> bool:
        return True


def dollars(text: str) -> Decimal:
    try:
        amount = Decimal(text.removeprefix("$"))
    except InvalidOperation:
        amount = Decimal("NaN")
    if not (amount.is_finite() and 0 <= amount <= 1_000_000):
        raise ArgumentTypeError(f"{text!r} is not an amount in US dollars, such as 2.50")
    return amount


def comma_list(text: str) -> list[str]:
    if not (items := text.replace(",", " ").split()):
        raise ArgumentTypeError("name at least one")
    return items


def positive(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) <= 1000):
        raise ArgumentTypeError(f"{text!r} is not a number from 1 to 1000")
    return int(text)


def port(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 65536):
        raise ArgumentTypeError(f"{text!r} is not a port from 1 to 65535")
    return int(text)
