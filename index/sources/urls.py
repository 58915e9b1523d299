"""Reduces a cited URL to its page, so that tracking parameters and fragments do not split the count."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit, urlunsplit

from index.text.domains import registrable, site_of

MAX_URL = 2000
_TRACKING = re.compile(
    r"(utm|mc|pk|mtm|hsa|pd_rd|pf_rd)_.*|_.*|.*clid|.*clickid|[gw]braid|gad_.*|srsltid|igsh(id)?|si|mkt_tok"
    r"|ref|ref_.*|referrer|source|campaign|cmpid|smid|irgwc|cjevent|aff(iliate)?(_?id)?|ascsubtag|linkcode"
    r"|variant",  # Shopify's, for a size or color on the same page
    re.IGNORECASE,
)
# Elsewhere, these names may choose the page.
_TRACKING_ON = {"youtube.com": {"t", "pp", "feature"}, "amazon.com": {"tag", "th", "psc", "qid", "sr"}}
_URL_CHARACTERS = "/%:@!$&'()*+,;=?~"


class PageUrl(NamedTuple):
    key: str  # the same for every URL of the page
    url: str
    host: str
    site: str  # the registered domain
    path: str


def page_of(url: str) -> PageUrl | None:
    """Return the URL's page, or None if it is not a web page's URL."""
    return _page_of(url) if len(url) <= MAX_URL else None


@lru_cache(maxsize=20_000)
def _page_of(url: str) -> PageUrl | None:
    if not (host := site_of(url)):
        return None
    parts, site = urlsplit(url.strip().replace("\\", "/")), registrable(host)
    try:
        port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
    except ValueError:
        return None
    path = _escaped(parts.path.partition("/ref=")[0] if site == "amazon.com" else parts.path)
    # Scraped answers keep the HTML form of an ampersand.
    pairs = _escaped(parts.query.replace("&amp;", "&")).split("&")
    kept = [pair for pair in pairs if pair and not _is_tracking(pair.partition("=")[0], site)]
    www = "www." if (parts.hostname or "").startswith("www.") else ""
    desktop = site if host == f"m.{site}" else host
    return PageUrl(
        key=f"{desktop}{port}{unquote(path).rstrip('/')}?{'&'.join(sorted(kept))}",
        url=urlunsplit((parts.scheme, f"{www}{host}{port}", path, "&".join(kept), "")),
        host=host,
        site=site,
        path=path,
    )


def _escaped(text: str) -> str:
    return quote(text, _URL_CHARACTERS, errors="replace")


def _is_tracking(name: str, site: str) -> bool:
    return bool(_TRACKING.fullmatch(name)) or name in _TRACKING_ON.get(site, ())
