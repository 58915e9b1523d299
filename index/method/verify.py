"""Recomputes a bundle under the matcher and method versions that it records, and reports every difference."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from index.method import results, trends_format
from index.method.matching import MATCHER_VERSIONS, Alias, BrandRules, Matcher
from index.method.tally import Named
from index.method.trends import WindowAnswers
from index.method.trends_recount import RuleChange, Rules
from index.method.verify_format import (
    AnswerRecord,
    Bundle,
    EarlierWindow,
    EntryRecord,
    MentionRecord,
    digest,
    read,
    shown,
)
from index.method.window_types import DroppedBrand

AnswerKey = tuple[int, str]  # a question's number and an assistant's slug
MATCH_FIELDS = ("position", "text", "start", "end", "doubtful")


@dataclass(frozen=True)
class Verification:
    bundle: Bundle
    differences: list[str]
    withheld: list[AnswerKey]  # answers that came without their text
    matcher_known: bool  # false if this release lacks the bundle's matcher, so no text was matched again


def verify(content: bytes) -> Verification:
    """Check a bundle's hashes, mentions and figures. Raises UserError if the file is not a bundle."""
    bundle, data = read(content)
    matcher_known = bundle.matcher in MATCHER_VERSIONS
    roster = _roster(bundle.roster)
    rules = [entrant.rules for entrant in roster.values()]
    matcher = Matcher(rules, version=bundle.matcher) if matcher_known else None
    mentions: dict[AnswerKey, list[MentionRecord]] = defaultdict(list)
    for mention in sorted(bundle.mentions, key=lambda mention: mention.position):
        mentions[mention.ask].append(mention)

    differences = list(_check_references(bundle))
    for answer in bundle.answer_records:
        differences += [
            f"{_describe(answer.ask)}: {problem}"
            for problem in _check_answer(answer, mentions[answer.ask], matcher)
        ]
    questions = {question.number: question.text for question in bundle.questions}
    named = [
        Named(
            questions.get(answer.question, str(answer.question)),
            answer.assistant,
            tuple(dict.fromkeys(mention.slug for mention in mentions[answer.ask])),
        )
        for answer in bundle.answer_records
    ]
    window = results.WindowMentions(roster, named, bundle.open, bundle.matcher, bundle.method)
    differences += _check_figures(bundle, window, data)
    if (actual := digest(data)) != bundle.sha256:
        differences.append(
            f"sha256: the bundle says {shown(bundle.sha256)}, but its content gives {shown(actual)}"
        )
    withheld = [answer.ask for answer in bundle.answer_records if answer.text is None]
    return Verification(bundle, differences, withheld, matcher_known)


def _describe(ask: AnswerKey) -> str:
    return f"{ask[1]}’s answer to question {ask[0]}"


def _roster(entries: Iterable[EntryRecord]) -> dict[str, results.Entrant]:
    return {
        entry.slug: results.Entrant(
            entry.name,
            entry.verdict or "",
            BrandRules(
                entry.slug,
                tuple(Alias(alias.text, alias.case_sensitive, alias.strict) for alias in entry.aliases),
                tuple(entry.exceptions),
            ),
            tuple(entry.absorbed),
        )
        for entry in entries
    }


def _check_references(bundle: Bundle) -> Iterator[str]:
    """Check that each answer and mention refers to a question, assistant and brand in the bundle."""
    numbers = {question.number for question in bundle.questions}
    panel = {assistant.slug for assistant in bundle.assistants}
    slugs = {entry.slug for entry in bundle.roster}
    asks = {answer.ask for answer in bundle.answer_records}
    for entry in bundle.roster:
        if entry.name != entry.aliases[0].text:
            yield f"roster: {entry.slug} is called {shown(entry.name)}, which is not its first alias"
    for answer in bundle.answer_records:
        if answer.question not in numbers:
            yield f"{_describe(answer.ask)}: the bundle has no such question"
        if answer.assistant not in panel:
            yield f"{_describe(answer.ask)}: the bundle has no such assistant"
    for mention in bundle.mentions:
        if mention.ask not in asks:
            yield f"{_describe(mention.ask)}: it mentions {mention.slug}, but the bundle has no such answer"
        if mention.slug not in slugs:
            yield f"{_describe(mention.ask)}: it mentions {mention.slug}, which is not on the roster"


def _check_answer(
    answer: AnswerRecord, mentions: list[MentionRecord], matcher: Matcher | None
) -> Iterator[str]:
    """Check an answer's hash, and compare its listed mentions with those that the matcher finds."""
    stored = {mention.slug: mention for mention in mentions}
    starts = [mention.start for mention in mentions]
    if len(stored) < len(mentions):
        yield "a brand has more than one mention"
    if [mention.position for mention in mentions] != list(range(1, len(mentions) + 1)) or starts != sorted(
        starts
    ):
        yield "the positions of its mentions do not count from 1 in order of appearance"
    if answer.text is None:
        return
    if hashlib.sha256(answer.text.encode()).hexdigest() != answer.sha256:
        yield "its text does not have the SHA-256 given with it"
    if matcher is None:
        for mention in mentions:
            if not mention.start < mention.end <= len(answer.text):
                yield f"the mention of {mention.slug} lies outside its text"
        return
    for match in matcher.mentions(answer.text):
        if listed := stored.pop(match.brand, None):
            for name in MATCH_FIELDS:
                where = f"the mention of {match.brand}, {name}"
                yield from _differences(where, getattr(listed, name), getattr(match, name))
        else:
            yield f"its text names {match.brand}, but no such mention is listed"
    for slug in stored:
        yield f"a mention of {slug} is listed, but its text does not name that brand"


