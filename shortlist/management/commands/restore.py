import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from index.errors import UserError
from index.models import Industry
from index.text.phrases import count_of
from scans.calls.money import in_dollars
from shortlist import environment
from shortlist.backups.format import Reader
from shortlist.backups.restoring import restore
from shortlist.cli.terminal import say, warn
from shortlist.management.base import ShortlistCommand
from tracking.models import Recipient


class Command(ShortlistCommand):
    help = "Restore a backup into an empty SQLite or PostgreSQL database."
    needs_database = False  # it builds the tables that the backup needs

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", help="from `shortlist backup`, or - for standard input")

    def handle(self, *args: Any, **options: Any) -> None:
        name = options["file"]
        try:
            with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as file:
                backup = Reader(file)
                recovery = restore(backup, beside=None if name == "-" else Path(name).parent)
        except OSError as error:
            raise UserError(f"{error.filename or name}: {error.strerror}. Nothing was restored.") from None
        except KeyboardInterrupt:
            raise UserError("Stopped. Nothing was restored.") from None
        say(
            f"Restored {count_of(backup.rows, 'row')} from {backup.header.created_at:%Y-%m-%d %H:%M} UTC."
            " Stop the old site before you start this one, or both will pay for the same scans."
        )
        if recovery.added:
            spent = "probably spent, going by its schedule," if recovery.is_estimate else "spent"
            say(
                f"The old site {spent} {in_dollars(recovery.added)} after the backup, which counts toward this"
                " month’s cap."
            )
        if recovery.repeated is None:
            say(
                "The old site’s backups folder is not here, so repeat any later withdrawal, purge or erased address."
            )
            if Industry.objects.filter(private=True).exists():
                say(
                    "Delete again any client that you deleted since, and replace again any link that you replaced."
                )
            if Recipient.objects.exists():
                say(
                    "Last month’s reports may have been emailed, so they will not be. Remove any address that has"
                    " unsubscribed since the backup."
                )
        for sentence in recovery.repeated or ():
            say(sentence)
        for window, key in recovery.renamed.items():
            say(f"{window} is unfinished, and continues as {key}, since the old site may have published it.")
        saved, given = backup.header.secret_key, environment.text("SHORTLIST_SECRET_KEY")
        effect = "the key that signs store requests and the order of ids in study exports will change"
        if saved and given and saved != given:
            warn(f"SHORTLIST_SECRET_KEY is not the old site’s key, so {effect}.")
        elif not saved and not given:
            warn(f"The old site set SHORTLIST_SECRET_KEY. Set the same value here, or {effect}.")
