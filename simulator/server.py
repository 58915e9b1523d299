"""The simulator: assistants and stores behind one loopback port."""

import json
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Self
from urllib.parse import unquote

from simulator import answers, articles, coding, conversations, listings, sites, stores, structured, world
from simulator.faults import NO_QUEUE, Faults, blemish
from simulator.transport import ADDRESS, Incoming, Listener
from simulator.wire import VENDORS
from simulator.wire.base import Ask, BadRequestError, Order, Response, Vendor, new_id

TEXT = {"Content-Type": "text/plain"}
NOT_FOUND = Response(404, b"The simulator has no such path.", TEXT)
NO_STORE = Response(502, b"The simulator has no such store.", TEXT)
PROXY_PAGE = Response(
    200, b"<!doctype html><title>Maintenance</title><p>Back soon.", {"Content-Type": "text/html"}
)


@dataclass
class Call:
    """A request to a paid endpoint. Times are `time.monotonic()`."""

    provider: str
    question: str
    week: int
    fault: str | None  # one of faults.KINDS, or "bad_request"; None for an answer
    started: float
    ended: float | None = None  # None while in flight
    schema: str | None = None  # its title, if the request asked for JSON
    queued: bool = False


class Simulator:
    """Simulated assistants, stores and registries on one loopback port.

    Use it as a context manager. docs/development.md lists its controls.
    """

    def __init__(self, port: int = 0, latency: float = 0.0) -> None:
        self.latency = latency
        self.queue_delay = 0.0
        self.orders: dict[str, Order] = {}
        self.week = 0
        self.blemishes = False
        self.answer: Callable[[str, str], str] | None = None
        self.structured: Callable[[str, str], str] = structured.write
        self.coder = coding.act
        self.stores = world.stores()
        self.calls: list[Call] = []
        self.peak: dict[str, int] = {}
        self._port = port
        self._listener: Listener | None = None
        self._faults = Faults()
        self._in_flight: Counter[str] = Counter()
        self._lock = threading.Lock()

    def start(self) -> Self:
        """Starts serving. After a stop, it comes back on the same port."""
        if self._listener is None:
            self._listener = Listener(self._port, self._respond)
            self._port = self._listener.port
        return self

    def stop(self) -> None:
        if self._listener is not None:
            self._listener.stop()
            self._listener = None

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @property
    def origin(self) -> str:
        if not self._port:
            raise RuntimeError("The simulator has no port until it is started.")
        return f"http://{ADDRESS}:{self._port}"

    def environ(self) -> dict[str, str]:
        """The settings that point the product at this simulator."""
        return {
            "OPENAI_API_KEY": self.key("openai"),
            "OPENAI_BASE_URL": f"{self.origin}/openai/v1",
            "PERPLEXITY_API_KEY": self.key("perplexity"),
            "PERPLEXITY_BASE_URL": f"{self.origin}/perplexity",
            "GEMINI_API_KEY": self.key("gemini"),
            "GOOGLE_GEMINI_BASE_URL": f"{self.origin}/gemini",
            "DATAFORSEO_API_KEY": self.key("dataforseo_chatgpt"),
            "DATAFORSEO_BASE_URL": f"{self.origin}/dataforseo",
            "SHORTLIST_FETCH_ORIGIN": self.origin,
        }

    def service_environ(self) -> dict[str, str]:
        """Return the extra settings for the site check. Its other services use the fetch origin."""
        return {
            "SHORTLIST_NPM_REGISTRY_URL": self.origin + listings.NPM_PATH,
            "SHORTLIST_NPM_DOWNLOADS_URL": self.origin + listings.NPM_DOWNLOADS_PATH,
            "CONTEXT7_API_KEY": listings.CONTEXT7_KEY,
        }

    def key(self, provider: str) -> str:
        return VENDORS[provider].key

    def fail(
        self,
        kind: str,
        *,
        provider: str | None = None,
        question: str | None = None,
        times: int | None = None,
        rate: float = 1.0,
    ) -> None:
        """Makes a share (`rate`) of the matching calls fail, `times` times in all or until healed."""
        if provider is not None and provider not in VENDORS:
            raise ValueError(f"Unknown provider {provider!r}. Choose from {', '.join(VENDORS)}.")
        self._faults.add(kind, provider, question, times, rate)

    def heal(self) -> None:
        """Clear every failure set with `fail`. A call that is already hanging keeps hanging."""
        self._faults.clear()

    def _respond(self, request: Incoming) -> Response | None:
        host = request.headers.get("host", ADDRESS).partition(":")[0].lower()
        outside = "" if host in (ADDRESS, "localhost") else host
        listing = listings.respond(outside, request.target, request.headers)
        if found := listing or sites.widget_page(outside, request.target):
            status, headers, body = found
            return Response(status, body, headers)
        if outside:
            return self._store_page(host, request.target)
        mount, _, rest = request.target.partition("?")[0].lstrip("/").partition("/")
        path = f"/{rest}"
        for vendor in (vendor for vendor in VENDORS.values() if vendor.mount == mount):
            if request.method == "POST" and path in vendor.paths:
                return self._paid_call(vendor, request, path)
            if route := vendor.queue_route(request.method, path):
                return self._about_queue(vendor, request, *route)
            for prefix in vendor.model_paths if request.method == "GET" else ():
                if f"{path}/".startswith(f"{prefix}/"):
                    return self._look_up(vendor, request, unquote(path.removeprefix(prefix).strip("/")))
        return NOT_FOUND

    def _store_page(self, host: str, target: str) -> Response:
        domain = host
        while domain and domain not in self.stores:  # a store also answers on its subdomains
            domain = domain.partition(".")[2]
        if not domain:
            article = articles.respond(host, target)
            return Response(article[0], article[2], article[1]) if article else NO_STORE
        kind, name = self.stores[domain]
        if stores.is_served_by_shopify(kind) and self._faults.throttles_store():
            status, headers, body = stores.THROTTLED
        else:
            status, headers, body = stores.respond(kind, domain, name, host, target)
        return Response(status, body, headers)

    def _look_up(self, vendor: Vendor, request: Incoming, model: str) -> Response:
        if not vendor.accepts(request.headers) or self._faults.stands("bad_key", vendor.provider):
            return vendor.lookup_error("bad_key")
        if not model:
            return Response.of(200, vendor.model_list())
        if not vendor.serves(model) or self._faults.stands("no_model", vendor.provider):
            return vendor.lookup_error("no_model")
        return Response.of(200, vendor.model(model))

    def _about_queue(self, vendor: Vendor, request: Incoming, action: str, order_id: str) -> Response:
        if not vendor.accepts(request.headers):
            return vendor.error("bad_key")
        orders = [order for order in self.orders.copy().values() if order.provider == vendor.provider]
        for order in orders:
            if (
                order.status == "waiting"
                and (datetime.now(UTC) - order.created).total_seconds() >= self.queue_delay
            ):
                order.status = "ready"
        if action == "list":
            return Response.of(200, vendor.list_orders(orders))
        if not (found := self.orders.get(order_id)):
            return vendor.unknown_order()
        if action == "cancel" and found.status == "waiting":
            found.status = "canceled"
        found.is_collected |= action == "collect" and found.status == "ready"
        return Response.of(200, vendor.describe(found, action))

    def _paid_call(self, vendor: Vendor, request: Incoming, path: str) -> Response | None:
        started, week = time.monotonic(), self.week
        try:
            submission = vendor.submission(path, request.body)
            ask = vendor.read(submission[0] if submission else vendor.parse(request.body))
        except BadRequestError as error:
            known = vendor.accepts(request.headers)
            with self._record_call(
                Call(vendor.provider, "", week, "bad_request" if known else "bad_key", started)
            ):
                return vendor.error("bad_request", str(error)) if known else vendor.error("bad_key")

        fault = self._fault(vendor, request, ask, week, queued=bool(submission))
        call = Call(vendor.provider, ask.question, week, fault, started, queued=bool(submission))
        call.schema = structured.schema_title(ask.body)
        with self._record_call(call):
            if call.fault == "hang":
                request.hang()
                return None
            response = self._reply(vendor, ask, call)
            if submission and response and fault in (None, "refusal", "incomplete"):
                order = Order(vendor.provider, new_id("order_"), submission[1], json.loads(response.body))
                response = Response.of(200, vendor.describe(order, "submit"))
                self.orders[order.id] = order
            # Writing the reply is part of the latency, so that benchmarks get the latency they set.
            if listener := self._listener:
                listener.stopping.wait(started + self.latency - time.monotonic())
            return response if listener and not listener.stopping.is_set() else None

    def _fault(self, vendor: Vendor, request: Incoming, ask: Ask, week: int, *, queued: bool) -> str | None:
        if not vendor.accepts(request.headers):
            return "bad_key"
        if not vendor.serves(ask.model):
            return "no_model"
        if fault := self._faults.strike(vendor.provider, ask.question, queued):
            return fault
        if not self.blemishes or structured.schema_title(ask.body):  # small-model calls are exempt
            return None
        return blemish(vendor.provider, ask.question, week)

    def _reply(self, vendor: Vendor, ask: Ask, call: Call) -> Response | None:
        if call.fault == "drop":
            return None
        if call.fault == "html":
            return PROXY_PAGE
        if call.fault == NO_QUEUE:
            return vendor.error("bad_request", "This service tier does not support the request.")
        if call.fault in ("daily_quota", "zero_quota"):
            return vendor.quota_error(call.fault)
        if call.fault and call.fault in vendor.errors:
            return vendor.error(call.fault)
        if call.schema is not None:
            answer = answers.verbatim(self.structured(call.schema, ask.question), ask.question, ask.search)
        elif ask.functions:
            answer = self.coder(ask.model, ask.question, ask.search, ask.functions, ask.results)
        elif self.answer:
            answer = answers.verbatim(self.answer(call.provider, ask.question), ask.question, ask.search)
        else:
            buyers = conversations.reply(call.provider, conversations.turns_of(ask.body), ask.search)
            answer = buyers or answers.write(call.provider, ask.question, call.week, ask.search)
        if call.fault == "incomplete":
            answer = answer.cut_off()
        ask = replace(ask, model=world.reported_model(call.provider, ask.model, call.week))
        return Response.of(200, vendor.reply(ask, answer, call.fault))

    @contextmanager
    def _record_call(self, call: Call) -> Iterator[None]:
        """Record a call. It ends before the reply is sent, so a client's calls never appear to overlap."""
        with self._lock:
            self.calls.append(call)
            self._in_flight[call.provider] += 1
            self.peak[call.provider] = max(self.peak.get(call.provider, 0), self._in_flight[call.provider])
        try:
            yield
        finally:
            with self._lock:
                self._in_flight[call.provider] -= 1
                call.ended = time.monotonic()
