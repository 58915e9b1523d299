"""Keeps backups in SHORTLIST_HOME without being asked: before each migration, and daily when something changed."""

import hashlib
import logging
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.db import connection
from django.db.models import Max
from django.utils import timezone
from filelock import FileLock

from index.errors import UserError
from index.models import Assistant
from index.models.generation import tokens
from scans.alerts import alert
from scans.models import Month
from shortlist import disk, environment
from shortlist.backups import history, recovery, retractions, saving, tables
from shortlist.backups.format import Header, Reader
from shortlist.models import Erasure
from tracking import mailing

log = logging.getLogger(__name__)
DAILY, BEFORE_UPGRADE = "daily", "before-upgrade"
DAY = timedelta(days=1)
RECENT, WEEKS, UPGRADES = 7, 4, 2  # how many of each are kept
LOOK_EVERY = 10  # seconds
IDLE_LOOK_EVERY = 300  # seconds between looks at the folder while the database stays the same
RETRY_AFTER = 3600  # seconds


@dataclass(frozen=True)
class Backup:
    path: Path
    header: Header
    size: int

    @property
    def at(self) -> datetime:
        return self.header.created_at


def folder() -> Path:
    return settings.HOME / "backups"


def kept() -> list[Backup]:
    """The automatic backups, newest first. Other files in their folder are left alone."""
    found = []
    for reason in (DAILY, BEFORE_UPGRADE):
        for path in folder().glob(f"????-??-??T*Z-{reason}.backup"):
            with suppress(OSError, UserError), path.open("rb") as file:
                found.append(Backup(path, Reader(file).header, path.stat().st_size))
    return sorted(found, key=lambda backup: backup.at, reverse=True)


def latest(backups: list[Backup] | None = None) -> Backup | None:
    """This site's last backup. One from the future was made under a wrong clock, and does not count."""
    origin, now = history.origin(), timezone.now()
    backups = kept() if backups is None else backups
    return next((backup for backup in backups if backup.header.origin == origin and backup.at <= now), None)


def is_behind(last: Backup | None, *, by: timedelta = DAY) -> bool:
    """Whether there are changes that the last backup lacks, and it is at least this old."""
    if last is None:
        return tables.has_data()
    return timezone.now() - last.at >= by and last.header.state != _state()


def back_up_before_upgrade() -> None:
    if tables.has_data():
        try:
            with _own_folder():
                _take(BEFORE_UPGRADE)
        except UserError as error:
            raise UserError(
                f"The database was not upgraded, because it could not be backed up first. {error}"
            ) from None


def note_erasure(*, assistant: Assistant, before: date | None) -> None:
    """Runs in a purge's transaction. The next `keep_up` replaces every backup from before it."""
    Erasure.objects.create(assistant=assistant.slug, before=before)


def record_retractions() -> None:
    """Note at once what a restore must repeat. If that fails, the next `keep_up` does it, or alerts staff."""
    with suppress(UserError), _own_folder():
        retractions.record(folder())


def keep_up() -> None:
    """Take a backup if one is due, and delete those that still hold something that was erased."""
    if not tables.has_data():
        return
    with _own_folder():
        recovery.record_spending()
        retractions.record(folder())
        erased = _last_erasure()
        origin, backups = history.origin(), kept()
        tainted = [old for old in backups if old.header.origin == origin and old.header.erasure < erased]
        if tainted or is_behind(latest(backups)):
            _take(DAILY, state=_state())
        for backup in tainted:
            backup.path.unlink(missing_ok=True)


def keep_up_or_alert() -> bool:
    """Returns whether the backups are up to date. A failure is reported to staff, and stops nothing else."""
    try:
        keep_up()
    except UserError as error:
        log.error("the automatic backup failed: %s", error)
        alert(
            key=f"backup failed {timezone.now():%G-W%V}",
            subject="The automatic backup failed",
            body=f"{error}\n\nIt is tried again every hour.",
        )
        return False
    return True


