"""A scan's time against the limit that latency and concurrency set, embedded and on Celery with one worker.

Run `python -m benchmarks.scanning`. It starts its own PostgreSQL and Redis, takes about a quarter of an hour,
and exits with 1 if the target is missed. `--memory` instead compares a worker's memory at two sizes of scan,
which it reads from Linux's /proc.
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

LATENCY = 5.0  # seconds
CONCURRENCY = 16
ASSISTANTS = 3
ASKS = 90  # of one industry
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
def installed(
    industries: int, *, celery: bool, follow_ups: bool = False, latency: float = LATENCY
) -> Iterator[Installation]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        settings = {"SHORTLIST_SKIP_AFTER_SCAN": ""} if follow_ups else {}
        if celery:
            settings["DATABASE_URL"] = stack.enter_context(Postgres()).url()
            settings["REDIS_URL"] = stack.enter_context(Redis("--save", "")).url()
        simulator = stack.enter_context(Simulator(latency=latency))
        site = stack.enter_context(Installation(folder, simulator, **settings))
        site.run("load", *catalog(folder, industries))
        site.run("stores", REDIS_URL="")
        site.query(f"UPDATE index_assistant SET concurrency = {CONCURRENCY}")
        if celery:
            site.start("beat")
            site.start_workers(1)
        yield site


def time_ratio(industries: int, *, celery: bool, follow_ups: bool) -> float:
    """From the start of `scan --all` to its exit. The limit counts the questions only, not discovery or labels."""
    with installed(industries, celery=celery, follow_ups=follow_ups) as site:
        started = time.monotonic()
        succeeds(site.start("scan", "--all", "--yes"), 3600)
        seconds = time.monotonic() - started
        answers, calls = industries * ASKS, site.simulator.calls
        published = site.value("SELECT sum(answer_count) FROM index_window WHERE status = 'published'")
        assert published == answers == sum(call.schema is None for call in calls)
        assert max(site.simulator.peak.values()) <= CONCURRENCY
    limit = answers * LATENCY / (ASSISTANTS * CONCURRENCY)
    print(
        f"{'Celery' if celery else 'Embedded'}: {answers:,} answers and {len(calls) - answers} calls for discovery"
        f" and labels in {seconds:.1f} s, {seconds / limit:.3f} times the limit of {limit:.1f} s"
        f" (load average {os.getloadavg()[0]:.1f})",
        flush=True,
    )
    return seconds / limit


def worker_memory(industries: int) -> float:
    """The most memory that the worker held during a scan, in MiB."""
    with installed(industries, celery=True, latency=0.2) as site:
        worker = site.processes[-1]
        succeeds(site.start("scan", "--all", "--yes"), 3600)
        return int(Path(f"/proc/{worker.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scanning", description=__doc__)
    parser.add_argument("--industries", type=int, default=20, help=f"of {ASKS} answers each; default: 20")
    parser.add_argument("--memory", action="store_true", help="compare it with a tenth of the industries")
    options = parser.parse_args()
    if options.memory:
        large, small = worker_memory(options.industries), worker_memory(max(options.industries // 10, 1))
        print(f"{large:.0f} MiB against {small:.0f} MiB: {large / small:.2f} times (at most {MOST_MEMORY})")
        return 0 if large / small <= MOST_MEMORY else 1
    ratios = [time_ratio(options.industries, celery=celery, follow_ups=False) for celery in (False, True)]
    print(f"Target for those two: at most {MOST_TIME}. With discovery and labels, which has no target:")
    for celery in (False, True):
        time_ratio(options.industries, celery=celery, follow_ups=True)
    return 0 if max(ratios) <= MOST_TIME else 1


if __name__ == "__main__":
    sys.exit(main())
