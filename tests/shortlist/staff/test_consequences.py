"""A change to the catalog shows what else it does, whichever way it is made."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from index.catalog import edits
from index.catalog.corrections.models import Change, Correction
from index.models import Brand, Industry, RosterEntry
from index.windows.publishing import roster_entry
from tests.catalog import edit_catalog
from tests.factories import make_industry, make_window
from tests.forms import filled
from tests.shared_rows import built_once
from tests.staff import act, confirm, edit_brand, editor_client
from verification.models import Store, StoreCheck

pytestmark = pytest.mark.django_db
WHY = "Its checkout runs on Shopify, says Pat."
OVERRIDE = {"verdict_override": "shopify", "override_reason": WHY}
SHARED = "In Teas, Fernly and Oakwell share the domain oakwell.example"


@pytest.fixture
def editor():
    return editor_client()


@built_once
def teas():
    industry = make_industry()
    verdicts = {"fernly": "shopify", "oakwell": "not_shopify", "mossgrove": "shopify", "woo": "not_shopify"}
    for name, verdict in verdicts.items():
        store = Store.objects.create(domain=f"{name}.example")
        check = StoreCheck.objects.create(
            store=store, checked_at=timezone.now(), verdict=verdict, evidence=[]
        )
        Store.objects.filter(pk=store.pk).update(latest=check, latest_definite=check)
    make_window(industry, {"chatgpt": ["Fernly.", "Oakwell."]}, verdicts={"Oakwell": "not_shopify"})
    return industry


def brand(slug):
    return Brand.objects.get(slug=slug)


def warnings(page):
    found = page.context["outcome"].warnings
    assert all(each in page.text for each in found)
    return " ".join(found)


def by_form(client, domain):
    page = edit_brand(client, "fernly", {"domain": domain})
    return warnings(page), lambda: confirm(client, page, reason="It moved.")


def by_correction(client, domain):
    report = Correction.objects.create(kind="domain", brand=brand("fernly"), domain=domain)
    url = f"/admin/corrections/correction/{report.pk}/change/"
    page = client.post(url, filled(client.get(url), "remedy") | {"reason": "It moved."})
    return warnings(page), lambda: confirm(client, page)


def by_upload(client, domain):
    Brand.objects.filter(slug="fernly").update(domain="")  # a file only fills in a missing domain
    file = SimpleUploadedFile("brands.csv", f"industry,name,domain\nteas,Fernly,{domain}\n".encode())
    page = client.post("/admin/index/industry/upload/", {"file": file})
    return warnings(page), lambda: confirm(client, page, reason="It moved.")


def merge(client, slug, into):
    return act(client, "merge", brand(slug), into=brand(into).pk)


@pytest.mark.parametrize("move", [by_form, by_correction, by_upload])
def test_an_override_ends_with_its_domain(editor, teas, move):
    Brand.objects.filter(slug="fernly").update(**OVERRIDE)
    shown, save = move(editor, "woo.example")
    assert "Fernly loses its override, “Shopify”" in shown
    assert "Fernly will not be ranked in Teas from the next window: it is not on Shopify." in shown
    assert brand("fernly").verdict_override == "shopify"
    save()
    entry = roster_entry(brand("fernly"), "not_shopify")
    assert (entry.domain, entry.verdict, entry.override_reason) == ("woo.example", "not_shopify", "")
    assert Change.objects.get().lines[-1] == "The store check decides its verdict again."


@pytest.mark.parametrize(
    ("sent", "keep", "aliases"),
    [("Orrery Roast", "on", ["Orrery Roast"]), ("Orrery Roast", "", []), ("Orery Rost", "on", [])],
)
def test_a_reported_brand_keeps_the_spelling_that_answers_use(editor, teas, sent, keep, aliases):
    make_window(teas, {"chatgpt": ["Try Orrery Roast."]})
    report = Correction.objects.create(kind="brand", brand_name=sent, industry=teas, domain="orrery.example")
    url = f"/admin/corrections/correction/{report.pk}/change/"
    edits = {"text": "Orrery Coffee Company", "keep_spelling": keep, "reason": "It was missing."}
    page = editor.post(url, filled(editor.get(url), "remedy") | edits)
    assert ("1 mention gained" in page.text) == bool(aliases)
    confirm(editor, page)
    assert [alias.text for alias in brand("orrery-coffee-company").aliases.all()] == aliases


def test_an_override_ends_when_a_merge_brings_a_domain(teas):
    Brand.objects.filter(slug="fernly").update(domain="", **OVERRIDE)
    edit_catalog(edits.Merge(brands=[brand("oakwell")], into=brand("fernly")))
    assert (brand("fernly").domain, brand("fernly").verdict_override) == ("oakwell.example", "")


def test_an_override_stays_if_it_is_given_again_or_the_domain_is_only_retyped(editor, teas):
    Brand.objects.filter(slug="fernly").update(**OVERRIDE)
    assert edit_brand(editor, "fernly", {"domain": "https://Fernly.example/"}).status_code == 302
    assert brand("fernly").override_reason == WHY
    page = edit_brand(editor, "fernly", {"domain": "woo.example", "override_again": "on"})
    assert "has the override “Shopify” at its new domain" in warnings(page)
    confirm(editor, page, reason="It moved.")
    assert (brand("fernly").domain, brand("fernly").verdict_override) == ("woo.example", "shopify")


def test_the_load_command_warns_too(teas, command, tmp_path):
    Brand.objects.filter(slug="fernly").update(domain="", **OVERRIDE)
    (file := tmp_path / "brands.csv").write_text("industry,name,domain\nteas,Fernly,oakwell.example\n")
    ran = command("load", str(file), "--open")
    for warning in (SHARED, "Fernly loses its override", "Teas will rank every listed brand"):
        assert warning in ran.err
    assert brand("fernly").verdict_override == ""
    assert command("load", str(file), "--open").err == ""


@pytest.mark.parametrize("move", [by_form, by_correction, by_upload])
def test_a_shared_domain_is_allowed_after_a_warning(editor, teas, move):
    shown, save = move(editor, "shop.oakwell.example")
    assert SHARED in shown
    save()
    assert brand("fernly").domain == "shop.oakwell.example"
    assert warnings(edit_brand(editor, "fernly", {"alias_lines": "Frondly"})) == ""


def test_a_warning_needs_confirming_even_before_the_first_window(editor):
    make_industry()
    page = edit_brand(editor, "fernly", {"domain": "oakwell.example"})
    assert (SHARED in warnings(page), brand("fernly").domain) == (True, "fernly.example")
    confirm(editor, page)
    assert brand("fernly").domain == "oakwell.example"


def test_joining_an_industry_can_also_share_a_domain(editor, teas):
    make_industry("mugs", brands=["Kilnby"])
    Brand.objects.filter(slug="kilnby").update(domain="oakwell.example")
    page = edit_brand(editor, "kilnby", {"industries": teas.pk})
    assert "Oakwell and Kilnby share the domain" in warnings(page)


@pytest.mark.parametrize(
    ("domain", "warning"),
    [
        (
            "oakwell.example",
            "Fernly will not be ranked in Teas from the next window: it becomes Oakwell, which is not on"
            " Shopify. To avoid that, keep Fernly instead.",
        ),
        (
            "new.example",
            "Fernly will be ranked in Teas, as Oakwell, only if new.example is found to be on Shopify.",
        ),
        ("", ""),  # the survivor takes Fernly's domain
    ],
)
def test_a_merge_says_when_it_costs_a_rank(editor, teas, domain, warning):
    Brand.objects.filter(slug="oakwell").update(domain=domain)
    assert warnings(merge(editor, "fernly", into="oakwell")) == warning


def test_a_merge_that_costs_no_rank_has_no_warning(editor, teas):
    assert warnings(merge(editor, "oakwell", into="fernly")) == ""
    Industry.objects.update(open=True)
    assert warnings(merge(editor, "fernly", into="oakwell")) == ""


def test_links_to_a_merged_brand_lead_to_its_survivor(editor, teas):
    url = f"/admin/index/brand/{brand('fernly').pk}/change/"
    form = filled(editor.get(url), "brand_form")
    confirm(editor, merge(editor, "fernly", into="mossgrove"), reason="One company.")
    entry = Change.objects.get(brand_name="Fernly")
    assert f'href="{url}"' in editor.get(f"/admin/corrections/change/{entry.pk}/change/").text
    for link in (url, url.replace("change", "history")):
        page = editor.get(link, follow=True)
        assert page.context["original"].name == "Mossgrove"
        assert "Fernly was merged into Mossgrove" in page.text
    assert editor.get(entry.brand.get_absolute_url()).url == brand("mossgrove").get_absolute_url()
    assert "Nothing was saved. Fernly was merged" in editor.post(url, form, follow=True).text
    assert "doesn’t exist" in editor.get("/admin/index/brand/999999/change/", follow=True).text


def test_opening_and_closing_an_industry_are_confirmed(editor, teas):
    url = f"/admin/index/industry/{teas.pk}/change/"
    page = editor.post(url, filled(editor.get(url), "industry_form") | {"open": "on"})
    assert "That adds 1 brand not known to be on Shopify: Oakwell." in page.text
    assert not Industry.objects.get().open
    confirm(editor, page)
    assert Industry.objects.get().open
    form = filled(editor.get(url), "industry_form")
    del form["open"]
    assert "That leaves out 1 brand" in editor.post(url, form).text
    assert Industry.objects.get().open


def test_going_back_from_opening_keeps_what_was_typed(editor, teas):
    url = f"/admin/index/industry/{teas.pk}/change/"
    page = editor.post(
        url, filled(editor.get(url), "industry_form") | {"open": "on", "description": "Leaves"}
    )
    assert "Back to editing" in page.text
    back = editor.post(url, filled(page, "confirmation") | {"back": "1"})
    assert filled(back, "industry_form")["description"] == "Leaves"
    assert not Industry.objects.get().open


def test_one_page_confirms_both_opening_and_scheduling(admin_client, teas):
    url = f"/admin/index/industry/{teas.pk}/change/"
    form = filled(admin_client.get(url), "industry_form") | {"open": "on", "scheduled": "on"}
    page = admin_client.post(url, form)
    assert "every listed brand" in page.text
    assert "every 7 days" in page.text


@pytest.mark.parametrize(("name", "slug"), [("TEAS", "teas-2"), ("Teas!", "tea"), ("Infusions", "Teas")])
def test_an_industry_cannot_be_added_twice(editor, teas, name, slug):
    url = "/admin/index/industry/add/"
    page = editor.post(url, filled(editor.get(url), "industry_form") | {"name": name, "slug": slug})
    assert "There is already an industry called Teas (teas)" in page.text
    assert Industry.objects.count() == 1


def test_an_industry_cannot_take_another_ones_name(editor, teas):
    url = f"/admin/index/industry/{make_industry('mugs').pk}/change/"
    form = filled(editor.get(url), "industry_form")
    assert "already an industry" in editor.post(url, form | {"name": "teas"}).text
    assert editor.post(url, form | {"name": "MUGS"}).status_code == 302


def test_a_file_that_repeats_an_industrys_name_is_warned_about(teas, command, tmp_path):
    (file := tmp_path / "more.toml").write_text(
        'slug = "teas-2"\nname = "TEAS"\nquestions = ["Which tea?"]\n'
    )
    assert "TEAS (teas-2) is easily taken for Teas (teas)" in command("load", str(file)).err


def reword(client, change, reason):
    url = f"/admin/corrections/change/{change.pk}/change/"
    return client.post(url, filled(client.get(url), "change_form") | {"reason": reason}, follow=True)


def test_a_reworded_reason_reaches_the_brands_page_but_no_published_window(editor, client, teas):
    confirm(editor, edit_brand(editor, "oakwell", {"verdict_override": "shopify"}), reason=WHY)
    make_window(teas, {"chatgpt": ["Oakwell."]})
    assert "says Pat" in client.get(brand("oakwell").get_absolute_url()).text
    page = reword(editor, Change.objects.get(), "Its checkout runs on Shopify.")
    assert "stay in the downloads of 1 window" in page.text
    for url in (brand("oakwell").get_absolute_url(), "/corrections/"):
        text = client.get(url).text
        assert ("Its checkout runs on Shopify." in text, "says Pat" in text) == (True, False)
    assert RosterEntry.objects.filter(override_reason=WHY).count() == 1


def test_rewording_leaves_another_reason_alone_and_counts_other_copies(editor, teas):
    Brand.objects.filter(slug="mossgrove").update(**OVERRIDE)
    confirm(editor, merge(editor, "fernly", into="mossgrove"), reason="Pat says so.")
    page = reword(editor, Change.objects.get(brand_name="Mossgrove"), "One company.")
    assert "still in 1 other entry" in page.text
    assert brand("mossgrove").override_reason == WHY


@pytest.mark.parametrize(
    ("domain", "is_warned"), [("www.fernly.example", True), ("", True), ("another-company.example", False)]
)
def test_adding_a_brand_that_the_catalog_has_needs_confirming(editor, teas, domain, is_warned):
    url = "/admin/index/brand/add/"
    page = editor.post(url, filled(editor.get(url), "brand_form") | {"name": "FERNLY", "domain": domain})
    if is_warned:
        assert "Fernly (fernly.example) is already in the catalog" in warnings(page)
        assert not Brand.objects.filter(name="FERNLY").exists()
        confirm(editor, page)
    assert Brand.objects.filter(name="FERNLY").exists()


def test_accepting_something_other_than_the_preview_says_that_nothing_was_saved(editor, teas):
    report = Correction.objects.create(kind="alias", brand=brand("fernly"), text="Frondly")
    url = f"/admin/corrections/correction/{report.pk}/change/"
    page = editor.post(url, filled(editor.get(url), "remedy") | {"reason": "Its other name."})
    assert not page.context["messages"]
    page = confirm(editor, page, text="Frondly Teas")
    assert "Nothing was saved, because the change is not the one that you previewed." in page.text
    assert [message.level_tag for message in confirm(editor, page).context["messages"]] == ["success"]
