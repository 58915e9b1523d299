"""The guards on verdicts, through the real check of synthetic sites."""

from datetime import timedelta

import pytest

from index.catalog.corrections.models import Change
from index.models import Brand, Window
from scans.models import Alert
from tests.factories import make_industry, make_window
from tests.inline import run_work_inline
from tests.verification.sites import redirect
from tests.verification.synthetic import POWERED, THEME, WORDPRESS, page, products, says
from verification import stores, verdicts
from verification.markup import read_markup
from verification.models import Store
from verification.naming import names_brand

DAY = timedelta(days=1, minutes=1)
NAMES = ["Fernly", "Oakwell", "Mossgrove"]
QUEUE = "/admin/verification/store/?waiting=yes"
NEW_OWNER = page(THEME + "Cheap watches", headers=POWERED, title="Tickwatch")
MAINTENANCE = page("We will be back soon.", title="Fernly")
APP = '<script src="https://apps.example/reviews.js?v=2&amp;shop=fern-1.myshopify.com"></script>'


@pytest.fixture
def week(db, sites, settings, command, monkeypatch, time_machine):
    """Three Shopify stores. Calling it lets time pass, checks what is due, and returns the ranked names."""
    run_work_inline(monkeypatch)
    settings.SESSION_COOKIE_AGE = 10**9  # staff stay signed in while the weeks pass
    settings.FETCH_ORIGIN = f"http://127.0.0.1:{sites.server_port}"
    sites.pages = {f"{name.lower()}.example/": page(THEME, title=name) for name in NAMES}
    industry = make_industry()

    def after(days):
        time_machine.shift(days * DAY)
        assert command("stores", *["--all"] * (not days)).code == 0
        found = stores.verdicts_for(industry)
        return {brand.name for brand in Brand.objects.all() if found.get(brand.domain) == "shopify"}

    time_machine.move_to("2027-03-02")
    assert after(0) == set(NAMES)
    after.industry = industry
    return after


def act(admin_client, action, domain="fernly.example"):
    chosen = Store.objects.get(domain=domain).pk
    return admin_client.post(QUEUE, {"action": action, "_selected_action": [chosen]}, follow=True)


@pytest.mark.parametrize(
    "block",
    [
        lambda host: page(f"Access to {host} is blocked by your administrator.", title="Web filter"),
        lambda host: page(f"{host.partition('.')[0].title()} is in the category Shopping.", title="Blocked"),
        lambda host: redirect("https://portal.test/login"),
    ],
)
def test_a_block_page_on_every_store_changes_nothing_and_alerts_staff(week, sites, block):
    usual, sites.pages = sites.pages, {"portal.test/login": page("Sign in", title="Guest network")}
    sites.otherwise = lambda host, path: block(host)
    assert week(7) == week(1) == week(1) == week(7) == set(NAMES)
    assert Alert.objects.filter(subject__contains="changed at once").count() == 1
    assert verdicts.waiting_for_staff().count() == 3
    sites.pages = usual
    assert week(1) == set(NAMES) and not verdicts.waiting_for_staff()


def test_many_gains_are_held_too_until_staff_apply_them(week, sites, admin_client):
    usual, sites.pages = (
        sites.pages,
        {f"{name.lower()}.example/": page(WORDPRESS, title=name) for name in NAMES},
    )
    week(7)
    for name in NAMES:
        act(admin_client, "apply_change", f"{name.lower()}.example")
    assert week(7) == set()
    sites.pages = usual
    assert week(7) == week(1) == set()
    act(admin_client, "apply_change")
    assert "Fernly" in week(0)


@pytest.mark.parametrize(
    "odd", [MAINTENANCE, page("Back soon", title="Down"), redirect("https://x.com/fernly")]
)
def test_one_odd_day_unranks_nobody_and_a_second_does(week, sites, odd):
    usual, sites.pages["fernly.example/"] = sites.pages["fernly.example/"], odd
    assert week(40) == week(0) == set(NAMES)
    sites.pages["fernly.example/"] = usual
    assert week(1) == set(NAMES) and not verdicts.waiting_for_staff()
    sites.pages["fernly.example/"] = odd
    assert week(7) == set(NAMES)
    assert week(1) == {"Oakwell", "Mossgrove"}


