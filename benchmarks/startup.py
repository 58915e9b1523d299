"""How soon the demo is on screen, and how long `make test` takes, against another checkout.

Run `python -m benchmarks.startup OTHER`, where OTHER is a checkout of the first release in which
`make test` has been run once. It exits with 1 if a target is missed.
"""

import argparse
import os
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import httpx

from shortlist.demo import OUTSIDE
from simulator import world

HERE = Path(__file__).parents[1]
MOST_DEMO = 1 / 3
MOST_TESTS = 1 / 2


def clean_environment() -> dict[str, str]:
    dropped = (*OUTSIDE, "CI", "PYTHONDONTWRITEBYTECODE")
    return {name: value for name, value in os.environ.items() if not name.upper().startswith(dropped)}


def demo_seconds(checkout: Path) -> float:
    """From `shortlist up` in an empty folder until the site shows every week of every industry."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as home, httpx.Client(base_url=f"http://127.0.0.1:{port}") as site:
        started = time.monotonic()
        server = subprocess.Popen(
            [checkout / ".venv/bin/shortlist", "up", "--port", str(port)],
            cwd=home,
            env=clean_environment() | {"SHORTLIST_HOME": home},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            assert server.stdout and b" is at " in server.stdout.readline(), "the demo did not start"
            while not _serves_home_page(site):
                assert server.poll() is None, "the demo stopped"
                time.sleep(0.05)
            reports = [
                site.get(f"/industries/{industry.slug}/stability.json") for industry in world.industries()
            ]
            seconds = time.monotonic() - started
        finally:
            os.killpg(server.pid, signal.SIGKILL)  # the first release can miss a SIGTERM
            server.wait()
    for report in (report.json() for report in reports):
        assert len(report["windows"]) == world.WEEKS and report["labelled"] == report["answers"]
    return seconds


def _serves_home_page(site: httpx.Client) -> bool:
    try:
        return site.get("/").is_success
    except httpx.TransportError:
        return False


def test_seconds(checkout: Path) -> float:
    """Both checkouts read this one's outside data, so that neither skips more than the other."""
    data = os.environ.get("SHORTLIST_TEST_DATA") or str(HERE.parent / "shared" / "data")
    started = time.monotonic()
    ran = subprocess.run(
        ["make", "test"],
        cwd=checkout,
        env=clean_environment() | {"SHORTLIST_TEST_DATA": data},
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stdout[-3000:]
    print(f"{checkout}: {ran.stdout.splitlines()[-1].strip('= ')}", flush=True)
    return time.monotonic() - started


def compare(label: str, measure: Callable[[Path], float], other: Path, runs: int, most: float) -> bool:
    """Measure the two checkouts in turns, and return whether the ratio of their medians meets the target."""
    pairs = [(measure(other), measure(HERE)) for _ in range(runs)]
    before, now = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"{label}: {now:.1f} s against {before:.1f} s, {now / before:.3f} times (at most {most:.3f})")
    return now / before <= most


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.startup", description=__doc__)
    parser.add_argument("other", type=Path, metavar="OTHER")
    parser.add_argument("--demo-runs", type=int, default=3)
    parser.add_argument("--test-runs", type=int, default=1)
    options = parser.parse_args()
    other, met = options.other.resolve(), []
    if options.demo_runs:
        met.append(compare("Demo", demo_seconds, other, options.demo_runs, MOST_DEMO))
    if options.test_runs:
        met.append(compare("make test", test_seconds, other, options.test_runs, MOST_TESTS))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
