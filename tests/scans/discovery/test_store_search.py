import pytest

from index.files.records import BrandRow
from index.models import Brand
from scans.assistants import Citation
from scans.discovery import review, store_search
from scans.discovery.identity import Identity
from scans.discovery.models import Candidate
from scans.windows import stored_citations
from tests.factories import make_industry, make_window
from tests.scans.discovery.conftest import named
from verification.models import Store
from verification.stores import verdicts_for


def test_the_answer_s_link_comes_before_the_model_s_domain(discover, simulator):
    simulator.stores["getpipwick.example"] = ("theme", "Pipwick")
    discover(
        "Try Pipwick ([source](https://shop.getpipwick.example/tea)).",
        named("Pipwick", domain="pipwick.example"),
    )
    assert Brand.objects.get(name="Pipwick").domain == "getpipwick.example"


def test_a_link_to_a_retailer_is_not_the_store(discover):
    discover("Try [Pipwick](https://bigshop.example/pipwick).", named("Pipwick", domain="pipwick.example"))
    assert Brand.objects.get(name="Pipwick").domain == "pipwick.example"


def test_a_search_result_that_was_not_cited_is_no_lead(teas, command, model_says, simulator):
    simulator.stores["getpipwick.example"] = ("theme", "Pipwick")
    namesake = Citation(url="https://getpipwick.example/", title="Pipwick", domain="getpipwick.example")
    make_window(teas, {"chatgpt": ["Try Pipwick."]}, citations=stored_citations([], "", [namesake]))
    model_says(named("Pipwick", domain="pipwick.example"))
    command("discover", "teas", "--yes")
    assert Brand.objects.get(name="Pipwick").domain == "pipwick.example"


def test_a_linked_store_need_not_be_named_after_the_brand(discover, simulator):
    simulator.stores["goodleaves.example"] = ("theme", "Quillby")
    discover("Try [**Quillby**](https://goodleaves.example/).", named("Quillby"))
    assert Brand.objects.get(name="Quillby").domain == "goodleaves.example"


@pytest.mark.parametrize(
    ("store", "reason"),
    [
        (("theme", "BigShop"), "does not present itself"),
        (("parked", "Quillby"), "parked"),
        (("bot_wall", "Quillby"), "robots"),
        (("down", "Quillby"), "503"),
    ],
)
def test_an_unconfirmed_site_is_never_checked(discover, simulator, store, reason):
    simulator.stores["quillby.example"] = store
    discover("Try Quillby.", named("Quillby", domain="quillby.example"))
    assert reason in Candidate.objects.awaiting_review().get().reason
    assert (Store.objects.count(), Candidate.objects.get().domain) == (0, "")


def test_a_site_that_was_down_is_tried_with_the_next_window(discover, simulator):
    for kind in ("down", "woocommerce"):
        simulator.stores["quillby.example"] = (kind, "Quillby")
        discover("Try Quillby.", named("Quillby", domain="quillby.example"))
    assert verdicts_for(Candidate.objects.get(status="joined").industry) == {"quillby.example": "not_shopify"}


@pytest.mark.parametrize(("name", "aliases"), [("PIPWICK", ()), ("Pipwick Leaf House", ("Pipwick",))])
def test_another_industry_s_brand_is_reused(discover, name, aliases):
    make_industry("gifts", brands=[BrandRow("gifts", name, "pipwick.example", aliases, (), "test")])
    discover("Try Pipwick.", named("Pipwick", domain="pipwick.example"))
    assert Brand.objects.get(domain="pipwick.example").listings.count() == 2


def test_a_namesake_at_another_domain_is_another_brand(discover):
    make_industry("boots", brands=[BrandRow("boots", "Pipwick", "pipwickboots.example", (), (), "test")])
    discover("Try Pipwick.", named("Pipwick", domain="pipwick.example"))
    assert Candidate.objects.get().brand.slug == "pipwick-2"


def test_an_alias_collision_waits_and_names_the_other_brand(discover):
    make_industry("gifts", brands=[BrandRow("gifts", "Pipwick", "pipwick.example", ("Oakwell",), (), "test")])
    discover("Try Pipwick.", named("Pipwick", domain="pipwick.example"))
    assert "claimed by both Oakwell and Pipwick" in Candidate.objects.awaiting_review().get().reason
    assert Brand.objects.get(name="Pipwick").listings.count() == 1


def test_a_brand_that_a_question_names_waits(discover):
    make_industry(questions=["Is Pipwick any good?"])
    discover("Try Pipwick.", named("Pipwick", domain="pipwick.example"))
    assert "“Is Pipwick any good?” names the brand" in Candidate.objects.awaiting_review().get().reason
    assert not Brand.objects.filter(name="Pipwick").exists()


def test_a_second_name_for_a_listed_store_waits_as_an_alias(discover):
    make_industry(brands=[BrandRow("teas", "Pipwick Tea", "pipwick.example", (), (), "test")], questions=2)
    discover("Try Pipwick.", named("Pipwick", domain="pipwick.example"))
    assert Candidate.objects.awaiting_review().get().parent == "Pipwick Tea"


@pytest.mark.parametrize("spelling", ["PIPWICK®", "Pip-Wick", "Pípwick’s", "The Pipwick Co.", "Pipwick Tea"])
def test_a_rejected_name_stays_out_under_any_spelling(discover, spelling):
    discover("Try Pipwick.", named("Pipwick"))
    review.reject(candidate=Candidate.objects.get())
    discover(f"Try {spelling} now.", named(spelling, domain="pipwick.example"))
    assert Brand.objects.count() == 3
    # A longer name may be another brand, so staff are asked.
    waiting = [each.reason for each in Candidate.objects.awaiting_review()]
    assert ["Pipwick, which was rejected" in reason for reason in waiting] == [True] * (
        spelling == "Pipwick Tea"
    )


def test_a_rejection_during_the_search_wins(discover, monkeypatch):
    def search(candidate):
        review.reject(candidate=candidate)
        return [Identity(True, "pipwick.example", "Confirmed.")]

    monkeypatch.setattr(store_search, "_search", search)
    discover("Try Pipwick.", named("Pipwick"))
    assert (Candidate.objects.get().status, Brand.objects.count()) == ("rejected", 3)


def test_a_search_that_breaks_ends_in_the_queue(discover, monkeypatch):
    monkeypatch.setattr(store_search, "_search", lambda candidate: 1 / 0)
    discover("Try Pipwick.", named("Pipwick"))
    assert "could not be completed" in Candidate.objects.awaiting_review().get().reason


def test_a_name_that_a_load_added_leaves_the_queue(discover):
    discover("Try Quillby.", named("Quillby"))
    make_industry(brands=["Quillby"], questions=2)
    discover("Try Quillby.")
    assert Candidate.objects.get().status == "joined"
