"""The home and methodology pages, and what holds for every page."""

import re

import pytest
from django.db import connection
from django.template.loader import render_to_string
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from index.models import Industry, Window
from index.products.search import find_products
from index.search.topics import find_topics
from index.windows.publishing import publish
from tests.factories import make_industry, make_window
from tests.shortlist.site.pages import HOSTILE, LATEST, TEAS, Html, addresses, make_hostile

HUGE = "9" * 5000


def test_home_lists_leaders_and_only_real_movers(read, latest):
    page = read("/")
    assert page.rows[:2] == [["1", "Fernly", "84.2"], ["2", "Oakwell", "57.9"]]
    movers = page.text.partition("Real movers")[2].partition("Industries")[0]
    assert "Oakwell Real gain" in movers
    assert "named in 11 of 19 answers in Teas, a real gain since March 2, 2026." in movers
    assert "model changed from model-1 to model-2" in movers
    assert "Wren" not in movers


def test_an_empty_site_explains_itself(read):
    assert "No ranking has been published yet" in read("/").text
    assert "As set up for the first ranking" in read("/methodology/").text
    make_industry()
    assert "Teas has no ranking yet" in read(TEAS).text
    assert "Joining the next ranking" in read("/brands/fernly/").text


def test_methodology_follows_the_data_and_settings(read, latest, settings):
    settings.HOLD_BELOW = 65
    Industry.objects.update(scheduled=True, cadence_days=14)
    page = read("/methodology/")
    assert page.row("Gemini") == ["Gemini", "model-2", "On", "No", "9"]
    for words in (
        "has 10 questions",
        "every 14 days",
        "fewer than 65%",
        "more than 48 hours after a round begins. It is then published if at least half",
        "written by a language model",
        "can overrule the Shopify check",
    ):
        assert words in page.text


@pytest.mark.parametrize(("searched", "word"), [(True, "On"), (False, "Not used"), (None, "Unknown")])
def test_methodology_takes_search_from_the_answers_if_the_setting_is_unknown(read, searched, word):
    make_window(make_industry(), {"chatgpt": ["Fernly"]}, searched=searched)
    assert read("/methodology/").row("ChatGPT")[2] == word


def test_corrections_give_the_address(read, settings):
    settings.CORRECTIONS_EMAIL = "desk@index.example"
    assert "mailto:desk@index.example" in read("/corrections/").links


@pytest.mark.parametrize("state", ["running", "held", "abandoned", "study"])
def test_an_unpublished_window_shows_nowhere(read, latest, state):
    window = make_window(latest.industry, {"chatgpt": ["Quietcup"]}, model="unseen-model", published=False)
    if state == "study":
        Window.objects.filter(pk=window.pk).update(
            kind="study", status="published", published_at=timezone.now(), answer_count=1
        )
    else:
        Window.objects.filter(pk=window.pk).update(status=state)
    base, question = window.get_absolute_url(), window.answers.get().question_id
    for rest in (
        "",
        "questions/",
        f"questions/{question}/",
        "answers/",
        f"answers/{question}/chatgpt/",
        "sources/",
    ):
        read(base + rest, 404)
    for address in addresses(latest):
        source = read(address).source
        assert not any(words in source for words in (window.key, "March 16", "Mar 16", "unseen-model")), (
            address
        )


def test_every_page_of_a_simulated_site_says_so(read, latest, settings):
    assert "imulated" not in read(TEAS).source
    settings.SIMULATED = True
    pages = [*map(read, addresses(latest)), read("/nowhere/", 404), read("/compare/", 400)]
    for page in [*pages, Html(render_to_string("500.html"))]:
        assert "Simulated data." in page.text
        assert "(simulated)</title>" in page.source


def test_a_simulated_import_says_so_on_a_real_site(read):
    window = make_window(make_industry(), {"chatgpt": ["Fernly, Oakwell"]}, published=False)
    Window.objects.update(simulated=True, kind="import")
    for address in addresses(publish(window=window))[:-2]:
        text = read(address).text
        assert "Simulated" in text, address
        assert "Imported" in text, address
    assert "they may come from an app" in read("/methodology/").text


def test_every_page_is_dated_described_plainly_worded_and_has_no_dead_link(client, latest):
    jargon = re.compile(r"\b(windows?|rosters?|an ask|\d{4}-\d\d-\d\d|\d+ March 2026)\b", re.IGNORECASE)
    urls, links = addresses(latest), set()
    for url in urls:
        response = client.get(url)
        assert response.status_code == 200, url
        page = Html(response.content.decode())
        links |= {link.partition("#")[0] for link in page.links if link.startswith("/")}
        assert len(page.all("h1")) == 1
        assert page.all("meta", name="description")[0]["content"]
        assert page.all("link", rel="canonical") or page.all("meta", name="robots", content="noindex")
        # The methodology and the data page explain the word that the data files use.
        allowed = ["window"] if url == "/methodology/" else []
        found = jargon.findall(re.sub(r"http\S+", "", page.text))
        assert set(found) == {"window", "windows"} if url == "/data/" else found == allowed, url
        if url != "/corrections/":
            assert "March 9, 2026" in page.text, url
            assert not response.cookies
            assert "Cookie" not in response.get("Vary", "")
    assert len(links) > 80
    replies = ((link, client.get(link)) for link in sorted(links - set(urls)))
    assert [link for link, reply in replies if not reply.getvalue() or reply.status_code != 200] == []


