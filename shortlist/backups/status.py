"""What the admin's first page and `doctor` say about the backups."""

from dataclasses import dataclass

from django.template.defaultfilters import filesizeformat

from index.text.phrases import long_date
from shortlist.backups import automatic


@dataclass(frozen=True)
class BackupStatus:
    text: str
    is_late: bool


def backup_status() -> BackupStatus:
    last = automatic.latest()
    if last is None:
        text = (
            f"There is no backup in {automatic.folder()} yet. The schedule makes one daily once there is data."
            " Keep a copy on another machine."
        )
        return BackupStatus(text, is_late=False)
    is_late = automatic.is_behind(last, by=2 * automatic.DAY)
    text = (
        f"The last backup is from {long_date(last.at)}, at {last.at:%H:%M} UTC ({filesizeformat(last.size)})."
        f"{' It lacks later changes.' if is_late else ''} Copy {automatic.folder()} and your .env file to another"
        " machine, since they would be lost with this one."
    )
    return BackupStatus(text, is_late)
