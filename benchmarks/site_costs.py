"""Prints the CPU time, queries and output of every route and of an operator's work, on a database from site_data.

Each line is a JSON list: name, seconds, queries, bytes. A route that could not be timed has only its name.
Arguments keep only the names that contain one of them. The first run adds an audit, a study and a client's
industry, on the simulator.
"""

import io
import itertools
import json
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from datetime import timedelta
from functools import partial
from pathlib import Path

import django

from simulator.server import Simulator

# With keys, the schedule and `status` price each industry's scans, as they do on a real site.
simulator = Simulator().start()
os.environ.update(simulator.environ() | simulator.service_environ(), SHORTLIST_MONTHLY_CAP="10000")
os.environ["DJANGO_SETTINGS_MODULE"] = "shortlist.settings"
django.setup()

from django.contrib.auth.models import User  # noqa: E402
from django.core.management import call_command  # noqa: E402
from django.db import connection, transaction  # noqa: E402
from django.test import Client, override_settings  # noqa: E402
from django.urls import URLResolver, get_resolver, reverse  # noqa: E402
from django.utils import timezone  # noqa: E402

from audits.models import Audit, AuditRequest  # noqa: E402
from index.jobs.running import run  # noqa: E402
from index.jobs.work import all_work  # noqa: E402
from index.models import Window  # noqa: E402
from scans import schedule  # noqa: E402
from scans.calls import batches  # noqa: E402
from scans.models import Batch  # noqa: E402
from scans.panel import choose_panel  # noqa: E402
from scans.windows import open_window  # noqa: E402
from shortlist.demo.audit import ensure_audits  # noqa: E402
from shortlist.site.weekly.weeks import Week  # noqa: E402
from stability import reports, studies, waves  # noqa: E402
from stability.analysis.records import Margins  # noqa: E402
from stability.models import Study  # noqa: E402
from stability.plan_file import Draft  # noqa: E402
from tests.factories import advising, make_private  # noqa: E402

ROUNDS, ENOUGH = 9, 3  # rounds end early after this many seconds
PLACEHOLDER = re.compile(r"<(?:\w+:)?(\w+)>|\(\?P<(\w+)>[^)]*\)")
ONLY_PRIVATE = ("/industries/{slug}/reputation/", "/industries/{slug}/{key}/reputation/")
CLIENT_PAGES = ("/", "/industries/{slug}/", "/brands/{slug}/", *ONLY_PRIVATE)
hosts = itertools.count(1)  # each host has its own copy of a page


def patterns(resolver: URLResolver, prefix: str = "") -> Iterator[str]:
    for route in resolver.url_patterns:
        pattern = prefix + str(route.pattern).strip("^$")
        if not isinstance(route, URLResolver):
            yield "/" + PLACEHOLDER.sub(lambda found: f"{{{found[1] or found[2]}}}", pattern).replace(
                "\\", ""
            )
        elif route.app_name != "admin":
            yield from patterns(route, pattern)


def add_the_rest() -> None:
    """An audit, a study and a private industry, the same on a site of any size."""
    if Study.objects.exists():
        return
    now = timezone.now()
    days = [now.date(), now.date() + timedelta(days=90)]
    draft = Draft("Spring", "spring", "", ["teas"], ["chatgpt"], days, "", True, Margins(), now.hour)
    studies.freeze(proposal=studies.propose(draft))
    simulator.answer = advising("Try Fernly.")
    waves.open_due()
    client = make_private(
        questions=["Is Fernly worth it?", *(f"Which tea suits need {n}?" for n in range(9))]
    )
    open_window(industry=client, panel=choose_panel(client))
    finish_work()
    simulator.answer = None
    ensure_audits()
    AuditRequest.objects.create(name="Fernly", domain="fernly.example", email="owner@fernly.example")
    finish_work()


def finish_work() -> None:
    run(all_work(), until=lambda: not (batches.still_working(Batch.objects.all()) or Audit.objects.running()))
    reports.compute_due()


