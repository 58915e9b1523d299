import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import OperationalError, connection

from index.errors import UserError
from index.integrity.permissions import administrators
from index.models import Assistant, Industry
from scans import assistants, planning
from scans.alerts import recipients
from scans.calls import money, queues
from scans.calls.keys import credentials, missing_setting
from scans.calls.pauses import explain
from scans.panel import chosen_by_industries, in_use
from shortlist import demo, disk
from shortlist.backups.status import backup_status
from shortlist.checkup import calls, results
from shortlist.checkup.results import Diagnosis
from shortlist.cli import live_check
from shortlist.cli.terminal import confirm_spending, say
from shortlist.database import ensure_database
from shortlist.management.base import ShortlistCommand

GROUNDING = (
    "Google’s terms appear to restrict storing, analyzing and showing search-grounded results, which a scan does."
    " Get legal advice or Google’s permission, or switch off its search or disable it in the admin."
)
SIGNING = (
    "they are not signed, and Shopify limits unsigned requests most. Set SHORTLIST_SITE_URL to the site’s public"
    " https:// URL."
)


class Command(ShortlistCommand):
    help = "Check keys, models, database, broker and settings, and say how to fix each. Only --live spends money."
    needs_database = False  # a database that is down is one of its findings

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--live", action="store_true", help="also make a few real calls and store checks")
        parser.add_argument("--yes", action="store_true", help="with --live, do not ask before spending")
        parser.add_argument(
            "--save", type=Path, metavar="FILE", help="with --live, save the replies, without keys, as JSON"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        live, save_to = options["live"], options["save"]
        if save_to and not live:
            raise UserError("--save needs --live.")
        if save_to and (save_to.is_dir() or not save_to.parent.is_dir()):
            raise UserError(f"Cannot write {save_to}. Name a file in a folder that exists.")
        findings = [_database(), *_broker()]
        if has_database := findings[0].level == "ok":
            findings += [*_assistants(live=live), *_queues(live=live), *_catalog(), *_staff(), *_storage()]
        findings += _settings()
        for finding in findings:
            print(finding, flush=True)
        passed = all(finding.level != "FAIL" for finding in findings)
        if live and has_database and in_use():
            say(f"\n{live_check.description()}")
            confirm_spending(yes=options["yes"])
            passed &= live_check.run(save_to=save_to)
        elif live:
            raise UserError("The live check needs a database and a key. Nothing was spent.")
        if not passed:
            sys.exit(1)


def _database() -> Diagnosis:
    try:
        ensure_database()
    except UserError as error:
        return Diagnosis("FAIL", "Database", str(error))
    except OperationalError as error:
        cause = str(error).strip().splitlines()[0].rstrip(".")
        return Diagnosis("FAIL", "Database", f"{cause}. Start it, or correct DATABASE_URL or SHORTLIST_HOME.")
    demo.fill()
    return Diagnosis("ok", "Database", f"{connection.display_name}, {connection.settings_dict['NAME']}")


def _storage() -> Iterator[Diagnosis]:
    if folder := disk.full_folder():
        yield Diagnosis("FAIL", "Disk", f"the one that holds {folder} is full. Free some space.")
    backups = backup_status()
    yield Diagnosis("note", "Backups", backups.text)


def _broker() -> Iterator[Diagnosis]:
    if not settings.REDIS_URL:
        yield Diagnosis("ok", "Broker", "none; `up` and `scan` do the work themselves")
        return
    import redis
    from celery import current_app

    try:
        redis.Redis.from_url(settings.REDIS_URL, socket_connect_timeout=3, socket_timeout=3).ping()
    except (redis.RedisError, ValueError) as error:
        yield Diagnosis("FAIL", "Broker", f"{error} Start Redis, or correct or unset REDIS_URL.")
        return
    yield Diagnosis("ok", "Broker", "Redis answers")
    if workers := current_app.control.ping(timeout=1):
        yield Diagnosis("ok", "Workers", f"{len(workers)} running")
    else:
        yield Diagnosis("note", "Workers", "none answers. Start `shortlist worker` and `shortlist beat`.")


def _assistants(*, live: bool) -> Iterator[Diagnosis]:
    enabled = list(Assistant.objects.filter(enabled=True, provider__in=assistants.PROVIDERS))
    enabled = list(dict.fromkeys([*enabled, *in_use(), *chosen_by_industries()]))
    with ThreadPoolExecutor() as pool:
        checked = list(pool.map(_assistant, enabled))
    for assistant, finding in zip(enabled, checked, strict=True):
        yield finding
        if assistant.paused and not live:  # the live check tests it again
            yield Diagnosis(
                "FAIL", assistant.name, f"paused. {assistant.paused} The schedule resumes it once it answers."
            )
        if assistant.search and (note := assistants.PROVIDERS[assistant.provider].search_note):
            yield Diagnosis("note", assistant.name, note)
        if assistant.provider == "gemini" and assistant.search:
            shown = "PUBLIC" if assistant.public else "not public"
            yield Diagnosis("note", assistant.name, f"{GROUNDING} Its text and sources are {shown}.")
    if all(missing_setting(assistant.provider) for assistant in enabled):
        yield Diagnosis(
            "FAIL", "Keys", "no enabled assistant has one, so nothing can be scanned. `up --demo` needs none."
        )


def _assistant(assistant: Assistant) -> Diagnosis:
    provider = assistant.provider
    if setting := missing_setting(provider):
        return Diagnosis("note", assistant.name, f"no key. Set {setting} in the environment or in .env.")
    try:
        note = assistants.check_model(provider, credentials(provider), assistant.model)
    except assistants.AskError as error:
        return Diagnosis("FAIL", assistant.name, explain(provider, error))
    return Diagnosis(
        "note" if note else "ok", assistant.name, f"{assistant.model}: {note or 'key and model accepted'}"
    )


def _queues(*, live: bool) -> Iterator[Diagnosis]:
    for closed in queues.closed():
        yield Diagnosis("note", "Queues", queues.describe(closed))
    for call in () if live else calls.last_queue_calls():
        found = results.finding(call)
        yield Diagnosis(
            "ok" if found.level == "ok" else "note", f"Last live check, {found.subject}", found.text
        )


def _catalog() -> Iterator[Diagnosis]:
    if not (total := Industry.objects.count()):
        yield Diagnosis("note", "Industries", "none. Run `shortlist load --starter`.")
    else:
        scheduled = Industry.objects.filter(scheduled=True).count()
        yield Diagnosis("ok", "Industries", f"{total} loaded, {scheduled} on the schedule")
    cap = money.in_dollars(money.monthly_cap())
    if money.left_this_month() >= money.STAND_IN:
        yield Diagnosis("ok", "Spend", f"{money.spent_this_month()} this month, under a cap of {cap}")
    else:
        yield Diagnosis("FAIL", "Spend", f"the cap of {cap} is reached. Raise SHORTLIST_MONTHLY_CAP.")
    if warning := planning.over_cap_warning():
        yield Diagnosis("note", "Budget", warning)


def _staff() -> Iterator[Diagnosis]:
    if not administrators().exists():
        yield Diagnosis("note", "Admin", "nobody can log in yet. Run `shortlist createsuperuser`.")
    if not settings.SENDS_MAIL and settings.ALERT_WEBHOOK:
        yield Diagnosis(
            "note", "Mail", "none is sent, and alerts go only to the webhook. Set SHORTLIST_SMTP_URL."
        )
    elif not settings.SENDS_MAIL:
        yield Diagnosis(
            "note",
            "Mail",
            "none is sent, so nobody hears of a held window. Set SHORTLIST_SMTP_URL or SHORTLIST_ALERT_WEBHOOK.",
        )
    elif not recipients():
        yield Diagnosis(
            "note", "Mail", "no staff account has an address. Add one, or set SHORTLIST_ALERT_EMAILS."
        )


def _settings() -> Iterator[Diagnosis]:
    from audits.sitecheck.services import npm_check_advice  # imports the HTTP client, which is slow
    from verification.bot_auth import site_signer

    if advice := npm_check_advice():
        yield Diagnosis("note", "Site check", advice)
    if not site_signer() and not settings.SIMULATED:
        yield Diagnosis("note", "Store checks", SIGNING)
    if settings.DEBUG:
        yield Diagnosis("note", "Settings", "debug is on. Unset SHORTLIST_DEBUG before the site is public.")
    if settings.FETCH_ORIGIN and not settings.SIMULATED:
        yield Diagnosis(
            "note", "Settings", "store checks do not reach real stores. Unset SHORTLIST_FETCH_ORIGIN."
        )
    if not settings.PUBLISHER:
        yield Diagnosis("note", "Settings", "the site names no publisher. Set SHORTLIST_PUBLISHER.")
