"""Builds a unified diff of an agent's change, and splits it by file for display."""

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

_HUNK = re.compile(r"@@ \S+ \+(\d+)")
_KINDS = {"+": "added", "-": "removed", " ": "kept"}


@dataclass(frozen=True)
class Line:
    kind: str  # one of _KINDS, or "gap"
    number: int | None  # in the file as written
    text: str


@dataclass(frozen=True)
class File:
    path: str
    is_new: bool
    lines: list[Line] = field(default_factory=list)


def diff(starter: Mapping[str, str], written: Mapping[str, str]) -> list[str]:
    return [
        line
        for path, text in sorted(written.items())
        for line in difflib.unified_diff(
            _lines(starter.get(path, "")),
            _lines(text),
            f"a/{path}" if path in starter else "/dev/null",
            f"b/{path}",
            lineterm="",
        )
    ]


def _lines(text: str) -> list[str]:
    """Split on newlines only, to match the evidence's line numbers.

    splitlines() also splits on form feeds.
    """
    return re.split(r"\r?\n", text.removesuffix("\n").removesuffix("\r")) if text else []


def by_file(lines: Sequence[str]) -> list[File]:
    # A line of code can look like a file header, but only a real header is followed by a hunk.
    headers = {at - 2 for at, line in enumerate(lines) if _HUNK.match(line) and lines[at - 1][0] == "+"}
    files: list[File] = []
    number = 0
    for at, line in enumerate(lines):
        if at in headers:
            files.append(File(lines[at + 1].removeprefix("+++ b/"), is_new=line == "--- /dev/null"))
        elif hunk := _HUNK.match(line):
            number = int(hunk[1])
            if files[-1].lines:
                files[-1].lines.append(Line("gap", None, "…"))
        elif at - 1 not in headers:
            in_new_file = line[0] != "-"
            files[-1].lines.append(Line(_KINDS[line[0]], number if in_new_file else None, line[1:]))
            number += in_new_file
    return files
