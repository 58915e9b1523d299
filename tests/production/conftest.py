import os

import pytest

from simulator import world
from simulator.server import Simulator
from tests.production.installation import Installation, Scan
from tests.release.released import release  # noqa: F401

COFFEE, MATTRESSES, *_ = world.catalog_files()
ASKS = 90


def pytest_runtest_setup(item):
    if item.get_closest_marker("servers") and os.environ.get("SHORTLIST_TEST_SERVERS") != "1":
        pytest.skip("starts its own PostgreSQL and Redis: set SHORTLIST_TEST_SERVERS=1")


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The figures of a scan of coffee to which nothing happened, embedded on SQLite."""
    with Simulator() as simulator, Installation(tmp_path_factory.mktemp("calm"), simulator) as site:
        site.run("load", COFFEE)
        scan = Scan(site)
        site.run("scan", "coffee", "--yes")
        ranking, counts, _ = figures = scan.figures()
        assert len(ranking) > 10 and counts == [(ASKS, 0, 0)] and len(simulator.calls) == ASKS
        return figures
