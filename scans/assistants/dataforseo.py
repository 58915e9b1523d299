"""The ChatGPT app, the Gemini app and Google AI Mode, as DataForSEO captures them."""

from collections.abc import Collection
from datetime import datetime
from urllib.parse import quote

import httpx2

from .app_cards import AI_MODE_CARDS, CHATGPT_CARDS, all_cards, answer_text, is_card_link
from .base import AskError, Credentials, Fault, Reply, Request, Ticket, Usage
from .cleaning import basic_token
from .http_client import CHECK_TIMEOUT, FETCH_TIMEOUT, LimitedClient, connection_error, read_json
from .reply_json import Json, ReplyReader, citations, dollars, objects, of_type, string, strings

BASE_URL = "https://api.dataforseo.com"
UNITED_STATES = 2840

_AD = "chat_gpt_ad"
_OVERVIEW = "ai_overview"
_OVERVIEW_AD = "ai_overview_paid"
_OK = 20000
_CREATED = 20100
_PENDING = (40601, 40602)
_TASK_FAILURES = (40101, 40102, 40103)
_UNKNOWN_TASK = (40400, 40401, 40403)
_FAULTS = {
    40100: Fault.BAD_KEY,
    40101: Fault.SERVER,  # the app being captured failed
    40102: Fault.INCOMPLETE,  # no results
    40103: Fault.SERVER,
    40104: Fault.BAD_KEY,  # the account is not verified
    40200: Fault.NO_CREDIT,
    40201: Fault.BAD_KEY,  # the account is paused
    40202: Fault.RATE_LIMIT,
    40203: Fault.NO_CREDIT,  # the account's own cost limit
    40207: Fault.BAD_KEY,  # this IP address is not allowed
    40209: Fault.RATE_LIMIT,
    40210: Fault.NO_CREDIT,
    40601: Fault.TIMEOUT,  # still pending
    40602: Fault.TIMEOUT,
}


class Scraper:
    path: str
    can_force_search = False
    max_question = 2000

    def __init__(self, credentials: Credentials) -> None:
        if ":" not in credentials.key:
            raise AskError(
                Fault.BAD_KEY,
                "DATAFORSEO_API_KEY must be the API login and password, joined by a colon.",
                sent=False,
            )
        self._key = credentials.key
        self._client = LimitedClient({"authorization": f"Basic {basic_token(credentials.key)}"})
        self._url = f"{credentials.base_url or BASE_URL}/v3"

    def ask(self, request: Request) -> Reply:
        return parse(self._call("POST", f"{self.path}/live/advanced", [self._task(request)], request.timeout))

    def submit(self, request: Request, tag: str) -> Ticket:
        task = self._task(request) | {"tag": tag}
        body = self._call("POST", f"{self.path}/task_post", [task], request.timeout)
        reader = ReplyReader(body, "", None)
        _require_ok(body, reader, task_code=_CREATED)
        return Ticket(reader.require(_task_in(body).get("id"), str, "id"), dollars(body.get("cost")))

    def fetch(self, ticket: str) -> Json | None:
        path = f"{self.path}/task_get/advanced/{quote(ticket, safe='')}"
        body = self._call("GET", path, None, FETCH_TIMEOUT)
        reader, code = ReplyReader(body, "", None), _task_in(body).get("status_code")
        if code in _PENDING:
            return None
        if code in _UNKNOWN_TASK:
            raise reader.failure(Fault.QUEUE, "DataForSEO no longer has the task.")
        if code not in _TASK_FAILURES:  # any other error is about this look, and not about the task
            _require_ok(body, reader)
        return body

    def read(self, result: Json) -> Reply:
        return parse(result, queued=True)

    def cancel(self, ticket: str) -> None:
        """A task is paid for when it is posted, and cannot be canceled."""

    def find(self, tag: str, since: datetime, known: Collection[str]) -> str:
        body = self._call("GET", f"{self.path}/tasks_ready", None, FETCH_TIMEOUT)
        _require_ok(body, ReplyReader(body, "", None))
        ready = objects(_task_in(body).get("result"))
        return next((string(task.get("id")) for task in ready if task.get("tag") == tag), "")

    def check_model(self, model: str) -> str:
        body = self._call("GET", "appendix/user_data", None, CHECK_TIMEOUT)
        _require_ok(body, ReplyReader(body, "", None))
        return "The login works. The app chooses the model."

    def _call(self, method: str, path: str, tasks: list[Json] | None, timeout: float) -> Json:
        try:
            response = self._client.request(method, f"{self._url}/{path}", json=tasks, timeout=timeout)
        except httpx2.RequestError as error:
            raise connection_error(error, self._url) from error
        return read_json(response, self._key)

    def _task(self, request: Request) -> Json:
        if len(request.turns) > 1:
            raise AskError(
                Fault.BAD_REQUEST, "DataForSEO takes one question, not a conversation.", sent=False
            )
        # The service URL-decodes the question.
        keyword = request.turns[0].text.replace("%", "%25").replace("+", "%2B")
        if len(keyword) > self.max_question:
            raise AskError(
                Fault.BAD_REQUEST, f"DataForSEO takes at most {self.max_question:,} characters.", sent=False
            )
        task: Json = {"keyword": keyword, "location_code": UNITED_STATES, "language_code": "en"}
        if request.search and self.can_force_search:
            task["force_web_search"] = True
        return task


