from index.catalog.loading import load
from index.files.catalog import read_catalog
from index.models import Assistant, Window
from scans.discovery.models import Candidate
from shortlist.demo import history
from shortlist.demo.client import ensure_client
from simulator import world


def test_the_demo_discovers_brands(simulator, settings, client):
    """Two weeks of two industries, through the demo's own weekly routine."""

    settings.FOLLOW_UPS = ["discovery"]
    files = [path for path in world.catalog_files() if path.stem in ("mattresses", "skincare")]
    industries = load(catalog=read_catalog(files)).industries
    Assistant.objects.exclude(slug="chatgpt").update(enabled=False)
    for week in range(2):
        history.make_week(simulator, industries, week)

    first, second = Window.objects.filter(industry__slug="mattresses").order_by("id")
    assert first.answers.filter(text__contains="Downderry Beds").exists()
    assert not first.roster.filter(name="Downderry Beds").exists()
    assert second.results.get(entry__name="Downderry Beds").rank
    elsewhere = client.get("/industries/skincare/latest.json", follow=True).json()["not_on_shopify"]
    assert "Aubrenne Skin" in [row["brand"] for row in elsewhere]
    assert (
        "Aubrenne Skin" in client.get("/industries/skincare/").text.partition("Named, but not on Shopify")[2]
    )
    assert Candidate.objects.awaiting_review().exists()


def test_the_demos_client_has_a_report_with_its_action(simulator, client, time_machine):
    time_machine.move_to("2026-12-28T09:00Z")
    industry = ensure_client()
    assert ensure_client() == industry and not industry.scheduled
    page = client.get(f"/private/{industry.secret}/brands/petalwick/report/2026-12/").text
    assert "simulated AI answers" in page and "Published a guide to acne care" in page
    assert client.get("/brands/petalwick/report/2026-12/").status_code == 404
