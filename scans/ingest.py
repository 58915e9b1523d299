"""Publishes recorded answers, one window for each industry and run. On any error, nothing is published."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cache

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from index import hooks
from index.catalog.catalog_rules import find_industry
from index.catalog.loading import load
from index.errors import UserError
from index.files.answer_fields import list_names
from index.files.answers import AnswerRow
from index.files.problems import Problems, shown
from index.files.records import Catalog, QuestionRow
from index.imports.boilerplate import Boilerplate, current_matcher
from index.imports.runs import Ask, Entry, Run, group_runs, without_published
from index.locks import lock_industries
from index.method.matching import Matcher
from index.method.names import fold
from index.method.products.cards import with_cards
from index.method.questions import question_key
from index.method.refusals import is_refusal
from index.models import (
    Answer,
    Assistant,
    Industry,
    PanelMember,
    Question,
    QuestionSet,
    ReputationAnswer,
    Searches,
    Window,
    audience,
)
from index.models.windows import text_hash
from index.text.phrases import count_of
from index.text.slugs import slug_of, title_of
from index.windows import habits
from index.windows.notices import notice
from index.windows.publishing import lock_window, publish
from scans.assistants.reply_json import citations
from scans.calls.withholding import is_googles
from scans.windows import stored_citations
from verification.stores import verdicts_for

CLOCK_SLACK = timedelta(minutes=10)


@dataclass
class Ingested:
    published: list[Window] = field(default_factory=list)
    already_there: int = 0
    questions_added: int = 0
    warnings: list[str] = field(default_factory=list)


@transaction.atomic
def ingest(
    *,
    rows: Sequence[AnswerRow],
    unused_dates: Sequence[str] = (),
    add_questions: bool = False,
    leave_out: Sequence[str] = (),
    dry_run: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Ingested:
    """Publish the rows. `unused_dates` names the file's unread fields that look like dates.

    A dry run does all the same work and then rolls it back, so it finds every error that a real run would.
    """
    ingested = Ingested()
    boilerplate = Boilerplate(rows, leave_out)
    industries = {name: find_industry(name) for name in {row.industry for row in rows}}
    new_questions = _new_questions(rows, industries) if add_questions else {}
    # Adding questions changes the catalog, which needs every industry.
    lock_industries(None if new_questions else [industry.pk for industry in industries.values() if industry])
    _add_questions(new_questions, ingested)
    with Problems() as problems:
        entries, ingested.already_there = without_published(_entries(rows, industries, problems))
        runs = group_runs(entries, problems, ingested.warnings)
    with Problems() as problems:
        for done, run in enumerate(runs, 1):
            if run.is_published():
                ingested.already_there += 1
            else:
                _check_dated(run, unused_dates, ingested.warnings)
                try:
                    _publish(run, boilerplate, ingested)
                except UserError as error:
                    problems.add(run.where, str(error))
            progress(done, len(runs))
    if not (ingested.published or ingested.already_there):
        raise UserError("\n".join(["The file has no answer to publish.", *ingested.warnings[:10]]))
    if leave_out and ingested.already_there:
        ingested.warnings.append("--leave-out does not change the windows that were published before.")
    _warn_of_unchecked_stores(ingested)
    _warn_of_withheld_text(ingested)
    hooks.all_published(windows=ingested.published)
    transaction.set_rollback(dry_run)
    return ingested


def _new_questions(
    rows: Sequence[AnswerRow], industries: dict[str, Industry | None]
) -> dict[Industry, dict[str, QuestionRow]]:
    """The file's questions, by key, for each industry that has never had one of them."""
    asked: dict[Industry, dict[str, QuestionRow]] = defaultdict(dict)
    for row in rows:
        if industry := industries[row.industry]:
            question = QuestionRow(industry.slug, row.question, "", row.where)
            asked[industry].setdefault(question_key(row.question), question)
    return {
        industry: questions
        for industry, questions in asked.items()
        if questions.keys() - {question_key(question.text) for question in industry.questions.all()}
    }


def _add_questions(asked: dict[Industry, dict[str, QuestionRow]], ingested: Ingested) -> None:
    """Give each of these industries a version that has its current questions and the file's."""
    for industry, questions in asked.items():
        current = {
            question_key(question.text): QuestionRow(
                industry.slug, question.text, question.form, industry.slug
            )
            for question in industry.all_questions()
        }
        added = [question for key, question in questions.items() if key not in current]
        with audience.of(industry):
            ingested.warnings += load(catalog=Catalog(questions=[*current.values(), *added])).warnings
        ingested.warnings.append(f"Later scans of {industry.slug} will also ask the added questions.")
        ingested.questions_added += len(added)


