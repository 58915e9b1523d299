"""What a client finds under their secret link."""

import logging
import re
from pathlib import Path
from urllib.parse import urljoin

import pytest
from django.template import Context, Template
from django.test import Client

import shortlist.site
from index.models import audience
from scans import webhooks
from scans.models import Alert
from shortlist.logs import SecretHidingFormatter
from shortlist.theme import Analytics, Theme
from tests.factories import make_private
from tests.shared_rows import built_once
from tests.shortlist.site.pages import Html
from tests.shortlist.site.privacy.worlds import CLIENT, build

PUBLIC_WORDS = re.compile(
    r"audit|badge|embed|\bfeed\b|licen[cs]e|CC BY|(?:the|this) index|on Shopify|open industr|report a"
    r"|be reused|reuse them under|public answer",
    re.I,
)
UNSCOPED = re.compile(
    r"\bIndustry\.objects(?!\.visible\(\))|\bWindow\.objects(?!\.(public|on_record|current)\(\))|\.all_objects"
    r"|get_object_or_404\((Industry|Window|Brand),"
)
# Each of these reads rows that it already has the ids of, or says for itself whose rows it wants.
ALLOWED = (
    "Industry.objects.filter(private=",
    "Window.objects.latest_of_each(Industry.objects.visible())",
    "Window.objects.filter(pk__in=",
    "Window.objects.in_bulk([",
)


@built_once
def private():
    return build(CLIENT)


def front(industry):
    return f"/private/{industry.secret}/"


def assert_kept_private(response):
    assert "no-store" in response["Cache-Control"] and "noindex" in response["X-Robots-Tag"]
    assert response["Referrer-Policy"] == "no-referrer"
    assert not {"Access-Control-Allow-Origin", "Link"} & set(response.headers) and not response.cookies


def crawl(client, start):
    """Follows one link of each kind: two links are alike if they differ only in their numbers."""
    waiting, kinds, pages = [start], set(), {}
    while waiting:
        response = client.get(url := waiting.pop())
        assert response.status_code == 200, url
        assert_kept_private(response)
        if not response["Content-Type"].startswith("text/html"):
            continue
        page = pages[url] = Html(response.text)
        for tag, attributes in page.tags:
            target = attributes.get("href") or attributes.get("src") or ""
            link = urljoin(url, target).partition("#")[0]
            if link.startswith("/static/") or "nofollow noopener" in attributes.get("rel", ""):
                continue
            assert link.startswith(start) and attributes.get("action", start).startswith(start), (
                url,
                tag,
                link,
            )
            if (kind := re.sub(r"\d+", "", link)) not in kinds:
                kinds.add(kind)
                waiting.append(link)
    return pages


def test_every_link_opens_and_no_page_speaks_to_the_public(client, private, settings):
    settings.ANALYTICS = Analytics("https://stats.example/a.js", {}, ["https://stats.example"])
    pages = crawl(client, front(private))
    sections = {
        "changes",
        "questions",
        "answers",
        "products",
        "sources",
        "stability",
        "reputation",
        "methodology",
        "2026-03",
    }
    assert sections <= {url.split("/")[-2] for url in pages}
    for url, page in pages.items():
        assert "This page is private." in page.text
        assert not PUBLIC_WORDS.findall(page.text), url
        assert not page.all("script") and not page.all("link", rel="canonical") and "og:" not in page.source
        assert page.all("meta", name="robots", content="noindex")
    assert "script-src 'none'" in client.get(front(private))["Content-Security-Policy"]


def test_the_front_page_gives_the_clients_standing(read, private):
    page = read(front(private))
    assert "AI assistants named Fernly in 3 of 4 answers" in page.text
    assert "Visibility Score of 75.0, and it ties for 1st" in page.text
    assert page.row("Fernly") == ["1", "Fernly You", "75.0"]


def test_it_works_before_the_first_window(client, db):
    industry = make_private("new-client")
    pages = crawl(client, front(industry))
    assert "The first results will appear here" in pages[front(industry)].text
    assert "Which tea suits need 3?" in pages[front(industry)].text
    assert "Joining the next ranking" in client.get(industry.client.get_absolute_url()).text


@pytest.mark.parametrize(
    ("method", "rest", "status", "location"),
    [
        ("get", "", 302, "/"),
        ("get", "/brands/fernly?industry=zorvath-teas", 301, "/brands/fernly/?industry=zorvath-teas"),
        ("get", "/nothing/", 404, ""),
        ("get", "/brands/nobody.json", 404, ""),
        ("get", "/admin/login/", 404, ""),
        ("get", "/compare/", 400, ""),
        ("post", "/corrections/", 404, ""),
        ("post", "/mcp", 404, ""),
        ("post", "/brands/fernly.json", 405, ""),
        ("post", "/", 405, ""),
    ],
)
def test_errors_and_redirects_are_private_too(client, private, method, rest, status, location):
    prefix = front(private).rstrip("/")
    response = getattr(client, method)(prefix + rest)
    assert (response.status_code, response.get("Location", prefix)) == (status, prefix + location)
    assert_kept_private(response)
    assert all(link.startswith((prefix, "#")) for link in Html(response.text).links)


def test_a_crash_is_private_and_leaves_nothing_behind(private, monkeypatch, caplog):
    client = Client(raise_request_exception=False)
    monkeypatch.setattr("shortlist.site.front_page.show", lambda *args, **kwargs: 1 / 0)
    response = client.get(front(private))
    assert response.status_code == 500 and "This page is private." in response.text
    assert_kept_private(response)
    assert audience.private_industry() is None and "/private/" not in client.get("/").text
    [logged] = [
        SecretHidingFormatter().format(record) for record in caplog.records if record.levelno >= logging.ERROR
    ]
    assert "/private/[hidden]/" in logged and private.secret not in logged


def test_an_unknown_secret_is_like_any_missing_page(client, private):
    usual = client.get("/no/such/page/")
    for path in (
        f"{'0' * 32}/",
        "0" * 32,
        f"{private.secret}x/",
        f"{private.secret.upper()}G/",
        "/",
        "é/",
        "%00/",
    ):
        response = client.get(f"/private/{path}")
        assert (response.status_code, response.content, dict(response.headers)) == (
            404,
            usual.content,
            dict(usual.headers),
        )


def test_a_themes_footer_links_to_the_public_site(private):
    theme = '{% extends "base.html" %}{% block footer_note %}<a href="{% url "audits" %}">Hire us</a>{% endblock %}'
    with audience.of(private):
        links = Html(Template(theme).render(Context())).links
    assert {"/audits/", front(private)} <= set(links)


def test_a_publishers_page_may_be_called_private(read, settings):
    settings.THEME = Theme(pages={"private": "# Private tracking"})
    assert "Private tracking" in read("/private/").text


def test_a_webhook_never_gets_a_secret_link(private):
    alert = Alert.objects.create(key="a", subject="Held", body=f"See {private.get_absolute_url()}")
    message = str(webhooks._message(alert))
    assert "/private/[hidden]/industries/" in message and private.secret not in message


def test_pages_read_industries_windows_and_brands_only_as_their_reader():
    found = []
    for path in Path(shortlist.site.__file__).parent.rglob("*.py"):
        source = re.sub(r"\s+(?=\.)|(?<=\()\s+", "", path.read_text())
        found += [
            f"{path.name}: {source[use.start() : use.end() + 30]}"
            for use in UNSCOPED.finditer(source)
            if not source.startswith(ALLOWED, use.start())
        ]
    assert not found, "Start from visible(), on_record(), public(), current() or Brand.objects."
