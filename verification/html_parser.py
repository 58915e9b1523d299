"""The base of every parser of fetched HTML.

No tree is built. Tree builders take quadratic time on deep nesting, so a hostile page well within the size
limit would hold a worker for many minutes.
"""

from contextlib import suppress
from html.parser import HTMLParser
from typing import Self


class PageParser(HTMLParser):
    """An HTMLParser that is safe for untrusted and truncated pages. Subclasses define the handlers."""

    def parse(self, html: str) -> Self:
        # Older versions of the parser fail on "<![", and take quadratic time in close(), so that is not
        # called. The end tag flushes a script or text that the size limit cut short.
        with suppress(ValueError):  # a character reference of thousands of digits: keep what came before
            self.feed(html.replace("<![", "<! [") + "</script>")
        return self
