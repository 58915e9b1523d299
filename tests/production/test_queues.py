"""Kills real processes at each step of a queued call, and counts what the vendor billed."""

import threading
from collections import Counter
from contextlib import ExitStack

import pytest

from simulator.server import Simulator
from tests.factories import advising
from tests.production.installation import Installation
from tests.production.servers import Postgres, Redis, wait_for

QUESTIONS = 3
CATALOG = f"""name = "Teas"
open = true
questions = {[f"Which tea suits need {number}?" for number in range(QUESTIONS)]}
[[brands]]
name = "Fernly"
"""
MOMENTS = ("before submit", "after submit", "before collect", "after collect")
# Only DataForSEO and Anthropic can be asked whether they took a submission.
PANEL = {"chatgpt-app": "dataforseo_chatgpt", "claude": "anthropic", "chatgpt": "openai", "gemini": "gemini"}


class Ambush(Simulator):
    """Holds each vendor's first request at a moment, so that one kill strikes all of them there."""

    moment = ""

    def arm(self, moment):
        self.moment, self.held, self.killed = moment, set(), threading.Event()
        self.queue_delay = 3600 if moment.endswith("collect") else 0
        self.calls.clear()

    def _strike(self, vendor, step, respond):
        if not self.moment.endswith(step) or self.killed.is_set() or self.queue_delay:
            return respond()
        if self.moment.startswith("after"):
            respond()
        self.held.add(vendor.provider)
        self.killed.wait(120)
        return None

    def _paid_call(self, vendor, *request):
        return self._strike(vendor, "submit", lambda: Simulator._paid_call(self, vendor, *request))

    def _about_queue(self, vendor, request, action, order):
        return self._strike(
            vendor, action, lambda: Simulator._about_queue(self, vendor, request, action, order)
        )


@pytest.fixture(
    scope="module",
    params=[
        pytest.param("sqlite", marks=pytest.mark.slow),
        pytest.param("celery", marks=pytest.mark.servers),
    ],
)
def site(request, tmp_path_factory):
    with ExitStack() as stack:
        vendors = stack.enter_context(Ambush())
        vendors.answer = advising("Try Fernly.")
        settings = {
            "ANTHROPIC_API_KEY": vendors.key("anthropic"),
            "ANTHROPIC_BASE_URL": f"{vendors.origin}/anthropic",
            "SHORTLIST_LEASE": "5",
            "SHORTLIST_CALL_BACKOFF": "0.1",
        }
        if request.param == "celery":
            settings["DATABASE_URL"] = stack.enter_context(Postgres()).url()
            settings["REDIS_URL"] = stack.enter_context(Redis("--save", "")).url()
        site = stack.enter_context(Installation(tmp_path_factory.mktemp("queues"), vendors, **settings))
        (site.folder / "teas.toml").write_text(CATALOG)
        site.run("load", "teas.toml")
        yield site


def start(site):
    workers = site.start_workers(1) if "REDIS_URL" in site.env else []
    return [site.start("scan", "teas", "--assistants", ",".join(PANEL), "--economy", "--yes"), *workers]


def kill(processes):
    for process in processes:
        process.kill()
        process.wait()


@pytest.mark.parametrize("moment", MOMENTS)
def test_a_kill_loses_no_answer_and_buys_none_twice_that_can_be_found(site, moment):
    vendors = site.simulator
    vendors.arm(moment)
    processes = start(site)
    if moment.endswith("collect"):
        queued = "SELECT count(*) FROM scans_call WHERE state = 'queued'"
        wait_for(lambda: site.value(queued) == QUESTIONS * len(PANEL), "every submission", 120)
        vendors.queue_delay = 0
    # Results are fetched a few at a time, so a kill there strikes whichever vendors came first.
    wanted = len(PANEL) if moment.endswith("submit") else 1
    wait_for(lambda: len(vendors.held) >= wanted, moment, 120)
    kill(processes)
    vendors.killed.set()
    if moment == "before submit":  # hours pass, in which the lost submissions do not turn up
        site.query("UPDATE scans_submission SET late_at = '2020-01-01 00:00:00' WHERE ticket = ''")

    scan, *workers = start(site)
    try:
        assert scan.wait(120) == 0, scan.output()
    finally:
        kill(workers)
    assert f"{QUESTIONS * len(PANEL)} answers, 0 errors" in scan.output()
    twice = ("openai", "gemini") if moment == "after submit" else ()
    billed = Counter(call.provider for call in vendors.calls)
    assert billed == {provider: QUESTIONS + (provider in twice) for provider in PANEL.values()}
    on_the_books = site.value(
        "SELECT count(*) FROM scans_attempt JOIN scans_call c ON c.id = call_id"
        " WHERE batch_id = (SELECT max(id) FROM scans_batch)"
    )
    assert on_the_books >= len(vendors.calls)
