"""Which URLs are one page, and what kind of page it is."""

import pytest

from index.files.records import BrandRow
from index.models import Brand, SiteLabel
from index.sources.kinds import Classifier
from index.sources.urls import page_of
from tests.factories import make_industry, make_window
from tests.staff import editor_client

PAGE = "https://www.steeped.example/best-teas?page=2&sort=top"


@pytest.mark.parametrize(
    "url",
    [
        "http://steeped.example/best-teas/?sort=top&page=2",
        "HTTPS://WWW.Steeped.example:443/best%2Dteas?page=2&amp;sort=top#:~:text=Fernly",
        "https://m.steeped.example/best-teas?utm_source=a&page=2&gclid=1&sort=top&srsltid=2&_gsid=3",
        "https://someone:secret@www.steeped.example/best-teas?page=2&sort=top&ref=x",
    ],
)
def test_tracking_and_fragments_do_not_make_another_page(url):
    page = page_of(url)
    assert page.key == page_of(PAGE).key
    assert not any(part in page.url for part in ("#", "utm_", "secret", "ref=", "gclid"))


def test_different_pages_stay_apart_and_subdomains_keep_their_site():
    urls = [PAGE, PAGE.replace("2", "3"), PAGE.replace("www", "blog"), PAGE.replace("best", "Best")]
    assert len({page_of(url).key for url in urls}) == len(urls)
    assert {page_of(url).site for url in urls} == {"steeped.example"}
    assert page_of("https://www.youtube.com/watch?v=a&t=9").url == "https://www.youtube.com/watch?v=a"


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)", "https://[", "https://a.example:port/", "", f"{PAGE}{'a' * 2000}"], ids=len
)
def test_what_is_not_a_web_page_is_left_out(url):
    assert page_of(url) is None


def test_a_url_cannot_hold_markup_or_control_characters():
    assert page_of('https://a.example/"<b>\x1b\u202e').url == "https://a.example/%22%3Cb%3E%1B%E2%80%AE"


def test_pages_are_labeled_by_rules_that_staff_can_override(db):
    brands = ["Fernly", "Oakwell", BrandRow("teas", "Mossgrove", "", (), (), "test")]
    window = make_window(make_industry(brands=brands), {"chatgpt": ["Fernly"] * 3})
    fernly = Brand.objects.get(name="Fernly")

    def kinds(own, urls):
        classifier = Classifier(window.roster.all(), own)
        return {url: classifier.kind_of(page_of(f"https://{url}")) for url in urls}

    expected = {
        "shop.fernly.example/products/a": "own",
        "oakwell.example/": "rival",
        "mossgrovetea.example/": "rival",
        "notfernly.example/": "editorial",
        "www.amazon.co.uk/dp/B0": "retailer",
        "corner.example/collections/tea": "retailer",
        "teaoutlet.example/": "retailer",
        "shopteas.example/green": "retailer",
        "corner.example/product/123/green-tea": "retailer",
        "corner.example/us/clearance/tea": "retailer",
        "shoppingguide.example/best-teas": "editorial",
        "teaworkshop.example/best-teas": "editorial",
        "steeped.example/product-reviews/best-teas": "editorial",
        "old.reddit.com/r/tea": "forum",
        "community.steeped.example/t/1": "forum",
        "steeped.example/reviews/products/a": "editorial",
    }
    assert kinds({fernly.pk}, expected) == expected
    assert kinds((), ["oakwell.example/"]) == {"oakwell.example/": "brand"}

    editor, add = editor_client(), "/admin/index/sitelabel/add/"
    editor.post(add, {"domain": "https://www.Corner.example/x", "kind": "editorial"})
    editor.post(add, {"domain": "notfernly.example", "kind": "brand", "brand": fernly.pk})
    editor.post(add, {"domain": "refused.example", "kind": "forum", "brand": fernly.pk})
    corrected = {"a.corner.example/collections/tea": "editorial", "notfernly.example/": "own"}
    assert (kinds({fernly.pk}, corrected), SiteLabel.objects.count()) == (corrected, 2)
