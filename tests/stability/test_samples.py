import pytest
from django.contrib.auth.models import User

from index.models import Assistant
from index.windows.purging import purge
from stability import samples
from stability.models import Marking, Sample
from tests.factories import make_industry, make_window
from tests.forms import filled

pytestmark = pytest.mark.django_db
ADD = "/admin/stability/sample/add/"
# Synthetic answers, and what the test's marker ticks for each.
TICKED = {
    "Fernly and Oakwell.": ["fernly"],
    "Fernly and Mosgrove.": ["fernly", "mossgrove"],
    "Oakwell.": ["oakwell"],
}


@pytest.fixture
def page(admin_client, monkeypatch):
    monkeypatch.setattr(samples, "LEAST_SIZE", len(TICKED))
    make_window(make_industry(), {"chatgpt": list(TICKED)})
    return admin_client.post(ADD, {"size": 50}).url


def mark_next(client, page, credit="A tester"):
    marking = samples.unmarked().first()
    return client.post(page, {"marking": marking.pk, "brands": TICKED[marking.answer.text], "credit": credit})


def test_the_screen_shows_the_answer_and_the_whole_roster_but_not_the_matchers_result(page, admin_client):
    html = admin_client.get(page, follow=True).text
    assert samples.unmarked().first().answer.text in html
    assert html.count('name="brands"') == 3
    assert [sign for sign in ("<mark", "checked", "match-", "/index/answer/1") if sign in html] == []


def test_the_methodology_shows_nothing_until_the_last_answer_is_marked(page, admin_client, client):
    for credit in ("A tester", "A tester", "<i>Another</i>"):
        assert "Precision" not in client.get("/methodology/").text
        assert "Precision" not in admin_client.get(page, follow=True).text
        mark_next(admin_client, page, credit)
    html = client.get("/methodology/").text
    assert "A tester (2), &lt;i&gt;Another&lt;/i&gt; (1)" in html
    assert "Of 4 mentions that the rules found, 3 were marked" in html
    assert "Of 4 mentions that were marked, the rules found 3" in html
    assert html.count("0.750") == 2
    assert "does not meet" in admin_client.get(page).text


def test_a_marking_needs_a_name(page, admin_client):
    assert mark_next(admin_client, page, credit="").status_code == 200
    assert samples.unmarked().count() == 3
    assert "not in this sample" in admin_client.post(page, {"marking": "x"}, follow=True).text


def test_a_marker_corrects_a_mark_until_the_result_is_shown(page, admin_client):
    first = samples.unmarked().first()
    mark_next(admin_client, page)
    assert f'href="?answer={first.pk}"' in admin_client.get(page, follow=True).text
    reopened = admin_client.get(f"{page}?answer={first.pk}").context["form"]
    assert reopened["brands"].value() == TICKED[first.answer.text]
    correction = {"marking": first.pk, "brands": ["mossgrove"], "credit": "A tester"}
    admin_client.post(page, correction)
    mark_next(admin_client, page)
    assert "then no mark can be corrected" in admin_client.get(page, follow=True).text
    mark_next(admin_client, page)
    assert "earlier marks were kept" not in admin_client.post(page, correction, follow=True).text
    late = admin_client.post(page, correction | {"brands": []}, follow=True)
    assert "would no longer be blind" in late.text
    assert Marking.objects.get(pk=first.pk).brands == ["mossgrove"]


def test_nobody_replaces_another_persons_mark(page, admin_client, client):
    first = samples.unmarked().first()
    mark_next(admin_client, page)
    client.force_login(User.objects.create_superuser("other"))
    again = client.post(page, {"marking": first.pk, "credit": "Somebody"}, follow=True)
    assert "already marked by A tester" in again.text
    assert Marking.objects.get(pk=first.pk).brands == TICKED[first.answer.text]


def test_a_small_sample_cannot_be_drawn(admin_client):
    make_window(make_industry(), {"chatgpt": list(TICKED)})
    assert "greater than or equal to 30" in admin_client.post(ADD, {"size": 1}).text
    assert "at least 30 published answers, and there are 3" in admin_client.post(ADD, {"size": 50}).text
    assert not Sample.objects.exists()


def test_staff_without_the_permission_cannot_mark_or_draw(page, client):
    client.force_login(User.objects.create_user("clerk", is_staff=True))
    assert (mark_next(client, page).status_code, client.post(ADD, {"size": 1}).status_code) == (403, 403)


def test_no_answer_is_in_two_samples(page, admin_client):
    assert "there are 0 to draw from" in admin_client.post(ADD, {"size": 50}).text
    assert Sample.objects.count() == 1
    assert "0 of 3" in admin_client.get("/admin/stability/sample/").text


def test_a_sample_that_a_purge_left_too_small_is_not_shown(page, admin_client):
    mark_next(admin_client, page)
    purge(assistant=Assistant.objects.get(slug="chatgpt"))
    assert samples.accuracy(Sample.objects.get()).answers == 1
    assert samples.latest_accuracy() is None
    assert "the public does not see this result" in admin_client.get(page).text


def test_a_sample_of_an_older_matcher_is_not_shown(page, admin_client):
    for _ in TICKED:
        mark_next(admin_client, page)
    Sample.objects.update(matcher_version=0)
    assert samples.latest_accuracy() is None


def test_a_second_click_draws_no_second_sample(admin_client):
    make_window(make_industry(questions=60), {"chatgpt": ["Fernly."] * 60})
    form = filled(admin_client.get(ADD), "draw") | {"size": 30}
    assert admin_client.post(ADD, form).url == admin_client.post(ADD, form).url
    assert Sample.objects.count() == 1
    admin_client.post(ADD, filled(admin_client.get(ADD), "draw"))
    assert Sample.objects.count() == 2
