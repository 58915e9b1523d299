"""The release's database upgrades, and serves what it served."""

import json
import sqlite3

import pytest

from index.models import Result
from tests.release.harness import SUFFIXES, fields_of
from tests.release.released import KEPT, parsed, without_additions


def kept_rows(install, table):
    return install.sql(f"SELECT {KEPT[table]} FROM {table} ORDER BY id")


def export_command(industry, key, kind):
    return f"export {industry} --window {key} --format {kind}"


@pytest.fixture(scope="module")
def before(release, tmp_path_factory):
    return release.with_database(tmp_path_factory.mktemp("before"))


@pytest.fixture(scope="module")
def install(release, tmp_path_factory):
    return release.with_database(tmp_path_factory.mktemp("upgraded"))


@pytest.fixture(scope="module")
def site(install):
    with install.serving() as running:
        yield running


@pytest.fixture(scope="module")
def printed(release, install, site):
    exports = [export_command(*window, kind) for window in release.windows for kind in SUFFIXES]
    others = ["makemigrations --check --dry-run", "migrate --check", "study export winter-coffee -o study"]
    return install.run_together([*exports, *release.surface["command_fields"], *others])


def test_serving_upgrades_the_database(release, install, printed):
    assert printed["migrate --check"] == ""  # it exits if a migration is unapplied
    assert "No changes" in printed["makemigrations --check --dry-run"]
    assert install.sql("PRAGMA foreign_key_check") == []
    tables = {name for (name,) in install.sql("SELECT name FROM sqlite_master WHERE type = 'table'")}
    assert set(release.surface["tables"]) - tables == set()


@pytest.mark.parametrize("table", KEPT)
def test_the_upgrade_keeps_stored_rows(before, install, site, table):
    rows = kept_rows(before, table)
    assert rows
    assert set(rows) - set(kept_rows(install, table)) == set()


def test_the_upgrade_marks_the_results_that_the_home_page_reads(install, site):
    names = ("rank", "previous_rank", "change", "trend", "long_trend")
    rows = install.sql(f"SELECT notable, {', '.join(names)} FROM index_result")
    assert {row[0] for row in rows} == {None, 1}
    for notable, *values in rows:
        values[3:] = [text and json.loads(text) for text in values[3:]]
        assert bool(notable) == Result(**dict(zip(names, values, strict=True))).could_be_news()


def test_the_searches_of_stored_answers_are_known(install, site):
    searched = install.sql("SELECT id FROM index_answer WHERE searched AND raw IS NOT NULL ORDER BY id")
    assert searched
    assert install.sql("SELECT answer_id FROM index_searches ORDER BY answer_id") == searched


@pytest.mark.parametrize("release", ["63dc3b4"], indirect=True)
def test_an_override_and_an_accepted_correction_stay_public(site):
    override = b"It moved its store to another platform."
    assert override in site.read("/brands/morrowbean/")
    log = site.read("/corrections/")
    assert override in log and b"Brindlecup Roastery" in log and b"The brand uses this name." in log


def test_published_figures_are_still_guarded(install, site):
    with pytest.raises(sqlite3.IntegrityError, match="published"):
        install.sql("UPDATE index_result SET average_position = 99")


def test_a_bundle_is_the_same_byte_for_byte(release, site, printed):
    for industry, key in release.windows:
        bundle = release.export(industry, key, "bundle")
        assert site.read(f"/industries/{industry}/{key}.bundle.json") == bundle
        assert printed[export_command(industry, key, "bundle")].encode() == bundle


@pytest.mark.parametrize("kind", ["json", "csv", "mentions"])
def test_an_export_keeps_its_fields_and_values(release, site, printed, kind):
    for industry, key in release.windows:
        served = site.read(f"/industries/{industry}/{key}{SUFFIXES[kind]}")
        old = parsed(kind, release.export(industry, key, kind))
        assert without_additions(parsed(kind, served), old) == old
        assert printed[export_command(industry, key, kind)].encode() == served


def test_every_route_answers_with_the_same_type_of_content(release, site):
    replies = {url: site.get(url) for url in release.surface["routes"]}
    found = {url: (reply.status, reply.headers.get_content_type()) for url, reply in replies.items()}
    assert found == {url: (200, kind) for url, kind in release.surface["routes"].items()}


def test_data_routes_keep_their_fields(release, site):
    for url, fields in release.surface["route_fields"].items():
        assert set(fields) - set(fields_of(site.read(url).decode())) == set(), url


def test_a_command_keeps_its_json_fields(release, printed):
    for line in release.surface["command_fields"]:
        assert set(release.surface["command_fields"][line]) - set(fields_of(printed[line])) == set()


def test_a_study_keeps_its_plan_and_its_table(release, install, site, printed):
    plan = release.unpacked("exports/plan.json")
    assert site.read("/studies/winter-coffee/plan.json") == plan
    assert (install.folder / "study" / "plan.json").read_bytes() == plan
    assert json.loads(printed["study report winter-coffee --format json"])["plan"]["intact"]
    table = (install.folder / "study" / "mentions.csv").read_text("utf-8")
    assert set(release.surface["study_fields"]) - set(fields_of(table)) == set()


@pytest.mark.slow
def test_the_admin_opens_the_stored_rows(install, site):
    statuses = install.open_admin(most_rows=40)
    assert {"/admin/index/window/1/change/", "/admin/audits/audit/1/change/"} <= set(statuses)
    assert {url: status for url, status in statuses.items() if status != 200} == {}
