"""Tags and filters of the public pages."""

import datetime
import json
from typing import Any

from django import template
from django.conf import settings
from django.contrib.humanize.templatetags.humanize import ordinal
from django.forms.utils import flatatt
from django.http import HttpRequest
from django.template.base import Parser, Token
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from index.models import Industry, Result, Window, audience
from index.text.phrases import count_of, long_date, percent_of
from shortlist.site import charts, links, window_labels
from shortlist.site.changes import change_text
from shortlist.site.changes.trend import Trend
from shortlist.site.evidence.answer_links import by_question
from shortlist.site.links import BrandLinks
from shortlist.site.markdown import escape_markdown
from shortlist.site.publisher.pages import page_links
from shortlist.site.rankings.movement import Movement
from shortlist.site.security import analytics_for

register = template.Library()
NOTICE_FILE = "notice.txt"  # in SHORTLIST_HOME
register.simple_tag(charts.bar)
register.simple_tag(charts.sparkline)
register.filter(change_text.signed)
register.filter(change_text.signed_range)
register.filter(change_text.whole_points)
register.simple_tag(links.answers_url)
register.simple_tag(links.question_url)
register.simple_tag(by_question)
register.filter(links.web_address)
register.filter(count_of)
register.simple_tag(percent_of)
register.filter(window_labels.dated)
register.filter(window_labels.notice_text)
register.filter(ordinal)
register.filter(escape_markdown)
register.simple_tag(page_links)

_SHOWN = (
    *("SITE_NAME", "SITE_URL", "PUBLISHER", "DISCLOSURE", "CORRECTIONS_EMAIL", "AUDIT_CONTACT"),
    *("DATA_LICENCE", "DATA_LICENCE_URL", "SIMULATED", "PUBLISHER_URL", "THEME"),
)
_INERT_IN_SCRIPT = {ord(character): f"\\u{ord(character):04x}" for character in "<>&"}


@register.simple_tag
def site_settings() -> dict[str, Any]:
    """Returns the settings that pages show. It is a tag because the 500 page runs no context processors."""
    shown = {name.lower().removeprefix("site_"): getattr(settings, name) for name in _SHOWN}
    return shown | {"private": audience.private_industry()}


class PublicLinks(template.Node):
    def __init__(self, nodelist: template.NodeList) -> None:
        self.nodelist = nodelist

    def render(self, context: template.Context) -> str:
        with audience.of(None):
            return self.nodelist.render(context)


@register.tag
def public_links(parser: Parser, token: Token) -> PublicLinks:
    """Up to `{% endpublic_links %}`, URLs lead to the public site, even on a client's page."""
    inside = parser.parse(["endpublic_links"])
    parser.delete_first_token()
    return PublicLinks(inside)


@register.simple_tag
def banner_notice() -> str:
    """Returns what a simulated site's banner has to add, such as that its data is still being made."""
    try:
        return str((settings.HOME / NOTICE_FILE).read_text())
    except FileNotFoundError:
        return ""


@register.simple_tag
def analytics_script(request: HttpRequest) -> str:
    if not (analytics := analytics_for(request)):
        return ""
    return format_html(
        '<script src="{}" defer{}></script>', analytics.script, flatatt(dict(analytics.attributes))
    )


@register.simple_tag(takes_context=True)
def brand_url(context: template.Context, slug: str, industry: Industry) -> str:
    """Links to a brand's figures in this industry. A page of many industries passes `brand_links` itself."""
    if given := context.get("brand_links"):
        return str(given.url(slug, industry))
    # The bottom of this stack lasts for the whole page, across included templates.
    loaded: dict[Any, Any] = context.render_context.dicts[0]
    key = f"brand_links:{industry.pk}"
    if key not in loaded:
        loaded[key] = BrandLinks([industry.pk])
    return str(loaded[key].url(slug, industry))


@register.simple_tag
def json_ld(data: dict[str, Any]) -> SafeString:
    text = json.dumps({"@context": "https://schema.org", **data}, ensure_ascii=False)
    return format_html(
        '<script type="application/ld+json">{}</script>', mark_safe(text.translate(_INERT_IN_SCRIPT))
    )


@register.simple_tag
def shown_answer() -> str:
    """What pages call an answer whose text they may show. On a client's pages, none is public."""
    return "quotable answer" if audience.private_industry() else "public answer"


@register.filter
def shown_answers(count: int) -> str:
    return count_of(count, shown_answer())


@register.filter
def day(window: Window) -> SafeString:
    return format_html('<time datetime="{}">{}</time>', window.date.isoformat(), window_labels.dated(window))


@register.filter("long_date", expects_localtime=True)
def long_date_filter(value: datetime.date | str | None) -> str:
    """Writes a date, or an ISO date from a stored report, as December 25, 2026."""
    if not value:
        return ""
    return long_date(datetime.date.fromisoformat(value[:10]) if isinstance(value, str) else value)


@register.filter
def key_date(key: str) -> str:
    """Writes a window's key, such as 2026-12-25-2, the way `dated` writes its window."""
    return window_labels.dated(
        Window(date=datetime.date.fromisoformat(key[:10]), sequence=int(key[11:] or 1))
    )


@register.filter
def span(interval: list[float]) -> str:
    return "–".join(map(str, interval))


@register.simple_tag
def trend_mark(trend: Trend) -> SafeString:
    """Shows a trend's points. They are gray unless the change is more than chance explains."""
    return format_html(
        '<span class="move{0}" role="img" aria-label="{1}" title="{1}">{2}</span>',
        " real" if trend.is_real else "",
        trend.sentence,
        change_text.signed(trend.points),
    )


@register.simple_tag
def movement(result: Result | Movement) -> SafeString:
    """Shows the change in rank. It is gray unless the score really moved the same way."""
    places = result.movement
    if places is None:
        shown, spoken = ("New", "Newly ranked") if result.rank else ("–", "Not ranked")
    elif places == 0:
        shown, spoken = "–", "Same rank"
    else:
        arrow, way = ("▲", "Up") if places > 0 else ("▼", "Down")
        shown, spoken = f"{arrow} {abs(places)}", f"{way} {abs(places)}"
    if places and result.change == Result.Change.NOISE:
        spoken += ", which could be chance"
    elif places and not result.change:
        shown, spoken = f"{shown}*", f"{spoken}, not comparable"
    real = (
        result.change == (Result.Change.DOWN if places and places < 0 else Result.Change.UP) and places != 0
    )
    return format_html(
        '<span class="move{0}" role="img" aria-label="{1}" title="{1}">{2}</span>',
        " real" if real else "",
        spoken,
        shown,
    )
