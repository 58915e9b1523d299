"""The fetcher against synthetic replies from a loopback server."""

import gzip
import time
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from index.errors import UserError
from tests.verification.sites import AGENT, redirect
from verification import pacing
from verification.fetcher import Fetcher, FetchError

HOME = "https://fernly.example/"
OK = b"HTTP/1.1 200 OK\r\n"


def failure(fetcher, url=HOME, **options):
    with pytest.raises(FetchError) as caught:
        fetcher.get(url, **options)
    return caught.value


class Clock:
    """Stands in for `time` in the pacer: sleeping only moves it on."""

    now = 0.0

    def monotonic(self):
        return self.now

    time = monotonic

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(pacing, "time", Clock())
    return pacing.time


def test_a_page_comes_with_its_redirects_and_its_own_hosts_cookies(sites):
    sites.pages = {
        "old.example/": redirect(HOME, {"Set-Cookie": "old=1"}),
        "fernly.example/": redirect("en/", {"Set-Cookie": "a=1"}),
        "fernly.example/en/": (200, [("Set-Cookie", "b=2; Expires=Fri, 1 Jan"), ("Set-Cookie", "c=")], "Hi"),
    }
    page = sites.fetcher().get("https://old.example/")
    assert (page.url, page.status, page.body, page.truncated) == (HOME + "en/", 200, b"Hi", False)
    assert page.redirects == ("https://old.example/", HOME)
    assert page.cookies == {"a", "b", "c"}
    assert page.headers["CONTENT-length"] == "2"
    assert page.elapsed > 0
    assert {request.headers["user-agent"] for request in sites.requests} == {AGENT}


def test_a_redirect_loop_ends(sites):
    sites.pages["fernly.example/"] = redirect("/")
    assert failure(sites.fetcher()).kind == "redirects"
    assert len(sites.requests) == 9


@pytest.mark.parametrize("away", ["https://api.fernly.example/b", "http://fernly.example/b"])
def test_extra_headers_stop_at_another_host_or_plain_http_and_never_resume(sites, away):
    sites.pages = {"fernly.example/": redirect("/a"), "fernly.example/a": redirect(away)}
    sites.pages[away.partition("//")[2]] = redirect(HOME + "c")
    sites.fetcher().get(HOME, headers={"Authorization": "Bearer synthetic"})
    assert ["authorization" in request.headers for request in sites.requests] == [True, True, False, False]


def test_extra_headers_cannot_disguise_the_fetcher_or_split_a_request(sites):
    sites.fetcher().get(HOME, headers={"host": "oakwell.example", "user-agent": "Browser", "accept": "a/b"})
    [request] = sites.requests
    assert (request.host, request.headers["user-agent"]) == ("fernly.example", AGENT)
    assert request.headers["accept"] == "a/b"
    assert failure(sites.fetcher(), headers={"X-Key": "a\r\nX-Other: b"}).kind == "refused"


def test_a_user_agent_is_sent_as_ascii(sites):
    Fetcher(user_agent="Café/1 (+a)\n", origin="http://simulator.test", connect=sites.connect).get(HOME)
    assert sites.requests[0].headers["user-agent"] == "Caf%C3%A9/1 (+a)"


@pytest.mark.parametrize(
    ("encoding", "pack"), [("", bytes), ("gzip", gzip.compress), ("deflate", zlib.compress)]
)
@pytest.mark.parametrize(("size", "truncated"), [(0, False), (200_000, False), (200_001, True)])
def test_a_body_is_decoded_and_cut_at_the_limit(sites, encoding, pack, size, truncated):
    sites.pages["fernly.example/"] = (200, {"Content-Encoding": encoding}, pack(b"a" * size))
    page = sites.fetcher().get(HOME, max_bytes=200_000)
    assert (page.body, page.truncated) == (b"a" * min(size, 200_000), truncated)


def test_a_compression_bomb_is_never_expanded(sites):
    sites.pages["fernly.example/"] = (200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(30_000_000)))
    fetcher = sites.fetcher(max_bytes=1000)
    tracemalloc.start()
    page = fetcher.get(HOME)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(page.body), page.truncated) == (1000, True)
    assert peak < 10_000_000


def test_an_endless_body_is_cut(sites):
    def endless(write):
        write(OK + b"\r\n")
        while True:
            write(b"a" * 4096)

    sites.pages["fernly.example/"] = endless
    assert len(sites.fetcher(max_bytes=10_000).get(HOME).body) == 10_000


@pytest.mark.parametrize(
    ("start", "drop"),
    [(b"", b""), (OK + b"X-Slow: ", b"a"), (OK + b"\r\n", b"a"), (b"", b"HTTP/1.1 102 Processing\r\n\r\n")],
    ids=["silence", "headers", "body", "interim replies"],
)
def test_a_slow_drip_times_out(sites, start, drop):
    def drip(write):
        write(start)
        for _ in range(100):
            time.sleep(0.01)
            write(drop)

    sites.pages["fernly.example/"] = drip
    assert failure(sites.fetcher(), timeout=0.1).kind == "timeout"


def test_redirects_share_one_time_limit(sites):
    sites.otherwise = lambda host, path: time.sleep(0.05) or redirect("/again")
    assert failure(sites.fetcher(timeout=0.15)).kind == "timeout"


