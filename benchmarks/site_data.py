"""Fills a database with invented industries.

Its arguments are the numbers of industries, brands, windows and, optionally, of windows to really publish.
The first windows of the measured industry go through publishing, answers and all. Every other window is a copy of
one of them, made in SQL. A copy has answers, calls and products only if it is recent, or belongs to the
measured industry.
"""

import os
import random
import re
import sys
from datetime import timedelta
from decimal import Decimal
from itertools import product

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "shortlist.settings"
django.setup()

from django.apps import apps  # noqa: E402
from django.core.management.color import no_style  # noqa: E402
from django.db import connection, transaction  # noqa: E402
from django.db.models import F, Max, Min  # noqa: E402
from django.utils import timezone  # noqa: E402

from index.catalog.catalog_rules import set_questions  # noqa: E402
from index.files.records import BrandRow  # noqa: E402
from index.integrity import guards  # noqa: E402
from index.method.names import fold  # noqa: E402
from index.method.products.cards import card_of, with_cards  # noqa: E402
from index.models import (  # noqa: E402
    Alias,
    Answer,
    Brand,
    Extraction,
    Feed,
    Industry,
    Listing,
    Mention,
    NamedProduct,
    PanelMember,
    PooledCounts,
    Recount,
    Result,
    RosterEntry,
    Searches,
    SearchWords,
    Window,
    generation,
)
from index.models.windows import text_hash  # noqa: E402
from index.products import extracting  # noqa: E402
from index.windows.publishing import publish  # noqa: E402
from scans.models import Attempt, Batch, Call  # noqa: E402
from scans.windows import add_asks  # noqa: E402
from shortlist.database import ensure_database  # noqa: E402
from stability import reports  # noqa: E402
from stability.models import Report  # noqa: E402
from tests.factories import domain_of, make_industry, make_window  # noqa: E402
from verification.models import Store, StoreCheck  # noqa: E402

BRANDS, QUESTIONS, PUBLISHED, WITH_ANSWERS, CARDS = 25, 30, 4, 4, 3
COST, USAGE = Decimal("0.001"), {"input_tokens": 900, "output_tokens": 400, "searches": 1}  # of a call
ASSISTANTS = ("chatgpt", "perplexity", "gemini")
SYLLABLES = [first + second for first, second in product("bcdfghklmnprstvw", ("a", "e", "ir", "ol", "un"))]
FILLER = "is often picked for its even quality, a fair price and a generous policy on returns."
SOURCES = [
    {"url": f"https://{site}.example/best", "title": "The best we tested", "domain": f"{site}.example"}
    for site in ("steeped", "kettle", "leafnotes", "cupping")
]


def answer(names: list[str], rng: random.Random) -> str:
    return (
        "\n".join(f"- **{name}** {FILLER}" for n, name in enumerate(names) if rng.random() < 0.6 * 0.88**n)
        or "None."
    )


def copy_of(row, **changes):
    values = {
        field.attname: getattr(row, field.attname) for field in row._meta.fields if not field.primary_key
    }
    return type(row)(**values | changes)


def check_stores(names: list[str]) -> None:
    now = timezone.now()
    stores = Store.objects.bulk_create(
        Store(domain=domain_of(name), due_at=now + timedelta(days=6)) for name in names
    )
    StoreCheck.objects.bulk_create(
        StoreCheck(pk=store.pk, store=store, checked_at=now, verdict="shopify", evidence=["Synthetic."])
        for store in stores
    )
    Store.objects.filter(latest=None).update(latest=F("pk"), latest_definite=F("pk"))
    product = {
        "title": "Morning Blend",
        "vendor": "",
        "handles": ["morning"],
        "variants": [1],
        "prices": [12.0],
    }
    read = {
        "state": Feed.State.DONE,
        "requested_at": now,
        "read_at": now,
        "currency": "USD",
        "complete": True,
    }
    Feed.objects.bulk_create(
        Feed(domain=store.domain, host=store.domain, products=[product | {"sold_out": False}], **read)
        for store in stores
    )


def industry_with(slug: str, names: list[str]) -> Industry:
    check_stores(names)
    rows = [BrandRow(slug, name, domain_of(name), (f"{name} Supply",), (), "benchmark") for name in names]
    return make_industry(slug, brands=rows, questions=QUESTIONS)


