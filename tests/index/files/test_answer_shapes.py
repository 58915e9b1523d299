"""Answer files in the shapes that people publish: our own cases first, then the outside ones."""
# ruff: noqa: E501

import csv
import io
import json

import openpyxl
import pytest

from index.models import Answer, Assistant, Listing, Mention, Question, Window
from index.models.windows import text_hash
from tests.data import shared
from tests.factories import make_industry
from tests.shared_rows import built_once

pytestmark = pytest.mark.django_db
Q1, Q2, Q3 = (f"Which tea suits need {number}?" for number in (1, 2, 3))
DAY = "2026-04-06"
FOOTER = "Ratings are collected by Oakwell."


def row(question=Q1, text="Fernly.", **fields):
    return {"industry": "teas", "question": question, "assistant": "chatgpt", "text": text} | fields


def lines(*rows):
    return "a.jsonl", "".join(json.dumps(row) + "\n" for row in rows).encode()


def document(value):
    return "a.json", json.dumps(value, indent=1).encode()


def table(*rows, delimiter=",", encoding="utf-8"):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows(rows)
    return "a.csv", buffer.getvalue().encode(encoding)


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for cells in rows:
            sheet.append(cells)
    book.save(buffer)
    return "a.xlsx", buffer.getvalue()


def windows():
    """Each window's id, its number of errors, and the names in its answers."""
    found = []
    for window in Window.objects.order_by("date", "sequence"):
        mentions = Mention.objects.filter(answer__window=window).order_by("answer__question", "position")
        found.append((window.key, window.error_count, " ".join(mention.entry.name for mention in mentions)))
    return found


@built_once
def teas():
    return make_industry(open=True)


@pytest.fixture
def ingest(teas, command, tmp_path):
    def run(file, *options):
        name, content = file() if callable(file) else file
        (tmp_path / name).write_bytes(content)
        return command("ingest", tmp_path / name, *options)

    return run


