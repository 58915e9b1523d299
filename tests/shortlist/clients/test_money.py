import json
from decimal import Decimal

import pytest
from django.db.models import Sum

from index.errors import UserError
from index.models import Assistant, Brand, Industry, Window
from scans import planning, schedule, status, windows
from scans.calls import money
from scans.discovery.models import Candidate
from scans.models import Alert, Attempt, Batch
from tests.factories import advising, make_industry, make_private, make_window
from tests.scans.unattended import DAY, HOUR, World


@pytest.fixture
def world(db, time_machine, monkeypatch, settings):
    return World(time_machine, monkeypatch, settings)


def scheduled(slug="own", **terms):
    client = make_private(slug, questions=5, **terms)
    Industry.objects.filter(pk=client.pk).update(scheduled=True)
    return client


def test_a_budget_makes_only_its_own_client_wait_until_next_month(world):
    tight = scheduled("tight", panel=("chatgpt",), cadence_days=3, monthly_budget=Decimal("0.60"))
    free = scheduled("free", panel=("chatgpt",), cadence_days=3)
    world.run(25 * DAY)
    assert 0 < money.used_by(tight) <= Decimal("0.60") < money.used_by(free)
    assert not tight.windows.exclude(status=Window.Status.PUBLISHED).exists()
    now = status.gather()
    (waiting,) = [row for row in now.industries if row.waiting_for]
    assert waiting.industry == tight and "The monthly budget of tight, $0.60" in waiting.waiting_for
    assert "more than its budget of $0.60" in " ".join(now.warnings)
    assert Alert.objects.filter(owner=tight, body__contains="monthly budget").count() == 1
    world.run(4 * DAY)
    assert tight.windows.published().filter(date__month=2).exists()


def test_work_under_way_stops_at_the_budget_and_goes_on_when_it_is_raised(world):
    client = scheduled(panel=("chatgpt",))
    window = windows.open_window(industry=client, panel=client.panel.all())
    Industry.objects.update(monthly_budget=Decimal("0.08"))
    world.run(HOUR)
    assert 0 < window.answers.count() < 5
    assert Batch.objects.get().stopped_by == Batch.Cap.OWNER
    assert "its client’s monthly budget" in status.gather().windows[0].why[0]
    assert Alert.objects.get().subject == "own has reached its monthly budget of $0.08"
    Industry.objects.update(monthly_budget=5)
    world.run(HOUR)
    assert client.windows.published().get().answer_count == 5


def test_a_scan_that_the_budget_cannot_finish_does_not_start(simulator, command):
    make_private("own", monthly_budget=Decimal("0.01"))
    ran = command("scan", "own", "--yes")
    assert ran.code and "The monthly budget of own" in ran.err
    assert not simulator.calls and not Window.objects.exists()


def test_labels_and_retests_count_against_the_budget(simulator, command):
    client = make_private("own", monthly_budget=Decimal(0))
    make_window(client, {"chatgpt": ["Try Fernly."]})
    assert command("label", "own", "--yes").code and not simulator.calls
    Industry.objects.update(monthly_budget=1)
    assert not command("label", "own", "--yes").code
    assert not command("label", "own", "--retest", "--yes").code
    assert Batch.objects.filter(purpose="retest", owner=client).exists()
    assert money.used_by(client) == Attempt.objects.aggregate(total=Sum("cost"))["total"] > 0


def test_no_brand_joins_a_private_industry_by_itself(simulator, command, settings):
    settings.FOLLOW_UPS = ["discovery", "labels"]
    client = make_private("own", panel=("chatgpt",))
    simulator.stores["quillon.example"] = ("theme", "Quillon")
    simulator.answer = advising("Try **Fernly**, or [Quillon](https://quillon.example/).")
    found = {"names": [{"name": "Quillon", "kind": "brand", "domain": "quillon.example", "parent": ""}]}
    assert not command("scan", "own", "--yes").code
    assert set(Batch.objects.values_list("purpose", flat=True)) == {"scan", "labels"}
    simulator.structured = lambda *request: json.dumps(found)
    assert not command("discover", "own", "--yes").code
    assert Candidate.objects.get(name="Quillon").reason == "Only staff add brands to a private industry."
    assert client.own_brands.count() == 3 and not Brand.objects.exists()


def test_plans_leave_clients_alone_and_count_their_cost(simulator, command):
    public = [make_industry(f"teas-{n}", questions=30) for n in range(4)]
    alone = planning.options(public, Decimal(25))[0]
    client = scheduled(panel=("chatgpt",), cadence_days=1, monthly_budget=Decimal(4))
    paused = make_private("paused")
    assert planning.scannable() == public
    before = list(Industry.objects.filter(private=True).values()), Assistant.objects.get(slug="chatgpt").model
    pricer = planning.Pricer()
    assert pricer.full_cost(client) > 4 == pricer.schedule_cost(planning.scheduled_clients())
    assert planning.options(public, alone.cost + 1)[0].industries != alone.industries
    for option in planning.options(public, Decimal(25)):
        if not option.needs:
            planning.adopt(option=option, among=public)
            assert planning.Pricer().schedule_cost(planning.scheduled()) == option.cost <= 25
    assert before == (list(Industry.objects.filter(private=True).values()), client.panel.get().model)
    assert "includes about $4.00 for 1 client" in command("plan").out
    assert json.loads(command("plan", "--format", "json").out)["clients_cost"] == 4
    with pytest.raises(UserError, match="no plan changes it"):
        planning.adopt(option=planning.with_first(alone, [paused]), among=public)


def test_resuming_shows_the_cost_and_asks(simulator, command):
    make_private("own")
    refused = command("clients", "resume", "own")
    assert refused.code and "for 1 client" in refused.err and not planning.scheduled()
    assert not command("clients", "resume", "own", "--yes").code and planning.scheduled()
    assert "every 7 days" in command("clients").out
    assert "is paused" in command("clients", "pause", "own").out and not planning.scheduled()


def test_clients_that_share_a_name_each_get_their_alert(db):
    for slug in ("one", "two"):
        client = make_private(slug)
        with schedule.isolated("The scan of Coffee cannot start", client):
            raise ValueError
    assert Alert.objects.count() == 2
