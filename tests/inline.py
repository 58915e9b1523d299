"""Runs background work in the test's own thread, so that the test can be rolled back instead of flushed."""

import time
from types import SimpleNamespace

from jobs.work import drain


class InlineDispatcher:
    """Stands in for jobs.running.Threads."""

    def dispatch(self, work):
        for lane, room in work.wanted().items():
            if room > 0:
                drain(work, lane, stop=lambda: False)

    def close(self):
        pass


def run_work_inline(monkeypatch):
    monkeypatch.setattr("jobs.running.Threads", InlineDispatcher)
    quick = SimpleNamespace(sleep=lambda seconds: time.sleep(0.002), monotonic=time.monotonic)
    monkeypatch.setattr("jobs.running.time", quick)
    # The thread that renews leases has a connection of its own, which cannot see this test's rows.
    monkeypatch.setattr("jobs.models.Job.renew", lambda job: None)
