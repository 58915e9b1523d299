"""Decides whether a cited page is a brand's, a retailer's, a forum or editorial."""

import re
from collections.abc import Collection, Iterable

from index.catalog.name_forms import TRADE_WORDS, core_words
from index.models import RosterEntry, SiteLabel
from index.sources.urls import PageUrl
from index.text.domains import registrable

Kind = SiteLabel.Kind
OWN, RIVAL = "own", "rival"  # in place of Kind.BRAND, on the pages for one brand
ASSISTANT = "assistant"  # an assistant's or a search engine's own page
LABELS = {
    ASSISTANT: "Assistant",
    OWN: "Own site",
    RIVAL: "Rival",
    Kind.BRAND: "Brand",
    Kind.RETAILER: "Retailer",
    Kind.FORUM: "Forum",
    Kind.EDITORIAL: "Editorial",
}

# Both lists are model-written. They match a site's name under any ending, such as amazon.co.uk.
_RETAILERS = re.compile(
    "abt|academy|adorama|alibaba|aliexpress|amazon|americanmusical|amzn|anthropologie|asos|backcountry|bestbuy"
    "|bhphotovideo|bloomingdales|chewy|costco|crateandbarrel|crutchfield|cvs|decathlon|dermstore"
    "|dickssportinggoods|dillards|ebay|etsy|fleetfeet|flipkart|footlocker|gnc|guitarcenter|hibbett|homedepot|hsn"
    "|iherb|ikea|instacart|jcpenney|klarna|kohls|kroger|lowes|macys|mattressfirm|microcenter|newegg|nordstrom"
    "|overstock|pcrichard|petco|petsmart|potterybarn|qvc|rei|revolve|samsclub|sephora|staples|surlatable"
    "|sweetwater|target|temu|thrivemarket|ulta|urbanoutfitters|vitacost|walgreens|walmart|wayfair|westelm"
    "|williams-sonoma|zappos"
)
_FORUMS = re.compile(
    "facebook|instagram|pinterest|quora|reddit|stackexchange|threads|tiktok|trustpilot|twitter|x|yelp|youtu"
    "|youtube|.*forums?"
)
_ASSISTANT_PAGE = re.compile(
    r"([^/]+\.)?(chatgpt\.com|openai\.com|oaiusercontent\.com|perplexity\.ai|claude\.ai|grok\.com|meta\.ai|bing\.com"
    r"|copilot\.microsoft\.com|gstatic\.com|googleusercontent\.com|(gemini|shopping)\.google\.com)(/|$)"
    r"|google(\.[a-z]{2,3}){1,2}(/|$)"
)
_FORUM_PAGE = re.compile(r"^(forums?|community)\.|/(forums?|threads?)/")
_STORE_NAME = re.compile(r"shop(?!p|ify).+|.+(?<!work)shops?|.+((?<!re)stores?|outlets?|warehouse|depot)")
# Most of these paths are the ones that Shopify gives a store.
_STORE_PAGE = re.compile(
    r"^(shop|store)\.|\.myshopify\.com/|/store-locator\b|/clearance/|^[^/]+/(product|[a-z]+-stores)/"
    r"|^[^/]+/([a-z-]{2,5}/)?(products?|collections|blogs/[a-z][^/]*)/[^/]+(/products/[^/]+)?/?$"
)


def site_names(brand: str) -> list[str]:
    """Return what a brand's site may be called, for a brand whose domain is unknown. See `name_of`."""
    name = "".join(core_words(brand))
    return [name + word for word in ("", *TRADE_WORDS)] if name else []


def is_retailer(site: str) -> bool:
    return bool(_RETAILERS.fullmatch(site.partition(".")[0]))


def name_of(site: str) -> str:
    return site.partition(".")[0].replace("-", "")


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
                site = registrable(entry.domain)
                self._by_site[site] = entry.brand_id
                self._by_name[name_of(site)] = (
                    entry.brand_id
                )  # its shop in another country, or on myshopify.com
            else:
                self._by_name |= dict.fromkeys(site_names(entry.name), entry.brand_id)

    def kind_of(self, page: PageUrl) -> str:
        parts = page.host.split(".")
        for domain in (".".join(parts[start:]) for start in range(len(parts))):
            if label := self._labels.get(domain):
                return self._brand_kind(label.brand_id) if label.kind == Kind.BRAND else label.kind
        name = page.site.partition(".")[0]
        if _ASSISTANT_PAGE.match(page.host + page.path) and page.site not in self._by_site:
            return ASSISTANT
        if is_retailer(page.site):
            return Kind.RETAILER
        if _FORUMS.fullmatch(name):
            return Kind.FORUM
        if brand_id := self._by_site.get(page.site) or self._by_name.get(name_of(page.site)):
            return self._brand_kind(brand_id)
        if _FORUM_PAGE.search(page.host + page.path):
            return Kind.FORUM
        is_store = _STORE_NAME.fullmatch(name) or _STORE_PAGE.search(page.host + page.path)
        return Kind.RETAILER if is_store else Kind.EDITORIAL

    def _brand_kind(self, brand_id: int | None) -> str:
        if not self._own:
            return Kind.BRAND
        return OWN if brand_id in self._own else RIVAL
