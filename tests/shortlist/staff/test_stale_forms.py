import pytest
from django.contrib import admin

from audits.models import Competitor, Product
from index.catalog import edits
from index.models import Assistant, Brand, Industry, Listing
from scans.discovery.models import Draft
from scans.models import Batch
from shortlist.staff.base import StaleCheckedAdmin
from shortlist.staff.stale_forms import merge_lines
from tests.catalog import edit_catalog
from tests.factories import make_industry, make_window
from tests.forms import filled
from tests.shared_rows import built_once
from tests.staff import confirm

pytestmark = pytest.mark.django_db
REFUSED = "Nothing was saved. After you opened the page, someone"


@built_once
def teas():
    industry = make_industry(questions=["Best tea?"])
    Brand.objects.get(slug="fernly").aliases.create(text="Fern")
    make_window(industry, {"chatgpt": ["Fernly."]})
    return industry


class Editing:
    """A change page that someone has open."""

    def __init__(self, client, row, form_id=None):
        self.client, self.form_id = client, form_id or f"{row._meta.model_name}_form"
        self.url = f"/admin/{row._meta.app_label}/{row._meta.model_name}/{row.pk}/change/"
        self.page = client.get(self.url)

    @property
    def fields(self):
        return filled(self.page, self.form_id)

    def save(self, typed=()):
        self.page = self.client.post(self.url, self.fields | dict(typed), follow=True)
        return self.page.text


@pytest.mark.parametrize(
    ("saved", "typed", "merged", "is_clean"),
    [
        ("Xbcd", "abcY", "XbcY", True),
        ("aXcd", "abYd", "aXYd", True),
        ("abXd", "aYcd", "aYXd", True),
        ("abcdX", "abcdY", "abcdXY", True),
        ("acd", "abYd", "aYd", True),
        ("acd", "abd", "ad", True),
        ("abcX", "abcdY", "abcXY", True),
        ("aXcd", "aXcd", "aXcd", True),
        ("aXcd", "aYcZ", "aYcZ", False),
        ("Zacd", "aYcd", "ZaYcd", False),
    ],
)
def test_lines_are_merged(saved, typed, merged, is_clean):
    assert merge_lines(list("abcd"), list(saved), list(typed)) == (list(merged), is_clean)


def test_edits_of_different_fields_are_both_kept(teas, admin_client):
    first, second = Editing(admin_client, teas), Editing(admin_client, teas)
    first.save({"question_lines": "Best tea?\r\nBest herbal tea?"})
    assert "changed successfully" in second.save({"description": "Loose leaf"})
    assert (Industry.objects.get().description, teas.current_questions().items.count()) == ("Loose leaf", 2)


@pytest.mark.parametrize("field", ["description", "question_lines"])
def test_a_real_conflict_is_refused_once_and_says_what_changed(teas, admin_client, field):
    first, second = Editing(admin_client, teas), Editing(admin_client, teas)
    first.save({field: "Bags & tins?"})
    refusal = second.save({field: "Leaves?"})
    assert (REFUSED in refusal, "entered “Bags &amp; tins?”" in refusal) == (True, True)
    assert Editing(admin_client, teas).fields[field] == "Bags & tins?"
    second.save()
    assert Editing(admin_client, teas).fields[field] == "Leaves?"


def test_a_form_with_an_error_is_still_merged_when_it_is_sent_again(teas, admin_client):
    editing = Editing(admin_client, teas)
    assert "This field is required" in editing.save({"name": ""})
    edit_catalog(edits.SetQuestions(teas, [("Best chai?", "")]))
    editing.save({"name": "Tea"})
    assert (Industry.objects.get().name, teas.current_questions().questions()[0].text) == (
        "Tea",
        "Best chai?",
    )


def test_a_second_click_does_not_add_an_alias_twice(teas, admin_client):
    brand = Brand.objects.get(slug="fernly")
    editing = Editing(admin_client, brand)
    editing.save({"alias_lines": "Fern\nFernlee"})
    pages = [confirm(admin_client, editing.page, reason="Assistants write it so.") for _ in range(2)]
    assert "no changes to save" in pages[1].text
    assert brand.aliases.count() == 2


