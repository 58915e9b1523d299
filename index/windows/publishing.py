"""Opens a window with its own copy of the catalog, and publishes its figures."""

import datetime
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from index import hooks
from index.catalog.retiring import require_active
from index.errors import UserError
from index.locks import lock_industry
from index.method import results
from index.method.matching import MATCHER_VERSION, Alias
from index.method.names import is_case_sensitive
from index.method.noise import METHOD_VERSION
from index.method.tally import Named
from index.models import (
    Answer,
    Brand,
    Industry,
    Mention,
    PanelMember,
    QuestionSet,
    Result,
    RosterEntry,
    Window,
)
from index.search.indexing import index_industry
from index.windows import habits, recounts
from index.windows.notices import notice, notices_between


def roster_entry(brand: Brand, verdict: str = "") -> RosterEntry:
    """Copy a brand for a window's roster. The entry is not saved."""
    rules = brand.rules()
    return RosterEntry(
        brand=brand,
        slug=brand.slug,
        name=brand.name,
        domain=brand.domain,
        aliases=[_stored_alias(alias) for alias in rules.aliases],
        exceptions=list(rules.exceptions),
        absorbed=[merged.slug for merged in brand.absorbed.all()],
        verdict=brand.verdict_override or verdict,
        override_reason=brand.override_reason if brand.verdict_override else "",
    )


def _stored_alias(alias: Alias) -> dict[str, str | bool]:
    """Spell out the case rule, so that a later word list cannot change it."""
    case_sensitive = is_case_sensitive(alias.text) if alias.case_sensitive is None else alias.case_sensitive
    return {"text": alias.text, "case_sensitive": case_sensitive, "strict": alias.strict}


@transaction.atomic
def lock_window(
    *,
    industry: Industry,
    kind: Window.Kind,
    started_at: datetime.datetime,
    question_set: QuestionSet,
    panel: Sequence[PanelMember],
    verdicts: Mapping[str, str],
    simulated: bool = False,
    run: str = "",
    fingerprint: str = "",
) -> Window:
    """Begin a window with its own copy of the roster, questions and panel. `verdicts` is by domain."""
    industry = lock_industry(industry.pk)
    if kind != Window.Kind.STUDY:  # a frozen plan is carried out
        require_active(industry)
    windows = industry.windows.exclude(kind=Window.Kind.STUDY)
    if unfinished := windows.unfinished().first():
        raise UserError(
            f"{unfinished} is unfinished. Finish it with `shortlist scan {industry.slug}`,"
            " or add --abandon to give it up."
        )
    date = started_at.astimezone(datetime.UTC).date()
    latest = windows.in_use().newest_first().first()
    if latest and date < latest.date:
        raise UserError(
            f"A window of {date} would predate {latest}, and published movement never changes."
            " If that window’s date is wrong, take it out of use with `shortlist withdraw`."
        )
    brands = list(Brand.objects.listed_in(industry).with_rules().prefetch_related("absorbed"))
    if not brands:
        raise UserError(f"{industry.slug} has no brands. Add some with `shortlist load`.")

    sequence = 1 + (windows.filter(date=date).aggregate(last=Max("sequence"))["last"] or 0)
    sequence = max(sequence, hooks.first_free_sequence(date))
    window = Window(
        industry=industry,
        key=f"{date}-{sequence}" if sequence > 1 else f"{date}",
        date=date,
        sequence=sequence,
        kind=kind,
        simulated=simulated or industry.simulated,
        open=industry.open,
        matcher_version=MATCHER_VERSION,
        question_set=question_set,
        started_at=started_at,
        run=run,
        fingerprint=fingerprint,
    )
    roster = [roster_entry(brand, verdicts.get(brand.domain, "")) for brand in brands]
    save_new_window(window, roster=roster, panel=panel)
    transaction.on_commit(lambda: _prepare_trends(window), robust=True)
    return window


def save_new_window(window: Window, *, roster: Sequence[RosterEntry], panel: Sequence[PanelMember]) -> None:
    """Save a window with its roster and panel. Call it inside a transaction."""
    window.save()
    for entry in roster:
        entry.window = window
    for member in panel:
        member.window = window
    RosterEntry.objects.bulk_create(roster)
    PanelMember.objects.bulk_create(panel)


def _prepare_trends(window: Window) -> None:
    """Match earlier answers under the new window's rules now, so that publishing need not hold a lock for it."""
    if window.kind != Window.Kind.STUDY and Window.objects.unfinished().filter(pk=window.pk).exists():
        recounts.store_recounts(recounts.recent_windows(window), under=window)


