"""Reads a robots.txt file for the crawlers that we ask about."""

import re
from collections.abc import Iterable

from protego import Protego

MAX_BYTES = 512_000  # RFC 9309 asks for at least 500 KiB

_AGENT_LINE = re.compile(r"\s*user(?:-|\s*)agent[\s:]+(\*(?![\w-])|[\w-]*)", re.IGNORECASE)


def parse_robots(text: str, crawlers: Iterable[str]) -> Protego:
    """Ask the result about a crawler by its token in brackets, as in "[GPTBot]".

    Protego would apply a group for "Claude" to Claude-User, and brackets make it match whole tokens.
    All other crawlers become one, since it copies each rule to every crawler of a group.
    """
    tokens = {crawler.lower() for crawler in crawlers}

    def exact(line: str) -> str:
        if not (match := _AGENT_LINE.match(line)):
            return line
        token = match[1].lower()
        return "User-agent: *" if token == "*" else f"User-agent: [{token if token in tokens else 'other'}]"

    return Protego.parse("\n".join(map(exact, text.splitlines())))
