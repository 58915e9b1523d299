import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from index.errors import UserError
from index.files import answers
from index.files.answers import MAX_ANSWER_CHARACTERS, AnswerRow
from tests.data import shared

SEEDED = settings(derandomize=True, database=None, deadline=None)
ANSWER = {"industry": "tea", "question": "Best tea?", "assistant": "chatgpt", "text": "Try Fernly."}
LINE = json.dumps(ANSWER)
STYLES = [
    lambda rows: "\n\n".join(json.dumps(answer, ensure_ascii=False) for answer in rows),
    lambda rows: "\r\n".join(json.dumps(answer) for answer in rows),
    lambda rows: "\r".join(json.dumps({k.upper(): v for k, v in row.items()}) for row in rows),
    lambda rows: "\n".join(json.dumps(answer, indent=2) for answer in rows),
    lambda rows: json.dumps(rows, indent=1, ensure_ascii=False),
    lambda rows: f"```json\n{json.dumps(rows)}\n```",
    json.dumps,
]
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["url", "title"]), inner),
    max_leaves=4,
)
OTHER_FIELDS = ["question", "assistant", "model", "asked_at", "run", "citations", "searched"]


def read_answers(path, **options):
    return answers.read_answers(path, **options).rows


def one(saved, **fields):
    (answer,) = read_answers(saved(json.dumps(ANSWER | fields), "answers.jsonl"))
    return answer


@SEEDED
@given(
    st.lists(
        st.text(st.characters(codec="utf-8", min_codepoint=1) | st.sampled_from("\u2028\x85\r\n{")),
        min_size=1,
    ),
    st.sampled_from(STYLES),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]),
)
def test_text_is_kept_verbatim_however_the_file_was_saved(saved, texts, style, encoding):
    path = saved(style([ANSWER | {"text": text} for text in texts]).encode(encoding), "answers.jsonl")
    assert [answer.text for answer in read_answers(path)] == texts


@SEEDED
@given(st.dictionaries(st.sampled_from(OTHER_FIELDS), anything))
def test_fields_that_the_caller_does_not_need_cannot_fail(saved, fields):
    path = saved(json.dumps({"industry": "tea", "text": "Fernly"} | fields), "answers.jsonl")
    (answer,) = read_answers(path, required=("industry", "text"))
    assert (answer.industry, answer.text) == ("tea", "Fernly")


def test_every_field_is_read(saved):
    citations = ["https://a.example/", {"URL": "https://b.example/", "title": "B"}]
    answer = one(
        saved, Model="m-1", askedAt="2025-05-24 15:56", run=2, citations=citations, searched="Yes", x=1
    )
    assert replace(answer, where="") == AnswerRow(
        **ANSWER,
        model="m-1",
        asked_at=datetime(2025, 5, 24, 15, 56, tzinfo=UTC),
        run="2",
        citations=(("https://a.example/", ""), ("https://b.example/", "B")),
        searched=True,
        where="",
    )


@pytest.mark.parametrize("nothing", [None, "", "N/A", float("nan")])
def test_empty_optional_fields_equal_absent_ones(saved, nothing):
    assert one(saved, **dict.fromkeys(OTHER_FIELDS[2:], nothing)) == one(saved)


def test_a_run_is_the_same_as_number_or_text(saved):
    assert [one(saved, run=run).run for run in (1, 1.0, "1", " 1.0", 0, "b")] == [
        "1",
        "1",
        "1",
        "1",
        "0",
        "b",
    ]


def test_text_is_made_storable_without_moving_offsets(saved):
    assert one(saved, text="a\x00b\ud83dc").text == "a\ufffdb\ufffdc"


def test_day_and_month_are_settled_by_a_later_answer(saved):
    lines = [json.dumps(ANSWER | {"asked_at": day}) for day in ("03/06/2025", "24/06/2025")]
    assert read_answers(saved("\n".join(lines)))[0].asked_at == datetime(2025, 6, 3, tzinfo=UTC)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"text": None}, 'the answer has no "text"'),
        ({"text": ["a"]}, '"text" must be a string'),
        ({"text": "a" * (MAX_ANSWER_CHARACTERS + 1)}, "the limit is 200,000"),
        ({"Text": "other"}, '"text" is given twice'),
        ({"assistant": " "}, "the assistant is empty"),
        ({"industry": "a\x1b[2J"}, "control character"),
        ({"asked_at": "03/06/2025"}, '"03/06/2025" could be'),
        ({"run": float("inf")}, '"run" must be text or a number'),
        ({"searched": "maybe"}, "true, false or null"),
        ({"citations": [{"title": "B"}]}, "each citation must be a URL"),
    ],
)
def test_a_wrong_field_is_named_with_its_line(saved, fields, cause):
    with pytest.raises(UserError, match=f"answers.jsonl, line 1: .*{cause}"):
        one(saved, **fields)


def test_each_broken_line_is_reported(saved):
    path = saved("\n".join([LINE, LINE[:-5], "", LINE, "7", LINE, "industry,text", LINE[:30]]))
    with pytest.raises(UserError) as caught:
        read_answers(path)
    places = [problem.split(": ")[0] for problem in str(caught.value).splitlines()]
    assert places == [f"{path}, line {line}" for line in (2, 5, 7, 8)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[]", "no answers"),
        (f"[{LINE},", "never closed"),
        (f"[{LINE}, {{}}]", r"line 1 \(item 2\): the answer has no"),
        ('{"a":' * 100_000, "not valid JSON"),
        ("{}" * 200_001, "limit of 200,000 answers"),
    ],
    ids=["empty", "cut short", "one line", "deep", "too many"],
)
def test_a_broken_file_is_refused(saved, text, cause):
    with pytest.raises(UserError, match=cause):
        read_answers(saved(text))


def test_real_answers_read_as_plain_json_reads_them():
    path = shared("answers/answers.jsonl")
    plain = [json.loads(line) for line in path.read_bytes().splitlines()]
    assert [(a.text, a.run, a.searched, [url for url, _ in a.citations]) for a in read_answers(path)] == [
        (a["text"], str(a["run"]), a["searched"], a["citations"]) for a in plain
    ]
