"""docker-compose.yml as Compose reads it, run as plain processes, and the documented backup and restore."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import psycopg
import pytest

from simulator.server import Simulator
from tests.factories import free_port
from tests.production.conftest import COFFEE
from tests.production.installation import Installation, Scan, succeeds
from tests.production.servers import Postgres, Redis, program, search_path, wait_for

pytestmark = pytest.mark.servers
ROOT = Path(__file__).parents[2]
SECRETS = {"SHORTLIST_SECRET_KEY": "synthetic-secret-key-" * 3, "POSTGRES_PASSWORD": "synthetic/pass@word"}
IN_CONTAINER = re.compile(r"(?m)^docker compose (?:exec|run --rm) -T \w+ (.+)")
WORK_LEFT = " UNION ".join(
    f"SELECT 1 FROM {table} WHERE state = 'running' OR due_at < now()"
    for table in ("index_feed", "index_citedpage", "index_extraction", "stability_report", "scans_modelcheck")
)


def compose_config(folder, filled_in):
    shutil.copy(ROOT / "docker-compose.yml", folder)
    settings = (ROOT / ".env.example").read_text()
    for name, value in filled_in.items():
        settings = settings.replace(f"\n{name}=\n", f"\n{name}={value}\n")
    (folder / ".env").write_text(settings)
    compose = [found] if (found := shutil.which("docker-compose")) else [program("docker"), "compose"]
    env = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    return subprocess.run(
        [*compose, "config", "--format", "json"], cwd=folder, env=env, capture_output=True, text=True
    )


def documented(heading):
    """The commands under that heading that run in a container."""
    section = (ROOT / "docs/deployment.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    lines = IN_CONTAINER.findall(section)
    assert lines
    return lines


def get(port, path, **headers):
    with suppress(OSError), closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode(), response.headers
    return None


class Stack:
    """The services, with 127.0.0.1 and free ports in place of the containers' hosts and ports."""

    def __init__(self, services, site, postgres, redis):
        self.services, self.site, self.port, self.running = services, site, free_port(), {}
        self.places = {
            "@postgres:": "@127.0.0.1:",
            "//redis:": "//127.0.0.1:",
            "0.0.0.0": "127.0.0.1",
            "5432": postgres.port,
            "6379": redis.port,
            "8000": self.port,
        }
        given = {name: self.here(value) for name, value in services["web"]["environment"].items() if value}
        site.env |= given | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{search_path()}"}

    def here(self, text):
        return re.sub("|".join(map(re.escape, self.places)), lambda old: str(self.places[old[0]]), text)

    def spawn(self, command):
        return self.site.spawn([self.here(word) for word in command])

    def healthy(self, name):
        return self.spawn(self.services[name]["healthcheck"]["test"][1:]).wait(60) == 0

    def up(self):
        succeeds(self.spawn(self.services["migrate"]["command"]))
        self.running = {
            name: self.spawn(self.services[name]["command"]) for name in ("web", "worker", "beat")
        }
        wait_for(lambda: get(self.port, "/healthz"), "the site")

    def stop(self):
        for process in self.running.values():
            process.terminate()
        for process in self.running.values():
            succeeds(process, 30)


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(tmp_path, missing):
    refused = compose_config(tmp_path, SECRETS | {missing: ""})
    assert refused.returncode != 0 and missing in refused.stderr


def test_the_services_scan_and_survive_a_restore(tmp_path, undisturbed):
    read = compose_config(tmp_path, SECRETS | {"SHORTLIST_SITE_URL": "https://shortlist.example"})
    assert read.returncode == 0, read.stderr
    services = json.loads(read.stdout)["services"]
    assert all(services[name]["environment"] == services["web"]["environment"] for name in ("worker", "beat"))
    assert [port["host_ip"] for service in services.values() for port in service.get("ports", ())] == [
        "127.0.0.1"
    ]
    with (
        Postgres(*services["postgres"]["command"][1:]) as postgres,
        Redis(*services["redis"]["command"][1:]) as redis,
        Simulator() as simulator,
        Installation(tmp_path, simulator, PGHOST="127.0.0.1", PGPORT=str(postgres.port)) as site,
    ):
        stack = Stack(services, site, postgres, redis)
        assert stack.healthy("postgres") and stack.healthy("redis")
        assert not stack.healthy("web") and not stack.healthy("worker")
        stack.up()
        site.run("load", COFFEE)
        scan = Scan(site)
        site.query("UPDATE index_industry SET scheduled = true")
        scan.ends_like(undisturbed)
        assert all(stack.healthy(name) for name in ("web", "worker", "beat"))

        proxied = {"Host": "shortlist.example", "X-Forwarded-Proto": "https"}
        status, _, headers = get(stack.port, "/admin/login/", **proxied)
        assert status == 200 and "Secure" in headers["Set-Cookie"]

        # A worker with a result in hand waits for the database, and so would outlast the crash below.
        wait_for(lambda: not site.query(WORK_LEFT), "the work that follows a scan")
        for line in documented("Backup"):
            succeeds(site.spawn(["sh", "-c", line]))
        stack.stop()
        site.query("TRUNCATE index_window CASCADE")
        for line in documented("Restore"):
            succeeds(site.spawn(["sh", "-c", line]))
        stack.up()
        scan.ends_like(undisturbed)
        with pytest.raises(psycopg.IntegrityError, match="cannot be changed"):
            site.query("UPDATE index_result SET mentions = 99")

        redis.crash()
        status, body, _ = get(stack.port, "/healthz")
        assert status == 503 and body.startswith('{"status": "down", "database": "ok", "broker": "down"')
        postgres.crash()
        assert json.loads(get(stack.port, "/healthz")[1])["database"] == "down"
        assert not stack.healthy("web")
        stack.stop()