def test_hostile_text_stays_text(read):
    window = make_hostile()
    for address in [*addresses(window)[:-1], f"/search/?q={HOSTILE}", f"/industries/traps/?q={HOSTILE}"]:
        page = read(address)
        assert "<img src=x" not in page.source
        assert not [key for _, each in page.tags for key in each if key.startswith("on") or key == "style"]
        assert all(each["src"].startswith("/") for each in page.all("img"))
        assert all(link.startswith(("/", "#", "?", "https://")) for link in page.links)
        assert all("src" in each or each["type"] == "application/ld+json" for each in page.all("script"))
    ranking = read("/industries/traps/")
    assert f"Evil {HOSTILE}" in ranking.text
    assert HOSTILE in ranking.data[0]["name"]


def test_a_wrong_address_is_not_found(read, latest, question_ids):
    other = make_industry("socks", brands=["Woolly"]).questions.first().pk
    for address in [
        *(
            "/industries/none/",
            "/industries/%00/",
            "/industries/socks/latest/",
            "/brands/none/",
            "/brands/%00/",
        ),
        *(f"{TEAS}{key}/" for key in ("2026-13-45", "2026-03-09-2", "%00", HUGE)),
        *(f"{LATEST}questions/{each}/" for each in (0, -1, other, 2**63, "9" * 400, HUGE)),
        *(f"{LATEST}answers/{each}/chatgpt/" for each in (other, 2**63)),
        f"{LATEST}answers/{question_ids[0]}/claude/",
        *(
            f"{LATEST}answers/?{name}=woolly"
            for name in ("brand", "assistant", "question", "source", "without")
        ),
        *(f"{LATEST}answers/?page={each}" for each in (0, 2, "²", 2**63)),
        *(f"{TEAS}?assistant=claude", "/brands/fernly/?industry=socks", "/compare/?brands=fernly,none"),
        "/compare/?brands=fernly,oakwell&industry=socks",
    ]:
        assert "There is no such page" in read(address, 404).text


def test_a_wrong_parameter_is_a_bad_request(read, latest):
    places = [f"{TEAS}?q=", f"{TEAS}?sort=", f"{TEAS}?assistant=", "/search/?q=", "/compare/?brands=fernly,"]
    places += [f"{LATEST}answers/?question=", f"{LATEST}answers/?page=", "/brands/fernly/?industry="]
    for address in (place + value for place in places for value in ("%00", HUGE)):
        assert "We could not read that request" in read(address, 400).text
    assert "can be sorted by rank" in read(f"{TEAS}?sort=--rank", 400).text
    for brands in ("", "fernly", "fernly,fernly"):
        assert "two to four different brands" in read(f"/compare/?brands={brands}", 400).text


def test_odd_searches_find_nothing_and_do_not_fail(read, latest):
    for query in (
        "%25",
        "_",
        "%5C",
        "%FF%FE",
        "%ED%A0%80",
        "😀",
        "http://[",
        "a." * 140,
        "xn--.com",
        "ß" * 300,
    ):
        assert "is not in the index" in read(f"/search/?q={query}").text


def test_a_refused_form_and_a_fault_get_pages_of_our_own(db, monkeypatch):
    client = Client(enforce_csrf_checks=True, raise_request_exception=False)
    assert "That is not allowed" in client.post("/admin/login/").content.decode()
    monkeypatch.setattr("shortlist.site.home.show", lambda *args, **kwargs: 1 / 0)
    response = client.get("/")
    assert response.status_code == 500
    assert "Something went wrong on our side" in response.content.decode()


def test_queries_do_not_grow_with_industries_or_windows(read, latest):
    def queries(address):
        find_topics("tea")  # loads the search words, which a process does once for each change
        find_products("tea")
        with CaptureQueriesContext(connection) as captured:
            read(address)
        return len(captured)

    pages = [*addresses(latest)[:-1], "/search/?q=frenly"]
    before = {address: queries(address) for address in pages}
    for n in range(3):
        industry = make_industry(f"more-{n}", brands=["Fernly", f"Rival{n}"], questions=10)
        for text in ("None", "None", f"Rival{n}"):
            make_window(industry, {"chatgpt": [text] * 10})
    make_window(latest.industry, {"chatgpt": ["Fernly, Oakwell"] * 10})
    assert [address for address in pages if queries(address) > before[address]] == []
    assert 0 < min(before.values()) <= max(before.values()) <= 32
