import io
import json
import re
from urllib.parse import urlsplit
from xml.etree import ElementTree

import pytest
from PIL import Image

from index.method.verify import verify
from index.models import Brand, Industry, Window
from index.windows.publishing import publish
from shortlist.site.data import image_style, sitemaps
from tests.factories import make_industry, make_window
from tests.shortlist.site.data.conftest import TEXTS

SUFFIXES = (".json", ".csv", ".mentions.csv", ".bundle.json", ".png")
BADGE = "/brands/fernly/badge.svg"
LISTS = ("/industries.json", "/feed.xml", "/industries/teas/feed.xml", "/sitemap.xml", "/llms.txt")
ROUTES = (*(f"/industries/teas/latest{suffix}" for suffix in SUFFIXES), *LISTS, BADGE, "/share.png")
HOSTILE = 'Fernly "><script>x</script>]]> & [a](//b)\x0b\x1b\ufffe\n# c'


def texts(response, tag):
    return [each.text for each in ElementTree.fromstring(response.content).iterfind(f".//{{*}}{tag}")]


def picture(response):
    return Image.open(io.BytesIO(response.content))


@pytest.mark.parametrize(
    ("suffix", "name"),
    [(".json", "json"), (".csv", "csv"), (".mentions.csv", "mentions"), (".bundle.json", "bundle")],
)
def test_a_route_serves_what_export_writes(client, command, teas, window, suffix, name):
    first = command("export", "teas", "--format", name).out
    make_window(teas, {"chatgpt": TEXTS[::-1]})
    permanent, latest = (client.get(f"/industries/teas/{key}{suffix}") for key in (window.key, "latest"))
    assert permanent.text == first != latest.text == command("export", "teas", "--format", name).out
    assert f'filename="teas-2026-03-09{suffix}"' in latest["Content-Disposition"]


def test_every_route_is_open_names_the_licence_and_quotes_no_withheld_text(client, window):
    for route in ROUTES:
        response = client.get(route)
        assert (response.status_code, response["Access-Control-Allow-Origin"]) == (200, "*"), route
        assert response["Link"] == '<https://creativecommons.org/licenses/by/4.0/>; rel="license"'
        assert b"Secretly" not in response.content
        assert b"fernLY" not in response.content
        assert client.options(route).status_code == 204
        assert client.post(route).status_code == 405
    assert verify(client.get("/industries/teas/latest.bundle.json?private=1").content).withheld


@pytest.mark.parametrize("hidden", ["running", "held", "abandoned", "study"])
def test_only_public_windows_show(client, teas, monkeypatch, hidden):
    window = make_window(teas, {"chatgpt": TEXTS}, published=False)
    Window.objects.update(**{"kind" if hidden == "study" else "status": hidden})
    if hidden == "study":
        monkeypatch.setattr("index.hooks.window_published.handlers", [])  # it has no plan
        publish(window=window)
    for key in ("latest", window.key):
        for route in (*(f"/industries/teas/{key}{suffix}" for suffix in SUFFIXES), f"{BADGE}?window={key}"):
            assert client.get(route).status_code == 404
    for route in (*LISTS, "/share.png"):
        response = client.get(route)
        assert response.status_code == 200
        assert window.key.encode() not in response.content
        assert b"Fernly" not in response.content


def test_wrong_addresses_are_404_or_400(client, window):
    for wrong in ("nope", "2026-13-45", "%00", "%ff", "a%0d%0ab", "x" * 5000, "9" * 5000, "٣", "'"):
        for route in (
            *(f"/industries/{wrong}/latest{suffix}" for suffix in SUFFIXES),
            *(f"/industries/teas/{wrong}{suffix}" for suffix in SUFFIXES),
            *(f"/industries/{wrong}/feed.xml", f"/brands/{wrong}/badge.svg", f"/sitemap-{wrong}.xml"),
            *(f"{BADGE}?industry={wrong}", f"{BADGE}?window={wrong}"),
        ):
            assert client.get(route).status_code in (400, 404), route
    assert client.get("/industries/nope/latest.json")["Access-Control-Allow-Origin"] == "*"


def test_the_list_of_industries_leads_to_every_file(client, teas, window):
    make_window(teas, {"chatgpt": TEXTS})
    data = client.get("/industries.json").json()
    (listed,) = data["industries"]
    assert data["licence"]["name"] == "CC BY 4.0"
    assert [window["window"] for window in listed["windows"]] == [listed["latest"], "2026-03-02"]
    for name in ("json", "csv", "mentions", "bundle"):
        assert "2026-03-02" in client.get(urlsplit(listed["windows"][1][name]).path).text


def test_a_feed_gives_the_leader_and_real_changes_newest_first(client, db):
    teas = make_industry(questions=8)
    make_window(teas, {"chatgpt": ["Oakwell, Mossgrove"] * 8})
    make_window(teas, {"chatgpt": ["Fernly, Mossgrove"] * 7 + ["Fernly"]})
    make_window(make_industry("mugs"), {"chatgpt": ["Nobody."]})
    assert texts(client.get("/industries/teas/feed.xml"), "summary") == [
        "Named in 8 of 8 answers, Fernly leads. Up by more than chance explains: Fernly."
        " Down by more than chance explains: Oakwell.",
        "Named in 8 of 8 answers each, Oakwell and Mossgrove share the lead.",
    ]
    assert texts(client.get("/feed.xml"), "summary")[0].startswith("No brand is ranked")


def test_a_feed_keeps_its_ids_and_declares_no_html(client, window, settings):
    settings.SITE_URL = site = "https://index.example"
    response = client.get("/industries/teas/feed.xml")
    assert texts(response, "id") == [
        f"{site}/industries/teas/feed.xml",
        f"{site}/industries/teas/2026-03-02/",
    ]
    assert texts(response, "updated") == [window.published_at.isoformat()] * 2
    assert f'href="{site}/industries/teas/2026-03-02.json"' in response.text
    assert 'type="html"' not in response.text
    assert texts(client.get("/sitemap-1.xml"), "loc")[0] == f"{site}/"


