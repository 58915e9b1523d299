"""Sorts the rows of an answers file into runs, each of which becomes one window."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from django.utils import timezone

from index.files.answers import AnswerRow
from index.files.problems import Problems, shown
from index.models import Assistant, Industry, Question
from index.models.windows import text_hash

# Answers this far apart are separate windows, even if the file gives them the same run.
LONGEST_RUN = timedelta(days=7)
# A job that is restarted later than this is another moment, as a scan would be.
LATEST_RESTART = timedelta(hours=48)

Ask = tuple[Question, Assistant]


class Entry(NamedTuple):
    """A row, with what it refers to in the catalog."""

    industry: Industry
    ask: Ask
    row: AnswerRow


@dataclass
class Run:
    industry: Industry
    name: str
    rows: dict[Ask, AnswerRow] = field(default_factory=dict)
    repeat: int = 0  # 1 for the second answers to the same questions, and so on

    @property
    def where(self) -> str:
        return next(iter(self.rows.values())).where

    @property
    def started_at(self) -> datetime:
        return min((row.asked_at for row in self.rows.values() if row.asked_at), default=timezone.now())

    def answered(self) -> set[Ask]:
        return {ask for ask, row in self.rows.items() if _is_answered(row)}

    def order(self) -> tuple[object, ...]:
        # Run 10 comes after run 9.
        parts = [part.zfill(30) if part.isdigit() else part for part in re.split(r"([0-9]+)", self.name)]
        return self.started_at.date(), parts, self.repeat

    def fingerprint(self) -> str:
        """Return a hash that is the same however the file is saved or sorted. It is stored with the window."""
        facts = sorted(
            [question.text, assistant.slug, row.text.replace("\r\n", "\n").strip(), str(_day(row) or "")]
            for (question, assistant), row in self.rows.items()
        )
        found = text_hash(json.dumps([self.name, facts, self.repeat] if self.repeat else [self.name, facts]))
        # A withdrawn window keeps its hash, and its answers may be imported again once the mistake is fixed.
        while self.industry.windows.filter(fingerprint=found, withdrawal__isnull=False).exists():
            found = text_hash(found)
        return found

    def is_published(self) -> bool:
        fingerprints = [self.fingerprint()]
        if any(row.escaped_text for row in self.rows.values()):
            escaped = {ask: replace(row, text=row.escaped_text or row.text) for ask, row in self.rows.items()}
            fingerprints.append(replace(self, rows=escaped).fingerprint())
        return self.industry.windows.filter(fingerprint__in=fingerprints).exists()


def _day(row: AnswerRow) -> date | None:
    return row.asked_at.astimezone(UTC).date() if row.asked_at else None


def _is_answered(row: AnswerRow) -> bool:
    return bool(row.text.strip()) and not row.failure


def without_published(entries: Sequence[Entry]) -> tuple[list[Entry], int]:
    """Drop the rows that are already published as the first release grouped them, and count those windows.

    That release read only "run" and "asked_at", and never split a run. Without this check, ingesting the
    same file again would publish its answers a second time, in other windows.
    """
    groups: dict[tuple[Industry, str, date | None], list[tuple[Entry, AnswerRow]]] = defaultdict(list)
    for entry in entries:
        row = entry.row
        run = row.run if "run" in row.own_names else ""
        as_read = replace(row, run=run, asked_at=row.asked_at if "asked_at" in row.own_names else None)
        groups[entry.industry, run, None if run else _day(as_read)].append((entry, as_read))
    published_rows: set[int] = set()
    window_count = 0
    for (industry, name, _), group in groups.items():
        candidate = Run(industry, name)
        has_no_repeats = all(candidate.rows.setdefault(e.ask, row).text == row.text for e, row in group)
        if has_no_repeats and candidate.is_published():
            published_rows.update(id(entry) for entry, _ in group)
            window_count += 1
    return [entry for entry in entries if id(entry) not in published_rows], window_count


def group_runs(entries: Sequence[Entry], problems: Problems, warnings: list[str]) -> list[Run]:
    """Return the runs in the order of publishing. Without a run's name, each UTC day is a run."""
    dated = {entry.industry for entry in entries if entry.row.asked_at and not entry.row.run}
    groups: dict[tuple[Industry, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        if not (entry.row.run or entry.row.asked_at) and entry.industry in dated:
            problems.add(
                entry.row.where,
                "it has neither run nor asked_at, so its window is unknown. Add one, or --date.",
            )
        else:
            groups[entry.industry, entry.row.run].append(entry)
    runs = []
    for (industry, name), group in groups.items():
        for period in _periods(group, join_days=bool(name)):
            rounds = _rounds(period, problems, warnings)
            runs += [Run(industry, name, rows, repeat) for repeat, rows in enumerate(rounds)]
    return sorted(_join_restarts(runs, warnings), key=Run.order)


def _join_restarts(runs: list[Run], warnings: list[str]) -> list[Run]:
    """Join runs that answer different questions at about one time, as a job does when each restart gets a new id.

    A field called "run" is taken at its word, and so are runs that were published apart.
    """
    kept: list[Run] = []
    jobs: dict[Industry, list[Run]] = defaultdict(list)
    restarts: dict[str, int] = defaultdict(int)
    for started_at, run in sorted(((run.started_at, run) for run in runs), key=lambda pair: pair[0]):
        if not run.name or any("run" in row.own_names for row in run.rows.values()) or run.is_published():
            kept.append(run)
            continue
        recent = jobs[run.industry] = [
            job for job in jobs[run.industry] if started_at - job.started_at <= LATEST_RESTART
        ]
        unfinished = [job for job in recent if job.answered().isdisjoint(run.answered())]
        if job := max(unfinished, key=lambda job: job.started_at.date(), default=None):
            job.rows |= {
                ask: row for ask, row in run.rows.items() if _is_answered(row) or ask not in job.rows
            }
            restarts[job.where] += 1
        else:
            recent.append(run)
            kept.append(run)
    warnings += [
        f"{where}: {count + 1} runs answer different questions, so they make one window, as restarts of one job."
        ' To keep them apart, call their field "run".'
        for where, count in restarts.items()
    ]
    return kept


def _periods(entries: list[Entry], *, join_days: bool) -> Iterator[list[Entry]]:
    """Split by day. With `join_days`, the days of one week stay together until a question is answered anew."""
    days = defaultdict(list)
    first_day = min(filter(None, (_day(entry.row) for entry in entries)), default=date.min)
    for entry in entries:
        days[_day(entry.row) or first_day].append(entry)
    period: list[Entry] = []
    for day in sorted(days):
        if period and (not join_days or day - first_day >= LONGEST_RUN or _asks_again(period, days[day])):
            yield period
            period, first_day = [], day
        period += days[day]
    yield period


def _asks_again(earlier: list[Entry], later: list[Entry]) -> bool:
    """Whether the later day is a new round. A stray repeat is not, and `_rounds` reports it."""
    answers = {entry.ask: entry.row.text for entry in earlier if _is_answered(entry.row)}
    repeated = {entry.ask: entry.row.text for entry in later if entry.ask in answers}
    has_new_text = any(text != answers[ask] for ask, text in repeated.items())
    return has_new_text and 2 * len(repeated) > min(len(answers), len({entry.ask for entry in later}))


def _rounds(entries: list[Entry], problems: Problems, warnings: list[str]) -> list[dict[Ask, AnswerRow]]:
    """Put each question's first answer in the first round, its second in the second, and so on."""
    rows_by_ask: dict[Ask, list[AnswerRow]] = defaultdict(list)
    for entry in entries:
        rows_by_ask[entry.ask].append(entry.row)
    has_repeats = any(len({row.text for row in rows}) > 1 for rows in rows_by_ask.values())
    for ask, rows in rows_by_ask.items():
        rows_by_ask[ask] = _without_copies(rows, warnings, compare_times=has_repeats)
        if has_repeats and all(row.asked_at for row in rows):
            rows_by_ask[ask].sort(key=lambda row: row.asked_at or timezone.now())

    rounds = _deal(rows_by_ask)
    if _is_uneven(rounds):
        # A failure that was tried again is not a round of its own.
        rounds = _deal({ask: _without_retried(rows, warnings) for ask, rows in rows_by_ask.items()})
    if len(rounds) > 1:
        _check_repeats(rounds, problems, warnings)
    return rounds


def _without_copies(
    rows: Iterable[AnswerRow], warnings: list[str], *, compare_times: bool
) -> list[AnswerRow]:
    kept: dict[object, AnswerRow] = {}
    for row in rows:
        first = kept.setdefault((row.text, row.asked_at if compare_times else None), row)
        if first is not row:
            warnings.append(f"{row.where} repeats {first.where}, and counts once.")
    return list(kept.values())


def _without_retried(rows: list[AnswerRow], warnings: list[str]) -> list[AnswerRow]:
    kept = [row for row in rows if _is_answered(row)] or rows[:1]
    for row in rows:
        if not _is_answered(row) and row is not kept[0]:
            warnings.append(f"{row.where} failed, and {kept[0].where} takes its place.")
    return kept


def _deal(rows_by_ask: dict[Ask, list[AnswerRow]]) -> list[dict[Ask, AnswerRow]]:
    rounds: dict[int, dict[Ask, AnswerRow]] = defaultdict(dict)
    for ask, rows in rows_by_ask.items():
        for number, row in enumerate(rows):
            rounds[number][ask] = row
    return list(rounds.values())


def _is_uneven(rounds: list[dict[Ask, AnswerRow]]) -> bool:
    """Whether the last round is too small to be a window, or some round holds nothing but failures."""
    has_empty_round = any(not any(map(_is_answered, rows.values())) for rows in rounds)
    return len(rounds) > 1 and (has_empty_round or 2 * len(rounds[-1]) <= len(rounds[0]))


def _check_repeats(rounds: list[dict[Ask, AnswerRow]], problems: Problems, warnings: list[str]) -> None:
    """Refuse repeats that are not plainly whole rounds, since a stray one would become the latest ranking."""
    for rows in rounds[1:]:
        for ask, row in rows.items():
            first = rounds[0][ask]
            cause = f"{row.assistant} already answered this question in this window ({first.where})"
            if row.model and first.model and row.model != first.model:
                problems.add(
                    row.where,
                    f"{cause}, as {shown(first.model)} and not {shown(row.model)}. To count each model as an"
                    " assistant, use --column assistant=NAME. Otherwise give each round of answers its own run.",
                )
                return
            if 2 * len(rows) <= len(rounds[0]):
                problems.add(row.where, f"{cause}. Give each round of answers its own run.")
    where = next(iter(rounds[1].values())).where
    warnings.append(f"{where}: the same questions are answered again, so they make {len(rounds)} windows.")
