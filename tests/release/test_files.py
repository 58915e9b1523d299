"""The release's bundles verify, and its input files are read as they were."""

import json

import pytest

from tests.release import released
from tests.release.released import without_additions

MENTIONS = "mentions --brands brands.csv answers.jsonl"
TEA = "export tea --window 2026-01-12 --format bundle"


@pytest.fixture(scope="module")
def install(release, tmp_path_factory):
    return released.with_inputs(tmp_path_factory.mktemp("files"))


@pytest.fixture(scope="module")
def printed(release, install):
    for industry, key in release.windows:
        (install.folder / f"{industry}-{key}.json").write_bytes(release.export(industry, key, "bundle"))
    return install.run_together(
        [
            *(f"verify {industry}-{key}.json" for industry, key in release.windows),
            MENTIONS,
            "load coffee.toml",
            "load brands.csv questions.csv --open",
            "ingest answers.jsonl",
            TEA,
        ]
    )


def test_a_released_bundle_verifies(release, printed):
    for industry, key in release.windows:
        said = printed[f"verify {industry}-{key}.json"]
        assert f"Verified {industry}/{key}" in said
        assert json.loads(release.export(industry, key, "bundle"))["sha256"] in said


def test_a_released_bundle_with_a_changed_score_does_not_verify(release, install):
    bundle = json.loads(release.export(*release.windows[0], "bundle"))
    bundle["ranking"][0]["score"] -= 1
    (install.folder / "changed.json").write_text(json.dumps(bundle))
    assert b"score" in install.run("verify", "changed.json", status=1)


def test_a_catalog_in_toml_loads(release, install, printed):
    old = json.loads(release.export(*release.windows[0], "bundle"))
    brands = {(entry["slug"], entry["name"]) for entry in old["roster"]}
    assert brands - set(install.sql("SELECT slug, name FROM index_brand")) == set()
    asked = {(question["text"],) for question in old["questions"]}
    assert asked - set(install.sql("SELECT text FROM index_question")) == set()


@pytest.mark.parametrize("field", ["questions", "answer_records", "mentions", "ranking"])
def test_a_catalog_in_csv_and_recorded_answers_give_the_same_window(release, printed, field):
    old = json.loads(release.export("tea", "2026-01-12", "bundle"))[field]
    new = json.loads(printed[TEA])[field]
    if field == "ranking":  # a later method may estimate the intervals differently
        old = [{key: row[key] for key in ("brand", "slug", "mentions", "score", "rank")} for row in old]
    assert without_additions(new, old) == old


def test_mentions_prints_the_same_lines(release, printed):
    old = [
        json.loads(line) for line in (release.folder / "exports" / "mentions.jsonl").read_bytes().splitlines()
    ]
    assert without_additions([json.loads(line) for line in printed[MENTIONS].splitlines()], old) == old
