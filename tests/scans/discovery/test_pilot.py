import pytest

from index.errors import UserError
from index.models import Answer, Industry, Window
from index.windows.publishing import publish
from scans import schedule
from scans.discovery import pilot
from scans.discovery.models import Candidate
from tests.factories import advising, make_window
from tests.scans.discovery.conftest import named
from tests.staff import act

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def answers(simulator, model_says):
    simulator.answer = advising("Try Fernly or Pipwick.")
    model_says(named("Pipwick", domain="pipwick.example"))


def test_a_pilot_fills_the_first_roster_and_is_never_shown(teas, command, client, admin_client):
    assert "shortlist discover teas --pilot" in command("scan", "teas", "--dry-run").err
    ran = command("discover", "teas", "--pilot", "--yes")
    assert ran.code == 0, ran.err
    trial = Window.objects.get()
    assert (trial.panel.count(), trial.answers.count(), trial.results.count()) == (1, 2, 0)
    assert client.get(f"/industries/teas/{trial.key}/").status_code == 404
    assert admin_client.get(f"/admin/index/window/{trial.pk}/change/", follow=True).status_code == 200

    ran = command("scan", "teas", "--yes")
    assert "--pilot" not in ran.err
    first = Window.objects.public().get()
    assert (first.key, first.previous) == (str(first.date), None)
    assert first.results.get(entry__name="Pipwick").rank == 1


def test_nothing_is_spent_without_consent_or_after_a_ranking(teas, command):
    assert "Not confirmed" in command("discover", "teas", "--pilot").err
    assert not Window.objects.exists()
    make_window(teas, {"chatgpt": ["Fernly"]})
    assert "needs no pilot" in command("discover", "teas", "--pilot", "--yes").err


def test_an_interrupted_pilot_cannot_be_published_and_is_resumed(teas, command):
    window = pilot.start(industry=teas)
    with pytest.raises(UserError, match="never published"):
        publish(window=window)
    assert command("discover", "teas", "--pilot", "--yes").code == 0
    assert (Window.objects.count(), Answer.objects.count()) == (1, 2)


def test_the_schedule_waits_for_the_pilots_brands(teas, command):
    command("discover", "teas", "--pilot", "--yes")
    command("stores")
    Industry.objects.update(scheduled=True)
    Candidate.objects.update(status=Candidate.Status.SEARCHING)
    assert schedule.open_if_due(teas) is None
    Candidate.objects.update(status=Candidate.Status.JOINED)
    assert schedule.open_if_due(teas)


def test_the_admin_offers_a_pilot_and_asks_before_it_spends(teas, admin_client):
    assert "go back and run a pilot" in act(admin_client, "scan_now", teas).text
    assert f"estimated at {pilot.estimate(teas)}" in act(admin_client, "run_pilot", teas).text
    assert not Window.objects.exists()
    act(admin_client, "run_pilot", teas, confirmed="1")
    assert "is unfinished" in act(admin_client, "run_pilot", teas, confirmed="1").text
    assert Window.objects.get().kind == Window.Kind.PILOT