def copy_industry(source: Industry, slug: str, names: list[str]) -> Industry:
    """An industry with the same questions and other brands, which skips the catalog's checks."""
    check_stores(names)
    industry = Industry.objects.create(slug=slug, name=slug.title())
    asked = [(question.text, question.form) for question in source.current_questions().questions()]
    set_questions(industry=industry, questions=asked)
    brands = Brand.objects.bulk_create(
        Brand(slug=name.lower(), name=name, folded_name=fold(name), domain=domain_of(name)) for name in names
    )
    Alias.objects.bulk_create(Alias(brand=brand, text=f"{brand.name} Supply") for brand in brands)
    Listing.objects.bulk_create(Listing(industry=industry, brand=brand) for brand in brands)
    return industry


def scan(industry: Industry, names: list[str], day, rng: random.Random) -> Window:
    """Publishes a window with a paid call and a search for each answer, and cards in one assistant's."""
    texts = {slug: [answer(names, rng) for _ in range(QUESTIONS)] for slug in ASSISTANTS}
    window = make_window(industry, texts, at=day, citations=SOURCES, published=False)
    for row in window.answers.filter(member__slug=ASSISTANTS[0]):
        shown = re.findall(r"\*\*(\w+)", row.text)[:CARDS]
        row.cards = [
            card_of(f"{name} Morning Blend", name, 12, "USD", f"https://{domain_of(name)}/") for name in shown
        ]
        row.text = with_cards(row.text, row.cards)
        row.sha256 = text_hash(row.text)
        row.save()
    Searches.objects.bulk_create(Searches(answer=row, queries=["best tea"]) for row in window.answers.all())
    for member in window.panel.select_related("assistant"):
        member.model, member.search = member.assistant.model, member.assistant.search
        member.save()
    add_asks(window, None, unattended=False)
    calls = Call.objects.filter(batch__window=window)
    calls.update(state=Call.State.DONE, due_at=None, attempts=1)
    paid = {"number": 1, "started_at": day, "ended_at": day, "reserved": COST, "cost": COST, "usage": USAGE}
    Attempt.objects.bulk_create(Attempt(call=call, **paid) for call in calls)
    window.batches.update(settled=True)
    return publish(window=window)


def copy_rows(rows, **changes: str) -> int:
    """Copies rows, with an SQL expression for each changed column. Returns what was added to their ids."""
    model, shift = rows.model, 0
    if model._meta.pk.column == "id":
        first = rows.aggregate(first=Min("pk"))["first"] or 0
        shift = (model.objects.aggregate(last=Max("pk"))["last"] or 0) + 1 - first
        changes["id"] = f"id + {shift}"
    columns = [field.column for field in model._meta.concrete_fields]
    names = ", ".join(f'"{column}"' for column in columns)
    values = ", ".join(changes.get(column, f'"{column}"') for column in columns)
    chosen, parameters = rows.order_by().values("pk").query.sql_with_params()
    table = model._meta.db_table
    connection.cursor().execute(
        f"INSERT INTO {table} ({names}) SELECT {values} FROM {table} original"
        f" WHERE {model._meta.pk.column} IN ({chosen})",
        parameters,
    )
    return shift


def first_ids(industry: Industry) -> tuple[int, int]:
    """Of its brands and its questions. A load numbers both in a row, so adding a constant maps one to another."""
    brand = industry.listings.aggregate(first=Min("brand"))["first"]
    return brand, industry.current_questions().questions()[0].pk


