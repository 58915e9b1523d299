"""What 100 private industries cost the public's pages, files and MCP tools, when none comes from the cache.

Run `python -m benchmarks.clients`. It exits with 1 on a miss. Two processes, one for each site, take turns at each
page, so that a busy machine slows both alike.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.site import SMALL, database, missed, report, run

CLIENTS, MOST_SLOWDOWN, ROUNDS = 100, 1.2, 9
PUBLIC, BRANDS, WINDOWS = map(int, SMALL)
LEAST_TIME = 0.02  # seconds; a quicker page is timed several times over


def make_private() -> None:
    """Hands every industry after the public ones to a client, and drops the rows that only a public one has."""
    from index.models import Brand, Feed, Industry, PooledCounts, SearchWords
    from index.models.catalog import new_secret
    from verification.models import Store

    for industry in Industry.objects.order_by("pk")[PUBLIC:]:
        Industry.objects.filter(pk=industry.pk).update(private=True, secret=new_secret(), open=True)
        brands = Brand.all_objects.filter(listings__industry=industry)
        brands.update(owner=industry)
        Feed.objects.filter(domain__in=brands.values("domain")).update(owner=industry)
        Store.objects.filter(domain__in=brands.values("domain")).delete()
    PooledCounts.objects.filter(window__industry__private=True).delete()
    SearchWords.objects.filter(industry__private=True).delete()


def time_what_is_asked() -> None:
    """Prints the names of the pages, and then the CPU time of each one that is named on standard input."""
    from benchmarks import site_costs as costs  # it sets Django up

    make_private()
    costs.add_audit_and_study()
    window, reader = costs.Window.objects.current().get(industry__slug="teas"), costs.Client()
    works = {name: partial(costs.page, reader, path) for name, path in costs.paths(window)}
    works |= dict(costs.tools(reader, window))
    print(json.dumps([name for name, work in works.items() if work() is not None]), flush=True)
    for line in sys.stdin:
        started, count = time.process_time(), 0
        while time.process_time() - started < LEAST_TIME:
            works[line.strip()]()
            count += 1
        print((time.process_time() - started) / count, flush=True)


def ask(timer: subprocess.Popen, name: str) -> float:
    print(name, file=timer.stdin, flush=True)
    return float(timer.stdout.readline())


def main() -> int:
    with ExitStack() as stack:
        folder, timers = Path(stack.enter_context(tempfile.TemporaryDirectory())), []
        for size in (PUBLIC, PUBLIC + CLIENTS):
            env = stack.enter_context(database(folder, size, None))
            run(sys.executable, "-m", "benchmarks.site_data", *map(str, (size, BRANDS, WINDOWS)), env=env)
            command = [sys.executable, "-m", "benchmarks.clients", "--timer"]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            timers.append(stack.enter_context(subprocess.Popen(command, env=env, **pipes)))
        names, others = (json.loads(timer.stdout.readline()) for timer in timers)
        report(f"both sites have the same {len(names)} pages", names == others)
        ratios = []
        for name in names:
            rounds = [[ask(timer, name) for timer in timers] for _ in range(ROUNDS)]
            ratios.append(statistics.median(among / alone for alone, among in rounds))
            alone = 1000 * statistics.median(alone for alone, _ in rounds)
            report(f"{name}: {ratios[-1]:.2f} times {alone:.1f} ms", ratios[-1] <= MOST_SLOWDOWN)
    print(f"Median {statistics.median(ratios):.2f}, highest {max(ratios):.2f}.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(time_what_is_asked() if "--timer" in sys.argv else main())
