"""What a brand is told to do next, and the pooled sources behind it."""

import csv
import io
import json

import pytest
from PIL import Image

from index.models import Answer, Assistant, Brand, Searches, SiteLabel
from index.windows.purging import purge
from tests.factories import make_industry, make_window
from tests.shared_rows import built_once
from tests.shortlist.site.pages import HOSTILE

GUIDE = "https://blog.steeped.example/guide"
SOURCES = [
    {"url": f"{GUIDE}?utm_source=a", "title": "=A guide", "domain": "blog.steeped.example"},
    {"url": f"{GUIDE}#top", "title": "", "domain": "blog.steeped.example"},
    {"url": f"{GUIDE}/", "title": "", "domain": "blog.steeped.example", "retrieved": True},
    {"url": "https://unread.example/list", "title": "Unread", "domain": "unread.example", "retrieved": True},
    {"url": "https://vertexaisearch.cloud.google.com/r/1", "title": "a.example", "domain": "a.example"},
]
GAP, CSV = "/industries/teas/sources/?brand=fernly", "/industries/teas/sources/pages.csv?brand=fernly"


@built_once
def windows():
    """Fernly always loses question 1, loses question 2 only in the last week, and Gemini never names it."""
    industry, made = make_industry(), []
    for second in ["Fernly."] * 4 + ["Oakwell."]:
        answers = {
            "chatgpt": ["Oakwell or Mossgrove.", second, "Fernly."],
            "gemini": ["Oakwell.", "Any tea.", "Any tea."],
        }
        made.append(make_window(industry, answers, citations=SOURCES))
    Assistant.objects.update(public=True)
    for answer in Answer.objects.all():
        queries = ["Best  tea", "best tea", f"{answer.member.slug} asks \x1b[2J{HOSTILE}"]
        Searches.objects.create(answer=answer, queries=queries)
    return made


def sources(command, *flags):
    return json.loads(command("sources", "teas", "--format", "json", *flags).out)


def test_a_brand_is_told_its_lost_questions_pages_and_weakest_assistant(read, windows):
    page = read("/brands/fernly/")
    steps = page.text.partition("What to do next")[2].partition("Question by question")[0]
    assert "need 1? Went to Oakwell (8 of 8 answers), Mossgrove (4). Lost in 4 of 4 rankings" in steps
    assert "need 2? Went to" not in steps
    assert "Gemini named Fernly in 0 of 12 answers. ChatGPT named it in 7 of 12".lower() in steps.lower()
    assert (
        "=A guide Editorial We haven’t checked it for Fernly. Cited in 9 answers · steeped.example" in steps
        and "Unread" not in steps
    )
    assert "changes nothing in the index" in steps
    assert {GUIDE, "/audits/?brand=fernly&industry=teas#request"} <= set(page.links)
    evidence = next(link for link in page.links if "assistant=gemini&without=fernly" in link)
    assert "1 of 3 answers" in read(evidence).text


def test_pages_are_pooled_and_a_retrieved_page_is_never_counted_as_cited(windows, command, read):
    data = sources(command, "--brand", "fernly")
    assert data["windows"] == [window.key for window in windows[1:]]
    assert [(page["url"], page["domain"], page["answers"]) for page in data["pages"]] == [
        (GUIDE, "steeped.example", 9)
    ]
    assert [page["domain"] for page in data["retrieved"]] == ["unread.example"]
    assert [site["domain"] for site in data["sites"]] == ["a.example", "steeped.example"]
    assert data["searches"][0] == {"query": "best tea", "answers": 9}
    assert sources(command, "--windows", "1")["pages"][0]["answers"] == 6
    page = read(GAP)
    assert "Unread Editorial Retrieved for 9 answers" in page.text and "hides the page" in page.text
    assert "Cited in 24 answers" in read(f"{windows[3].get_absolute_url()}sources/").text


def test_a_windows_sites_include_their_subdomains(windows, read):
    assert read("/industries/teas/sources/").row("steeped.example") == ["steeped.example", "3"]
    for source in ("steeped.example", "blog.steeped.example"):
        assert f"6 of 6 answers cite {source}" in read(f"/industries/teas/answers/?source={source}").text


