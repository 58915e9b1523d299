"""Tells whether the database holds all that a backup does, so that no backup is replaced by a worse one."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from django.contrib.admin.models import LogEntry
from pydantic import BaseModel, ValidationError

from index.models import Window
from shortlist.backups.format import DamagedError, Reader

Note = TypeVar("Note", bound=BaseModel)


@dataclass
class History:
    """The times of the events whose rows are never deleted. A database that lacks one is older, or another site's."""

    published: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)  # entries in the admin's log
    origin: str = ""  # the first of those, which tells one installation from another

    def covers(self, other: "History") -> bool:
        return self.published >= other.published and self.changes >= other.changes


def of_database() -> History:
    """It reads only columns that every release has, since the database may not be upgraded yet."""
    published = Window.objects.exclude(published_at=None).values_list("published_at", flat=True)
    changes = LogEntry.objects.values_list("action_time", flat=True)
    return History(set(map(str, published)), set(map(str, changes)), origin())


def origin() -> str:
    return str(LogEntry.objects.order_by("id").values_list("action_time", flat=True).first() or "")


def write_note(folder: Path, name: str, note: BaseModel) -> None:
    """Keep something beside the backups, so that it outlives the database."""
    path = _note_file(folder, name)
    path.with_suffix(".draft").write_text(note.model_dump_json(), "utf-8")
    path.with_suffix(".draft").replace(path)


def read_note(folder: Path, name: str, shape: type[Note]) -> Note | None:
    with suppress(OSError, ValidationError):
        return shape.model_validate_json(_note_file(folder, name).read_bytes())
    return None


def _note_file(folder: Path, name: str) -> Path:
    """Each installation has its own, so that one started in a lost database's place does not overwrite it."""
    return folder / f".{name}-{''.join(filter(str.isdigit, origin()))}.json"


def of_backup(path: Path) -> History:
    """The history in a backup, or in as much of a damaged one as can be read."""
    history = History()
    with path.open("rb") as file, suppress(DamagedError):
        for table, rows in Reader(file).tables():
            for row in rows:
                if table.table == "index_window" and (at := row[table.columns.index("published_at")]):
                    history.published.add(at)
                elif table.table == "django_admin_log":
                    at = row[table.columns.index("action_time")]
                    history.changes.add(at)
                    history.origin = history.origin or at
    return history