GIVEN = ("--industry", "teas", "--assistant", "chatgpt", "--date", DAY)
FERNLY = [(DAY, 0, "Fernly")]
ONE_ERROR = [(DAY, 1, "Fernly")]
# fmt: off
READ = {
    "other names": (lines({"Vertical": "Teas", "User Prompt": Q1, "Platform": "ChatGPT", "AI Response": "Fernly.", "Collected At": DAY}), (), FERNLY),
    "unix time": (lines(row(created=1775469600)), (), FERNLY),
    "date beside its timestamp": (lines(row(date=DAY, timestamp=f"{DAY}T09:00:00Z")), (), FERNLY),
    "time is a duration": (lines(row(time=2.4, date=DAY)), (), FERNLY),
    "options fill the gaps": (lines({"query": Q1, "output": "Fernly."}), GIVEN, FERNLY),
    "an option overrides a field that is off": (lines(row(category="gifts", industry=None)), (*GIVEN, "--column", "industry="), FERNLY),
    "objects for fields": (lines({"prompt": {"id": 4, "text": Q1}, "response": {"text": "Fernly."}}), GIVEN, FERNLY),
    "a chat completion": (lines({"prompt": Q1, "choices": [{"message": {"content": "Fernly."}}]}), (*GIVEN, "--column", "text=choices.0.message.content"), FERNLY),
    "joined files": (lines(row(date=DAY), {"category": "teas", "prompt": Q2, "engine": "chatgpt", "answer": "Oakwell.", "date": DAY}), (), [(DAY, 0, "Fernly Oakwell")]),
    "wrapped twice": (document({"models": [{"id": "m"}], "data": {"rows": [row(date=DAY)]}}), (), FERNLY),
    "the wrapper has the date": (document({"meta": {"day": DAY}, "items": [row()]}), ("--column", "date=file.meta.day"), FERNLY),
    "one answer with sources": (document(row(date=DAY, sources=[{"url": "https://a.example/"}])), (), FERNLY),
    "sources that are not URLs": (lines(row(date=DAY, sources=[{"name": "A blog"}])), (), FERNLY),
    "semicolons and a title": (table(["Responses"], [], ["Prompt", "Response"], [Q1, "Café Fernly; “mild”"], delimiter=";", encoding="cp1252"), GIVEN, FERNLY),
    "tabs in UTF-16": (table(["query", "reply"], [Q1, "Fernly\n\nOakwell"], delimiter="\t", encoding="utf-16"), GIVEN, [(DAY, 0, "Fernly Oakwell")]),
    "a heading opens the first cell": (table(["answer", "question"], ["## Picks\nFernly", Q1]), GIVEN, FERNLY),
    "a line that begins like its row": (table(["id", "question", "answer"], [1, Q1, "Fernly has\n1,200 reviews"]), GIVEN, FERNLY),
    "a cell that is a field's name": (table(["type", "question", "answer"], ["response", Q1, "Fernly"]), GIVEN, FERNLY),
    "a workbook with notes": (lambda: workbook(Notes=[["Model", "m-1"]], Data=[["Day", "Query", "Answer", "OK"], [46118, Q1, "Fernly", True], [46118, Q2, "Oakwell", False]]), GIVEN[:4], ONE_ERROR),
    "an error object": (lines(row(), row(Q2, None, error={"code": 429})), GIVEN, ONE_ERROR),
    "a failed status": (lines(row(status="completed"), row(Q2, "Oakwell is down", status="FAILED")), GIVEN, ONE_ERROR),
    "an HTTP status": (table(["prompt", "answer", "http_status"], [Q1, "Fernly", 200], [Q2, "Oakwell", 503]), GIVEN, ONE_ERROR),
    "a nested finish reason": (lines(row(meta={"finishReason": "STOP"}), row(Q2, "Oakwell an", meta={"finishReason": "MAX_TOKENS"})), GIVEN, ONE_ERROR),
    "errors that are none": (lines(row(error=False, errors=[], exception="None", status_code=20000, page={"status": 404})), GIVEN, FERNLY),
    "NULL for an answer": (table(["prompt", "answer"], [Q1, "Fernly"], [Q2, "NULL"]), GIVEN, ONE_ERROR),
    "a full spreadsheet cell": (table(["prompt", "answer"], [Q1, "Fernly"], [Q2, "Oakwell".ljust(32_767, "!")]), GIVEN, ONE_ERROR),
    "a refusal": (lines(row(), row(Q2, "Sorry, I cannot provide recommendations.")), GIVEN, ONE_ERROR),
    "an apology with a brand": (lines(row(text="I'm sorry, but I can't help with that. Ask Fernly.")), GIVEN, FERNLY),
    "a retried failure": (lines(row(text="", error="timeout"), row(), row(Q2, "Oakwell")), GIVEN, [(DAY, 0, "Fernly Oakwell")]),
    "a day of failures": (lines(row(date=DAY), row(text=None, ok=False, date="2026-04-07")), (), FERNLY),
    "repeats out of order": (lines(row(text="Oakwell", ts=f"{DAY} 15:00"), row(ts=f"{DAY} 09:00")), (), [*FERNLY, (f"{DAY}-2", 0, "Oakwell")]),
    "a round that says the same": (lines(*(row(text=text, ts=f"{DAY} 0{hour}:00") for hour, text in enumerate(["Fernly", "Oakwell", "Fernly"]))), (), [*FERNLY, (f"{DAY}-2", 0, "Oakwell"), (f"{DAY}-3", 0, "Fernly")]),
    "numbered trials": (table(["trial", "prompt", "answer"], [2, Q1, "Oakwell"], [1, Q1, "Fernly"]), GIVEN, [*FERNLY, (f"{DAY}-2", 0, "Oakwell")]),
    "an id for each answer": (table(["run_id", "prompt", "answer"], ["a7", Q1, "Fernly"], ["c2", Q2, "Oakwell"]), GIVEN, [(DAY, 0, "Fernly Oakwell")]),
    "one run, typed two ways": (lines(row(run="1"), row(Q2, "Oakwell", run="\uff11")), GIVEN, [(DAY, 0, "Fernly Oakwell")]),
    "run 1 every day": (lines(row(run=1, date=DAY), row(text="Oakwell", run=1, date="2026-04-07")), (), [*FERNLY, ("2026-04-07", 0, "Oakwell")]),
    "a run across midnight": (lines(row(run=1, date=f"{DAY} 23:59"), row(Q2, "Oakwell", run=1, date="2026-04-07 00:01")), (), [(DAY, 0, "Fernly Oakwell")]),
    "a run across months": (lines(row(run="a", date=DAY), row(Q2, "Oakwell", run="a", date="2026-06-01")), (), [*FERNLY, ("2026-06-01", 0, "Oakwell")]),
    "our format stays split by day": (lines(row(asked_at=DAY, wave=1), row(Q2, "Oakwell", asked_at="2026-04-07", wave=1)), (), [*FERNLY, ("2026-04-07", 0, "Oakwell")]),
}
REFUSED = {
    "an unknown date field": (lines(row(harvested="April 6, 2026")), (), '--column "asked_at=harvested"'),
    "a nested date": (lines(row(meta={"when": 1775469600000})), (), '"meta.when"'),
    "an ambiguous date": (table([*row(), "Logged"], [*row().values(), "04/06/2026"]), (), '"Logged"'),
    "a date around the list": (document({"exported": DAY, "rows": [row()]}), (), '"file.exported"'),
    "a date for a run": (lines(row(run=DAY)), (), '"asked_at=run"'),
    "a date that is none": (lines(row(date="last week")), (), "is not a date"),
    "two dates": (lines(row(date=DAY, created_at="2026-05-01")), (), "could be the asked_at"),
    "two texts": (lines({"prompt": Q1, "answer": "Fernly", "raw_response": "Oakwell"}), GIVEN, "could be the text"),
    "no assistant or model": (lines(row(assistant=None)), (), "--assistant NAME"),
    "no text": (table(["prompt", "said"], [Q1, "Fernly"]), GIVEN, 'fields are "prompt", "said"'),
    "no header": (table([Q1, "Fernly"]), GIVEN, "found no header"),
    "a column that is not there": (lines(row()), ("--column", "text=body"), 'no field "body"'),
    "two lists": (document({"chatgpt": [row()], "gemini": [row()]}), GIVEN, "could be the list"),
    "an unquoted comma": (("a.csv", f"prompt,answer\n{Q1},Fernly, Oakwell\n".encode()), GIVEN, "more cells"),
    "a file cut short": (("a.csv", f'prompt,answer\n{Q1},"Fernly and\nOak'.encode()), GIVEN, "is not closed"),
    "a formula error": (table(["prompt", "answer"], [Q1, "#NAME?"]), GIVEN, "spreadsheet error"),
    "two models, one assistant": (lines(row(model="m-1"), row(text="Oakwell", model="m-2")), GIVEN, "--column assistant="),
    "a stray repeat": (lines(row(), row(Q2), row(Q3), row(text="Oakwell")), GIVEN, "already answered"),
    "only failures": (lines(row(success=False)), GIVEN, "no answer to publish"),
    "a new question that names a brand": (lines(row("Is Fernly any good?")), (*GIVEN, "--add-questions"), "names the brand"),
    "leaving out a real sentence": (lines(row(text="We like Fernly."), row(Q2), row(Q3)), (*GIVEN, "--leave-out", "We like Fernly."), "cannot be left out"),
    "leaving out a name": (lines(row(), row(Q2), row(Q3)), (*GIVEN, "--leave-out", "Fernly"), "cannot be left out"),
}
# fmt: on


