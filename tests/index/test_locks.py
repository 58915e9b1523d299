"""Transactions that meet at the worst moment, on PostgreSQL, and the watcher that keeps the order everywhere."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from index.catalog.edits import AddAlias
from index.files.answers import read_answers
from index.locks import lock_assistants, lock_industries, lock_industry
from index.models import Assistant, Brand, Feed, Window
from index.windows.purging import purge
from scans.ingest import ingest
from tests import locks
from tests.catalog import edit_catalog
from tests.factories import make_industry, make_window
from tests.production.servers import wait_for

on_postgresql = pytest.mark.skipif(
    connection.vendor != "postgresql", reason="SQLite has one writer at a time"
)


@pytest.fixture
def meanwhile(transactional_db):
    """Starts a function on a connection of its own, and returns its future once it has ended or waits for a lock."""

    def closing(function):
        try:
            return function()
        finally:
            connection.close()

    def waiting():
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_stat_clear_snapshot()")
            cursor.execute(
                "SELECT count(*) FROM pg_stat_activity"
                " WHERE datname = current_database() AND cardinality(pg_blocking_pids(pid)) > 0"
            )
            return cursor.fetchone()[0]

    def start(function):
        before, future = waiting(), threads.submit(closing, function)
        wait_for(lambda: future.done() or waiting() > before, "the other transaction")
        return future

    with ThreadPoolExecutor() as threads:
        yield start


@pytest.fixture
def ingest_around(tmp_path):
    """Ingests a window for each industry, in this order, and calls a function after the first."""

    def run(texts, midway):
        path, results = tmp_path / "answers.jsonl", []
        rows = [
            {"industry": slug, "question": "Which tea suits need 1?", "assistant": "chatgpt", "text": text}
            | {"asked_at": f"2026-06-0{day}"}
            for day, (slug, text) in enumerate(texts.items(), 1)
        ]
        path.write_text("\n".join(map(json.dumps, rows)))
        ingested = ingest(
            rows=read_answers(path).rows, progress=lambda done, total: done == 1 and results.append(midway())
        )
        assert [window.industry.slug for window in ingested.published] == list(texts)
        return results[0]

    return run


def add_alias():
    return edit_catalog(AddAlias(Brand.objects.get(name="Fernly"), "Fernly Tea"))


@on_postgresql
def test_a_change_of_the_catalog_waits_for_an_ingest(meanwhile, ingest_around):
    make_industry("teas"), make_industry("herbs")
    change = ingest_around({"herbs": "Fernly.", "teas": "Fernly."}, lambda: meanwhile(add_alias))
    assert change.result().saved


@on_postgresql
def test_a_purge_waits_for_an_ingest(meanwhile, ingest_around):
    for slug in ("teas", "herbs"):
        make_window(make_industry(slug), {"chatgpt": ["Try Oakwell."]})
    chatgpt = Assistant.objects.get(slug="chatgpt")
    purged = ingest_around(
        {"herbs": "Fernly.", "teas": "Fernly."}, lambda: meanwhile(lambda: purge(assistant=chatgpt))
    )
    assert purged.result() == 4


@on_postgresql
def test_other_industries_publish_during_an_ingest_that_a_change_is_waiting_for(meanwhile, ingest_around):
    other = make_industry("tisanes")
    make_industry("teas"), make_industry("herbs")

    def midway():
        return meanwhile(add_alias), meanwhile(lambda: make_window(other, {"chatgpt": ["Oakwell."]})).done()

    change, was_published = ingest_around({"herbs": "Fernly.", "teas": "Fernly."}, midway)
    assert was_published and change.result().saved and other.windows.get().status == Window.Status.PUBLISHED


@on_postgresql
def test_an_ingest_and_a_scan_ask_for_the_same_feeds(meanwhile, ingest_around, settings, monkeypatch):
    settings.READ_FEEDS = True
    other = make_industry("tisanes")
    make_industry("teas"), make_industry("herbs")
    verdicts = dict.fromkeys(["fernly.example", "oakwell.example"], "shopify")
    monkeypatch.setattr("scans.ingest.verdicts_for", lambda industry: verdicts)
    scan = ingest_around(
        {"herbs": "Oakwell.", "teas": "Fernly."},
        lambda: meanwhile(lambda: make_window(other, {"chatgpt": ["Fernly or Oakwell."]})),
    )
    assert scan.result().status == Window.Status.PUBLISHED
    assert set(Feed.objects.due().values_list("domain", flat=True)) == set(verdicts)


@pytest.fixture
def complaints(db, monkeypatch):
    """Runs steps as one transaction of the product's, and returns what the watcher found."""
    monkeypatch.setattr(
        locks, "_is_tests_own", lambda frame: frame.f_globals["__name__"].startswith("django.test")
    )
    monkeypatch.setattr(locks, "_product_code", lambda: "here")

    def run(*steps):
        with transaction.atomic():
            for step in steps:
                step()
        found, locks.out_of_order[:] = list(locks.out_of_order), []
        return found

    return run


def test_the_watcher_finds_locks_out_of_order(complaints):
    teas, herbs = make_industry("teas").pk, make_industry("herbs").pk
    assert complaints(lambda: lock_industry(herbs), lock_industries) == [
        f"industry {teas} at here, after industry {herbs} at here"
    ]
    assert complaints(lambda: Assistant.objects.update(paused=""), lambda: lock_industry(teas)) == [
        f"industry {teas} at here, after index.Assistant at here"
    ]
    assert complaints(lock_industries, lock_assistants, lambda: lock_industry(teas)) == []
