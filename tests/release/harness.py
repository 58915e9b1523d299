"""Runs the product from outside, as an operator or a visitor would.

The tests and the script that wrote their fixtures share it, so both read a release in the same way.
"""

import csv
import io
import json
import os
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
FIXTURES = HERE / "fixtures"
SUFFIXES = {"json": ".json", "csv": ".csv", "mentions": ".mentions.csv", "bundle": ".bundle.json"}
# No other variable is passed on, so no key, proxy or database server of the developer's is used.
INHERITED = ("PATH", "HOME", "LANG", "TMPDIR", "LD_LIBRARY_PATH", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE")


class Install:
    """A folder with its own SQLite database, in which commands run."""

    def __init__(self, folder, **settings):
        self.folder = folder
        self.database = folder / "shortlist.sqlite3"
        self.env = {name: os.environ[name] for name in INHERITED if name in os.environ}
        self.env |= {"SHORTLIST_HOME": str(folder), "SHORTLIST_ENV_FILE": "", **settings}

    def python(self, *arguments, status=0):
        """Returns the standard output, as bytes, of a process that must exit with `status`."""
        command = [sys.executable, *map(str, arguments)]
        ran = subprocess.run(
            command, cwd=self.folder, env=self.env, input=b"", capture_output=True, timeout=120
        )
        assert ran.returncode == status, (arguments, ran.stdout.decode(), ran.stderr.decode())
        return ran.stdout

    def run(self, *arguments, status=0):
        return self.python("-m", "shortlist", *arguments, status=status)

    def run_together(self, commands):
        """Returns each command line's standard output. They share a process, since starting one is slow."""
        return json.loads(self.python("-P", HERE / "probe.py", "commands", json.dumps(commands)))

    def describe(self, settings):
        """Returns the commands, tables and so on, and the effect of each of these settings."""
        return json.loads(self.python("-P", HERE / "probe.py", "describe", json.dumps(settings)))

    def open_admin(self, most_rows):
        """Returns the status of each of the admin's pages, as a new superuser sees it."""
        return json.loads(self.python("-P", HERE / "probe.py", "admin", most_rows))

    @contextmanager
    def started(self, *arguments):
        command = [sys.executable, "-m", "shortlist", *map(str, arguments)]
        process = subprocess.Popen(command, cwd=self.folder, env=self.env, stdin=subprocess.DEVNULL)
        try:
            yield process
        finally:
            process.kill()  # a server's workers exit with it
            process.wait()

    @contextmanager
    def serving(self, command="serve"):
        with socket.create_server(("127.0.0.1", 0)) as free:
            site = Site(free.getsockname()[1])
        with self.started(command, "--port", site.port) as process:
            wait_until(lambda: process.poll() is not None or site.is_up(), "the site to come up")
            assert process.poll() is None, f"`shortlist {command}` exited"
            yield site

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.database, timeout=60)) as connection, connection:
            return connection.execute(statement, values).fetchall()


class Reply(NamedTuple):
    status: int
    headers: object
    body: bytes


class Site(NamedTuple):
    port: int

    def request(self, method, url, body=None, headers=None):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, url, body, headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def get(self, url):
        """Follows redirects within the site, since a route that redirects still works."""
        reply = self.request("GET", url)
        for _ in range(5):
            if reply.headers.get("Location", "").startswith("/"):
                reply = self.request("GET", reply.headers["Location"])
        return reply

    def read(self, url):
        reply = self.get(url)
        assert reply.status == 200, (url, reply.status)
        return reply.body

    def is_up(self):
        try:
            return self.get("/healthz").status == 200
        except ConnectionError:
            return False


def wait_until(condition, what):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.05)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def fields_of(text):
    """Lists a CSV file's columns, or the path of every key in JSON, such as `ranking[].score`."""
    if text.lstrip()[0] not in "[{":
        return next(csv.reader(io.StringIO(text.removeprefix("\ufeff"))))
    return sorted(set(_paths(json.loads(text), "")))


def _paths(value, path):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield (inner_path := f"{path}.{key}".lstrip("."))
            yield from _paths(inner, inner_path)
    elif isinstance(value, list):
        for inner in value:
            yield from _paths(inner, f"{path}[]")
