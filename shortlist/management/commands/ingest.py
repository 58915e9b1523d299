import sys
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from index.catalog.catalog_rules import find_industry
from index.errors import UserError
from index.files.answer_fields import list_names
from index.files.answers import AnswerFile
from index.imports.boilerplate import repeated_sentences
from index.models import Feed
from index.text.phrases import count_of
from scans.ingest import Ingested, ingest
from shortlist.cli.answer_files import (
    FORMATS,
    OPTION_OF_FIELD,
    add_answer_options,
    date_option,
    read_answer_file,
)
from shortlist.cli.terminal import ask, progress, table, warn
from shortlist.cli.watching import check_stores, read_feeds
from shortlist.management.base import ShortlistCommand
from stability import reports
from verification import stores


class Command(ShortlistCommand):
    help = "Publish recorded answers, one window for each industry and run. Nothing is asked or spent."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help=FORMATS)
        add_answer_options(parser)
        parser.add_argument("--assistant", default="", metavar="NAME", help="for rows that name no assistant")
        parser.add_argument("--date", type=date_option, metavar="DATE", help="for rows that have no date")
        parser.add_argument(
            "--add-questions", action="store_true", help="add the file’s new questions to their industry"
        )
        parser.add_argument(
            "--leave-out",
            action="append",
            default=[],
            metavar="SENTENCE",
            help="remove a sentence that most of an assistant’s answers repeat, such as a footer. Repeatable",
        )
        parser.add_argument(
            "--dry-run", action="store_true", help="show the fields and the windows, and write nothing"
        )
        parser.add_argument("--yes", action="store_true", help="do not ask about a repeated sentence")

    def handle(self, *args: Any, **options: Any) -> None:
        file = read_answer_file(options["file"], options)
        if options["dry_run"]:
            _print_fields(file, options)
        elif file.ignored:
            warn(f"{options['file']}: ignored {list_names(file.ignored)}.")
        _check_repeated_sentences(file, options)
        if not options["dry_run"]:
            # A brand whose store was never checked would be unranked in these windows for good.
            industries = filter(None, map(find_industry, {row.industry for row in file.rows}))
            check_stores(stores.track(stores.domains_of(industries)).filter(latest=None))
        with progress("Counting windows") as report:
            ingested = ingest(
                rows=file.rows,
                unused_dates=file.unused_dates,
                add_questions=options["add_questions"],
                leave_out=options["leave_out"],
                dry_run=options["dry_run"],
                progress=report,
            )
        if not options["dry_run"]:
            reports.compute_due()
            read_feeds(Feed.objects.all())
        for warning in ingested.warnings:
            warn(warning)
        _print_windows(ingested, dry_run=options["dry_run"])


def is_interactive() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty()


def _check_repeated_sentences(file: AnswerFile, options: dict[str, Any]) -> None:
    """Warn before anything is published, and let a person at a terminal stop."""
    found = repeated_sentences(file.rows, options["leave_out"])
    for repeated in found:
        warn(repeated.warning())
    if found and is_interactive() and not (options["yes"] or options["dry_run"]):
        answer = ask("A published window cannot be changed. Count these mentions anyway? [y/N]")
        if (answer or "").lower() not in ("y", "yes"):
            raise UserError("Nothing was published.")


def _print_fields(file: AnswerFile, options: dict[str, Any]) -> None:
    sources = {field: [list_names(names)] for field, names in file.used.items()}
    for field, option in OPTION_OF_FIELD.items():
        if options[option]:
            sources.setdefault(field, []).append(f"--{option}")
    print("Fields used:")
    print(table([(f"  {field}", ", or else ".join(names)) for field, names in sources.items()]))
    print(f"Fields ignored: {list_names(file.ignored) or 'none'}")


def _print_windows(ingested: Ingested, *, dry_run: bool) -> None:
    for window in ingested.published:
        counts = count_of(window.answer_count, "answer")
        if window.error_count:
            counts += f", {count_of(window.error_count, 'error')}"
        if dry_run:
            print(f"{window}  {counts}" + (f"  (run {window.run})" if window.run else ""))
        else:
            print(f"{settings.SITE_URL}{window.get_absolute_url()}  {counts}")
    if ingested.questions_added:
        print(f"{'Would add' if dry_run else 'Added'} {count_of(ingested.questions_added, 'question')}.")
    known = f" {ingested.already_there} had been published before." if ingested.already_there else ""
    print(
        f"{'Would publish' if dry_run else 'Published'} {count_of(len(ingested.published), 'window')}.{known}"
    )
    if dry_run:
        print("This was a dry run: nothing was written.")
