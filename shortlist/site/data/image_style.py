"""The site's colors, logo and fonts for generated images."""

import logging
from functools import cache
from pathlib import Path

import tinycss2
from django.conf import settings
from django.contrib.staticfiles import finders
from PIL import Image, ImageFont
from tinycss2.color4 import Color, parse_color

from shortlist.theme import read_text

log = logging.getLogger(__name__)
SERIF = "fonts/source-serif-4-600.woff2"  # among the static files
SANS, BOLD = "sans.woff", "sans-bold.woff"  # pages use the reader's own sans, so pictures bring one


def colors() -> dict[str, str]:
    """Returns the light colors by their CSS variables' names, with the theme's in place of ours."""
    theme = settings.THEME
    found = _root_colors(Path(str(finders.find("site.css"))))
    return found | _root_colors(theme.static[0] / theme.style_sheet) if theme.style_sheet else found


@cache
def _root_colors(style_sheet: Path) -> dict[str, str]:
    """Reads the variables of the top-level `:root` rules that are plain, opaque colors."""
    found = {}
    for rule in tinycss2.parse_stylesheet(read_text(style_sheet), skip_comments=True):
        if rule.type != "qualified-rule" or tinycss2.serialize(rule.prelude).strip() != ":root":
            continue
        for setting in tinycss2.parse_blocks_contents(rule.content):
            color = parse_color(tinycss2.serialize(setting.value)) if setting.type == "declaration" else None
            if isinstance(color, Color) and color.alpha == 1 and color.space in ("srgb", "hsl", "hwb"):
                parts = (round(255 * min(max(part or 0, 0), 1)) for part in color.to("srgb").coordinates)
                found[setting.name.removeprefix("--")] = f"#{bytes(parts).hex()}"
    return found


@cache
def logo(path: Path, size: tuple[int, int]) -> Image.Image | None:
    """Returns the theme's logo, shrunk to fit."""
    try:
        with Image.open(path) as file:
            image = file.convert("RGBA")
    except OSError:
        log.warning("Share images leave out %s, which is not a PNG image.", path)
        return None
    image.thumbnail(size)
    return image


@cache
def font(face: str, size: int) -> ImageFont.FreeTypeFont:
    path = finders.find(face) if face == SERIF else Path(__file__).parent / "fonts" / face
    return ImageFont.truetype(str(path), size)


def one_line(text: str) -> str:
    """Returns the text on one line, without control characters or marks that reverse its direction."""
    return " ".join(
        "".join(character for character in text if character.isprintable() or character.isspace()).split()
    )


def can_draw(text: str, face: str) -> bool:
    """Checks that the font has every character. The serif covers Latin; the sans adds Greek and Cyrillic."""
    probe = font(face, 16)
    box = bytes(probe.getmask("\U0010fffd"))
    return all(bytes(probe.getmask(character)) != box for character in set(text))


def shorten(text: str, face: str, size: int, width: float) -> str:
    measure = font(face, size).getlength
    if measure(text) <= width:
        return text
    while text and measure(f"{text}…") > width:
        text = text[:-1].rstrip()
    return f"{text}…"