class ChatGPTScraper(Scraper):
    path = "ai_optimization/chat_gpt/llm_scraper"
    can_force_search = True


class GeminiScraper(Scraper):
    path = "ai_optimization/gemini/llm_scraper"


class AIModeScraper(Scraper):
    path = "serp/google/ai_mode"
    max_question = 700


def parse(body: Json, *, queued: bool = False) -> Reply:
    """Read a reply from any of the apps, live or saved. A queued one was paid for earlier, and states no cost."""
    task = _task_in(body)
    result = next(iter(objects(task.get("result"))), {})
    cost = dollars(body.get("cost"))
    usage = Usage(queued=True) if queued else None if cost is None else Usage(cost=cost)
    reader = ReplyReader(body, string(result.get("model")), usage)
    _require_ok(body, reader)
    reader.parts(task.get("result"), "result")
    if overviews := of_type(objects(result.get("items")), _OVERVIEW):
        return _read_ai_mode(overviews[0], reader)
    return _read_chat(result, reader)


def _read_ai_mode(overview: Json, reader: ReplyReader) -> Reply:
    parts = [part for part in objects(overview.get("items")) if part.get("type") != _OVERVIEW_AD]
    whole, cards = reader.require(overview.get("markdown") or "", str, "text"), all_cards(parts)
    shown = [{"markdown": whole}, *of_type(parts, AI_MODE_CARDS)] if whole else parts
    references = [source for part in (overview, *parts) for source in objects(part.get("references"))]
    cited = citations(source for source in references if not is_card_link(source, cards))
    return reader.answer(answer_text(shown, cards), searched=True, cited=cited, cards=cards)


def _read_chat(result: Json, reader: ReplyReader) -> Reply:
    items = objects(result.get("items"))
    ad_urls, cards = strings([ad.get("url") for ad in of_type(items, _AD)]), all_cards(items)

    def pages(name: str) -> list[Json]:
        listed = objects(result.get(name))
        return [page for page in listed if page.get("url") not in ad_urls and not is_card_link(page, cards)]

    queries = strings(result.get("fan_out_queries"))
    return reader.answer(
        answer_text(_parts(reader.require(result.get("markdown") or "", str, "text"), items), cards),
        searched=bool(pages("sources") or queries or result.get("search_results")),
        cited=citations(pages("sources")),
        retrieved=citations(pages("search_results")),
        queries=queries,
        cards=cards,
    )


def _parts(markdown: str, items: list[Json]) -> list[Json]:
    """Return the parts of the answer as a shopper sees it: with its product cards, and without ads."""
    if not of_type(items, CHATGPT_CARDS) and not of_type(items, _AD):
        return [{"markdown": markdown}]
    shown = [item for item in items if item.get("type") != _AD]
    has_text_items = any(string(item.get("markdown")) for item in shown if item.get("type") != CHATGPT_CARDS)
    return shown if has_text_items else [{"markdown": markdown}, *shown]


def _task_in(body: Json) -> Json:
    return next(iter(objects(body.get("tasks"))), {})


def _require_ok(body: Json, reader: ReplyReader, task_code: int = _OK) -> None:
    """Raise AskError for a failure. Most come with HTTP 200, in the envelope's status or the task's."""
    for level, expected in ((body, _OK), (_task_in(body), task_code)):
        code = reader.require(level.get("status_code"), int, "status code")
        if code != expected:
            fault = _FAULTS.get(code, Fault.SERVER if code >= 50000 else Fault.BAD_REQUEST)
            raise reader.failure(fault, f"Status {code}: {string(level.get('status_message'))}")
