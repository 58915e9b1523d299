import sys
from collections import defaultdict
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from index.errors import UserError
from index.files.json_records import check_value_count
from index.files.source import MEGABYTE
from index.method import verify
from index.method.matching import MATCHER_VERSION
from index.text.phrases import count_of
from shortlist.management.base import ShortlistCommand

MAX_BUNDLE_BYTES = 64 * MEGABYTE
MAX_BUNDLE_VALUES = 1_000_000


class Command(ShortlistCommand):
    help = "Recompute a window from its bundle, and name whatever differs. Needs no database."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("bundle", metavar="BUNDLE", help="a .bundle.json file, or - for standard input")

    def handle(self, *args: Any, **options: Any) -> None:
        name = options["bundle"]
        label = "The input" if name == "-" else name
        content = _read(name, label)
        try:
            report = verify.verify(content)
        except UserError as error:
            raise UserError(f"{label} {error}") from None
        bundle = report.bundle
        window = f"{bundle.industry}/{bundle.window}{' (simulated)' if bundle.simulated else ''}"
        for line in (*report.differences, *_limits(report)):
            print(line)
        if report.differences:
            raise UserError(f"{window} does not verify: {count_of(len(report.differences), 'difference')}.")
        answers = len(bundle.answer_records)
        matched = answers - len(report.withheld) if report.matcher_known else 0
        print(
            f"Verified {window}: every figure follows from its {count_of(len(bundle.mentions), 'mention')},"
            f" and {matched} of {count_of(answers, 'answer')} were matched again."
        )
        print(f"SHA-256 {bundle.sha256}")


def _read(name: str, label: str) -> bytes:
    """Read the bundle from a file or standard input, and stop at the limits."""
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as file:
            content = file.read(MAX_BUNDLE_BYTES + 1)
    except OSError as error:
        raise UserError(f"Cannot read {name}: {error.strerror}.") from None
    if len(content) > MAX_BUNDLE_BYTES:
        raise UserError(
            f"{label} is larger than the limit of {MAX_BUNDLE_BYTES // MEGABYTE} MB for a bundle."
        )
    check_value_count(content, label, limit=MAX_BUNDLE_VALUES)
    return content


def _limits(report: verify.Verification) -> list[str]:
    lines = []
    if not report.matcher_known:
        age = "a newer" if report.bundle.matcher > MATCHER_VERSION else "an unknown"
        lines.append(
            f"Not matched again: any answer. The bundle comes from {age} matcher (version"
            f" {report.bundle.matcher}; this is {MATCHER_VERSION}), so its stored mentions were used."
        )
    if report.bundle.history and (earlier := len(report.bundle.history.windows)):
        lines.append(
            f"Changes and trends use the stored mentions of {count_of(earlier, 'earlier window')}."
            " Their text is in their own bundles."
        )
    numbers = defaultdict(list)
    for number, assistant in report.withheld:
        numbers[assistant].append(number)
    lines += [
        f"Not matched again: {count_of(len(own), 'answer')} of {assistant}, whose text is withheld or purged"
        f" (question{'s' * (len(own) > 1)} {_spans(own)}). The stored mentions were used."
        for assistant, own in numbers.items()
    ]
    return lines


def _spans(numbers: list[int]) -> str:
    spans: list[list[int]] = []
    for number in sorted(numbers):
        if spans and spans[-1][-1] == number - 1:
            spans[-1][1:] = [number]
        else:
            spans.append([number])
    return ", ".join("–".join(map(str, span)) for span in spans)
