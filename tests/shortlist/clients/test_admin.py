import io
from decimal import Decimal
from zipfile import ZipFile

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile

from audits.models import Audit
from index.catalog.corrections.models import Change
from index.files.records import BrandRow
from index.models import Assistant, Brand, Industry
from scans.discovery.models import Candidate
from shortlist.models import Client
from tests.audits.building import made_audit
from tests.factories import make_industry, make_private, make_window
from tests.forms import filled
from tests.staff import act, confirm, editor_client

pytestmark = pytest.mark.django_db
LIST = "/admin/shortlist/client/"


@pytest.fixture(autouse=True)
def own_home(settings, tmp_path):
    settings.HOME = tmp_path / "home"


def submit(browser, page, form="client_form", **fields):
    address = page.request["PATH_INFO"] + "?" + page.request.get("QUERY_STRING", "")
    return browser.post(address, filled(page, form) | fields, follow=True)


def brand_page(browser, brand):
    return browser.get(f"/admin/index/brand/{brand.pk}/change/")


def names(industry):
    return [brand.name for brand in Brand.objects.listed_in(industry)]


def test_track_this_brand_fills_the_form_from_its_industry(admin_client):
    fernly = BrandRow("teas", "Fernly", "fernly.example", ("Fern Co",), (), "test")
    public = make_industry(brands=[fernly, "Oakwell", "Moss.com"])
    form = act(admin_client, "track", Brand.objects.get(slug="fernly"))
    panel = [Assistant.objects.get(slug="chatgpt").pk]
    page = submit(admin_client, form, monthly_budget="12", cadence_days="14", panel=panel)
    own = Industry.objects.get(private=True)
    assert (own.slug, own.name, own.scheduled, own.monthly_budget) == ("fernly-teas", "Teas", False, 12)
    assert (own.cadence_days, own.panel.get().slug, own.client.aliases.get().text) == (
        14,
        "chatgpt",
        "Fern Co",
    )
    assert names(own) == names(public) and len(own.all_questions()) == 3
    assert f"/private/{own.secret}/" in page.text
    assert "already has an industry called Teas" in submit(admin_client, form).text


def test_track_this_brand_fills_the_form_from_a_finished_audit(admin_client):
    audit = made_audit()
    Audit.objects.update(status=Audit.Status.FINISHED)
    form = act(admin_client, "track", audit)
    submit(admin_client, form, question_lines="Which chat widget is best?")
    own = Industry.objects.get()
    assert own.private and own.client.name == audit.subject.product.name
    assert set(names(own)) == set(audit.subject.entrants) and not Brand.objects.exists()


def test_a_pasted_list_loses_its_numbers_and_bullets(admin_client):
    submit(
        admin_client,
        admin_client.get(f"{LIST}add/"),
        brand="Fernly, fernly.example",
        name="Teas",
        competitor_lines="1. Oakwell, oakwell.example\r\n•\tMossgrove\r\n4 Herons",
        question_lines="1. Which tea is best?\r\n2) Which is cheapest? | need\r\n1.5 liters or less: which pot?",
    )
    own = Industry.objects.get()
    assert set(names(own)) == {"Fernly", "Oakwell", "Mossgrove", "4 Herons"}
    assert [question.text for question in own.all_questions()] == [
        "Which tea is best?",
        "Which is cheapest?",
        "1.5 liters or less: which pot?",
    ]


def test_the_form_edits_competitors_and_keeps_past_results(admin_client):
    make_industry()
    own = make_private()
    make_window(own, {"chatgpt": ["Try Oakwell."]})
    address = f"{LIST}{own.pk}/change/"
    for lines, expected in [
        ("Mossgrove, moss.example\nQuillon", ["Fernly", "Mossgrove", "Quillon"]),
        ("Oakwell", ["Fernly", "Oakwell"]),
    ]:
        preview = submit(admin_client, admin_client.get(address), competitor_lines=lines)
        assert 'name="reason"' not in preview.text
        confirm(admin_client, preview)
        assert names(own) == expected
    assert own.own_brands.count() == 4 and own.own_brands.get(slug="mossgrove").domain == "moss.example"
    assert Brand.objects.get(slug="mossgrove").domain == "mossgrove.example" and not Change.objects.exists()
    for lines in ("!!!", "only.example"):
        assert "errorlist" in submit(admin_client, admin_client.get(address), competitor_lines=lines).text


def test_an_editor_may_add_and_pause_a_client_but_not_spend(simulator, admin_client):
    editor = editor_client()
    fields = {"brand": "Fernly", "name": "Teas", "question_lines": "Best tea?", "monthly_budget": "50"}
    page = submit(editor, editor.get(f"{LIST}add/"), **fields)
    own = Client.objects.get()
    submit(editor, page, description="Ours.", monthly_budget="50", cadence_days="1")
    act(editor, "resume", own, confirmed="1")
    row = Client.objects.values_list("description", "monthly_budget", "cadence_days", "scheduled")
    assert row.get() == ("Ours.", None, 7, False)
    text = b'name = "Teas"\nslug = "fernly-teas"\nprivate = true\nmonthly_budget = 50'
    upload = editor.post("/admin/index/industry/upload/", {"file": SimpleUploadedFile("own.toml", text)})
    assert "permission to spend" in upload.text

    asked = act(admin_client, "resume", own)
    assert "for 1 client" in asked.text and not row.get()[3]
    confirm(admin_client, asked)
    change = submit(admin_client, admin_client.get(f"{LIST}{own.pk}/change/"), monthly_budget="0.01")
    assert "more than its budget" in confirm(admin_client, change).text
    assert row.get() == ("Ours.", Decimal("0.01"), 7, True)
    act(editor, "pause", own)
    assert not row.get()[3]


