"""The open-data tables, read as their users would read them."""

import gzip
import html
import io
import json
import re

import frictionless
import pandas as pd
import pytest

from index.models import Assistant, Window
from index.opendata import tables
from index.windows.purging import purge
from tests.data import shared
from tests.factories import FIRST_DAY, make_industry, make_window
from tests.shared_rows import built_once
from tests.shortlist.site.pages import HOSTILE, Html, make_hostile, make_teas

NAMES = ["windows", "scores", "answers", "mentions", "citations", "products", "searches", "labels"]
WINDOW, BRAND = ["industry", "window"], ["industry", "window", "slug"]


@built_once
def history():
    """Teas, hostile text, and an open industry with trends, two windows a day and a score of exactly 6.25."""
    make_teas()
    make_hostile()
    socks = make_industry("socks", brands=["Woolly", "+Plus, “Two”"], questions=16, open=True)
    sources = [
        {"url": "https://uncited.example/", "title": "", "domain": "uncited.example", "retrieved": True},
        {"url": "https://blog.darned.example/a", "title": '=1+1,\r\n"b"', "domain": "blog.darned.example"},
    ]
    for named in range(1, 5):
        texts = ["Woolly"] * named + ["Any."] * (16 - named)
        fields = {"citations": sources, "searched": None, "asked_at": None, "model": ""}
        make_window(socks, {"chatgpt": texts}, at=FIRST_DAY, verdicts={"Woolly": ""}, **fields)


def download(client, name):
    response = client.get(f"/data/{name}.csv")
    assert response.streaming
    return response.getvalue()


def frames(client):
    return {name: pd.read_csv(io.BytesIO(download(client, name)), parse_dates=["date"]) for name in NAMES}


def errors(folder):
    report = frictionless.validate(folder / "datapackage.json")
    assert [task.name for task in report.tasks] == NAMES
    return report.flatten(["type", "message"])


def assert_recomputable(data):
    """Counts every figure again from the answers and mentions, with none of the product's code."""
    scores = data["scores"].set_index(BRAND)
    answers = data["answers"].groupby(WINDOW).size().rename("answers")
    counted = (
        data["mentions"]
        .groupby(BRAND)
        .agg(
            mentions=("position", "size"),
            places=("position", "sum"),
            questions_hit=("question_id", "nunique"),
        )
    )
    own = (
        counted.reindex(scores.index, fill_value=0).join(answers).join(data["windows"].set_index(WINDOW).open)
    )

    def tenths(top, bottom):
        return (20 * top + bottom) // (2 * bottom) / 10

    is_scored = own.open | (scores.verdict == "shopify")
    own["score"] = tenths(100 * own.mentions, own.answers).where(is_scored)
    own["average_position"] = tenths(own.places, own.mentions.where(own.mentions > 0))
    ranked = own.mentions.where(is_scored & (own.mentions > 0))
    own["rank"] = ranked.groupby(WINDOW).rank(method="min", ascending=False)
    figures = ["mentions", "answers", "score", "rank", "average_position", "questions_hit"]
    pd.testing.assert_frame_equal(own[figures], scores[figures], check_dtype=False, check_exact=True)


def test_every_score_can_be_recomputed_with_pandas(client, history, monkeypatch):
    monkeypatch.setattr(tables, "BATCH", 3)
    data = frames(client)
    assert_recomputable(data)
    scores = data["scores"]
    assert (len(data["windows"]), len(scores)) == (8, 2 * 7 + 2 * 2 + 4 * 2)
    assert list(scores[scores.slug == "woolly"].score) == [6.3, 12.5, 18.8, 25.0]
    assert scores[scores.slug == "brightleaf"][["score", "rank"]].isna().all(axis=None)
    assert scores.date.is_monotonic_increasing
    assert list(data["windows"].query("industry == 'teas'").previous.fillna("")) == ["", "2026-03-02"]


