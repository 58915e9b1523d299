"""The publisher's theme, pages, analytics script and embeddable top ten."""

import html
import io
import re
from datetime import timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.template import Engine
from django.urls import URLResolver, get_resolver
from PIL import Image

from audits.models import AuditRequest
from index.catalog.corrections.models import Correction
from index.models import Allowance
from shortlist.theme import RESERVED, read_analytics, read_theme
from tests.factories import make_industry, make_window
from tests.shortlist.site.pages import LATEST, TEAS, Html

SCRIPT = "https://stats.example/js/count.js"
ABOUT = "---\ndraft: no\n---\n\n# About *Café* Desk\n\nWe’re a small\nagency.\n\n| A |\n|---|\n| b |\n"
STORED = {
    Allowance: "key used expires_at",
    Correction: "id kind brand_name brand industry text domain details email created_at status decided_at reply",
    AuditRequest: "id token name domain kind category competitors email brand brand_settled fingerprint status"
    " aliases packages created_at decided_at decided_by audit audit_token",
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(folder)


@pytest.fixture
def use_theme(settings, tmp_path):
    def use(files):
        settings.THEME = read_theme(write(tmp_path, files))

    return use


@pytest.fixture
def analytics(settings):
    attributes = "data-domain=index.example data-note='a \"b\"'"
    settings.ANALYTICS = read_analytics(SCRIPT, attributes, ["https://*.collect.example/"])


def test_a_theme_changes_the_logo_colors_and_templates_of_a_running_site(shell, db, tmp_path):
    base = '{% extends "base.html" %}{% block footer_note %}<p>Hire us.</p>{% endblock %}'
    files = {
        "static/logo.svg": "<svg/>",
        "static/favicon.svg": "our icon",
        "static/theme.css": ":root { --accent: maroon }",
        "templates/base.html": base.encode("utf-16"),
        "pages/about.md": ABOUT,
    }
    script = (
        "from django.test import Client; get = Client(HTTP_HOST='localhost').get\n"
        "for url in ('/about/', '/static/favicon.svg', '/static/theme.css'): print(get(url).getvalue().decode())\n"
        "print(get('/static/pages/about.md').status_code)"
    )
    ran = shell.with_tables()("shell", "-c", script, SHORTLIST_THEME=write(tmp_path / "theme", files))
    assert ran.code == 0, ran.err
    assert ran.out.index("/static/parts.css") < ran.out.index("/static/theme.css")
    assert 'src="/static/logo.svg"' in ran.out
    assert "<p>Hire us.</p>" in ran.out
    assert ran.out.endswith("our icon\n:root { --accent: maroon }\n404\n")


def test_markdown_pages_get_a_url_a_footer_link_and_a_place_in_the_sitemap(read, client, use_theme):
    read("/about/", 404)
    use_theme({"pages/About.md": ABOUT, "pages/terms of use.md": "Be kind.", "pages/.about.md": b"\0"})
    page = read("/about/")
    assert "<title>About Café Desk · Shortlist</title>" in page.source
    assert page.all("meta", name="description")[0]["content"] == "We’re a small agency."
    assert (len(page.all("h1")), page.rows) == (1, [["A"], ["b"]])
    assert "draft" not in page.text
    assert "<h1>Terms of use</h1>" in read("/terms-of-use/").source
    for path in ("/about/", "/privacy/", "/terms-of-use/"):
        assert path in read("/").links
        assert f"{path}</loc>" in client.get("/sitemap.xml").text
    read("/other", 404)


def test_a_footer_link_is_spelled_like_a_heading_with_the_same_words(read, use_theme):
    use_theme({"pages/faq.md": "# FAQ", "pages/ai-policy.md": "# AI policy", "pages/about.md": ABOUT})
    labels = dict(re.findall(r'<a href="/([\w-]+)/">(.*?)</a>', read("/").source))
    assert [labels[slug] for slug in ("about", "ai-policy", "faq")] == ["About", "AI policy", "FAQ"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_page_reads_the_same_however_it_was_saved(read, use_theme, encoding):
    use_theme({"pages/about.md": ABOUT})
    clean = read("/about/").source
    use_theme({"pages/about.md": ABOUT.replace("\n", "\r\n").encode(encoding)})
    assert read("/about/").source == clean


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_template_reads_the_same_however_it_was_saved(tmp_path, encoding):
    write(tmp_path, {"note.html": "<p>We’re at the café\r\non Main Street.</p>".encode(encoding)})
    engine = Engine(loaders=[("shortlist.theme_loader.Loader", [tmp_path])])
    assert engine.render_to_string("note.html") == "<p>We’re at the café\non Main Street.</p>"


def test_capitals_in_a_themes_names_do_not_hide_its_files(tmp_path):
    names = ("Static/Logo.PNG", "Static/Theme.css", "Pages/About.MD", "Templates/base.html")
    theme = read_theme(write(tmp_path, dict.fromkeys(names, "Hi")))
    assert (theme.logo, theme.style_sheet, theme.pages) == ("Logo.PNG", "Theme.css", {"about": "Hi"})
    assert theme.static + theme.templates == [tmp_path / "Static", tmp_path / "Templates"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "cannot read .*theme"),
        ({"logo.svg": "<svg/>"}, "has no static, templates or pages folder"),
        ({"pages/weekly.md": "Hi"}, "already uses /weekly/"),
        ({"pages/a b.md": "Hi", "pages/a-b.md": "Hi"}, "already uses /a-b/"),
        ({"pages/q&a.md": "Hi"}, "use only the letters"),
        ({"pages/privacy.md.txt": "Hi"}, r"privacy.md.txt to privacy.md\."),
        ({"static/theme.css.txt": "a {}"}, r"theme.css.txt to theme.css\."),
        ({"pages/privacy.md": " \n"}, "privacy.md is empty"),
        ({"pages/about.md": b"PK\3\4" + bytes(range(256))}, "about.md is not a text file"),
    ],
)
def test_a_mistake_in_the_theme_is_named(tmp_path, files, message):
    with pytest.raises(ImproperlyConfigured, match=message):
        read_theme(write(tmp_path / "theme", files))


