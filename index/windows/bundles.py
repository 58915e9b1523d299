"""Writes a bundle: a window with everything needed to recompute it. index.method.verify reads it."""

from datetime import UTC
from typing import cast

from index.method import trends_format
from index.method.bundle_types import (
    AliasData,
    AnswerData,
    BundleData,
    CardData,
    EntryData,
    HistoryData,
    MentionData,
    PreviousWindow,
    SourceData,
)
from index.method.verify_format import digest
from index.models import Answer, RosterEntry, Window
from index.windows.exports import answers_of, in_order, may_quote, to_json, window_data
from index.windows.recounts import stored_history


def bundle_data(window: Window, *, private: bool = False) -> BundleData:
    """`private` includes text that is withheld from the public. Raw replies are never included."""
    items = list(window.question_set.items.select_related("question"))
    numbers = {item.question_id: item.number for item in items}
    records = []
    mentions: list[MentionData] = []
    for answer in answers_of(window):
        number = numbers[answer.question_id]
        quoted = may_quote(answer, private=private)
        records.append(_answer(answer, number, quoted))
        mentions += [
            {
                "question": number,
                "assistant": answer.member.slug,
                "slug": mention.entry.slug,
                "position": mention.position,
                "text": mention.text if quoted else None,
                "start": mention.start,
                "end": mention.end,
                "doubtful": mention.doubtful,
            }
            for mention in answer.mentions.all()
        ]
    data: BundleData = {
        **window_data(window),  # type: ignore[typeddict-item]  # mypy expects the optional keys here
        # Sorted here, since databases collate differently.
        "roster": [_entry(entry) for entry in sorted(window.roster.all(), key=lambda entry: entry.slug)],
        "questions": [{"number": item.number, "text": item.question.text} for item in items],
        "answer_records": records,
        "mentions": mentions,
        "previous_window": _previous(window.previous) if window.previous else None,
    }
    if window.method_version > 1:
        data["history"] = _history(window)
    data["sha256"] = digest(data)
    return data


def bundle_json(window: Window, *, private: bool = False) -> str:
    return to_json(bundle_data(window, private=private))


def _answer(answer: Answer, number: int, quoted: bool) -> AnswerData:
    record: AnswerData = {
        "question": number,
        "assistant": answer.member.slug,
        "model": answer.model or None,
        "searched": answer.searched,
        "asked_at": answer.asked_at.astimezone(UTC).isoformat() if answer.asked_at else None,
        "sha256": answer.sha256,
        "text": answer.text if quoted else None,
        "citations": _sources(answer) if quoted else None,
    }
    if answer.cards is not None:
        cards = in_order(answer.cards, *CardData.__annotations__)
        record["cards"] = cast(list[CardData], cards) if quoted else None
    return record


def _sources(answer: Answer) -> list[SourceData]:
    """Only an uncited search result has the key "retrieved", so earlier bundles keep their bytes."""
    records = in_order(answer.citations, "url", "title", "domain", "retrieved")
    for record in records:
        if not record["retrieved"]:
            del record["retrieved"]
    return cast(list[SourceData], records)


def _entry(entry: RosterEntry) -> EntryData:
    return {
        "slug": entry.slug,
        "name": entry.name,
        "domain": entry.domain or None,
        "verdict": entry.verdict or None,
        "override_reason": entry.override_reason or None,
        "aliases": [_alias(alias) for alias in entry.aliases],
        "exceptions": entry.exceptions,
        "absorbed": sorted(entry.absorbed),
    }


def _alias(alias: AliasData) -> AliasData:
    """Rosters from before matcher 2 have no `strict`, and their bundles must not gain it."""
    ordered = AliasData(text=alias["text"], case_sensitive=alias["case_sensitive"])
    return ordered | alias


def _history(window: Window) -> HistoryData:
    """Which brands each earlier answer names under this window's rules, without any of its text."""
    earlier = stored_history(window)[:-1]
    questions = trends_format.questions_of(earlier)
    return {
        "questions": questions,
        "windows": [
            {"window": key, "assistants": trends_format.pack(counted, questions)}
            for key, counted in zip(window.history, earlier, strict=True)
        ],
    }


def _previous(window: Window) -> PreviousWindow:
    ranks = dict(window.results.values_list("entry", "rank"))
    return {
        "window": window.key,
        "open": window.open,
        "matcher": window.matcher_version,
        "roster": [
            {**_entry(entry), "rank": ranks.get(entry.pk)}
            for entry in sorted(window.roster.all(), key=lambda entry: entry.slug)
        ],
        "answers": [
            {
                "question": answer.question.text,
                "assistant": answer.member.slug,
                "brands": [mention.entry.slug for mention in answer.mentions.all()],
            }
            for answer in answers_of(window)
        ],
    }
