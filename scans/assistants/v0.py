"""Vercel's v0, an app builder: it is given a project's files and a request, and returns the changed project.

This follows version 2 of v0's API. Once v0 has the request, no error is retried, so no build is paid for twice.
"""

import time
from contextlib import suppress
from urllib.parse import quote

import httpx2

from .base import AskError, Credentials, Fault, Reply, Request, Usage
from .http_client import CHECK_TIMEOUT, LimitedClient, connection_error, read_json
from .reply_json import Json, ReplyReader, at, count, dollars, objects, of_type, string, strings

BASE_URL = "https://api.v0.dev/v2"
POLL_SECONDS = 3.0
BUILD_SECONDS = 900.0
FILE_TRIES = 3
ASKING_ACTIONS = ("ask_user_questions", "exit_plan_mode")


class V0:
    def __init__(self, credentials: Credentials) -> None:
        self._key = credentials.key
        self._client = LimitedClient({"authorization": f"Bearer {credentials.key}"})
        self._url = credentials.base_url or BASE_URL

    def check_model(self, model: str) -> str:
        self._call("GET", "chats?limit=1")
        return "The key works. v0 checks the model when it builds."

    def ask(self, request: Request) -> Reply:
        if not request.files:
            # The probe of a paused assistant comes here, and learns for free whether the key works.
            self.check_model(request.model)
            raise AskError(Fault.BAD_REQUEST, "v0 builds apps, and answers no questions.", sent=False)
        files = [{"name": path, "content": content} for path, content in request.files.items()]
        created = self._call(
            "POST", "chats/from-files", {"files": files, "privacy": "private"}, request.timeout
        )
        chat = f"chats/{_id(at(created, 'chat', 'id'), Fault.UNREADABLE)}"
        message = self._wait(self._send(chat, request), request)
        reader = _reader(message)
        if (reason := message["finishReason"]) != "stop":
            fault = Fault.REFUSAL if reason == "content-filter" else Fault.INCOMPLETE
            raise reader.failure(fault, f"v0 ended the build early ({string(reason)}).")
        parts = objects(message.get("parts"))
        said = strings([part.get("text") for part in of_type(parts, "text")]) or [
            string(message.get("content"))
        ]
        queries = strings(
            [part.get("query") for part in of_type(parts, "search") if part.get("scope") == "web"]
        )
        return Reply(
            text="\n\n".join(said),
            model=reader.model,
            searched=bool(queries),
            citations=(),
            queries=tuple(queries),
            usage=reader.usage,
            raw=message,
            files=self._files(chat, reader),
        )

    def _send(self, chat: str, request: Request) -> str:
        """Start the build, and return the path of its message."""
        body = {
            "message": request.turns[-1].text,
            "systemPrompt": request.instructions,
            "modelConfiguration": {"modelId": request.model, "imageGenerations": False},
            "mcpServerIds": [],  # or else the account's own servers could sway the choice
        }
        try:
            queued = self._call("POST", f"{chat}/messages/async", body, request.timeout)
        except AskError as error:
            if error.sent and error.fault in (Fault.NETWORK, Fault.TIMEOUT, Fault.UNREADABLE):
                raise AskError(Fault.INCOMPLETE, f"v0 may have started the build. {error}") from None
            raise
        return f"{chat}/messages/{_id(queued.get('messageId'), Fault.INCOMPLETE)}"

    def _wait(self, path: str, request: Request) -> Json:
        """Return the finished message. A build that passes its budget or its time, or needs a person, is stopped."""
        deadline = time.monotonic() + BUILD_SECONDS
        message: Json = {}
        cause = "It did not finish in time."
        while time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
            try:
                message = self._call("GET", path)
            except AskError as error:
                if error.fault.retryable:
                    continue
                cause = str(error)
                break
            if _waits_for_a_reply(message):
                cause = "It asked a question and waited for a reply, which an audit never gives."
                break
            if message.get("finishReason"):
                return message
            usage = _reader(message).usage
            if usage and usage.cost and request.budget and usage.cost >= request.budget:
                cause = f"It reached its cap of ${request.budget:.2f}."
                break
        with suppress(AskError):
            self._call("POST", f"{path}/stop")
        raise _reader(message).failure(Fault.INCOMPLETE, f"The build was stopped. {cause}")

    def _files(self, chat: str, reader: ReplyReader) -> dict[str, str]:
        """Return the project's text files."""
        for _ in range(FILE_TRIES):
            with suppress(AskError):
                if files := objects(self._call("GET", f"{chat}/files").get("files")):
                    texts = (file for file in files if file.get("encoding") == "utf8")
                    return {string(text.get("path")): string(text.get("content")) for text in texts}
            time.sleep(POLL_SECONDS)
        raise reader.failure(Fault.INCOMPLETE, "v0 finished, but its files could not be read.")

    def _call(self, method: str, path: str, body: Json | None = None, timeout: float = CHECK_TIMEOUT) -> Json:
        try:
            response = self._client.request(method, f"{self._url}/{path}", json=body, timeout=timeout)
        except httpx2.RequestError as error:
            raise connection_error(error, self._url) from error
        return read_json(response, self._key)


def _waits_for_a_reply(message: Json) -> bool:
    """Whether v0 has paused for an answer, a plan's approval or a permission. Polling would never end that."""
    parts = objects(message.get("parts"))
    return any(part.get("name") in ASKING_ACTIONS for part in of_type(parts, "agent-action")) or any(
        part.get("suggestedPermissions") for part in of_type(parts, "tool-call")
    )


def _id(value: object, fault: Fault) -> str:
    if not string(value):
        raise AskError(fault, "The reply has no id.")
    return quote(string(value), safe="")


def _reader(message: Json) -> ReplyReader:
    """A credit is counted as a dollar. A cost of zero is not yet known, so the call's reservation stands."""
    tokens, cost = at(message, "usage", "tokens"), dollars(at(message, "usage", "creditsCost", "total"))
    cached, written = count(at(tokens, "cacheRead")), count(at(tokens, "cacheWrite"))
    usage = Usage(
        input_tokens=count(at(tokens, "input")) + cached + written,
        cached_tokens=cached,
        cache_write_tokens=written,
        output_tokens=count(at(tokens, "output")),
        cost=cost or None,
    )
    return ReplyReader(message, string(at(message, "usage", "model")), usage)