def test_no_page_can_take_a_url_of_the_site():
    def first_parts(resolver):
        for pattern in resolver.url_patterns:
            if isinstance(pattern, URLResolver) and not str(pattern.pattern):
                yield from first_parts(pattern)
            else:
                yield str(pattern.pattern).lstrip("^").partition("/")[0]

    used = {part for part in first_parts(get_resolver()) if re.fullmatch(r"[a-z-]+", part)}
    assert {"admin", "weekly"} <= used <= set(RESERVED)


def test_the_publisher_is_linked(read, settings):
    settings.PUBLISHER, settings.PUBLISHER_URL = "Desk & Co", "https://desk.example/"
    assert 'Published by <a href="https://desk.example/">Desk &amp; Co</a>.' in read("/").source


def test_the_privacy_page_follows_the_settings_until_it_is_replaced(read, settings, use_theme):
    text = read("/privacy/").text
    assert "We use no analytics" in text
    assert not any(words in text for words in ("we email you", "messaging service"))
    settings.SENDS_MAIL, settings.ALERT_WEBHOOK = True, "https://chat.example/secret"
    settings.ANALYTICS = read_analytics(SCRIPT, "", [])
    page = read("/privacy/")
    assert all(words in page.text for words in ("we email you", "messaging service", "https://stats.example"))
    assert "no analytics" not in page.text
    assert "chat.example" not in page.source
    use_theme({"pages/privacy.md": "# Our policy"})
    assert "csrftoken" not in read("/privacy/").text


def test_the_privacy_page_matches_the_cookies_and_what_the_forms_store(read, client):
    """If this fails, the site collects something else: update templates/publisher/privacy.html."""
    assert not client.get("/privacy/").cookies
    for url in ("/corrections/", "/audits/"):
        response = client.get(url)
        ages = {name: timedelta(seconds=cookie["max-age"]).days for name, cookie in response.cookies.items()}
        assert ages == {"csrftoken": 364}
        assert Html(response.text).links.count("/privacy/") == 2  # beside the form, and in the footer
    for model, names in STORED.items():
        assert {field.name for field in model._meta.fields} == set(names.split())


def test_analytics_loads_on_public_pages_and_the_policy_allows_only_its_origins(client, latest, analytics):
    response = client.get(TEAS)
    [script] = Html(response.text).all("script", src=SCRIPT)
    assert script == {"src": SCRIPT, "defer": None, "data-domain": "index.example", "data-note": 'a "b"'}
    policy = response["Content-Security-Policy"]
    assert "script-src 'self' https://stats.example;" in policy
    assert "connect-src 'self' https://stats.example https://*.collect.example;" in policy
    assert "style-src 'self';" in policy