def test_a_rivals_own_page_is_listed_but_not_suggested(windows, read):
    SiteLabel.objects.create(domain="steeped.example", kind="brand")
    assert "=A guide Rival" in read(GAP).text and "=A guide" not in read("/brands/fernly/").text


def test_outside_text_stays_text(windows, command, client, read):
    page = read(GAP)
    assert HOSTILE in page.text and not page.all("img", src="x")
    assert "\x1b" not in command("sources", "teas").out
    [row] = csv.DictReader(io.StringIO(client.get(CSV).text))
    assert (row["title"], row["answers"], row["out_of"]) == ("'=A guide", "9", "9")
    assert client.get(CSV).text == command("sources", "teas", "--brand", "fernly", "--format", "csv").out


@pytest.mark.parametrize("how", ["withheld", "purged"])
def test_withheld_and_purged_text_stays_out(windows, command, read, how):
    answer = f"{windows[-1].get_absolute_url()}answers/{windows[-1].answers.first().question_id}/gemini/"
    assert all("gemini asks" in read(address).text for address in (GAP, answer))
    if how == "purged":
        purge(assistant=Assistant.objects.get(slug="gemini"))
        assert not Searches.objects.filter(answer__member__slug="gemini").exists()
    else:
        Assistant.objects.filter(slug="gemini").update(public=False)
    assert not any("gemini asks" in read(address).text for address in (GAP, answer))
    data = sources(command, "--brand", "fernly")
    assert data["pages"][0]["answers"] == 5 and "gemini asks" not in str(data)


def test_a_merged_brand_is_not_its_own_rival_and_a_new_one_misses_no_earlier_window(windows, command):
    Brand.objects.filter(name="Mossgrove").update(merged_into=Brand.objects.get(name="Fernly"))
    assert sources(command, "--brand", "fernly")["answers"] == 5
    industry = make_industry(brands=["Newcomer"])
    assert command("sources", "teas", "--brand", "newcomer").code != 0
    last = make_window(industry, {"chatgpt": ["Oakwell."] * 3})
    assert sources(command, "--brand", "newcomer")["windows"] == [last.key]


def test_labels_and_searches_change_no_bundle(windows, client, read):
    address = f"/industries/teas/{windows[-1].key}.bundle.json"
    before = client.get(address).content
    Searches.objects.all().delete()
    SiteLabel.objects.create(domain="steeped.example", kind="forum")
    assert "=A guide Forum" in read(GAP).text
    assert client.get(address).content == before


def test_each_brand_has_its_own_share_image(windows, client, read):
    titles = []
    for slug in ("fernly", "oakwell"):
        [tag] = read(f"/brands/{slug}/").all("meta", property="og:image")
        image = Image.open(io.BytesIO(client.get(tag["content"]).content))
        assert image.size == (1200, 630)
        titles.append(image.info["Title"].partition(" in ")[0])
    assert titles == ["Fernly: Tied for No. 2", "Oakwell: No. 1"]


def test_mistakes_get_a_clear_error(windows, client, command):
    unknown = ["/brands/nobody/share.png", "/brands/fernly/share.png?window=1999-01-01", f"{GAP}x", f"{CSV}x"]
    assert [client.get(address).status_code for address in unknown] == [404] * 4
    assert client.get("/brands/fernly/share.png?window=%00").status_code == 400
    assert client.get(f"{CSV}%00").status_code == 400
    assert command("sources", "teas", "--brand", "nobody").code != 0


def test_a_lost_question_is_listed_once_and_admits_the_answers_that_named_the_brand(read):
    industry = make_industry(questions=1)
    for text in ("Fernly.", "Oakwell.", "Oakwell."):
        make_window(industry, {"chatgpt": [text]})
    text = read("/brands/fernly/").text
    assert text.count("Went to") == 1
    assert "Lost in 2 of 3 rankings: Mar 9, Mar 16. In the rest, 1 answer named Fernly." in text
    assert "never" not in text.partition("What to do next")[2]