def test_the_real_answers_validate_and_can_be_recomputed(db, client, command, tmp_path):
    for name in ("questions.csv", "brands.csv", "answers.jsonl"):
        lines = (shared("answers") / name).read_text("utf-8").split("\n")
        kept = [line for line in lines if "mattress-queen" in line or line.startswith("industry,")]
        (tmp_path / name).write_text("\n".join(kept), "utf-8")
    command("load", "--open", tmp_path / "questions.csv", tmp_path / "brands.csv")
    command("ingest", tmp_path / "answers.jsonl")
    data = frames(client)
    assert len(data["answers"]) == 24
    assert_recomputable(data)
    command("export", "--all", "-o", tmp_path / "out")
    assert errors(tmp_path / "out") == []


def test_scores_agree_with_each_windows_own_csv(client, history):
    scores = frames(client)["scores"].dropna(subset="score")
    assert scores.trend_change.notna().any()
    for (industry, window), rows in scores.groupby(WINDOW):
        text = client.get(f"/industries/{industry}/{window}.csv").text
        own = pd.read_csv(io.StringIO(text), parse_dates=["date"])
        both = [name for name in rows if name not in ("domain", "verdict", "previous_rank")]
        pd.testing.assert_frame_equal(rows[both].reset_index(drop=True), own[both], check_dtype=False)


def test_the_export_is_the_same_as_the_site_and_is_a_valid_data_package(client, command, history, tmp_path):
    folder = tmp_path / "new" / "folder"
    ran = command("export", "--all", "-o", folder)
    assert (ran.code, ran.out, "8 windows" in ran.err) == (0, "", True)
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == {
        "datapackage.json": client.get("/data/datapackage.json").content,
        **{f"{name}.csv": download(client, name) for name in NAMES},
    }
    assert errors(folder) == []
    resources = json.loads((folder / "datapackage.json").read_bytes())["resources"]
    assert all(field["description"] for resource in resources for field in resource["schema"]["fields"])

    answers = folder / "answers.csv"
    answers.write_bytes(answers.read_bytes().replace(b",gemini,", b",other,"))
    assert {kind for kind, _ in errors(folder)} == {"foreign-key"}


def test_citations_are_the_cited_sources_and_text_stays_text(client, history):
    data = frames(client)
    socks = data["citations"].query("industry == 'socks'")
    assert len(socks) == 4 * 16
    assert socks[["position", "title", "site"]].drop_duplicates().values.tolist() == [
        [1, '\'=1+1,\r\n"b"', "darned.example"]
    ]
    assert {f"Evil {HOSTILE}", "'+Plus, “Two”"} <= set(data["scores"].brand)


def test_nothing_withheld_or_purged_appears(client, history):
    def shown(assistant):
        data = {name: rows[rows.assistant == assistant] for name, rows in list(frames(client).items())[2:5]}
        return (
            set(data["answers"].text_status),
            data["mentions"].text.notna().any(),
            len(data["citations"]) > 0,
        )

    assert (shown("chatgpt"), shown("gemini")) == (({"public"}, True, True), ({"withheld"}, False, False))
    assert not any(re.search(b"fERNLY|Confidentially", download(client, name)) for name in NAMES)
    Assistant.objects.update(public=True)
    assert shown("gemini") == ({"public"}, True, True)
    purge(assistant=Assistant.objects.get(slug="gemini"))
    assert shown("gemini") == ({"purged"}, False, False)
    assert_recomputable(frames(client))


def test_unpublished_windows_and_studies_are_left_out(client, history):
    before = [download(client, name) for name in NAMES]
    window = make_window(make_industry("hats"), {"chatgpt": ["Fernly"]}, published=False)
    study = {"kind": "study", "status": "published", "published_at": FIRST_DAY, "answer_count": 1}
    for state in ({"status": "held"}, {"status": "abandoned"}, study):
        Window.objects.filter(pk=window.pk).update(**state)
        assert [download(client, name) for name in NAMES] == before


