"""Runs background work in the test's own thread, and passes requests to the simulator in memory.

The vendors' SDKs, the adapters and the fetcher still run. Their sockets and deadlines have tests of their own.
"""

import time
from types import SimpleNamespace

import httpx
import httpx2

from index.jobs.work import drain
from scans.assistants.http_client import LimitedClient
from simulator.transport import Incoming
from verification.connection import Connector
from verification.replies import FetchedPage


class InlineDispatcher:
    """Stands in for jobs.running.Threads."""

    def dispatch(self, work):
        for lane, room in work.wanted().items():
            if room > 0:
                drain(work, lane, stop=lambda: False)

    def close(self):
        pass


def run_work_inline(monkeypatch):
    monkeypatch.setattr("index.jobs.running.Threads", InlineDispatcher)
    quick = SimpleNamespace(sleep=lambda seconds: time.sleep(0.002), monotonic=time.monotonic)
    monkeypatch.setattr("index.jobs.running.time", quick)
    # The thread that renews leases has a connection of its own, which cannot see this test's rows.
    monkeypatch.setattr("index.jobs.models.Job.renew", lambda job: None)


class InMemory(Incoming):
    def hang(self):
        raise httpx2.ReadTimeout("timed out")


def connect_in_memory(simulator, monkeypatch):
    """Requests to any other port, and to a simulator that was stopped, still use sockets."""
    port, send, request = httpx.URL(simulator.origin).port, LimitedClient.send, Connector.request

    def respond(method, url, headers, body=b""):
        headers = {name.lower(): value for name, value in headers.items()}
        return simulator._respond(InMemory(method, url.raw_path.decode(), headers, body, None))

    def send_to_vendor(client, sent, **options):
        if sent.url.port != port or not simulator._listener:
            return send(client, sent, **options)
        reply = respond(sent.method, sent.url, {**sent.headers, **client._auth_headers}, sent.read())
        if reply is None:
            raise httpx2.RemoteProtocolError("Server disconnected without sending a response.")
        return httpx2.Response(reply.status, headers=reply.headers, content=reply.body, request=sent)

    def fetch_page(connector, url, route, headers, max_bytes, deadline):
        if route.port != port or not simulator._listener:
            return request(connector, url, route, headers, max_bytes, deadline)
        reply = respond("GET", url, headers)
        received = httpx.Headers(reply.headers)
        cookies = frozenset(line.partition("=")[0] for line in received.get_list("set-cookie"))
        body = reply.body[:max_bytes]
        return FetchedPage(str(url), reply.status, received, cookies, body, truncated=body != reply.body)

    monkeypatch.setattr(LimitedClient, "send", send_to_vendor)
    monkeypatch.setattr(Connector, "request", fetch_page)
