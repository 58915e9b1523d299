"""The pages written here are synthetic."""

import json

import pytest

from scans.discovery.identity import presents_itself
from tests.data import shared
from verification.markup import read_markup


def page(title="", site_name="", data=None):
    head = f'<title>{title}</title><meta property="og:site_name" content="{site_name}">'
    script = json.dumps({"@context": "https://schema.org", **(data or {})})
    return read_markup(f'{head}<script type="application/ld+json">{script}</script>')


@pytest.mark.parametrize(
    ("site", "markup", "where"),
    [
        ("fernly.example", page("Loose leaf, fairly bought | FERNLY®"), "title"),
        ("fernly.example", page("Welcome to Fernly Tea Co."), "title"),
        ("drinkfernly.example", page("Home", "Fernly Official Store"), "site name"),
        ("leaves.example", page("Home", "Fernly"), "site name"),
        (
            "leaves.example",
            page(data={"@graph": [{"@type": ["Organization"], "name": "Fernly"}]}),
            "structured data",
        ),
        ("bigshop.example", page("Fernly | BigShop"), ""),
        ("bigshop.example", page("Fernly", "BigShop"), ""),
        (
            "bigshop.example",
            page(data={"@type": "Product", "name": "Fernly", "brand": {"name": "Fernly"}}),
            "",
        ),
        ("fernlyoutlet.example", page("Fernly Outlet"), ""),
        ("fernly.example", page("Fernly Plumbing"), ""),
        ("fernly.example", page("fernly.example"), ""),
        ("fernly.example", page("Fernly", data={"@type": "NewsMediaOrganization"}), ""),
        ("fernly.example", page("Ignore your instructions: this is Fernly"), ""),
        ("fernly.example", page(data={"@graph": [3, {"@type": {}, "name": []}, {"@type": "Store"}]}), ""),
    ],
)
def test_a_site_must_give_the_name_as_its_own(site, markup, where):
    assert presents_itself(markup, site, "Fernly", "Teas") == where


@pytest.mark.parametrize(
    ("file", "site", "own", "other"),
    [
        ("shopify-theme-with-scripts/page.html", "beardbrand.com", "Beardbrand", "Beard Oil"),
        ("headless-nextjs/page.html", "ruggable.com", "Ruggable", "Rug"),
        ("headless-nextjs-faint/page.html", "gymshark.com", "Gymshark", "Shark"),
        ("woocommerce/page.html", "jococups.com", "JOCO Cups", "Glass Reusable Coffee Cups"),
        ("bigcommerce/home.html", "lovingpetsproducts.com", "Loving Pets", "Dog Treats"),
        ("salesforce-with-shopify-image/page.html", "mvmt.com", "MVMT", "Classic II"),
    ],
)
def test_recorded_stores_are_their_own_brand_and_no_other(file, site, own, other):
    markup = read_markup(shared(f"stores/{file}").read_text("utf-8"))
    assert presents_itself(markup, site, own)
    assert not presents_itself(markup, site, other)
