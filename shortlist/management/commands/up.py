import logging
import os
import sys
import threading
import time
from argparse import ArgumentTypeError
from datetime import datetime
from pathlib import Path
from typing import Any, NoReturn

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connection
from django.utils import timezone

from index.brands.catalog_rules import get_industry
from index.brands.loading import load
from index.errors import UserError
from index.files.catalog import read_catalog, starter_files
from index.models import Industry, Window
from jobs.running import run, wind_down
from jobs.work import all_work
from scans import planning, schedule
from scans.calls import money
from scans.panel import askable
from shortlist import environment, web
from shortlist.cli import first_run
from shortlist.cli.terminal import say, warn
from shortlist.cli.watching import check_stores, scan_windows
from shortlist.management.base import ShortlistCommand, comma_list, dollars, port
from verification import stores

log = logging.getLogger(__name__)
GO_LIVE = (
    "No API key is set, so this is the demo. To go live, put OPENAI_API_KEY, PERPLEXITY_API_KEY or\n"
    "GEMINI_API_KEY in the environment or in a .env file here, and run `shortlist up` again.\n"
)


class Command(ShortlistCommand):
    help = "Serve the site and run the schedule. With no key and nothing loaded, run the demo."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--host", default="127.0.0.1", help="the host or IP address to listen on; default: 127.0.0.1"
        )
        parser.add_argument("--port", type=port, help="default: the PORT setting, or 8000")
        parser.add_argument(
            "--industries", type=comma_list, metavar="A,B", help="switch these on for the schedule"
        )
        parser.add_argument(
            "--budget", type=dollars, metavar="USD", help="the monthly cap, which is kept for later runs"
        )
        parser.add_argument(
            "--yes", action="store_true", help="do not ask; on first use, scan the first industry"
        )

    def execute(self, *args: Any, **options: Any) -> str | None:
        options["port"] = options["port"] or _default_port()
        # Before the demo is made, or anything is spent.
        options["host"] = web.check_port(options["host"], options["port"])
        if _is_unconfigured() and not Path(connection.settings_dict["NAME"]).exists():
            _become_demo(
                options["host"], options["port"]
            )  # without first making a database that it would not use
        return super().execute(*args, **options)

    def handle(self, *args: Any, **options: Any) -> None:
        if options["budget"] is not None and settings.MONTHLY_CAP_IS_SET:
            raise UserError("SHORTLIST_MONTHLY_CAP is set, and would override --budget. Change or unset it.")
        is_new = not Industry.objects.exists()
        if is_new and not askable() and _is_unconfigured():
            _become_demo(options["host"], options["port"])
        local = web.default_site_url(options["port"], options["host"])

        if is_new and askable():
            load(catalog=read_catalog(starter_files()))
            say(
                "Loaded the starter catalog. Its questions and brands are model-written: edit them in the admin."
            )
        if options["budget"] is not None:
            money.set_budget(options["budget"])
        chosen = [get_industry(text) for text in options["industries"] or ()]
        if chosen:
            first_run.switch_on(chosen, yes=options["yes"])
        elif askable() and not Window.objects.exists() and not _any_scheduled():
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
        web.serve(host=options["host"], port=options["port"])
        wind_down()


def _default_port() -> int:
    try:
        return port(environment.text("PORT", "8000"))
    except ArgumentTypeError as error:
        raise UserError(f"PORT: {error}.") from None


def _is_unconfigured() -> bool:
    return not settings.DATABASE_URL and not any(settings.VENDOR_KEYS.values())


def _become_demo(host: str, port: int) -> NoReturn:
    say(GO_LIVE)
    connection.close()
    command = ["shortlist", "up", "--demo", "--host", host, "--port", str(port)]
    os.execv(sys.executable, [sys.executable, "-P", "-m", *command])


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
            run(all_work(), until=tick, poll=1)
        except Exception:
            log.exception("the schedule failed, and starts again")
            connection.close()
            time.sleep(schedule.TICK)


def _watch_first_scan(industries: list[Industry], since: datetime) -> None:
    """Show the first scans' progress and rankings. The schedule runs meanwhile, and may open them first."""
    try:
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