@pytest.mark.parametrize(("file", "options", "expected"), READ.values(), ids=READ)
def test_a_file_is_read_as_it_comes_and_only_once(ingest, file, options, expected):
    ran = ingest(file, *options)
    assert windows() == expected, ran.err
    assert "Published 0 windows" in ingest(file, *options).out


@pytest.mark.parametrize(("file", "options", "message"), REFUSED.values(), ids=REFUSED)
def test_nothing_is_published_on_a_guess(ingest, file, options, message):
    ran = ingest(file, *options)
    assert (ran.code, windows()) == (1, [])
    assert message in ran.err


def test_a_file_with_no_date_is_dated_today_with_a_warning(ingest):
    ran = ingest(
        lines(row(tokens=45210, version="2.1", sources=[{"url": "https://a.example/", "date": DAY}]))
    )
    assert "today’s date" in ran.err
    assert Window.objects.count() == 1


@pytest.mark.parametrize(
    "cell",
    [
        "https://a.example/1,2 | https://b.example/",
        "https://a.example/1,2,https://b.example/",
        '["https://a.example/1,2", {"url": "https://b.example/"}]',
        "['https://a.example/1,2', 'https://b.example/']",
    ],
)
def test_a_cell_can_list_citations(ingest, cell):
    ingest(table(["prompt", "answer", "sources"], [Q1, "Fernly", cell]), *GIVEN)
    urls = [citation["url"] for citation in Answer.objects.get().citations]
    assert urls == ["https://a.example/1,2", "https://b.example/"]


