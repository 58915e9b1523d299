"""What a fetch ends in: a page, or an error with a plain cause."""

import codecs
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import httpx

ErrorKind = Literal["refused", "dns", "connection", "tls", "timeout", "redirects", "unreadable", "throttled"]

_CHARSET = re.compile(r"""charset=["']?([\w-]{1,30})""", re.IGNORECASE | re.ASCII)
# Python also has codecs such as punycode and unicode_escape, which a page must not get to choose.
_WEB_CODECS = ("utf-8", "utf-16", "iso8859", "cp125", "shift_jis", "euc_", "gb", "big5", "koi8")


class FetchError(Exception):
    """No page was had. `cause` is one sentence, and holds no text from the site but a host name."""

    def __init__(self, kind: ErrorKind, cause: str) -> None:
        super().__init__(cause)
        self.kind = kind
        self.cause = cause
        self.url = ""  # the last well-formed address on the way, if there was one


@dataclass(frozen=True)
class FetchedPage:
    """A reply of any status, after its redirects."""

    url: str
    status: int
    headers: httpx.Headers  # case-blind; repeated headers are joined with commas
    cookies: frozenset[str]  # names only, as set by the final host
    body: bytes = field(repr=False)  # decompressed
    truncated: bool = False
    redirects: tuple[str, ...] = ()  # the addresses that redirected, in order
    elapsed: float = 0.0  # seconds on the network, without pauses for pacing

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @cached_property
    def text(self) -> str:
        """The body in its declared encoding, or else UTF-8, without a byte-order mark."""
        return self.body.decode(self._encoding(), "replace").removeprefix("\ufeff")

    def _encoding(self) -> str:
        if self.body.startswith(codecs.BOM_UTF8):
            return "utf-8"
        if self.body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return "utf-16"
        declared = _CHARSET.search(
            self.headers.get("content-type", "") + " " + self.body[:1024].decode("latin-1")
        )
        try:
            name = codecs.lookup(declared[1]).name if declared else ""
        except LookupError:
            name = ""
        return name if name.startswith(_WEB_CODECS) else "utf-8"
