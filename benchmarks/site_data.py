"""Fills a database with invented industries, and prints each page's count of queries.

Its arguments are the number of industries and, optionally, of windows.
The measured industry goes through publishing, answers and all. The others copy its published results.
"""

import json
import os
import random
import sys
from datetime import UTC, datetime, timedelta
from itertools import product

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "shortlist.settings"
django.setup()

from django.db import connection, transaction  # noqa: E402
from django.test import Client  # noqa: E402
from django.test.utils import CaptureQueriesContext  # noqa: E402
from django.utils import timezone  # noqa: E402

from benchmarks.site import PAGES, WINDOWS  # noqa: E402
from index.files.records import BrandRow  # noqa: E402
from index.models import Brand, Industry, PanelMember, Result, RosterEntry, Window  # noqa: E402
from index.windows.publishing import roster_entry  # noqa: E402
from shortlist.database import ensure_database  # noqa: E402
from tests.factories import domain_of, make_industry, make_window  # noqa: E402
from verification.models import Store, StoreCheck  # noqa: E402

BRANDS, QUESTIONS = 25, 30
ASSISTANTS = ("chatgpt", "perplexity", "gemini")
SYLLABLES = [first + second for first, second in product("bcdfghklmnprstvw", ("a", "e", "ir", "ol", "un"))]
FILLER = "is often picked for its even quality, a fair price and a generous policy on returns."
SOURCES = [
    {"url": f"https://{site}.example/best", "title": "The best we tested", "domain": f"{site}.example"}
    for site in ("steeped", "kettle", "leafnotes", "cupping")
]


def industry_with(slug: str, names: list[str]) -> Industry:
    rows = [BrandRow(slug, name, domain_of(name), (f"{name} Supply",), (), "benchmark") for name in names]
    for row in rows:
        store = Store.objects.create(domain=row.domain)
        store.latest = store.latest_definite = StoreCheck.objects.create(
            store=store, checked_at=timezone.now(), verdict="shopify", evidence=["Synthetic."]
        )
        store.save()
    return make_industry(slug, brands=rows, questions=QUESTIONS)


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


def copy_windows(history: list[tuple[Window, list[PanelMember], list[Result]]], industry: Industry) -> None:
    brands = Brand.objects.listed_in(industry).with_rules().prefetch_related("absorbed")
    entries = [roster_entry(brand, "shopify") for brand in brands]
    own = {"industry_id": industry.pk, "question_set_id": industry.current_questions().pk}
    previous = None
    for source, panel, results in history:
        window = copy_of(source, **own, previous_id=previous, status="running", published_at=None)
        window.save()
        PanelMember.objects.bulk_create(copy_of(member, window_id=window.pk) for member in panel)
        roster = RosterEntry.objects.bulk_create(copy_of(entry, window_id=window.pk) for entry in entries)
        Result.objects.bulk_create(
            copy_of(result, window_id=window.pk, entry_id=entry.pk)
            for result, entry in zip(results, roster, strict=True)
        )
        Window.objects.filter(pk=window.pk).update(status="published", published_at=source.published_at)
        previous = window.pk


@transaction.atomic
def fill(industries: int, windows: int = WINDOWS) -> None:
    rng = random.Random(1)
    names = ["".join(parts).title() for parts in product(SYLLABLES, repeat=3)]
    rng.shuffle(names)
    measured = ["Fernly", *names[: BRANDS - 1]]
    teas = industry_with("teas", measured)
    history = []
    for week in range(windows):
        texts = {slug: [answer(measured, rng) for _ in range(QUESTIONS)] for slug in ASSISTANTS}
        day = datetime(2021, 1, 1, tzinfo=UTC) + timedelta(weeks=week)
        window = make_window(teas, texts, at=day, citations=SOURCES)
        history.append((window, list(window.panel.all()), list(window.results.all())))
    for number in range(1, industries):
        copy_windows(history, industry_with(f"goods-{number}", names[number * BRANDS :][:BRANDS]))


def queries(path: str) -> int:
    with CaptureQueriesContext(connection) as made:
        response = Client(headers={"Host": "localhost"}).get(path)
    if (response.status_code, response.get("X-Cache")) != (200, "miss") or "Fernly" not in response.text:
        sys.exit(f"{path} did not render the measured brand.")
    return len(made)


if __name__ == "__main__":
    ensure_database()
    fill(*map(int, sys.argv[1:]))
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")  # as autovacuum would have, over a year
    print(json.dumps({name: queries(path) for name, path in PAGES.items()}))