def _entries(
    rows: Sequence[AnswerRow], industries: dict[str, Industry | None], problems: Problems
) -> list[Entry]:
    """Find each row's industry, question and assistant. A missing one is reported once."""
    models = defaultdict(set)
    for row in rows:
        models[row.assistant].add(row.model)
    assistants = {name: _get_or_create_assistant(name, used) for name, used in models.items()}
    # The first spelling of a question is used, so that a file's fingerprint outlasts a fix of capitals.
    questions = {
        (question.industry_id, question_key(question.text)): question
        for question in Question.objects.filter(industry__in=filter(None, industries.values())).order_by(
            "-id"
        )
    }
    entries = []
    missing: dict[str, str] = {}
    for row in rows:
        if not (industry := industries[row.industry]):
            cause = f"there is no industry called {shown(row.industry)}. Add it first with `shortlist load`."
            missing.setdefault(cause, row.where)
        elif not (question := questions.get((industry.pk, question_key(row.question)))):
            cause = f"{shown(row.question)} is not a question of {industry.slug}."
            missing.setdefault(f"{cause} Add it with --add-questions or `shortlist load`.", row.where)
        elif row.asked_at and row.asked_at > timezone.now() + CLOCK_SLACK:
            problems.add(row.where, f"asked_at is in the future ({row.asked_at:%Y-%m-%d %H:%M} UTC).")
        else:
            entries.append(Entry(industry, (question, assistants[row.assistant]), row))
    for cause, where in missing.items():
        problems.add(where, cause)
    return entries


def _get_or_create_assistant(text: str, models: set[str]) -> Assistant:
    assistants = Assistant.objects
    if known := assistants.filter(slug=slug_of(text)).first() or assistants.filter(name__iexact=text).first():
        return known
    name = text
    if text == text.lower():
        name = re.sub(r"\b(Ai|Gpt)\b", lambda word: word[0].upper(), title_of(text).title())
    return assistants.create(
        slug=slug_of(text), name=name, enabled=False, public=not is_googles(text, *models)
    )


def _check_dated(run: Run, unused_dates: Sequence[str], warnings: list[str]) -> None:
    """Stop before a run is dated today, for good, if the file seems to hold its real date."""
    if any(row.asked_at for row in run.rows.values()):
        return
    if unused_dates:
        raise UserError(
            f"{run.where}: no date was recognized, but there seems to be one in {list_names([*unused_dates])}."
            f" Use it with --column {shown(f'asked_at={unused_dates[0]}')}, or give --date."
        )
    warning = "Answers without a date are published under today’s date. --date gives them another."
    if warning not in warnings:
        warnings.append(warning)


def _question_set(run: Run) -> QuestionSet:
    answered = {question_key(question.text) for question, _ in run.rows}
    for version in run.industry.question_sets.order_by("-version"):
        if answered <= {question_key(question.text) for question in version.questions()}:
            return version
    raise UserError(f"no single version of {run.industry.slug}’s questions has all that this window answers.")


def _check_not_edited_copy(run: Run, texts: dict[Ask, str]) -> None:
    """Refuse a run that is partly published, since an edited file would publish those answers twice."""
    stored = Answer.objects.filter(
        window__industry=run.industry, window__run=run.name, window__kind="import", window__withdrawal=None
    )
    given = set()
    for (question, assistant), row in run.rows.items():
        for text in (row.text, row.escaped_text, texts.get((question, assistant), "")):
            given.add((question_key(question.text), assistant.pk, row.asked_at, text_hash(text)))
    for key, asked, *facts in stored.filter(asked_at__gte=run.started_at).values_list(
        "window__key", "question__text", "member__assistant", "asked_at", "sha256"
    ):
        if (question_key(asked), *facts) in given:
            raise UserError(
                f"some of this window’s answers are already published in {run.industry.slug}/{key}, which cannot"
                " change. Give new answers a run of their own."
            )


