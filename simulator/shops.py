"""What a simulated store sells: its feed, its product and policy pages, and its files for shopping agents."""

import json
import zlib
from dataclasses import dataclass
from functools import cache
from html import escape
from urllib.parse import parse_qs

from simulator import sites, world
from simulator.sites import Reply

IMAGE = "https://cdn.shopify.com/s/files/1/0000/0001/files/simulated.jpg"
SOLD_OUT_RATE = 0.08
_MODELS = (
    *("Daybreak", "Meridian", "Harbor", "Solstice", "Overlook", "Tidewater", "Lantern", "Foothill"),
    *("Keystone", "Northstar", "Prairie", "Canyon", "Orchard", "Cascade", "Heritage", "Evergreen"),
)
_POLICIES = {
    "/policies/shipping-policy": "Shipping costs five dollars within the United States, or nothing above forty."
    " Parcels leave our warehouse Monday through Friday, reach most addresses in three business days, and come"
    " with tracking by email. Alaska and Hawaii take about one week longer.",
    "/policies/refund-policy": "You may return anything, opened or unopened, up to thirty days after it reaches"
    " you. Email us for a prepaid label. Refunds go to your original payment method five business days after"
    " our warehouse receives the package. Sale items are final.",
}
_PLATFORM_GUIDE = (
    "# Agent instructions (simulated)\n\nThis store supports UCP. Checkout needs the buyer’s approval.\n"
)


@dataclass(frozen=True)
class Item:
    handle: str
    title: str
    description: str
    kind: str
    price: str
    in_stock: bool = True
    need: str = ""  # its one tag


@cache
def items(domain: str) -> tuple[Item, ...]:
    """One product for the topic that the brand is known for, and one for some of the others."""
    roll = world.dice("items", domain)
    models = world.dice("models", domain).sample(_MODELS, len(_MODELS))
    found = [Item("starter-set", "Starter set", "A simulated product.", "", "29.00")]
    for industry in world.industries():
        for brand in (brand for brand in industry.brands if brand.domain == domain):
            for topic in {question.slug: question for question in industry.questions.values()}.values():
                if topic.slug == brand.strength or roll.random() < 0.7:
                    text = (
                        f"This simulated product is made for {topic.need}, and suits {' or '.join(topic.best_for)}."
                        f" {brand.name} {topic.praise[0]}."
                    )
                    price = f"{roll.randint(*industry.prices)}.00"
                    title = f"{models.pop()} {industry.product.split()[-1].capitalize()}"
                    in_stock = world.dice("stock", domain, topic.slug).random() > SOLD_OUT_RATE
                    found.append(Item(topic.slug, title, text, industry.product, price, in_stock, topic.need))
    return tuple(found[1:] or found)


def feed(domain: str, name: str, query: str) -> bytes:
    limit = parse_qs(query).get("limit", [""])[0]
    first_id = zlib.crc32(domain.encode())
    products = [
        {
            "id": first_id + number,
            "title": item.title,
            "handle": item.handle,
            "body_html": f"<p>{escape(item.description)}</p>",
            "vendor": name,
            "product_type": item.kind,
            "tags": [item.need] if item.need else [],
            "variants": [{"id": first_id + 100 + number, "price": item.price, "available": item.in_stock}],
            "images": [{"src": IMAGE}],
        }
        for number, item in enumerate(items(domain)[: int(limit) if limit.isdecimal() else None])
    ]
    return json.dumps({"products": products}).encode()


def page(domain: str, name: str, path: str) -> Reply | None:
    """Return a page that a store on any platform may have, or None."""
    roll = world.dice(path, domain)
    if path == "/sitemap.xml" and roll.random() < 0.85:
        return sites.sitemap(domain, ["/", *(f"/products/{item.handle}" for item in items(domain))])
    if path in _POLICIES and roll.random() < 0.8:
        return sites.page(f"{name} policy", body=f"<p>{_POLICIES[path]}</p>")
    if path.startswith("/products/"):
        return next(
            (_product(domain, name, e) for e in items(domain) if path == f"/products/{e.handle}"), None
        )
    return None


def agent_file(domain: str, path: str) -> Reply | None:
    """Return a file that Shopify serves to shopping agents for a store with a theme, or None."""
    if path == "/.well-known/ucp":
        profile = {"version": "2026-04-08", "services": {"dev.ucp.shopping": []}, "payment_handlers": {}}
        return sites.reply(json.dumps({"ucp": profile}), "application/json")
    if path == "/agents.md":
        own = [item.description for item in items(domain)] if world.dice(path, domain).random() < 0.3 else []
        return sites.reply("\n".join([_PLATFORM_GUIDE, *own]), "text/markdown")
    return None


def _product(domain: str, name: str, item: Item) -> Reply:
    roll = world.dice("product page", domain)
    stock = "InStock" if item.in_stock else "OutOfStock"
    offer = {"@type": "Offer", "price": item.price, "priceCurrency": "USD", "availability": stock}
    facts: dict[str, object] = {"offers": offer}
    if roll.random() < 0.6:
        facts |= {"brand": name, "sku": item.handle}
    rating = (
        "<p>Rated 4.7 out of 5, from 212 reviews.</p>" if roll.random() < 0.5 else '<div id="reviews"></div>'
    )
    body = f"<p>${item.price}</p><p>{escape(item.description)}</p>{rating}"
    return sites.page(item.title, sites.json_ld("Product", item.title, **facts), body)
