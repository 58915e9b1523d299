"""PostgreSQL and Redis of the tests' own, on free ports, so that they can be stopped."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import httpx
import psycopg
import redis


def wait_for(condition, what, seconds=90):
    give_up = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


def serves(web, path):
    try:
        return web.get(path).is_success
    except httpx.TransportError:
        return False


def search_path():
    """Debian keeps PostgreSQL's programs off the PATH."""
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    return os.pathsep.join([*map(str, folders), os.environ["PATH"]])


def program(name):
    found = shutil.which(name, path=search_path())
    assert found, f"{name} is not installed"
    return found


class Server:
    user = None

    def __init__(self, *options):
        self.options, self.process = options, None
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.folder = Path(tempfile.mkdtemp(prefix="shortlist-server-"))
        self.log = self.folder / "log"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, user=self.user, stdout=log, stderr=log
            )
        wait_for(lambda: self.process.poll() is not None or self.answers(), type(self).__name__)
        assert self.process.poll() is None, self.log.read_text()

    def crash(self):
        self.process.send_signal(self.crash_signal)
        self.process.wait()


class Postgres(Server):
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    crash_signal = signal.SIGQUIT  # no checkpoint, so the next start must recover

    def __enter__(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        initdb = [
            program("initdb"),
            "-D",
            "data",
            "-U",
            "shortlist",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-sync",
        ]
        subprocess.run(initdb, cwd=self.folder, user=self.user, check=True, capture_output=True)
        self.start()
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute("CREATE DATABASE shortlist")
        return self

    def command(self):
        return [
            program("postgres"),
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            str(self.port),
            "-k",
            "",
            *self.options,
        ]

    def url(self, database="shortlist"):
        return f"postgresql://shortlist@127.0.0.1:{self.port}/{database}"

    def answers(self):
        try:
            psycopg.connect(self.url("postgres")).close()
        except psycopg.OperationalError:
            return False
        return True


class Redis(Server):
    crash_signal = signal.SIGKILL

    def command(self):
        return [program("redis-server"), *self.options, "--bind", "127.0.0.1", "--port", str(self.port)]

    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def client(self):
        return redis.Redis.from_url(self.url())

    def answers(self):
        try:
            with self.client() as client:
                return client.ping()
        except redis.ConnectionError:
            return False
