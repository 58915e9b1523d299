"""The rules of the shared claim loop, on a store: the simplest row of work."""

from datetime import timedelta

import pytest
from django.utils import timezone

from index.jobs.claiming import JobWork
from verification.models import Store

pytestmark = pytest.mark.django_db


class Visits(JobWork):
    kind, at_once = "visits", 2

    def __init__(self, visit=lambda store: None):
        super().__init__(Store.objects.all())
        self.visit = visit

    def attempt_limit(self, job):
        return 3

    def perform(self, job):
        self.visit(job)

    def record(self, job, result):
        job.release(Store.State.DONE)

    def give_up(self, job, error):
        job.release(Store.State.FAILED)


def add(name, minutes=0, **fields):
    return Store.objects.create(domain=name, due_at=timezone.now() + timedelta(minutes=minutes), **fields)


def states():
    return dict(Store.objects.values_list("domain", "state"))


def test_no_row_is_claimed_while_the_limit_is_in_flight():
    add("a", 1, state="running"), add("b"), add("c")
    assert Visits().wanted() == {"all": 1}
    add("d", 1, state="running")
    assert Visits().wanted() == {"all": 0} and not Visits().step("all")


def test_a_row_that_raises_is_given_up_and_the_next_is_done():
    add("a", -1), add("b")
    work = Visits(lambda store: 1 / (store.domain != "a"))
    assert [work.step("all") for _ in range(3)] == [True, True, False]
    assert states() == {"a": "failed", "b": "done"}


def test_a_row_whose_workers_died_is_claimed_again_only_up_to_its_limit():
    add("a", state="running", attempts=2), add("b", state="running", attempts=3)
    visited = []
    while Visits(visited.append).step("all"):
        pass
    assert (states(), len(visited)) == ({"a": "done", "b": "failed"}, 1)


def test_a_worker_that_lost_its_claim_changes_nothing():
    add("a")
    Visits(lambda store: Store.objects.update(attempts=2)).step("all")
    assert states() == {"a": "running"}
