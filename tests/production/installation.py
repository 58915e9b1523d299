"""Shortlist as an operator runs it: real processes, seen only through the database and the simulator."""

import os
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import psycopg

from shortlist.demo import OUTSIDE
from tests.production.servers import wait_for

# `make test-servers` names an environment that has the built wheel and no test tools.
PYTHON = os.environ.get("SHORTLIST_TEST_PYTHON") or sys.executable


class Installation:
    def __init__(self, folder, simulator, **settings):
        self.folder, self.simulator, self.processes = Path(folder), simulator, []
        self.env = {name: value for name, value in os.environ.items() if not name.upper().startswith(OUTSIDE)}
        self.env |= simulator.environ() | {"SHORTLIST_HOME": str(folder), "SHORTLIST_ENV_FILE": ""}
        # Only asks are to be counted, and discovery would change the roster from one scan to the next.
        self.env |= {"SHORTLIST_SKIP_AFTER_SCAN": "discovery,labels", "SHORTLIST_MONTHLY_CAP": "1000"}
        self.env |= settings

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in self.processes:
            process.kill()
            process.wait()

    def spawn(self, command, **settings):
        log = self.folder / f"{len(self.processes)}.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                env=self.env | settings,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
            )
        process.output = log.read_text
        self.processes.append(process)
        return process

    def start(self, *arguments, **settings):
        return self.spawn([PYTHON, "-m", "shortlist", *map(str, arguments)], **settings)

    def run(self, *arguments, **settings):
        return succeeds(self.start(*arguments, **settings))

    def start_workers(self, count, *options):
        workers = [self.start("worker", *options) for _ in range(count)]
        for worker in workers:
            wait_for(lambda w=worker: "worker ready" in w.output() or w.poll() is not None, "a worker")
            assert worker.poll() is None, worker.output()
        return workers

    def connect(self):
        if url := self.env.get("DATABASE_URL"):
            return psycopg.connect(url, autocommit=True)
        return sqlite3.connect(self.folder / "shortlist.sqlite3", timeout=60, isolation_level=None)

    def query(self, sql):
        with closing(self.connect()) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def value(self, sql):
        return self.query(sql)[0][0]


def succeeds(process, seconds=120):
    assert process.wait(seconds) == 0, process.output()
    return process.output()


class Scan:
    """Watches the next window of an installation."""

    def __init__(self, site):
        self.site, self.simulator = site, site.simulator
        self.own = f"> {site.value('SELECT coalesce(max(id), 0) FROM index_window')}"
        self.simulator.heal()
        self.simulator.calls.clear()
        self.simulator.peak.clear()
        self.kept, self.paid_then = {}, {}

    def wait_for_calls(self, count):
        wait_for(lambda: len(self.simulator.calls) >= count, f"{count} calls")

    def paid(self):
        return Counter((call.provider, call.question) for call in self.simulator.calls)

    def extra_calls(self):
        return len(self.simulator.calls) - len(self.answers())

    def broken_replies(self):
        return sum(bool(call.fault) for call in self.simulator.calls)

    def answers(self):
        rows = self.site.query(
            "SELECT provider, q.text, a.id, sha256 FROM index_answer a JOIN index_question q ON q.id = question_id"
            f" JOIN index_panelmember m ON m.id = member_id WHERE a.window_id {self.own}"
        )
        return {(provider, question): rest for provider, question, *rest in rows}

    def attempts(self, condition="true"):
        return self.site.value(
            "SELECT count(*) FROM scans_attempt JOIN scans_call c ON c.id = call_id"
            f" JOIN scans_batch b ON b.id = batch_id WHERE window_id {self.own} AND {condition}"
        )

    def in_flight(self):
        """Those that a kill cut off stay in this count."""
        return self.attempts("ended_at IS NULL")

    def remember(self):
        """Note the answers stored so far, which must be neither lost nor asked again."""
        stored, paid = self.answers(), self.paid()
        self.kept = stored | self.kept
        self.paid_then = {ask: paid[ask] for ask in stored} | self.paid_then

    def statuses(self):
        return [
            status for (status,) in self.site.query(f"SELECT status FROM index_window WHERE id {self.own}")
        ]

    def figures(self):
        ranking = self.site.query(
            'SELECT slug, name, rank, score, mentions, questions_hit, average_position, CAST("interval" AS text)'
            " FROM index_result r JOIN index_rosterentry e ON e.id = entry_id"
            f' WHERE r.window_id {self.own} ORDER BY "order"'
        )
        counts = self.site.query(
            f"SELECT answer_count, error_count, timeout_count FROM index_window WHERE id {self.own}"
        )
        return ranking, counts, {ask: digest for ask, (_, digest) in self.answers().items()}

    def ends_like(self, undisturbed, *, extra_calls=0, within=90):
        wait_for(lambda: self.statuses() not in ([], ["running"]), "the window to end", within)
        assert self.statuses() == ["published"]
        assert self.figures() == undisturbed
        answers, paid = self.answers(), self.paid()
        assert {ask: answers[ask] for ask in self.kept} == self.kept
        assert {ask: paid[ask] for ask in self.paid_then} == self.paid_then
        assert self.extra_calls() <= extra_calls + self.broken_replies()
        assert self.attempts() >= len(self.simulator.calls), "a paid call is missing from the books"
