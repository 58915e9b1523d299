"""Prints the CPU time, queries and output of every route and of an operator's work, on a database from site_data.

Each line is a JSON list: name, seconds, queries, bytes. Arguments keep only the names that contain one of them.
"""

import io
import itertools
import json
import os
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "shortlist.settings"
django.setup()

from django.contrib.auth.models import User  # noqa: E402
from django.core.management import call_command  # noqa: E402
from django.db import connection, transaction  # noqa: E402
from django.test import Client  # noqa: E402
from django.test.utils import CaptureQueriesContext  # noqa: E402
from django.urls import URLResolver, get_resolver  # noqa: E402

from index.models import Window  # noqa: E402
from scans import schedule  # noqa: E402
from shortlist.site.weekly.weeks import Week  # noqa: E402

ROUNDS, ENOUGH = 5, 2  # rounds end early after this many seconds
QUERIES = {"/search/": ["?q=fernly", "?q=frenly"]}
PLACEHOLDER = re.compile(r"<(?:\w+:)?(\w+)>|\(\?P<(\w+)>[^)]*\)")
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


def paths() -> Iterator[tuple[str, str]]:
    """Each route outside the admin, with a path that should show the measured industry or brand."""
    window, before = Window.objects.public().filter(industry__slug="teas").newest_first()[:2]
    common = {"industry": "teas", "assistant": "chatgpt", "question_id": window.answers.first().question_id}
    for pattern in dict.fromkeys(patterns(get_resolver())):
        values = common | {
            "slug": "fernly" if pattern.startswith("/brands/") else "teas",
            "key": window.key if pattern.startswith("/industries/") else Week.of(before.published_at).key,
            "name": "windows" if pattern.startswith("/data/") else "concentration",
            "part": 1,
        }
        path = re.sub(r"{(\w+)}", lambda found, values=values: str(values.get(found[1], "none")), pattern)
        for query in [] if pattern.startswith("/admin/") else QUERIES.get(pattern, [""]):
            yield pattern + query, path + query
    leaders = window.results.values_list("entry__slug", flat=True)[:2]
    yield "/compare/?brands=", f"/compare/?brands={','.join(leaders)}"


def page(client: Client, path: str) -> int | None:
    """The size of the page, or None if there is none: some routes need a token, or take only a POST."""
    response = client.get(path, headers={"Host": f"localhost:{next(hosts)}"}, follow=True)
    return len(response.getvalue()) if response.status_code == 200 else None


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
    with CaptureQueriesContext(connection) as made:  # also compiles templates and imports modules
        size = work()
        queries = len(made)
    if size is None:
        return None
    # On PostgreSQL, much of the work is another process's.
    clock = time.process_time if connection.vendor == "sqlite" else time.perf_counter
    times: list[float] = []
    while len(times) < ROUNDS and sum(times) < ENOUGH:
        started = clock()
        work()
        times.append(clock() - started)
    return statistics.median(times), queries, size


def main(wanted: list[str]) -> None:
    reader, staff = Client(), Client()
    staff.force_login(User.objects.get_or_create(username="benchmark", is_staff=True, is_superuser=True)[0])
    with tempfile.TemporaryDirectory() as folder:
        works = {
            "the idle tick": lambda: schedule.tick() or 0,
            "status": partial(command, "status"),
            "load": partial(load, Path(folder)),
            "/admin/": partial(page, staff, "/admin/"),
            **{name: partial(page, reader, path) for name, path in paths()},
        }
        for name, work in works.items():
            if not wanted or any(part in name for part in wanted):
                print(json.dumps([name, *(measure(work) or ())]), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
