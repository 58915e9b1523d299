"""The release's database upgrades, and serves what it served."""

import json
import sqlite3

import pytest

from tests.release import released
from tests.release.harness import SUFFIXES, fields_of
from tests.release.released import KEPT, SURFACE, WINDOWS, parsed, without_additions


def kept_rows(install, table):
    return install.sql(f"SELECT {KEPT[table]} FROM {table} ORDER BY id")


def export_command(industry, key, kind):
    return f"export {industry} --window {key} --format {kind}"


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    return released.with_database(tmp_path_factory.mktemp("before"))


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    return released.with_database(tmp_path_factory.mktemp("upgraded"))


@pytest.fixture(scope="module")
def site(install):
    with install.serving() as running:
        yield running


@pytest.fixture(scope="module")
def printed(install, site):
    exports = [export_command(*window, kind) for window in WINDOWS for kind in SUFFIXES]
    others = ["makemigrations --check --dry-run", "migrate --check", "study export winter-coffee -o study"]
    return install.run_together([*exports, *SURFACE["command_fields"], *others])


def test_serving_upgrades_the_database(install, printed):
    assert printed["migrate --check"] == ""  # it exits if a migration is unapplied
    assert "No changes" in printed["makemigrations --check --dry-run"]
    assert install.sql("PRAGMA foreign_key_check") == []
    tables = {name for (name,) in install.sql("SELECT name FROM sqlite_master WHERE type = 'table'")}
    assert set(SURFACE["tables"]) - tables == set()


@pytest.mark.parametrize("table", KEPT)
def test_the_upgrade_keeps_stored_rows(before, install, site, table):
    rows = kept_rows(before, table)
    assert rows
    assert set(rows) - set(kept_rows(install, table)) == set()


def test_published_figures_are_still_guarded(install, site):
    with pytest.raises(sqlite3.IntegrityError, match="published"):
        install.sql("UPDATE index_result SET average_position = 99")


@pytest.mark.parametrize(("industry", "key"), WINDOWS)
def test_a_bundle_is_the_same_byte_for_byte(site, printed, industry, key):
    bundle = released.export(industry, key, "bundle")
    assert site.read(f"/industries/{industry}/{key}.bundle.json") == bundle
    assert printed[export_command(industry, key, "bundle")].encode() == bundle


@pytest.mark.parametrize("kind", ["json", "csv", "mentions"])
@pytest.mark.parametrize(("industry", "key"), WINDOWS)
def test_an_export_keeps_its_fields_and_values(site, printed, industry, key, kind):
    served = site.read(f"/industries/{industry}/{key}{SUFFIXES[kind]}")
    old = parsed(kind, released.export(industry, key, kind))
    assert without_additions(parsed(kind, served), old) == old
    assert printed[export_command(industry, key, kind)].encode() == served


def test_every_route_answers_with_the_same_type_of_content(site):
    replies = {url: site.get(url) for url in SURFACE["routes"]}
    found = {url: (reply.status, reply.headers.get_content_type()) for url, reply in replies.items()}
    assert found == {url: (200, kind) for url, kind in SURFACE["routes"].items()}


def test_data_routes_keep_their_fields(site):
    for url, fields in SURFACE["route_fields"].items():
        assert set(fields) - set(fields_of(site.read(url).decode())) == set(), url


@pytest.mark.parametrize("line", SURFACE["command_fields"])
def test_a_command_keeps_its_json_fields(printed, line):
    assert set(SURFACE["command_fields"][line]) - set(fields_of(printed[line])) == set()


def test_a_study_keeps_its_plan_and_its_table(install, site, printed):
    plan = released.unpacked("exports/plan.json")
    assert site.read("/studies/winter-coffee/plan.json") == plan
    assert (install.folder / "study" / "plan.json").read_bytes() == plan
    assert json.loads(printed["study report winter-coffee --format json"])["plan"]["intact"]
    table = (install.folder / "study" / "mentions.csv").read_text("utf-8")
    assert set(SURFACE["study_fields"]) - set(fields_of(table)) == set()


@pytest.mark.slow
def test_the_admin_opens_the_stored_rows(install, site):
    statuses = install.open_admin(most_rows=40)
    assert {"/admin/index/window/1/change/", "/admin/audits/audit/1/change/"} <= set(statuses)
    assert {url: status for url, status in statuses.items() if status != 200} == {}
