"""Decides whether a cited page is a brand's, a retailer's, a forum or editorial."""

import re
from collections.abc import Collection, Iterable

from index.brands.name_forms import TRADE_WORDS, core_words
from index.models import RosterEntry, SiteLabel
from index.sources.urls import PageUrl
from index.text.domains import registrable

Kind = SiteLabel.Kind
OWN, RIVAL = "own", "rival"  # in place of Kind.BRAND, on the pages for one brand
LABELS = {
    OWN: "Own site",
    RIVAL: "Rival",
    Kind.BRAND: "Brand",
    Kind.RETAILER: "Retailer",
    Kind.FORUM: "Forum",
    Kind.EDITORIAL: "Editorial",
}

# Both lists are model-written. They match a site's name under any ending, such as amazon.co.uk.
_RETAILERS = re.compile(
    "aliexpress|amazon|amzn|backcountry|bestbuy|bhphotovideo|bloomingdales|chewy|costco|cvs|dermstore"
    "|dickssportinggoods|ebay|etsy|homedepot|iherb|ikea|instacart|kohls|kroger|lowes|macys|mattressfirm|newegg"
    "|nordstrom|petco|petsmart|rei|revolve|samsclub|sephora|surlatable|sweetwater|target|temu|thrivemarket"
    "|ulta|walgreens|walmart|wayfair|williams-sonoma|zappos"
)
_FORUMS = re.compile(
    "facebook|instagram|pinterest|quora|reddit|stackexchange|threads|tiktok|trustpilot|twitter|x|yelp|youtu"
    "|youtube|.*forums?"
)
_FORUM_PAGE = re.compile(r"^(forums?|community)\.|/(forums?|threads?)/")
# Most of these paths are the ones that Shopify gives a store.
_STORE_PAGE = re.compile(
    r"^(shop|store)\.|\.myshopify\.com/|/store-locator\b"
    r"|^[^/]+/([a-z-]{2,5}/)?(products?|collections|blogs/[a-z][^/]*)/[^/]+(/products/[^/]+)?/?$"
)


class Classifier:
    """Applies staff's labels, then the rules. `own` holds the ids of the brand that the reader asks about."""

    def __init__(self, roster: Iterable[RosterEntry], own: Collection[int] = ()) -> None:
        self._own = own
        self._labels = {label.domain: label for label in SiteLabel.objects.all()}
        self._by_site: dict[str, int] = {}
        self._by_name: dict[str, int] = {}
        # The reader's brand comes last, so that it keeps a domain that it shares with another.
        for entry in sorted(roster, key=lambda entry: entry.brand_id in own):
            if entry.domain:
                self._by_site[registrable(entry.domain)] = entry.brand_id
            else:
                name = "".join(core_words(entry.name))
                self._by_name |= {name + word: entry.brand_id for word in ("", *TRADE_WORDS)}

    def kind_of(self, page: PageUrl) -> str:
        parts = page.host.split(".")
        for domain in (".".join(parts[start:]) for start in range(len(parts))):
            if label := self._labels.get(domain):
                return self._brand_kind(label.brand_id) if label.kind == Kind.BRAND else label.kind
        name = page.site.partition(".")[0]
        if _RETAILERS.fullmatch(name):
            return Kind.RETAILER
        if _FORUMS.fullmatch(name):
            return Kind.FORUM
        if brand_id := self._by_site.get(page.site) or self._by_name.get(name.replace("-", "")):
            return self._brand_kind(brand_id)
        if _FORUM_PAGE.search(page.host + page.path):
            return Kind.FORUM
        return Kind.RETAILER if _STORE_PAGE.search(page.host + page.path) else Kind.EDITORIAL

    def _brand_kind(self, brand_id: int | None) -> str:
        if not self._own:
            return Kind.BRAND
        return OWN if brand_id in self._own else RIVAL
