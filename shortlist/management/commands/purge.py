import datetime
from argparse import ArgumentTypeError
from typing import Any

from django.core.management.base import CommandParser

from audits import purging as audit_purging
from index.errors import UserError
from index.models import Assistant, Window
from index.text.phrases import count_of
from index.windows import purging
from scans.calls import erasing
from shortlist.backups import automatic
from shortlist.cli.terminal import ask, say, warn
from shortlist.database import erase_freed_pages
from shortlist.management.base import ShortlistCommand
from tracking.reputation import asking as reputation


def day(text: str) -> datetime.date:
    try:
        return datetime.date.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a date such as 2026-12-25") from None


class Command(ShortlistCommand):
    help = "Erase an assistant’s text, sources and raw replies for good. Hashes and figures stay."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("assistant", metavar="ASSISTANT", help="its slug, such as gemini")
        parser.add_argument("--before", type=day, metavar="DATE", help="only windows dated before this day")
        parser.add_argument("--yes", action="store_true", help="do not ask")

    def handle(self, *args: Any, **options: Any) -> None:
        known = {assistant.slug: assistant for assistant in Assistant.objects.all()}
        if not (assistant := known.get(options["assistant"].lower())):
            raise UserError(f"There is no assistant {options['assistant']!r}. There are: {', '.join(known)}.")
        before = options["before"]
        unfinished = Window.objects.unfinished().filter(panel__assistant=assistant)
        for window in unfinished.filter(date__lt=before) if before else unfinished:
            warn(f"{window} is unfinished and keeps its text. Purge again when it has ended.")
        for window in reputation.still_asking(assistant=assistant, before=before):
            warn(
                f"{window} still waits for answers to reputation questions. Purge again when they have come."
            )
        by_name = reputation.purgeable(assistant=assistant, before=before).count()
        answers = by_name + purging.purgeable(assistant=assistant, before=before).count()
        attempts = erasing.kept_replies(assistant=assistant, before=before).count()
        runs = audit_purging.purgeable(assistant=assistant, before=before).count()
        for audit in audit_purging.spared(assistant=assistant, before=before):
            warn(f"{audit} is unfinished and keeps its text. Purge again when it has ended.")
        transcripts = f", and {count_of(runs, 'transcript')} of audits" if runs else ""
        if not answers and not runs and not attempts:
            print(f"{assistant} has nothing to purge.")
            return
        if not options["yes"]:
            say(
                f"This erases the text, sources and raw replies of {count_of(answers, 'answer')} and"
                f" {count_of(attempts, 'other attempt')} of {assistant}{transcripts}. It cannot be undone."
                " One new backup then replaces all the automatic ones."
            )
            if (ask("Go ahead? [y/N]") or "").lower() not in ("y", "yes"):
                raise UserError("Not confirmed, so nothing was erased. Add --yes to skip the question.")
        answers = by_name + purging.purge(assistant=assistant, before=before)
        erase_freed_pages()
        erased = f"{count_of(answers, 'answer')} and {count_of(attempts, 'other attempt')}"
        print(f"Purged {erased} of {assistant}{transcripts}.")
        if not automatic.keep_up_or_alert():
            raise UserError("The automatic backups still hold the text, until a new one can be written.")