def test_analytics_never_sees_a_secret_link_a_form_or_the_admin(client, latest, analytics):
    sent = AuditRequest.objects.create(name="Fernly", domain="fernly.example", email="a@fernly.example")
    secret = sent.get_absolute_url()
    mistyped = (f"{secret}).", f"/audits/{sent.token}/", secret.replace("audits", "Audits"))
    for url in (secret, *mistyped, "/audits/", "/corrections/", "/admin/login/", f"{LATEST}embed/"):
        response = client.get(url)
        assert "stats.example" not in response.text + response["Content-Security-Policy"], url
    # The next page does load the script, which could otherwise read this URL as the referrer.
    assert {client.get(url)["Referrer-Policy"] for url in (secret, *mistyped)} == {"no-referrer"}


@pytest.mark.parametrize(
    ("script", "attributes", "origins", "name"),
    [
        ("stats.example/a.js", "", [], "SCRIPT"),
        ("https://stats.example;script-src/a.js", "", [], "SCRIPT"),
        ("https://*.example/a.js", "", [], "SCRIPT"),
        (f'<script src="{SCRIPT}"></script>', "", [], "SCRIPT"),
        (SCRIPT, "onload=x", [], "ATTRIBUTES"),
        (SCRIPT, 'data-a="b', [], "ATTRIBUTES"),
        (SCRIPT, "", ["'unsafe-inline'"], "ORIGINS"),
    ],
)
def test_a_malformed_analytics_setting_is_refused_by_name(script, attributes, origins, name):
    with pytest.raises(ImproperlyConfigured, match=f"SHORTLIST_ANALYTICS_{name} must"):
        read_analytics(script, attributes, origins)


def test_only_the_embed_can_be_framed(client, latest):
    def is_frameable(url):
        response = client.get(url)
        refusals = {"X-Frame-Options" in response, "frame-ancestors" in response["Content-Security-Policy"]}
        [is_refused] = refusals
        return not is_refused

    embeds = [f"{LATEST}embed/", f"{TEAS}embed/"]
    others = ["/", LATEST, "/weekly/", "/audits/", "/admin/login/", f"{TEAS}2020-01-01/embed/"]
    assert [url for url in (*embeds, *others) if is_frameable(url)] == embeds


def test_the_offered_embed_is_dated_and_keeps_its_figures(read, latest):
    [url] = re.findall(r'<iframe src="([^"]+)"', html.unescape(read(TEAS).text))
    before = read(url)
    assert before.rows[:2] == [["1", "Fernly", "84.2"], ["2", "Oakwell", "57.9"]]
    assert "March 9, 2026" in before.text
    assert all(link["target"] == "_blank" for link in before.all("a"))
    make_window(latest.industry, {"chatgpt": ["Quietcup"]})
    assert read(url).source == before.source
    assert "March 16, 2026" in read(f"{TEAS}embed/").text


def test_the_embed_says_when_it_cuts_a_tie(read):
    names = [f"Brew{letter}x" for letter in "abcdefghijklm"]
    make_window(make_industry(brands=names), {"chatgpt": [", ".join(names), ", ".join(names[:12]), names[0]]})
    page = read(f"{TEAS}embed/")
    assert len(page.rows) == 10
    assert "2 more brands tie for 2nd." in page.text


def test_a_theme_has_a_dark_logo_and_reaches_the_share_images(read, client, use_theme):
    logo = io.BytesIO()
    Image.new("RGB", (72, 72), "lime").save(logo, "PNG")
    css = ":root { --paper: ivory; --ink: var(--x); --quiet: hsl(0 100% 50%) }"
    css += " @media print { :root { --paper: red } }"
    use_theme({"static/logo.png": logo.getvalue(), "static/logo-dark.svg": "<svg/>", "static/theme.css": css})
    assert "dark" in read("/").all("source", srcset="/static/logo-dark.svg")[0]["media"]
    image = Image.open(io.BytesIO(client.get("/share.png").content))
    assert (image.getpixel((0, 0)), image.getpixel((80, 50))) == ((255, 255, 240), (0, 255, 0))
    assert {(255, 0, 0), (0x1B, 0x1D, 0x1F)} <= {color for _, color in image.getcolors(1 << 16)}