@pytest.mark.parametrize("taken", [NEW_OWNER, redirect("https://bigbrands.example/")])
def test_someone_elses_shop_loses_its_links_and_its_rank_and_waits_for_staff(
    week, sites, client, admin_client, taken
):
    make_window(week.industry, {"chatgpt": ["Try [Fernly](https://www.fernly.example/tea) or Oakwell."]})
    window = Window.objects.get()
    answer = window.answers.get()
    question = f"{window.get_absolute_url()}questions/{answer.question_id}/"
    paths = ["/brands/fernly/", question, f"{window.get_absolute_url()}answers/{answer.question_id}/chatgpt/"]

    def linked():
        return [
            "fernly.example/" in client.get(path).text.replace(">https://www.fernly", "") for path in paths
        ]

    assert all(linked())
    sites.pages |= {"fernly.example/": taken, "bigbrands.example/": NEW_OWNER}
    week(7)
    assert not any(linked()) and "https://oakwell.example/" in client.get(question).text
    assert "Fernly" not in week(1)
    assert "<strong>1</strong> Stores to review" in admin_client.get("/admin/").text
    assert "needs a review" in admin_client.get(QUEUE).text

    # Shopify's feed says nothing about whose shop it is.
    sites.pages |= {"fernly.example/": page(status=403), "fernly.example/products.json": products()}
    assert "Fernly" not in week(1) and not any(linked())

    sites.pages["fernly.example/"] = taken
    assert "Accepted as the brand’s own site" in act(admin_client, "accept_site").text
    assert "Fernly" in week(1) & week(7) and all(linked())
    sites.pages["fernly.example/"] = page(THEME, title="A third owner")
    week(7)
    assert not any(linked())


@pytest.mark.parametrize(
    ("new", "title", "domain"),
    [
        ("getfernly.example", "Fernly | Tea", "getfernly.example"),
        ("leaves.example", "Fernly", "leaves.example"),
        ("fernly-2.myshopify.com", "Fernly", "fernly.example"),
        ("shop.fernly.example", "Fernly", "fernly.example"),
        ("teamart.example", "Teamart: Fernly and more", "fernly.example"),
    ],
)
def test_only_a_move_to_the_brands_own_site_changes_its_domain(week, sites, new, title, domain):
    make_window(week.industry, {"chatgpt": ["Fernly"]})
    sites.pages |= {"fernly.example/": redirect(f"https://{new}/"), f"{new}/": page(THEME, title=title)}
    assert week(7) == set(NAMES)
    assert Brand.objects.get(name="Fernly").domain == domain
    assert (new in str(list(Change.objects.values()))) == (domain == new)


@pytest.mark.parametrize(
    ("name", "shown", "is_named"),
    [
        ("Fernly Tea Co.", "<title>FERNLY™</title>", True),
        ("Fern & Frond", "<p>© 2027 Fern + Frond</p>", True),
        ("The Fern's Café", "<p>ferns cafe</p>", True),
        ("F.E.R.N.ly", "<p>Fernly’s teas</p>", True),
        ("Førn", "<title>Forn</title>", True),
        ("Fernly", "<title>FernlyTea</title>", True),
        ("Fern", "<p>Welcome to Fern</p>", True),
        ("Fernlytea.example", "<title>Fernlytea.example</title>", True),
        ("Fern", "<p>A fern pattern watch strap</p>", False),
        (
            "Fernly Tea",
            "<title>FernlyTea.example</title><p>https://www.fernlytea.example/ is blocked</p>",
            False,
        ),
        ("Big Fernly", "<p>Big savings</p>", False),
        ("Fernly", "<script>Fernly</script><p>Fernlyn</p>", False),
    ],
)
def test_a_name_counts_in_any_usual_form_but_not_as_the_domain(name, shown, is_named):
    assert names_brand(read_markup(shown), [name], "fernlytea.example") == is_named


@pytest.mark.parametrize(
    ("home", "shop", "verdict"),
    [
        (APP, page(THEME), "shopify"),
        (APP, redirect("https://fernly.example/"), "shopify"),
        (APP, page(status=503), "unreachable"),
        (APP, NEW_OWNER, "not_shopify"),
        (APP, page(status=402, headers=POWERED), "not_shopify"),
        (APP + WORDPRESS, page(THEME), "not_shopify"),
    ],
)
def test_an_apps_script_names_a_shop_to_check(sites, check, home, shop, verdict):
    sites.pages["fern-1.myshopify.com/"] = shop
    assert says(check(page(home)), verdict, "myshopify.com")