def test_a_table_is_read_as_it_is_sent(client, history, django_assert_num_queries):
    with django_assert_num_queries(3):
        parts = iter(client.get("/data/scores.csv").streaming_content)
        assert [next(parts)[:16] for _ in range(2)] == [b"industry,window,", b"teas,2026-03-02,"]
    assert len(list(parts)) == 7


def test_a_tables_headers(client, history):
    response = client.get("/data/scores.csv", headers={"Accept-Encoding": "gzip"})
    assert gzip.decompress(response.getvalue()) == download(client, "scores")
    assert response["Access-Control-Allow-Origin"] == "*"
    assert response["Cache-Control"] == "public, max-age=0, s-maxage=60"
    assert client.get("/data/users.csv").status_code == 404
    assert client.post("/data/scores.csv").status_code == 405


def test_the_pages_example_runs(client, history):
    page = Html(client.get("/data/").text)
    assert (
        "8 rankings of 3 industries, based on 107 answers. They run from March 2, 2026, to March 9, 2026"
        in page.text
    )
    *lines, last = html.unescape(re.search(r'<pre id="example">(.*?)</pre>', page.source, re.S)[1]).split(
        "\n"
    )
    assert len(lines) == 2
    names = {"file": io.BytesIO(download(client, "scores"))}
    exec("\n".join(lines).replace('"http://127.0.0.1:8000/data/scores.csv"', "file"), names)
    assert eval(last, names).loc["2026-03-09", "Fernly"] == 84.2


def test_invented_rankings_among_real_ones_are_marked(client, history):
    assert "(simulated)" not in client.get("/data/datapackage.json").text
    hats = make_industry("hats")
    type(hats).objects.filter(pk=hats.pk).update(simulated=True)
    make_window(
        hats, {"chatgpt": ["Fernly"]}, citations=[{"url": "https://a.example/", "domain": "a.example"}]
    )
    assert "Simulated data is included, in 1 ranking" in Html(client.get("/data/").text).text
    assert "marked as simulated" in client.get("/data/datapackage.json").json()["description"]
    filled = [rows for rows in frames(client).values() if len(rows)]
    assert [set(rows[rows.simulated].industry) for rows in filled] == [{"hats"}] * 5


def test_an_empty_site_has_valid_empty_tables(db, client, command, tmp_path):
    assert "No ranking has been published yet" in client.get("/data/").text
    assert "0 windows" in command("export", "--all", "-o", tmp_path).err
    assert errors(tmp_path) == []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Name an industry"),
        ("--all", "-o FOLDER"),
        ("teas --all -o out", "takes no industry"),
        ("--all --private -o out", "--private"),
        ("--all --format json -o out", "--format"),
        ("--all -o answers.csv", "is a file"),
        ("--all -o answers.csv/out", "Cannot write"),
        ("--all -o .", "answers.csv is not from an earlier export"),
    ],
)
def test_a_mistake_gets_a_message_and_loses_nothing(db, command, tmp_path, monkeypatch, line, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "answers.csv").write_text("mine")
    ran = command("export", *line.split())
    assert (ran.code, message in ran.err) == (1, True)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"answers.csv": "mine"}


def test_an_earlier_export_is_replaced_only_by_a_whole_one(db, command, tmp_path, monkeypatch):
    def files():
        return {file.name: file.read_bytes() for file in tmp_path.iterdir()}

    def disk_full(domain):
        raise OSError(28, "No space left on device")

    command("export", "--all", "-o", tmp_path)
    before = files()
    make_window(make_industry(), {"chatgpt": ["Fernly"]}, citations=[{"url": "", "domain": "a.example"}])
    with monkeypatch.context() as patch:
        patch.setattr(tables, "registrable", disk_full)
        assert "No space left" in command("export", "--all", "-o", tmp_path).err
    assert files() == before
    assert command("export", "--all", "-o", tmp_path).code == 0
    assert b"Fernly" in files()["scores.csv"]
