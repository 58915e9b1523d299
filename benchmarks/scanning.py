"""A large scan against the limit that latency and concurrency set, and a worker's memory as scans grow.

Run `python -m benchmarks.scanning`. It starts its own PostgreSQL and Redis, reads memory from Linux's /proc,
takes about ten minutes, and exits with 1 if a target is missed.
"""

import argparse
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from simulator import world
from simulator.server import Simulator
from tests.production.installation import Installation, succeeds
from tests.production.servers import Postgres, Redis

LATENCY = 1.0  # seconds
CONCURRENCY = 16
ASSISTANTS = 3
ASKS = 90  # of one industry
WORKERS = 2  # one a core: Python runs one thread of a process at a time
MOST_TIME = 1.15
MOST_MEMORY = 1.2


def catalog(folder: Path, industries: int) -> list[Path]:
    """Copies of the simulated industries, so that answers have their usual length and brands."""
    originals, files = world.catalog_files(), []
    for number in range(industries):
        text = originals[number % len(originals)].read_text(encoding="utf-8")
        files.append(folder / f"{number}.toml")
        renamed = re.sub(r'(?m)^(slug|name) = ".*"$', rf'\1 = "copy-{number}"', text, count=2)
        files[-1].write_text(renamed, encoding="utf-8")
    return files


@contextmanager
def installed(industries: int, *, celery: bool) -> Iterator[Installation]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        settings = {}
        if celery:
            settings["DATABASE_URL"] = stack.enter_context(Postgres()).url()
            settings["REDIS_URL"] = stack.enter_context(Redis("--save", "")).url()
        simulator = stack.enter_context(Simulator(latency=LATENCY))
        site = stack.enter_context(Installation(folder, simulator, **settings))
        site.run("load", *catalog(folder, industries))
        site.run("stores", REDIS_URL="")
        site.query(f"UPDATE index_assistant SET concurrency = {CONCURRENCY}")
        yield site


def time_ratio(site: Installation, label: str, industries: int) -> float:
    """From the start of `scan --all` until every window is published. It then computes stability reports."""
    started, scan = time.monotonic(), site.start("scan", "--all", "--yes")
    published = "SELECT count(*) FROM index_window WHERE status = 'published'"
    answers, calls = industries * ASKS, site.simulator.calls
    while scan.poll() is None and (len(calls) < answers or site.value(published) < industries):
        time.sleep(0.1)
    took = time.monotonic() - started
    succeeds(scan, 3600)
    exited = time.monotonic() - started
    assert site.value("SELECT sum(answer_count) FROM index_window") == len(calls) == answers
    assert max(site.simulator.peak.values()) <= CONCURRENCY
    limit = answers * LATENCY / (ASSISTANTS * CONCURRENCY)
    print(
        f"{label:<9}{answers:>6,} answers in {took:5.1f} s (first call after {calls[0].started - started:.1f} s,"
        f" exit after {exited:.1f} s):"
        f" {took / limit:.3f} times the limit of {limit:.1f} s; load average {os.getloadavg()[0]:.1f}",
        flush=True,
    )
    return took / limit


def on_celery(industries: int) -> tuple[float, float]:
    """The time ratio, and the most memory that a worker held, in MiB."""
    with installed(industries, celery=True) as site:
        site.start("beat")
        workers = site.start_workers(WORKERS)
        ratio = time_ratio(site, "Celery", industries)
        statuses = [Path(f"/proc/{worker.pid}/status").read_text() for worker in workers]
        return ratio, max(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) / 1024


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scanning", description=__doc__)
    parser.add_argument("--industries", type=int, default=100, help=f"of {ASKS} asks each; default: 100")
    industries = parser.parse_args().industries
    with installed(industries, celery=False) as site:
        embedded = time_ratio(site, "Embedded", industries)
    celery, large = on_celery(industries)
    _, small = on_celery(max(industries // 10, 1))
    print(f"Time: {embedded:.3f} embedded, {celery:.3f} on Celery (target: at most {MOST_TIME})")
    print(
        f"Worker's memory: {large:.0f} MiB, against {small:.0f} MiB for a tenth of the answers:"
        f" {large / small:.2f} times (target: at most {MOST_MEMORY})"
    )
    return 0 if max(embedded, celery) <= MOST_TIME and large / small <= MOST_MEMORY else 1


if __name__ == "__main__":
    sys.exit(main())
