"""The products that a simulated answer names. A few have an old price, another seller or no stock."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from simulator import shops, world

SHOWS_CARDS = ("dataforseo_chatgpt", "dataforseo_ai_mode")
MOST_CARDS = 3
OLD_PRICE_RATE = 0.15
RESELLER_RATE = 0.3
RESELLER = "Shelfmart"


class Offer(NamedTuple):
    title: str
    seller: str
    price: float
    currency: str
    url: str


def offers(provider: str, topic: world.Topic, brands: Sequence[world.Brand]) -> Iterator[Offer]:
    """Yield the product for this topic of each listed brand that has a feed."""
    for brand in brands:
        sold = shops.items(brand.domain) if brand.listed and brand.store == "theme" else ()
        if item := next((item for item in sold if item.handle == topic.slug), None):
            dice = world.dice("offer", provider, brand.name, topic.slug)
            price = round(float(item.price) * (0.8 if dice.random() < OLD_PRICE_RATE else 1))
            seller, url = brand.name, f"https://{brand.domain}/products/{item.handle}"
            if dice.random() < RESELLER_RATE:
                seller, url = RESELLER, f"https://shelfmart.example/p/{dice.randrange(10**5)}"
            yield Offer(f"{brand.name} {item.title}", seller, float(price), "USD", f"{url}?utm_medium=feed")
