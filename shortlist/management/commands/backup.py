import os
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from index.errors import UserError
from index.text.phrases import count_of
from shortlist.backups.saving import back_up, back_up_to
from shortlist.cli.terminal import say
from shortlist.management.base import ShortlistCommand


class Command(ShortlistCommand):
    help = "Write the whole database to one file. It is safe while the site runs."
    needs_database = False  # a backup must neither create a database nor upgrade one

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", help="such as shortlist.backup, or - for standard output")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            rows = _to_standard_output() if options["file"] == "-" else back_up_to(Path(options["file"]))
        except KeyboardInterrupt:
            raise UserError("Stopped before the backup was complete.") from None
        say(
            f"Backed up {count_of(rows, 'row')}. Keep the file private. It does not include your API keys or"
            " other settings, so keep a copy of .env too."
        )


def _to_standard_output() -> int:
    if sys.stdout.isatty():
        raise UserError("A backup is not text. Redirect it to a file, or name a file.")
    with suppress(OSError):  # the shell made the file, readable by everyone
        if stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode):
            os.chmod(sys.stdout.fileno(), 0o600)  # noqa: PTH101 (it has no path)
    try:
        rows = back_up(sys.stdout.buffer)
        sys.stdout.buffer.flush()
    except OSError as error:
        raise UserError(f"Cannot write the backup: {error.strerror}.") from None
    return rows
