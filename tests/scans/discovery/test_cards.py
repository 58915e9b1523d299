import pytest

from index.method.products.cards import card_of, with_cards
from index.models import Brand
from scans.discovery import coverage
from scans.discovery.cards import brands_on
from scans.discovery.models import Candidate
from tests.factories import make_window
from tests.scans.discovery.conftest import named

pytestmark = pytest.mark.django_db(transaction=True)


def card(title, seller, url):
    return card_of(title, seller, 12, "USD", url)


@pytest.mark.parametrize(
    ("title", "seller", "url", "names"),
    [
        ("Pipwick Oolong", None, "https://www.pipwick.example/products/oolong", {"Pipwick"}),
        ("Pipwick Tea Oolong", "Pipwick Tea", "https://getpipwicktea.example/oolong", {"Pipwick Tea"}),
        ("Pipwick Oolong", "BigShop", "https://bigshop.example/pipwick", set()),
        ("Pipwick Oolong", "Pipwick", "https://pipwick.reviews.example/", set()),
        ("Pipwick Oolong", "Pipwick", None, set()),
        ("Amazon Basics Kettle", "Amazon", "https://www.amazon.com/dp/1", set()),
        ("Green Tea Sampler", None, "https://greentea.example/sampler", set()),
        ("— ™", "—", "https://pipwick.example/", set()),
    ],
)
def test_a_card_gives_a_brand_only_if_it_links_to_the_brands_own_site(title, seller, url, names):
    assert brands_on([card(title, seller, url)]) == names


def window_with(teas, shown):
    return make_window(teas, {"chatgpt": [with_cards("Try Fernly.", [shown])]}, cards=[shown])


def test_a_brand_on_a_card_joins_without_a_model(teas, command):
    window = window_with(teas, card("Pipwick Oolong", "Pipwick", "https://pipwick.example/products/oolong"))
    assert coverage.describe(window) == ""
    ran = command("discover", "teas", "--no-model")
    assert Brand.objects.listed_in(teas).get(name="Pipwick").domain == "pipwick.example"
    assert "Named brands that its roster held: 1 of 2 (50%)" in ran.out


def test_a_cards_link_leads_to_the_store_of_a_brand_that_a_model_named(teas, command, model_says):
    window_with(teas, card("Oolong by Pipwick", None, "https://pipwick.example/products/oolong"))
    model_says(named("Pipwick"))
    command("discover", "teas", "--yes")
    assert Brand.objects.listed_in(teas).get(name="Pipwick").domain == "pipwick.example"


def test_a_rejected_name_does_not_count_against_the_roster(discover, admin_client):
    window = discover("Try Fernly, Oakwell or Quillby.", named("Quillby"))
    assert "2 of 3 (67%)" in admin_client.get("/admin/discovery/readablewindow/").text
    assert "it tracked 2 of 3 (67%)." in admin_client.get("/industries/teas/").text
    Candidate.objects.update(status=Candidate.Status.REJECTED)
    assert coverage.describe(window) == "2 of 2 (100%)"
