"""The site under crawlers: how much they slow another reader, and how many URLs they find.

Run `python -m benchmarks.crawlers`. It needs wrk, and exits with 1 on a miss.
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import urldefrag, urljoin, urlsplit

from protego import Protego

from benchmarks.site import SHORTLIST, database, get, listening, missed, report, run, text_of

WINDOWS, CONNECTIONS, ROUNDS, SECONDS = 6, 8, 5, 3
MOST_SLOWDOWN, MOST_URLS = 3, 250
LOAD_SCRIPT = """
local paths, count = {%s}, 0
request = function()
  count = count + 1
  return wrk.format(nil, paths[count %% #paths + 1] .. %s)
end
"""


def readers_time(port: int, paths: list[str], folder: Path, *, new_parameters: bool) -> float:
    """The median milliseconds for the home page, while other connections request these paths."""
    query = f'"?utm={time.time_ns()}-" .. count' if new_parameters else '""'
    script = folder / "load.lua"
    script.write_text(LOAD_SCRIPT % (", ".join(map(json.dumps, paths)), query))
    options = ("-t1", f"-c{CONNECTIONS}", f"-d{SECONDS}s", "--timeout", "60s", "-H", "Accept-Encoding: gzip")
    times = []
    with subprocess.Popen(
        ["wrk", *options, "-s", script, f"http://127.0.0.1:{port}"], stdout=subprocess.PIPE, text=True
    ) as load:
        end = time.perf_counter() + SECONDS - 0.3
        time.sleep(0.3)
        while (started := time.perf_counter()) < end:
            get(port, "/")
            times.append(time.perf_counter() - started)
            time.sleep(0.01)
        output = load.communicate()[0]
    if load.returncode or "Non-2xx" in output or "Socket errors" in output or " 0 requests" in output:
        sys.exit(f"The load failed:\n{output}")
    return 1000 * statistics.median(times)


def slowdown(port: int, folder: Path) -> None:
    (industry,) = json.loads(text_of(*get(port, "/industries.json")))["industries"]
    paths = [urlsplit(window[kind]).path for window in industry["windows"] for kind in ("url", "bundle")]
    for path in ("/", *paths):
        get(port, path)
    # Alternate, so that other load on the machine affects both sides equally.
    rounds = [
        [readers_time(port, paths, folder, new_parameters=new) for new in (False, True)]
        for _ in range(ROUNDS)
    ]
    ratio = statistics.median(new / cached for cached, new in rounds)
    cached, new = map(statistics.median, zip(*rounds, strict=True))
    report(
        f"with ever-new parameters, another reader waits {ratio:.2f} times as long as with cached pages,"
        f" {new:.1f} against {cached:.1f} ms",
        ratio <= MOST_SLOWDOWN,
    )


class Links(HTMLParser):
    """Every URL in a page or a sitemap, including those marked nofollow."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.urls: list[str] = []
        self.feed(source)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        is_image = ("property", "og:image") in attrs
        wanted = ("href", "src", *["content"] * is_image)
        self.urls += [value for name, value in attrs if value and name in wanted]

    def handle_data(self, data: str) -> None:
        if self.lasttag == "loc" and data.strip():
            self.urls.append(data)


def crawl(port: int) -> None:
    origin = f"http://127.0.0.1:{port}"
    robots = Protego.parse(text_of(*get(port, "/robots.txt")))
    found = [f"{origin}/", *robots.sitemaps]
    seen = set(found)
    for url in found:
        body, headers = get(port, url.removeprefix(origin))
        if headers.get_content_type() in ("text/html", "application/xml"):
            links = {urldefrag(urljoin(url, link)).url for link in Links(text_of(body, headers)).urls}
            new = sorted(link for link in links - seen if link.startswith(f"{origin}/"))
            seen.update(new)
            found += [link for link in new if robots.can_fetch(link, "AnyBot")]
    report(
        f"a crawler that obeys robots.txt finds {len(found) / WINDOWS:.0f} URLs per window:"
        f" {len(found):,} in all, and it is kept from {len(seen) - len(found):,} more links",
        len(found) / WINDOWS <= MOST_URLS,
    )


def main() -> int:
    if not shutil.which("wrk"):
        sys.exit("Install wrk first.")
    with (
        tempfile.TemporaryDirectory(prefix="shortlist-benchmark-") as name,
        database(Path(name), 1, None) as env,
    ):
        run(sys.executable, "-m", "benchmarks.site_data", "1", "25", str(WINDOWS), str(WINDOWS), env=env)
        with listening(*SHORTLIST, "serve", env=env) as port:
            slowdown(port, Path(name))
            crawl(port)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
