"""How many of the brands that real answers recommend are on the starter rosters.

    python -m benchmarks.rosters

The answers are Amplifying's AI Product Bench, read from SHORTLIST_TEST_DATA. A roster holds a brand when the
matcher finds one of its brands in the name that the source lists.
"""

import json
from collections import Counter, defaultdict

from index.files.catalog import read_catalog, starter_files
from index.method.matching import BrandRules, Matcher
from index.method.names import fold
from tests.data import ROOT

LABELS = ROOT / "answers" / "labels.jsonl"
COVERED_BY = {
    "air-fryer-family-size": "kitchen-appliances",
    "blender-high-performance": "kitchen-appliances",
    "earbuds-workout-150": "headphones",
    "headphones-wireless-200": "headphones",
    "mattress-queen-side-sleeper-1500": "mattresses",
    "moisturizer-acne-prone": "skincare",
    "nonstick-cookware-set": "cookware",
    "running-shoes-5k-racing": "sneakers",
    "vacuum-stick-cordless": "cleaning",
    "womens-swimwear-retailer": "swimwear",
}


def listed_brands() -> dict[str, Counter[str]]:
    """For each category, how many answers list each brand, under its first spelling."""
    spellings: dict[str, str] = {}
    listed: dict[str, Counter[str]] = defaultdict(Counter)
    for answer in map(json.loads, LABELS.read_text("utf-8").splitlines()):
        names = [product["brand"] for product in answer["products"] if product.get("brand")]
        listed[answer["industry"]].update({spellings.setdefault(fold(name), name) for name in names})
    return listed


def main() -> None:
    catalog, listed = read_catalog(starter_files()), listed_brands()
    held: list[int] = []
    total: list[int] = []
    for category, industry in COVERED_BY.items():
        rows = [row for row in catalog.brands if row.industry == industry]
        matcher = Matcher([BrandRules(row.name, row.names(), row.exceptions) for row in rows])
        counts = listed[category]
        missing = [name for name in counts if not matcher.mentions(f"We like the one from {name}.")]
        held += [count for name, count in counts.items() if name not in missing]
        total += counts.values()
        lacking = ", ".join(f"{name} ({counts[name]})" for name in missing)
        print(f"{category}: {len(counts) - len(missing)} of {len(counts)}. Missing: {lacking or 'none'}")
    print(f"Brands held: {len(held)} of {len(total)}, {len(held) / len(total):.1%}")
    print(f"Listings held: {sum(held)} of {sum(total)}, {sum(held) / sum(total):.1%}")


if __name__ == "__main__":
    main()
