"""Decides whose site it is when a brand's homepage redirects to another domain."""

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
_NAME_PREFIX = "(get|try|shop|buy|drink|eat|wear|use|hello|the|my|go)?"
_NAME_SUFFIX = "(co|shop|store|official|online|hq|us|usa)?"
_FRONT_PAGE = re.compile(r"(/[a-z]{2}([-_][a-z]{2})?){0,2}(/password|/home)?/?", re.IGNORECASE)
_TITLE_BREAK = re.compile(r"[|–—:·•]| - ")
_PARENT_WORDS = re.compile(r"group|holdings|brands|corp")


def is_marketplace(site: str) -> bool:
    """Return whether the host is a marketplace's or a social network's."""
    return bool(_MARKETPLACES.fullmatch(registrable(site)))


def same_owner(domain: str, site: str) -> bool:
    """Return whether going from `domain` to `site` is certain to stay with one shop."""
    return registrable(domain) == registrable(site) or site.endswith(".myshopify.com")


def is_rebrand(domain: str, name: str, url: str, markup: Markup) -> bool:
    """Return whether `url` is the same brand's new site, not a parent's or a retailer's. In doubt, it is not."""
    if domain.endswith(".myshopify.com"):
        return True  # Shopify sends these on to the shop's main domain
    new = label_of(site_of(url))
    names = {key for key in (label_of(domain), domain_spelling(name)) if key}
    if any(re.fullmatch(_NAME_PREFIX + re.escape(key) + _NAME_SUFFIX, new) for key in names):
        return True
    # A page deeper in, however it is titled, is the brand's corner of someone else's site.
    if not _FRONT_PAGE.fullmatch(urlsplit(url).path) or _PARENT_WORDS.search(new):
        return False
    titles = {domain_spelling(part) for part in _TITLE_BREAK.split(markup.site_name or markup.title)}
    # fernly.example to fernlycoffee.example, titled "Fernly Coffee"
    lengthened = new in titles and any(domain_spelling(word) in names for word in markup.title.split()[:1])
    return bool(names & titles) or lengthened


def label_of(site: str) -> str:
    return domain_spelling(registrable(site).partition(".")[0])


def domain_spelling(text: str) -> str:
    """Return only the letters and digits, as a name is spelled in a domain."""
    plain = unicodedata.normalize("NFKD", re.sub("[™®]", "", text)).casefold().replace("&", "and")
    return "".join(filter(str.isalnum, plain))
