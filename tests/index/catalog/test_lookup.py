import pytest

from index.catalog.lookup import match_brand, split_name_and_domain
from index.catalog.search import find_brands
from index.files.records import BrandRow
from index.models import Brand
from tests.factories import make_industry


@pytest.fixture
def coffee(db):
    brands = [
        ("Larkhollow Coffee", "larkhollow.example", ("Élan Hollow",)),
        ("The Wrenfield Company", "wrenfield.example", ()),
        ("Ember", "", ()),
        ("Dunmarrow Coffee", "family.example", ()),
        ("Dunmarrow Tea", "family.example", ()),
        ("Brew.example", "getbrew.example", ()),
    ]
    return make_industry("coffee", brands=[BrandRow("coffee", *brand, (), "test") for brand in brands])


def test_a_brand_is_found_by_domain_alias_or_a_fuller_or_shorter_name(coffee):
    cases = {
        ("Larkhollow Coffee Co.", "larkhollow.example"): "Larkhollow Coffee",
        ("Morning Blend", "shop.larkhollow.example"): "Larkhollow Coffee",
        ("Larkhollow", "lark.myshopify.com"): "Larkhollow Coffee",
        ("https://www.larkhollow.example/beans", ""): "Larkhollow Coffee",
        ("The Larkhollow Coffee Roasters, LLC", ""): "Larkhollow Coffee",
        ("larkhollow", ""): "Larkhollow Coffee",
        ("elan hollow", ""): "Larkhollow Coffee",
        ("Wrenfield", ""): "The Wrenfield Company",
        ("Ember & Co.", "ember.example"): "Ember",
        ("Dunmarrow Tea Co", "family.example"): "Dunmarrow Tea",
        ("brew.example", ""): "Brew.example",
        ("Larkhollow Coffee", "another.example"): None,
        ("Wrenfield Co", "another.example"): None,
        ("Ember", "larkhollow.example"): None,
        ("Wrenfield Co.", "larkhollow.example"): None,
        ("Larkhollow Coffee Roasters", "wrenfield.example"): None,
        ("Larkhollow Tea", ""): None,
        ("Larkhollow Bicycles", ""): None,
        ("Lark", ""): None,
        ("Dunmarrow", ""): None,
        ("", "family.example"): None,
        ("Ember Coffee", ""): None,
        ("!!!", ""): None,
        ("http://127.0.0.1", ""): None,
    }
    assert {typed: getattr(match_brand(*typed), "name", None) for typed in cases} == cases
    assert match_brand("Ember Coffee", among=Brand.objects.listed_in(coffee)).name == "Ember"


def test_a_merged_brand_leads_to_its_survivor_and_search_agrees(coffee):
    kept = Brand.objects.get(name="Larkhollow Coffee")
    Brand.objects.filter(domain="wrenfield.example").update(merged_into=kept)
    assert match_brand("Wrenfield") == match_brand("", "wrenfield.example") == kept
    assert find_brands("The Larkhollow Coffee Co.") == ([kept], False)


@pytest.mark.parametrize(
    ("line", "name", "domain"),
    [
        ("Fernly Tea,fernly.example", "Fernly Tea", "fernly.example"),
        ("Fernly Tea fernly.example", "Fernly Tea", "fernly.example"),
        ("Fernly (www.fernly.example)", "Fernly", "fernly.example"),
        ("Fernly, Inc. - https://fernly.example/tea", "Fernly, Inc.", "fernly.example"),
        ("fernly.example, Fernly", "Fernly", "fernly.example"),
        ("Brew.example, brew.example", "Brew.example", "brew.example"),
        ("Fernly:fernly.example", "Fernly", "fernly.example"),
        ("Fernly|https://fernly.example:443/", "Fernly", "fernly.example"),
        ("FERNLY.CO", "", "fernly.co"),
        ("fernly.example.", "", "fernly.example"),
        ("J.Fern", "J.Fern", ""),
        ("f.e.r.n.", "f.e.r.n.", ""),
        ("Fernly, Inc.", "Fernly, Inc.", ""),
        ("", "", ""),
    ],
)
def test_a_line_is_split_into_a_name_and_a_domain(line, name, domain):
    assert split_name_and_domain(line) == (name, domain)
