import pytest

from simulator.stores import KINDS, respond
from tests.simulator.clients import post
from tests.verification.sites import serving
from verification.fetcher import Fetcher
from verification.markup import read_markup
from verification.shopify import check_store


@pytest.mark.parametrize(("kind", "verdict"), KINDS.items())
def test_each_kind_gets_its_verdict_from_the_real_check(kind, verdict):
    with serving() as sites:
        sites.otherwise = lambda host, path: respond(kind, "fernly.example", "Fernly", host, path)
        finding = check_store("fernly.example", sites.fetcher(), name="Fernly")
    assert finding.verdict == verdict
    assert finding.shop_host == ("shop.fernly.example" if kind == "shop_subdomain" else "")


@pytest.mark.parametrize("kind", [kind for kind, verdict in KINDS.items() if verdict != "unreachable"])
def test_a_page_is_titled_with_the_brand_as_text_and_says_that_it_is_simulated(kind):
    path = "/password" if kind == "password" else "/?from=test"
    status, _, body = respond(kind, "fernly.example", "Fern & <b>Co", "www.fernly.example", path)
    markup = read_markup(body.decode())
    assert (status, markup.title) == (200, "Fern & <b>Co")
    assert "simulated" in markup.text


def test_throttling_affects_only_shopify_stores_until_it_is_healed(server):
    def check(domain):
        return check_store(domain, Fetcher(user_agent="Test", origin=server.origin))

    server.stores |= {"fernly.example": ("theme", "Fernly"), "oakwell.example": ("woocommerce", "Oakwell")}
    server.fail("throttled_stores")
    throttled = check("fernly.example")
    assert (throttled.verdict, bool(throttled.throttled_until)) == ("unreachable", True)
    assert (check("oakwell.example").verdict, post(server)[0]) == ("not_shopify", 200)
    server.heal()
    assert check("fernly.example").verdict == "shopify"
