"""A fix of capitals reaches the next window, and the question is still compared with its earlier self."""

import csv
import json

import pytest

from index.catalog import edits
from index.method import verify
from index.method.verify_format import digest
from index.sources.recent import answers_in
from index.windows import bundles, exports
from shortlist.site.links import question_url, window_url
from stability import observing
from tests.catalog import edit_catalog
from tests.factories import make_industry, make_window

pytestmark = pytest.mark.django_db
QUESTIONS = [f"Which tea suits christmas {number}?" for number in range(10)]
FIXED = [text.replace("christmas", "Christmas") for text in QUESTIONS]


def ask(industry, texts):
    edit_catalog(edits.SetQuestions(industry=industry, questions=[(text, "") for text in texts]))


def four_weeks(slug, later_questions):
    industry, windows = make_industry(slug, questions=QUESTIONS), []
    for week, count in enumerate((1, 1, 1, 10)):
        ask(industry, later_questions if week == 3 else QUESTIONS)
        windows.append(make_window(industry, {"chatgpt": ["Fernly."] * count + ["Oakwell."] * (10 - count)}))
    return windows


def test_the_figures_are_those_of_unchanged_questions():
    plain, fixed = four_weeks("plain", QUESTIONS), four_weeks("fixed", FIXED)
    ranking = exports.window_data(fixed[-1])["ranking"]
    assert ranking == exports.window_data(plain[-1])["ranking"]
    assert ranking[0]["change"] == "up"
    assert fixed[-1].notices[0]["text"].endswith("version 2: 10 with other capitals or quotes.")
    assert {answer.question for answer in observing.observed(fixed)} == set(FIXED)
    for window, asked in ((fixed[-2], QUESTIONS), (fixed[-1], FIXED)):
        data = bundles.bundle_data(window)
        assert [question["text"] for question in data["questions"]] == asked
        assert verify.verify(json.dumps(data | {"sha256": digest(data)}).encode()).differences == []


def test_the_question_keeps_its_page_and_its_id(client):
    windows = four_weeks("teas", FIXED)
    old, new = (window.question_set.questions()[0] for window in windows[-2:])
    assert question_url(old.industry, old) == question_url(new.industry, new)
    page = client.get(question_url(new.industry, new))
    assert (page.context["asked"].question.text, len(page.context["pool"].answers)) == (FIXED[0], 4)
    assert (
        window_url("question", windows[0], old.pk)
        in client.get(window_url("question", windows[-1], new.pk)).text
    )
    for table in ("answers", "mentions"):
        rows = csv.DictReader(client.get(f"/data/{table}.csv").getvalue().decode("utf-8-sig").splitlines())
        assert len({row["question_id"] for row in rows}) == len(QUESTIONS)
    assert {answer.question for answer in answers_in(windows)} == set(FIXED)


def test_a_new_order_has_a_notice():
    assert four_weeks("teas", QUESTIONS[::-1])[-1].notices[0]["text"].endswith("questions in another order.")


def test_a_file_of_answers_is_still_known_after_the_fix(command, tmp_path):
    industry = make_industry(questions=QUESTIONS[:1], open=True)

    def ingest(day):
        row = {"industry": "teas", "question": QUESTIONS[0], "assistant": "chatgpt", "text": "Fernly."}
        (tmp_path / "answers.jsonl").write_text(json.dumps(row | {"asked_at": day}))
        assert command("ingest", tmp_path / "answers.jsonl").code == 0

    ingest("2026-03-02")
    ask(industry, FIXED[:1])
    ingest("2026-03-02")
    ingest("2026-03-09")
    asked = [window.answers.get().question.text for window in industry.windows.order_by("date")]
    assert asked == [QUESTIONS[0], FIXED[0]]
