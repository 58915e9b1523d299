"""Each release's PostgreSQL database, upgraded in place by starting today's services on it."""

import subprocess

import httpx
import psycopg
import pytest

from simulator.server import Simulator
from tests.factories import free_port
from tests.production.installation import Installation
from tests.production.servers import Postgres, Redis, program, serves, wait_for
from tests.release.released import KEPT

pytestmark = pytest.mark.servers
UNFINISHED = "status IN ('running', 'held') AND kind = 'scan'"


def kept_rows(site):
    return {(table, repr(row)) for table in KEPT for row in site.query(f"SELECT {KEPT[table]} FROM {table}")}


def test_services_that_start_together_upgrade_it_and_go_on_scanning(release, tmp_path):
    with Postgres() as postgres, Redis("--save", "") as redis, Simulator() as simulator:
        restore = [program("psql"), "--no-psqlrc", "--set", "ON_ERROR_STOP=1", postgres.url()]
        subprocess.run(restore, input=release.unpacked("postgresql.sql"), check=True, stdout=subprocess.PIPE)
        settings = {"DATABASE_URL": postgres.url(), "REDIS_URL": redis.url(), "SHORTLIST_SIMULATED": "true"}
        port = free_port()
        with (
            Installation(tmp_path, simulator, **settings) as site,
            httpx.Client(
                base_url=f"http://127.0.0.1:{port}", trust_env=False, follow_redirects=True, timeout=30
            ) as web,
        ):
            # Past their time limit, however long ago the fixtures were written.
            site.query(f"UPDATE index_window SET started_at = now() - interval '3 days' WHERE {UNFINISHED}")
            before = kept_rows(site)
            services = [site.start("serve", "--port", port) for port in (port, free_port())]
            wait_for(lambda: serves(web, "/"), "the site")
            site.run("migrate", "--check")
            assert before - kept_rows(site) == set()
            assert [url for url in release.surface["routes"] if not serves(web, url)] == []
            with pytest.raises(psycopg.IntegrityError, match="cannot be changed"):
                site.query("UPDATE index_result SET mentions = 99")

            latest = web.get("/industries/coffee/latest.json").json()["window"]
            services += [site.start("beat"), *site.start_workers(1)]
            wait_for(
                lambda: not site.query(f"SELECT id FROM index_window WHERE {UNFINISHED}"), "the old scans"
            )
            site.run("scan", "coffee", "--yes")
            assert web.get("/industries/coffee/latest.json").json()["previous"] == latest
            for industry, key in release.windows:
                bundle = web.get(f"/industries/{industry}/{key}.bundle.json").content
                assert bundle == release.export(industry, key, "bundle")
            for service in services:
                assert service.poll() is None and "Traceback" not in service.output(), service.output()
