"""The public site through the real server: the page cache, a ranking's weight, and pages as the index grows.

Run `python -m benchmarks.site [--postgres URL]`. It needs wrk and redis-server, and exits with 1 on a miss.
"""

import argparse
import gzip
import itertools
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
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPMessage
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import psycopg

from shortlist.demo import OUTSIDE

SMALL, LARGE, WINDOWS = 10, 100, 52
RANKING, BARE = "/industries/teas/", "/robots.txt"
PAGES = {
    "home": "/",
    "ranking": RANKING,
    "brand": "/brands/fernly/",
    "search": "/search/?q=fernly",
    "search, misspelled": "/search/?q=frenly",
}
LEAST_RATE, MOST_BYTES, MOST_SLOWDOWN = 0.5, 100_000, 1.5
LOAD_ROUNDS, TIMING_ROUNDS = 5, 60
SHORTLIST = (sys.executable, "-m", "shortlist")

Environment = dict[str, str]
missed: list[str] = []
serial = itertools.count(1)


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
    day = f"2022-01-{next(serial):02}"
    answer = {
        "industry": "teas",
        "question": "Which tea suits need 1?",
        "assistant": "chatgpt",
        "text": "Fernly",
    }
    paths = (RANKING, f"{RANKING}latest.json", "/feed.xml")
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        print(json.dumps(answer | {"asked_at": day}), file=file, flush=True)
        warm = [get(port, path) for path in paths for _ in range(2)][1::2]
        run(*SHORTLIST, "ingest", file.name, env=env)
    was_cached = all(page[1]["X-Cache"] == "hit" and day not in text_of(*page) for page in warm)
    shows = all(day in text_of(*get(port, path)) for path in paths)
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


def growth(ports: list[int], queries: list[dict[str, int]]) -> None:
    for name, path in PAGES.items():
        few, many = (query[name] for query in queries)
        report(f"{name}: {few} queries with {SMALL} industries, {many} with {LARGE}", few == many)
        rounds = [[uncached(port, path, number) for port in ports] for number in range(TIMING_ROUNDS)]
        small, large = (1000 * statistics.median(times) for times in zip(*rounds, strict=True))
        line = f"{name}: {large / small:.2f} times as long uncached, {large:.1f} against {small:.1f} ms"
        if name == "home":  # it lists every industry, so it has no such target
            print(f"      {line}")
        else:
            report(line, large / small <= MOST_SLOWDOWN)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", metavar="URL", help="a server on which to make two scratch databases")
    postgres = parser.parse_args().postgres
    if lacking := [tool for tool in ("wrk", "redis-server") if not shutil.which(tool)]:
        sys.exit(f"Install {' and '.join(lacking)} first.")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="shortlist-benchmark-")))
        envs, queries = [], []
        for size in (SMALL, LARGE):
            print(f"Making {size} industries of {WINDOWS} windows.", file=sys.stderr)
            envs.append(stack.enter_context(database(folder, size, postgres)))
            queries.append(
                json.loads(run(sys.executable, "-m", "benchmarks.site_data", str(size), env=envs[-1]))
            )
        ports = [stack.enter_context(listening(*SHORTLIST, "serve", env=env)) for env in envs]
        growth(ports, queries)
        weight(ports[-1])
        throughput(ports[-1], "without Redis")
        with listening("redis-server", "--bind", "127.0.0.1", "--save", "", "--dir", str(folder)) as redis:
            env = envs[-1] | {"REDIS_URL": f"redis://127.0.0.1:{redis}/0"}
            port = stack.enter_context(listening(*SHORTLIST, "serve", env=env))
            throughput(port, "with Redis")
            # Last, since a new window replaces the ranking that was measured.
            freshness(port, "with Redis", env)
        freshness(port, "with Redis down", env)
        freshness(ports[-1], "without Redis", envs[-1])
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
