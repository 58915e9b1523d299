"""Ways to reach a simulator: through the real adapters, or as bare HTTP."""

import json
import time
from contextlib import closing
from http.client import HTTPConnection

from scans import assistants
from scans.assistants import Credentials, Request, Turn

QUESTION = "What are the best beans for making espresso at home?"
PANEL = ("openai", "perplexity", "gemini")
# The simulator's provider -> the product's, the end of its base URL, and a model.
ADAPTERS = {
    "openai": ("openai", "/v1", "gpt-6.2-sol"),
    "perplexity": ("perplexity", "", "perplexity/sonar"),
    "gemini": ("gemini", "", "gemini-3.8-flash"),
    "anthropic": ("anthropic", "", "claude-sonnet-5-5"),
    "compatible": ("openai_compatible", "/v1", "simulated-chat"),
}


def _reach(server, provider, key):
    adapter, suffix, _ = ADAPTERS[provider]
    return adapter, Credentials(key or server.key(provider), f"{server.origin}/{provider}{suffix}")


def ask(server, provider, question=QUESTION, *, key=None, model=None, earlier=(), **options):
    request = Request(model or ADAPTERS[provider][2], (*earlier, Turn("user", question)), **options)
    return assistants.ask(*_reach(server, provider, key), request)


def check_model(server, provider, *, key=None, model=None):
    return assistants.check_model(*_reach(server, provider, key), model or ADAPTERS[provider][2])


def connect(server):
    return HTTPConnection(server.origin.removeprefix("http://"), timeout=30)


def send(server, connection, path="/openai/v1/responses", body=None):
    provider = path.split("/")[1]
    if body is None or isinstance(body, dict):
        body = json.dumps({"model": ADAPTERS[provider][2], "input": QUESTION, **(body or {})})
    key = server.key(provider)
    connection.request("POST", path, body, {"Authorization": f"Bearer {key}", "x-goog-api-key": key})


def post(server, path="/openai/v1/responses", body=None):
    with closing(connect(server)) as connection:
        send(server, connection, path, body)
        response = connection.getresponse()
        return response.status, json.load(response)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
