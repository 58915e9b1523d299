import csv
import io
import json
from datetime import timedelta

import pytest
from django.urls import reverse
from PIL import Image

from index.method.verify import verify
from index.models import Window, Withdrawal
from index.windows.bundles import bundle_json
from index.windows.withdrawing import withdraw
from shortlist.site.weekly.news import news_in
from shortlist.site.weekly.weeks import Week
from stability.observing import windows_of
from tests.factories import FIRST_DAY, advising, make_industry, make_window

pytestmark = pytest.mark.django_db
GOOD = {"chatgpt": ["Fernly", "Fernly, Oakwell", "Fernly, too"]}
JUNK = {"chatgpt": ["Mossgrove", "Mossgrove!", "Mossgrove?"]}
REASON = "The <b>wrong</b> file was imported."


@pytest.fixture
def junk():
    industry = make_industry()
    make_window(industry, GOOD)
    return make_window(industry, JUNK)


def test_a_withdrawn_window_keeps_its_pages_and_bundle_under_a_notice(junk, client, command):
    before, base = bundle_json(junk), junk.get_absolute_url()
    assert client.get(base[:-1] + ".json").json()["withdrawn"] is None
    assert command("withdraw", "teas", "--window", junk.key, "--reason", REASON, "--yes").code == 0

    question = junk.question_set.questions()[0].pk
    tabs = (
        "",
        "changes/",
        "questions/",
        f"questions/{question}/",
        "answers/",
        f"answers/{question}/chatgpt/",
    )
    for tab in (*tabs, "sources/", "embed/"):
        assert "The &lt;b&gt;wrong&lt;/b&gt; file" in client.get(base + tab).text.partition("<body")[2], tab
    assert client.get(base[:-1] + ".bundle.json").text == before
    assert verify(before.encode()).differences == []
    assert json.loads(command("export", "teas", "--window", junk.key).out)["withdrawn"]["reason"] == REASON
    assert REASON in b"".join(client.get("/data/windows.csv").streaming_content).decode()


def test_everything_later_passes_over_it(junk, client, command):
    withdraw(window=junk, reason=REASON)
    first = junk.previous
    assert list(Window.objects.current()) == windows_of(junk.industry) == [first]
    assert json.loads(command("export", "teas").out)["window"] == first.key
    pages = (
        "/",
        "/industries/teas/",
        "/industries/teas/changes/",
        "/brands/mossgrove/",
        "/findings/",
        "/weekly/",
    )
    for url in (
        *pages,
        "/feed.xml",
        "/weekly/feed.xml",
        "/brands/fernly/feed.xml",
        "/llms.txt",
        "/industries.json",
    ):
        response = client.get(url, follow=True)
        assert (response.status_code, junk.key in response.text) == (200, False), url

    later = make_window(junk.industry, GOOD, at=junk.started_at)
    assert (later.key, later.previous, later.history) == (f"{junk.key}-2", first, [first.key])
    assert later.results.get(entry__slug="fernly").movement == 0
    assert verify(bundle_json(later).encode()).differences == []


def test_a_window_published_since_keeps_its_figures_and_says_so(junk, client):
    later = make_window(junk.industry, GOOD)
    before = bundle_json(later)
    withdraw(window=junk, reason=REASON)
    assert list(Window.objects.current()) == [later]
    assert bundle_json(Window.objects.get(pk=later.pk)) == before
    ranking = client.get("/industries/teas/").text
    assert "which we later withdrew" in ranking and "New since March 9, 2026" in ranking
    assert "We withdrew the ranking before" in client.get("/brands/fernly/").text
    for url in ("/", "/industries/teas/changes/", "/brands/fernly/", "/weekly/", "/findings/"):
        assert client.get(url, follow=True).status_code == 200


@pytest.mark.parametrize("weeks_since", [1, 2])
def test_a_change_measured_against_it_is_no_longer_news(client, weeks_since):
    def news():
        [industry] = news_in([week := Week.of(latest.published_at)])[week]
        moved = [*industry.jumps, *industry.movers, *industry.new_leaders]
        home = client.get("/").text
        return bool(moved), "Real gain" in home or "Real loss" in home or "Rising" in home

    industry = make_industry(questions=12)
    wrong = [make_window(industry, {"chatgpt": ["Mossgrove"] * 12}) for _ in range(weeks_since)]
    for _ in wrong:
        latest = make_window(industry, {"chatgpt": ["Fernly"] * 12})
    assert news() == (True, True)
    for window in wrong:
        withdraw(window=window, reason=REASON)
    assert news() == (False, False)