@transaction.atomic
def publish(
    *,
    window: Window,
    note: str = "",
    notices: Sequence[dict[str, str]] = (),
    at: datetime.datetime | None = None,
    alone: bool = True,
) -> Window:
    """Count the mentions and publish every figure at once.

    `note` says why the window is incomplete. It and any other `notices` are shown with the ranking.
    `at` is the time of publishing, if that is not now.
    A transaction that publishes several says that none is `alone`, and ends by calling `hooks.all_published`.
    """
    lock_industry(window.industry_id)
    window = Window.objects.select_for_update(no_key=True).get(pk=window.pk)
    if window.status not in (Window.Status.RUNNING, Window.Status.HELD):
        raise UserError(f"{window} is already {window.status}.")
    if window.kind == Window.Kind.PILOT:
        raise UserError(f"{window} is a pilot, which is never published.")
    answers = list(window.answers.defer("raw", "citations", "usage"))
    if not answers:
        raise UserError(f"{window} has no answers to publish. Retry or abandon it.")
    roster = {entry.slug: entry for entry in window.roster.all()}
    panel = list(window.panel.all())

    _store_mentions(window, answers, roster)
    window.method_version = METHOD_VERSION
    earlier = []
    if window.kind != Window.Kind.STUDY:
        earlier = recounts.recent_windows(window)
        recounts.store_recounts([*earlier, window], under=window)
    window.previous = earlier[-1] if earlier else None
    window.history = [earlier_window.key for earlier_window in earlier]
    _count_answers(window, panel, answers)
    window.notices = [notice("held", note)] if note else []
    window.notices += [*notices, *habits.search_notices(window)]
    if window.previous:
        window.notices += notices_between(window.previous, window)
    Result.objects.bulk_create(_results(window, roster, panel, earlier))
    window.status, window.published_at = Window.Status.PUBLISHED, at or timezone.now()
    window.save()
    if window.kind != Window.Kind.STUDY:
        index_industry(window.industry)
    hooks.window_published(window=window)
    if alone:
        hooks.all_published(windows=[window])
    return window


def named_in(window: Window) -> list[Named]:
    """Each answer's brands in order, from the stored mentions."""
    brands = defaultdict(list)
    for answer_id, slug in Mention.objects.filter(answer__window=window).values_list("answer", "entry__slug"):
        brands[answer_id].append(slug)
    answers = window.answers.order_by("id").values_list("id", "question__text", "member__slug")
    return [Named(question, assistant, tuple(brands[pk])) for pk, question, assistant in answers]


def _store_mentions(window: Window, answers: list[Answer], roster: dict[str, RosterEntry]) -> None:
    matcher = window.matcher()
    Mention.objects.bulk_create(
        Mention(
            answer=answer,
            entry=roster[match.brand],
            position=match.position,
            text=match.text,
            start=match.start,
            end=match.end,
            doubtful=match.doubtful,
        )
        for answer in answers
        for match in matcher.mentions(answer.text)
    )


def _count_answers(window: Window, panel: list[PanelMember], answers: list[Answer]) -> None:
    questions = window.question_set.items.count()
    window.not_asked_count = 0
    for member in panel:
        own = [(answer.model, answer.searched) for answer in answers if answer.member_id == member.pk]
        member.answer_count = len(own)
        member.not_asked_count = max(questions - len(own) - member.error_count - member.timeout_count, 0)
        window.not_asked_count += member.not_asked_count
        member.reported_models, member.searched_count = results.assistant_counts(own)
        member.save()
    window.answer_count = len(answers)
    window.error_count = sum(member.error_count for member in panel)
    window.timeout_count = sum(member.timeout_count for member in panel)


def _results(
    window: Window, roster: dict[str, RosterEntry], panel: list[PanelMember], earlier: list[Window]
) -> list[Result]:
    now = window_mentions(window)
    rows = results.table(now, [member.slug for member in panel])
    if previous := window.previous:
        ranks = dict(previous.results.values_list("entry__slug", "rank"))
        rows, window.dropped = results.compare(rows, now, window_mentions(previous), ranks)
        rows = results.with_trends(rows, now, recounts.load_recounts(earlier, under=window))
    found = [
        Result(window=window, entry=roster[slug], order=order, **asdict(row))
        for order, (slug, row) in enumerate(rows.items(), 1)
    ]
    for result in found:
        result.notable = result.could_be_news() or None
    return found


def entrant(entry: RosterEntry) -> results.Entrant:
    return results.Entrant(entry.name, entry.verdict, entry.rules(), tuple(entry.absorbed))


def window_mentions(window: Window) -> results.WindowMentions:
    roster = {entry.slug: entrant(entry) for entry in window.roster.all()}
    return results.WindowMentions(
        roster, named_in(window), window.open, window.matcher_version, window.method_version
    )