def test_an_editor_may_not_delete_a_client():
    own, editor = make_private(), editor_client()
    address = f"{LIST}{own.pk}/delete/"
    assert address not in editor.get(f"{LIST}{own.pk}/change/").text
    assert editor.post(address, {"confirmed": "1", "slug": own.slug}).status_code == 403
    editor.post(f"/admin/index/industry/{own.pk}/delete/", {"confirmed": "1", "post": "yes"})
    assert Client.objects.exists()


def test_an_upload_of_a_private_file_stays_private(admin_client):
    text = b'name = "Teas"\nprivate = true\nclient = "Fernly"\n[[brands]]\nname = "Fernly"'
    preview = admin_client.post(
        "/admin/index/industry/upload/", {"file": SimpleUploadedFile("own.toml", text)}
    )
    assert "Added in private, for Fernly" in preview.text and not Industry.objects.exists()
    confirm(admin_client, preview)
    assert Industry.objects.get().private and not Brand.objects.exists()


def test_the_link_is_replaced_and_the_data_exported(admin_client):
    own = Client.objects.get(pk=make_private().pk)
    page = confirm(admin_client, act(admin_client, "replace_link", own))
    assert own.secret not in page.text and Client.objects.get().secret in page.text
    assert "link was replaced" in admin_client.get(f"{LIST}{own.pk}/history/", follow=True).text
    download = act(admin_client, "export", own)
    assert "industry.toml" in ZipFile(io.BytesIO(b"".join(download.streaming_content))).namelist()


def test_a_private_brand_is_edited_in_its_own_catalog(admin_client):
    public, own = make_industry(), make_private()
    for industry in (public, own):
        make_window(industry, {"chatgpt": ["Try Oakwell or Oaky."]})
    oakwell, mossgrove = (own.own_brands.get(slug=slug) for slug in ("oakwell", "mossgrove"))
    page = brand_page(admin_client, oakwell)
    assert "Private to" in page.text
    submit(admin_client, page, "brand_form", name="Oakwell Tea", alias_lines="Oaky", industries=[public.pk])
    assert names(own) == ["Fernly", "Mossgrove", "Oakwell Tea"] and "Oakwell" in names(public)

    twin = Brand.objects.get(slug="mossgrove")
    assert "Select a valid choice" in act(admin_client, "merge", mossgrove, into=twin.pk).text
    assert "without its client" in act(admin_client, "merge", own.client, into=oakwell.pk).text
    assert (
        "is the client" in admin_client.post(f"/admin/index/brand/{own.client_id}/delete/", follow=True).text
    )
    confirm(admin_client, act(admin_client, "merge", mossgrove, into=oakwell.pk))
    confirm(admin_client, admin_client.get(f"/admin/index/brand/{oakwell.pk}/delete/"))
    assert names(own) == ["Fernly"] and len(names(public)) == 3 and not Change.objects.exists()


def test_public_records_and_lists_take_no_private_row(admin_client):
    own = make_private(brands=["Quillon"])
    picker = "/admin/autocomplete/?app_label=index&model_name=sitelabel&field_name=brand"
    assert admin_client.get(picker).json()["results"] == []
    label = {"domain": "quillon.example", "kind": "brand", "brand": own.client_id}
    assert "Select a valid choice" in admin_client.post("/admin/index/sitelabel/add/", label).text
    for page in ("index/industry/", "index/industry/plans/", "index/brand/add/"):
        assert own.name not in admin_client.get(f"/admin/{page}").text.partition("<main")[2]
    assert admin_client.get(f"/admin/index/industry/{own.pk}/change/").url == f"{LIST}{own.pk}/change/"
    admin_client.post(f"/admin/index/industry/{own.pk}/delete/", {"post": "yes"})
    assert Industry.objects.exists()


def test_a_proposed_name_and_a_doubtful_match_stay_with_their_client(admin_client):
    own = make_private(brands=["Fernly", "Seed"])
    make_window(own, {"chatgpt": ["Seed oils are bad. Try Quillon."]})
    name = Candidate.objects.create(industry=own, name="Quillon", key="quillon", kind=Candidate.Kind.BRAND)
    assert "(private, for Fernly)" in admin_client.get("/admin/discovery/candidate/").text
    confirm(admin_client, act(admin_client, "accept", name))
    assert "Quillon" in names(own) and not Brand.objects.exists()

    queue = "/admin/index/brand/doubtful/"
    assert "Seed oils" not in admin_client.get(queue).text
    assert "Seed oils" in admin_client.get(f"{queue}?client={own.pk}").text
    seed = own.own_brands.get(slug="seed")
    admin_client.post(f"{queue}?client={own.pk}", {"brand": seed.pk, "phrase": "Seed oils", "except": "1"})
    assert seed.exceptions.get().text == "Seed oils" and not Change.objects.exists()


def test_the_pages_need_a_permission(client):
    own = make_private()
    client.force_login(User.objects.create_user("nora", is_staff=True))
    for page in ("", "add/", f"{own.pk}/change/", f"{own.pk}/delete/"):
        assert client.get(LIST + page).status_code == 403
