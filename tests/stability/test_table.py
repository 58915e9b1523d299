import json

import pytest

from tests.stability.waves import write_made_up_table

HEADER = "assistant,question,date,brand,position"
TWO_DAYS = "a,q,2026-03-02,Fernly,1\na,q,2026-03-02,Oakwell,2\na,q,2026-03-13,Fernly,1\n"


@pytest.fixture
def table(command, tmp_path):
    """No test here may touch the database, so each also shows that none is needed."""

    def run(text, *options):
        (tmp_path / "t.csv").write_text(text)
        return command("stability", "--table", tmp_path / "t.csv", *options)

    return run


def repeat(table, text):
    ran = table(text, "--format", "json")
    assert ran.code == 0, ran.err
    (assistant,) = json.loads(ran.out)["assistants"].values()
    return {name: found and round(found["rate"], 3) for name, found in assistant["repeat"].items()}


@pytest.mark.slow
def test_reading_a_table_leaves_no_file_behind(shell, tmp_path_factory):
    assert shell("stability", "--table", write_made_up_table(tmp_path_factory.mktemp("table"))).code == 0
    assert not list(shell.folder.iterdir())


def test_a_table_is_reported_as_text(command, tmp_path):
    ran = command("stability", "--table", write_made_up_table(tmp_path))
    assert (ran.code, ran.err.count("Warning"), "baseline is left out" in ran.err) == (0, 1, True)
    assert "A brand that chatgpt shortlists is shortlisted again roughly 80 times in 100." in ran.out
    assert "0.80 (0.00–0.86)" in ran.out
    assert "In every run (2 to 3 runs), by number of questions: A (1), B (1)" in ran.out


def test_a_table_with_uncapped_labels_shows_how_often_the_cap_applies(table):
    rows = [f"a,q,2026-03-0{day},b{n},{n},top_choice" for day in (2, 3) for n in range(1, day + 1)]
    report = json.loads(table("\n".join([f"{HEADER},label", *rows]), "--format", "json").out)
    assert report["assistants"]["a"]["labels"]["top_choice_capped"]["rate"] == 0.5
    assert "capped must be true, false or empty" in table(f"{HEADER},capped\na,q,2026-03-02,A,1,maybe\n").err


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\n{TWO_DAYS}",
        "My export\n\nRank;Brand;Date;Prompt;Engine\n1,0;Fernly;02/03/2026;q;A\n2;Oakwell;2.3.2026;Q;a\n"
        "1st;FERNLY ;13/03/2026;q;a\n",
        f"{HEADER},label\na,q,2 March 2026,Oakwell,2.0,\na,q,2026-03-02T09:00Z,Fernly,1,n/a\na,q,46094,Fernly,1,\n",
    ],
)
def test_other_spellings_give_the_same_rates(table, text):
    found = repeat(table, text)
    assert (found["named"], found["position"], found["first"], found["shortlist"]) == (0.667, 0.667, 1, None)


def test_without_labels_the_report_says_what_is_missing(table):
    out = table(f"{HEADER}\n{TWO_DAYS}").out
    assert "A brand that a names is named again roughly 67 times in 100." in out
    assert "No labels." in out
    assert "Small sample." in out


@pytest.mark.parametrize("nobody", [",", "N/A,", ",0"])
def test_an_empty_brand_is_an_answer_that_named_nobody(table, nobody):
    assert (
        repeat(table, f"{HEADER}\na,q,2026-03-02,A,1\na,q,2026-03-03,A,1\na,q,2026-03-04,{nobody}\n")["named"]
        == 0.5
    )


def test_runs_and_industries_tell_answers_apart(table):
    rows = "a,q,2026-03-02,A,1,1,x\na,q,2026-03-02,A,1,2,x\na,q,2026-03-02,B,1,1,y\n"
    assert repeat(table, f"{HEADER},run,industry\n{rows}")["named"] == 1


def test_labels_and_use_cases_are_read_in_any_case(table):
    rows = "a,q,2026-03-02,A,1,Top Choice,Travel\na,q,2026-03-03,A,1,one-of-many,travel\n"
    found = repeat(table, f"{HEADER},label,use case\n{rows}")
    assert (found["shortlist"], found["top_choice"], found["use_case"]) == (1, 0, 1)


def test_use_cases_need_no_label_column(table):
    found = repeat(table, f"{HEADER},use_case\na,q,2026-03-02,A,1,x\na,q,2026-03-03,A,1E+00,x\n")
    assert (found["use_case"], found["position"], found["shortlist"]) == (1, 1, None)


def test_a_repeated_row_is_named_and_counts_once(table):
    text = f"{HEADER}\n{TWO_DAYS}a,q,2026-03-13,Fernly,1\n"
    assert repeat(table, text)["named"] == 0.667
    assert "t.csv, row 5 repeats" in table(text).err


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,q,03/04/2026,A,1,", "could be 2026-04-03 or 2026-03-04"),
        ("a,q,,A,1,", "the date is empty"),
        (",q,2026-03-02,B,2,", "the assistant is empty"),
        ("a,q,2026-03-02,a,2,", "already in this answer"),
        ("a,q,2026-03-02,B,1,", "position 1 of this answer is already taken"),
        ("a,q,2026-03-02,,,", "a row with a brand and a row without one"),
        ("a,q,2026-03-02,B,2.5,", "not a whole number"),
        ("a,q,2026-03-02,B,2,best", 'the label "best" is not known'),
    ],
)
def test_a_bad_row_is_named(table, row, cause):
    ran = table(f"{HEADER},label\na,q,2026-03-02,A,1,\n{row}\n")
    assert (ran.code, ran.out) == (1, "")
    assert "t.csv, row 3: " in ran.err
    assert cause in ran.err


def test_a_table_needs_its_columns_and_a_row(table, command):
    assert 'no column "position"' in table("assistant,question,date,brand\na,q,2026-03-02,A\n").err
    assert "no rows" in table(f"{HEADER}\n").err
    assert "Name an industry" in command("stability").err


def test_a_table_without_industries_has_no_baseline_and_says_why(command, tmp_path):
    rows = [f"a,{question},2026-01-0{day},Fernly,1" for question in "xy" for day in (1, 2)]
    baselines = []
    for column, cell in (("", ""), (",industry", ",teas")):
        lines = [f"assistant,question,date,brand,position{column}", *(row + cell for row in rows)]
        (tmp_path / "t.csv").write_text("\n".join(lines))
        ran = command("stability", "--table", tmp_path / "t.csv", "--format", "json")
        baselines.append(json.loads(ran.out)["assistants"]["a"]["baseline"]["named"])
        assert ("baseline is left out" in ran.err) == (not column)
    assert (baselines[0], baselines[1]["rate"]) == (None, 1)
