"""The consumer ChatGPT and Gemini apps, as captured by DataForSEO's LLM Scraper."""

import httpx2

from .base import AskError, Credentials, Fault, Reply, Request, Usage
from .cleaning import basic_token
from .http_client import CHECK_TIMEOUT, LimitedClient, connection_error, read_json
from .reply_json import Json, ReplyReader, citations, dollars, objects, of_type, string, strings

BASE_URL = "https://api.dataforseo.com"
MAX_QUESTION = 2000
UNITED_STATES = 2840

_PRODUCT_CARDS = "chat_gpt_products"
_AD = "chat_gpt_ad"
_OK = 20000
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
    app: str
    can_force_search: bool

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
        path = f"ai_optimization/{self.app}/llm_scraper/live/advanced"
        task = build(request, self.can_force_search)
        return parse(self._call("POST", path, [task], request.timeout))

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


class ChatGPTScraper(Scraper):
    app = "chat_gpt"
    can_force_search = True


class GeminiScraper(Scraper):
    app = "gemini"
    can_force_search = False


def build(request: Request, can_force_search: bool) -> Json:
    if len(request.turns) > 1:
        raise AskError(Fault.BAD_REQUEST, "DataForSEO takes one question, not a conversation.", sent=False)
    # The service URL-decodes the question.
    keyword = request.turns[0].text.replace("%", "%25").replace("+", "%2B")
    if len(keyword) > MAX_QUESTION:
        raise AskError(
            Fault.BAD_REQUEST, f"DataForSEO takes at most {MAX_QUESTION:,} characters.", sent=False
        )
    task: Json = {"keyword": keyword, "location_code": UNITED_STATES, "language_code": "en"}
    if request.search and can_force_search:
        task["force_web_search"] = True
    return task


def parse(body: Json) -> Reply:
    task = next(iter(objects(body.get("tasks"))), {})
    result = next(iter(objects(task.get("result"))), {})
    cost = dollars(body.get("cost"))
    reader = ReplyReader(body, string(result.get("model")), None if cost is None else Usage(cost=cost))
    _require_ok(body, reader)
    reader.parts(task.get("result"), "result")
    items = objects(result.get("items"))
    ad_urls = strings([ad.get("url") for ad in of_type(items, _AD)])
    sources = [source for source in objects(result.get("sources")) if source.get("url") not in ad_urls]
    queries = strings(result.get("fan_out_queries"))
    return reader.answer(
        _answer_text(reader.require(result.get("markdown") or "", str, "text"), items),
        searched=bool(sources or queries or result.get("search_results")),
        cited=citations(sources),
        retrieved=citations(
            page for page in objects(result.get("search_results")) if page.get("url") not in ad_urls
        ),
        queries=queries,
    )


def _answer_text(markdown: str, items: list[Json]) -> str:
    """Return the answer as a shopper sees it: with its product cards in place, and without ads."""
    if not of_type(items, _PRODUCT_CARDS) and not of_type(items, _AD):
        return markdown
    shown = [item for item in items if item.get("type") != _AD]
    has_text_items = any(string(item.get("markdown")) for item in shown if item.get("type") != _PRODUCT_CARDS)
    blocks = [] if has_text_items else [markdown]
    for item in shown:
        is_cards = item.get("type") == _PRODUCT_CARDS
        blocks.append(_card_list(item) if is_cards else string(item.get("markdown")))
    return "\n\n".join(block for block in blocks if block.strip())


def _card_list(item: Json) -> str:
    """Return product cards as a Markdown list of their titles and sellers."""
    lines = []
    for card in objects(item.get("items")):
        if label := " · ".join(strings([card.get("title"), card.get("merchants")])):
            lines.append("- " + " ".join(label.split()))
    return "\n".join(lines)


def _require_ok(body: Json, reader: ReplyReader) -> None:
    """Raise AskError for a failure. Most come with HTTP 200, in the envelope's status or the task's."""
    for level in (body, next(iter(objects(body.get("tasks"))), {})):
        code = reader.require(level.get("status_code"), int, "status code")
        if code != _OK:
            fault = _FAULTS.get(code, Fault.SERVER if code >= 50000 else Fault.BAD_REQUEST)
            raise reader.failure(fault, f"Status {code}: {string(level.get('status_message'))}")
