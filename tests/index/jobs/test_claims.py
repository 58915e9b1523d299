"""Claims and leases, on a store: the simplest row of work."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import IntegrityError, OperationalError, connection
from django.utils import timezone

from index.jobs.leases import leased, through_outage
from tests.production.servers import wait_for
from verification.models import Store


@pytest.fixture
def row(transactional_db):
    return Store.objects.create(domain="fernly.example", due_at=timezone.now())


def test_of_many_who_read_a_row_one_claims_it(row):
    def claim(copy):
        try:
            return copy.claim()
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(claim, [Store.objects.get() for _ in range(8)])) == 1


def test_a_row_is_not_claimed_before_it_is_due(row):
    Store.objects.update(due_at=timezone.now() + timedelta(minutes=1))
    assert not row.claim()


def test_a_claim_that_ran_out_is_taken_over_and_its_holder_can_change_nothing(row):
    assert row.claim() and not Store.objects.get().claim()
    Store.objects.update(due_at=timezone.now())
    assert Store.objects.get().claim()
    assert not row.release(Store.State.DONE)
    assert Store.objects.in_flight().get().attempts == 2


def test_a_lease_is_renewed_while_the_work_lasts_and_no_longer(row, settings):
    settings.LEASE = 1.5
    row.claim()
    renewed = Store.objects.in_flight().filter(due_at__gt=row.due_at + timedelta(seconds=1))
    with leased(row):
        wait_for(renewed.exists, "the lease to be renewed")
    wait_for(lambda: Store.objects.due().exists(), "the lease to run out")


def test_an_outage_is_waited_out_but_a_mistake_is_not(transactional_db):
    errors = [IntegrityError(), OperationalError()]

    def fail():
        raise errors.pop()

    with pytest.raises(IntegrityError):
        through_outage(fail)
