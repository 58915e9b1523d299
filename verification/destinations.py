"""Whose site it is, when a brand's homepage redirects to another domain."""

import re
import unicodedata
from urllib.parse import urlsplit

from index.text.domains import registrable, site_of
from verification.markup import Markup

_MARKETPLACES = re.compile(
    r"(amazon|ebay|pinterest)\.(com?\.)?[a-z]{2,3}"
    r"|(etsy|aliexpress|alibaba|temu|faire|poshmark|depop|mercari)\.com"
    r"|(facebook|instagram|tiktok|twitter|x|youtube|linkedin|threads)\.com|linktr\.ee|amzn\.to"
)
# What brands put around their name while someone else has the plain domain.
_BEFORE = "(get|try|shop|buy|drink|eat|wear|use|hello|the|my|go)?"
_AFTER = "(co|shop|store|official|online|hq|us|usa)?"
_FRONT_PAGE = re.compile(r"(/[a-z]{2}([-_][a-z]{2})?){0,2}(/password|/home)?/?", re.IGNORECASE)
_TITLE_BREAK = re.compile(r"[|–—:·•]| - ")
_PARENT_WORDS = re.compile(r"group|holdings|brands|corp")


def is_marketplace(site: str) -> bool:
    """Whether the host is a marketplace's or a social network's."""
    return bool(_MARKETPLACES.fullmatch(registrable(site)))


def same_owner(domain: str, site: str) -> bool:
    """Whether going from `domain` to `site` is certain to stay with one shop."""
    return registrable(domain) == registrable(site) or site.endswith(".myshopify.com")


def is_rebrand(domain: str, name: str, url: str, markup: Markup) -> bool:
    """Whether `url` is the same brand's new address, not a parent's or a retailer's. In doubt, it is not."""
    if domain.endswith(".myshopify.com"):
        return True  # Shopify sends these on to the shop's main domain
    new = _label(site_of(url))
    names = {key for key in (_label(domain), _key(name)) if key}
    if any(re.fullmatch(_BEFORE + re.escape(key) + _AFTER, new) for key in names):
        return True
    # A page deeper in, however it is titled, is the brand's corner of somebody else's site.
    if not _FRONT_PAGE.fullmatch(urlsplit(url).path) or _PARENT_WORDS.search(new):
        return False
    titles = {_key(part) for part in _TITLE_BREAK.split(markup.site_name or markup.title)}
    # fernly.example to fernlycoffee.example, titled "Fernly Coffee"
    lengthened = new in titles and any(_key(word) in names for word in markup.title.split()[:1])
    return bool(names & titles) or lengthened


def _label(site: str) -> str:
    return _key(registrable(site).partition(".")[0])


def _key(text: str) -> str:
    """Letters and digits only, as a name is spelled in a domain."""
    plain = unicodedata.normalize("NFKD", re.sub("[™®]", "", text)).casefold().replace("&", "and")
    return "".join(filter(str.isalnum, plain))
