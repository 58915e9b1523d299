import re

from django.contrib import admin
from django.urls import reverse

from index.models import Industry
from shortlist.staff import launch_steps
from tests.factories import make_industry, make_private, make_window
from tests.staff import editor_client


def menu_of(page):
    lists = re.findall(r'<ul aria-label="([^"]+)">(.*?)</ul>', page.text, re.DOTALL)
    return {title: re.findall(r'href="([^"]+)"', links) for title, links in lists}


def test_the_menu_has_the_publishers_lists_once_arranged_by_the_work(admin_client):
    page = admin_client.get("/admin/")
    menu = menu_of(page)
    assert list(menu)[:5] == ["Needs attention", "Catalog", "Clients", "Scans and money", "Audits and leads"]
    assert re.findall(r"<details><summary>(\w+)", page.text) == ["Research", "Accounts"]
    links = [url for urls in menu.values() for url in urls]
    for model in admin.site._registry:
        url = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
        assert links.count(url) == (model.__name__ not in ("Answer", "Call", "QuestionSet")), url


def test_a_bookmark_of_a_removed_list_leads_to_the_first_page(admin_client):
    for url in (
        "/admin/coding/codingrun/",
        "/admin/stability/classifier/3/change/",
        "/admin/axes/accesslog/",
    ):
        assert admin_client.get(url)["Location"] == "/admin/"


def test_the_menu_marks_one_page_and_opens_its_section(admin_client):
    assert "<details open><summary>Research" in admin_client.get("/admin/stability/study/").text
    page = admin_client.get("/admin/index/brand/doubtful/").text
    assert re.findall(r'aria-current="page">([^<]+)', page) == ["Doubtful matches"]


def test_only_those_who_may_spend_see_drafting_and_the_launch(admin_client):
    editor = editor_client()
    for url, words in (("/admin/index/industry/", "/admin/discovery/draft/add/"), ("/admin/", "you launch")):
        assert words in admin_client.get(url).text and words not in editor.get(url).text
    assert "Accounts" not in menu_of(editor.get("/admin/"))


def test_each_launch_step_is_ticked_off_by_doing_it(admin_client, settings):
    assert "Before you launch: 7 steps left" in admin_client.get("/admin/").text
    for number, step in enumerate(
        [
            lambda: setattr(settings, "VENDOR_KEYS", settings.VENDOR_KEYS | {"OPENAI_API_KEY": "made-up"}),
            make_industry,
            lambda: make_window(Industry.objects.get(), {"chatgpt": ["Fernly"]}),
            lambda: Industry.objects.update(scheduled=True),
            lambda: setattr(settings, "PUBLISHER", "Tea Leaves"),
            lambda: setattr(settings, "SITE_URL", "https://index.example"),
            lambda: setattr(settings, "SENDS_MAIL", True),
        ],
        1,
    ):
        step()
        assert [step.is_done for step in launch_steps.launch().steps] == [n < number for n in range(7)]
    assert "Before you launch" not in admin_client.get("/admin/").text


def test_an_agency_with_only_clients_can_finish_the_launch(db):
    make_window(make_private(), {"chatgpt": ["Fernly"]})
    assert launch_steps.launch().has_ranking