def _not_asked(bundle: Bundle) -> int:
    failures = sum(assistant.errors + assistant.timeouts for assistant in bundle.assistants)
    return len(bundle.assistants) * len(bundle.questions) - len(bundle.answer_records) - failures


def _check_figures(bundle: Bundle, window: results.WindowMentions, data: dict[str, Any]) -> Iterator[str]:
    """Recompute the ranking, movement, trends and totals, and compare them with the bundle's."""
    rows = results.table(window, [assistant.slug for assistant in bundle.assistants])
    dropped: list[DroppedBrand] = []
    if earlier := bundle.previous_window:
        previous = _previous_mentions(earlier)
        ranks = {slug: figures.rank for slug, figures in previous.figures().items()}
        for entry in earlier.roster:
            yield from _differences(f"previous_window, {entry.slug}, rank", entry.rank, ranks[entry.slug])
        rows, dropped = results.compare(rows, window, previous, ranks)
    if bundle.method > 1:
        history = _history(bundle)
        yield from _check_history(bundle, window, history)
        rows = results.with_trends(rows, window, list(history.values()))
    assistants = []
    for assistant in bundle.assistants:
        own = [(a.model or "", a.searched) for a in bundle.answer_records if a.assistant == assistant.slug]
        if len(own) + assistant.errors + assistant.timeouts > len(bundle.questions):
            yield f"assistants, {assistant.slug}: it has more answers and failures than there are questions"
        models, searched = results.assistant_counts(own)
        assistants.append(
            {"slug": assistant.slug, "models": models, "answers": len(own), "searched": searched}
        )
    expected = {
        "date": bundle.window[:10],
        "previous": earlier.window if earlier else None,
        "question_count": len(bundle.questions),
        "answers": len(bundle.answer_records),
        "errors": sum(assistant.errors for assistant in bundle.assistants),
        "timeouts": sum(assistant.timeouts for assistant in bundle.assistants),
        **({"not_asked": _not_asked(bundle)} if "not_asked" in data else {}),
        "assistants": assistants,
        **results.lists(rows, window.roster, bundle.method),
        "dropped": dropped,
    }
    # An assistant's name and its counts of failures cannot be recomputed, so they are not compared.
    given = [
        {key: assistant[key] for key in assistants[0] if key in assistant} for assistant in data["assistants"]
    ]
    stated = {key: data[key] for key in expected if key in data} | {"assistants": given}
    yield from _differences("", stated, expected)


def _history(bundle: Bundle) -> dict[str, WindowAnswers]:
    assert bundle.history
    return {
        window.window: trends_format.unpack(window.model_dump()["assistants"], bundle.history.questions)
        for window in bundle.history.windows
    }


def _check_history(
    bundle: Bundle, window: results.WindowMentions, history: dict[str, WindowAnswers]
) -> Iterator[str]:
    """Check that the history's last window agrees with `previous_window`.

    They must have the same answers, and the same brands in each unless a matching rule has changed.
    """
    earlier = bundle.previous_window
    last = next(reversed(history), None)
    yield from _differences("history, last window", last, earlier.window if earlier else None)
    if not earlier or last != earlier.window:
        return
    previous = _previous_mentions(earlier)
    published, recounted = (
        {(answer.question, answer.assistant): set(answer.brands) for answer in answers}
        for answers in (previous.answers, history[earlier.window].answers)
    )
    same_rules = not RuleChange(_rules(previous), _rules(window))
    if published.keys() != recounted.keys() or (same_rules and published != recounted):
        yield f"history, {last}: its answers differ from those in previous_window"


def _rules(window: results.WindowMentions) -> Rules:
    return Rules(window.matcher, {slug: entrant.rules for slug, entrant in window.roster.items()})


def _previous_mentions(window: EarlierWindow) -> results.WindowMentions:
    answers = [Named(answer.question, answer.assistant, tuple(answer.brands)) for answer in window.answers]
    return results.WindowMentions(_roster(window.roster), answers, window.open, window.matcher)


def _differences(where: str, stated: Any, computed: Any) -> Iterator[str]:
    """Describe each difference between two JSON values. `where` is their path, for the message."""
    if (by_slug := _by_slug(stated)) is not None and (wanted := _by_slug(computed)) is not None:
        order = [slug for slug in wanted if slug in by_slug]
        for slug, belongs in zip((slug for slug in by_slug if slug in wanted), order, strict=True):
            if slug != belongs:
                yield f"{where}: {slug} is listed where {belongs} belongs"
                break
        stated, computed = by_slug, wanted
    if isinstance(stated, dict) and isinstance(computed, dict):
        for key, value in computed.items():
            inner = f"{where}, {key}" if where else key
            yield from _differences(inner, stated[key], value) if key in stated else [f"{inner}: missing"]
        for key in stated:
            if key not in computed:
                yield f"{where}: {shown(key)} does not belong there"
    elif not _equal(stated, computed):
        yield f"{where}: the bundle says {shown(stated)}, but recomputing gives {shown(computed)}"


def _equal(stated: Any, computed: Any) -> bool:
    """Compare as JSON does, where true is not 1."""
    if isinstance(stated, list) and isinstance(computed, list):
        return len(stated) == len(computed) and all(map(_equal, stated, computed))
    return bool(stated == computed) and isinstance(stated, bool) == isinstance(computed, bool)


def _by_slug(rows: Any) -> dict[str, Any] | None:
    """Index a list of rows by slug, or return None if it is not a list of rows with distinct slugs.

    A row that was added or removed is then one difference, instead of shifting all the later rows.
    """
    if not isinstance(rows, list):
        return None
    found = {row["slug"]: row for row in rows if isinstance(row, dict) and isinstance(row.get("slug"), str)}
    return found if len(found) == len(rows) else None
