"""Opens the waves that are due. Each follows its study's frozen plan, even if the catalog has changed."""

import logging

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from index.errors import UserError
from index.jobs.leases import is_outage
from index.models import Assistant, Brand, PanelMember, RosterEntry, Window
from index.windows.publishing import save_new_window
from scans.alerts import alert
from scans.calls import money, queues
from scans.calls.keys import require_keys
from scans.windows import add_asks, unpromised_money
from stability import classifiers, deviations, labeling, studies
from stability.models import Wave

log = logging.getLogger(__name__)


def open_due() -> None:
    waiting = Wave.objects.filter(window=None, missed=False, planned__lte=timezone.now().date())
    for wave in waiting.order_by("planned", "id"):
        try:
            open_wave(wave=wave)
        except UserError as error:
            _not_started(wave, str(error))
        except Exception as error:  # one study must not hold up the rest of the schedule
            if is_outage(error):
                raise
            log.exception("wave=%s could not be opened", wave.pk)
            _not_started(wave, "An unexpected error occurred.")


def _not_started(wave: Wave, why: str) -> None:
    Wave.objects.filter(pk=wave.pk).exclude(obstacle=why).update(obstacle=why)
    alert(
        key=f"wave not started {wave.pk}",
        subject=f"{wave.study}: {wave} is due, but cannot start",
        body=f"{why} We will keep trying through {wave.last_chance}. After that, it counts as missed.",
    )


@transaction.atomic
def open_wave(*, wave: Wave) -> Window | None:
    """Open the wave's window. Returns None if it is not its hour or too late, or another schedule was first."""
    wave = Wave.objects.select_for_update(no_key=True).get(pk=wave.pk)
    if wave.window_id or wave.missed:
        return None
    now, study = timezone.now(), wave.study
    why = wave.obstacle or "The schedule was not running."
    if now.date() > wave.last_chance:
        Wave.objects.filter(pk=wave.pk).update(missed=True)
        deviations.log(study, f"{wave}, planned for {wave.planned}, was missed. {why}")
        return None
    hour = study.plan.get("hour", now.hour)
    # A wave that has missed its hour waits for the next day's, while it has a day left.
    if now.hour < hour or (now.hour > hour and now.date() < wave.last_chance):
        return None
    if not studies.is_intact(study):
        raise UserError("The stored plan no longer matches its hash.")
    panel = _panel(wave)
    cost = _cost(wave, panel)

    # Date keys and sequence numbers are reserved for public windows.
    window = Window(
        industry=wave.industry,
        key=f"study-{study.pk}-wave-{wave.number}",
        date=now.date(),
        sequence=0,
        kind=Window.Kind.STUDY,
        simulated=settings.SIMULATED or wave.industry.simulated,
        open=wave.industry.open,
        matcher_version=study.plan["matcher"],  # frozen with the roster
        question_set=wave.question_set,
        started_at=now,
    )
    save_new_window(window, roster=_roster(wave), panel=panel)
    wave.window = window
    wave.save()
    # The estimate was agreed to when the study was frozen.
    add_asks(
        window, max(settings.SCAN_CAP, 2 * cost.against_cap), unattended=True, economy=_uses_queues(wave)
    )
    if now.date() > wave.planned:
        deviations.log(study, f"{wave}, planned for {wave.planned}, began late, on {now.date()}. {why}")
    if now.hour != hour:
        deviations.log(study, f"{wave}, planned for {hour:02}:00 UTC, began at {now:%H:%M}. {why}")
    return window


def _panel(wave: Wave) -> list[PanelMember]:
    plan = wave.study.plan
    asked = [question["text"] for question in plan["industries"][wave.industry.slug]["questions"]]
    if asked != [question.text for question in wave.question_set.questions()]:
        raise UserError("The questions are no longer those of the plan.")
    panel = []
    for member in plan["panel"]:
        assistant = Assistant.objects.filter(slug=member["slug"], provider=member["provider"]).first()
        if not assistant:
            raise UserError(
                f"{member['name']} is no longer an assistant of the provider {member['provider']}."
            )
        panel.append(PanelMember(assistant=assistant, **member))
    require_keys(member.provider for member in panel)
    for member in panel:
        if member.assistant.paused:  # the wave would pay the others and then be held
            raise UserError(f"{member.name} was paused.")
    return panel


def _uses_queues(wave: Wave) -> bool:
    """A queue would answer hours after a study's fixed hour."""
    return bool(settings.ECONOMY) and wave.study.plan.get("hour") is None


def _cost(wave: Wave, panel: list[PanelMember]) -> money.Spend:
    prices = [
        queues.estimate_ask(member.provider, member.model, bool(member.search), economy=_uses_queues(wave))
        for member in panel
    ]
    asks = prices * wave.question_set.items.count()
    cost = money.Spend.of(asks) + labeling.typical_cost(
        classifiers.pinned(wave.study), labeling.STUDY_READINGS * len(asks)
    )
    if cost.against_cap > unpromised_money():
        raise UserError("It needed more than was left under the monthly cap.")
    return cost


def _roster(wave: Wave) -> list[RosterEntry]:
    planned = wave.study.plan["industries"][wave.industry.slug]["roster"]
    brands = {
        brand.slug: brand for brand in Brand.objects.filter(slug__in=[entry["slug"] for entry in planned])
    }
    if gone := [entry["name"] for entry in planned if entry["slug"] not in brands]:
        deviations.log(wave.study, f"Deleted from the catalog, and so left out: {', '.join(gone)}.")
    return [RosterEntry(brand=brands[e["slug"]], **e) for e in planned if e["slug"] in brands]
