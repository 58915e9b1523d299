import pytest

from tests.verification import made_up_stores, test_recorded_stores
from tests.verification.synthetic import page, products, says


def test_every_recording_has_a_made_up_page_with_the_same_verdict():
    made_up = {case: expected[1:] for case, expected in made_up_stores.PAGES.items()}
    assert made_up == {case: expected[1:] for case, expected in test_recorded_stores.PAGES.items()}


@pytest.mark.parametrize("feed", ["missing", "the same page"])
@pytest.mark.parametrize("case", made_up_stores.PAGES)
def test_a_made_up_page_gets_its_verdict(check, case, feed):
    home, verdict, reason = made_up_stores.PAGES[case]
    assert says(check(home, None if feed == "missing" else home), verdict, reason)


@pytest.mark.parametrize("status", [200, 403, 404, 500])
def test_the_feed_is_enough_whatever_the_homepage_says(check, status):
    assert says(check(page(status=status), products()), "shopify", "product feed")
