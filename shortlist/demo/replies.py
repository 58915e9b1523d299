"""Gets the demo's answers in a second process, while the first one stores and publishes them."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from typing import Any, NamedTuple
from unittest.mock import patch

from scans import assistants
from scans.assistants import AskError, Citation, Credentials, Reply, Request, Turn, Usage
from shortlist.processes import exit_with_parent
from simulator import answers, faults, structured, world
from simulator.server import Simulator

CHARACTERS_PER_TOKEN = 4


class Ask(NamedTuple):
    provider: str
    model: str
    search: bool
    question: str


# In place of a reply, the attributes and message of an AskError, which cannot be pickled itself.
Failure = tuple[dict[str, Any], str]
Replies = dict[Ask, Reply | Failure]


@contextmanager
def fetching(asks: Sequence[Ask]) -> Iterator[list[Future[Replies]]]:
    """Yield each week's replies. An ask that failed in an earlier week has no entry."""
    with ProcessPoolExecutor(1, get_context("spawn"), initializer=exit_with_parent) as process:
        earlier = [process.submit(write_week, asks, week) for week in range(world.LAST_WEEK)]
        latest = process.submit(ask_latest_week, asks)
        process.shutdown(wait=False)  # the second process exits when it is done, without holding up the first
        yield [*earlier, latest]


def write_week(asks: Sequence[Ask], week: int) -> Replies:
    """Take an earlier week's answers straight from the simulator, with no requests."""
    replies: Replies = {}
    for ask in asks:
        if faults.blemish(ask.provider, ask.question, week):
            continue
        answer = answers.write(ask.provider, ask.question, week, ask.search)
        cited = dict.fromkeys(passage.source for passage in answer.passages)
        replies[ask] = Reply(
            text=answer.text,
            model=world.reported_model(ask.provider, ask.model, week),
            searched=bool(answer.queries),
            citations=tuple(Citation(source.url, source.title, source.domain) for source in cited if source),
            queries=answer.queries,
            usage=None,
            raw=None,
        )
    return replies


def ask_latest_week(asks: Sequence[Ask]) -> Replies:
    """Ask each question through the real adapters and the vendors' SDKs, over HTTP."""
    replies: Replies = {}
    with Simulator() as simulator:
        simulator.week, simulator.blemishes = world.LAST_WEEK, True
        settings = simulator.environ()
        for ask in asks:
            provider = assistants.PROVIDERS[ask.provider]
            credentials = Credentials(settings[provider.key_setting], settings[provider.url_setting])
            request = Request(ask.model, (Turn("user", ask.question),), search=ask.search)
            try:
                replies[ask] = assistants.ask(ask.provider, credentials, request)
            except AskError as error:
                replies[ask] = vars(error), str(error)
    return replies


@contextmanager
def answering_from(latest: Future[Replies]) -> Iterator[None]:
    """Give this process's calls the replies that the other one fetched, so that it need not load the SDKs."""

    def ask(provider: str, credentials: Credentials, request: Request) -> Reply:
        prompt = request.turns[-1].text
        if request.schema:
            return _small_model_reply(request.model, request.schema["title"], prompt)
        outcome = latest.result()[Ask(provider, request.model, request.search, prompt)]
        if isinstance(outcome, Reply):
            return outcome
        attributes, message = outcome
        error = AskError(attributes["fault"], message)
        vars(error).update(attributes)
        raise error

    with patch.object(assistants, "ask", ask), patch.object(assistants, "warm", lambda provider: None):
        yield


def _small_model_reply(model: str, schema_title: str, prompt: str) -> Reply:
    text = structured.write(schema_title, prompt)
    usage = Usage(
        input_tokens=len(prompt) // CHARACTERS_PER_TOKEN, output_tokens=len(text) // CHARACTERS_PER_TOKEN
    )
    return Reply(text=text, model=model, searched=False, citations=(), queries=(), usage=usage, raw=None)
