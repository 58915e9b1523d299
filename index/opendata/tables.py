"""All published history as tidy CSV tables. They are written a window at a time, so memory stays flat.

No query here loads both ends of a one-to-one relation. Such rows refer to each other, so they would pile up
until the garbage collector runs.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC
from typing import Any

from django.db.models import Case, F, QuerySet, Value, When

from index.method.trends import SPANS
from index.models import Answer, Mention, Result, Window, Withdrawal
from index.models.catalog import lasting_id_of
from index.opendata import columns
from index.opendata.columns import Column
from index.products.exports import product_rows
from index.text.domains import registrable
from index.windows.exports import TREND_COLUMNS, csv_lines, trend_cells

Row = Mapping[str, object]
WINDOW_KEY = ("industry", "window")
ANSWER_KEY = (*WINDOW_KEY, "question_id", "assistant")
SCORE_KEY = (*WINDOW_KEY, "slug")
BATCH = 20  # windows loaded by one query


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    own_columns: Sequence[Column]
    rows: Callable[[Window], Iterable[Row]]
    key: Sequence[str]
    refers_to: Sequence[str] = ()  # the tables whose keys it holds

    @property
    def filename(self) -> str:
        return f"{self.name}.csv"

    @property
    def columns(self) -> list[Column]:
        return [*columns.WINDOW, *self.own_columns, columns.SIMULATED]

    def csv(self, window_ids: Sequence[int]) -> Iterator[str]:
        """Yields the header, and then the rows of each window."""
        yield csv_lines([[column.name for column in self.columns]])
        for window in _load(window_ids):
            start = (window.industry.slug, window.key, window.date)
            yield csv_lines(
                [*start, *(row[column.name] for column in self.own_columns), window.simulated]
                for row in self.rows(window)
            )


def public_window_ids(industry: str = "") -> list[int]:
    """Returns the windows that the tables cover, oldest first, for all industries or the one with this slug."""
    windows = Window.objects.on_record().order_by("date", "industry_id", "sequence")
    return list(
        (windows.filter(industry__slug=industry) if industry else windows).values_list("pk", flat=True)
    )


def _load(window_ids: Sequence[int]) -> Iterator[Window]:
    """Loads a few windows at a time. A cursor would stay open for as long as a slow reader takes."""
    windows = Window.objects.select_related("industry", "question_set")
    for start in range(0, len(window_ids), BATCH):
        batch = window_ids[start : start + BATCH]
        loaded = windows.in_bulk(batch)
        yield from (loaded[pk] for pk in batch)


def _windows(window: Window) -> Iterator[Row]:
    withdrawal = Withdrawal.objects.filter(window=window).first()
    yield {
        "industry_name": window.industry.name,
        "previous": Window.objects.filter(next=window).values_list("key", flat=True).first(),
        "kind": window.kind,
        "open": window.open,
        "matcher": window.matcher_version,
        "method": window.method_version,
        "question_set": window.question_set.version,
        "question_count": window.question_set.items.count(),
        "answers": window.answer_count,
        "errors": window.error_count,
        "timeouts": window.timeout_count,
        "notices": " ".join(notice["text"] for notice in window.notices),
        "not_asked": window.not_asked_count,
        "withdrawn": withdrawal and f"{withdrawal.date}: {withdrawal.reason}",
    }


def score_rows(results: QuerySet[Result]) -> Iterator[Row]:
    """Yields every column of the scores table."""
    stored = results.values(
        *("mentions", "score", "rank", "average_position", "questions_hit", "previous_rank"),
        *("interval", "rank_interval", "change", *SPANS),
        brand=F("entry__name"),
        slug=F("entry__slug"),
        domain=F("entry__domain"),
        verdict=F("entry__verdict"),
        industry=F("window__industry__slug"),
        window_key=F("window__key"),
        date=F("window__date"),
        answers=F("window__answer_count"),
        simulated=F("window__simulated"),
    )
    for result in stored:
        row: dict[str, Any] = {**result, "window": result["window_key"]}
        for name in ("interval", "rank_interval"):
            row[f"{name}_low"], row[f"{name}_high"] = row[name] or (None, None)
        for span in SPANS:
            names = (f"{span}_{column}" for column in TREND_COLUMNS)
            row.update(zip(names, trend_cells(row[span]), strict=True))
        yield row


def _answers_of(window: Window) -> QuerySet[Any]:
    return (
        Answer.objects.filter(window=window)
        .annotate(lasting_id=lasting_id_of("question"))
        .order_by("lasting_id", "member_id")
    )


def _public_answers_of(window: Window) -> QuerySet[Any]:
    return _answers_of(window).filter(member__assistant__public=True).exclude(text="")


def _answers(window: Window) -> Iterator[Row]:
    status = Case(
        When(text="", then=Value("purged")),
        When(member__assistant__public=True, then=Value("public")),
        default=Value("withheld"),
    )
    stored = (
        _answers_of(window)
        .annotate(text_status=status)
        .values(
            *("lasting_id", "question__text", "member__slug", "member__name"),
            *("model", "searched", "asked_at", "sha256", "text_status"),
        )
    )
    for answer in stored:
        asked_at = answer["asked_at"]
        yield {
            **answer,
            "question_id": answer["lasting_id"],
            "assistant": answer["member__slug"],
            "question": answer["question__text"],
            "assistant_name": answer["member__name"],
            "asked_at": asked_at and f"{asked_at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
        }


def _mentions(window: Window) -> Iterator[Row]:
    public = set(_public_answers_of(window).values_list("pk", flat=True))
    stored = (
        Mention.objects.filter(answer__window=window)
        .annotate(lasting_id=lasting_id_of("answer__question"))
        .order_by("lasting_id", "answer__member_id", "position")
        .values_list(
            *("answer", "lasting_id", "answer__member__slug", "entry__name", "entry__slug"),
            *("position", "text", "doubtful"),
        )
    )
    for answer, question, assistant, brand, slug, position, text, doubtful in stored:
        yield {
            "question_id": question,
            "assistant": assistant,
            "brand": brand,
            "slug": slug,
            "position": position,
            "text": text if answer in public else "",
            "doubtful": doubtful,
        }


def _citations(window: Window) -> Iterator[Row]:
    stored = _public_answers_of(window).values_list("lasting_id", "member__slug", "citations")
    for question, assistant, sources in stored:
        cited = [source for source in sources if not source.get("retrieved")]
        for position, source in enumerate(cited, 1):
            domain = source.get("domain")
            yield {
                "question_id": question,
                "assistant": assistant,
                "position": position,
                "url": source.get("url"),
                "title": source.get("title"),
                "domain": domain,
                "site": domain and registrable(domain),
            }


def _searches(window: Window) -> Iterator[Row]:
    answers = _public_answers_of(window).filter(window__withdrawal=None)
    for question, assistant, queries in answers.values_list(
        "lasting_id", "member__slug", "searches__queries"
    ):
        for position, query in enumerate(filter(str.strip, queries or ()), 1):
            yield {"question_id": question, "assistant": assistant, "position": position, "query": query}


# shortlist.wiring adds the tables of higher apps.
TABLES = {
    table.name: table
    for table in (
        Table(
            "windows",
            "A row for each published ranking, which the data calls a window.",
            columns.WINDOWS,
            _windows,
            WINDOW_KEY,
        ),
        Table(
            "scores",
            "A row for each window and tracked brand, with its score, rank and trends.",
            columns.SCORES,
            lambda window: score_rows(window.results.all()),
            SCORE_KEY,
            refers_to=["windows"],
        ),
        Table(
            "answers",
            "A row for each answer: which assistant and model answered which question.",
            columns.ANSWERS,
            _answers,
            ANSWER_KEY,
            refers_to=["windows"],
        ),
        Table(
            "mentions",
            "A row for each tracked brand that an answer names. Every score is counted from these.",
            columns.MENTIONS,
            _mentions,
            (*ANSWER_KEY, "slug"),
            refers_to=["answers", "scores"],
        ),
        Table(
            "citations",
            "A row for each source that a public answer cites.",
            columns.CITATIONS,
            _citations,
            (*ANSWER_KEY, "position"),
            refers_to=["answers"],
        ),
        Table(
            "products",
            "A row for each product that a public answer shows on a card or names in its text.",
            columns.PRODUCTS,
            lambda window: product_rows([window]),
            (*ANSWER_KEY, "position"),
            refers_to=["answers"],
        ),
        Table(
            "searches",
            "A row for each web search that an assistant ran for a public answer, outside withdrawn windows.",
            columns.SEARCHES,
            _searches,
            (*ANSWER_KEY, "position"),
            refers_to=["answers"],
        ),
    )
}
