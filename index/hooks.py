"""Events of the index that higher apps act on. shortlist.wiring gives each one its handlers."""

import datetime
from collections.abc import Callable, Iterable, Sequence
from typing import Generic, ParamSpec

from index.catalog.changelog import BrandChange
from index.models import Assistant, Window

P = ParamSpec("P")


class Hook(Generic[P]):
    """A list of functions that take the same arguments as `signature`."""

    def __init__(self, signature: Callable[P, None]) -> None:
        self.handlers: list[Callable[P, None]] = []

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> None:
        """Call each handler in turn, inside the caller's transaction if it has one."""
        for handler in self.handlers:
            handler(*args, **kwargs)


@Hook
def schedule_ticked() -> None:
    """The schedule is about to look for scans that are due."""


@Hook
def window_published(*, window: Window) -> None:
    """The window has its figures and is now public."""


@Hook
def all_published(*, windows: Sequence[Window]) -> None:
    """The transaction has published its last window. Rows that industries share are locked only now, and once."""


@Hook
def window_withdrawn(*, window: Window) -> None:
    """The published window is no longer in use."""


@Hook
def window_held(*, window: Window) -> None:
    """The window has too few answers to be published."""


@Hook
def window_abandoned(*, window: Window) -> None:
    """The window will never be published."""


@Hook
def catalog_changed(*, changes: list[BrandChange]) -> None:
    """The catalog was edited. `changes` leaves out deleted brands, and changes to industries."""


@Hook
def text_purged(*, assistant: Assistant, before: datetime.date | None) -> None:
    """The assistant's text from before this date, or all of it, is about to be erased."""


@Hook
def alert_staff(*, key: str, subject: str, body: str) -> None:
    """Staff should be told, once for each key."""


@Hook
def write_to(*, address: str, key: str, subject: str, body: str) -> None:
    """One person should get an email, once for each key."""


standing_verdicts: Callable[[Iterable[str]], dict[str, str]]  # the store check's verdicts, by domain
first_free_sequence: Callable[[datetime.date], int]  # above any id of that day that a restore has lost
