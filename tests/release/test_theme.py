"""A theme and an analytics script, set up as the manual of 63dc3b4 shows, still work."""

from tests.release.harness import Install

FILES = {
    "templates/base.html": """{% extends "base.html" %}
{% block wordmark %}Our mark{% endblock %}
{% block navigation %}<a href="{% url 'page' 'about' %}">About us</a>{% endblock %}
{% block footer_note %}Our note{% endblock %}""",
    "static/theme.css": ":root { --accent: #8a2b12; --fill: #e0a48f; --tint: #f8e6df; }",
    "pages/about.md": "# About\n\nWe count mentions.",
}


def test_a_theme_and_analytics_reach_the_pages(tmp_path):
    for name, text in FILES.items():
        (tmp_path / "theme" / name).parent.mkdir(parents=True)
        (tmp_path / "theme" / name).write_text(text)
    install = Install(
        tmp_path,
        SHORTLIST_THEME="theme",
        SHORTLIST_ANALYTICS_SCRIPT="https://counter.example/count.js",
        SHORTLIST_ANALYTICS_ATTRIBUTES='data-domain="index.example"',
        SHORTLIST_ANALYTICS_ORIGINS="https://events.example",
    )
    with install.serving() as site:
        page, styles = site.get("/about/"), site.read("/static/site.css")
    for text in (
        "Our mark",
        "About us",
        "Our note",
        "We count mentions.",
        "/static/theme",
        "count.js",
        "data-domain",
    ):
        assert text in page.body.decode()
    assert "https://events.example" in page.headers["Content-Security-Policy"]
    assert all(f"{variable}:".encode() in styles for variable in ("--accent", "--fill", "--tint"))
