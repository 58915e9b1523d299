"""A change to the catalog reaches only what it should, and its pages and messages say what happens."""

from types import SimpleNamespace

import pytest

from index.catalog.corrections.models import Change, Correction
from index.models import Alias, Brand, Industry
from scans.discovery import store_search
from scans.discovery.models import Candidate, Draft
from scans.models import Batch
from tests.factories import make_industry, make_window
from tests.forms import filled
from tests.staff import act, confirm, edit_brand

pytestmark = pytest.mark.django_db


@pytest.fixture
def teas():
    industry = make_industry()
    make_window(industry, {"chatgpt": ["Oakwell, Mossgrove, Fernly", "Oakwell, Mossgrove", "Oakwell"]})
    return industry


def brand(slug):
    return Brand.objects.get(slug=slug)


def propose(industry, name, domain=""):
    return Candidate.objects.create(
        industry=industry, name=name, key=name.lower(), kind="brand", domain=domain
    )


def send(client, url, form, **fields):
    return client.post(url, filled(client.get(url), form) | fields, follow=True)


def load(command, tmp_path, text, name="brands.csv"):
    (tmp_path / name).write_text(text)
    return command("load", tmp_path / name)


def test_discovery_leaves_another_industrys_namesake_alone(teas, admin_client):
    Brand.objects.filter(slug="fernly").update(domain="", verdict_override="shopify", override_reason="Seen.")
    candidate = propose(make_industry("tires", brands=["Treadwick"]), "Fernly")
    candidate.release = lambda *args, **fields: True
    found = SimpleNamespace(domain="fernly-tires.example", confirmed=True, reason="Its homepage says so.")
    store_search.record_search(candidate=candidate, tried=[found])
    candidate.refresh_from_db()
    assert (candidate.status, "is already in the catalog" in candidate.reason) == ("review", True)
    confirm(admin_client, act(admin_client, "accept", candidate))
    assert list(
        Brand.objects.filter(name="Fernly").values_list(
            "domain", "verdict_override", "listings__industry__slug"
        )
    ) == [
        ("", "shopify", "teas"),
        ("fernly-tires.example", "", "tires"),
    ]


def test_a_draft_does_not_change_the_brands_that_it_shares(teas, admin_client):
    draft = Draft.objects.create(
        name="Mugs",
        description="Mugs.",
        status="review",
        need_questions="Which mug?",
        brands="Fernly | fernly.example | Green\nKilnby | kilnby.example | Kiln By",
        batch=Batch.objects.create(purpose="draft", cap=1),
    )
    url = f"/admin/discovery/draft/{draft.pk}/change/"
    page = admin_client.get(url)
    send(admin_client, url, "draft", accept="1")
    assert ([alias.text for alias in Alias.objects.all()], brand("fernly").listings.count()) == (
        ["Kiln By"],
        2,
    )
    assert "Fernly is already in the catalog, and does not get “Green”" in page.text


def test_the_log_never_names_an_industry_without_a_window(teas, command, tmp_path, client):
    load(command, tmp_path, "industry,name\nmugs,Fernly\n")
    assert not Change.objects.exists()
    load(command, tmp_path, "industry,name,aliases\nkettles,Fernly,Frondly\n")
    log = client.get("/corrections/").text.partition('id="log"')[2]
    assert ("Frondly" in log, "Kettles" in log, "Mugs" in log) == (True, False, False)


def test_an_override_has_the_reason_of_its_log_entry(teas, admin_client, client):
    Brand.objects.filter(slug="fernly").update(
        verdict_override="not_shopify", override_reason="It is on Wix."
    )
    confirm(
        admin_client,
        edit_brand(admin_client, "fernly", {"verdict_override": "shopify"}),
        reason="Pat saw it.",
    )
    assert "decided by our staff: Pat saw it." in client.get("/brands/fernly/").text


def test_rewording_reaches_an_override_that_was_stored_with_other_words(teas, admin_client):
    Brand.objects.filter(slug="fernly").update(verdict_override="shopify", override_reason="Pat saw it.")
    entry = Change.objects.create(
        brand=brand("fernly"),
        lines=["Staff set its store’s verdict to “Shopify”."],
        reason="Pat checked.",
        reported=False,
        last_window_id=0,
    )
    send(admin_client, f"/admin/corrections/change/{entry.pk}/change/", "change_form", reason="We checked.")
    assert brand("fernly").override_reason == "We checked."