@pytest.mark.parametrize("extra", [{"timestamp": DAY}, {"harvested": DAY}, {"stop_reason": "length"}])
def test_a_file_that_was_published_without_some_fields_is_not_published_again(ingest, extra):
    """The first release ignored these fields, so it stored what the first call stores."""
    ingest(lines(row(), row(Q2)))
    before = windows()
    assert "Published 0 windows. 1 had been" in ingest(lines(row(**extra), row(Q2, **extra))).out
    assert windows() == before


def test_a_dry_run_shows_fields_and_windows_and_writes_nothing(ingest):
    file = table(["prompt", "answer", "cost"], [Q1, "Fernly", 2], ["Any oolong?", "", 1])
    ran = ingest(file, *GIVEN, "--assistant", "newcomer", "--add-questions", "--dry-run")
    for line in ('question "prompt"', "asked_at --date", 'ignored: "cost"', f"teas/{DAY} 1 answer, 1 error"):
        assert line in " ".join(ran.out.split())
    assert not windows()
    assert not (Question.objects.filter(text="Any oolong?") or Assistant.objects.filter(slug="newcomer"))


def test_added_questions_join_the_current_ones_once(ingest):
    before = list(Question.objects.values_list("text", flat=True))
    for _ in range(2):
        ingest(lines(row("Any oolong?")), *GIVEN, "--add-questions")
    version = Window.objects.get().question_set
    assert (version.version, [question.text for question in version.questions()]) == (
        2,
        [*before, "Any oolong?"],
    )
    assert version.industry.current_questions() == version


JOB = ["run_id", "prompt", "timestamp", "answer"]
LATE, NEXT_DAY = f"{DAY}T23:50:00Z", "2026-04-07T00:10:00Z"


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        pytest.param([JOB, ["b", Q1, LATE, "Fernly"], ["b", Q2, LATE, "Oakwell"], ["a", Q3, NEXT_DAY, "Fernly"]], [(DAY, 0, "Fernly Oakwell Fernly")], id="past midnight"),
        pytest.param([JOB, ["a", Q1, LATE, "Fernly"], ["a", Q2, LATE, ""], ["b", Q2, NEXT_DAY, "Oakwell"]], [(DAY, 0, "Fernly Oakwell")], id="a failure is tried again"),
        pytest.param([JOB, ["a", Q1, DAY, "Fernly"], ["a", Q2, DAY, "Oakwell"], ["b", Q1, LATE, "Oakwell"], ["c", Q2, LATE, "Fernly"]], [(DAY, 0, "Fernly Oakwell"), (f"{DAY}-2", 0, "Oakwell Fernly")], id="a second round"),
        pytest.param([JOB, ["a", Q1, DAY, "Fernly"], ["a", Q2, DAY, "Oakwell"], ["b", Q3, "2026-04-10", "Fernly"]], [(DAY, 0, "Fernly Oakwell"), ("2026-04-10", 0, "Fernly")], id="days later"),
        pytest.param([["run", *JOB[1:]], ["a", Q1, DAY, "Fernly"], ["b", Q2, DAY, "Oakwell"]], [(DAY, 0, "Fernly"), (f"{DAY}-2", 0, "Oakwell")], id="a field called run"),
    ],
)  # fmt: skip
def test_restarts_of_a_job_make_one_window(ingest, rows, expected):
    ingest(table(*rows), *GIVEN)
    assert windows() == expected


@pytest.mark.parametrize(
    ("texts", "stored"),
    [
        ([r"Mild:\r\n\nFernly", r"Or\noakwell"], ["Mild:\n\nFernly", "Or\noakwell"]),
        ([r"Fernly, in C:\new"], None),
        ([r"Type \n for Fernly", "Real\nbreak"], None),
    ],
)
def test_escaped_line_breaks_are_restored_only_in_a_file_without_real_ones(ingest, texts, stored):
    ingest(table(["prompt", "answer"], *zip((Q1, Q2), texts, strict=False)), *GIVEN)
    assert list(Answer.objects.order_by("question").values_list("text", flat=True)) == (stored or texts)


