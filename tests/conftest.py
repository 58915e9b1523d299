import gc
import io
import ipaddress
import os
import re
import socket
import sqlite3
import ssl
import subprocess
import sys
from contextlib import closing, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import cache

import httpcore2
import pytest
from django.core.management import call_command
from django.db import connection
from django.http import HttpResponse
from django.test import TransactionTestCase

from index.errors import UserError
from scans.assistants.http_client import LimitedClient
from simulator.server import Simulator
from tests import database
from tests.catalog import only_change_catalog_writes_the_catalog  # noqa: F401
from tests.inline import connect_in_memory, run_work_inline
from tests.locks import locks_are_taken_in_order, locks_are_watched  # noqa: F401
from tests.shared_rows import SharedRows, build_wanted_by


def pytest_collection_modifyitems(items):
    if not (os.environ.get("CI") or os.environ.get("SHORTLIST_TEST_SLOW")):
        for item in items:
            if item.get_closest_marker("slow"):
                item.add_marker(pytest.mark.skip("slow: set SHORTLIST_TEST_SLOW=1"))


@pytest.fixture(autouse=True, scope="session")
def only_loopback():
    """A test that reaches for another host fails, before any packet or look-up leaves."""
    resolve, connect = socket.getaddrinfo, socket.socket.connect

    def check(host):
        try:
            local = host in (None, "localhost") or ipaddress.ip_address(host).is_loopback
        except ValueError:
            local = False
        if not local:
            pytest.fail(f"a test reached for {host}")

    def checked_resolve(host, *args, **kwargs):
        check(host)
        return resolve(host, *args, **kwargs)

    def checked_connect(self, address):
        if isinstance(address, tuple):
            check(address[0])
        return connect(self, address)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", checked_resolve)
        patch.setattr(socket.socket, "connect", checked_connect)
        yield


@pytest.fixture(autouse=True, scope="session")
def pages_read_unwrapped():
    """A page's `.text` joins indented lines, so that no test depends on where a template wraps."""

    def text(response):
        source = response.content.decode(response.charset)
        return re.sub(r"\n +", " ", source) if "text/html" in response.get("Content-Type", "") else source

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(HttpResponse, "text", property(text))
        yield


@pytest.fixture(autouse=True, scope="session")
def certificates_loaded_once():
    """Each new fetcher and SDK client would otherwise read every trusted certificate again."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ssl, "create_default_context", cache(ssl.create_default_context))
        patch.setattr(httpcore2, "default_ssl_context", cache(httpcore2.default_ssl_context))
        yield


@pytest.fixture(scope="session")
def gemini_models_built_once():
    """Google's SDK builds the same Pydantic models again for every request, which is most of its work."""
    from google.genai._gaos.utils import serializers  # slow to import

    create, models = serializers.create_model, {}

    def create_once(name, body, **options):
        key = name, id(body[0])  # not every type can be hashed; storing `body` keeps its id from being reused
        if key not in models:
            models[key] = create(name, body=body, **options), body
        return models[key][0]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(serializers, "create_model", create_once)
        yield


@pytest.fixture(autouse=True, scope="session")
def vendor_connections_closed():
    """The product keeps its SDK clients open until it exits, which Python would warn about."""
    yield
    for each in gc.get_objects():
        if type(each) is LimitedClient:
            each.close()


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    if connection.vendor == "sqlite":
        database.installed_copy()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TransactionTestCase, "_fixture_teardown", database.reset)
        yield


@pytest.fixture(scope="module")
def shared_rows(django_db_blocker):
    rows = SharedRows(django_db_blocker)
    yield rows
    rows.hold(None)


# Outside a class, this scope means once per test, but before `db` opens the test's transaction.
@pytest.fixture(scope="class", autouse=True)
def shared_rows_only_where_requested(request, shared_rows):
    if build := build_wanted_by(request.node):
        request.getfixturevalue("django_db_setup")
    shared_rows.hold(build)


@pytest.fixture
def simulator(db, request, settings, monkeypatch, gemini_models_built_once):
    """A running simulator that the product's settings point at.

    Work runs inline. A test about concurrency asks for `transactional_db` too, and gets real threads and sockets.
    """
    with Simulator() as running:
        if not {"transactional_db", "live_server"} & set(request.fixturenames):
            run_work_inline(monkeypatch)
            connect_in_memory(running, monkeypatch)
        given = running.environ()
        settings.VENDOR_KEYS = {name: given.get(name, "") for name in settings.VENDOR_KEYS}
        settings.VENDOR_URLS = {name: given.get(name, "") for name in settings.VENDOR_URLS}
        settings.FETCH_ORIGIN = running.origin
        yield running


@dataclass
class Ran:
    code: int
    out: str
    err: str


@pytest.fixture
def command(monkeypatch):
    """Runs a command in this process, on the test's database."""
    monkeypatch.setattr("shortlist.management.base.ensure_database", lambda: None)

    def run(*arguments, typed=""):
        out, err, code = io.StringIO(), io.StringIO(), 0
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with redirect_stdout(out), redirect_stderr(err):
            try:
                call_command(*map(str, arguments))
            except UserError as error:
                code = 1
                print(f"Error: {error}", file=err)
            except SystemExit as stop:
                code = stop.code
        return Ran(code, out.getvalue(), err.getvalue())

    return run


class Shell:
    """Runs `shortlist` as a user would: in its own process, folder and home."""

    def __init__(self, folder):
        self.folder = folder
        self.env = os.environ | {"SHORTLIST_HOME": str(folder / "home"), "SHORTLIST_ENV_FILE": ".env"}
        self.started = []

    def with_tables(self):
        """Spares the first command its migrations. The test needs the `db` fixture."""
        if connection.vendor == "sqlite":
            (self.folder / "home").mkdir()
            with closing(sqlite3.connect(self.folder / "home" / "shortlist.sqlite3")) as own:
                database.installed_copy().backup(own)
        return self

    def __call__(self, *arguments, typed="", **env):
        process = self.start(*arguments, stdin=subprocess.PIPE, **env)
        out, err = process.communicate(typed, timeout=240)
        return Ran(process.returncode, out, err)

    def start(self, *arguments, stdin=subprocess.DEVNULL, **env):
        process = subprocess.Popen(
            [sys.executable, "-m", "shortlist", *map(str, arguments)],
            cwd=self.folder,
            env=self.env | env,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.started.append(process)
        return process


@pytest.fixture
def shell(tmp_path):
    running = Shell(tmp_path)
    yield running
    for process in running.started:
        if process.poll() is None:
            process.kill()
        with process:  # closes its pipes, and waits
            pass
