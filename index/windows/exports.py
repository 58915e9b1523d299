"""A published window as JSON and CSV."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any, cast

from django.db.models import Prefetch

from index.method.results import Row, lists
from index.method.trends import SPANS
from index.method.verify_format import FORMAT
from index.method.window_types import DroppedBrand, MethodVersion, NotAsked, Notice, WindowData
from index.models import Answer, Mention, Window
from index.windows.publishing import entrant

FIGURES = ("brand", "slug", "rank", "mentions", "score", "average_position", "questions_hit", "movement")
TREND_COLUMNS = ("change", "windows", "before", "after", "interval_low", "interval_high")


def window_data(window: Window) -> WindowData:
    """Returns a window's JSON. It holds only what was published, so no later edit or release changes a byte."""
    stored = list(window.results.select_related("entry"))
    rows = {
        result.entry.slug: Row(**{field.name: getattr(result, field.name) for field in fields(Row)})
        for result in stored
    }
    method: MethodVersion = {"method": window.method_version} if window.method_version > 1 else {}
    return {
        "format": FORMAT,
        "industry": window.industry.slug,
        "window": window.key,
        "date": window.date.isoformat(),
        "previous": window.previous.key if window.previous else None,
        "kind": window.kind,
        "simulated": window.simulated,
        "open": window.open,
        "matcher": window.matcher_version,
        **method,
        "question_set": window.question_set.version,
        "question_count": window.question_set.items.count(),
        "answers": window.answer_count,
        "errors": window.error_count,
        "timeouts": window.timeout_count,
        **_not_asked(window.not_asked_count),
        "notices": cast(list[Notice], in_order(window.notices, "kind", "text")),
        "assistants": [
            {
                "slug": member.slug,
                "name": member.name,
                "models": member.reported_models,
                "answers": member.answer_count,
                "errors": member.error_count,
                "timeouts": member.timeout_count,
                **_not_asked(member.not_asked_count),
                "searched": member.searched_count,
            }
            for member in window.panel.all()
        ],
        **lists(rows, {result.entry.slug: entrant(result.entry) for result in stored}, window.method_version),
        "dropped": cast(list[DroppedBrand], in_order(window.dropped, "brand", "slug", "previous_rank")),
    }


def _not_asked(count: int | None) -> NotAsked:
    return {} if count is None else {"not_asked": count}


def withdrawal_data(window: Window) -> dict[str, str] | None:
    withdrawal = window.withdrawn
    return {"date": withdrawal.date.isoformat(), "reason": withdrawal.reason} if withdrawal else None


def in_order(records: Iterable[Mapping[str, Any]], *keys: str) -> list[dict[str, Any]]:
    """Copy the records with their keys in this order, since PostgreSQL does not keep a JSON object's."""
    return [{key: record.get(key) for key in keys} for record in records]


def to_json(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False, indent=2) + "\n"


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return csv_lines((header, *rows))


def csv_lines(rows: Iterable[Sequence[object]]) -> str:
    output = io.StringIO()
    csv.writer(output).writerows([_cell(value) for value in row] for row in rows)
    return output.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    # A spreadsheet would run such text as a formula. Numbers are not text, so -2 stays -2.
    if isinstance(value, str) and (value.lstrip()[:1] in tuple("=+-@＝＋－＠") or value[:1] in ("\t", "\r")):
        return f"'{value}"
    return value


def window_json(window: Window) -> str:
    """A window from before withdrawals existed keeps its bytes, unless it is withdrawn."""
    has_field = window.withdrawn or window.not_asked_count is not None
    return to_json({**window_data(window), **({"withdrawn": withdrawal_data(window)} if has_field else {})})


def _window_csv(window: Window, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A withdrawn window's table gains a last column that says so."""
    if not (withdrawal := window.withdrawn):
        return to_csv(header, rows)
    return to_csv([*header, "withdrawn"], ([*row, f"{withdrawal.date}: {withdrawal.reason}"] for row in rows))


def ranking_csv(window: Window) -> str:
    data: Mapping[str, Any] = window_data(window)  # the columns are looked up by name
    assistants = [assistant["slug"] for assistant in data["assistants"]]
    own = [(slug, figure) for slug in assistants for figure in ("mentions", "score")]
    about = ("industry", "window", "answers", "kind", "simulated", "open")
    header = [*FIGURES, "change", "interval_low", "interval_high", "rank_interval_low", "rank_interval_high"]
    trend_names = list(SPANS) if window.method_version > 1 else []
    trend_header = [f"{name}_{column}" for name in trend_names for column in TREND_COLUMNS]
    return _window_csv(
        window,
        [*header, *(f"{slug}_{figure}" for slug, figure in own), *about, *trend_header, "date"],
        (
            [
                *(row[name] for name in (*FIGURES, "change")),
                *row["interval"],
                *(row["rank_interval"] or (None, None)),
                *(row["by_assistant"][slug][figure] for slug, figure in own),
                *(data[name] for name in about),
                *(cell for name in trend_names for cell in trend_cells(row[name])),
                data["date"],  # last, so that the older columns keep their places
            ]
            for row in data["ranking"]
        ),
    )


def trend_cells(trend: dict[str, Any] | None) -> list[object]:
    if not trend:
        return [None] * len(TREND_COLUMNS)
    return [trend["change"], trend["windows"], trend["before"], trend["after"], *trend["interval"]]


def may_quote(answer: Answer, *, private: bool) -> bool:
    return bool(answer.text) if private else answer.is_public


def answers_of(window: Window) -> list[Answer]:
    """Returns the answers with their mentions, ordered by question and then assistant."""
    numbers = dict(window.question_set.items.values_list("question", "number"))
    answers = (
        window.answers.defer("raw", "usage")
        .select_related("member__assistant", "question")
        .prefetch_related(Prefetch("mentions", Mention.objects.select_related("entry")))
    )
    return sorted(answers, key=lambda answer: (numbers[answer.question_id], answer.member_id))


def mentions_csv(window: Window, *, private: bool = False) -> str:
    columns = ("question", "assistant", "brand", "slug", "position", "text", "doubtful", "verdict")
    return _window_csv(
        window,
        ["industry", "window", "date", *columns, "simulated"],
        (
            [
                *(window.industry.slug, window.key, window.date, answer.question.text, answer.member.slug),
                *(mention.entry.name, mention.entry.slug, mention.position),
                mention.text if may_quote(answer, private=private) else "",
                *(mention.doubtful, mention.entry.verdict, window.simulated),
            ]
            for answer in answers_of(window)
            for mention in answer.mentions.all()
        ),
    )