def test_numbered_columns_give_citations_but_titles_and_counts_do_not(ingest):
    header = ["prompt", "answer", "sources", "Source 1", "url_2", "Source 1 URL", "url_3"]
    ingest(
        table(header, [Q1, "Fernly", 2, "A guide", "https://b.example/", "https://a.example/", "N/A"]), *GIVEN
    )
    urls = [citation["url"] for citation in Answer.objects.get().citations]
    assert urls == ["https://a.example/", "https://b.example/"]


@pytest.mark.parametrize(
    ("texts", "errors"),
    [
        (["Upgrade to go on.", "Upgrade  to go on. ", "Upgrade to go on."], 3),
        (["Sign in with Oakwell."] * 3, 3),
        (["Try Oakwell.", "Try Oakwell.", "Try Fernly."], 0),
        (["Oakwell."] * 3, 0),
    ],
)
def test_one_reply_to_three_questions_is_canned_unless_it_is_only_a_name(ingest, texts, errors):
    rows = map(row, (Q1, Q2, Q3), texts)
    ran = ingest(lines(*rows, row(Q1, texts[0], assistant="perplexity")), *GIVEN)
    window = Window.objects.get()
    assert (window.error_count, window.answers.count()) == (errors, 4 - errors)
    assert ran.err.count("is a canned reply") == errors


def with_footer():
    rows = [row(question, f"Fernly wins test {n}.{FOOTER} Share") for n, question in enumerate((Q1, Q2, Q3))]
    return lines(*rows, row(Q1, f"{FOOTER} It is good.", assistant="perplexity"))


def test_a_repeated_sentence_that_names_a_brand_gets_a_warning(ingest):
    ran = ingest(with_footer(), *GIVEN)
    assert f"3 of chatgpt’s 3 answers in teas repeat “{FOOTER}”" in ran.err
    assert f"--leave-out '{FOOTER}'" in ran.err


@pytest.mark.parametrize(
    ("line", "warns"),
    [
        ("**Fernly Green Tea**", False),
        ("- Fernly No Fuss Tea", False),
        ("Fernly made this app.", True),
        ("Powered by Fernly", True),
    ],
)
def test_a_product_that_most_answers_recommend_is_not_a_footer(ingest, line, warns):
    rows = [row(question, f"Pick {n}\n\n{line}") for n, question in enumerate((Q1, Q2, Q3))]
    assert ("--leave-out" in ingest(lines(*rows), *GIVEN, "--dry-run").err) == warns


@pytest.mark.parametrize(("reply", "published"), [("", 0), ("y", 1)])
def test_a_person_at_a_terminal_is_asked_first(ingest, monkeypatch, reply, published):
    monkeypatch.setattr("shortlist.management.commands.ingest.is_interactive", lambda: True)
    monkeypatch.setattr("shortlist.management.commands.ingest.ask", lambda question: reply)
    ingest(with_footer(), *GIVEN)
    assert Window.objects.count() == published


def test_a_sentence_left_out_is_not_stored_and_the_window_says_so(ingest, command, client, tmp_path):
    assert "repeat “" not in ingest(with_footer(), *GIVEN, "--leave-out", FOOTER).err
    assert Mention.objects.get(entry__name="Oakwell").answer.member.slug == "perplexity"
    answer = Answer.objects.earliest("pk")
    assert (answer.text, answer.sha256) == ("Fernly wins test 0.  Share", text_hash(answer.text))
    assert f"“{FOOTER}” from 3 answers" in client.get(answer.window.get_absolute_url()).text
    (tmp_path / "b.json").write_text(command("export", "teas", "--format", "bundle").out)
    assert "4 of 4 answers were matched again" in command("verify", tmp_path / "b.json").out
    assert "Published 0 windows" in ingest(with_footer(), *GIVEN).out


def test_mentions_reads_a_table_and_marks_failed_rows(command, tmp_path):
    (tmp_path / "brands.csv").write_text("brand\nFernly\n")
    (tmp_path / "a.csv").write_text("said,finish_reason\nFernly,stop\nFernly an,length\n")
    options = ("--industry", "teas", "--column", "text=said")
    ran = command("mentions", "--brands", tmp_path / "brands.csv", tmp_path / "a.csv", *options)
    good, failed = map(json.loads, ran.out.splitlines())
    assert [mention["brand"] for mention in good["mentions"]] == ["Fernly"]
    assert failed == {"mentions": [], "error": '"finish_reason" is "length"'}


