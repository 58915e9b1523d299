"""The pictures that stand for a page when its link is shared."""

import io
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import pluralize
from PIL import Image, ImageDraw, PngImagePlugin

from index.models import Result, Window
from index.views.data import look
from index.views.data.base import SIMULATED, TAGLINE, open_data, public_window
from index.views.data.look import BOLD, SANS, SERIF
from index.views.data.wording import dated

WIDTH, HEIGHT = 1200, 630
LEFT, RIGHT = 72, 1128
ROWS = 5
BAR_LEFT, BAR_RIGHT = 500, 1030


class Card:
    """A picture with the site's masthead and footer. Text is placed by its baseline."""

    def __init__(self, *, corner: str, footer: str, simulated: bool) -> None:
        self.image = Image.new("RGB", (WIDTH, HEIGHT), look.PAPER)
        self.draw = ImageDraw.Draw(self.image)
        self.simulated = simulated
        self.draw.rectangle((0, 0, WIDTH, 9), look.ACCENT)
        host = urlsplit(settings.SITE_URL).netloc
        self.text(LEFT, 72, _drawable(settings.SITE_NAME, host), SERIF, 32, look.ACCENT, width=640)
        self.text(RIGHT, 72, corner, SANS, 24, look.MUTED, right=True)
        if simulated:
            self.draw.rectangle((0, 566, WIDTH, HEIGHT), look.WARNING_PAPER)
            self.text(LEFT, 607, SIMULATED, BOLD, 24, look.WARNING)
        else:
            self.draw.line((LEFT, 566, RIGHT, 566), look.RULE)
            self.text(LEFT, 603, footer, SANS, 20, look.MUTED, width=700)
            self.text(RIGHT, 603, host, BOLD, 20, look.MUTED, width=340, right=True)

    def text(
        self,
        x: int,
        y: int,
        words: str,
        face: str,
        size: int,
        colour: str = look.INK,
        *,
        width: int = RIGHT - LEFT,
        right: bool = False,
    ) -> None:
        words = look.shorten(words, face, size, width)
        self.draw.text((x, y), words, colour, look.font(face, size), anchor="rs" if right else "ls")

    def response(self, title: str) -> HttpResponse:
        about, output = PngImagePlugin.PngInfo(), io.BytesIO()
        about.add_text("Title", look.one_line(title))
        if self.simulated:
            about.add_text("Disclaimer", SIMULATED)
        self.image.save(output, "PNG", pnginfo=about)
        return HttpResponse(output.getvalue(), "image/png")


def _drawable(name: str, instead: str) -> str:
    name = look.one_line(name)
    return name if look.can_draw(name, SANS) else instead


@open_data
def window_image(request: HttpRequest, industry: str, key: str) -> HttpResponse:
    window = public_window(industry, key)
    card = Card(
        corner=dated(window),
        footer="Bars: share of answers that name the brand. Lines: 90% interval.",
        simulated=window.simulated,
    )
    name = _drawable(window.industry.name, window.industry.slug)
    size = next((size for size in (60, 52) if look.font(SERIF, size).getlength(name) <= RIGHT - LEFT), 44)
    card.text(LEFT, 160, name, SERIF, size)
    answers = f"{window.answer_count} answer{pluralize(window.answer_count)}"
    brands = "brands" if window.open else "Shopify brands"
    card.text(LEFT, 208, f"The {brands} that AI assistants named most, in {answers}", SANS, 27, look.MUTED)
    leaders = list(window.results.exclude(rank=None).select_related("entry")[:ROWS])
    for row, result in enumerate(leaders):
        _row(card, 246 + 62 * row, result)
    if not leaders:
        card.text(LEFT, 390, "No ranked brand was named in this window.", SERIF, 36)
    return card.response(f"{window.industry.name}, {dated(window)}")


def _row(card: Card, top: int, result: Result) -> None:
    def along(score: float) -> int:
        return round(BAR_LEFT + (BAR_RIGHT - BAR_LEFT) * score / 100)

    middle, baseline, score = top + 31, top + 42, result.score or 0
    card.draw.line((LEFT, top, RIGHT, top), look.RULE)
    card.text(LEFT, baseline, str(result.rank), SANS, 28, look.MUTED)
    name = _drawable(result.entry.name, result.entry.domain or result.entry.slug)
    card.text(LEFT + 46, baseline, name, BOLD, 29, width=BAR_LEFT - LEFT - 66)
    card.draw.rectangle((BAR_LEFT, middle - 13, BAR_RIGHT, middle + 7), look.TRACK)
    card.draw.rectangle((BAR_LEFT, middle - 13, along(score), middle + 7), look.ACCENT)
    if result.interval:
        low, high = map(along, result.interval)
        card.draw.rectangle((low, middle + 15, high, middle + 16), look.MUTED)
        for end in (low, high - 1):
            card.draw.rectangle((end, middle + 12, end + 1, middle + 19), look.MUTED)
    card.text(RIGHT, baseline, f"{score:.1f}", BOLD, 29, right=True)


@open_data
def site_image(request: HttpRequest) -> HttpResponse:
    current = Window.objects.current()
    latest, count = current.newest_first().first(), current.count()
    card = Card(
        corner=f"{count} industr{pluralize(count, 'y,ies')} · {dated(latest)}" if latest else "",
        footer="Public questions. Open data. Nothing can be bought.",
        simulated=settings.SIMULATED,
    )
    lines = ("Which Shopify brands do", "AI assistants name when", "shoppers ask what to buy?")
    for number, line in enumerate(lines):
        card.text(LEFT, 220 + 92 * number, line, SERIF, 74)
    card.text(LEFT, 490, "An open index. Every number leads to the answers behind it.", SANS, 31, look.MUTED)
    return card.response(f"{settings.SITE_NAME}: {TAGLINE}")
