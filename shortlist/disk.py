"""The room left on the disks that this machine writes to."""

import shutil
from pathlib import Path

from django.conf import settings
from django.db import connection

MEGABYTE = 2**20
FULL_BELOW = 20 * MEGABYTE  # a scan's answers might not fit
RESERVE = 200 * MEGABYTE  # what automatic backups leave free for the database


def full_folder() -> Path | None:
    """The folder of the SQLite file or of the backups, if its disk is full."""
    folders = [settings.HOME / "backups"]
    if connection.vendor == "sqlite":
        folders.insert(0, Path(connection.settings_dict["NAME"]).parent)
    return next(
        (folder for folder in folders if folder.is_dir() and shutil.disk_usage(folder).free < FULL_BELOW),
        None,
    )
