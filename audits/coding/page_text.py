"""A web page as an agent reads it: its words, its links, and its code samples as they are written."""

import re
from contextlib import suppress
from html.parser import HTMLParser

UNSEEN = {"script", "style", "svg", "template"}
BLOCKS = {"p", "div", "li", "tr", "br", "pre", "title", "section", "h1", "h2", "h3", "h4", "h5", "h6"}


class _Text(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.hidden_by = self.link = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in UNSEEN:
            self.hidden_by = self.hidden_by or tag
        elif tag == "a":
            self.link = dict(attrs).get("href") or ""
        elif tag in BLOCKS:
            self.parts.append("\n")

    def handle_endtag(self, tag: str) -> None:
        if tag == self.hidden_by:
            self.hidden_by = ""
        elif tag == "a" and self.link.startswith(("/", "http")):
            self.parts.append(f" ({self.link[:200]}) ")
        elif tag in BLOCKS:
            self.parts.append("\n")

    def handle_data(self, data: str) -> None:
        if not self.hidden_by:
            self.parts.append(data)


def page_text(html: str) -> str:
    reader = _Text()
    with suppress(ValueError):  # a character reference of thousands of digits
        reader.feed(html.replace("<![", "<! [") + "<br>")  # see verification.markup for why it is not closed
    lines = (line.rstrip() for line in "".join(reader.parts).splitlines())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))
