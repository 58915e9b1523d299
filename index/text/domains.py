"""Cleans pasted domains and URLs, and finds the registered domain of a host."""

import re
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import idna

if TYPE_CHECKING:
    from tldextract import TLDExtract

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*)://", re.IGNORECASE)
_LABEL = re.compile(r"(?!-)[a-z0-9_-]{1,63}(?<!-)")
# Resolvers read 127.1 and 0x7f.0x1 as IP addresses too, so any numeric last label counts as one.
_NUMBER = re.compile(r"[0-9]+|0x[0-9a-f]*")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))


def clean_domain(text: str) -> str:
    """The bare host of a pasted domain or URL: lower case, ASCII, without `www.`.

    Empty text gives "". Any other invalid input raises ValueError with the reason.
    """
    text = text.translate(_INVISIBLE).strip().strip("<>\"'“”‘’").strip()
    if not text:
        return ""
    try:
        return _without_www(ascii_host(_pasted_host(text)))
    except ValueError as error:
        shown = text if len(text) <= 80 else text[:80] + "…"
        raise ValueError(f"{shown!r} is not a domain: {error}") from None


def ascii_host(host: str) -> str:
    """Return the host's ASCII form, keeping `www.`. Raises ValueError if it is not a valid host name."""
    if len(host) > 254:
        raise ValueError("it is too long")
    if any(character.isspace() for character in host):
        raise ValueError("it has a space in it")
    if not host.isascii():
        try:
            host = idna.encode(host, uts46=True).decode()
        except UnicodeError:
            raise ValueError("it has characters that a domain cannot have") from None
    labels = host.lower().removesuffix(".").split(".")
    if ":" in host or _NUMBER.fullmatch(labels[-1]):
        raise ValueError("it is an IP address")
    if len(labels) < 2:
        raise ValueError("it has no ending such as .com")
    if not all(_LABEL.fullmatch(label) for label in labels):
        raise ValueError("a part of it is empty, too long or has characters that a domain cannot have")
    return ".".join(labels)


def registrable(host: str) -> str:
    """The part of a host that someone registered: `shop.fernly.co.uk` gives `fernly.co.uk`."""
    host = host.lower().removesuffix(".")
    parts = _suffixes()(host)
    if not parts.suffix:
        return ".".join(host.split(".")[-2:])
    return parts.top_domain_under_public_suffix or host


def site_of(url: str) -> str:
    """Return the host of an HTTP(S) URL without `www.`, or "" for anything else."""
    try:
        # Browsers end the host at a backslash, and a link must be credited to where it leads.
        parts = urlsplit(url.strip().replace("\\", "/"))
        if parts.scheme not in ("http", "https"):
            return ""
        return _without_www(ascii_host(parts.hostname or ""))
    except ValueError:
        return ""


def _pasted_host(text: str) -> str:
    scheme = _SCHEME.match(text)
    if scheme and scheme[1].lower() not in ("http", "https"):
        raise ValueError("only http and https URLs are accepted")
    rest = text[scheme.end() :] if scheme else text.removeprefix("//")
    authority = re.split(r"[/\\?#]", rest, maxsplit=1)[0]
    if "@" in authority:
        raise ValueError("it contains a username or password" if scheme else "it is an email address")
    if authority.startswith("[") or authority.count(":") > 1:
        raise ValueError("it is an IP address")
    host, _, port = authority.partition(":")
    if port not in ("", "80", "443"):
        raise ValueError("it names a port other than 80 or 443")
    return host


def _without_www(host: str) -> str:
    while host.startswith("www.") and host.count(".") > 1:
        host = host.removeprefix("www.")
    return host


@cache
def _suffixes() -> "TLDExtract":
    from tldextract import TLDExtract  # slow to import, and most commands never need it

    # Use only the bundled list. Private suffixes make each myshopify.com store its own domain.
    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
