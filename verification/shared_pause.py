"""Keeps Shopify's pause in the database, where the workers on every machine see it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from django.db import Error, connection

from verification.models import ShopifyPause


class DatabasePause:
    """Without a database, as in `shortlist sitecheck`, each process keeps its own pause."""

    def __init__(self, origin: str) -> None:
        self._origin = origin

    def read(self) -> float:
        if _has_database():
            with _borrowed_connection():
                pause = ShopifyPause.objects.filter(origin=self._origin).first()
                return pause.until.timestamp() if pause else 0
        return 0

    def write(self, until: float) -> None:
        if _has_database():
            with _borrowed_connection():
                ShopifyPause.objects.bulk_create(
                    [ShopifyPause(origin=self._origin, until=datetime.fromtimestamp(until, UTC))],
                    update_conflicts=True,
                    unique_fields=["origin"],
                    update_fields=["until"],
                )


def _has_database() -> bool:
    """SQLite would make one on connecting."""
    return connection.vendor != "sqlite" or Path(connection.settings_dict["NAME"]).exists()


@contextmanager
def _borrowed_connection() -> Iterator[None]:
    """A thread that had no connection holds none while it waits for a page."""
    was_closed = connection.connection is None
    try:
        with suppress(Error):
            yield
    finally:
        if was_closed:
            connection.close()