def test_two_editors_change_different_lines_of_one_box(teas, admin_client):
    url = f"/admin/index/industry/{teas.pk}/change/"
    form = filled(admin_client.get(url), "industry_form")
    for old, new in (("need 1", "mornings"), ("need 2", "evenings")):
        admin_client.post(url, form | {"question_lines": form["question_lines"].replace(old, new)})
    assert [question.text.split()[-1] for question in teas.current_questions().questions()] == [
        "mornings?",
        "evenings?",
        "3?",
    ]


def test_a_name_added_through_a_correction_leaves_proposed_names(teas, admin_client):
    propose(teas, "Quillby")
    report = Correction.objects.create(
        kind="brand", brand_name="Quillby", industry=teas, domain="quillby.example"
    )
    page = send(
        admin_client, f"/admin/corrections/correction/{report.pk}/change/", "remedy", reason="Missing."
    )
    confirm(admin_client, page, "remedy" if 'id="remedy"' in page.text else "confirmation")
    assert Candidate.objects.get().status == "joined"


def test_a_waiting_name_that_already_counts_cannot_be_rejected(teas, admin_client):
    assert "already counts for Fernly" in act(admin_client, "reject", propose(teas, "Fernly")).text


def test_a_brand_that_cannot_be_deleted_can_be_taken_out(teas, admin_client, command, tmp_path):
    load(command, tmp_path, "industry,name\nteas,Quilby\n")
    page = admin_client.get(f"/admin/index/brand/{brand('quilby').pk}/delete/")
    for shown in (page, act(admin_client, "delete_selected", brand("quilby"))):
        assert ("permission" in shown.text, "rename the brand" in shown.text) == (False, True)
    confirm(admin_client, page, reason="It was mistyped.")
    assert (brand("quilby").listings.count(), Change.objects.first().lines) == (0, ["Removed from Teas."])


def test_after_a_merge_a_brands_page_gives_its_own_earlier_rank(teas, admin_client, client):
    confirm(
        admin_client, act(admin_client, "merge", brand("oakwell"), into=brand("fernly").pk), reason="One."
    )
    make_window(teas, {"chatgpt": ["Mossgrove, Oakwell", "Mossgrove, Fernly", "Mossgrove"]})
    assert "its rank went from 3rd to 2nd" in client.get("/brands/fernly/").text


def test_another_name_for_a_listed_brand_is_not_said_to_join(teas, admin_client):
    brand("fernly").aliases.create(text="Fern Leaf")
    page = act(admin_client, "accept", propose(teas, "FernLeaf", "fernly.example"))
    for shown in (page, confirm(admin_client, page)):
        assert ("joins Teas" in shown.text, "is another name for Fernly" in shown.text) == (False, True)
    assert Candidate.objects.get().status == "alias"


def test_a_load_says_how_an_industry_changed(teas, command, tmp_path):
    ran = load(
        command, tmp_path, 'name = "Teas"\ndescription = "Leaves."\nquestions = ["Best?"]\n', "teas.toml"
    )
    assert "Teas: Its description is now “Leaves.”" in ran.out
    assert Industry.objects.get().description == "Leaves."


def test_a_corrections_preview_is_a_page_of_its_own(teas, admin_client):
    report = Correction.objects.create(kind="alias", brand=brand("fernly"), text="Frondly")
    page = send(
        admin_client, f"/admin/corrections/correction/{report.pk}/change/", "remedy", reason="Its name."
    )
    assert ("“Frondly” now counts" in page.text, "The report" in page.text) == (True, False)
    back = admin_client.post(page.request["PATH_INFO"], filled(page, "confirmation") | {"back": "1"})
    assert filled(back, "remedy")["reason"] == "Its name."


@pytest.mark.parametrize(("name", "is_warned"), [("<b>Fernly</b>&nbsp;", True), ("Salt & Pine <3", False)])
def test_a_name_that_looks_like_html_is_warned_about(command, tmp_path, name, is_warned):
    assert ("looks like HTML" in load(command, tmp_path, f"industry,name\nteas,{name}\n").err) == is_warned
