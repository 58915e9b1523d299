"""The release's database goes on scanning, and pays for no answer twice."""

import json
import tomllib
from collections import Counter
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from simulator.server import Simulator
from tests.release.harness import FIXTURES, SUFFIXES, fields_of, wait_until

PANEL = ("openai", "perplexity", "gemini")
UNFINISHED = "SELECT id FROM index_window WHERE status IN ('running', 'held')"
CALLS = (
    f"SELECT c.id FROM scans_call c JOIN scans_batch b ON b.id = batch_id WHERE window_id IN ({UNFINISHED})"
)
WINDOWS_OF = "FROM index_window w JOIN index_industry i ON i.id = w.industry_id WHERE i.slug = ?"


def bring_to_the_present(release, install):
    """Makes the unfinished work ten minutes old, and the study's second wave due today.

    Otherwise the outcome would depend on how long ago the fixtures were written.
    """
    now = datetime.now(UTC)
    age = now - timedelta(minutes=10) - datetime.fromisoformat(release.surface["written_at"])
    for table, column, rows in [
        ("index_window", "started_at", f"id IN ({UNFINISHED})"),
        ("index_answer", "asked_at", f"window_id IN ({UNFINISHED})"),
        ("scans_call", "due_at", f"id IN ({CALLS})"),
        ("scans_attempt", "started_at", f"call_id IN ({CALLS})"),
        ("scans_attempt", "ended_at", f"call_id IN ({CALLS})"),
        ("index_assistant", "next_call_at", "true"),
        ("verification_store", "due_at", "true"),
    ]:
        shift = f"{age.total_seconds():+.0f} seconds"
        install.sql(f"UPDATE {table} SET {column} = datetime({column}, ?) WHERE {rows}", shift)
    install.sql(
        f"UPDATE index_window SET date = date(started_at), key = date(started_at) WHERE id IN ({UNFINISHED})"
    )
    days = [(now.date() + timedelta(days=later)).isoformat() for later in (0, 3)]
    install.sql("UPDATE stability_wave SET planned = ?, last_chance = ? WHERE window_id IS NULL", *days)


def statuses(install, industry, kind="scan"):
    return [status for (status,) in install.sql(f"SELECT status {WINDOWS_OF} AND kind = ?", industry, kind)]


def questions(industry):
    catalog = tomllib.loads((FIXTURES / "inputs" / f"{industry}.toml").read_text("utf-8"))
    return [question["text"] for question in catalog["questions"]]


@pytest.fixture(scope="module")
def after(release, tmp_path_factory):
    """`scan` retries the held window and opens a new one, then `up` takes up the killed scan and the study."""
    with Simulator() as simulator:
        install = release.with_database(
            tmp_path_factory.mktemp("scanning"), **simulator.environ(), SHORTLIST_SIMULATED="true"
        )
        bring_to_the_present(release, install)
        assert (statuses(install, "pet-food"), statuses(install, "mattresses")) == (["running"], ["held"])
        stored = install.sql("SELECT id, sha256 FROM index_answer")
        install.run("scan", "mattresses", "coffee", "--yes")
        with install.serving("up") as site:
            wait_until(
                lambda: (
                    len(waves := statuses(install, "coffee", "study")) == 2
                    and "running" not in waves + statuses(install, "pet-food")
                ),
                "the killed scan and the second wave",
            )
            yield SimpleNamespace(install=install, site=site, simulator=simulator, stored=stored)


def asks(after, industry):
    """Counts the industry's questions that reached the assistants, by provider and question."""
    own = questions(industry)
    return Counter((call.provider, call.question) for call in after.simulator.calls if call.question in own)


def latest(after, industry, kind="json"):
    return after.site.read(f"/industries/{industry}/latest{SUFFIXES[kind]}")


@pytest.mark.parametrize(("industry", "providers"), [("pet-food", PANEL), ("mattresses", ["perplexity"])])
def test_an_unfinished_window_is_published_after_asking_only_what_it_lacks(after, industry, providers):
    lacking = [(provider, question) for provider in providers for question in questions(industry)[2:]]
    assert asks(after, industry) == Counter(lacking)
    assert statuses(after.install, industry) == ["published"]
    assert json.loads(latest(after, industry))["answers"] == 12
    assert set(after.stored) <= set(after.install.sql("SELECT id, sha256 FROM index_answer"))


def test_a_frozen_study_collects_its_next_wave(after):
    assert statuses(after.install, "coffee", "study") == ["published", "published"]


def test_a_new_window_follows_the_released_ones(release, after):
    window = json.loads(latest(after, "coffee"))
    assert window["previous"] == max(key for industry, key in release.windows if industry == "coffee")
    assert window["answers"] == 12
    assert any(row["previous_rank"] for row in window["ranking"])


@pytest.mark.parametrize("kind", SUFFIXES)
def test_a_new_window_has_every_released_field(release, after, kind):
    """Lists that may well be empty in a new window are left out."""
    old = fields_of(release.export("coffee", release.windows[1][1], kind).decode())
    needed = {field for field in old if not field.startswith(("dropped[]", "notices[]"))}
    assert needed - set(fields_of(latest(after, "coffee", kind).decode())) == set()


def test_resumed_and_new_windows_verify(after):
    industries = ("pet-food", "mattresses", "coffee")
    for industry in industries:
        (after.install.folder / f"{industry}.json").write_bytes(latest(after, industry, "bundle"))
    printed = after.install.run_together([f"verify {industry}.json" for industry in industries])
    assert ["Verified" in text for text in printed.values()] == [True] * 3


def test_scanning_changes_no_released_bundle(release, after):
    for industry, key in release.windows:
        served = after.site.read(f"/industries/{industry}/{key}.bundle.json")
        assert served == release.export(industry, key, "bundle"), (industry, key)


def test_unfinished_windows_past_their_time_limit_are_settled_without_asking(release, tmp_path):
    with Simulator() as simulator:
        install = release.with_database(tmp_path, **simulator.environ(), SHORTLIST_SIMULATED="true")
        install.sql(
            f"UPDATE index_window SET started_at = datetime('now', '-3 days') WHERE id IN ({UNFINISHED})"
        )
        install.run("scan", "mattresses", "pet-food", "--retry")
        assert (statuses(install, "mattresses"), statuses(install, "pet-food")) == (
            ["published"],
            ["published"],
        )
        assert simulator.calls == []
    notices = install.sql(f"SELECT notices {WINDOWS_OF}", "pet-food")[0][0]
    assert "6 of 12 answers came within 48 hours" in notices
