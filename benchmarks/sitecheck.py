"""The site check on five sites against one, with a fixed latency and the fetcher's production pacing.

Run `python -m benchmarks.sitecheck`. It exits with 1 if the target is missed.
"""

import argparse
import sys
import time

from django.conf import settings

from audits.sitecheck import Site, check_sites
from simulator import sites
from simulator.server import Simulator
from simulator.transport import Incoming
from simulator.wire.base import Response
from verification.fetcher import INTERVAL, Fetcher

MOST_SLOWDOWN = 1.5
MODEL = sites.CHATTERWICK  # has something for every check to fetch
COPIES = [f"{MODEL.handle}{letter}" for letter in "abcde"]


class Copies(Simulator):
    """Serves one widget's site and listings under five names, so that every site is the same work."""

    requests = 0

    def _respond(self, request: Incoming) -> Response | None:
        with self._lock:
            self.requests += 1
        time.sleep(self.latency)
        host = request.headers["host"]
        copy = next((name for name in COPIES if name in host + request.target), MODEL.handle)
        headers = request.headers | {"host": host.replace(copy, MODEL.handle)}
        target = request.target.replace(copy, MODEL.handle)
        found = super()._respond(Incoming(request.method, target, headers, request.body, request.connection))
        assert found
        return Response(found.status, found.body.replace(MODEL.handle.encode(), copy.encode()), found.headers)


def timed(simulator: Copies, names: list[str], interval: float) -> float:
    fetcher = Fetcher(user_agent="ShortlistBenchmark/1.0", origin=simulator.origin, interval=interval)
    wanted = [Site(f"{name}.example", category=sites.CATEGORY) for name in names]
    simulator.requests, start = 0, time.monotonic()
    reports = check_sites(wanted, fetcher)
    seconds = time.monotonic() - start
    if any(report.checks_run != len(report.checks) for report in reports):
        sys.exit("A check was skipped, so the time means nothing.")
    print(f"{len(names)} at once: {seconds:5.1f} s, {simulator.requests} requests")
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sitecheck")
    parser.add_argument("--latency", type=float, default=1.0, help="seconds for every request")
    parser.add_argument("--interval", type=float, default=INTERVAL, help="pacing; default: as in production")
    options = parser.parse_args()
    latency, interval = options.latency, options.interval
    with Copies(latency=latency) as simulator:
        given = simulator.service_environ()
        others = ("MCP_REGISTRY", "GITHUB_API", "CONTEXT7", "WORDPRESS", "SHOPIFY_APPS")
        settings.configure(
            CONTEXT7_API_KEY=given.pop("CONTEXT7_API_KEY"),
            SERVICE_URLS={f"SHORTLIST_{name}_URL": "" for name in others} | given,
        )
        print(f"{latency:g} s for every request; {interval:g} s between requests to a host")
        one = timed(simulator, COPIES[:1], interval)
        ratio = timed(simulator, COPIES, interval) / one
    print(f"Five sites take {ratio:.2f} times as long as one (target: at most {MOST_SLOWDOWN:g})")
    return 0 if ratio <= MOST_SLOWDOWN else 1


if __name__ == "__main__":
    sys.exit(main())
