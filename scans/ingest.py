"""Publishes recorded answers, a window per industry and run: all of them, or on any error none."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from index.brands.catalog_rules import find_industry, question_key
from index.errors import UserError
from index.files.answers import AnswerRow
from index.files.problems import Problems, shown
from index.models import Answer, Assistant, Industry, PanelMember, Question, QuestionSet, Window
from index.models.windows import text_hash
from index.text.slugs import slug_of, title_of
from index.windows.publishing import lock_window, publish
from scans.assistants.reply_json import citations
from scans.windows import stored_citations
from verification.stores import verdicts_for

CLOCK_SLACK = timedelta(minutes=10)


@dataclass
class Ingested:
    published: list[Window] = field(default_factory=list)
    already_there: int = 0
    warnings: list[str] = field(default_factory=list)


@dataclass
class Run:
    industry: Industry
    name: str
    rows: dict[tuple[Question, Assistant], AnswerRow] = field(default_factory=dict)

    @property
    def where(self) -> str:
        return next(iter(self.rows.values())).where

    @property
    def started_at(self) -> datetime:
        return min((row.asked_at for row in self.rows.values() if row.asked_at), default=timezone.now())

    def order(self) -> tuple[object, ...]:
        # Run 10 comes after run 9.
        parts = re.split(r"([0-9]+)", self.name)
        return self.started_at.date(), [part.zfill(30) if part.isdigit() else part for part in parts]

    def fingerprint(self) -> str:
        """The same however the file is saved or sorted."""
        facts = sorted(
            [question.text, assistant.slug, row.text.replace("\r\n", "\n").strip(), _day(row)]
            for (question, assistant), row in self.rows.items()
        )
        return text_hash(json.dumps([self.name, facts]))


def _day(row: AnswerRow) -> str:
    return row.asked_at.astimezone(UTC).date().isoformat() if row.asked_at else ""


@transaction.atomic
def ingest(
    *, rows: Sequence[AnswerRow], progress: Callable[[int, int], None] = lambda done, total: None
) -> Ingested:
    ingested = Ingested()
    runs = sorted(_runs(rows, ingested.warnings), key=Run.order)
    with Problems() as problems:
        for done, run in enumerate(runs, 1):
            if run.industry.windows.filter(fingerprint=run.fingerprint()).exists():
                ingested.already_there += 1
            else:
                try:
                    ingested.published.append(_publish(run))
                except UserError as error:
                    problems.add(run.where, str(error))
            progress(done, len(runs))
    for window in {window.industry: window for window in ingested.published if not window.open}.values():
        if count := window.roster.filter(verdict="").count():
            ingested.warnings.append(
                f"{window}: {count} of its brands had no store check, and sit out. Run `shortlist stores` before"
                " an ingest, or load the industry with --open."
            )
    return ingested


def _runs(rows: Sequence[AnswerRow], warnings: list[str]) -> list[Run]:
    industries = {text: find_industry(text) for text in {row.industry for row in rows}}
    assistants = {text: _assistant(text) for text in dict.fromkeys(row.assistant for row in rows)}
    questions = {
        (question.industry_id, question_key(question.text)): question
        for question in Question.objects.filter(industry__in=filter(None, industries.values()))
    }
    dated = {industries[row.industry] for row in rows if row.asked_at and not row.run}
    runs: dict[tuple[Industry, str, str], Run] = {}
    unknown = set()
    with Problems() as problems:
        for row in rows:
            industry = industries[row.industry]
            question = industry and questions.get((industry.pk, question_key(row.question)))
            if not industry or not question:
                cause = (
                    f"{shown(row.question)} is not a question of {industry.slug}"
                    if industry
                    else f"there is no industry called {shown(row.industry)}"
                )
                if cause not in unknown:
                    unknown.add(cause)
                    problems.add(row.where, f"{cause}. Add it first with `shortlist load`.")
            elif row.asked_at and row.asked_at > timezone.now() + CLOCK_SLACK:
                problems.add(row.where, f"asked_at is in the future ({row.asked_at:%Y-%m-%d %H:%M} UTC).")
            elif not (row.run or row.asked_at) and industry in dated:
                problems.add(row.where, "it has neither run nor asked_at, so its window is unknown. Add one.")
            else:
                run = runs.setdefault(
                    (industry, row.run, "" if row.run else _day(row)), Run(industry, row.run)
                )
                first = run.rows.setdefault((question, assistants[row.assistant]), row)
                if first.text != row.text:
                    cause = f"{row.assistant} already answered this question in this window ({first.where})"
                    problems.add(row.where, f"{cause}. Give each round of answers its own run.")
                elif first is not row:
                    warnings.append(f"{row.where} repeats {first.where}, and counts once.")
                elif not row.text.strip():
                    warnings.append(f"{row.where} has no text, and counts as an error.")
    return list(runs.values())


def _assistant(text: str) -> Assistant:
    known = (
        Assistant.objects.filter(slug=slug_of(text)).first()
        or Assistant.objects.filter(name__iexact=text).first()
    )
    name = (
        text
        if text != text.lower()
        else re.sub(r"\b(Ai|Gpt)\b", lambda word: word[0].upper(), title_of(text).title())
    )
    return known or Assistant.objects.create(slug=slug_of(text), name=name, enabled=False)


def _question_set(run: Run) -> QuestionSet:
    answered = {question for question, _ in run.rows}
    for version in run.industry.question_sets.order_by("-version"):
        if answered <= set(version.questions()):
            return version
    raise UserError(f"no one version of {run.industry.slug}’s questions holds all that this window answers.")


def _refuse_changed_copy(run: Run) -> None:
    """An edited file would otherwise publish the same answers a second time."""
    stored = Answer.objects.filter(window__industry=run.industry, window__run=run.name, window__kind="import")
    given = {
        (question.pk, assistant.pk, row.asked_at, text_hash(row.text))
        for (question, assistant), row in run.rows.items()
    }
    for key, *facts in stored.filter(asked_at__gte=run.started_at).values_list(
        "window__key", "question", "member__assistant", "asked_at", "sha256"
    ):
        if tuple(facts) in given:
            raise UserError(
                f"some of this window’s answers are already published in {run.industry.slug}/{key}, which cannot"
                " change. Give new answers a run of their own."
            )


def _publish(run: Run) -> Window:
    _refuse_changed_copy(run)
    empty: dict[Assistant, int] = defaultdict(int)
    for (_, assistant), row in run.rows.items():
        empty[assistant] += not row.text.strip()
    panel = {
        assistant: PanelMember(
            assistant=assistant, slug=assistant.slug, name=assistant.name, error_count=empty[assistant]
        )
        for assistant in sorted(empty, key=lambda assistant: assistant.pk)
    }
    if sum(empty.values()) == len(run.rows):
        raise UserError("no answer of this window has any text.")
    window = lock_window(
        industry=run.industry,
        kind=Window.Kind.IMPORT,
        started_at=run.started_at,
        question_set=_question_set(run),
        panel=list(panel.values()),
        verdicts=verdicts_for(run.industry),
        simulated=settings.SIMULATED,
        run=run.name,
        fingerprint=run.fingerprint(),
    )
    Answer.objects.bulk_create(
        Answer(
            window=window,
            member=panel[assistant],
            question=question,
            text=row.text,
            sha256=text_hash(row.text),
            model=row.model,
            searched=row.searched,
            asked_at=row.asked_at,
            citations=_citations(row),
        )
        for (question, assistant), row in run.rows.items()
        if row.text.strip()
    )
    return publish(window=window)


def _citations(row: AnswerRow) -> list[dict[str, str]]:
    given = [{"url": url, "title": title} for url, title in row.citations]
    return stored_citations(citations(given), row.text)
