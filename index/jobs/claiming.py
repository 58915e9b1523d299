"""The claim loop that all background work shares: claim a due row, do it under a lease, store the result."""

import logging
from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from index.jobs.database import writing
from index.jobs.leases import is_outage, leased, through_outage
from index.jobs.models import Job, JobQuerySet

log = logging.getLogger(__name__)
J = TypeVar("J", bound=Job)
R = TypeVar("R")


class JobWork(ABC, Generic[J, R]):
    """Work on the rows of one Job model. The same rules hold for every kind:

    - No row is claimed while `at_once` rows of the model are in flight, in any process.
    - If a worker dies, its lease runs out and the row is claimed again, up to `attempt_limit`.
    - If the work raises an exception, the row is given up, so that it cannot hold up the others.
    - If the database is down, the result is kept until it can be stored.
    - A worker that has lost its claim finds out from `Job.release`, which then changes nothing.
    """

    kind: str
    at_once = 1

    def __init__(self, jobs: JobQuerySet[J]) -> None:
        self.jobs = jobs

    @abstractmethod
    def perform(self, job: J) -> R:
        """Do the slow part, outside any transaction."""

    @abstractmethod
    def record(self, job: J, result: R) -> None:
        """Store the result and release the row, in one transaction. It must be safe to repeat."""

    @abstractmethod
    def give_up(self, job: J, error: Exception | None) -> None:
        """Release a row that cannot be done. `error` is None if it ran out of attempts."""

    def attempt_limit(self, job: J) -> int | None:
        """None suits a row that is reused, since `attempts` then counts all of its past runs too."""
        return None

    def begin(self, job: J) -> None:
        """Write whatever must be committed together with the claim. An exception undoes the claim."""
        return

    def room(self) -> int:
        in_flight = JobQuerySet[J](self.jobs.model).in_flight()
        return self.at_once - in_flight.count()

    def wanted(self) -> dict[str, int]:
        due = self.jobs.due().count()
        return {"all": min(due, self.room()) if due else 0}

    def lock_next(self, lane: str) -> J | None:
        """Lock the row that has been due the longest, if there is room to run it."""
        due = self.jobs.due().order_by("due_at", "pk")
        job = due.select_for_update(skip_locked=True, no_key=True, of=["self"]).first()
        return job if job and self.room() > 0 else None

    def step(self, lane: str) -> bool:
        with writing():
            job = self.lock_next(lane)
            if job is None:
                return False
            limit = self.attempt_limit(job)
            if limit is not None and job.attempts >= limit:
                self.give_up(job, None)
                return True
            if not job.claim():
                return True  # another worker was first, and there may be more rows
            self.begin(job)
        with leased(job):
            self._run(job)
        self.after(job)
        return True

    def after(self, job: J) -> None:
        """Called once the row is released and its lease is no longer renewed."""
        return

    def _run(self, job: J) -> None:
        try:
            result = self.perform(job)
            through_outage(lambda: self.record(job, result))
        except Exception as error:
            if is_outage(error):
                raise
            log.exception("work=%s row=%s failed", self.kind, job.pk)
            cause = error
            through_outage(lambda: self.give_up(job, cause))
