"""Audits and study waves under the same troubles as scans."""

import pytest

from audits import lifecycle
from audits.drivers import DRIVERS
from audits.models import Run
from index.models import Assistant, Window
from stability.models import Deviation, Wave
from tests.audits.building import parlo
from tests.factories import make_industry
from tests.scans.unattended import DAY, HOUR, MINUTE


@pytest.fixture
def study(world, command, tmp_path):
    make_industry(questions=12, open=True)
    plan = 'name = "Spring"\nindustries = ["teas"]\npanel = ["chatgpt", "gemini"]\nwaves = [2027-01-04, 2027-02-01]'
    (tmp_path / "plan.toml").write_text(plan)
    assert command("study", "freeze", tmp_path / "plan.toml", "--yes").code == 0


def test_a_wave_waits_for_a_paused_assistant_before_paying_the_others(world, study):
    Assistant.objects.filter(slug="gemini").update(paused="Its balance is empty.")
    world.add("no_credit", 5 * MINUTE, provider="gemini")
    world.run(5 * MINUTE)
    assert (world.answers.total(), Wave.objects.get(number=1).obstacle) == (0, "Gemini was paused.")
    world.run(HOUR)
    assert Window.objects.values_list("status", "answer_count").get() == ("published", 24)


def test_a_wave_keeps_its_planned_model_and_is_settled_at_48_hours(world, study):
    Assistant.objects.filter(slug="gemini").update(model="gemini-4-argon")
    world.add("retired", 9 * DAY, provider="gemini", model="gemini-3.8-flash")
    world.run(5 * MINUTE)
    world.clock.shift(2 * DAY)
    world.run(MINUTE)
    assert "gemini-4-argon" not in {model for _, _, model, _ in world.requests}
    assert Deviation.objects.filter(text__contains="12 of 24 answers came within 48 hours").exists()


@pytest.mark.parametrize("unattended", [True, False])
def test_an_audit_outlasts_an_outage(world, settings, monkeypatch, unattended):
    settings.AUDIT_REQUESTS = 1
    settings.VENDOR_KEYS = dict.fromkeys(settings.VENDOR_KEYS, "") | {"PERPLEXITY_API_KEY": "simulated"}
    monkeypatch.delitem(DRIVERS, "coding")
    world.add("outage", 5 * MINUTE, skip=1)
    lifecycle.start_audit(product=parlo(), unattended=unattended)
    world.run(20 * MINUTE)
    assert set(Run.objects.values_list("status", flat=True)) == {"finished"}
