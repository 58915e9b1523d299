"""The site's colours and kinds of type, for pictures, which cannot read its style sheet."""

from functools import cache
from pathlib import Path

from PIL import ImageFont

PAPER, INK, MUTED, RULE, TRACK = "#fbfaf7", "#1c1b19", "#66625b", "#d9d5cc", "#ece9e2"
ACCENT = "#0b6655"
WARNING, WARNING_PAPER = "#5c4300", "#fbeec1"
SERIF, SANS, BOLD = "serif-bold", "sans", "sans-bold"


@cache
def font(face: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(Path(__file__).parent / "fonts" / f"{face}.woff", size)


def one_line(text: str) -> str:
    """Without control characters, or marks that would turn the words around them backwards."""
    return " ".join("".join(each for each in text if each.isprintable() or each.isspace()).split())


def can_draw(text: str, face: str) -> bool:
    """The fonts hold Latin, Greek and Cyrillic. Anything else would be drawn as boxes."""
    probe = font(face, 16)
    box = bytes(probe.getmask("\U0010fffd"))
    return all(bytes(probe.getmask(each)) != box for each in set(text))


def shorten(text: str, face: str, size: int, width: float) -> str:
    measure = font(face, size).getlength
    if measure(text) <= width:
        return text
    while text and measure(f"{text}…") > width:
        text = text[:-1].rstrip()
    return f"{text}…"
