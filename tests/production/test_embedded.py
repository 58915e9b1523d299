"""Faults that need no server: `scan` and `up` on SQLite."""

import random

import pytest

from simulator.server import Simulator
from tests.factories import free_port
from tests.production.conftest import ASKS, COFFEE
from tests.production.installation import Installation, Scan


@pytest.fixture
def site(tmp_path, undisturbed):
    with Simulator(latency=0.3) as simulator, Installation(tmp_path, simulator) as site:
        site.run("load", COFFEE)
        site.query("UPDATE index_assistant SET concurrency = 3")
        yield site


@pytest.mark.slow
def test_a_scan_killed_at_random_points_is_resumed_and_pays_again_only_for_calls_in_flight(site, undisturbed):
    scan, lost, luck = Scan(site), 0, random.Random(4)
    for point in (luck.randrange(10, 30), luck.randrange(45, 65)):
        process = site.start("scan", "coffee", "--yes", SHORTLIST_LEASE="5")
        scan.wait_for_calls(point)
        process.kill()
        process.wait()
        scan.remember()
        assert scan.statuses() == ["running"]
        lost = scan.in_flight()
    assert 0 < lost <= 2 * 9
    site.run("scan", "coffee", "--yes")
    scan.ends_like(undisturbed, extra_calls=lost)


@pytest.mark.slow
def test_on_sigterm_scan_and_up_store_the_calls_in_flight(site, undisturbed):
    scan = Scan(site)
    site.simulator.latency = 2
    for command in (("scan", "coffee", "--yes"), ("up", "--port", free_port())):
        process = site.start(*command)
        scan.wait_for_calls(len(site.simulator.calls) + 10)
        process.terminate()
        process.wait(60)
        assert "Traceback" not in process.output()
        assert len(scan.answers()) == len(site.simulator.calls) < ASKS
    site.simulator.latency = 0
    site.run("scan", "coffee", "--yes")
    scan.ends_like(undisturbed)