@pytest.mark.parametrize(
    ("raw", "kind"),
    [
        (b"", "connection"),
        (b"220 mail ready\r\n\r\n", "connection"),
        (OK + b"Content-Length: 99\r\n\r\nshort", "connection"),
        (OK + b"X-Long: " + b"a" * 300_000 + b"\r\n\r\n", "connection"),
        (OK + b"Content-Encoding: gzip\r\n\r\nnot gzip", "unreadable"),
        (OK + b"Content-Encoding: br\r\n\r\nanything", "unreadable"),
    ],
    ids=["nothing", "not http", "cut off", "huge header", "bad gzip", "brotli"],
)
def test_a_broken_reply_is_an_error_that_says_where(sites, raw, kind):
    sites.pages = {"old.example/": redirect(HOME), "fernly.example/": lambda write: write(raw)}
    error = failure(sites.fetcher(), "https://old.example/")
    assert (error.kind, error.url) == (kind, HOME)


@pytest.mark.parametrize(
    ("charset", "body"),
    [
        ("", "café".encode()),
        ("; charset=ISO-8859-1", "café".encode("latin-1")),
        ("", '<meta charset="windows-1252">café'.encode("cp1252")),
        ("; charset=ISO-8859-1", "café".encode("utf-8-sig")),
        ("", "café".encode("utf-16")),
        ("; charset=nonsense", "café".encode()),
        ("; charset=punycode", "café".encode()),
    ],
)
def test_text_is_decoded_whatever_the_header_declares(sites, charset, body):
    sites.pages["fernly.example/"] = (200, {"Content-Type": f"text/html{charset}"}, body)
    assert sites.fetcher().get(HOME).text.rpartition(">")[2] == "café"


def test_requests_are_spaced_per_host_and_less_across_hosts(sites, clock):
    fetcher = sites.fetcher(interval=20, timeout=4)  # pauses are not charged to the time limit
    times = []
    for host in ("fernly.example", "oakwell.example", "www.fernly.example"):
        fetcher.get(f"https://{host}/")
        times.append(clock.now)
    assert times == [0, 5, 20]


@pytest.mark.parametrize(("origin", "seconds"), [("", 1), ("http://simulator.test", 0)])
def test_pacing_is_on_by_default_except_with_an_origin(sites, clock, origin, seconds):
    fetcher = Fetcher(
        user_agent=AGENT, origin=origin, resolver=lambda _: ["93.184.216.34"], connect=sites.connect
    )
    fetcher.get("http://fernly.example/")
    fetcher.get("http://fernly.example/")
    assert clock.now == seconds


def test_threads_share_the_pacing_and_get_their_own_pages(sites):
    sites.otherwise = lambda host, path: (200, {}, path)
    fetcher = sites.fetcher(interval=0.02)
    started = time.monotonic()
    with ThreadPoolExecutor(10) as pool:
        texts = list(pool.map(lambda n: fetcher.get(f"{HOME}{n}").text, range(10)))
    assert texts == [f"/{n}" for n in range(10)]
    assert time.monotonic() - started >= 9 * 0.02


def test_a_short_retry_after_is_waited_out_once(sites, clock):
    busy = (429, {"Retry-After": "3"}, "")
    sites.pages["fernly.example/"] = [busy, (200, {}, "Hi"), busy, busy]
    fetcher = sites.fetcher()
    assert (fetcher.get(HOME).status, clock.now) == (200, 3)
    assert (fetcher.get(HOME).status, len(sites.requests)) == (429, 4)


@pytest.mark.parametrize(
    "pause", ["60", "9" * 5000, format_datetime(datetime.now(UTC) + timedelta(1))], ids=[1, 2, 3]
)
def test_a_long_retry_after_keeps_the_fetcher_from_that_host_for_at_most_an_hour(sites, clock, pause):
    sites.pages["fernly.example/"] = (503, {"Retry-After": pause}, "")
    fetcher = sites.fetcher()
    assert fetcher.get(HOME).status == 503
    assert failure(fetcher, HOME + "a").kind == "throttled"
    assert (fetcher.get("https://oakwell.example/").status, clock.now) == (404, 0)
    clock.sleep(3600)
    fetcher.get(HOME + "b")
    assert sites.asked == ["fernly.example/", "oakwell.example/", "fernly.example/b"]


@pytest.mark.parametrize("pause", ["", "soon", "-5", "nan", "²", "Fri, 99 Jan 99999999999 00:00:00 GMT"])
def test_an_unreadable_retry_after_is_ignored(sites, clock, pause):
    sites.pages["fernly.example/"] = (429, {"Retry-After": pause}, "")
    assert (sites.fetcher().get(HOME).status, len(sites.requests), clock.now) == (429, 1, 0)


@pytest.mark.parametrize(
    "origin", ["simulator.test:80", "ftp://a.test", "http://a.test/b", "http://a.test:x"]
)
def test_a_malformed_origin_is_a_clear_mistake(origin):
    with pytest.raises(UserError, match="SHORTLIST_FETCH_ORIGIN"):
        Fetcher(user_agent=AGENT, origin=origin)
