"""The public site through the real server: the page cache, a ranking's weight, and work as the index grows.

Run `python -m benchmarks.site [--postgres URL | --keep FOLDER]`. It needs wrk and redis-server, and exits with 1
on a miss. The large site takes several minutes to build, and about 8 GB of disk at its peak.
"""

import argparse
import gzip
import json
import os
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from http.client import HTTPConnection, HTTPMessage
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import psycopg

from shortlist.demo import OUTSIDE

SMALL, LARGE = ("12", "25", "52"), ("120", "250", "156")  # industries, brands of each, and windows
RANKING, BARE = "/industries/teas/", "/robots.txt"
SLOWEST = ("/industries.json", "/sitemap-1.xml", "/weekly/feed.xml", "/weekly/")
LEAST_RATE, MOST_BYTES, MOST_SLOWDOWN, MOST_WAIT = 0.5, 100_000, 1.5, 3
LOAD_ROUNDS, WAIT_ROUNDS = 5, 5
SHORTLIST = (sys.executable, "-m", "shortlist")

Environment = dict[str, str]
missed: list[str] = []


def report(line: str, met: bool) -> None:
    print(f"{'ok  ' if met else 'MISS'}  {line}", flush=True)
    if not met:
        missed.append(line)


def run(*command: str, env: Environment | None = None) -> str:
    ran = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    if ran.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{ran.stderr}")
    return ran.stdout


