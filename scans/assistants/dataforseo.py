"""The consumer ChatGPT and Gemini apps, as captured by DataForSEO's LLM Scraper."""

from .base import AskError, Credentials, Fault, Reply, Request, Usage
from .cleaning import basic_token
from .reply_json import Json, Receipt, citations, dollars, objects, string, strings
from .wire import CHECK_TIMEOUT, Wire

BASE_URL = "https://api.dataforseo.com"
MAX_QUESTION = 2000
UNITED_STATES = 2840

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
        self._wire = Wire(credentials.key, {"authorization": f"Basic {basic_token(credentials.key)}"})
        self._url = f"{credentials.base_url or BASE_URL}/v3"

    def ask(self, request: Request) -> Reply:
        url = f"{self._url}/ai_optimization/{self.app}/llm_scraper/live/advanced"
        task = build(request, self.can_force_search)
        return parse(self._wire.fetch(lambda: self._wire.post(url, json=[task]), request.timeout))

    def check_model(self, model: str) -> str:
        body = self._wire.fetch(lambda: self._wire.get(f"{self._url}/appendix/user_data"), CHECK_TIMEOUT)
        _require_ok(body, Receipt(body, "", None))
        return "The login works. The app chooses the model."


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
    receipt = Receipt(body, string(result.get("model")), None if cost is None else Usage(cost=cost))
    _require_ok(body, receipt)
    receipt.parts(task.get("result"), "result")
    sources, queries = objects(result.get("sources")), strings(result.get("fan_out_queries"))
    return receipt.answer(
        receipt.require(result.get("markdown") or "", str, "text"),
        searched=bool(sources or queries or result.get("search_results")),
        cited=citations(sources),
        queries=queries,
    )


def _require_ok(body: Json, receipt: Receipt) -> None:
    """Most failures come with HTTP 200, in the envelope's status or the task's."""
    for level in (body, next(iter(objects(body.get("tasks"))), {})):
        code = receipt.require(level.get("status_code"), int, "status code")
        if code != _OK:
            fault = _FAULTS.get(code, Fault.SERVER if code >= 50000 else Fault.BAD_REQUEST)
            raise receipt.failure(fault, f"Status {code}: {string(level.get('status_message'))}")