MARCH = "2026-03-02"
OUTSIDE = {
    "date-key-1.jsonl": [(MARCH, 0, "Fernly Mossvale")],
    "date-key-2.jsonl": [(MARCH, 0, "Fernly"), ("2026-03-09", 0, "Mossvale")],
    "failed-row-1.jsonl": [(None, 1, "Fernly")],
    "failed-row-2.jsonl": [(None, 1, "Fernly")],
    "repeats-1.jsonl": [(MARCH, 0, "Fernly"), (f"{MARCH}-2", 0, "Mossvale"), (f"{MARCH}-3", 0, "Fernly")],
    "repeats-2.jsonl": [
        (MARCH, 0, "Fernly"),
        (f"{MARCH}-2", 0, "Mossvale"),
        ("2026-03-09", 0, "Fernly"),
        ("2026-03-09-2", 0, ""),
    ],
    "repeats-3.jsonl": [(MARCH, 0, "Fernly"), ("2026-03-30", 0, "Mossvale")],
    "csv-answers-1.csv": [(None, 0, "Fernly Mossvale")],
    "csv-answers-2.csv": [(MARCH, 0, "Mossvale")],
    "other-keys.jsonl": [(None, 0, "Fernly")],
    "wrapped-1.json": [(None, 0, "Fernly")],
    "citation-count.jsonl": [(None, 0, "Fernly")],
    "escaped-newlines.csv": [(MARCH, 0, "Mossvale Fernly")],
    "chat-roles.csv": [(MARCH, 0, "Mossvale")],
}


@pytest.fixture
def outside(command):
    folder = shared("imports")
    assert command("load", "--open", folder / "tea-brands.csv", folder / "tea-questions.csv").code == 0
    return folder


@pytest.mark.parametrize("name", OUTSIDE)
def test_outside_files_give_their_expected_windows(command, outside, name):
    assert command("ingest", outside / name).code == 0
    today = Window.objects.first().published_at.date().isoformat()
    assert windows() == [(key or today, *rest) for key, *rest in OUTSIDE[name]]


def test_an_outside_job_that_was_restarted_is_one_window(command, outside):
    assert "restarts of one job" in command("ingest", outside / "restarted-job.csv").err
    window = Window.objects.get()
    assert (window.answers.count(), window.panel.count()) == (4, 2)
    assert "Published 0 windows. 1 had been" in command("ingest", outside / "restarted-job.csv").out


@pytest.mark.parametrize(
    ("name", "options", "count"),
    [("numbered-citations.csv", (), 2), ("nested-content.json", ("--assistant", "google-ai-mode"), 1)],
)
def test_outside_files_keep_their_citations(command, outside, name, options, count):
    assert command("ingest", outside / name, "--industry", "tea", *options).code == 0
    answer = Answer.objects.get()
    assert (answer.window.key, len(answer.citations)) == (MARCH, count)


def test_outside_files_that_need_options(command, outside):
    assert "--add-questions" in command("ingest", outside / "unloaded-question.jsonl").err
    assert "Published 1" in command("ingest", outside / "unloaded-question.jsonl", "--add-questions").out
    mentions = (
        "mentions",
        "--brands",
        outside / "tea-brands.csv",
        outside / "wrapped-2.json",
        "--industry=tea",
    )
    assert '"brand": "Mossvale"' in command(*mentions).out
    assert '"brand": "Mossvale"' in command(*mentions, "--column", "text=content.markdown_text").out


def test_load_takes_the_industry_that_a_table_lacks(command, tmp_path):
    (tmp_path / "b.csv").write_text("Company,Category\nFernly,\nOakwell,Coffee\n")
    (tmp_path / "q.csv").write_text("id,prompt_text\n7,Any oolong?\n")
    assert "needs the columns industry" in command("load", tmp_path / "q.csv").err
    assert command("load", "--industry", "Tea", tmp_path / "b.csv", tmp_path / "q.csv").code == 0
    assert set(Listing.objects.values_list("industry__slug", "brand__name")) == {
        ("tea", "Fernly"),
        ("coffee", "Oakwell"),
    }
    assert Question.objects.get(industry__slug="tea").text == "Any oolong?"


def test_outside_tables_without_an_industry(command):
    assert command("load", "--industry", "tea", *shared("imports").glob("no-industry-*.csv")).code == 0
    assert (Listing.objects.count(), Question.objects.count()) == (2, 1)
