import pytest
from django.contrib import admin

from index.catalog.catalog_rules import set_questions
from index.models import Brand, Industry, Listing
from scans.discovery.models import Draft
from scans.models import Batch
from shortlist.staff.stale_forms import StaleCheckedAdmin
from tests.factories import make_industry, make_window
from tests.forms import filled
from tests.shared_rows import built_once
from tests.staff import confirm

pytestmark = pytest.mark.django_db
REFUSED = "Nothing was saved, because this changed after you opened the page."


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

    def save(self, edits=()):
        self.page = self.client.post(self.url, self.fields | dict(edits), follow=True)
        return self.page.text

    def save_and_confirm(self):
        self.save()
        self.page = confirm(self.client, self.page, reason="Assistants write it so.")


def questions(industry):
    return [question.text for question in industry.current_questions().questions()]


def test_a_stale_form_is_refused_and_saving_again_keeps_both_edits(teas, admin_client):
    first, second = Editing(admin_client, teas), Editing(admin_client, teas)
    first.save({"question_lines": "Best tea?\r\nBest <b>herbal</b> tea?"})
    text = second.save({"description": "Loose leaf"})
    assert REFUSED in text
    assert "Questions: added “Best &lt;b&gt;herbal&lt;/b&gt; tea?”." in text
    assert (Industry.objects.get().description, second.fields["description"]) == ("", "Loose leaf")
    assert "changed successfully" in second.save()
    assert (Industry.objects.get().description, len(questions(teas))) == ("Loose leaf", 2)


def test_a_field_that_both_changed_keeps_what_was_typed_and_says_so(teas, admin_client):
    first, second = Editing(admin_client, teas), Editing(admin_client, teas)
    first.save({"description": "Bags"})
    refusal = second.save({"description": "Leaves"})
    assert "Description: changed from empty to “Bags”. You changed this too." in refusal
    assert second.fields["description"] == "Leaves"


def test_a_form_with_an_error_is_still_checked_when_it_is_sent_again(teas, admin_client):
    editing = Editing(admin_client, teas)
    assert "This field is required" in editing.save({"name": ""})
    set_questions(industry=teas, questions=[("Best chai?", "")])
    assert REFUSED in editing.save({"name": "Tea"})


def test_a_second_click_is_not_reported_as_a_conflict(teas, admin_client):
    first, second = Editing(admin_client, teas), Editing(admin_client, teas)
    first.save({"description": "Bags"})
    assert "already saved" in second.save({"description": "Bags"})


def test_a_second_click_does_not_add_an_alias_twice(teas, admin_client):
    brand = Brand.objects.get(slug="fernly")
    editing = Editing(admin_client, brand)
    editing.save({"aliases-1-text": "Fernlee"})
    pages = [confirm(admin_client, editing.page, reason="Assistants write it so.") for _ in range(2)]
    assert "already saved" in pages[1].text
    assert brand.aliases.count() == 2


def test_a_brand_keeps_both_peoples_aliases_and_fields(teas, admin_client):
    brand = Brand.objects.get(slug="fernly")
    editing = Editing(admin_client, brand)
    brand.aliases.update(text="Ferns")
    brand.aliases.create(text="Frondly")
    Listing.objects.create(brand=brand, industry=make_industry("herbs", brands=["Sagely"]))
    Brand.objects.filter(pk=brand.pk).update(domain="frond.example", case_sensitive=True)
    text = editing.save({"aliases-1-text": "Fernlee", "aliases-0-strict": "on"})
    for change in (
        "Domain: changed from “fernly.example” to “frond.example”.",
        "The name matches: changed from empty to “Only in this case”.",
        "Alias “Fern”, text: changed from “Fern” to “Ferns”.",
        "Alias “Frondly” was added.",
        "“Herbs” was added.",
    ):
        assert change in text
    editing.save_and_confirm()
    assert list(brand.aliases.values_list("text", "strict")) == [
        ("Ferns", True),
        ("Frondly", False),
        ("Fernlee", False),
    ]
    brand.refresh_from_db()
    assert (brand.domain, brand.case_sensitive, brand.listings.count()) == ("frond.example", True, 2)


@pytest.mark.parametrize(("edits", "kept"), [({"aliases-0-text": "Ferny"}, ["Ferny"]), ({}, [])])
def test_a_removed_alias_comes_back_only_if_it_was_edited(teas, admin_client, edits, kept):
    brand = Brand.objects.get(slug="fernly")
    editing = Editing(admin_client, brand)
    brand.aliases.all().delete()
    assert "Alias “Fern” was removed." in editing.save({"domain": "frond.example"} | edits)
    editing.save_and_confirm()
    assert [alias.text for alias in brand.aliases.all()] == kept


def test_a_change_made_while_the_preview_is_open_is_noticed(teas, admin_client):
    brand = Brand.objects.get(slug="fernly")
    editing = Editing(admin_client, brand)
    editing.save({"aliases-1-text": "Fernlee"})
    Brand.objects.filter(pk=brand.pk).update(domain="frond.example")
    page = confirm(admin_client, editing.page, reason="Assistants write it so.")
    assert REFUSED in page.text
    assert "Fernlee" in filled(page, "brand_form").values()


def test_a_stale_draft_is_not_accepted(admin_client):
    draft = Draft.objects.create(
        name="Teas", status=Draft.Status.REVIEW, batch=Batch.objects.create(purpose="draft", cap=1)
    )
    editing = Editing(admin_client, draft, "draft")
    Draft.objects.update(brands="Fernly, fernly.example")
    assert REFUSED in editing.save({"description": "Leaves", "accept": "1"})
    editing.save()
    assert list(Draft.objects.values_list("description", "brands")) == [("Leaves", "Fernly, fernly.example")]


def test_every_standard_change_form_is_checked(admin_client):
    request = admin_client.get("/admin/").wsgi_request
    unchecked = [
        model.__name__
        for model, page in admin.site._registry.items()
        if page.has_change_permission(request)
        and type(page).change_view is admin.ModelAdmin.change_view
        and set(page.get_form(request, change=True).base_fields)
        and not isinstance(page, StaleCheckedAdmin)
    ]
    assert unchecked == []