def _answer_texts(
    run: Run, boilerplate: Boilerplate, warnings: list[str]
) -> tuple[dict[Ask, str], list[dict[str, str]]]:
    """Return the text to store for each row that is an answer, and a notice for each sentence left out."""
    matcher = cache(lambda: current_matcher(run.industry))
    texts = {}
    left_out: Counter[tuple[str, str]] = Counter()
    wordings = {ask: habits.wording(with_cards(row.text, row.cards)) for ask, row in run.rows.items()}
    alike = Counter((ask[1], wording) for ask, wording in wordings.items() if not run.rows[ask].failure)
    for (question, assistant), row in run.rows.items():
        text, removed = boilerplate.remove(row)
        text = with_cards(text, row.cards)
        count = alike[assistant, wordings[question, assistant]]
        if row.failure:
            warnings.append(f"{row.where} counts as an error, because {row.failure}.")
        elif not text.strip():
            warnings.append(f"{row.where} has no text, and counts as an error.")
        elif is_refusal(text, matcher):
            warnings.append(f"{row.where} is a refusal, and counts as an error.")
        elif count >= habits.CANNED_FROM and _may_be_canned(text, matcher()):
            warnings.append(
                f"{row.where} is a canned reply that {assistant.name} gave to {count} questions, and counts as an error."
            )
        else:
            texts[question, assistant] = text
            left_out.update((assistant.name, sentence) for sentence in removed)
    notices = [
        notice(
            "left_out",
            f"We removed the repeated text “{sentence}” from {count_of(count, 'answer')} by {name}.",
        )
        for (name, sentence), count in left_out.items()
    ]
    return texts, notices


def _may_be_canned(text: str, matcher: Matcher) -> bool:
    """A study may ask for nothing but a brand's name, and then the favorite's is rightly the same each time."""
    return not any(fold(match.text) == fold(text) for match in matcher.mentions(text))


def _publish(whole: Run, boilerplate: Boilerplate, ingested: Ingested) -> None:
    texts, notices = _answer_texts(whole, boilerplate, ingested.warnings)
    scored = {ask: row for ask, row in whole.rows.items() if ask[0].form != Question.Form.REPUTATION}
    run, by_name = replace(whole, rows=scored), {ask: texts.pop(ask) for ask in [*texts] if ask not in scored}
    if not texts:
        cause = "is an error or answers a reputation question" if by_name else "is an error"
        ingested.warnings.append(f"{whole.where}: every row of this window {cause}, so it is not published.")
        return
    _check_not_edited_copy(run, texts)
    errors = Counter(assistant for question, assistant in run.rows if (question, assistant) not in texts)
    panel = {
        assistant: PanelMember(
            assistant=assistant, slug=assistant.slug, name=assistant.name, error_count=errors[assistant]
        )
        for assistant in sorted({assistant for _, assistant in run.rows}, key=lambda assistant: assistant.pk)
    }
    window = lock_window(
        industry=run.industry,
        kind=Window.Kind.IMPORT,
        started_at=run.started_at,
        question_set=_question_set(run),
        panel=list(panel.values()),
        verdicts=verdicts_for(run.industry),
        simulated=settings.SIMULATED,
        run=run.name,
        fingerprint=whole.fingerprint(),
    )
    asked = {question_key(question.text): question for question in window.question_set.questions()}
    answers = Answer.objects.bulk_create(
        _answer(
            window, panel[assistant], asked[question_key(question.text)], run.rows[question, assistant], text
        )
        for (question, assistant), text in texts.items()
    )
    Searches.objects.bulk_create(
        Searches(answer=answer, queries=list(searches))
        for answer, ask in zip(answers, texts, strict=True)
        if (searches := run.rows[ask].searches)
    )
    for (question, assistant), text in by_name.items():
        row = whole.rows[question, assistant]
        if assistant in panel:
            read = _answer(window, panel[assistant], question, row, text)
            fields = ("window", "member", "question", "text", "model", "asked_at", "citations")
            ReputationAnswer.objects.create(**{name: getattr(read, name) for name in fields})
        else:
            ingested.warnings.append(
                f"{row.where} is left out, since {assistant} has no scored question here."
            )
    ingested.published.append(publish(window=window, notices=notices, alone=False))


def _answer(window: Window, member: PanelMember, question: Question, row: AnswerRow, text: str) -> Answer:
    given, retrieved = (
        citations({"url": url, "title": title} for url, title in pages)
        for pages in (row.citations, row.retrieved)
    )
    return Answer(
        window=window,
        member=member,
        question=question,
        text=text,
        sha256=text_hash(text),
        model=row.model,
        searched=row.searched,
        asked_at=row.asked_at,
        citations=stored_citations(given, text, retrieved),
        cards=list(row.cards),
    )


def _warn_of_withheld_text(ingested: Ingested) -> None:
    withheld = Assistant.objects.filter(memberships__window__in=ingested.published, public=False, provider="")
    for assistant in withheld.distinct():
        ingested.warnings.append(
            f"The text of {assistant.name} is counted but not shown. Its “public” switch in the admin changes that."
        )


def _warn_of_unchecked_stores(ingested: Ingested) -> None:
    latest = {window.industry: window for window in ingested.published if not window.open}
    for window in latest.values():
        if count := window.roster.filter(verdict__in=["", "unreachable"]).count():
            ingested.warnings.append(
                f"{window}: {count} of its brands have no verdict on their stores, so they are not ranked."
                " `shortlist stores --all` says why."
            )
