import json

import pytest

from index.catalog import edits
from index.method.matching import Alias, BrandRules
from index.models import Brand
from scans.discovery import review
from scans.discovery.models import Candidate
from scans.discovery.name_extraction import read_structure
from scans.discovery.near_misses import find_near_misses
from tests.catalog import edit_catalog
from tests.data import shared
from tests.factories import make_industry, make_window
from tests.forms import filled
from tests.scans.discovery.conftest import named
from tests.shared_rows import built_once
from tests.staff import confirm

NAMES = ("Heron", "DRIFT", "Ember Cosmetics", "Pipwick Tea", "Blue Kettle", "Moss Labs", "Moss Goods")
KNOWN = [BrandRules(name.lower().replace(" ", "-"), (Alias(name),)) for name in NAMES]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("- **HERON Morning Tin**: mild", [("HERON", "Heron", False)]),
        ("Many people prefer Drift for travel.", [("Drift", "DRIFT", False)]),
        ("For dry skin, try the balm from Ember.", [("Ember", "Ember Cosmetics", True)]),
        ("Pipwick: mild and cheap.", [("Pipwick", "Pipwick Tea", False)]),
        ("Pipwick Tea is mild, and Pipwick is cheap.", [("Pipwick", "Pipwick Tea", False)]),
        ("Ask the Pipwick Team.", [("Pipwick", "Pipwick Tea", False)]),
        ("The best one comes from Blue, by far.", [("Blue", "Blue Kettle", True)]),
        ("Heron, DRIFT and Ember Cosmetics all count already.", []),
        ("A heron may drift past an ember.", []),
        ("Drift happens. Ember colors are warm.", []),
        ("## WATCH THE HERON FLY", []),
        ("We also like the Blue Harbor sampler.", []),
        ("Try the one from Moss.", []),
    ],
)
def test_a_near_miss_is_a_spelling_that_is_used_as_a_name(text, found):
    assert [(miss.text, miss.brand, miss.strict) for miss in find_near_misses([text], KNOWN)] == found


@built_once
def window():
    industry = make_industry(brands=("Heron", "Ember Cosmetics"))
    texts = ["Try HERON, or the balm from Ember.", "Ember colors are warm.", "We like HERON."]
    window = make_window(industry, {"chatgpt": texts})
    read_structure(window=window)
    return window


def waiting():
    return list(Candidate.objects.awaiting_review().values_list("name", "parent", "strict", "named"))


def test_near_misses_wait_for_staff_until_they_are_rejected_or_count(window):
    read_structure(window=window)
    assert waiting() == [("HERON", "Heron", False, 2), ("Ember", "Ember Cosmetics", True, 1)]
    review.reject(candidate=Candidate.objects.get(name="Ember"))
    edit_catalog(edits.AddAlias(brand=Brand.objects.get(name="Heron"), text="HERON"))
    read_structure(window=window)
    assert waiting() == []


def test_staff_accept_a_short_form_as_a_strict_alias(window, admin_client):
    url = f"/admin/discovery/candidate/{Candidate.objects.get(name='Ember').pk}/change/"
    page = admin_client.get(url)
    assert "the balm from <mark>Ember</mark>" in page.text
    confirm(admin_client, admin_client.post(url, filled(page, "alias")))
    assert Alias("Ember", strict=True) in Brand.objects.get(name="Ember Cosmetics").rules().aliases


def test_a_near_miss_cannot_become_a_brand_in_bulk(window, admin_client):
    data = {"action": "accept", "_selected_action": Candidate.objects.get(name="Ember").pk}
    assert "Open Ember to decide" in admin_client.post("/admin/discovery/candidate/", data, follow=True).text


def test_a_short_form_that_a_model_calls_a_brand_still_waits_for_staff(discover):
    make_industry(brands=("Pipwick Tea",), questions=2)
    discover("The one from Pipwick is mild.", named("Pipwick", domain="pipwick.example"))
    assert waiting() == [("Pipwick", "Pipwick Tea", False, 1)]


@pytest.mark.django_db
def test_the_outside_boots_file_gives_whole_names(command):
    folder = shared("imports")
    command("load", folder / "discover-industry.toml")
    command("ingest", folder / "discover-answers.jsonl")
    names = {
        load["name"] for load in json.loads(command("discover", "boots", "--no-model", "--format=json").out)
    }
    assert names - {"Dryvex"} == {"Harlan Ray Outfitters", "Tolliver Edmunds", "Quillon's Recipe", "Norvik"}
