import io
import json
from decimal import Decimal

import pytest

from index.errors import UserError
from index.models import Assistant, Industry, Window
from scans import planning
from scans.calls import money
from scans.discovery import pilot
from scans.panel import choose_panel
from shortlist.cli import first_run
from tests.factories import make_industry
from tests.scans.unattended import DAY, START

APIS, APPS = ["chatgpt", "perplexity", "gemini"], ["chatgpt-app", "gemini-app", "google-ai-mode"]


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def industries(db, settings, time_machine):
    time_machine.move_to(START, tick=False)
    keyed = ("OPENAI_API_KEY", "PERPLEXITY_API_KEY", "GEMINI_API_KEY")
    settings.VENDOR_KEYS = {name: "key" if name in keyed else "" for name in settings.VENDOR_KEYS}
    return [make_industry(slug, questions=10) for slug in ("soaps", "teas", "wines")]


def plan(command, *flags):
    return json.loads(command("plan", "--format", "json", *flags).out)


def test_a_month_costs_its_scans_less_the_free_searches(industries, command, settings):
    asks = 31 / 7 * 30  # of each assistant
    chatgpt, perplexity, gemini = (
        0.6 * (0.03 + 0.015) + 0.02,
        0.001 + 0.00175 + 0.0025,
        (0.0003 + 0.01125) / 2,
    )
    free = asks * (chatgpt + perplexity + gemini)
    assert plan(command)["monthly_cost"] == pytest.approx(free, abs=0.01)
    settings.GEMINI_FREE_SEARCHES = 100
    assert plan(command)["monthly_cost"] == pytest.approx(free + (3 * asks - 100) * 0.014, abs=0.01)


def test_every_option_fits_and_says_what_it_gives_up(industries, command):
    data = plan(command, "--budget", "4")
    assert not data["fits"] and all(0 < option["monthly_cost"] <= 4 for option in data["options"])
    current = [
        (option["cadence_days"], len(option["industries"]))
        for option in data["options"]
        if not option["gives_up"]
    ]
    assert current == [(7, 1), (14, 3)]
    needs = {option["panel"]: option["needs"] for option in data["options"] if option["gives_up"]}
    assert needs == {
        "Cheaper models": [],
        "Apps": ["DATAFORSEO_API_KEY"],
        "APIs for 1, Apps for 2": ["DATAFORSEO_API_KEY"],
        "Without ChatGPT": [],
    }
    assert "No schedule fits $0.00 a month." in command("plan", "--budget", "0").out


def test_a_plan_that_fits_lasts_the_month(world, settings):
    world.schedule(2, questions=1)
    world.run(28 * DAY)  # to the first of February, so that the estimates come from real costs
    settings.MONTHLY_CAP = planning.Pricer().schedule_cost(planning.scheduled())
    world.run(27 * DAY)
    assert Decimal("0.7") * settings.MONTHLY_CAP < money.spent_this_month().known <= settings.MONTHLY_CAP


def test_a_schedule_over_the_cap_is_warned_of(industries, command, settings, admin_client, monkeypatch):
    monkeypatch.setattr("scans.assistants.check_model", lambda *facts: "")
    monkeypatch.setattr("shortlist.management.commands.doctor.ensure_database", lambda: None)
    Industry.objects.update(scheduled=True)
    assert "more than the cap" not in command("status").out
    settings.MONTHLY_CAP = Decimal(5)
    for text in (command("doctor").out, command("status").out, admin_client.get("/admin/").text):
        assert "a month, more than the cap of $5.00" in text


def set_up(monkeypatch, typed):
    monkeypatch.setattr("sys.stdin", Terminal(typed))
    return [each.slug for each in first_run.set_up(is_new=True, yes=False, has_budget=False)]


def test_the_first_run_keeps_the_budget_and_adopts_the_chosen_plan(industries, monkeypatch, settings, capsys):
    names = [(option.name, option.cadence_days) for option in planning.options(industries, Decimal(3))]
    number = names.index(("Cheaper models", 14)) + 1
    assert set_up(monkeypatch, f"lots\n$3\nn\n99\n{number}\ny\n") == ["soaps", "teas", "wines"]
    assert "'lots' is not an amount" in capsys.readouterr().err
    assert set(Industry.objects.values_list("scheduled", "cadence_days")) == {(True, 14)}
    assert (Assistant.objects.get(slug="chatgpt").model, money.monthly_cap()) == ("gpt-6-luna", 3)
    assert planning.over_cap_warning() == ""
    settings.MONTHLY_CAP_IS_SET = True
    assert money.monthly_cap() == 50


