import pickle
from concurrent.futures import Future

import pytest

from scans import assistants
from scans.assistants import AskError, Credentials, Request, Turn
from shortlist.demo import replies
from simulator import faults, world

MODELS = {"openai": "gpt-6.2-sol", "perplexity": "perplexity/sonar", "gemini": "gemini-3.8-flash"}
ASKS = [
    replies.Ask(provider, model, True, question)
    for provider, model in MODELS.items()
    for industry in world.industries()
    for question in industry.questions
]


def fails(ask):
    return faults.blemish(ask.provider, ask.question, world.LAST_WEEK)


def test_the_latest_week_gives_the_scan_what_the_adapters_returned():
    good = list({ask.provider: ask for ask in ASKS if not fails(ask)}.values())
    bad = next(ask for ask in ASKS if fails(ask) == "incomplete")
    fetched = Future()
    fetched.set_result(pickle.loads(pickle.dumps(replies.ask_latest_week([*good, bad]))))

    def send(ask):
        request = Request(ask.model, (Turn("user", ask.question),))
        return assistants.ask(ask.provider, Credentials(""), request)

    with replies.answering_from(fetched):
        assert [bool(send(ask).raw and send(ask).usage) for ask in good] == [True] * 3
        with pytest.raises(AskError) as caught:
            send(bad)
    assert caught.value.fault == "incomplete" and caught.value.usage and str(caught.value)
