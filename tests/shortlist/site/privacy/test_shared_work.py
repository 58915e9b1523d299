"""Background work and staff's tools do not let a private industry bear on a public one."""

from datetime import timedelta

import pytest
from django.utils import timezone

from audits.models import Product
from index.catalog.edits import SaveIndustry
from index.errors import UserError
from index.files.records import BrandRow
from index.jobs.work import drain
from index.models import Brand, Feed, NamedProduct, audience
from index.products import extracting
from stability import samples, studies
from stability.analysis.records import Margins
from stability.plan_file import Draft
from tests.catalog import edit_catalog
from tests.factories import make_industry, make_private, make_window
from tests.index.method.test_products import item, products_of
from verification import shopify, stores
from verification.feeds import FeedReading, record_feed

pytestmark = pytest.mark.django_db


def test_a_store_check_looks_only_for_public_names_and_moves_only_public_brands(monkeypatch):
    make_industry(brands=["Fernly"])
    private = make_private(
        brands=[BrandRow("client-teas", "Zorvath", "fernly.example", ("Quenby",), (), "test")]
    )
    looked_for = []

    def check(domain, fetcher, *, name, aliases, accepted):
        looked_for.extend([name, *aliases])
        return shopify.Detection("shopify", ("Synthetic.",), "https://new.example/", moved_to="new.example")

    monkeypatch.setattr(shopify, "check_store", check)
    work = stores.StoreChecks(stores.track(["fernly.example"]))
    drain(work, "all", stop=lambda: False)
    assert looked_for == ["Fernly"]
    assert (Brand.objects.get().domain, private.own_brands.get().domain) == ("new.example", "fernly.example")


def test_a_private_industry_cannot_take_part_in_store_checks():
    private = make_private()
    with audience.of(private), pytest.raises(UserError, match="no store check"):
        edit_catalog(SaveIndustry(private, {"open": False}))


def test_an_audit_cannot_be_tied_to_a_clients_brand(admin_client):
    page = admin_client.post("/admin/audits/product/add/", {"brand": make_private().client_id})
    assert "Select a valid choice" in page.text and not Product.objects.exists()


def test_each_client_reads_its_own_copy_of_a_feed():
    public, first, second = make_industry(), make_private("first"), make_private("second")
    for industry in (public, first, second):
        make_window(industry, {"chatgpt": ["Try the Fernly Morning Blend."]}, at=timezone.now())
    due = Feed.objects.due().values_list("owner", "domain")
    assert set(due) == {(owner, "fernly.example") for owner in (None, first.pk, second.pk)}
    products = products_of([item("Morning Blend", 12)])
    record_feed(
        feed=Feed.objects.get(owner=first), reading=FeedReading(products=products, host="fernly.example")
    )
    extracting.extract_due()
    assert [product.window.industry for product in NamedProduct.objects.all()] == [first]


def test_no_study_or_blind_sample_is_made_of_a_private_industry():
    industry = make_private(questions=samples.LEAST_SIZE)
    make_window(industry, {"chatgpt": [f"Fernly {number}." for number in range(samples.LEAST_SIZE)]})
    days = [timezone.now().date() + timedelta(days=days) for days in (1, 30)]
    draft = Draft("Spring", "spring", "", [industry.slug], ["chatgpt"], days, "", True, Margins(), None)
    with pytest.raises(UserError, match="is private"):
        studies.propose(draft)
    with pytest.raises(UserError, match="there are 0 to draw from"):
        samples.draw(size=samples.LEAST_SIZE)