def copy_window(source: Window, window: Window, brands: int, questions: int, *, answers: bool) -> None:
    own = {"window_id": str(window.pk)}
    brand = f"original.brand_id + {brands}"
    named = {
        name: f"(SELECT {name} FROM index_brand WHERE id = {brand})" for name in ("slug", "name", "domain")
    }
    members = copy_rows(PanelMember.objects.filter(window=source), **own)
    entries = copy_rows(RosterEntry.objects.filter(window=source), **own, **named, brand_id=brand)
    entry = {"entry_id": f"entry_id + {entries}"}
    copy_rows(Result.objects.filter(window=source), **own, **entry)
    batch = copy_rows(Batch.objects.filter(window=source), **own)
    if answers:
        asked = {"member_id": f"member_id + {members}", "question_id": f"question_id + {questions}"}
        shift = copy_rows(Answer.objects.filter(window=source), **own, **asked)
        answer = {"answer_id": f"answer_id + {shift}"}
        copy_rows(Mention.objects.filter(answer__window=source), **entry, **answer)
        copy_rows(NamedProduct.objects.filter(window=source), **own, **entry, **answer)
        copy_rows(Searches.objects.filter(answer__window=source), **answer)
        copy_rows(Recount.objects.filter(window=source), **own)
        calls = copy_rows(Call.objects.filter(batch__window=source), batch_id=f"batch_id + {batch}")
        started = f"(SELECT started_at FROM index_window WHERE id = {window.pk})"
        attempts = Attempt.objects.filter(call__batch__window=source)
        copy_rows(attempts, call_id=f"call_id + {calls}", started_at=started, ended_at=started)


def copy_history(industries: list[Industry], published: list[Window], days: list) -> None:
    teas, source = industries[0], published[-1]
    firsts = {industry: first_ids(industry) for industry in industries}
    sets = {industry: industry.current_questions().pk for industry in industries}
    previous = {teas: source.pk}
    for week, day in enumerate(days):
        for industry in industries[week < len(published) :]:
            window = copy_of(source, industry_id=industry.pk, question_set_id=sets[industry])
            window.key, window.date, window.started_at = f"{day:%Y-%m-%d}", day.date(), day
            window.published_at, window.previous_id = day, previous.get(industry)
            window.save()
            previous[industry] = window.pk
            brands, questions = (
                own - first for own, first in zip(firsts[industry], firsts[teas], strict=True)
            )
            has_answers = industry == teas or week >= len(days) - WITH_ANSWERS
            copy_window(source, window, brands, questions, answers=has_answers)
    copies = Window.objects.filter(pk__gt=source.pk).values_list("pk", flat=True)
    for row in (Extraction.objects.get(window=source), PooledCounts.objects.get(window=source)):
        type(row).objects.bulk_create((copy_of(row, window_id=pk) for pk in copies), batch_size=200)


@transaction.atomic
def fill(industries: int, brands: int, windows: int, really: int = PUBLISHED) -> None:
    rng = random.Random(1)
    names = ["".join(parts).title() for parts in product(SYLLABLES, repeat=3)]
    rng.shuffle(names)
    measured = ["Fernly", *names[: brands - 1]]
    others = {f"goods-{number}": names[number * brands :][:brands] for number in range(1, industries)}
    guards.remove()
    generation.remove_triggers(apps.get_app_config("index"))
    teas = industry_with("teas", measured)
    loaded = [teas, *(copy_industry(teas, slug, own) for slug, own in others.items())]
    Industry.objects.update(scheduled=True)
    days = [timezone.now() - timedelta(weeks=ago, hours=1) for ago in reversed(range(windows))]
    published = [scan(teas, measured, day, rng) for day in days[:really]]
    Window.objects.update(published_at=F("started_at"))
    Feed.objects.update(state=Feed.State.DONE, due_at=None)
    extracting.extract_due()
    copy_history(loaded, published, days)
    words = SearchWords.objects.get()
    SearchWords.objects.bulk_create(copy_of(words, industry_id=industry.pk) for industry in loaded[1:])


def finish() -> None:
    """Leaves the database as a running site would have it."""
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), apps.get_models()):
            cursor.execute(statement)
        if connection.vendor == "postgresql":
            cursor.execute("ANALYZE")  # as autovacuum would have
    guards.install()
    generation.install_triggers(apps.get_app_config("index"))
    reports.compute_due()
    report = Report.objects.get()
    others = Industry.objects.filter(stability=None)
    Report.objects.bulk_create(copy_of(report, industry_id=industry.pk) for industry in others)


if __name__ == "__main__":
    ensure_database()
    if connection.vendor == "sqlite":
        connection.cursor().execute("PRAGMA cache_size = -500000")  # in KB
    with connection.constraint_checks_disabled():
        fill(*map(int, sys.argv[1:]))
    finish()
