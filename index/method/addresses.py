"""Finds URLs, bare domains and email addresses in text."""

import re
from collections.abc import Iterator

from index.method.offsets import Span

# Each pattern starts at the beginning of a run of characters and never backtracks, so the time is linear.
_CHARACTER = r"""[^\s\x00-\x02<>()\[\]"“”|—\ue000-\uf8ff【】，。]"""
_TAIL = rf"(?:{_CHARACTER}++|\({_CHARACTER}*+\))*"
_WEB = re.compile(rf"https?://{_TAIL}", re.IGNORECASE)
_ADDRESS = re.compile(
    rf"""(?P<url> (?i:https?://|ftp://|mailto:|\bwww\.(?=\w)){_TAIL} )
       | (?<![\w-]) (?P<dotted> [\w-]++ (?:\.(?!(?i:https?://|www\.))[\w-]++)+ )""",
    re.VERBOSE,
)
# Every match of _ADDRESS holds one of these, and they are much quicker to find.
_SIGN_OF_ADDRESS = re.compile(r"[.:](?:[\w/-]|(?<=(?i:mailto):))")
_EMAIL = re.compile(r"(?<![\w.+%-])[\w.+%-]++@[\w-]++\.[\w-]++")
_UP_TO_SUFFIX = re.compile(r".+\.[a-z]{2,}+(?![^\W_])")
_PATH = re.compile(rf"(?::\d++)?(?:/|[?#](?=\w++=)){_TAIL}")
_PUNCTUATION = ".,;:!?'’*_"


def web_addresses(text: str) -> Iterator[tuple[int, str]]:
    """Yield the offset and text of each http or https URL."""
    for found in _WEB.finditer(text):
        yield found.start(), found[0].rstrip(_PUNCTUATION)


def is_web_address(target: str) -> bool:
    return re.match(r"https?://[^\s/]", target, re.IGNORECASE) is not None


def address_spans(text: str) -> Iterator[Span]:
    """Yield the span of each URL, bare domain and email address. The spans may overlap."""
    if "@" in text:
        yield from (found.span() for found in _EMAIL.finditer(text))
    at = 0
    while found := _next_address(text, at):
        start, at = found.span()
        if found["url"]:
            yield start, at
        elif host := _UP_TO_SUFFIX.match(text, start, at):
            path = _PATH.match(text, host.end())
            end = path.end() if path else host.end()
            at = max(at, end)
            yield start, start + len(text[start:end].rstrip("/" + _PUNCTUATION))


def _next_address(text: str, at: int) -> re.Match[str] | None:
    sign = _SIGN_OF_ADDRESS.search(text, at)
    return _ADDRESS.search(text, max(at, text.rfind(" ", at, sign.start()))) if sign else None