def test_an_only_window_from_the_future_blocks_no_later_one(client):
    industry = make_industry()
    wrong = make_window(industry, GOOD, at=FIRST_DAY + timedelta(days=365))
    withdraw(window=wrong, reason=REASON)
    for url in (
        "/",
        "/data/",
        "/brands/fernly/",
        *(wrong.get_absolute_url() + tab for tab in ("", "changes/", "sources/")),
    ):
        assert client.get(url).status_code == 200, url
    right = make_window(industry, GOOD, at=FIRST_DAY)
    assert (right.previous, list(Window.objects.current())) == (None, [right])


def test_a_withdrawn_import_can_be_made_again(command, tmp_path):
    make_industry(open=True)
    row = {
        "industry": "teas",
        "question": "Which tea suits need 1?",
        "assistant": "chatgpt",
        "text": "Fernly",
    }
    (file := tmp_path / "answers.jsonl").write_text(json.dumps(row | {"asked_at": "2026-03-02"}))
    command("ingest", file)
    withdraw(window=Window.objects.get(), reason=REASON)
    command("ingest", file)
    command("ingest", file)
    assert [window.key for window in Window.objects.public()] == ["2026-03-02-2"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--window", "2026-03-09", "--reason", "Wrong."], "Not confirmed"),
        (["--window", "2026-03-09", "--reason", " ", "--yes"], "Give a reason"),
        (["--window", "2026-03-09", "--reason", "x" * 301, "--yes"], "300 characters"),
        (["--window", "latest", "--reason", "Wrong.", "--yes"], "2026-03-09, 2026-03-02"),
    ],
)
def test_a_mistake_withdraws_nothing(junk, command, arguments, message):
    ran = command("withdraw", "teas", *arguments)
    assert (ran.code, message in ran.err, Withdrawal.objects.count()) == (1, True, 0)


def test_staff_withdraw_in_the_admin_once(junk, admin_client):
    url, chosen = (
        reverse("admin:index_window_changelist"),
        {"action": "withdraw", "_selected_action": junk.pk},
    )
    assert "teas/2026-03-02 becomes the latest" in admin_client.post(url, chosen).text
    confirmed = chosen | {"confirmed": "yes", "reason": REASON}
    assert "is now withdrawn" in admin_client.post(url, confirmed, follow=True).text
    assert "is already withdrawn" in admin_client.post(url, confirmed, follow=True).text
    assert Withdrawal.objects.get().reason == REASON


def test_its_files_and_images_say_so_and_its_badges_go(junk, client):
    base = junk.get_absolute_url()[:-1]
    assert "withdrawn" not in client.get(f"{base}.csv").text
    withdraw(window=junk, reason=REASON)
    for suffix in (".csv", ".mentions.csv"):
        response = client.get(base + suffix)
        assert 'filename="withdrawn-teas' in response["Content-Disposition"]
        notes = {row["withdrawn"] for row in csv.DictReader(io.StringIO(response.text))}
        assert notes == {f"{Withdrawal.objects.get().date}: {REASON}"}
    assert Image.open(io.BytesIO(client.get(f"{base}.png").content)).info["Title"].startswith("Withdrawn")
    for file in ("badge.svg", "share.png"):
        assert client.get(f"/brands/mossgrove/{file}?window={junk.key}").status_code == 404


def test_the_site_stands_when_the_only_window_is_withdrawn_and_a_scan_follows(client, command, simulator):
    withdraw(window=(only := make_window(make_industry(open=True), JUNK)), reason=REASON)
    pages = ("", "data/", "feed.xml", "sitemap.xml", "llms.txt", "industries.json", "share.png", "weekly/")
    pages += ("findings/", "search/?q=mossgrove", "industries/teas/", "brands/mossgrove/", "methodology/")
    for page in pages:
        assert client.get(f"/{page}", follow=True).status_code in (200, 404), page
    for tab in ("", "changes/", "questions/", "sources/", "embed/"):
        assert client.get(only.get_absolute_url() + tab).status_code == 200, tab
    simulator.answer = advising("Try Fernly.")
    assert command("scan", "teas", "--yes", "--assistants", "chatgpt").code == 0
    assert client.get("/industries/teas/latest.json").json()["previous"] is None
