"""The site's colors and fonts for generated images, which cannot use its style sheet."""

from functools import cache
from pathlib import Path

from django.contrib.staticfiles import finders
from PIL import ImageFont

PAPER, WASH, INK, QUIET, RULE = "#fdfcf9", "#f3f1ea", "#1b1d1f", "#5f6367", "#dedbd2"
ACCENT, FILL = "#0b5d6b", "#86bcc3"
SERIF = "fonts/source-serif-4-600.woff2"  # among the static files
SANS, BOLD = "sans.woff", "sans-bold.woff"  # pages use the reader's own sans, so pictures bring one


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
