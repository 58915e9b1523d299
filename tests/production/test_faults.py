"""Two workers and two beats on real servers. Lease, backoff and attempts keep their defaults."""

import json
import random
import threading
import time
import uuid
from contextlib import closing, contextmanager
from itertools import pairwise

import pytest

from simulator import world
from simulator.server import Simulator
from tests.production.conftest import ASKS, COFFEE, MATTRESSES
from tests.production.installation import Installation, Scan, succeeds
from tests.production.servers import Postgres, Redis, wait_for

pytestmark = pytest.mark.servers
RECOVERY = 30  # seconds from a fault's end
CONCURRENCY = 3
WORKER = ("--threads", 7, "--connections", 3)  # too few threads to fill three assistants alone
LAST_QUESTION = list(world.industries()[0].questions)[-1]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, undisturbed):
    with Postgres() as postgres, Redis("--save", "") as redis, Simulator(latency=0.3) as simulator:
        settings = {"DATABASE_URL": postgres.url(), "REDIS_URL": redis.url(), "SHORTLIST_CALL_TIMEOUT": "6"}
        with Installation(tmp_path_factory.mktemp("cluster"), simulator, **settings) as site:
            site.postgres, site.redis = postgres, redis
            site.run("load", COFFEE, MATTRESSES)
            site.beats = [site.start("beat"), site.start("beat")]
            site.workers = site.start_workers(2, *WORKER)
            yield site


@pytest.fixture
def site(cluster):
    cluster.query(f"UPDATE index_assistant SET concurrency = {CONCURRENCY}, rate = NULL")
    yield cluster
    for process in (*cluster.workers, *cluster.beats):
        assert process.poll() is None, process.output()
    assert "deadlock" not in cluster.postgres.log.read_text()


def unattended(site, *, calls=20):
    """A scan under way whose operator has gone, so that it depends on beat and the workers alone."""
    scan = Scan(site)
    # The retry falls due after the running tasks have ended, so it takes a new message.
    site.simulator.fail("500", question=LAST_QUESTION, provider="openai", times=1)
    operator = site.start("scan", "coffee", "--yes")
    scan.wait_for_calls(1)
    operator.kill()
    scan.wait_for_calls(calls)
    scan.remember()
    return scan


@contextmanager
def holding(site, lock):
    with closing(site.connect()) as connection, connection.transaction():
        connection.execute(lock)
        yield


def waiting(site, condition):
    return site.value(f"SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND {condition}")


def wait_for_a_tick(site):
    latest = "SELECT max(at) FROM scans_pulse WHERE role = 'schedule'"
    before = site.value(latest)
    wait_for(lambda: site.value(latest) > before, "a tick")


def test_two_workers_share_a_scan_within_each_assistants_concurrency(site, undisturbed):
    scan = Scan(site)
    site.simulator.latency = 0.8
    site.run("scan", "coffee", "--yes")
    site.simulator.latency = 0.3
    scan.ends_like(undisturbed)
    assert max(site.simulator.peak.values()) == CONCURRENCY
    for worker in site.workers:
        log = worker.output()
        assert " INFO scans.calls.recording purpose=scan window=1 ask=" in log and "ERROR" not in log
        assert site.env["OPENAI_API_KEY"] not in log
    # Autovacuum has connections too, and one that was just closed stays on the list for a moment.
    clients = "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'"
    wait_for(lambda: site.value(clients) <= 2 * 3 + 1, "only the workers’ pools to be connected", 10)


def test_a_rate_limit_holds_across_workers(site, undisturbed):
    site.query("UPDATE index_assistant SET rate = 300, concurrency = 8 WHERE slug = 'chatgpt'")
    scan = Scan(site)
    site.run("scan", "coffee", "--yes")
    scan.ends_like(undisturbed)
    turns = site.query(
        "SELECT started_at FROM scans_attempt JOIN scans_call c ON c.id = call_id"
        " WHERE provider = 'openai' ORDER BY started_at DESC LIMIT 30"
    )
    assert all((later - earlier).total_seconds() >= 0.2 for (later,), (earlier,) in pairwise(turns))
    arrivals = [call.started for call in site.simulator.calls if call.provider == "openai"]
    assert max(arrivals) - min(arrivals) > 29 * 0.2 - 1


def test_workers_killed_at_random_points(site, undisturbed):
    luck = random.Random(4)
    scan = unattended(site, calls=luck.randrange(10, 25))
    site.workers[0].kill()
    scan.wait_for_calls(luck.randrange(30, 45))
    site.workers[1].kill()
    site.workers[1].wait()
    scan.remember()
    in_flight = scan.in_flight()
    assert 0 < in_flight <= 2 * 3 * CONCURRENCY
    site.workers = site.start_workers(2, *WORKER)
    scan.ends_like(undisturbed, extra_calls=in_flight, within=RECOVERY)


def test_on_sigterm_a_worker_stores_its_calls_and_exits(site, undisturbed):
    scan = unattended(site)
    for worker in site.workers:
        worker.terminate()
    for worker in site.workers:
        succeeds(worker)
    assert scan.in_flight() == 0 and len(scan.answers()) < ASKS
    site.workers = site.start_workers(2, *WORKER)
    scan.ends_like(undisturbed, within=RECOVERY)


def test_redis_flushed(site, undisturbed):
    scan = unattended(site)
    with site.redis.client() as client:
        for _ in range(20):
            client.flushall()
            time.sleep(0.1)
    scan.ends_like(undisturbed, within=RECOVERY)


