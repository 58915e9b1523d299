"""Tells whether the database holds all that a backup does, so that no backup is replaced by a worse one."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from django.contrib.admin.models import LogEntry
from pydantic import BaseModel, ValidationError

from index.integrity.history import BLANKED
from index.models import Window
from shortlist.backups.format import DamagedError, Reader

Note = TypeVar("Note", bound=BaseModel)


@dataclass
class History:
    """The times of the events whose rows are never deleted. A database that lacks one is older, or another site's."""

    published: dict[str, str] = field(default_factory=dict)  # each with its industry's id
    deleted: set[str] = field(
        default_factory=set
    )  # the ids of clients, whose windows were deleted on purpose
    changes: set[str] = field(default_factory=set)  # entries in the admin's log
    origin: str = ""  # the first of those, which tells one installation from another

    def covers(self, other: "History") -> bool:
        return not self.lacks(other) and self.changes >= other.changes

    def lacks(self, other: "History") -> int:
        """How many of the other's published windows are missing here."""
        return sum(at not in self.published and pk not in self.deleted for at, pk in other.published.items())


def of_database() -> History:
    """It reads only columns that every release has, since the database may not be upgraded yet."""
    published = Window.objects.exclude(published_at=None).values_list("published_at", "industry")
    changes = LogEntry.objects.values_list("action_time", flat=True)
    deleted = LogEntry.objects.filter(object_repr=BLANKED).values_list("object_id", flat=True)
    windows = {str(at): str(industry) for at, industry in published}
    return History(windows, set(filter(None, deleted)), set(map(str, changes)), origin())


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
                    history.published[at] = str(row[table.columns.index("industry_id")])
                elif table.table == "django_admin_log":
                    at = row[table.columns.index("action_time")]
                    history.changes.add(at)
                    history.origin = history.origin or at
                    if row[table.columns.index("object_repr")] == BLANKED:
                        history.deleted.add(str(row[table.columns.index("object_id")]))
    return history