def test_a_brand_keeps_what_was_saved_while_its_preview_was_open(teas, admin_client):
    brand = Brand.objects.get(slug="fernly")
    editing = Editing(admin_client, brand)
    editing.save({"alias_lines": "Fern | strict\nFernlee"})
    brand.aliases.create(text="Frondly")
    Listing.objects.create(brand=brand, industry=make_industry("herbs", brands=["Sagely"]))
    Brand.objects.filter(pk=brand.pk).update(domain="frond.example", case_sensitive=True)
    confirm(admin_client, editing.page, reason="Assistants write it so.")
    assert dict(brand.aliases.values_list("text", "strict")) == {
        "Fern": True,
        "Frondly": False,
        "Fernlee": False,
    }
    brand.refresh_from_db()
    assert (brand.domain, brand.case_sensitive, brand.listings.count()) == ("frond.example", True, 2)


def test_djangos_own_change_pages_merge_too(admin_client):
    assistant = Assistant.objects.first()
    first, second = Editing(admin_client, assistant), Editing(admin_client, assistant)
    first.save({"concurrency": 3, "search": ""})
    second.save({"rate": 20})
    assistant.refresh_from_db()
    assert (assistant.concurrency, assistant.search, assistant.rate) == (3, False, 20)


def test_a_draft_that_someone_else_edited_is_merged_but_not_accepted(admin_client):
    batch = Batch.objects.create(purpose="draft", cap=1)
    draft = Draft.objects.create(
        name="Teas",
        description="Tea.",
        status="review",
        need_questions="Best?",
        brands="Fern\nOak",
        batch=batch,
    )
    editing = Editing(admin_client, draft, "draft")
    Draft.objects.update(brands="Fernly\nOak")
    assert "someone else edited it too" in editing.save({"brands": "Fern\r\nOakwell", "accept": "1"})
    assert list(Draft.objects.values_list("status", "brands")) == [("review", "Fernly\nOakwell")]


def test_every_standard_change_form_is_checked(admin_client):
    request = admin_client.get("/admin/").wsgi_request
    unchecked = [
        model.__name__
        for model, page in admin.site._registry.items()
        if page.has_change_permission(request)
        and type(page).change_view is admin.ModelAdmin.change_view
        and not isinstance(page, StaleCheckedAdmin)
        and set(page.get_form(request, change=True).base_fields)
    ]
    assert unchecked == []


@pytest.fixture
def rival():
    product = Product.objects.create(slug="parlo", name="Parlo", category="live chat", kind="software")
    return product.competitors.create(name="Chatwick", domain="chatwick.example", aliases=["Wick"])


@pytest.mark.parametrize("typed", [{"category": "help desk"}, {"competitors-0-name": "Chatwick Pro"}])
def test_a_competitor_keeps_what_someone_else_saved(admin_client, rival, typed):
    first, second = Editing(admin_client, rival.product), Editing(admin_client, rival.product)
    first.save({"competitors-0-domain": "wick.example", "competitors-0-aliases": "Wick\nCW Chat"})
    assert "was changed successfully" in second.save(typed)
    rival.refresh_from_db()
    assert (rival.domain, rival.aliases) == ("wick.example", ["Wick", "CW Chat"])
    assert rival.name == typed.get("competitors-0-name", "Chatwick")


def test_two_edits_of_a_competitors_field_are_refused_once(admin_client, rival):
    first, second = Editing(admin_client, rival.product), Editing(admin_client, rival.product)
    first.save({"competitors-0-domain": "wick.example"})
    assert REFUSED in second.save({"competitors-0-domain": "other.example"})
    assert Competitor.objects.get().domain == "wick.example"
    second.save()
    assert Competitor.objects.get().domain == "other.example"


def test_a_competitor_that_someone_deleted_is_explained(admin_client, rival):
    page = Editing(admin_client, rival.product)
    rival.delete()
    text = page.save({"category": "help desk"})
    assert "was changed successfully" in text
    assert not Competitor.objects.exists()
