"""A web page as an agent reads it: its words, its links, and its code samples as they are written."""

import re

from verification.html_parser import PageParser

HIDDEN_TAGS = {"script", "style", "svg", "template"}
BLOCK_TAGS = {"p", "div", "li", "tr", "br", "pre", "title", "section", "h1", "h2", "h3", "h4", "h5", "h6"}


class _TextParser(PageParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.hidden_by = self.link = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in HIDDEN_TAGS:
            self.hidden_by = self.hidden_by or tag
        elif tag == "a":
            self.link = dict(attrs).get("href") or ""
        elif tag in BLOCK_TAGS:
            self.parts.append("\n")

    def handle_endtag(self, tag: str) -> None:
        if tag == self.hidden_by:
            self.hidden_by = ""
        elif tag == "a" and self.link.startswith(("/", "http")):
            self.parts.append(f" ({self.link[:200]}) ")
        elif tag in BLOCK_TAGS:
            self.parts.append("\n")

    def handle_data(self, data: str) -> None:
        if not self.hidden_by:
            self.parts.append(data)


def page_text(html: str) -> str:
    text = "".join(_TextParser().parse(html).parts)
    lines = (line.rstrip() for line in text.splitlines())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))
