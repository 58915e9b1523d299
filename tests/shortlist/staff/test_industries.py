import pytest
from django.contrib import admin
from django.urls import reverse

from index.models import Brand, Industry, Window
from tests.factories import make_industry, make_window
from tests.forms import filled

pytestmark = pytest.mark.django_db


def test_every_page_opens_with_real_rows(admin_client, simulator, command):
    make_industry(open=True)
    simulator.fail("bad_key", provider="gemini")
    command("stores", "fernly.example")
    command("scan", "teas", "--yes")
    command("scan", "teas", "--publish")
    request = admin_client.get("/admin/").wsgi_request
    for model, model_admin in admin.site._registry.items():
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        assert admin_client.get(reverse(f"{name}_changelist")).status_code == 200
        if row := model_admin.get_queryset(request).first():
            assert admin_client.get(reverse(f"{name}_change", args=[row.pk])).status_code == 200


def test_a_published_window_can_be_neither_edited_nor_deleted(admin_client):
    window = make_window(make_industry(), {"chatgpt": ["Fernly"]})
    for model, pk in [("window", window.pk), ("answer", window.answers.get().pk)]:
        for page in ("change", "delete"):
            assert admin_client.post(f"/admin/index/{model}/{pk}/{page}/", {"post": "yes"}).status_code == 403
    for model, pk, words in [
        ("brand", Brand.objects.first().pk, "cannot be deleted"),
        ("industry", window.industry_id, "Cannot delete"),
    ]:
        assert words in admin_client.post(f"/admin/index/{model}/{pk}/delete/", {"post": "yes"}).text
    for action in ("retry", "publish", "abandon"):
        data = {"action": action, "_selected_action": window.pk, "confirmed": "1"}
        assert "already published" in admin_client.post("/admin/index/window/", data, follow=True).text


def test_an_industry_that_was_never_scanned_can_be_deleted(admin_client):
    admin_client.post(f"/admin/index/industry/{make_industry().pk}/delete/", {"post": "yes"})
    assert not Industry.objects.exists()


def test_questions_are_deleted_only_with_their_industry(admin_client):
    industry = make_industry()
    questions = f"/admin/index/questionset/{industry.current_questions().pk}/delete/"
    assert admin_client.post(questions, {"post": "yes"}).status_code == 403
    selected = {"action": "delete_selected", "_selected_action": industry.pk, "post": "yes"}
    admin_client.post("/admin/index/industry/", selected)
    assert not Industry.objects.exists()


def test_staff_add_an_alias_but_not_another_brands(admin_client):
    make_industry()
    brand = Brand.objects.get(slug="fernly")
    address = f"/admin/index/brand/{brand.pk}/change/"
    form = filled(admin_client.get(address), "brand_form") | {"domain": "https://www.Frond.example/shop"}
    refused = admin_client.post(address, form | {"alias_lines": "oakwell"})
    assert "claimed by both Fernly and Oakwell" in refused.text
    assert Brand.objects.get(pk=brand.pk).domain == "fernly.example"
    admin_client.post(address, form | {"alias_lines": "Frondly"})
    assert (brand.aliases.get().text, Brand.objects.get(pk=brand.pk).domain) == ("Frondly", "frond.example")


def test_editing_questions_makes_a_version_unless_one_names_a_brand(admin_client):
    industry = make_industry()
    address = f"/admin/index/industry/{industry.pk}/change/"
    form = filled(admin_client.get(address), "industry_form")
    admin_client.post(address, form)
    assert (
        "names the brand Fernly"
        in admin_client.post(address, form | {"question_lines": "Is Fernly good?"}).text
    )
    assert industry.current_questions().version == 1
    admin_client.post(address, form | {"question_lines": form["question_lines"] + "\r\nBest at night?"})
    assert (industry.current_questions().version, industry.questions.count()) == (2, 4)


def test_staff_change_the_capitals_order_wording_and_form_of_questions(admin_client):
    industry = make_industry(questions=["Best for christmas?", "Hot | iced?"])
    address = f"/admin/index/industry/{industry.pk}/change/"

    def save(edit):
        form = filled(admin_client.get(address), "industry_form")
        page = admin_client.post(address, form | {"question_lines": edit(form["question_lines"])})
        return page, [(question.text, question.form) for question in industry.current_questions().questions()]

    _, saved = save(lambda text: text.replace("christmas?", "christmas? | Need"))
    assert saved == [("Best for christmas?", "need"), ("Hot | iced?", "")]
    assert save(lambda text: text.replace("christmas", "Christmas"))[1][0] == ("Best for Christmas?", "need")
    assert save(lambda text: "\n".join(text.splitlines()[::-1]))[1][1] == ("Best for Christmas?", "need")
    assert save(lambda text: text.replace("Christmas", "Easter"))[1][1] == ("Best for Easter?", "need")
    assert "“nede” is not a form" in save(lambda text: text.replace("need", "nede"))[0].text


@pytest.mark.parametrize(
    ("action", "status"), [("retry", "running"), ("publish", "published"), ("abandon", "abandoned")]
)
def test_a_held_window_is_settled_after_a_confirmation(admin_client, simulator, command, action, status):
    make_industry(open=True)
    simulator.fail("500", provider="gemini")
    command("scan", "teas", "--yes")
    page = admin_client.post(
        "/admin/index/window/", {"action": action, "_selected_action": Window.objects.get().pk}
    )
    assert Window.objects.get().status == "held"
    admin_client.post("/admin/index/window/", filled(page, "confirmation") | {"confirmed": "1"})
    assert Window.objects.get().status == status


def test_a_repeated_question_is_not_dropped_without_a_word(admin_client):
    industry = make_industry(questions=["Best tea?"])
    url = f"/admin/index/industry/{industry.pk}/change/"
    form = filled(admin_client.get(url), "industry_form")
    page = admin_client.post(url, form | {"question_lines": "Best tea?\nBEST TEA?\nBest chai?"}, follow=True)
    assert "“BEST TEA?” repeats an earlier question, so it was left out." in page.text
    assert [question.text for question in industry.current_questions().questions()] == [
        "Best tea?",
        "Best chai?",
    ]
