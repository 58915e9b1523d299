import logging
import threading
import time
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import Q
from django.utils import timezone

from index.catalog.catalog_rules import get_industry
from index.catalog.loading import load
from index.errors import UserError
from index.files.catalog import read_catalog, starter_files
from index.jobs.running import run, wind_down
from index.jobs.work import all_work
from index.models import Industry, Window
from scans import planning, schedule
from scans.calls import money
from scans.discovery import pilot
from scans.panel import askable
from shortlist import demo, web
from shortlist.backups.automatic import keep_up_in_background
from shortlist.cli import first_run, up_options
from shortlist.cli.terminal import say, warn
from shortlist.cli.watching import check_stores, scan_windows
from verification import stores

log = logging.getLogger(__name__)


class Command(up_options.UpOptions):
    def execute(self, *args: Any, **options: Any) -> str | None:
        # Before the demo is made, or anything is spent.
        options["host"], options["port"] = up_options.free_address(options["host"], options["port"])
        return super().execute(*args, **options)

    def needs_demo_history(self, options: dict[str, Any]) -> bool:
        return bool(options["industries"])  # otherwise it is made while the site is up

    def handle(self, *args: Any, **options: Any) -> None:
        demo.begin()
        if options["budget"] is not None and settings.MONTHLY_CAP_IS_SET:
            raise UserError("SHORTLIST_MONTHLY_CAP is set, and would override --budget. Change or unset it.")
        is_new = not Industry.objects.exists()
        if is_new and not askable() and up_options.is_unconfigured():
            up_options.become_demo(options["host"], options["port"])
        local = web.default_site_url(options["port"], options["host"])

        if is_new and askable():
            load(catalog=read_catalog(starter_files()))
            say(
                "Loaded the starter catalog. Its questions and brands are model-written: edit them in the admin."
            )
        elif is_new:
            warn("No API key is set, so the site is empty. `shortlist doctor` says which keys it takes.")
        if options["budget"] is not None:
            money.set_budget(options["budget"])
        chosen = [get_industry(text) for text in options["industries"] or ()]
        if chosen:
            first_run.switch_on(chosen, yes=options["yes"])
        elif askable() and not _has_public_scans():
            has_budget = options["budget"] is not None
            chosen = first_run.set_up(is_new=is_new, yes=options["yes"], has_budget=has_budget)
        elif warning := planning.over_cap_warning():
            warn(warning)
        if not _any_scheduled():
            say(
                "No industry is on the schedule. Scan one with `shortlist scan INDUSTRY`, or switch it on in the admin."
            )

        print(f"{settings.SITE_NAME} is at {local}/ (Ctrl-C stops it)", flush=True)
        if chosen:
            threading.Thread(target=_watch_first_scan, args=(chosen, timezone.now()), daemon=True).start()
        threading.Thread(target=_keep_schedule, daemon=True).start()
        keep_up_in_background()
        web.serve(host=options["host"], port=options["port"])
        wind_down()


def _has_public_scans() -> bool:
    return Industry.objects.visible().filter(Q(scheduled=True) | Q(windows__isnull=False)).exists()


def _any_scheduled() -> bool:
    return Industry.objects.filter(scheduled=True).exists()


def _keep_schedule() -> None:
    ticked_at = -float("inf")

    def tick() -> bool:
        nonlocal ticked_at
        if time.monotonic() - ticked_at >= schedule.TICK:
            ticked_at = time.monotonic()
            schedule.tick()
        return False

    while True:
        try:
            demo.fill()
            run(all_work(), until=tick, poll=1)
        except Exception:
            log.exception("the schedule failed, and starts again")
            connection.close()
            time.sleep(schedule.TICK)


def _watch_first_scan(industries: list[Industry], since: datetime) -> None:
    """Show the first scans' progress and rankings. The schedule runs meanwhile, and may open them first."""
    try:
        check_stores(stores.track(stores.domains_of(industries)))
        if any(map(pilot.is_being_read, industries)):
            say("The pilots are looking for brands. Each first scan starts when its pilot has ended.")
            while any(map(pilot.is_being_read, industries)):
                time.sleep(1)
            check_stores(stores.track(stores.domains_of(industries)))
        for industry in industries:
            try:
                schedule.open_if_due(industry)
            except UserError as error:
                warn(f"{industry} was not scanned. {error}")
        scans = Window.objects.filter(industry__in=industries, kind=Window.Kind.SCAN, started_at__gte=since)
        if opened := list(scans.order_by("id")):
            scan_windows(opened)
    except Exception:
        log.exception("the first scan's progress cannot be shown, but the schedule goes on")
    finally:
        connection.close()
