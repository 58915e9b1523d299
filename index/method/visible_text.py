"""Extracts the text that a reader sees in an answer, with offsets back into its Markdown."""

import re
import unicodedata
from collections.abc import Iterable

from index.method.addresses import address_spans
from index.method.citations import closing_sources, links_in_parentheses, markers, source_chips
from index.method.offsets import Span, covered
from index.method.rendering import RenderedText, render
from index.method.spelling import BREAK, CUT, SKIP, plain

_HOST = re.compile(r"[\w-]++(?:\.[\w-]++)+")
_HOST_OF_TARGET = re.compile(r"://(?:www\.)?([\w.-]++)")


class VisibleText:
    """An answer's text in plain spelling, with everything that is not text blanked out.

    URLs stay, because a name may be one (Pets.com). `version` is the matcher's.
    """

    def __init__(self, markdown: str, *, version: int = 2) -> None:
        self.markdown = markdown
        page = render(markdown)
        seen = blank_out(page.text, page.spans["FootnoteDefinition"], BREAK)
        seen = blank_out(seen, closing_sources(page, seen), BREAK)
        if version >= 2:
            seen = blank_out(seen, source_chips(page), BREAK)
        seen = blank_out(seen, markers(page, keep_products=version >= 2), SKIP)
        seen = blank_out(seen, [*page.spans["Image"], *links_in_parentheses(page)], CUT)
        self._seen = seen
        self._page = page.trace
        self._plain = plain(seen)
        self.text = self._plain.text()
        addresses = [*address_spans(seen), *_address_labels(page)]
        self._addresses = covered(len(seen), addresses) if addresses else None

    def is_part_of_address(self, start: int, end: int) -> bool:
        """Whether text[start:end] covers some of a URL or email address, but not all of it."""
        if self._addresses is None:
            return False
        start, end = self._plain.source(start, end)
        return b"\x01\x01" in (
            self._addresses[max(start - 1, 0) : start + 1],
            self._addresses[end - 1 : end + 1],
        )

    def quote(self, start: int, end: int) -> tuple[str, int, int]:
        """Return text[start:end] as the reader sees it, with its start and end in the Markdown."""
        start, end = self._plain.source(start, end)
        while end < len(self._seen) and unicodedata.combining(self._seen[end]):
            end += 1
        words = self._seen[start:end].replace(SKIP, "").replace("\xad", "").split()
        return " ".join(words), *self._page.source(start, end)


def _address_labels(page: RenderedText) -> list[Span]:
    """Return the links labeled with a host that the answer links to, even in capitals: FERNLY.COM."""
    labels = [link for link in page.spans["Link"] if _HOST.fullmatch(page.text, *link)]
    if not labels:
        return []
    hosts = {found[1] for _, target in page.targets if (found := _HOST_OF_TARGET.search(target.lower()))}
    return [(start, end) for start, end in labels if page.text[start:end].lower() in hosts]


def blank_out(text: str, spans: Iterable[Span], filler: str) -> str:
    """Overwrite the spans with `filler`, so that no offset changes."""
    pieces = []
    done = 0
    for start, end in sorted(spans):
        if end > done:
            start = max(start, done)
            pieces += [text[done:start], filler * (end - start)]
            done = end
    return "".join([*pieces, text[done:]])
