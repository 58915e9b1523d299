"""A row of work, and the claim that lets one worker at a time do it."""

from datetime import datetime, timedelta
from typing import Any, Self, TypeVar

from django.conf import settings
from django.db import models
from django.utils import timezone

J = TypeVar("J", bound="Job")


class JobQuerySet(models.QuerySet[J]):
    def due(self) -> Self:
        """Waiting rows whose time has come, and running ones whose lease has run out."""
        return self.filter(due_at__lte=timezone.now())

    def in_flight(self) -> Self:
        return self.filter(state=Job.State.RUNNING, due_at__gt=timezone.now())

    def unended(self) -> Self:
        return self.filter(state__in=[Job.State.WAITING, Job.State.RUNNING])


def lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.LEASE)


class Job(models.Model):
    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    # Never reset, so that it also tells one claim from the next.
    attempts = models.PositiveIntegerField(default=0)
    # While the row runs, the end of its lease. Null when nothing is to be done.
    due_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        abstract = True

    def _as_read(self) -> "models.QuerySet[Self]":
        return type(self)._base_manager.filter(pk=self.pk, state=self.state, attempts=self.attempts)

    def claim(self) -> bool:
        """Take the row, unless it is not due or someone took it since it was read."""
        until = lease_end()
        due = self._as_read().filter(due_at__lte=timezone.now())
        if not due.update(state=Job.State.RUNNING, attempts=self.attempts + 1, due_at=until):
            return False
        self.state, self.attempts, self.due_at = Job.State.RUNNING, self.attempts + 1, until
        return True

    def release(self, state: str, due_at: datetime | None = None, **fields: Any) -> bool:
        """Set the row's state and other fields, unless someone took it since it was read or claimed."""
        return bool(self._as_read().update(state=state, due_at=due_at, **fields))

    def renew(self) -> None:
        until = lease_end()
        self.release(Job.State.RUNNING, until)
        self.due_at = until
