"""The result of a fetch: a page, or an error with a readable cause."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Literal

import httpx

from index.text.encoding import WEB_ENCODINGS, NotTextError, decode_text

ErrorKind = Literal["refused", "dns", "connection", "tls", "timeout", "redirects", "unreadable", "throttled"]


class FetchError(Exception):
    """No page was received. `cause` is one sentence, with no text from the site except a host name."""

    def __init__(self, kind: ErrorKind, cause: str) -> None:
        super().__init__(cause)
        self.kind = kind
        self.cause = cause
        self.url = ""  # the last well-formed URL on the way, if there was one
        self.throttled_until: datetime | None = None  # the end of the pause that held the request back


@dataclass(frozen=True)
class FetchedPage:
    """A reply of any status, after its redirects."""

    url: str
    status: int
    headers: httpx.Headers  # case-insensitive; repeated headers are joined with commas
    cookies: frozenset[str]  # names only, as set by the final host
    body: bytes = field(repr=False)  # decompressed
    truncated: bool = False
    redirects: tuple[str, ...] = ()  # the URLs that redirected, in order
    elapsed: float = 0.0  # seconds on the network, without pauses for pacing
    throttled_until: datetime | None = None  # the end of the pause that this reply asked for

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @cached_property
    def text(self) -> str:
        """The body as text. A binary body has none."""
        try:
            return decode_text(self.body, encodings=WEB_ENCODINGS)
        except NotTextError:
            return ""
