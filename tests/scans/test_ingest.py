import json

import pytest

from index.models import Answer, Assistant, Window
from scans.models import Call
from tests.factories import make_industry, make_window
from tests.shared_rows import built_once

pytestmark = pytest.mark.django_db


def answer(number=1, **fields):
    question = f"Which tea suits need {number}?"
    row = {"industry": "teas", "question": question, "assistant": "chatgpt", "text": "Fernly."}
    return row | {"asked_at": "2026-03-02T10:00:00Z"} | fields


@built_once
def industry():
    return make_industry(open=True)


@pytest.fixture
def ingest(industry, command, tmp_path):
    def run(*rows):
        path = tmp_path / "answers.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return command("ingest", path)

    return run


def keys():
    return list(Window.objects.order_by("date", "sequence").values_list("key", "run"))


def test_without_runs_a_utc_day_is_a_window(ingest):
    ingest(answer(asked_at="2026-03-02T23:30:00-07:00"), answer(), answer(2))
    assert keys() == [("2026-03-02", ""), ("2026-03-03", "")]
    assert set(Window.objects.values_list("kind", "status")) == {("import", "published")}


def test_runs_are_dated_by_their_earliest_answer_and_ordered_by_date_then_run(ingest):
    ingest(
        answer(run=10),
        answer(run=9),
        answer(2, run=9, asked_at="2026-03-05"),
        answer(run=11, asked_at="2026-03-01"),
    )
    assert keys() == [("2026-03-01", "11"), ("2026-03-02", "9"), ("2026-03-02-2", "10")]


@pytest.mark.parametrize("asked_at", ["2026-03-02T10:00:00Z", None])
def test_ingesting_twice_changes_nothing_however_the_rows_are_sorted(ingest, asked_at):
    rows = [answer(asked_at=asked_at), answer(2, asked_at=asked_at, assistant="ChatGPT")]
    ingest(*rows)
    assert "Published 0 windows. 1 had been" in ingest(*reversed(rows)).out
    assert Window.objects.get().answer_count == 2


def test_a_file_that_has_grown_by_a_run_adds_only_that_run(ingest):
    ingest(answer(run=1))
    ingest(answer(run=1), answer(run=2))
    assert keys() == [("2026-03-02", "1"), ("2026-03-02-2", "2")]


def test_an_edited_copy_of_a_published_run_is_refused(ingest):
    ingest(answer(run=1), answer(2, run=1))
    assert (
        "already published in teas/2026-03-02" in ingest(answer(run=1), answer(2, run=1, text="Oakwell")).err
    )


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (answer(industry="hats"), 'no industry called "hats"'),
        (answer(99), "is not a question of teas"),
        (answer(text="Oakwell."), "already answered this question"),
        (answer(2, asked_at="2099-01-01"), "in the future"),
        (answer(2, asked_at=None), "neither run nor asked_at"),
    ],
)
def test_a_wrong_row_is_named_and_nothing_is_written(ingest, row, cause):
    ran = ingest(answer(), answer(assistant="newcomer"), row)
    assert "answers.jsonl, line 3" in ran.err
    assert cause in ran.err
    assert not (Window.objects.exists() or Assistant.objects.filter(slug="newcomer").exists())


def test_an_import_may_not_predate_the_latest_window_and_then_none_of_the_file_is_written(ingest, industry):
    make_window(industry, {"chatgpt": ["Fernly"]})
    assert "would predate" in ingest(answer(asked_at="2026-04-01"), answer(asked_at="2026-01-01")).err
    assert Window.objects.count() == 1


def test_an_import_waits_for_an_unfinished_scan(ingest, industry):
    make_window(industry, {"chatgpt": ["Fernly"]}, published=False)
    assert "is unfinished" in ingest(answer(asked_at="2026-04-01")).err


def test_an_imported_assistant_is_disabled_and_nothing_is_started(ingest):
    ingest(answer(assistant="google-ai-mode"))
    assistant = Assistant.objects.get(slug="google-ai-mode")
    assert (assistant.name, assistant.enabled, Call.objects.count()) == ("Google AI Mode", False, 0)


def test_an_empty_text_is_an_error_and_not_an_answer(ingest):
    assert "line 2 has no text" in ingest(answer(), answer(2, text=" ")).err
    assert Window.objects.values_list("answer_count", "error_count").get() == (1, 1)


def test_only_web_addresses_are_kept_as_citations_and_a_redirect_is_credited_to_its_site(ingest):
    redirect = {
        "url": "https://vertexaisearch.cloud.google.com/grounding-api-redirect/x",
        "title": "fernly.example",
    }
    ingest(answer(citations=[redirect, "javascript:alert(1)", "https://www.leaves.example/a"]))
    assert [citation["domain"] for citation in Answer.objects.get().citations] == [
        "fernly.example",
        "leaves.example",
    ]


def test_an_import_never_sets_the_panel(teas, command, tmp_path, settings):
    teas()
    settings.VENDOR_KEYS["OPENAI_API_KEY"] = ""
    (tmp_path / "a.jsonl").write_text(json.dumps(answer()))
    assert command("ingest", tmp_path / "a.jsonl").code == 0
    assert "perplexity, gemini" in command("scan", "teas", "--dry-run").out


def test_stores_are_checked_before_their_verdicts_are_published(teas, command, tmp_path):
    teas()
    (tmp_path / "a.jsonl").write_text(json.dumps(answer()))
    command("ingest", tmp_path / "a.jsonl")
    assert Window.objects.get().results.get(entry__slug="fernly").rank == 1


@pytest.mark.parametrize("fields", [{}, {"run": "first"}, {"asked_at": None, "date": "2026-03-02"}])
def test_a_file_that_was_imported_with_its_escaped_breaks_is_not_published_again(ingest, monkeypatch, fields):
    rows = [answer(text=r"Two teas:\n\n1. Fernly\n2. Oakwell", **fields), answer(2, **fields)]
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("index.files.answers._has_escaped_breaks", lambda fields: False)
        ingest(*rows)
    assert Answer.objects.filter(text__contains=r"\n").exists()
    assert ingest(*rows).code == 0
    assert "already published" in ingest(rows[0], answer(2, text="Oakwell.", **fields)).err
    assert Window.objects.count() == 1
