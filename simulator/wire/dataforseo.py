"""DataForSEO's captures of the ChatGPT app, the Gemini app and Google AI Mode, live and queued."""

from abc import abstractmethod
from base64 import b64encode
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote_plus

from simulator.answers import Answer
from simulator.layouts import Source
from simulator.offers import Offer
from simulator.wire import base
from simulator.wire.base import Ask, BadRequestError, Json, Order, Response, Vendor

FIELDS = {"keyword", "location_code", "language_code", "tag"}
LIVE_PRICE, QUEUED_PRICE = 0.004, 0.0012
OK, CREATED, NOT_FOUND, IN_QUEUE, NO_RESULTS = 20000, 20100, 40401, 40602, 40102


class App(Vendor):
    api: str  # the path that its calls share
    fields = FIELDS
    model_paths = ("/v3/appendix/user_data",)
    models = ()
    family = ""
    errors = {
        "429": (200, "40202"),
        "500": (200, "50000"),
        "bad_key": (401, "40100"),
        "bad_request": (200, "40501"),
        "no_credit": (200, "40210"),
    }

    def __init__(self) -> None:
        self.paths = (f"{self.api}/live/advanced", f"{self.api}/task_post")
        self.queue_routes = {
            rf"GET {self.api}/task_get/advanced/(\w+)": "collect",
            rf"GET {self.api}/tasks_ready": "list",
        }

    @property
    def mount(self) -> str:
        return "dataforseo"

    @property
    def key(self) -> str:
        return "simulated-login:simulated-password"

    def accepts(self, headers: Mapping[str, str]) -> bool:
        return headers.get("authorization") == f"Basic {b64encode(self.key.encode()).decode()}"

    def parse(self, raw: bytes) -> Json:
        match base.json_in(raw, list):
            case [dict(task)]:
                return task
        raise BadRequestError("The simulator takes one task at a time.")

    def submission(self, path: str, raw: bytes) -> tuple[Json, str] | None:
        task = self.parse(raw)
        return (task, task.get("tag", "")) if path.endswith("/task_post") else None

    def read(self, body: Json) -> Ask:
        base.allow_only(self.fields, body)
        return Ask("", unquote_plus(base.last_user_text(body.get("keyword"))), True, body)

    def reply(self, ask: Ask, answer: Answer, fault: str | None) -> Json:
        if fault:  # an app's refusal or cut-off reply carries no flag, so both are captured as nothing
            return _envelope(NO_RESULTS, "No Search Results.", cost=LIVE_PRICE)
        result = {"keyword": ask.question, "location_code": ask.body.get("location_code")}
        return _envelope(OK, "Ok.", cost=LIVE_PRICE, result=[result | self.result(answer)])

    @abstractmethod
    def result(self, answer: Answer) -> Json:
        """Return what the app showed."""

    def describe(self, order: Order, action: str) -> Json:
        facts: Json = {"id": order.id, "data": {"tag": order.tag}}
        if action == "submit":
            return _envelope(CREATED, "Task Created.", cost=QUEUED_PRICE, **facts)
        if order.status != "ready":
            return _envelope(IN_QUEUE, "Task In Queue.", **facts)
        return order.reply | {"cost": 0, "tasks": [order.reply["tasks"][0] | facts | {"cost": 0}]}

    def list_orders(self, orders: list[Order]) -> Json:
        ready = [order for order in orders if order.status == "ready" and not order.is_collected]
        return _envelope(OK, "Ok.", result=[{"id": order.id, "tag": order.tag} for order in ready])

    def unknown_order(self) -> Response:
        return Response.of(200, _envelope(NOT_FOUND, "Task Not Found."))

    def model_list(self) -> Json:
        return _envelope(OK, "Ok.", result=[{"login": self.key.partition(":")[0]}])

    def error_body(self, status: int, name: str, message: str) -> Json:
        return {"status_code": int(name), "status_message": message, "cost": 0, "tasks": None}

    def error(self, fault: str, message: str = "") -> Response:
        return super().error(fault if fault in self.errors else "bad_request", message)


class ChatGPTApp(App):
    provider = "dataforseo_chatgpt"
    api = "/v3/ai_optimization/chat_gpt/llm_scraper"
    fields = FIELDS | {"force_web_search"}

    def result(self, answer: Answer) -> Json:
        result = _chat(answer, "chat_gpt", "gpt-6")
        for card in answer.cards:  # each is drawn in the text, and its button is listed as a source
            button = f"Shop {card.seller}"
            drawn = f"**{card.title}**\n\n# \\${card.price:,.2f}\n\n{card.seller}\n\n[{button}]({card.url})\n\n---"
            result["markdown"] += f"\n\n{drawn}"
            result["sources"] = [
                *result["sources"],
                {"type": "chat_gpt_source", "title": button, "url": card.url},
            ]
            result["items"].append({"type": "chat_gpt_text", "markdown": drawn})
        if listed := [card._asdict() for card in answer.cards]:
            listed = [{"merchants": card.pop("seller"), **card} for card in listed]
            result["items"].append({"type": "chat_gpt_products", "items": listed})
        return result | {
            "search_results": [_page(source, "chatgpt_search_result") for source in answer.sources],
            "fan_out_queries": list(answer.queries),
        }


class GeminiApp(App):
    provider = "dataforseo_gemini"
    api = "/v3/ai_optimization/gemini/llm_scraper"

    def result(self, answer: Answer) -> Json:
        return _chat(answer, "gemini", "3.8 Flash")


class AIMode(App):
    provider = "dataforseo_ai_mode"
    api = "/v3/serp/google/ai_mode"

    def result(self, answer: Answer) -> Json:
        shown = {"markdown": answer.text, "references": _cited(answer, "ai_overview_reference")}
        overview: Json = {"type": "ai_overview", **shown, "items": [{"type": "ai_overview_element", **shown}]}
        if answer.cards:
            overview["items"].append(
                {"type": "ai_overview_shopping", "items": list(map(_google_card, answer.cards))}
            )
        return {"type": "ai_mode", "items": [overview]}


def _google_card(card: Offer) -> Json:
    return {
        "title": card.title,
        "seller": card.seller,
        "price": {"current": card.price, "currency": card.currency},
        "url": "https://www.google.com/search?ibp=oshop&q=product",
    }


def _chat(answer: Answer, app: str, model: str) -> Json:
    shown = {"markdown": answer.text, "sources": _cited(answer, f"{app}_source")}
    return {"model": model, **shown, "items": [{"type": f"{app}_text", **shown}]}


def _cited(answer: Answer, kind: str) -> list[Json]:
    sources = dict.fromkeys(passage.source for passage in answer.passages if passage.source)
    return [_page(source, kind) for source in sources]


def _page(source: Source, kind: str) -> Json:
    return {"type": kind, "title": source.title, "domain": source.domain, "url": source.url}


def _envelope(code: int, message: str, *, cost: float = 0, **facts: Any) -> Json:
    task = {
        "id": base.new_id(""),
        "status_code": code,
        "status_message": message,
        "cost": cost,
        "result": None,
    }
    return {"status_code": OK, "status_message": "Ok.", "cost": cost, "tasks": [task | facts]}
