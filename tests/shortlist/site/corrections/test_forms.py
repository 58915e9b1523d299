import pytest

from index.catalog.corrections.models import Correction
from scans.models import Alert
from shortlist.site.corrections.forms import ReportForm
from tests.factories import make_industry


def test_a_report_is_stored_once_with_its_brand_and_staff_are_told(report):
    assert [report().url, report().url] == ["/corrections/sent/"] * 2
    assert Correction.objects.awaiting_review().get().brand.slug == "fernly"
    report(text="Leafly")
    assert Alert.objects.get().to == ""


def test_the_trap_drops_a_report_without_saying_so(report):
    assert report(subject_line="Cheap pills").url == "/corrections/sent/"
    assert not Correction.objects.exists()


def test_the_sixth_report_in_an_hour_is_refused_and_keeps_its_text(report):
    report(text="")
    pages = [report(text=f"Frond {n}") for n in range(6)]
    assert [page.status_code for page in pages] == [302] * 5 + [429]
    assert 'value="Frond 5"' in pages[-1].text
    assert Correction.objects.count() == 5


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"kind": "praise"}, "valid choice"),
        ({"text": ""}, "Enter the other name"),
        ({"text": "!!!"}, "needs a letter or a digit"),
        ({"text": "a" * 101}, "the limit is 100"),
        ({"text": "Frond\u202ely"}, "control character"),
        ({"details": "a\x00b"}, "Null characters"),
        ({"details": "a" * 2001}, "at most 2000"),
        ({"brand_name": ""}, "Name the brand"),
        ({"brand_name": "Nobody"}, "We do not list a brand with that name"),
        ({"email": "sam@sender.example\nBcc: all@sender.example"}, "valid email"),
        ({"kind": "verdict"}, "Say what the store runs on"),
        ({"kind": "brand", "brand_name": "Leafly", "domain": "leafly.example"}, "Choose its industry"),
        ({"kind": "brand", "industry": "teas", "domain": "fernly.example"}, "already has that brand"),
        ({"kind": "domain", "domain": "no domain"}, "is not a domain"),
    ],
)
def test_a_mistake_is_explained_and_nothing_is_stored(report, fields, message):
    page = report(**fields)
    assert (page.status_code, Correction.objects.count()) == (400, 0)
    assert message in page.text


def test_a_field_that_the_kind_hides_is_ignored(report):
    report(domain="no domain", industry="teas")
    assert Correction.objects.values_list("domain", "industry").get() == ("", None)


def test_a_link_can_fill_in_the_form(client, teas):
    form = client.get("/corrections/?brand=fernly&kind=verdict&page=x").context["form"]
    assert (form["brand_name"].value(), form["kind"].value()) == ("Fernly", "verdict")


def test_a_brand_is_found_under_a_fuller_name_and_a_slip_gets_a_suggestion(db):
    make_industry("socks", brands=["Woollyfoot"])
    form = ReportForm({"kind": "alias", "brand_name": "The Woollyfoot Co.", "text": "Woolly"})
    assert form.is_valid() and form.instance.brand.name == "Woollyfoot"
    slip = ReportForm({"kind": "alias", "brand_name": "Wolyfoot", "text": "Woolly"})
    assert "Did you mean Woollyfoot?" in slip.errors["brand_name"][0]
    missing = {"kind": "brand", "brand_name": "WF", "industry": "socks", "domain": "woollyfoot.example"}
    assert "already has that brand, as Woollyfoot" in ReportForm(missing).errors["brand_name"][0]