@contextmanager
def listening(*command: str, env: Environment | None = None) -> Iterator[int]:
    """Runs a server on a free loopback port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen([*command, "--port", str(port)], env=env, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + 60
            while not _accepts(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    sys.exit(f"{' '.join(command)} did not start:\n{log.read()}")
                time.sleep(0.1)
            yield port
        finally:
            process.terminate()
            process.wait()


def _accepts(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def database(folder: Path, industries: int, postgres: str | None) -> Iterator[Environment]:
    env = {name: value for name, value in os.environ.items() if not name.upper().startswith(OUTSIDE)}
    env |= {
        "SHORTLIST_HOME": str(folder / str(industries)),
        "SHORTLIST_ENV_FILE": "",
        "SHORTLIST_SIMULATED": "1",
        "SHORTLIST_SKIP_AFTER_SCAN": "feeds,pages",  # with Redis, `ingest` would wait for a worker to read them
    }
    if not postgres:
        yield env
        return
    name = f"shortlist_benchmark_{os.getpid()}_{industries}"
    with psycopg.connect(postgres, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield env | {"DATABASE_URL": urlsplit(postgres)._replace(path=f"/{name}").geturl()}
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def get(port: int, path: str, host: str = "") -> tuple[bytes, HTTPMessage]:
    """The body as it was sent, and the headers."""
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(
            "GET", path, headers={"Accept-Encoding": "gzip", "Host": host or f"127.0.0.1:{port}"}
        )
        response = connection.getresponse()
        if response.status != 200:
            sys.exit(f"{path} gave {response.status}.")
        return response.read(), response.headers


def text_of(body: bytes, headers: HTTPMessage) -> str:
    return (gzip.decompress(body) if headers["Content-Encoding"] else body).decode(errors="replace")


def rate(port: int, path: str, coding: str) -> float:
    output = run(
        "wrk", "-t1", "-c16", "-d2s", "-H", f"Accept-Encoding: {coding}", f"http://127.0.0.1:{port}{path}"
    )
    if "Non-2xx" in output or "Socket errors" in output:
        sys.exit(f"{path} failed under load:\n{output}")
    return float(output.split("Requests/sec:")[1].split()[0])


def throughput(port: int, label: str) -> None:
    get(port, RANKING)
    loads = ((BARE, "gzip"), (RANKING, "gzip"), (RANKING, "identity"))
    # Alternate, so that other load on the machine affects every side equally.
    bare, *rankings = zip(*([rate(port, *load) for load in loads] for _ in range(LOAD_ROUNDS)), strict=True)
    for own, (_, coding) in zip(rankings, loads[1:], strict=True):
        ratio = statistics.median(page / yardstick for page, yardstick in zip(own, bare, strict=True))
        rates = f"{statistics.median(own):,.0f} against {statistics.median(bare):,.0f} a second"
        report(
            f"{label}: a ranking ({coding}) serves {ratio:.2f} times the rate of {BARE}, {rates}",
            ratio >= LEAST_RATE,
        )


def freshness(port: int, label: str, env: Environment) -> None:
    answer = {
        "industry": "teas",
        "question": "Which tea suits need 1?",
        "assistant": "chatgpt",
        "text": f"Fernly, {label}",  # the same answer is not imported twice
    }
    paths = (RANKING, f"{RANKING}latest.json", "/feed.xml")
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        print(json.dumps(answer | {"asked_at": datetime.now(UTC).isoformat()}), file=file, flush=True)
        warm = [get(port, path) for path in paths for _ in range(2)][1::2]
        printed = run(*SHORTLIST, "ingest", file.name, env=env)
    key = re.findall(r"teas/(\d{4}-\d\d-\d\d(?:-\d+)?)", printed)[-1]
    was_cached = all(page[1]["X-Cache"] == "hit" and key not in text_of(*page) for page in warm)
    shows = all(key in text_of(*get(port, path)) for path in paths)
    report(f"{label}: a window from another process shows in the next request", was_cached and shows)


def weight(port: int) -> None:
    sizes, wanted = {}, [RANKING]
    for path in wanted:
        body, headers = get(port, path)
        sizes[path] = len(body)
        if headers.get_content_type() in ("text/html", "text/css"):
            links = re.findall(r'(?:href="|src="|url\(["\']?)([^"\')#?]+)', text_of(body, headers))
            assets = {urljoin(path, link) for link in links}
            wanted += sorted(asset for asset in assets - set(wanted) if asset.startswith("/static/"))
    parts = ", ".join(f"{Path(path).name} {size / 1000:.1f}" for path, size in sizes.items())
    total = sum(sizes.values())
    report(f"a ranking with all that it loads is {total / 1000:.1f} KB as sent ({parts})", total < MOST_BYTES)


def uncached(port: int, path: str, number: int) -> float:
    started = time.perf_counter()
    _, headers = get(port, path, host=f"localhost:{number + 1}")  # each host has its own copy of a page
    if headers["X-Cache"] == "hit":
        sys.exit(f"{path} came from the cache.")
    return time.perf_counter() - started


def costs(env: Environment) -> dict[str, list[float]]:
    lines = run(sys.executable, "-m", "benchmarks.site_costs", env=env).splitlines()
    return {name: figures for name, *figures in map(json.loads, lines)}


def growth(small: dict[str, list[float]], large: dict[str, list[float]]) -> None:
    for name in small:
        if not (small[name] and large[name]):
            report(f"{name}: not timed. Teach benchmarks.site_costs to reach it", met=False)
            continue
        (fast, few, short), (slow, many, long) = small[name], large[name]
        output = long / short if short else 1
        report(
            f"{name}: {slow / fast:.1f} times as long for {output:.1f} times the output,"
            f" {1000 * slow:.0f} against {1000 * fast:.0f} ms, {many} against {few} queries",
            slow / fast <= max(MOST_SLOWDOWN, output),
        )


def cached_wait(port: int) -> float:
    time.sleep(0.02)
    started = time.perf_counter()
    get(port, RANKING)
    return time.perf_counter() - started


def wait_behind_slow_pages(port: int) -> None:
    get(port, RANKING)
    alone, beside = [], []
    with ThreadPoolExecutor(len(SLOWEST)) as readers:
        for number in range(WAIT_ROUNDS):
            alone += [cached_wait(port) for _ in range(30)]
            building = [readers.submit(uncached, port, path, number) for path in SLOWEST]
            while not all(page.done() for page in building):
                beside.append(cached_wait(port))
            for page in building:
                page.result()
    idle, busy = 1000 * statistics.median(alone), 1000 * statistics.median(beside)
    report(
        f"a cached page takes {busy / idle:.1f} times as long while the slowest are built,"
        f" {busy:.1f} against {idle:.1f} ms, and {1000 * max(beside):.0f} ms at worst",
        busy / idle <= MOST_WAIT,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--postgres", metavar="URL", help="a server on which to make two scratch databases")
    where.add_argument("--keep", metavar="FOLDER", type=Path, help="keep the two sites here, for later runs")
    options = parser.parse_args()
    if lacking := [tool for tool in ("wrk", "redis-server") if not shutil.which(tool)]:
        sys.exit(f"Install {' and '.join(lacking)} first.")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="shortlist-benchmark-")))
        envs = []
        for size in (SMALL, LARGE):
            envs.append(env := stack.enter_context(database(folder, int(size[0]), options.postgres)))
            if options.keep and (options.keep / size[0]).exists():
                shutil.copytree(options.keep / size[0], env["SHORTLIST_HOME"])  # the runs below change it
                run(*SHORTLIST, "migrate", env=env)
                continue
            print("Making {} industries of {} brands and {} windows.".format(*size), file=sys.stderr)
            run(sys.executable, "-m", "benchmarks.site_data", *size, env=env)
            if options.keep:
                shutil.copytree(env["SHORTLIST_HOME"], options.keep / size[0])
        growth(*map(costs, envs))
        small, large = (stack.enter_context(listening(*SHORTLIST, "serve", env=env)) for env in envs)
        wait_behind_slow_pages(large)
        weight(small)
        throughput(large, "without Redis")
        with listening("redis-server", "--bind", "127.0.0.1", "--save", "", "--dir", str(folder)) as redis:
            env = envs[-1] | {"REDIS_URL": f"redis://127.0.0.1:{redis}/0"}
            port = stack.enter_context(listening(*SHORTLIST, "serve", env=env))
            throughput(port, "with Redis")
            # Last, since a new window replaces the ranking that was measured.
            freshness(port, "with Redis", env)
        freshness(port, "with Redis down", env)
        freshness(large, "without Redis", envs[-1])
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
