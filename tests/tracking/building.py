"""Clients and months for the tests of reports. Every brand and answer is invented."""

from datetime import UTC, datetime

from index.models import audience
from shortlist.site.links import report_url
from tests.factories import make_window
from tests.shortlist.site.pages import Html

MONDAYS = {3: (2, 9, 16, 23), 4: (6, 13, 20, 27), 5: (4, 11, 18, 25), 6: (1, 8, 15, 22)}


def at(month, day, hour=9):
    return datetime(2026, month, day, hour, tzinfo=UTC)


def naming(count, of=10, rival="Oakwell"):
    """Answers in which the rival is always named, and Fernly for the first `count` questions."""
    return [f"Fernly or {rival}."] * count + [f"{rival}."] * (of - count)


def scan(industry, month, day, texts, **options):
    return make_window(industry, {"chatgpt": texts}, at=at(month, day), **options)


def scan_month(industry, month, texts, weeks=2, **options):
    return [scan(industry, month, day, texts, **options) for day in MONDAYS[month][:weeks]]


def url_of(industry, month, slug="fernly"):
    with audience.of(industry):
        return report_url(industry.listings.get(brand__slug=slug).brand, at(month, 1))


def read(client, industry, month, slug="fernly"):
    response = client.get(url_of(industry, month, slug))
    assert response.status_code == 200
    return Html(response.text)


def opening(client, industry, month, slug="fernly"):
    return client.get(url_of(industry, month, slug)).context["opening"]
