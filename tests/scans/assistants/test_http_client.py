"""Broken connections, limits and threads. The replies are synthetic."""

import gzip
import json
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from scans.assistants import PROVIDERS, AskError, Credentials, Fault, Request, Turn, ask, check_model
from scans.assistants.http_client import MAX_REPLY_BYTES
from tests.production.servers import wait_for

from .bodies import ANSWERS, KEY, LOGIN, MODEL, TEXT, message, response

ONE_PER_SDK = ["openai", "gemini", "anthropic", "dataforseo_gemini"]
OPENINGS = {
    "nothing": b"",
    "headers": b"HTTP/1.0 200 OK\r\nX-Slow: ",
    "body": b"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n",
}


def python(script, *arguments):
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.check_output(command, cwd=Path(__file__).parents[3], text=True, timeout=300).strip()


@pytest.mark.parametrize("opening", OPENINGS)
@pytest.mark.parametrize("provider", ONE_PER_SDK)
def test_the_deadline_holds_against_a_server_that_drips(own_vendor, provider, opening):
    given_up, ran_out = threading.Event(), threading.Event()

    def drip(handler):
        handler.wfile.write(OPENINGS[opening])
        for _ in range(1000):
            if given_up.wait(0.01):
                return
            handler.wfile.write(b" " if OPENINGS[opening] else b"")
        ran_out.set()

    own_vendor.script.append(drip)
    error = own_vendor.error(provider, timeout=0.1)
    given_up.set()
    # On a busy machine, the time can run out before the request is sent.
    assert (error.fault, ran_out.is_set()) == (Fault.TIMEOUT if error.sent else Fault.NETWORK, False)


def test_a_connection_that_opens_after_the_deadline_sends_nothing(own_vendor, monkeypatch):
    given_up, connect = threading.Event(), socket.create_connection
    sending_threads = []

    def connect_late(address, *arguments, **options):
        sending_threads.append(threading.current_thread())
        given_up.wait(30)
        return connect(address)

    monkeypatch.setattr(socket, "create_connection", connect_late)
    error = own_vendor.reply(response()).error("openai", timeout=0.05)
    given_up.set()
    wait_for(lambda: sending_threads, "the connection to be opened")[0].join(30)
    assert (error.fault, error.sent, own_vendor.received) == (Fault.NETWORK, False, [])


def test_resumed_rounds_share_one_deadline(own_vendor):
    own_vendor.reply(message(stop_reason="pause_turn"))
    pause = own_vendor.script.pop()
    own_vendor.script.append(lambda handler: threading.Event().wait(0.1) or pause(handler))
    error = own_vendor.error("anthropic", timeout=0.25)
    # The time can also run out just before a round is sent.
    assert error.fault == Fault.TIMEOUT or (error.fault == Fault.NETWORK and "timed out" in str(error))


@pytest.mark.parametrize("provider", ONE_PER_SDK)
@pytest.mark.parametrize(
    "written", [b"", b"HTTP/1.0 200 OK\r\nContent-Length: 99\r\n\r\n{", b"not HTTP\r\n\r\n"]
)
def test_a_dropped_connection_is_a_network_fault(vendor, provider, written):
    vendor.script.append(lambda handler: handler.wfile.write(written))
    error = vendor.error(provider)
    assert (error.fault, error.sent, len(vendor.received)) == (Fault.NETWORK, True, 1)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_refused_connection_is_a_network_fault(provider):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(AskError, match=r"127\.0\.0\.1") as caught:
            check_model(provider, Credentials(LOGIN, f"http://127.0.0.1:{closed.getsockname()[1]}"), MODEL)
    assert (caught.value.fault, caught.value.sent) == (Fault.NETWORK, False)


@pytest.mark.parametrize("url", ["", "localhost:8080", "file:///models", "http://", "http://[", "http://a:b"])
def test_a_bad_base_url_names_its_setting(url):
    with pytest.raises(AskError, match="OPENAI_COMPATIBLE_BASE_URL") as caught:
        ask("openai_compatible", Credentials(KEY, url), Request(MODEL, (Turn("user", "Duvets?"),)))
    assert caught.value.fault.pauses


@pytest.mark.parametrize("encoding", ["identity", "gzip"])
def test_a_reply_past_the_size_limit_is_refused(vendor, encoding):
    content = json.dumps(response(padding="a" * MAX_REPLY_BYTES)).encode()
    vendor.reply(
        gzip.compress(content) if encoding == "gzip" else content, 200, {"Content-Encoding": encoding}
    )
    error = vendor.error("openai")
    assert (error.fault, error.raw, str(error)) == (Fault.UNREADABLE, None, "The reply is larger than 8 MiB.")


def test_a_compressed_reply_is_read(vendor):
    vendor.reply(gzip.compress(json.dumps(response()).encode()), 200, {"Content-Encoding": "gzip"})
    assert vendor.ask("openai").text == TEXT


def test_broken_compression_is_unreadable(vendor):
    assert vendor.reply(b"{}", 200, {"Content-Encoding": "gzip"}).error("openai").fault == Fault.UNREADABLE


def test_importing_the_package_imports_no_sdk():
    script = """
import sys, scans.assistants, scans.assistants.prices
print({"openai", "anthropic", "google.genai", "genai_prices", "httpx2", "django"} & set(sys.modules))
"""
    assert python(script) == "set()"


def test_first_use_from_48_threads_at_once(vendor):
    body = {}
    for answer in ANSWERS.values():  # one body that every provider can read
        body |= answer()
    vendor.reply(body)
    script = """
import sys, threading
from concurrent.futures import ThreadPoolExecutor
from scans.assistants import *
from scans.assistants.prices import estimate

start = threading.Barrier(48)
def first(number):
    provider = list(PROVIDERS)[number % len(PROVIDERS)]
    start.wait()
    reply = ask(provider, Credentials(sys.argv[2], sys.argv[1]), Request("m", (Turn("user", str(number)),)))
    return reply.text, estimate("openai", "gpt-6.2-sol", True) > 0
print(set(ThreadPoolExecutor(48).map(first, range(48))))
"""
    assert python(script, vendor.url, LOGIN) == str({(TEXT, True)})
    assert len({json.dumps(request.body) for request in vendor.received}) == len(vendor.received) == 48
