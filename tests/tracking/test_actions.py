"""Actions: noted in the admin, marked on charts, and judged in the report."""

import pytest

from index.models import audience
from index.windows.withdrawing import withdraw
from tests.factories import make_industry, make_private
from tests.forms import filled
from tests.shortlist.site.pages import HOSTILE, Html
from tests.staff import editor_client
from tests.tracking.building import at, naming, read, scan, scan_month, url_of
from tracking.models import Action

pytestmark = pytest.mark.django_db
ADD = "/admin/tracking/action/add/"


@pytest.fixture(autouse=True)
def autumn(time_machine):
    time_machine.move_to(at(10, 15))


@pytest.fixture
def teas():
    return make_private(questions=12)


def note(industry, month, day, questions=slice(0), text="Rewrote the guide"):
    action = industry.actions.create(date=at(month, day).date(), text=text)
    action.questions.set(industry.questions.order_by("pk")[questions])
    return action


def judged(client, industry, month):
    return [(one.verdict, one.evidence) for one in client.get(url_of(industry, month)).context["judgments"]]


def test_a_gain_on_its_own_questions_stands_out(client, teas):
    scan_month(teas, 3, naming(0, of=12))
    note(teas, 4, 1, slice(6))
    scan_month(teas, 4, naming(6, of=12))
    assert judged(client, teas, 4) == [
        (
            "Rose on its questions",
            "On its 6 questions, the share was 0.0% in the 2 rankings before and 100.0% in the 2 after."
            " On 6 other questions, it was 0.0% and then 0.0%. The gain is more than chance explains, and it"
            " stands out from the other questions.",
        )
    ]
    assert "evidence, not proof" in read(client, teas, 4).text
    assert judged(client, teas, 3) == []


@pytest.mark.parametrize(
    ("questions", "before", "after", "verdict"),
    [
        (6, 0, [12, 12], "No clear effect"),  # the other questions rose as much
        (6, 2, [3, 2], "No clear change yet"),
        (6, 6, [0, 0], "Fell on its questions"),
        (0, 0, [12, 12], "Rose afterward"),
        (0, 0, [12, 12, 0, 0], "No lasting change"),
        (4, 0, [4, 4], "Too few questions to tell"),
        (6, 0, [6], "Too early to tell"),
    ],
)
def test_verdicts(client, teas, questions, before, after, verdict):
    scan_month(teas, 3, naming(before, of=12), weeks=4)
    note(teas, 4, 1, slice(questions))
    for week, count in enumerate(after):
        scan(teas, 4, 6 + 7 * week, naming(count, of=12))
    assert judged(client, teas, 4)[0][0] == verdict


def test_a_ranking_that_was_withdrawn_or_made_that_day_is_on_neither_side(client, teas):
    note(teas, 3, 1, text="Before any ranking")
    scan(teas, 3, 2, naming(0, of=12))
    note(teas, 3, 9)
    scan(teas, 3, 9, naming(12, of=12))
    withdraw(window=scan(teas, 3, 16, naming(12, of=12)), reason="A vendor's fault.")
    scan(teas, 3, 23, naming(12, of=12))
    assert judged(client, teas, 3) == [
        ("Cannot be judged", "There is no ranking from the 13 weeks before it to compare with."),
        ("Too early to tell", "This report has 1 ranking after it, and we need 2."),
    ]


def test_actions_close_together_share_the_credit_and_spoil_no_comparison(client, teas):
    scan_month(teas, 3, naming(0, of=12))
    note(teas, 4, 1, slice(5))
    note(teas, 4, 2, slice(4, 7))
    scan_month(teas, 4, naming(7, of=12), model="model-2")
    evidence = judged(client, teas, 4)[0][1]
    assert "On 5 other questions, it was 0.0% and then 0.0%." in evidence
    assert evidence.endswith("We cannot separate it from action 2. An assistant also changed in that time.")


def test_an_action_gets_no_credit_for_an_earlier_or_later_one(client, teas):
    scan_month(teas, 3, naming(0, of=12), weeks=4)
    for month in (4, 5, 6):
        note(teas, month - 1, 30)
        scan_month(teas, month, naming(0 if month == 4 else 12, of=12), weeks=4)
    verdicts = [verdict for verdict, _ in judged(client, teas, 6)]
    assert verdicts == ["No clear change", "Rose afterward", "No clear change yet"]


def test_its_questions_outlast_a_new_version_of_the_list(client, teas):
    scan_month(teas, 3, naming(0, of=12))
    action = note(teas, 4, 1, slice(6))
    texts = [f"which TEA suits need {n}?" for n in range(2, 13)]
    make_private(questions=[*texts, "Which tea is new?"])
    scan_month(teas, 4, naming(5, of=12))
    verdict, evidence = judged(client, teas, 4)[0]
    assert verdict == "Rose on its questions" and evidence.startswith("On its 5 questions")
    editor, url = editor_client(), f"/admin/tracking/action/{action.pk}/change/"
    editor.post(url, filled(editor.get(url), "action_form") | {"text": "Reworded"})
    assert Action.objects.get().text == "Reworded" and action.questions.count() == 6


def test_only_the_clients_charts_mark_an_action(client, teas):
    others = [make_industry(questions=12), make_private("other-teas", questions=12)]
    for industry in (teas, *others):
        scan_month(industry, 3, naming(3, of=12), weeks=3)
    note(teas, 3, 12, text=HOSTILE)
    for industry in (teas, *others):
        with audience.of(industry):
            brand = industry.listings.get(brand__slug="fernly").brand.get_absolute_url()
        compare = brand.replace("brands/fernly/", "compare/?brands=fernly,oakwell")
        for url in (brand, compare, industry.get_absolute_url(), url_of(industry, 3)):
            page = Html(client.get(url).text)
            assert (HOSTILE in page.text) == bool(page.all("line", x1="75.0%")) == (industry == teas), url
    assert HOSTILE not in read(client, teas, 3, "oakwell").text


def test_an_editor_notes_an_action_on_one_clients_questions(teas):
    other, editor = make_private("other-teas", questions=["Which tea is theirs?"]), editor_client()
    public = make_industry()
    assert "Whose work" in editor.get(f"{ADD}?industry={public.pk}").text
    page = editor.post(ADD, {"industry": teas.pk}, follow=True)
    assert "Which tea suits need 12?" in page.text and "theirs" not in page.text
    url, data = f"{ADD}?industry={teas.pk}", filled(page, "action_form") | {"text": "Rewrote the guide"}
    assert "valid choice" in editor.post(url, data | {"questions": [other.questions.get().pk]}).text
    assert "still to come" in editor.post(url, data | {"date": "2026-10-17"}).text
    assert "Check the year" in editor.post(url, data | {"date": "0026-10-01"}).text
    editor.post(url, data | {"questions": [teas.questions.first().pk], "industry": other.pk})
    action = Action.objects.get()
    assert (action.industry, action.date, action.questions.count()) == (teas, at(10, 15).date(), 1)