def test_an_empty_feed_does_not_change(client, db):
    assert texts(client.get("/feed.xml"), "updated") == ["1970-01-01T00:00:00+00:00"]


def test_untrusted_names_stay_text(client, teas, settings):
    settings.SITE_NAME = settings.PUBLISHER = HOSTILE
    Industry.objects.update(name=HOSTILE)
    fernly = Brand.objects.get(slug="fernly")
    fernly.aliases.create(text="Fernly")
    Brand.objects.filter(pk=fernly.pk).update(name=HOSTILE)
    make_window(teas, {"chatgpt": TEXTS})
    for route in ("/feed.xml", "/industries/teas/feed.xml", BADGE):
        response = client.get(route)
        assert not texts(response, "script")
        assert '"><script>x</script>]]> &' in texts(response, "title")[0]
    llms = client.get("/llms.txt").text
    assert "<script>" not in llms
    assert "[a](" not in llms
    assert "\n# c" not in llms
    assert picture(client.get("/industries/teas/latest.png")).size == (1200, 630)


@pytest.mark.parametrize("simulated", [True, False])
def test_what_is_simulated_says_so(client, teas, settings, simulated):
    settings.SIMULATED = simulated
    Industry.objects.update(simulated=simulated)
    make_window(teas, {"chatgpt": TEXTS})
    for route in ("/feed.xml", "/llms.txt", BADGE):
        assert ("simulated" in client.get(route).text.lower()) == simulated
    for route in ("/share.png", "/industries/teas/latest.png"):
        image = picture(client.get(route))
        assert image.size == (1200, 630)
        assert (
            "#{:02x}{:02x}{:02x}".format(*image.getpixel((5, 620))) == image_style.colors()["ink"]
        ) == simulated
    for route in ("/industries.json", "/industries/teas/latest.json"):
        assert f'"simulated": {json.dumps(simulated)}' in client.get(route).text


def test_pictures_have_the_colors_of_the_style_sheet(client):
    css = client.get("/static/site.css").text
    for name in ("paper", "wash", "ink", "quiet", "rule", "accent", "fill"):
        assert f"--{name}: {image_style.colors()[name]};" in css


def test_a_name_that_the_fonts_lack_is_noticed():
    assert image_style.can_draw("Crème Ørsted’s Чай & Co™", image_style.SANS)
    assert not image_style.can_draw("Tea 抹茶", image_style.SANS)


def test_a_badge_is_dated_and_follows_its_parameters(client, teas, window):
    make_window(teas, {"chatgpt": ["Oakwell", "Oakwell, Fernly", "Mossgrove"]})
    make_window(make_industry("mugs"), {"chatgpt": ["Fernly", "Nobody", "Nobody"]})

    def says(query):
        return texts(client.get(BADGE + query), "title")[0]

    assert says("") == "Fernly: No. 1 in Mugs. Named in 1 of 3 AI answers. Shortlist · March 2, 2026"
    assert says("?industry=teas").startswith("Fernly: Tied for No. 2 in Teas. Named in 1 of 3")
    assert says("?industry=teas&window=latest").endswith("March 9, 2026")
    assert says("?industry=teas&window=2026-03-02").startswith("Fernly: No. 1 in Teas. Named in 3 of 5")
    assert "60.0" in texts(client.get(f"{BADGE}?window=2026-03-02"), "text")


def test_a_badge_gives_no_score_to_a_brand_that_is_not_on_shopify(client, teas):
    make_window(teas, {"chatgpt": TEXTS}, verdicts={"Fernly": "not_shopify"})
    assert {"–", "Not ranked in Teas"} <= set(texts(client.get(BADGE), "text"))


def test_the_badge_of_a_merged_brand_goes_on_as_its_survivor(client, teas, window):
    Brand.objects.filter(slug="fernly").update(merged_into=Brand.objects.get(slug="oakwell"))
    make_window(teas, {"chatgpt": TEXTS})
    assert "Oakwell" in texts(client.get(BADGE), "text")
    assert "Fernly" in texts(client.get(f"{BADGE}?window={window.key}"), "text")


def test_every_address_in_the_sitemap_is_a_page(client, window):
    paths = [urlsplit(text).path for text in texts(client.get("/sitemap.xml"), "loc")]
    assert {"/", "/industries/teas/", "/industries/teas/2026-03-02/", "/brands/fernly/"} <= set(paths)
    assert {path: client.get(path).status_code for path in paths} == dict.fromkeys(paths, 200)


def test_a_sitemap_beyond_the_limit_is_split(client, window, monkeypatch):
    whole = texts(client.get("/sitemap.xml"), "loc")
    monkeypatch.setattr(sitemaps, "LIMIT", 5)
    parts = [
        texts(client.get(urlsplit(text).path), "loc") for text in texts(client.get("/sitemap.xml"), "loc")
    ]
    assert max(map(len, parts)) == 5
    assert [address for part in parts for address in part] == whole


def test_robots_needs_no_database_and_names_the_sitemap(client):
    assert "Sitemap: http://127.0.0.1:8000/sitemap.xml" in client.get("/robots.txt").text


def test_the_badge_is_drawn_in_the_sites_colors(client, teas, window):
    used = set(re.findall(r'(?:fill|stroke)="([^"]*)"', client.get(BADGE).text))
    colors = image_style.colors()
    assert used == {"none", "#fff", *(colors[name] for name in ("paper", "ink", "quiet", "rule", "accent"))}