def test_redis_restarted(site, undisturbed):
    scan = unattended(site)
    site.redis.crash()
    time.sleep(8)
    assert scan.statuses() == ["running"]
    site.redis.start()
    scan.ends_like(undisturbed, within=RECOVERY)
    assert "Couldn't apply" in site.beats[0].output() and 'File "' not in site.beats[0].output()


def test_while_redis_is_down_scan_does_the_work_itself(site, undisturbed):
    scan = Scan(site)
    site.query("UPDATE index_assistant SET concurrency = 8")
    site.redis.crash()
    try:
        said = site.run("scan", "coffee", "--yes")
    finally:
        site.redis.start()
    assert said.count("Redis does not answer") == 1 and "Traceback" not in said
    scan.ends_like(undisturbed)


def test_postgresql_restarted(site, undisturbed):
    scan = unattended(site)
    site.postgres.crash()
    time.sleep(8)
    site.postgres.start()
    scan.ends_like(undisturbed, extra_calls=3 * CONCURRENCY, within=RECOVERY)


def test_every_task_delivered_twice(site, undisturbed):
    repeated, done = [], threading.Event()

    def repeat(client, monitor):
        while not done.is_set():
            pushed = monitor.next_command()["command"].removeprefix("LPUSH shortlist ")
            if pushed.startswith("{") and (message := json.loads(pushed))["headers"]["id"] not in repeated:
                repeated.append(message["headers"]["id"])
                message["properties"]["delivery_tag"] = str(uuid.uuid4())
                client.lpush("shortlist", json.dumps(message))

    with site.redis.client() as client, client.monitor() as monitor:
        repeater = threading.Thread(target=repeat, args=(client, monitor))
        repeater.start()
        try:
            unattended(site).ends_like(undisturbed)
        finally:
            done.set()
            repeater.join()
    assert len(repeated) > 3 * CONCURRENCY and max(site.simulator.peak.values()) <= CONCURRENCY


@pytest.mark.parametrize(("faults", "times"), [(("429", "500"), 15), (("hang", "drop", "html"), 4)], ids=str)
def test_a_storm_of_broken_replies_costs_one_call_each(site, undisturbed, faults, times):
    scan = unattended(site, calls=5)
    for fault in faults:
        site.simulator.fail(fault, times=times, rate=0.5)
    wait_for(lambda: scan.broken_replies() >= len(faults) * times, "the storm to pass")
    scan.ends_like(undisturbed, within=RECOVERY)
    assert {call.fault for call in site.simulator.calls} >= set(faults)


def test_a_roster_edited_in_mid_scan_changes_nothing_in_it(site, undisturbed):
    leader, name = undisturbed[0][0][:2]
    scan = unattended(site)
    site.query(f"UPDATE index_brand SET name = 'Quillhaven' WHERE slug = '{leader}'")
    try:
        assert scan.statuses() == ["running"]
        scan.ends_like(undisturbed)
    finally:
        site.query(f"UPDATE index_brand SET name = '{name}' WHERE slug = '{leader}'")


def test_work_that_waits_for_a_busy_industry_leaves_its_worker_connections(site):
    site.run("stores")
    running = "SELECT count(*) FROM verification_store WHERE state = 'running'"
    with holding(site, "SELECT 1 FROM index_industry FOR NO KEY UPDATE"):
        site.query("UPDATE verification_store SET due_at = now()")
        wait_for(lambda: site.value(running) > 2 * 3 and waiting(site, "true") >= 3, "store checks to wait")
        since = site.value("SELECT now() + interval '2 seconds'")
        heard = f"SELECT count(*) FROM scans_pulse WHERE role = 'worker' AND at > '{since}'"
        wait_for(lambda: site.value(heard) == 2, "both workers’ heartbeats")
    site.query("UPDATE verification_store SET due_at = now() + interval '1 day' WHERE state = 'waiting'")
    wait_for(lambda: not site.value(running), "the checks to be stored")


def test_two_operators_open_one_window(site, undisturbed):
    scan = Scan(site)
    site.run("stores")
    with holding(site, "SELECT 1 FROM index_industry WHERE slug = 'coffee' FOR NO KEY UPDATE"):
        operators = [site.start("scan", "coffee", "--yes", PGAPPNAME="operator") for _ in range(2)]
        wait_for(lambda: waiting(site, "application_name = 'operator'") == 2, "two to race")
    loser = max(operators, key=lambda operator: operator.wait(120))
    assert sorted(operator.returncode for operator in operators) == [0, 1]
    assert "is unfinished" in loser.output()
    scan.ends_like(undisturbed)


def test_two_beats_open_one_window(site):
    scan = Scan(site)
    site.run("stores")
    opening = "query LIKE 'INSERT INTO \"index_window\"%'"
    with holding(site, "LOCK TABLE index_window IN SHARE MODE"):
        site.query("UPDATE index_industry SET scheduled = true WHERE slug = 'mattresses'")
        wait_for(lambda: waiting(site, opening), "one tick to open the window")
        for _ in range(2):  # the first of them has passed over the industry when the second begins
            wait_for_a_tick(site)
        assert waiting(site, opening) == 1
    wait_for(lambda: "published" in scan.statuses(), "the window")
    assert scan.statuses() == ["published"] and len(site.simulator.calls) == ASKS
