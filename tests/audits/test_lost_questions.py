import pytest

from audits import lifecycle, products
from audits.exports import audit_data
from audits.lost_questions import PageFinder
from audits.models import Product
from audits.sitecheck.reports import StorePage
from audits.subjects import Entrant, Subject
from index.catalog.loading import load
from index.files.catalog import read_catalog
from index.models import Assistant
from simulator import world
from tests.audits.building import RIVAL, add_run, made_audit, site, work_through
from tests.factories import make_industry

PAGES = [
    StorePage("product", "pillow", "Side Sleeper Pillow"),
    StorePage("collection", "side", "Mattresses for side sleepers"),
    StorePage("product", "frost", "Fernly Frost Mattress", "cooling", "the best mattress for your home"),
    StorePage("product", "plain", "The Original", "", "firm support that eases lower back pain"),
    StorePage("product", "latex", "Latex Mattress"),
    StorePage("collection", "home", "Work From Home"),
    StorePage("collection", "safe", "Fiberglass-Free"),
]


@pytest.mark.parametrize(
    ("request_text", "url", "shared"),
    [
        ("I am a side sleeper. Which mattress should I get?", "side", ["side", "sleeper"]),
        ("A cooling mattress, please.", "frost", ["cooling"]),
        ("I have lower back pain.", "plain", ["lower", "back", "pain"]),
        ("I am going back to school.", None, None),
        ("What is the best mattress for my home?", None, None),
        ("A mattress with no latex.", None, None),
        ("I work from home, and want no fiberglass.", "safe", ["no fiberglass"]),
    ],
)
def test_a_request_is_matched_to_the_nearest_page_or_to_none(request_text, url, shared):
    found = PageFinder(PAGES, Subject(Entrant("Fernly", ()), "store", "mattresses")).nearest(request_text)
    assert (found and found["url"], found and found["shared_words"]) == (url, shared)


def fernly():
    return Product.objects.create(
        slug="fernly", name="Fernly", kind="store", category="ferns", domain="f.example"
    )


def test_a_store_audit_without_store_checks_opens_and_hides_the_software_ones(db, client):
    audit = made_audit(fernly(), sites=[site("Fernly", sitemap="pass", github="skipped")])
    add_run(audit, 0, RIVAL)
    page = client.get(audit.path).text
    assert "pages were not read" in page and "No page found" not in page and "GitHub" not in page
    assert [check["id"] for check in audit_data(audit)["sites"][0]["checks"]] == ["sitemap", "github"]


def test_a_stores_titles_stay_text(db, client):
    audit = made_audit(fernly())
    matched, _ = add_run(audit, 0, RIVAL), add_run(audit, 1, RIVAL)
    nearest = {
        "kind": "product",
        "title": "<script>x",
        "url": 'https://f.example/"><i>',
        "shared_words": ["x"],
    }
    searched = {"products": 1000, "collections": 1, "is_whole": False, "skipped": None}
    audit.closing.sites = [site("Fernly") | {"nearest": {matched.request_id: nearest}, "searched": searched}]
    audit.closing.save()
    page = client.get(audit.path).text
    assert "&lt;script&gt;x" in page and "<script>x" not in page and '"><i>' not in page
    assert page.count("No page found") == 1 and "may not be the whole store" in page


def test_cited_sites_leave_out_wins_search_results_and_withheld_sources(db):
    audit = made_audit(fernly())

    def cite(request, picked, domain, agent="chatgpt", **more):
        source = {"url": f"https://{domain}/best", "title": "Best", "domain": domain, **more}
        add_run(
            audit,
            request,
            picked,
            agent=agent,
            transcript=[{"role": "assistant", "text": "", "sources": [source] * 2}],
        )

    cite(0, RIVAL, "reviews.example")
    cite(1, RIVAL, "blog.reviews.example")
    cite(2, RIVAL, "f.example")
    cite(6, RIVAL, "amazon.com")
    cite(3, "Fernly", "won.example")
    cite(4, RIVAL, "seen.example", retrieved=True)
    cite(5, RIVAL, "secret.example", agent="claude")
    Assistant.objects.filter(slug="claude").update(public=False)
    data = audit_data(audit)
    found = [(each["site"], each["owner"], each["runs"]) for each in data["cited"]]
    assert found == [
        ("reviews.example", None, [1, 2]),
        ("amazon.com", None, [4]),
        ("f.example", "Fernly", [3]),
    ]
    assert data["fixes"][0]["fix"].startswith("Read https://reviews.example/best. ")


@pytest.mark.parametrize(
    ("url", "title"),
    [
        ("https://oakwell.example/pages/reviews", "Reviews"),  # a brand in the index
        ("https://drinkquillon.example/best-tea", "The best tea"),  # named after the winner
        ("https://unknown.example/", "The best tea online"),
        ("https://unknown.example/best-sellers", "Tea"),
    ],
)
def test_a_store_outside_the_index_is_not_sent_to_a_rivals_shop(db, url, title):
    make_industry()
    audit = made_audit(Product.objects.create(slug="new", name="Newleaf", kind="store", category="tea"))
    source = {"url": url, "title": title, "domain": url.split("/")[2]}
    add_run(audit, 1, "Quillon", transcript=[{"role": "assistant", "text": "Quillon", "sources": [source]}])
    data = audit_data(audit)
    assert (len(data["cited"]), data["fixes"]) == (1, [])


def test_the_site_of_a_winner_that_nobody_listed_is_not_taken_for_a_reviewer(db):
    audit = made_audit(fernly())
    source = {"url": "https://quill-wort-shop.example/blog/best", "domain": "quill-wort-shop.example"}
    other = {"url": "https://quillwort.example/blog/best", "domain": "quillwort.example"}
    add_run(audit, 0, "Quillwort", transcript=[{"role": "assistant", "text": "", "sources": [source, other]}])
    data = audit_data(audit)
    assert [(each["kind"], each["owner"]) for each in data["cited"]] == [("brand", "Quillwort")] * 2
    assert "cited" not in [fix["id"] for fix in data["fixes"]]


def test_an_audit_of_a_simulated_store_checks_it_and_its_rivals_and_matches_its_pages(only_keys, settings):
    only_keys("perplexity", sites=True)
    load(catalog=read_catalog(world.catalog_files()[:1]))
    data = audit_data(work_through(lifecycle.start_audit(product=products.find_product("kettlewick"))))
    assert [len(site["checks"]) for site in data["sites"][:2]] == [26, 26]
    assert data["sites"][0]["counted"] == 15
    assert data["pages_searched"]["products"] > 0
    pages = [question["page"]["url"] for question in data["lost_questions"] if question["page"]]
    assert pages and all(url.startswith(f"https://{data['domain']}/products/") for url in pages)
