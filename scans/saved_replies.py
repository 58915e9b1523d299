"""Reads DataForSEO replies that were saved to a file, with the parser that a scan uses."""

import json
from collections.abc import Iterator
from typing import Any

from index.files.answer_records import Expansion
from index.files.json_records import Record
from scans.assistants import AskError, dataforseo
from scans.assistants.cleaning import decode
from scans.assistants.reply_json import Json, at, objects, string

_APPS = {"chat_gpt": "chatgpt-app", "gemini": "gemini-app", "ai_mode": "google-ai-mode"}


def answers_in(record: Record) -> list[Expansion] | None:
    """Return an answer for each task of a reply, or None if the record is something else."""
    fields = dict(record.pairs)
    if not ("status_code" in fields and "tasks" in fields):
        return None
    try:
        body = decode(json.dumps(record, default=lambda inner: dict(inner.pairs)).encode(), "")
    except RecursionError:
        body = None
    if body is None:
        raise ValueError("this DataForSEO reply is nested too deeply.")
    if not (tasks := objects(body["tasks"])):
        raise ValueError(f"this DataForSEO reply has no task. Its status is {fields['status_code']!r:.20}.")
    return [_answer(body | {"tasks": [task]}) for task in tasks]


def _answer(body: Json) -> Expansion:
    pairs = list(_request(body["tasks"][0]))
    try:
        reply = dataforseo.parse(body)
    except AskError as error:
        return Expansion([*pairs, ("text", ""), ("error", str(error))])
    pairs += [
        ("text", reply.text),
        ("model", reply.model),
        ("searched", reply.searched),
        ("citations", [Record([("url", page.url), ("title", page.title)]) for page in reply.citations]),
        ("cards", [Record(list(card.items())) for card in reply.cards]),
    ]
    return Expansion(pairs, tuple((page.url, page.title) for page in reply.retrieved), reply.queries)


def _request(task: Json) -> Iterator[tuple[str, Any]]:
    result = next(iter(objects(task.get("result"))), {})
    marks = map(string, (at(task, "data", "se"), at(task, "data", "se_type"), result.get("type")))
    yield "assistant", next((_APPS[mark] for mark in marks if mark in _APPS), None)
    yield "question", result.get("keyword") or at(task, "data", "keyword")
    yield "asked_at", result.get("datetime")
