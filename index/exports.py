"""A published window as JSON and CSV."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from typing import Any

from index.models import Mention, Result, Verdict, Window

FORMAT = 1
FIGURES = ("brand", "slug", "rank", "mentions", "score", "average_position", "questions_hit", "movement")


def window_data(window: Window) -> dict[str, Any]:
    results = list(window.results.select_related("entry"))
    unscored = [result for result in results if result.score is None and result.mentions]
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
        "question_set": window.question_set.version,
        "question_count": window.question_set.items.count(),
        "answers": window.answer_count,
        "errors": window.error_count,
        "timeouts": window.timeout_count,
        "notices": window.notices,
        "assistants": [
            {
                "slug": member.slug,
                "name": member.name,
                "models": member.reported_models,
                "answers": member.answer_count,
                "errors": member.error_count,
                "timeouts": member.timeout_count,
                "searched": member.searched_count,
            }
            for member in window.panel.all()
        ],
        "ranking": [_ranked(result) for result in results if result.score is not None],
        "not_on_shopify": [_named(each) for each in unscored if each.entry.verdict == Verdict.NOT_SHOPIFY],
        "awaiting_check": [_named(each) for each in unscored if each.entry.verdict != Verdict.NOT_SHOPIFY],
        "dropped": window.dropped,
    }


def _named(result: Result) -> dict[str, Any]:
    return {"brand": result.entry.name, "slug": result.entry.slug, "mentions": result.mentions}


def _ranked(result: Result) -> dict[str, Any]:
    return _named(result) | {
        "rank": result.rank,
        "score": result.score,
        "average_position": result.average_position,
        "questions_hit": result.questions_hit,
        "previous_rank": result.previous_rank,
        "movement": result.movement,
        "interval": result.interval,
        "rank_interval": result.rank_interval,
        "change": result.change or None,
        # PostgreSQL does not keep the order of keys, and an export should not depend on the database.
        "by_assistant": {
            slug: dict(sorted(own.items())) for slug, own in sorted(result.by_assistant.items())
        },
    }


def to_json(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False, indent=2) + "\n"


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    output = io.StringIO()
    csv.writer(output).writerows([_cell(value) for value in row] for row in (header, *rows))
    return output.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    # A spreadsheet would run such text as a formula. Numbers are not text, so -2 stays -2.
    if isinstance(value, str) and (value.lstrip()[:1] in tuple("=+-@＝＋－＠") or value[:1] in ("\t", "\r")):
        return f"'{value}"
    return value


def window_json(window: Window) -> str:
    return to_json(window_data(window))


def ranking_csv(window: Window) -> str:
    data = window_data(window)
    assistants = [assistant["slug"] for assistant in data["assistants"]]
    own = [(slug, figure) for slug in assistants for figure in ("mentions", "score")]
    about = ("industry", "window", "answers", "kind", "simulated", "open")
    header = [*FIGURES, "change", "interval_low", "interval_high", "rank_interval_low", "rank_interval_high"]
    return to_csv(
        [*header, *(f"{slug}_{figure}" for slug, figure in own), *about],
        (
            [
                *(row[name] for name in (*FIGURES, "change")),
                *row["interval"],
                *(row["rank_interval"] or (None, None)),
                *(row["by_assistant"][slug][figure] for slug, figure in own),
                *(data[name] for name in about),
            ]
            for row in data["ranking"]
        ),
    )


def mentions_csv(window: Window) -> str:
    columns = {
        "question": "answer__question__text",
        "assistant": "answer__member__slug",
        "brand": "entry__name",
        "slug": "entry__slug",
        "position": "position",
        "text": "text",
        "doubtful": "doubtful",
        "verdict": "entry__verdict",
    }
    mentions = Mention.objects.filter(answer__window=window).order_by(
        "answer__question_id", "answer__member_id", "position"
    )
    about = {"industry": window.industry.slug, "window": window.key, "date": window.date}
    return to_csv(
        [*about, *columns, "simulated"],
        ([*about.values(), *row, window.simulated] for row in mentions.values_list(*columns.values())),
    )
