"""Times product matching against small and large feeds: 90 answers, 40 stores, 200 or 2,000 products each.

Run it with `python -m benchmarks.products`. The stores are invented. A larger store has more models in the same
product lines, so the words that an answer uses are shared by ten times as many titles.
"""

import random
import time
from itertools import islice, product

from index.method.matching import Alias, BrandRules, Matcher
from index.method.products.feed import listing_of, merge_colors
from index.method.products.matching import ProductMatcher
from index.method.products.shelf import Shelf

SIZES = (200, 2000)
ROUNDS = 7
BRANDS = [
    f"{start}{end}"
    for start in ("Fern", "Moss", "Tarn", "Wren", "Quill")
    for end in ("ly", "ica", "ova", "wick", "ary", "ello", "ura", "ix")
]
LINES = (
    "Driftlite",
    "Summit",
    "Voyager",
    "Harbor",
    "Aerolux",
    "Meridian",
    "Canyon",
    "Daybreak",
    "Ridgeline",
    "Cove",
)
KINDS = ("Carry-On Spinner", "Backpack", "Duffel", "Tote", "Weekender")
TITLES = [
    f"{line} {number} {kind}"
    for number, line, kind in islice(product(range(1, 99), LINES, KINDS), max(SIZES))
]


def answers() -> list[str]:
    dice = random.Random(1)
    return [
        "\n".join(
            f"{place}. **{brand} {dice.choice(TITLES[: min(SIZES)])}** (${dice.randint(50, 400)}): it is light, rolls"
            f" quietly and fits most overhead bins. Reviewers say that {brand} answers warranty claims quickly."
            for place, brand in enumerate(dice.sample(BRANDS, 8), 1)
        )
        for _ in range(90)
    ]


def load(size: int) -> ProductMatcher:
    items = [
        {"title": title, "handle": f"p{number}", "variants": [{"id": number, "price": "99.00"}]}
        for number, title in enumerate(TITLES[:size])
    ]
    products = merge_colors(filter(None, map(listing_of, items)))
    return ProductMatcher(
        Matcher(BrandRules(brand, (Alias(brand),)) for brand in BRANDS),
        {},
        {brand: Shelf(products, [brand]) for brand in BRANDS},
    )


def main() -> None:
    texts, matchers, loading = answers(), {}, {}
    for size in SIZES:
        began = time.process_time()
        matchers[size] = load(size)
        loading[size] = time.process_time() - began
    best, found = dict.fromkeys(SIZES, float("inf")), {}
    for _, size in product(range(ROUNDS), SIZES):
        began = time.process_time()
        found[size] = sum(len(matchers[size].products(text)) for text in texts)
        best[size] = min(best[size], time.process_time() - began)
    for size in SIZES:
        print(
            f"{size:>5,} products: {found[size]} found in {best[size]:.3f} s, after {loading[size]:.2f} s to load"
        )
    print(f"Ratio: {best[max(SIZES)] / best[min(SIZES)]:.2f} (the target is at most 2)")


if __name__ == "__main__":
    main()
