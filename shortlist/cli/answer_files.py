"""The options with which `ingest` and `mentions` read an answers file."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from index.errors import UserError
from index.files.answer_fields import ANSWERS, FIELDS
from index.files.answers import REQUIRED, AnswerFile, read_answers
from index.files.dates import DateColumn
from index.files.values import key
from scans import saved_replies
from shortlist.cli.terminal import warn

FORMATS = "JSON Lines, JSON, CSV or XLSX"
OPTION_OF_FIELD = {"industry": "industry", "assistant": "assistant", "asked_at": "date"}


def add_answer_options(parser: ArgumentParser) -> None:
    parser.add_argument("--industry", default="", metavar="NAME", help="for rows that name no industry")
    parser.add_argument(
        "--column",
        action="append",
        default=[],
        type=_column,
        metavar="FIELD=NAME",
        help=f"the file’s name for a field ({', '.join(FIELDS)}), with dots for nested keys. Repeatable."
        " With no NAME, the field is not read",
    )


def date_option(text: str) -> str:
    try:
        return DateColumn(()).read(text).isoformat()
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def read_answer_file(
    path: Path, options: Mapping[str, Any], *, required: Collection[str] = REQUIRED
) -> AnswerFile:
    """Read the file as the options say, and print its warnings."""
    columns: dict[str, str] = {}
    for field, name in options["column"]:
        if columns.setdefault(field, name) != name:
            raise UserError(f"--column gives two names for {field}. Keep one.")
    defaults = {field: options[option] for field, option in OPTION_OF_FIELD.items() if options.get(option)}
    file = read_answers(
        path, required=required, columns=columns, defaults=defaults, expand=saved_replies.answers_in
    )
    for warning in file.warnings:
        warn(warning)
    for field in defaults:
        if field in file.used:
            warn(
                f"--{OPTION_OF_FIELD[field]} applies only to rows that have no {field} of their own."
                f" To use it for every row, add --column {field}="
            )
    return file


def _column(text: str) -> tuple[str, str]:
    field, equals, name = text.partition("=")
    if not equals or key(field) not in ANSWERS.spellings:
        raise ArgumentTypeError(f"write FIELD=NAME, where FIELD is one of {', '.join(FIELDS)}")
    return ANSWERS.spellings[key(field)], name.strip()