def paths(window: Window) -> Iterator[tuple[str, str]]:
    """Each route outside the admin, with a path that should show the measured industry or brand."""
    last_week = Week.of(timezone.now() - timedelta(weeks=1))
    common = {
        "slug": "teas",
        "industry": "teas",
        "assistant": "chatgpt",
        "name": "concentration",
        "part": 1,
        "key": last_week.key,
        "month": f"{last_week.monday:%Y-%m}",
        "suffix": "json",
        "table": "answers",
        "question_id": window.answers.first().question_id,
        "token": Audit.objects.first().token,
    }
    under = {
        "/{slug}/": {"slug": "privacy"},
        "/audits/requests/": {"token": AuditRequest.objects.first().token},
        "/brands/": {"slug": "fernly"},
        "/data/": {"name": "windows"},
        "/industries/": {"key": window.key},
        "/studies/": {"slug": "spring"},
        "/unsubscribe/": {"token": window.industry.recipients.get_or_create(address="a@b.example")[0].token},
    }
    queries = {
        "/search/": {"?q=fernly": "", "?q=frenly": ""},
        "/compare/": {"?brands=": ",".join(leaders(window))},
    }
    own = Window.objects.published().get(industry__private=True)
    for pattern in CLIENT_PAGES:
        path = pattern.format(slug="fernly" if "brands" in pattern else own.industry.slug, key=own.key)
        yield f"/private/{{secret}}{pattern}", f"/private/{own.industry.secret}{path}"
    for pattern in dict.fromkeys(patterns(get_resolver())):
        if pattern.startswith(("/admin/", "/mcp")) or pattern in ONLY_PRIVATE:
            continue
        values = common | next((own for start, own in under.items() if pattern.startswith(start)), {})
        path = re.sub(r"{(\w+)}", lambda found, values=values: str(values.get(found[1], "none")), pattern)
        for query, value in queries.get(pattern, {"": ""}).items():
            yield pattern + query, path + query + value


def leaders(window: Window) -> list[str]:
    return list(window.results.values_list("entry__slug", flat=True)[:2])


def page(client: Client, path: str) -> int | None:
    """The size of the page, or None if there is none."""
    response = client.get(path, headers={"Host": f"localhost:{next(hosts)}"}, follow=True)
    return len(response.getvalue()) if response.status_code == 200 else None


def mcp(client: Client, method: str, **params: object) -> dict:
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    headers = {"Host": "localhost", "Accept": "application/json, text/event-stream"}
    return client.post("/mcp", message, "application/json", headers=headers).json().get("result", {})


def tools(client: Client, window: Window) -> Iterator[tuple[str, Callable[[], int | None]]]:
    known = {"query": "fernly", "industry": "teas", "brand": "fernly", "brands": leaders(window)}
    known["question_id"] = window.answers.first().question_id

    def call(tool: dict) -> int | None:
        arguments = {name: known.get(name) for name in tool["inputSchema"]["required"]}
        result = mcp(client, "tools/call", name=tool["name"], arguments=arguments)
        return len(json.dumps(result)) if result and not result.get("isError") else None

    for tool in mcp(client, "tools/list")["tools"]:
        yield f"/mcp {tool['name']}", partial(call, tool)


def look_for_work() -> int:
    for work in all_work():
        work.wanted()
    return 0


def command(*arguments: str) -> int:
    with redirect_stdout(io.StringIO()) as output:
        call_command(*arguments)
    return len(output.getvalue())


def load(folder: Path) -> int:
    """Loads one more industry, and takes it back."""
    questions, brands = folder / "questions.csv", folder / "brands.csv"
    questions.write_text(
        "industry,question\n" + "".join(f"kites,Which kite suits wind {n}?\n" for n in range(30))
    )
    brands.write_text(
        "industry,brand,domain\n" + "".join(f"kites,Kitely{n},kitely{n}.example\n" for n in range(25))
    )
    with transaction.atomic():
        size = command("load", str(questions), str(brands))
        transaction.set_rollback(True)
    return size


def measure(work: Callable[[], int | None]) -> tuple[float, int, int] | None:
    queries = 0

    def count(execute: Callable, *arguments: object) -> object:
        nonlocal queries
        queries += 1
        return execute(*arguments)

    with connection.execute_wrapper(count):  # this run also compiles templates and imports modules
        size = work()
    if size is None:
        return None
    # On PostgreSQL, much of the work is another process's.
    clock = time.process_time if connection.vendor == "sqlite" else time.perf_counter
    times: list[float] = []
    while len(times) < ROUNDS and sum(times) < ENOUGH:
        started = clock()
        work()
        times.append(clock() - started)
    return min(times), queries, size  # other work on the machine only ever adds time


def main(wanted: list[str]) -> None:
    add_the_rest()
    window = Window.objects.current().get(industry__slug="teas")
    reader, staff = Client(), Client()
    staff.force_login(User.objects.get_or_create(username="benchmark", is_staff=True, is_superuser=True)[0])
    with tempfile.TemporaryDirectory() as folder:
        works = {
            "the idle tick": lambda: schedule.tick() or 0,
            "an idle look for work": look_for_work,
            "status": partial(command, "status"),
            "load": partial(load, Path(folder)),
            "/admin/": partial(page, staff, "/admin/"),
            **{name: partial(page, reader, path) for name, path in paths(window)},
            **dict(tools(reader, window)),
        }
        keys = reverse("key_directory")  # only a public site has one
        works[keys] = override_settings(SITE_URL="https://index.example.org")(works[keys])
        for name, work in works.items():
            if not wanted or any(part in name for part in wanted):
                print(json.dumps([name, *(measure(work) or ())]), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
