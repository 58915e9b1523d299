"""The preview images shown when a link to a page is shared."""

import io
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from PIL import Image, ImageDraw, PngImagePlugin

from index.models import Result, Window
from index.text.phrases import count_of
from shortlist.site.data import badges, image_style
from shortlist.site.data.base import SIMULATED, TAGLINE, open_data
from shortlist.site.data.image_style import BOLD, SANS, SERIF
from shortlist.site.page import public_window
from shortlist.site.query import reads
from shortlist.site.ties import tied_beyond
from shortlist.site.window_labels import dated

WIDTH, HEIGHT = 1200, 630
LEFT, RIGHT = 72, 1128
ROWS = 5
BAR_LEFT, BAR_RIGHT = 500, 1030


class Card:
    """A picture with the site's masthead and footer. Text is placed by its baseline."""

    def __init__(self, *, corner: str, footer: str, simulated: bool) -> None:
        self.colors = image_style.colors()
        self.image = Image.new("RGB", (WIDTH, HEIGHT), self.colors["paper"])
        self.draw = ImageDraw.Draw(self.image)
        self.simulated = simulated
        name_left = LEFT + self._draw_logo()
        self.draw.line((LEFT, 90, RIGHT, 90), self.colors["ink"])
        host = urlsplit(settings.SITE_URL).netloc
        self.text(name_left, 64, _drawable(settings.SITE_NAME, host), SERIF, 36, width=LEFT + 628 - name_left)
        self.text(RIGHT, 62, corner, SANS, 24, self.colors["quiet"], right=True)
        if simulated:
            self.draw.rectangle((0, 566, WIDTH, HEIGHT), self.colors["ink"])
            self.text(LEFT, 607, SIMULATED, BOLD, 24, self.colors["paper"])
        else:
            self.draw.line((LEFT, 566, RIGHT, 566), self.colors["rule"])
            self.text(LEFT, 603, footer, SANS, 20, self.colors["quiet"], width=700)
            self.text(RIGHT, 603, host, BOLD, 20, self.colors["quiet"], width=340, right=True)

    def _draw_logo(self) -> int:
        """Returns the width that it takes. Our mark never stands in for a publisher's."""
        theme = settings.THEME
        if theme.image_logo and (logo := image_style.logo(theme.image_logo, (200, 36))):
            self.image.paste(logo, (LEFT, 52 - logo.height // 2), logo)
            return logo.width + 12
        if theme.logo:
            return 0
        self.draw.rounded_rectangle((LEFT, 34, LEFT + 35, 69), 5, self.colors["accent"])
        for top, length in ((42, 19), (50, 13), (58, 7)):
            self.draw.rectangle((LEFT + 8, top, LEFT + 8 + length, top + 3), self.colors["paper"])
        return 48

    def text(
        self,
        x: int,
        y: int,
        words: str,
        face: str,
        size: int,
        color: str = "",
        *,
        width: int = RIGHT - LEFT,
        right: bool = False,
    ) -> None:
        face = face if image_style.can_draw(words, face) else BOLD
        words = image_style.shorten(words, face, size, width)
        self.draw.text(
            (x, y),
            words,
            color or self.colors["ink"],
            image_style.font(face, size),
            anchor="rs" if right else "ls",
        )

    def response(self, title: str) -> HttpResponse:
        about, output = PngImagePlugin.PngInfo(), io.BytesIO()
        about.add_text("Title", image_style.one_line(title))
        if self.simulated:
            about.add_text("Disclaimer", SIMULATED)
        self.image.save(output, "PNG", pnginfo=about)
        return HttpResponse(output.getvalue(), "image/png")


def _drawable(name: str, instead: str) -> str:
    name = image_style.one_line(name)
    return name if image_style.can_draw(name, SANS) else instead


def _window_card(window: Window, heading: str) -> Card:
    card = Card(
        corner=dated(window),
        footer="" if window.withdrawn else "Bars: share of answers that name the brand. Lines: 90% interval.",
        simulated=window.simulated,
    )
    fits = (size for size in (60, 52) if image_style.font(SERIF, size).getlength(heading) <= RIGHT - LEFT)
    card.text(LEFT, 168, heading, SERIF, next(fits, 44))
    return card


def _name_of(result: Result) -> str:
    return _drawable(result.entry.name, result.entry.domain or result.entry.slug)


@open_data
@reads("industry", "window")
def brand_image(request: HttpRequest, slug: str) -> HttpResponse:
    """Draws one brand's standing, among the brands ranked just above and below it."""
    if error := badges.bad_parameter(request):
        return error
    result = badges.requested_result(request, slug)
    window = result.window
    card = _window_card(window, _name_of(result))
    standing = f"{badges.standing_of(result)} in {_drawable(window.industry.name, window.industry.slug)}"
    named = f"Named in {result.mentions} of {count_of(window.answer_count, 'AI answer')}"
    card.text(LEFT, 216, f"{named}. {standing}.", SANS, 27, card.colors["quiet"])
    ranked = list(window.results.exclude(rank=None).select_related("entry"))
    start = max(0, min(ranked.index(result) - ROWS // 2, len(ranked) - ROWS)) if result.rank else 0
    for row, ranked_result in enumerate(ranked[start : start + ROWS]):
        _row(card, 246 + 62 * row, ranked_result, faint=ranked_result != result)
    return card.response(f"{result.entry.name}: {standing}, {dated(window)}")


@open_data
def window_image(request: HttpRequest, industry: str, key: str) -> HttpResponse:
    window = public_window(industry, key)
    card = _window_card(window, _drawable(window.industry.name, window.industry.slug))
    if window.withdrawn:
        card.text(LEFT, 390, "We withdrew this ranking.", SERIF, 44)
        return card.response(f"Withdrawn: {window.industry.name}, {dated(window)}")
    answers = count_of(window.answer_count, "answer")
    brands = "brands" if window.open else "Shopify brands"
    leaders = list(window.results.exclude(rank=None).select_related("entry"))
    caption = f"The {brands} that AI assistants named most, in {answers}"
    if tied := tied_beyond([result.rank for result in leaders], ROWS):
        caption += f" ({tied} more tied)"
    card.text(LEFT, 216, caption, SANS, 27, card.colors["quiet"])
    for row, result in enumerate(leaders[:ROWS]):
        _row(card, 246 + 62 * row, result)
    if not leaders:
        card.text(LEFT, 390, "No ranked brand was named on this date.", SERIF, 36)
    return card.response(f"{window.industry.name}, {dated(window)}")


def _row(card: Card, top: int, result: Result, *, faint: bool = False) -> None:
    def along(score: float) -> int:
        return round(BAR_LEFT + (BAR_RIGHT - BAR_LEFT) * score / 100)

    middle, baseline, score = top + 31, top + 42, result.score or 0
    card.draw.line((LEFT, top, RIGHT, top), card.colors["rule"])
    card.text(LEFT, baseline, str(result.rank), SANS, 28, card.colors["quiet"])
    face, color = (SANS, card.colors["quiet"]) if faint else (BOLD, card.colors["ink"])
    fill, line = (
        (card.colors["rule"], card.colors["quiet"]) if faint else (card.colors["fill"], card.colors["accent"])
    )
    card.text(LEFT + 46, baseline, _name_of(result), face, 29, color, width=BAR_LEFT - LEFT - 66)
    card.draw.rectangle((BAR_LEFT, middle - 12, BAR_RIGHT, middle + 12), card.colors["wash"])
    card.draw.rectangle((BAR_LEFT, middle - 12, along(score), middle + 12), fill)
    if result.interval:
        low, high = map(along, result.interval)
        card.draw.rectangle((low, middle - 1, high, middle + 1), line)
        for end in (low, high - 2):
            card.draw.rectangle((end, middle - 6, end + 2, middle + 6), line)
    card.text(RIGHT, baseline, f"{score:.1f}", face, 29, color, right=True)


@open_data
def site_image(request: HttpRequest) -> HttpResponse:
    current = Window.objects.current()
    latest, count = current.newest_first().first(), current.count()
    card = Card(
        corner=f"{count_of(count, 'industry', 'industries')} · {dated(latest)}" if latest else "",
        footer="Public questions. Open data. Nothing can be bought.",
        simulated=settings.SIMULATED,
    )
    lines = ("Which Shopify brands do", "AI assistants name when", "shoppers ask what to buy?")
    for number, line in enumerate(lines):
        card.text(LEFT, 222 + 92 * number, line, SERIF, 82)
    card.text(
        LEFT,
        490,
        "An open index. Every number leads to the answers behind it.",
        SANS,
        31,
        card.colors["quiet"],
    )
    return card.response(f"{settings.SITE_NAME}: {TAGLINE}")
