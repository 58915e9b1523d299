"""Progress, warnings and questions. They go to standard error, which leaves standard output to results."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from index.errors import UserError

QUIET_SECONDS = 5  # between lines of progress in a log


def say(text: str = "") -> None:
    print(text, file=sys.stderr, flush=True)


def warn(text: str) -> None:
    say(f"Warning: {text}")


def ask(question: str) -> str | None:
    """Ask a question and return the answer, or None if there is no input."""
    print(question, end=" ", file=sys.stderr, flush=True)
    line = sys.stdin.readline() if sys.stdin else ""
    if not line or not sys.stdin.isatty():
        say()
    return line.strip() if line else None


def confirm_spending(*, yes: bool) -> None:
    if not yes and (ask("Go ahead? [y/N]") or "").lower() not in ("y", "yes"):
        raise UserError("Not confirmed, so nothing was spent. Add --yes to go ahead without being asked.")


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function that takes (done, total). It draws a bar in a terminal and prints lines elsewhere."""
    if sys.stderr.isatty():
        from rich import progress as bars
        from rich.console import Console

        columns = (bars.TextColumn(label, markup=False), bars.BarColumn(), bars.MofNCompleteColumn())
        with bars.Progress(*columns, bars.TimeElapsedColumn(), console=Console(stderr=True)) as bar:
            task = bar.add_task("", total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return

    shown, shown_at = -1, -float("inf")

    def report(done: int, total: int) -> None:
        nonlocal shown, shown_at
        if done != shown and (done == total or time.monotonic() - shown_at >= QUIET_SECONDS):
            shown, shown_at = done, time.monotonic()
            say(f"{label}: {done} of {total}")

    yield report


def table(rows: Sequence[Sequence[object]], *, right: Sequence[int] = ()) -> str:
    """Format rows as aligned columns. Columns whose indexes are in `right` are right-aligned."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell.rjust(width) if number in right else cell.ljust(width)
            for number, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in cells
    )