def test_the_first_run_says_where_a_budget_that_is_set_comes_from(industries, monkeypatch, settings, capsys):
    settings.MONTHLY_CAP_IS_SET = True
    assert set_up(monkeypatch, "n\n1\ny\n") == ["soaps", "teas", "wines"]
    assert "budget is $50.00. To change it, edit SHORTLIST_MONTHLY_CAP" in capsys.readouterr().err


def test_the_first_run_lets_you_pick_the_industries_and_changes_nothing_without_a_yes(
    industries, monkeypatch
):
    with pytest.raises(UserError, match="Not confirmed"):
        set_up(monkeypatch, "4\n\n1\nwines\nn\n")
    assert not planning.scheduled()
    assert set_up(monkeypatch, "\n\n1\nwines\ny\n") == ["wines"]


def panels():
    return {
        industry.slug: [assistant.slug for assistant in choose_panel(industry)]
        for industry in planning.scheduled()
    }


def test_the_first_run_gives_the_apis_to_the_chosen_industries_and_the_apps_to_the_rest(
    industries, monkeypatch, settings
):
    settings.VENDOR_KEYS["DATAFORSEO_API_KEY"] = "login:password"
    number = [option.name for option in planning.options(industries, Decimal(4))].index(
        "APIs for 1, Apps for 2"
    )
    set_up(monkeypatch, f"4\nn\n{number + 1}\nteas\ny\n")
    assert panels() == {"soaps": APPS, "teas": APIS, "wines": APPS}
    assert planning.over_cap_warning() == ""


@pytest.mark.parametrize("yes", [False, True])
def test_a_first_run_on_the_apps_keeps_them_when_an_api_key_is_added(industries, monkeypatch, settings, yes):
    settings.VENDOR_KEYS = dict.fromkeys(settings.VENDOR_KEYS, "") | {"DATAFORSEO_API_KEY": "login:password"}
    monkeypatch.setattr("sys.stdin", Terminal("\nn\n1\ny\n"))
    first_run.set_up(is_new=True, yes=yes, has_budget=False)
    settings.VENDOR_KEYS["OPENAI_API_KEY"] = "key"
    assert list(panels().values()) == [APPS] * (1 if yes else 3)


def test_the_admin_applies_a_plan_in_one_step(industries, admin_client, settings):
    settings.VENDOR_KEYS["DATAFORSEO_API_KEY"] = "login:password"
    url = f"/admin/index/industry/plans/?budget=4&first={industries[2].pk}"
    plans = {option.name: key for option, key, _ in reversed(admin_client.get(url).context["rows"])}
    assert "nothing was applied" in admin_client.post(url, {"plan": "APIs 7 [0]"}).text and not panels()
    admin_client.post(url, {"plan": plans["APIs for 1, Apps for 2"]})
    assert panels() == {"soaps": APPS, "teas": APPS, "wines": APIS} and money.monthly_cap() == 4
    admin_client.post(url, {"plan": plans["APIs"]})
    assert panels() == {"wines": APIS}
    assert "Enter a number" in admin_client.get("/admin/index/industry/plans/?budget=lots").text


def test_the_starter_industries_fit_thirty_dollars_weekly_on_the_apps(db, command, settings):
    settings.VENDOR_KEYS = dict.fromkeys(settings.VENDOR_KEYS, "login:password")
    command("load", "--starter", "--yes")
    costs = []
    for settings.FOLLOW_UPS in ([], ["discovery", "labels"]):
        option = next(
            option for option in plan(command, "--budget", "30")["options"] if option["panel"] == "Apps"
        )
        assert (len(option["industries"]), option["cadence_days"]) == (40, 7)
        costs.append(option["monthly_cost"])
    assert costs[0] == round(40 * 90 * 31 / 7 * 0.0012, 2) < costs[1] <= 30


def test_plan_says_what_the_first_month_costs(industries, command):
    option = plan(command, "--budget", "100")["options"][0]
    said = command("plan", "--budget", str(option["monthly_cost"])).out
    (line,) = [line for line in said.splitlines() if line.startswith("Plan 1’s first month")]
    assert float(line.partition("$")[2].partition(",")[0]) > option["monthly_cost"]
    assert "over the budget" in line
    assert "over the budget" not in command("plan", "--budget", "100").out


@pytest.mark.parametrize(("answer", "pilots"), [("y", ["teas"]), ("", [])])
def test_the_first_run_offers_pilots_with_their_price(industries, monkeypatch, capsys, answer, pilots):
    assert set_up(monkeypatch, f"\nn\n\nteas\ny\n{answer}\n") == ["teas"]
    assert f"estimated at {pilot.estimate(industries[1])}" in capsys.readouterr().err
    assert [window.industry.slug for window in Window.objects.filter(kind="pilot")] == pilots