class Watch:
    """Leaves the folder alone for a few minutes at a time, unless something was spent, erased, mailed or changed."""

    def __init__(self) -> None:
        self._seen: object = None

    def look(self) -> bool:
        """Returns whether the backups are up to date."""
        period = timezone.now().timestamp() // IDLE_LOOK_EVERY
        spending = list(Month.objects.order_by("-pk").values_list()[:1])
        seen = (period, spending, Erasure.objects.aggregate(Max("id")), tokens(), mailing.progress())
        if seen != self._seen and keep_up_or_alert():
            self._seen = seen
        return seen == self._seen


def keep_up_in_background() -> None:
    """It has its own thread, so that a long backup never holds up the schedule."""

    def keep() -> None:
        watch = Watch()
        while True:
            time.sleep(LOOK_EVERY)
            has_failed = False
            try:
                has_failed = not watch.look()
            except Exception as error:  # such as a database that is down
                log.error("the automatic backup will be tried again: %s", error)
            finally:
                connection.close()
            if has_failed:
                time.sleep(RETRY_AFTER)

    threading.Thread(target=keep, daemon=True).start()


@contextmanager
def _own_folder() -> Iterator[None]:
    environment.make_home(settings.HOME)
    try:
        folder().mkdir(mode=0o700, exist_ok=True)
        with FileLock(folder() / ".lock", mode=0o600):
            yield
    except OSError as error:
        raise UserError(f"Cannot write to {folder()}: {error.strerror}.") from None


def _last_erasure() -> int:
    """A number that grows with each erasure, even after a restore has taken the ids back."""
    if Erasure._meta.db_table not in connection.introspection.table_names():  # not upgraded yet
        return 0
    found = Erasure.objects.aggregate(at=Max("at"), id=Max("id"))
    return int(found["at"].timestamp() * 1000) + int(found["id"]) if found["at"] else 0


def _state() -> str:
    """A mark that changes with any new row, and with any edit that staff make or a page could show."""
    models = [model for model in apps.get_models() if model._meta.db_table not in tables.NOT_BACKED_UP]
    last_ids = [tables.last_id(model) for model in models if model._meta.app_label != "axes"]
    return hashlib.sha256(repr([last_ids, tokens()]).encode()).hexdigest()


def _take(reason: str, *, state: str = "") -> None:
    _make_room()
    path = folder() / f"{timezone.now():%Y-%m-%dT%H%M%S.%f}Z-{reason}.backup"
    saving.back_up_to(path, state=state, erasure=_last_erasure(), leave_free=disk.RESERVE)
    for backup in _replaceable(_surplus(kept())):
        backup.path.unlink()


def _make_room() -> None:
    """On a disk that is filling up, keep fewer backups. The newest stays until another is whole."""
    backups = kept()
    if not backups:
        return
    needed = disk.RESERVE + 2 * backups[0].size
    if shutil.disk_usage(folder()).free < needed:
        for backup in reversed(_replaceable(backups[1:])):
            if shutil.disk_usage(folder()).free < needed:
                backup.path.unlink()


def _surplus(backups: list[Backup]) -> list[Backup]:
    """All but the recent ones, the last of each of the weeks before those, and those of the last upgrades."""
    upgrades = [backup for backup in backups if backup.path.stem.endswith(BEFORE_UPGRADE)]
    daily = [backup for backup in backups if backup not in upgrades]
    by_week: dict[str, Backup] = {}
    for backup in daily[RECENT:]:
        by_week.setdefault(f"{backup.at:%G-%V}", backup)
    wanted = [*upgrades[:UPGRADES], *daily[:RECENT], *list(by_week.values())[:WEEKS]]
    return [backup for backup in backups if backup not in wanted]


def _replaceable(backups: list[Backup]) -> list[Backup]:
    """Leave out the newest backup of any history that the database lacks, as it may after a restore."""
    held = [history.of_database()]
    replaceable = []
    for backup in backups:
        own = history.of_backup(backup.path)
        if any(other.covers(own) for other in held):
            replaceable.append(backup)
        else:
            held.append(own)
    return replaceable
